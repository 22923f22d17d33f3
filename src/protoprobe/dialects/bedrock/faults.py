"""Faults in the bytes of a Converse response."""

from functools import partial

from protoprobe.core.behaviour import Kind, Stage, behaviour
from protoprobe.core.jsontext import JsonObject, dumps, is_json, loads
from protoprobe.core.request import Request
from protoprobe.dialects.base import Draft
from protoprobe.dialects.bedrock.assembly import BLOCK_EVENTS
from protoprobe.dialects.bedrock.eventstream import CONTENT_TYPE, frame
from protoprobe.dialects.bedrock.reply import NAME
from protoprobe.dialects.loose import as_object, as_objects

fault = partial(behaviour, Kind.FAULT, Stage.WIRE, dialects=[NAME])
error_fault = partial(behaviour, Kind.FAULT, Stage.WIRE_ERROR, dialects=[NAME])


def payloads(draft: Draft, *names: str) -> list[JsonObject]:
    return [event[name] for event in as_objects(draft.events) for name in names if name in event]


def ending_of(draft: Draft, name: str) -> list[JsonObject]:
    """The stream's events of that name, or the unstreamed body, which has their fields."""
    return payloads(draft, name) if draft.streamed else draft.events


def messages_in(draft: Draft) -> list[JsonObject]:
    return [output["message"] for output in payloads(draft, "output") if "message" in output]


def blocks_in(draft: Draft) -> list[JsonObject]:
    """Whole blocks, or the starts of streamed ones."""
    starts = [payload["start"] for payload in payloads(draft, "contentBlockStart")]
    return starts + [block for message in messages_in(draft) for block in as_objects(message["content"])]


def calls_in(draft: Draft) -> list[JsonObject]:
    return [block["toolUse"] for block in blocks_in(draft) if "toolUse" in block]


def drop(draft: Draft, *names: str) -> None:
    draft.events = [event for event in draft.events if not as_object(event).keys() & names]


@error_fault("bedrock_error_has_a_message")
def error_body_nonstandard(request: Request, draft: Draft) -> None:
    """An error's body does not have the dialect's shape."""
    draft.events = [{"error": draft.events[0]}]


@error_fault("failure_has_an_error_status")
def request_error_inside_200_stream(request: Request, draft: Draft) -> None:
    """A refused request to stream gets a 200, with the error as its first event."""
    if request.stream:
        draft.status, draft.streamed, draft.content_type = 200, True, CONTENT_TYPE
        draft.events = [{"validationException": draft.events[0]}]


@fault("finish_is_given")
def stream_aborts_without_terminal_event(request: Request, draft: Draft) -> None:
    """A stream just stops, with no error and no terminal event."""
    drop(draft, "messageStop", "metadata")


@fault("body_is_json")
def bedrock_bad_checksum(request: Request, draft: Draft) -> None:
    """The last frame of a stream with calls was edited after its checksum was taken."""
    if draft.streamed and calls_in(draft):
        draft.events[-1] = frame(draft.events[-1]).replace(b"application/json", b"application/JSON")


@fault("bedrock_reply_has_a_message")
def bedrock_content_as_a_string(request: Request, draft: Draft) -> None:
    """The content of a plain answer is a string, and not a list of blocks."""
    for message in messages_in(draft):
        if [list(block) for block in message["content"]] == [["text"]]:
            message["content"] = message["content"][0]["text"]


@fault("bedrock_role_is_assistant")
def bedrock_role_missing(request: Request, draft: Draft) -> None:
    """The message has no role."""
    for holder in payloads(draft, "messageStart") + messages_in(draft):
        holder.pop("role", None)


@fault("bedrock_block_holds_one_thing")
def bedrock_blocks_have_a_type(request: Request, draft: Draft) -> None:
    """A call's block has a `type` beside it, as in Anthropic's protocol."""
    for block in blocks_in(draft):
        if "toolUse" in block:
            block["type"] = "tool_use"


