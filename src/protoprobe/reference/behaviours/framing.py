"""Bytes, streamed text and token counts."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count

from protoprobe.core.behaviour import Stage
from protoprobe.core.reply import Reply, Usage
from protoprobe.core.request import Request
from protoprobe.reference.behaviours.kit import CHAT, OPENAI, WITH_IDS, fault, output_fault, with_raw
from protoprobe.reference.service import Response, Serve

_requests = count()


@fault("content_type_fits_the_body", stage=Stage.BYTES)
def stream_content_type_wrong(_: Request, response: Response) -> None:
    """A stream is labelled as JSON."""
    response.content_type = "application/json"


@fault("body_is_json", stage=Stage.BYTES)
def error_becomes_empty_200(_: Request, response: Response) -> None:
    """An error becomes a 200 with no body."""
    if response.status != 200:
        response.status, response.chunks = 200, []


@fault("body_is_json", CHAT, Stage.BYTES)
def unstreamed_reply_framed_as_sse(_: Request, response: Response) -> None:
    """An unstreamed reply is labelled as a stream and ends in `[DONE]`."""
    if response.status == 200 and not response.streamed:
        response.content_type, response.chunks = (
            "text/event-stream",
            [*response.chunks, b"\n\ndata: [DONE]\n\n"],
        )


@fault("framing_is_as_asked", CHAT, Stage.BYTES)
def unstreamed_reply_is_an_event(_: Request, response: Response) -> None:
    """An unstreamed reply comes as one event."""
    if response.status == 200 and not response.streamed:
        response.content_type, response.chunks = "text/event-stream", [b"data: ", *response.chunks, b"\n\n"]


@fault("anthropic_stream_ends_with_a_stop", ["anthropic"], Stage.BYTES)
@fault("last_event_is_closed", ["openai-responses"], Stage.BYTES)
def stream_last_event_open(_: Request, response: Response) -> None:
    """The last event has no blank line after it."""
    response.chunks = [b"".join(response.chunks).rstrip()]


@fault("body_is_utf8", stage=Stage.BYTES)
def body_in_a_legacy_encoding(_: Request, response: Response) -> None:
    """An unstreamed body is in GB 18030."""
    if not response.streamed:
        response.chunks = [chunk.decode().encode("gb18030") for chunk in response.chunks]


@fault("framing.long_arguments_keep_flowing", CHAT, Stage.BYTES)
def stream_arguments_buffered_silently(request: Request, response: Response) -> None:
    """A long stream falls silent, and then comes all at once."""
    chunks = list(response.chunks)

    def late() -> Iterator[bytes]:
        yield chunks[0]
        time.sleep(3.5 if request.tools and len(chunks) > 40 else 0)
        yield b"".join(chunks[1:])

    response.chunks = late()


@output_fault("framing.same_text_streamed_or_not")
def stream_multibyte_replaced(request: Request, reply: Reply) -> Reply:
    """In a stream, a character beyond ASCII is replaced."""

    def broken(text: str) -> str:
        return re.sub("[^\x00-\x7f]", "\ufffd\ufffd", text, count=1)

    return replace(with_raw(reply, broken), text=broken(reply.text)) if request.stream else reply


@output_fault("framing.same_text_streamed_or_not")
def stream_text_dropped(request: Request, reply: Reply) -> Reply:
    """In a stream, the word after an opening quote is lost."""
    return replace(reply, text=re.sub(r"""( ["'])\w+""", r"\1", reply.text)) if request.stream else reply


@fault("framing.same_answer_streamed_or_not")
def stream_text_sent_twice(request: Request, serve: Serve) -> Reply:
    """A stream ends with the whole of its text again."""
    reply = serve(request)
    return replace(reply, text=reply.text * 2) if request.stream and not request.output else reply


@fault("usage.usage_is_reported", CHAT)
def usage_missing_in_stream(request: Request, serve: Serve) -> Reply:
    """A stream has no usage, even when asked."""
    return replace(serve(request), usage=None) if request.stream else serve(request)


@fault("usage_is_given_when_asked", CHAT)
def usage_missing_beside_calls(request: Request, serve: Serve) -> Reply:
    """A stream with calls has no usage."""
    reply = serve(request)
    return replace(reply, usage=None) if request.stream and reply.tool_calls else reply


@fault("usage_is_not_zero", WITH_IDS)
def usage_all_zero(request: Request, serve: Serve) -> Reply:
    """Every count is zero."""
    return replace(serve(request), usage=Usage(0, 0, total=0))


@fault("usage_adds_up", OPENAI)
def usage_reasoning_not_in_completion(request: Request, serve: Serve) -> Reply:
    """The output count leaves reasoning out."""
    return _recounted(
        serve(request), lambda usage: replace(usage, output=(usage.output or 0) - usage.reasoning)
    )


@fault("usage.same_prompt_same_count")
def usage_prompt_count_distorted(request: Request, serve: Serve) -> Reply:
    """On every other request, cached tokens are taken off the prompt count."""
    return _with_input(serve(request), -5 * (next(_requests) % 2), cached=0)


@fault("usage.same_prompt_same_count", ["anthropic"])
def anthropic_cache_tokens_double_counted(request: Request, serve: Serve) -> Reply:
    """Cache hits are counted as fresh input too."""
    cached = 50 * (next(_requests) % 2)
    return _with_input(serve(request), cached, cached=cached)


@fault(None, ["anthropic"])
def anthropic_cache_usage_lost(request: Request, serve: Serve) -> Reply:
    """Cache hits are never reported."""
    return _with_input(serve(request), 0, cached=0)


def _recounted(reply: Reply, change: Callable[[Usage], Usage]) -> Reply:
    return replace(reply, usage=reply.usage and change(reply.usage))


def _with_input(reply: Reply, more: int, *, cached: int) -> Reply:
    return _recounted(
        reply, lambda u: replace(u, input=(u.input or 0) + more, total=(u.total or 0) + more, cached=cached)
    )
