"""What the families of behaviours have in common."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import Any

from protoprobe.core.behaviour import Kind, Refusal, Stage, behaviour
from protoprobe.core.jsontext import Json, JsonObject, dumps
from protoprobe.core.reply import Reply
from protoprobe.core.request import Assistant, Call, Request, Result

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

CHAT = ["openai-chat"]
OPENAI = [*CHAT, "openai-responses"]
WITH_PARALLEL_SWITCH = [*OPENAI, "anthropic"]
WITH_IDS = [*WITH_PARALLEL_SWITCH, "bedrock"]
WITH_CHOICE = [*WITH_IDS, "gemini"]
WITH_NONE = [*WITH_PARALLEL_SWITCH, "gemini"]
WITH_FINISH_FOR_CALLS = [*CHAT, "anthropic", "bedrock"]
WITH_SIGNATURES = ["anthropic", "bedrock", "gemini"]
WITH_JSON_MODE = [*OPENAI, "gemini", "ollama"]
WITH_TEXT_STREAMS = [*WITH_NONE, "ollama"]

ACCEPTED = "valid_request_is_accepted"
CRASH = "request_does_not_crash_the_server"


def fault(
    shown_by: str | None, dialects: Collection[str] | None = None, stage: Stage = Stage.SERVER
) -> Decorator:
    return behaviour(Kind.FAULT, stage, shown_by, dialects)


def output_fault(shown_by: str | None, dialects: Collection[str] | None = None) -> Decorator:
    return fault(shown_by, dialects, Stage.OUTPUT)


def limit(shown_by: str, dialects: Collection[str] | None = None) -> Decorator:
    return behaviour(Kind.LIMIT, Stage.SERVER, shown_by, dialects)


def refuse_if(condition: object, message: str, status: int = 400) -> None:
    if condition:
        raise Refusal(message, status)


def turns(request: Request) -> list[Assistant]:
    return [message for message in request.messages if isinstance(message, Assistant)]


def calling_turns(request: Request) -> list[Assistant]:
    return [turn for turn in turns(request) if turn.calls]


def results(request: Request) -> list[Result]:
    return [message for message in request.messages if isinstance(message, Result)]


def with_calls(reply: Reply, change: Callable[[Call], Call]) -> Reply:
    return replace(reply, tool_calls=list(map(change, reply.tool_calls)))


def with_raw(reply: Reply, change: Callable[[str], str]) -> Reply:
    return with_calls(reply, lambda call: Call.from_text(call.id, call.name, change(call.raw)))


def with_values(reply: Reply, kinds: type | tuple[type, ...], change: Callable[[Any], Json]) -> Reply:
    """`reply` with each top-level argument of those kinds changed."""

    def changed(call: Call) -> Call:
        values = {key: change(v) if isinstance(v, kinds) else v for key, v in (call.arguments or {}).items()}
        return call if call.arguments is None else Call.from_value(call.id, call.name, values)

    return with_calls(reply, changed)


def with_schemas(request: Request, change: Callable[[JsonObject], JsonObject]) -> Request:
    """`request` with `change` applied to every object within its tools' schemas."""

    def changed(value: Json) -> Json:
        if isinstance(value, dict):
            return change({key: changed(member) for key, member in value.items()})
        return list(map(changed, value)) if isinstance(value, list) else value

    return replace(
        request, tools=[replace(tool, parameters=changed(tool.parameters)) for tool in request.tools]
    )


def schema_parts(request: Request) -> Iterator[JsonObject]:
    """Every object within the request's tool and output schemas."""
    pending: list[Json] = [
        request.output and request.output.schema,
        *(tool.parameters for tool in request.tools),
    ]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            yield value
            pending += value.values()
        elif isinstance(value, list):
            pending += value


def markup(calls: list[Call]) -> str:
    """Calls as a model of the Hermes family writes them."""
    bodies = (dumps({"name": call.name, "arguments": call.arguments}) for call in calls)
    return "\n".join(f"<tool_call>\n{body}\n</tool_call>" for body in bodies)
