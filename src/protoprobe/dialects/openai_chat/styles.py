"""Chat responses that look odd and are legal."""

from itertools import zip_longest

from protoprobe.core.behaviour import Kind, Stage, behaviour
from protoprobe.core.request import Request
from protoprobe.dialects.base import Draft
from protoprobe.dialects.openai_chat.drafts import (
    call_deltas,
    choices,
    chunk_with,
    chunks,
    deltas,
    finish_position,
    gather_arguments,
    messages,
    streamed_calls,
)
from protoprobe.dialects.openai_chat.reply import NAME

style = behaviour(Kind.STYLE, Stage.WIRE, dialects=[NAME])


@style
def forced_call_ends_in_stop(request: Request, draft: Draft) -> None:
    """A forced call ends with a plain stop."""
    for choice in choices(draft) if request.forces_call else []:
        if choice["finish_reason"] == "tool_calls":
            choice["finish_reason"] = "stop"


@style
def finish_before_the_last_chunk(_: Request, draft: Draft) -> None:
    """An empty chunk follows the finish reason."""
    if draft.streamed:
        draft.events.insert(finish_position(draft) + 1, chunk_with(draft, {}))


@style
def filter_chunk_first(_: Request, draft: Draft) -> None:
    """The stream opens with a blank chunk that has no choice."""
    if draft.streamed:
        draft.events.insert(0, {"id": "", "object": "", "created": 0, "model": "", "choices": []})


@style
def usage_null_on_other_chunks(_: Request, draft: Draft) -> None:
    """Chunks with no usage say `usage: null`."""
    for chunk in chunks(draft):
        chunk.setdefault("usage", None)


@style
def continuation_fields_null(_: Request, draft: Draft) -> None:
    """Later deltas of a call have a null id and name."""
    for _opening, rest in streamed_calls(draft):
        for delta in rest:
            delta |= {"id": None, "type": "function", "function": delta["function"] | {"name": None}}


@behaviour(Kind.STYLE, Stage.WIRE, "chat_call_id_is_sent_once", [NAME])
def id_on_every_delta(_: Request, draft: Draft) -> None:
    """Every delta of a call repeats its id."""
    for opening, rest in streamed_calls(draft):
        for delta in rest:
            delta["id"] = opening["id"]


@style
def opening_arguments_absent(_: Request, draft: Draft) -> None:
    """The opening delta has no arguments."""
    for opening, _rest in streamed_calls(draft):
        del opening["function"]["arguments"]


@style
def whole_call_in_one_chunk(_: Request, draft: Draft) -> None:
    """Each call comes whole."""
    gather_arguments(draft)


@style
def everything_in_one_chunk(_: Request, draft: Draft) -> None:
    """The role, the text, every delta of every call and the finish reason share one chunk."""
    if draft.streamed:
        end = finish_position(draft)
        text = "".join(delta.get("content") or "" for delta in deltas(draft))
        reasoning = "".join(delta.get("reasoning_content", "") for delta in deltas(draft))
        delta = {"role": "assistant", "content": text or None, "reasoning": reasoning or None}
        reason = draft.events[end]["choices"][0]["finish_reason"]
        draft.events[: end + 1] = [
            chunk_with(draft, delta | {"tool_calls": call_deltas(draft) or None}, reason)
        ]


@style
def calls_interleaved(_: Request, draft: Draft) -> None:
    """The deltas of parallel calls take turns."""
    turns = zip_longest(*([opening, *rest] for opening, rest in streamed_calls(draft)))
    mixed = [call for turn in turns for call in turn if call]
    for delta, call in zip([delta for delta in deltas(draft) if "tool_calls" in delta], mixed, strict=True):
        delta["tool_calls"] = [call]


@style
def stream_empty_tool_calls_array(_: Request, draft: Draft) -> None:
    """Text comes with an empty list of calls."""
    for message in messages(draft):
        message.setdefault("tool_calls", [])


@style
def stream_trailing_null_arguments(_: Request, draft: Draft) -> None:
    """One more delta, with null arguments, follows a call."""
    if call_deltas(draft):
        last = {"index": call_deltas(draft)[-1]["index"], "function": {"arguments": None}}
        draft.events.insert(finish_position(draft), chunk_with(draft, {"tool_calls": [last]}))


@style
def extra_fields(_: Request, draft: Draft) -> None:
    """There are fields that the contract does not know."""
    for chunk in chunks(draft):
        chunk["timings"] = {"ms": 3}
    for message in messages(draft):
        message["annotations"] = []


@behaviour(Kind.STYLE, Stage.WIRE, "stream_runs_to_its_end", [NAME])
def error_in_mid_stream(_: Request, draft: Draft) -> None:
    """A long stream ends in an error event."""
    if len(draft.events) > 12:
        draft.events[8:] = [{"error": {"message": "the upstream went away", "type": "server_error"}}]