@fault("arguments_are_an_object")
def bedrock_arguments_as_a_string(request: Request, draft: Draft) -> None:
    """The `input` of an unstreamed call is JSON text, and not an object."""
    for call in calls_in(draft):
        if "input" in call:
            call["input"] = dumps(call["input"])


@fault("bedrock_stop_reason_is_not_foreign")
def bedrock_foreign_stop_reason(request: Request, draft: Draft) -> None:
    """A reply with calls ends in `tool_calls`, as in Chat Completions."""
    _rename_stop(draft, "tool_use", "tool_calls")


@fault("bedrock_stop_reason_is_known")
def bedrock_unknown_stop_reason(request: Request, draft: Draft) -> None:
    """A plain answer ends in `complete`, which Converse does not have."""
    _rename_stop(draft, "end_turn", "complete")


@fault("bedrock_envelope_is_complete")
def bedrock_metrics_missing(request: Request, draft: Draft) -> None:
    """A reply has no `metrics`."""
    for ending in ending_of(draft, "metadata"):
        ending.pop("metrics", None)


@fault("bedrock_call_id_is_well_formed")
def bedrock_call_id_with_a_slash(request: Request, draft: Draft) -> None:
    """Call ids hold a character that Converse does not allow."""
    for call in calls_in(draft):
        call["toolUseId"] = f"tools/{call.get('toolUseId')}"


@fault("bedrock_stream_opens_with_message_start")
def bedrock_message_start_missing(request: Request, draft: Draft) -> None:
    """A stream has no `messageStart`."""
    drop(draft, "messageStart")


@fault("bedrock_block_event_has_an_index")
def bedrock_block_index_missing(request: Request, draft: Draft) -> None:
    """The events of blocks have no index."""
    for payload in payloads(draft, *BLOCK_EVENTS):
        payload.pop("contentBlockIndex", None)


@fault("bedrock_call_opens_with_a_start")
def bedrock_call_start_missing(request: Request, draft: Draft) -> None:
    """A streamed call has its arguments, but no start to give its id and name."""
    drop(draft, "contentBlockStart")


@fault("bedrock_call_has_its_own_index")
def bedrock_block_index_always_zero(request: Request, draft: Draft) -> None:
    """Every block of a stream has the index 0."""
    for payload in payloads(draft, *BLOCK_EVENTS):
        payload["contentBlockIndex"] = 0


@fault("bedrock_argument_pieces_are_text")
def bedrock_streamed_arguments_as_an_object(request: Request, draft: Draft) -> None:
    """A streamed call's arguments come as one object, and not as pieces of text."""
    for first, *rest in argument_pieces(draft):
        if is_json(text := "".join(piece["input"] for piece in (first, *rest))):
            first["input"] = loads(text)
            for piece in rest:
                piece["input"] = ""


@fault("bedrock_call_is_closed")
def bedrock_block_stop_missing(request: Request, draft: Draft) -> None:
    """The blocks of a stream are never closed."""
    drop(draft, "contentBlockStop")


@fault("bedrock_output_ends_at_message_stop")
def bedrock_message_stop_first(request: Request, draft: Draft) -> None:
    """`messageStop` comes before the blocks."""
    draft.events.sort(key=lambda event: not as_object(event).keys() & {"messageStart", "messageStop"})


def argument_pieces(draft: Draft) -> list[list[JsonObject]]:
    """For each streamed call, the objects that hold its pieces."""
    by_index: dict[int | None, list[JsonObject]] = {}
    for payload in payloads(draft, "contentBlockDelta"):
        if "toolUse" in payload["delta"]:
            by_index.setdefault(payload.get("contentBlockIndex"), []).append(payload["delta"]["toolUse"])
    return list(by_index.values())


def _rename_stop(draft: Draft, old: str, new: str) -> None:
    for ending in ending_of(draft, "messageStop"):
        if ending.get("stopReason") == old:
            ending["stopReason"] = new
