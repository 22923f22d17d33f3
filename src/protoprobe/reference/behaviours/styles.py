"""Odd but legal behaviour that needs no knowledge of the wire."""

import json
from dataclasses import replace

from protoprobe.core.behaviour import Kind, Stage, behaviour
from protoprobe.core.jsontext import loads
from protoprobe.core.reply import Reply, Usage
from protoprobe.core.request import Request, User
from protoprobe.reference.behaviours.kit import CHAT, WITH_PARALLEL_SWITCH, refuse_if, with_calls, with_raw
from protoprobe.reference.service import Response, Serve
from protoprobe.reference.tokens import prompt_size

style = behaviour(Kind.STYLE, Stage.OUTPUT)
event_style = behaviour(Kind.STYLE, Stage.BYTES, dialects=WITH_PARALLEL_SWITCH)


@style
def ids_of_any_format(_: Request, reply: Reply) -> Reply:
    """Call ids have no usual prefix."""
    return with_calls(reply, lambda call: replace(call, id=str(call.id)[-9:]))


@style
def whitespace_beside_calls(_: Request, reply: Reply) -> Reply:
    """Calls come with blank lines as text."""
    return replace(reply, text=reply.text or "\n\n") if reply.tool_calls else reply


@style
def arguments_escaped_and_spaced(_: Request, reply: Reply) -> Reply:
    """Arguments use `\\u` escapes and indentation."""
    return with_raw(reply, lambda raw: json.dumps(loads(raw), indent=1))


@behaviour(Kind.STYLE, Stage.SERVER)
def always_reasons(request: Request, serve: Serve) -> Reply:
    """The model thinks unless told not to, which can use up the token limit."""
    return serve(replace(request, thinking=request.thinking is not False))


@behaviour(Kind.STYLE, Stage.SERVER)
def json_mode_needs_the_word(request: Request, serve: Serve) -> Reply:
    """JSON mode is refused unless a message mentions JSON."""
    is_mentioned = any("json" in (message.text or "").lower() for message in request.messages)
    refuse_if(
        request.output and not request.output.schema and not is_mentioned, "a message must mention JSON"
    )
    return serve(request)


@behaviour(Kind.STYLE, Stage.SERVER, dialects=CHAT)
def usage_never_given(request: Request, serve: Serve) -> Reply:
    """No reply counts its tokens."""
    return replace(serve(request), usage=None)


@behaviour(Kind.STYLE, Stage.SERVER, "usage.usage_is_reported")
def usage_constant(request: Request, serve: Serve) -> Reply:
    """Every reply has the same counts."""
    return replace(serve(request), usage=Usage(100, 100, total=200))


@behaviour(Kind.STYLE, Stage.SERVER)
def usage_counts_only_the_user(request: Request, serve: Serve) -> Reply:
    """The prompt count covers only what the user wrote."""
    reply = serve(request)
    size = prompt_size(Request(messages=[m for m in request.messages if isinstance(m, User)]))
    usage = reply.usage or Usage()
    return replace(reply, usage=replace(usage, input=size, total=size + (usage.output or 0)))


@behaviour(Kind.STYLE, Stage.SERVER, "reasoning.switch_off", CHAT)
def reasoning_as_an_extra_field(request: Request, serve: Serve) -> Reply:
    """Every reply has some reasoning, which is neither counted nor switchable."""
    return replace(serve(replace(request, thinking=None)), reasoning="Hm.")


@event_style
def keep_alives_and_crlf(_: Request, response: Response) -> None:
    """Events have comments, ids, CRLF and no space after the colon."""
    if response.streamed:
        events = (
            b": ping\n:\n\nid: 7\n" + chunk.replace(b"data: ", b"data:", 1) for chunk in response.chunks
        )
        response.chunks = [event.replace(b"\n", b"\r\n") for event in events]


@behaviour(Kind.STYLE, Stage.BYTES)
def split_anywhere(_: Request, response: Response) -> None:
    """HTTP chunks end anywhere, even inside a character."""
    body = b"".join(response.chunks)
    response.chunks = [body[start : start + 61] for start in range(0, len(body), 61)]


@behaviour(Kind.STYLE, Stage.BYTES)
def padded_body(_: Request, response: Response) -> None:
    """An unstreamed body starts with whitespace, as a keep-alive."""
    if not response.streamed:
        response.chunks = [b"\n   \n", *response.chunks]
