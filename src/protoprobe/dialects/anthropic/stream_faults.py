"""Faults in the grammar of a Messages stream."""

from copy import deepcopy
from typing import TYPE_CHECKING

from protoprobe.core.behaviour import Kind, Stage, behaviour
from protoprobe.core.jsontext import JsonObject
from protoprobe.core.request import Call, Request
from protoprobe.dialects.anthropic.faults import deltas_of, fault
from protoprobe.dialects.anthropic.reply import NAME
from protoprobe.dialects.base import Draft
from protoprobe.dialects.framing import DONE, frame_event
from protoprobe.dialects.typed_events import drop, events_of, insert_before, without_names

if TYPE_CHECKING:
    from protoprobe.reference.service import Response

START, DELTA, STOP = "content_block_start", "content_block_delta", "content_block_stop"


def call_starts(draft: Draft) -> list[JsonObject]:
    return [event for event in events_of(draft, START) if event["content_block"]["type"] == "tool_use"]


def open_with_text(draft: Draft, text: str) -> None:
    """Put a text block before a call that would have been the first block."""
    if not any(start["index"] == 0 for start in call_starts(draft)):
        return
    for event in events_of(draft, START, DELTA, STOP):
        event["index"] += 1
    start = {"type": START, "index": 0, "content_block": {"type": "text", "text": ""}}
    deltas = [{"type": DELTA, "index": 0, "delta": {"type": "text_delta", "text": text}}] if text else []
    insert_before(draft, call_starts(draft)[0], start, *deltas, {"type": STOP, "index": 0})


@behaviour(Kind.FAULT, Stage.BYTES, "anthropic_event_is_named", [NAME])
def anthropic_event_names_missing(_: Request, response: "Response") -> None:
    """Events have `data:` lines alone."""
    response.chunks = without_names(response.chunks)


@behaviour(Kind.FAULT, Stage.BYTES, "anthropic_done_marker_is_not_named", [NAME])
def anthropic_done_marker_named(_: Request, response: "Response") -> None:
    """The stream ends with a `[DONE]` marker under an event name."""
    if response.streamed:
        response.chunks = [*response.chunks, frame_event(DONE, "data")]


@fault("anthropic_stream_opens_with_a_message")
def anthropic_message_start_missing(_: Request, draft: Draft) -> None:
    """The stream begins with its first block."""
    drop(draft, events_of(draft, "message_start"))


@fault("anthropic_message_starts_once")
def anthropic_message_start_repeated(_: Request, draft: Draft) -> None:
    """`message_start` is sent twice."""
    for start in events_of(draft, "message_start"):
        insert_before(draft, start, deepcopy(start))


@fault("anthropic_block_index_is_its_position")
def anthropic_block_index_starts_at_one(_: Request, draft: Draft) -> None:
    """Index 0 is kept for a text block that never comes."""
    for event in events_of(draft, START, DELTA, STOP):
        event["index"] += 1


@fault("anthropic_block_index_is_its_position")
def anthropic_block_index_reused(_: Request, draft: Draft) -> None:
    """Every block has index 0."""
    for event in events_of(draft, START, DELTA, STOP):
        event["index"] = 0


@fault("anthropic_event_has_an_open_block")
def anthropic_tool_start_lost_in_mixed_chunk(_: Request, draft: Draft) -> None:
    """A call that follows text loses its opening, and with it its name and id."""
    texts = {event["index"] for event in deltas_of(draft, "text_delta")}
    drop(draft, [start for start in call_starts(draft) if start["index"] - 1 in texts])


@fault("anthropic_delta_fits_its_block")
def anthropic_delta_type_mismatches_block(_: Request, draft: Draft) -> None:
    """The line break that the model writes after a call goes to the call's block as text."""
    calls = {start["index"] for start in call_starts(draft)}
    for stop in (stop for stop in events_of(draft, STOP) if stop["index"] in calls):
        insert_before(draft, stop, stop | {"type": DELTA, "delta": {"type": "text_delta", "text": "\n"}})


