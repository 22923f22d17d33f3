"""Faults in a Chat stream that each take their own path through the SDK's stream helper."""

from copy import deepcopy
from typing import TYPE_CHECKING

from protoprobe.core.behaviour import Stage
from protoprobe.core.jsontext import JsonObject, is_json, loads
from protoprobe.core.request import Request
from protoprobe.dialects.base import Draft
from protoprobe.dialects.framing import DONE, frame_event
from protoprobe.dialects.openai_chat.drafts import (
    call_deltas,
    choices,
    chunk_with,
    chunks,
    fault,
    finish_position,
    streamed_calls,
)

if TYPE_CHECKING:
    from protoprobe.reference.service import Response


def _last_piece(draft: Draft) -> int | None:
    """The position of the chunk that ends the last call's arguments."""
    holders = (n for n, event in enumerate(draft.events) if call_deltas(Draft([event])))
    return max(holders, default=None)


@fault("chat_call_delta_has_an_index")
def stream_index_null(_: Request, draft: Draft) -> None:
    """Call deltas have a null index."""
    for delta in call_deltas(draft):
        delta["index"] = None


@fault("chat_call_index_is_a_number")
def stream_index_as_string(_: Request, draft: Draft) -> None:
    """Call deltas have their index in quotes."""
    for delta in call_deltas(draft):
        delta["index"] = str(delta["index"])


@fault("chat_call_indexes_count_from_zero")
def stream_index_gap(_: Request, draft: Draft) -> None:
    """Streamed calls have the indexes 0, 2, 4."""
    for delta in call_deltas(draft):
        delta["index"] *= 2


@fault("chat_calls_have_their_own_index")
def stream_index_negative(_: Request, draft: Draft) -> None:
    """Every streamed call has index -1."""
    for delta in call_deltas(draft):
        delta["index"] = -1


@fault("chat_choice_index_is_right")
def stream_choice_index_missing(_: Request, draft: Draft) -> None:
    """Streamed choices have no index."""
    for choice in choices(draft) if draft.streamed else ():
        del choice["index"]


@fault("chat_call_type_is_not_blanked")
def stream_continuation_type_null(_: Request, draft: Draft) -> None:
    """Later deltas of a call have a null type."""
    for _opening, rest in streamed_calls(draft):
        for delta in rest:
            delta["type"] = None


@fault("chat_arguments_are_a_string")
def stream_arguments_object_after_blank(_: Request, draft: Draft) -> None:
    """A call opens with empty arguments, and its next delta has them as an object."""
    for _opening, rest in streamed_calls(draft):
        if is_json(text := "".join(delta["function"]["arguments"] for delta in rest)):
            for delta in rest:
                delta["function"]["arguments"] = loads(text) if delta is rest[0] else ""


@fault("chat_chunk_object_is_right")
def stream_object_wrong_once(_: Request, draft: Draft) -> None:
    """The chunk with the last piece of the arguments calls itself a whole completion."""
    if (position := _last_piece(draft)) is not None:
        draft.events[position]["object"] = "chat.completion"


@fault("finish_is_given")
def stream_ends_in_mid_arguments(_: Request, draft: Draft) -> None:
    """The body ends cleanly before the last piece of a call's arguments."""
    if (position := _last_piece(draft)) is not None:
        del draft.events[position:]


@fault("finish_is_given")
def stream_error_without_error_key(_: Request, draft: Draft) -> None:
    """A call is broken off by an error whose fields are at the top level."""
    if (position := _last_piece(draft)) is not None:
        draft.events[position:] = [
            {"object": "error", "message": "the upstream went away", "code": 500},
            DONE,
        ]


@fault("chat_finish_reason_is_sent_once")
def stream_finish_reason_repeated(_: Request, draft: Draft) -> None:
    """The chunk with the finish reason comes twice."""
    for position in [finish_position(draft)] if draft.streamed else ():
        draft.events.insert(position, deepcopy(draft.events[position]))


@fault("chat_usage_comes_once_and_last")
def stream_chunk_after_usage(_: Request, draft: Draft) -> None:
    """An empty chunk follows the usage."""
    if draft.streamed and chunks(draft)[-1].get("usage"):
        draft.events.insert(-1, chunk_with(draft, {}))


@fault("framing_is_as_asked", Stage.WIRE_REQUEST)
def stream_answered_whole(body: JsonObject) -> None:
    """A request for a stream gets one JSON document."""
    body.pop("stream", None)


@fault("body_is_json", Stage.BYTES)
def stream_empty_data_event(_: Request, response: "Response") -> None:
    """A `data:` line with nothing after it serves as a keep-alive."""
    if response.streamed:
        response.chunks = [frame_event(""), *response.chunks]


@fault("body_is_json", Stage.BYTES)
def stream_events_split_by_one_newline(_: Request, response: "Response") -> None:
    """No blank line follows any event."""
    if response.streamed:
        response.chunks = [chunk.removesuffix(b"\n") for chunk in response.chunks]


@fault("last_event_is_closed", Stage.BYTES)
def stream_last_chunk_open(_: Request, response: "Response") -> None:
    """The stream has no `[DONE]`, and its last chunk has no blank line after it."""
    if response.streamed:
        response.chunks = [b"".join(response.chunks).removesuffix(frame_event(DONE)).rstrip()]
