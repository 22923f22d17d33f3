"""Reading a Converse request."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from protoprobe.core.jsontext import Json, JsonObject, dumps, is_json, loads
from protoprobe.core.request import Message, Output, Request, Result, Stray, System, Tool, ToolChoice, User
from protoprobe.dialects.bedrock.reply import read_turn, text_of
from protoprobe.dialects.loose import as_int, as_number, as_object, as_objects, as_text

ROUTE = re.compile(r"/model/(.+)/converse(-stream)?/?$")


def read(url: str, body: Json) -> Request:
    body, route = as_object(body), ROUTE.search(url.partition("?")[0])
    model, stream = (unquote(route[1]), bool(route[2])) if route else ("", False)
    config, inference = as_object(body.get("toolConfig")), as_object(body.get("inferenceConfig"))
    extra, messages = as_object(body.get("additionalModelRequestFields")), as_objects(body.get("messages"))
    declared = as_objects(config.get("tools"))
    blocks = [block for message in messages for block in as_objects(message.get("content"))]
    system = [System(text) for block in as_objects(body.get("system")) if (text := text_of([block]))]
    return Request(
        model=model,
        messages=[*system, *_read_messages(messages)],
        tools=[_read_tool(as_object(tool["toolSpec"])) for tool in declared if "toolSpec" in tool],
        other_tools=(
            any("systemTool" in tool for tool in declared)
            or any("toolAddition" in block for block in blocks)
            or "tools" in extra
            or ":prompt/" in model  # A stored prompt brings its own.
        ),
        tool_choice=_read_choice(config.get("toolChoice")),
        output=_read_output(body.get("outputConfig")),
        max_tokens=as_int(inference.get("maxTokens")),
        stop_sequences=bool(inference.get("stopSequences")),
        temperature=as_number(inference.get("temperature")),
        thinking=_read_thinking(extra),
        cache=any("cachePoint" in each for each in (*declared, *as_objects(body.get("system")), *blocks)),
        stream=stream,
        stream_usage=stream,
    )


def _read_tool(spec: JsonObject) -> Tool:
    schema = as_object(spec.get("inputSchema")).get("json")
    return Tool(
        name=as_text(spec.get("name")),
        description=as_text(spec.get("description")) or None,
        parameters=schema if type(schema) is dict else None,
        strict=spec.get("strict") is True,
    )


def _read_choice(choice: Json) -> ToolChoice | None:
    match choice:
        case {"tool": {"name": str(name)}}:
            return Tool(name)
        case {"any": {}}:
            return "required"
        case {"auto": {}}:
            return "auto"
    return None


def _read_output(config: Json) -> Output | None:
    match config:
        case {"textFormat": {"structure": {"jsonSchema": {"schema": str(text)} as details}}} if is_json(text):
            schema = loads(text)
            return Output(schema if type(schema) is dict else None, as_text(details.get("name")) or "answer")
    return None


def _read_thinking(extra: JsonObject) -> bool | None:
    """Each family of models has its own field."""
    for key in ("thinking", "reasoning_config", "reasoningConfig", "reasoning_effort"):
        if setting := extra.get(key):
            return as_object(setting).get("type", setting) not in ("disabled", "none")
    return None


def _read_messages(messages: list[JsonObject]) -> Iterator[Message]:
    tool_names: dict[str | None, str] = {}
    for message in messages:
        content = as_objects(message.get("content"))
        match role := as_text(message.get("role")):
            case "assistant":
                turn = read_turn(message)
                tool_names |= {call.id: call.name for call in turn.calls}
                yield turn
            case "user":
                results = [as_object(block["toolResult"]) for block in content if "toolResult" in block]
                yield from (_read_result(result, tool_names) for result in results)
                if text_of(content) or not results:
                    yield User(text_of(content))
            case "system":
                yield System(text_of(content))
            case _:
                yield Stray(role, text_of(content))


def _read_result(result: JsonObject, tool_names: dict[str | None, str]) -> Result:
    call_id, parts = as_text(result.get("toolUseId")) or None, as_objects(result.get("content"))
    text = "".join(dumps(part["json"]) if "json" in part else as_text(part.get("text")) for part in parts)
    return Result(call_id, tool_names.get(call_id, ""), text, is_error=result.get("status") == "error")