@fault("anthropic_delta_holds_a_string")
def anthropic_partial_json_is_an_object(_: Request, draft: Draft) -> None:
    """A call's input comes in one delta, as an object and not as text."""
    for start in call_starts(draft):
        deltas, arguments = _input_of(draft, start)
        if arguments is not None:
            deltas[0]["delta"]["partial_json"] = arguments
            drop(draft, deltas[1:])


@fault("anthropic_call_input_is_streamed")
def anthropic_tool_input_deltas_dropped(_: Request, draft: Draft) -> None:
    """A call's block starts and stops with no JSON in between."""
    drop(draft, deltas_of(draft, "input_json_delta"))


@fault("anthropic_call_opens_empty")
def anthropic_input_only_in_start_event(_: Request, draft: Draft) -> None:
    """A call's whole input is in its opening block, and no deltas follow."""
    for start in call_starts(draft):
        deltas, arguments = _input_of(draft, start)
        if arguments:
            start["content_block"]["input"] = arguments
            drop(draft, deltas)


@fault("anthropic_blocks_do_not_overlap")
def anthropic_blocks_overlap(_: Request, draft: Draft) -> None:
    """All the blocks stay open until the end."""
    for ending in events_of(draft, "message_delta")[:1]:
        drop(draft, stops := events_of(draft, STOP))
        insert_before(draft, ending, *stops)


@fault("anthropic_block_is_stopped")
def anthropic_block_never_stopped(_: Request, draft: Draft) -> None:
    """The last block has no `content_block_stop`."""
    drop(draft, events_of(draft, STOP)[-1:])


@fault("anthropic_text_block_is_not_empty")
def anthropic_empty_text_block(_: Request, draft: Draft) -> None:
    """An empty text block opens and closes before a call."""
    open_with_text(draft, "")


@fault("anthropic_signature_comes_whole")
def anthropic_signature_split(_: Request, draft: Draft) -> None:
    """A signature is streamed in two pieces, like text."""
    for event in deltas_of(draft, "signature_delta"):
        signature = event["delta"]["signature"]
        insert_before(draft, event, event | {"delta": event["delta"] | {"signature": signature[:8]}})
        event["delta"]["signature"] = signature[8:]


@fault("anthropic_stop_reason_is_stable")
def anthropic_stop_reason_cleared_by_usage(_: Request, draft: Draft) -> None:
    """A second `message_delta` brings the usage, with a null stop reason."""
    for ending in events_of(draft, "message_delta"):
        insert_before(draft, ending, deepcopy(ending))
        ending["delta"]["stop_reason"] = None


@fault("anthropic_stream_ends_with_a_stop")
def anthropic_message_stop_missing(_: Request, draft: Draft) -> None:
    """The stream ends after `message_delta`."""
    drop(draft, events_of(draft, "message_stop"))


@fault("anthropic_stop_comes_last")
def anthropic_message_stop_early(_: Request, draft: Draft) -> None:
    """`message_stop` comes before the `message_delta` with the stop reason and usage."""
    if draft.streamed:
        draft.events[-2:] = reversed(draft.events[-2:])


@fault("finish_is_given")
def stream_aborts_without_terminal_event(_: Request, draft: Draft) -> None:
    """The stream just stops, with no error and no terminal event."""
    drop(draft, events_of(draft, STOP)[-1:] + events_of(draft, "message_delta", "message_stop"))


def _input_of(draft: Draft, start: JsonObject) -> tuple[list[JsonObject], JsonObject | None]:
    """A call's deltas, and the object that they spell."""
    deltas = [event for event in deltas_of(draft, "input_json_delta") if event["index"] == start["index"]]
    return deltas, Call.from_text(None, "", "".join(e["delta"]["partial_json"] for e in deltas)).arguments
