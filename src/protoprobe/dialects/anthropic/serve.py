"""Messages responses as the reference provider writes them."""

import secrets
from collections.abc import Iterator
from dataclasses import replace

from protoprobe.core.jsontext import Json, JsonObject, is_json, loads
from protoprobe.core.reply import Finish, Reply, Usage
from protoprobe.core.request import Call, Request
from protoprobe.dialects.anthropic.reply import FINISHES
from protoprobe.dialects.base import Draft
from protoprobe.dialects.framing import pieces

_ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def write_reply(request: Request, reply: Reply) -> Draft:
    finish = Finish.FILTERED if reply.refusal else reply.finish
    reason = next((reason for reason, meaning in FINISHES.items() if meaning is finish), None)
    ending = {"stop_reason": reason, "stop_sequence": None}
    usage = reply.usage and _write_usage(reply.usage)
    envelope = {
        "id": f"msg_{secrets.token_hex(12)}",
        "type": "message",
        "role": "assistant",
        "model": request.model,
    }
    blocks = list(_blocks(reply))
    if not request.stream:
        return Draft([envelope | {"content": [block for block, _, _ in blocks], **ending, "usage": usage}])

    so_far = reply.usage and _write_usage(replace(reply.usage, output=reply.usage.output and 1, reasoning=0))
    opening: JsonObject = envelope | {"content": [], **dict.fromkeys(ending), "usage": so_far}
    events: list[Json] = [{"type": "message_start", "message": opening}]
    for index, (block, blanks, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block | blanks})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events += [{"type": "message_delta", "delta": ending, "usage": usage}, {"type": "message_stop"}]
    return Draft(events, streamed=True, content_type="text/event-stream")


def write_error(status: int, message: str) -> Draft:
    kind = _ERROR_TYPES.get(status, "invalid_request_error" if status < 500 else "api_error")
    return Draft([{"type": "error", "error": {"type": kind, "message": message}}], status=status)


def _blocks(reply: Reply) -> Iterator[tuple[JsonObject, JsonObject, list[JsonObject]]]:
    """Each block: whole, the fields that a stream opens blank, and the deltas that fill them."""
    if reply.reasoning or reply.signature:
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in pieces(reply.reasoning)]
        deltas += [{"type": "signature_delta", "signature": reply.signature}] if reply.signature else []
        block = {"type": "thinking", "thinking": reply.reasoning, "signature": reply.signature}
        yield block, {"thinking": "", "signature": ""}, deltas
    if text := reply.text or reply.refusal:
        deltas = [{"type": "text_delta", "text": piece} for piece in pieces(text)]
        yield {"type": "text", "text": text}, {"text": ""}, deltas
    for call in reply.tool_calls:
        # Anthropic opens every call with an empty piece.
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in ("", *pieces(call.raw))]
        use = {"type": "tool_use", "id": call.id, "name": call.name, "input": _input(call, reply)}
        yield use, {"input": {}}, deltas


def _input(call: Call, reply: Reply) -> Json:
    """Half an object cannot go in a JSON body. Other damage goes out as the string that a gateway would pass on."""
    if is_json(call.raw):
        return loads(call.raw)
    return {} if reply.finish is Finish.LENGTH or not call.raw else call.raw


def _write_usage(usage: Usage) -> JsonObject:
    return {
        "input_tokens": usage.input and usage.input - usage.cached,
        "cache_creation_input_tokens": 0,
        "cache_read_input_tokens": usage.cached,
        "output_tokens": usage.output,
        "output_tokens_details": {"thinking_tokens": usage.reasoning},
    }
