"""Chat responses as the reference provider writes them."""

import secrets
import time
from collections.abc import Iterator

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.core.reply import Finish, Reply, Usage
from protoprobe.core.request import Request
from protoprobe.dialects.base import Draft
from protoprobe.dialects.framing import DONE, pieces
from protoprobe.dialects.openai_chat.request import write_assistant, write_call

_REASONS: dict[Finish | None, str] = {
    Finish.STOP: "stop",
    Finish.CALLS: "tool_calls",
    Finish.LENGTH: "length",
    Finish.FILTERED: "content_filter",
}


def write_reply(request: Request, reply: Reply) -> Draft:
    envelope = {
        "id": f"chatcmpl-{secrets.token_hex(12)}",
        "created": int(time.time()),
        "model": request.model,
    }
    reason, usage = _REASONS.get(reply.finish), reply.usage and _write_usage(reply.usage)
    if not request.stream:
        message = write_assistant(reply.turn) | {"refusal": reply.refusal or None}
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": reason}
        return Draft([envelope | {"object": "chat.completion", "choices": [choice], "usage": usage}])

    envelope["object"] = "chat.completion.chunk"
    choices: list[Json] = [{"index": 0, "delta": delta, "finish_reason": None} for delta in _deltas(reply)]
    choices.append({"index": 0, "delta": {}, "finish_reason": reason})
    events: list[Json] = [envelope | {"choices": [choice]} for choice in choices]
    if request.stream_usage and usage:
        events.append(envelope | {"choices": [], "usage": usage})
    return Draft([*events, DONE], streamed=True, content_type="text/event-stream")


def write_models(name: str) -> JsonObject:
    return {
        "object": "list",
        "data": [{"id": name, "object": "model", "created": 0, "owned_by": "protoprobe"}],
    }


def write_error(status: int, message: str) -> Draft:
    kind = "invalid_request_error" if status < 500 else "server_error"
    return Draft([{"error": {"message": message, "type": kind, "param": None, "code": None}}], status=status)


def _deltas(reply: Reply) -> Iterator[JsonObject]:
    yield {"role": "assistant", "content": "" if reply.text else None}
    for key, text in (
        ("reasoning_content", reply.reasoning),
        ("content", reply.text),
        ("refusal", reply.refusal),
    ):
        yield from ({key: piece} for piece in pieces(text))
    for index, call in enumerate(reply.tool_calls):
        opening = write_call(call) | {"function": {"name": call.name, "arguments": ""}}
        for entry in (opening, *({"function": {"arguments": piece}} for piece in pieces(call.raw))):
            yield {"tool_calls": [{"index": index, **entry}]}


def _write_usage(usage: Usage) -> JsonObject:
    return {
        "prompt_tokens": usage.input,
        "completion_tokens": usage.output,
        "total_tokens": usage.total,
        "prompt_tokens_details": {"cached_tokens": usage.cached},
        "completion_tokens_details": {"reasoning_tokens": usage.reasoning},
    }
