"""What Anthropic itself sends, and only looks wrong."""

from functools import partial
from typing import TYPE_CHECKING

from protoprobe.core.behaviour import Kind, Stage, behaviour
from protoprobe.core.request import Request
from protoprobe.dialects.anthropic.faults import blocks_of, deltas_of, messages_of
from protoprobe.dialects.anthropic.reply import NAME
from protoprobe.dialects.anthropic.stream_faults import open_with_text
from protoprobe.dialects.base import Draft
from protoprobe.dialects.typed_events import drop, events_of

if TYPE_CHECKING:
    from protoprobe.reference.service import Response

style = partial(behaviour, Kind.STYLE, dialects=[NAME])


@style(Stage.WIRE)
def anthropic_pings(_: Request, draft: Draft) -> None:
    """A ping comes before every event."""
    if draft.streamed:
        draft.events = [each for event in draft.events for each in ({"type": "ping"}, event)]


@style(Stage.WIRE)
def anthropic_unknown_events(_: Request, draft: Draft) -> None:
    """The stream holds an event of a type that no client knows yet."""
    if draft.streamed:
        draft.events.insert(1, {"type": "message_progress", "percent": 0})


@style(Stage.BYTES)
def anthropic_padded_json(_: Request, response: "Response") -> None:
    """Each event's JSON is padded with spaces."""
    response.chunks = (chunk.replace(b"}\n\n", b"    }  \n\n") for chunk in response.chunks)


@style(Stage.WIRE)
def anthropic_text_before_calls(request: Request, draft: Draft) -> None:
    """A few words come before a streamed call, so the first tool block's index is above zero."""
    if not (request.forces_call or request.output):
        open_with_text(draft, "Let me check.")


@style(Stage.WIRE)
def anthropic_no_arguments_as_empty_delta(_: Request, draft: Draft) -> None:
    """A call with no arguments streams one empty piece, and its `input: {}` stands."""
    for event in events_of(draft, "content_block_start"):
        deltas = [each for each in deltas_of(draft, "input_json_delta") if each["index"] == event["index"]]
        if [each["delta"]["partial_json"] for each in deltas] == ["", "{}"]:
            drop(draft, deltas[1:])


@style(Stage.WIRE)
def anthropic_input_tokens_leave_out_cache(_: Request, draft: Draft) -> None:
    """All but a few tokens of the prompt are counted as written to the cache, and not in `input_tokens`."""
    for holder in (*messages_of(draft), *events_of(draft, "message_delta")):
        if usage := holder.get("usage"):
            fresh = min(3, usage["input_tokens"])
            usage |= {"input_tokens": fresh, "cache_creation_input_tokens": usage["input_tokens"] - fresh}


@style(Stage.WIRE)
def anthropic_input_tokens_only_at_start(_: Request, draft: Draft) -> None:
    """`message_delta` counts the output alone."""
    for event in events_of(draft, "message_delta"):
        event["usage"] = event["usage"] and {"output_tokens": event["usage"]["output_tokens"]}


@style(Stage.WIRE)
def anthropic_thinking_omitted(_: Request, draft: Draft) -> None:
    """A thinking block has its signature and no text."""
    for block in blocks_of(draft, "thinking"):
        block["thinking"] = ""
    drop(draft, deltas_of(draft, "thinking_delta"))


@style(Stage.WIRE)
def anthropic_eager_input_incomplete(request: Request, draft: Draft) -> None:
    """Where eager input streaming was asked for, a call's JSON lacks its end."""
    if request.tools and all(tool.eager for tool in request.tools):
        for event in deltas_of(draft, "input_json_delta")[-1:]:
            event["delta"]["partial_json"] = event["delta"]["partial_json"][:-1]
