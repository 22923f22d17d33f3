"""Gemini responses as the reference provider writes them."""

import secrets

from protoprobe.core.jsontext import JsonObject
from protoprobe.core.reply import Finish, Reply, Usage
from protoprobe.core.request import Request
from protoprobe.dialects.base import Draft
from protoprobe.dialects.framing import pieces
from protoprobe.dialects.gemini.request_reader import ArrayStreamRequest
from protoprobe.dialects.gemini.request_writer import sign, write_call
from protoprobe.dialects.object_calls import served_arguments, served_calls
from protoprobe.dialects.writing import present

_REASONS = {
    Finish.STOP: "STOP",
    Finish.CALLS: "STOP",
    Finish.LENGTH: "MAX_TOKENS",
    Finish.FILTERED: "SAFETY",
    Finish.FAILED: "MALFORMED_FUNCTION_CALL",
    Finish.OTHER: "OTHER",
    None: None,
}
_STATUSES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    501: "UNIMPLEMENTED",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


def write_reply(request: Request, reply: Reply) -> Draft:
    envelope = {"modelVersion": request.model, "responseId": secrets.token_urlsafe(16)}

    def chunk(parts: list[JsonObject], reason: str | None = None, usage: Usage | None = None) -> JsonObject:
        candidate = present(content=present(role="model", parts=parts or None), finishReason=reason, index=0)
        return present(candidates=[candidate], usageMetadata=usage and _write_usage(usage)) | envelope

    def cut(text: str) -> list[str]:
        return pieces(text) if request.stream else [text] * bool(text)

    parts: list[JsonObject] = [
        *({"text": piece, "thought": True} for piece in cut(reply.reasoning)),
        *({"text": piece} for piece in cut(reply.text or reply.refusal)),
        *(write_call(call, served_arguments(call)) for call in served_calls(reply)),
    ]
    sign(parts, reply.signature)
    reason = _REASONS[Finish.FILTERED if reply.refusal and reply.finished else reply.finish]
    if not request.stream:
        return Draft([chunk(parts, reason, reply.usage)])
    chunks = [*(chunk([part]) for part in parts[:-1]), chunk(parts[-1:], reason, reply.usage)]
    if isinstance(request, ArrayStreamRequest):
        return Draft([chunks])
    return Draft(chunks, streamed=True, content_type="text/event-stream")


def write_models(name: str) -> JsonObject:
    return {"models": [{"name": f"models/{name}"}]}


def write_error(status: int, message: str) -> Draft:
    name = _STATUSES.get(status, "INVALID_ARGUMENT" if status < 500 else "INTERNAL")
    return Draft([{"error": {"code": status, "message": message, "status": name}}], status=status)


def _write_usage(usage: Usage) -> JsonObject:
    return present(
        promptTokenCount=usage.input,
        candidatesTokenCount=usage.output and usage.output - usage.reasoning,
        thoughtsTokenCount=usage.reasoning or None,
        cachedContentTokenCount=usage.cached or None,
        totalTokenCount=usage.total,
    )
