"""Writing a Converse request."""

import re
from collections.abc import Callable, Sequence
from urllib.parse import quote

from protoprobe.core.errors import Inexpressible
from protoprobe.core.jsontext import Json, JsonObject, dumps
from protoprobe.core.request import (
    Assistant,
    Call,
    Echo,
    Message,
    Output,
    Request,
    Result,
    Stray,
    System,
    Tool,
    User,
)
from protoprobe.dialects.anthropic import request as anthropic
from protoprobe.dialects.bedrock.reply import NAME
from protoprobe.dialects.loose import as_objects
from protoprobe.dialects.object_calls import sent_arguments
from protoprobe.dialects.writing import present, split_system

# Other models refuse a cache point.
_CACHES = re.compile("claude|nova")


def write(request: Request, token_limit_field: str) -> tuple[str, JsonObject]:
    if request.parallel is False:
        raise Inexpressible("turning parallel calls off")
    system, conversation = split_system(request.messages)
    messages = _write_messages(conversation)
    if request.cache and messages and _CACHES.search(request.model):
        messages[-1] = _extended(messages[-1], [{"cachePoint": {"type": "default"}}])
    thinking, limit = _write_thinking(request)
    inference = present(**{token_limit_field: limit}, temperature=request.temperature)
    path = f"/model/{quote(request.model, safe='')}/{'converse-stream' if request.stream else 'converse'}"
    return path, present(
        system=[{"text": text} for text in system] or None,
        messages=messages,
        toolConfig=_write_tool_config(request),
        outputConfig=request.output and _write_output(request.output),
        inferenceConfig=inference or None,
        additionalModelRequestFields=thinking,
    )


def write_blocks(turn: Assistant, arguments_of: Callable[[Call], Json]) -> list[JsonObject]:
    blocks: list[JsonObject] = []
    if turn.reasoning or turn.signature:
        thought = present(text=turn.reasoning, signature=turn.signature or None)
        blocks.append({"reasoningContent": {"reasoningText": thought}})
    if turn.text:  # A blank text block is refused.
        blocks.append({"text": turn.text})
    return blocks + [
        {"toolUse": present(toolUseId=call.id, name=call.name) | {"input": arguments_of(call)}}
        for call in turn.calls
    ]


def _write_thinking(request: Request) -> tuple[JsonObject | None, int | None]:
    """Converse has no switch of its own. This gives Claude's, with a token limit that has room for its budget."""
    if request.thinking is None:
        return None, request.max_tokens
    bare = Request(messages=[], model=request.model, thinking=request.thinking, max_tokens=request.max_tokens)
    _, body = anthropic.write(bare, "max_tokens")
    return {"thinking": body["thinking"]}, request.max_tokens and body["max_tokens"]


def _write_tool_config(request: Request) -> JsonObject | None:
    choice = request.tool_choice
    if choice == "none":
        raise Inexpressible("the choice 'none'")
    if not request.tools:
        if request.forces_call:
            raise Inexpressible("a forced call with no tools")
        if any(isinstance(message, Assistant) and message.calls for message in request.messages):
            raise Inexpressible("earlier calls in a request with no tools")
        return None
    forced = {"tool": {"name": choice.name}} if isinstance(choice, Tool) else {"any": {}}
    tools = [{"toolSpec": _write_tool(tool)} for tool in request.tools]
    return present(tools=tools, toolChoice=forced if request.forces_call else None)


def _write_tool(tool: Tool) -> JsonObject:
    # The schema is required, and an empty description is refused.
    schema = {"type": "object", "properties": {}} if tool.parameters is None else tool.parameters
    return present(
        name=tool.name,
        description=tool.description or None,
        inputSchema={"json": schema},
        strict=tool.strict or None,
    )


def _write_output(output: Output) -> JsonObject:
    if output.schema is None:
        raise Inexpressible("JSON mode without a schema")
    structure = {"jsonSchema": {"name": output.name, "schema": dumps(output.schema)}}
    return {"textFormat": {"type": "json_schema", "structure": structure}}


def _write_messages(messages: Sequence[Message]) -> list[Json]:
    """Roles must alternate, so neighbours with one role become one message."""
    written: list[Json] = []
    for message in map(_write_message, messages):
        if written and written[-1].get("role") == message.get("role"):
            message = _extended(written.pop(), message.get("content"))
        written.append(message)
    return written


def _extended(message: JsonObject, blocks: Json) -> JsonObject:
    return message | {"content": as_objects(message.get("content")) + as_objects(blocks)}


def _write_message(message: Message) -> Json:
    match message:
        case Assistant(echo=Echo(dialect, wire)) if dialect == NAME:
            return wire
        case Assistant(text, calls):
            # Another dialect's reasoning has no signature that would be accepted here.
            turn = Assistant(text, calls) if message.echo else message
            if not (blocks := write_blocks(turn, sent_arguments)):
                raise Inexpressible("an assistant turn with nothing in it")
            return {"role": "assistant", "content": blocks}
        case Result(call_id, _, text, is_error):
            result = present(
                toolUseId=call_id, content=[{"text": text}], status="error" if is_error else None
            )
            return {"role": "user", "content": [{"toolResult": result}]}
        case Stray(role, text):
            return {"role": role, "content": [{"text": text}]}
        case User(text) | System(text):
            return {"role": "user", "content": [{"text": text}]}
