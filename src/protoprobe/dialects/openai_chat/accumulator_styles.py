"""Legal Chat streams that a client which joins deltas might be expected to trip over."""

from typing import TYPE_CHECKING

from protoprobe.core.behaviour import Kind, Stage, behaviour
from protoprobe.core.request import Request
from protoprobe.dialects.base import Draft
from protoprobe.dialects.openai_chat.drafts import streamed_calls
from protoprobe.dialects.openai_chat.reply import NAME
from protoprobe.dialects.openai_chat.styles import style

if TYPE_CHECKING:
    from protoprobe.reference.service import Response


@style
def continuation_fields_empty(_: Request, draft: Draft) -> None:
    """Later deltas of a call have an empty id and name."""
    for _opening, rest in streamed_calls(draft):
        for delta in rest:
            delta |= {"id": "", "function": delta["function"] | {"name": ""}}


@behaviour(Kind.STYLE, Stage.BYTES, dialects=[NAME])
def comments_and_crlf(_: Request, response: "Response") -> None:
    """Events have comments between them, CRLF and no space after the colon, but no ids."""
    if response.streamed:
        events = (b": ping\n\n" + chunk.replace(b"data: ", b"data:", 1) for chunk in response.chunks)
        response.chunks = [event.replace(b"\n", b"\r\n") for event in events]
