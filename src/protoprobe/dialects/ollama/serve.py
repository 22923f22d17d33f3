"""Ollama responses as the reference provider writes them."""

from datetime import UTC, datetime

from protoprobe.core.jsontext import Json, JsonObject, dump_bytes
from protoprobe.core.reply import Finish, Reply
from protoprobe.core.request import Request
from protoprobe.dialects.base import Draft
from protoprobe.dialects.framing import pieces
from protoprobe.dialects.object_calls import served_arguments, served_calls
from protoprobe.dialects.ollama.request import write_call
from protoprobe.dialects.writing import present

STREAM_CONTENT_TYPE = "application/x-ndjson"

_FAILURE = "the model's output could not be parsed"


def write_reply(request: Request, reply: Reply) -> Draft:
    envelope = {"model": request.model, "created_at": datetime.now(UTC).isoformat().replace("+00:00", "Z")}

    def line(**message: Json) -> JsonObject:
        return envelope | {
            "message": {"role": "assistant", "content": ""} | present(**message),
            "done": False,
        }

    text = reply.text or reply.refusal
    calls = [
        write_call(call, index, served_arguments(call)) for index, call in enumerate(served_calls(reply))
    ]
    # No reason stands for a failed generation: Ollama reports one as an error.
    has_failed = reply.finish is Finish.FAILED
    if not request.stream:
        whole = line(content=text, thinking=reply.reasoning or None, tool_calls=calls or None)
        return write_error(500, _FAILURE) if has_failed else Draft([whole | _ending(reply)])
    lines = [
        *(line(thinking=piece) for piece in pieces(reply.reasoning)),
        *(line(content=piece) for piece in pieces(text)),
        *(line(tool_calls=[call]) for call in calls),
    ]
    if has_failed and not lines:
        return write_error(500, _FAILURE)
    lines.append({"error": _FAILURE} if has_failed else line() | _ending(reply))
    return Draft(lines, streamed=True, content_type=STREAM_CONTENT_TYPE)


def write_models(name: str) -> JsonObject:
    return {"models": [{"name": name, "model": name}]}


def write_error(status: int, message: str) -> Draft:
    return Draft([{"error": message}], status=status)


def frame(event: Json) -> bytes:
    """A string goes out as it is."""
    return (event.encode() if isinstance(event, str) else dump_bytes(event)) + b"\n"


def _ending(reply: Reply) -> JsonObject:
    return present(
        done=True,
        done_reason=reply.finish and ("length" if reply.finish is Finish.LENGTH else "stop"),
        prompt_eval_count=reply.usage and reply.usage.input,
        eval_count=reply.usage and reply.usage.output,
    )
