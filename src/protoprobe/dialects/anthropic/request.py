"""Messages requests, written and read."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile

from protoprobe.core.errors import Inexpressible
from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.core.request import (
    Assistant,
    Echo,
    Message,
    Output,
    Request,
    Result,
    Stray,
    System,
    Tool,
    ToolChoice,
    User,
)
from protoprobe.dialects.anthropic.reply import (
    NAME,
    blocks_of,
    read_call,
    reasoning_of,
    signature_of,
    text_of,
)
from protoprobe.dialects.loose import as_bool, as_int, as_number, as_object, as_objects, as_text
from protoprobe.dialects.writing import present

PATH = "/v1/messages"
DEFAULT_MAX_TOKENS = 4096  # The API has no default of its own.
SMALLEST_BUDGET = 1024

# Claude 4.6 brought adaptive thinking, and later models refuse a budget. Other servers know only the budget.
_THINKS_ADAPTIVELY = re.compile(r"claude-[a-z]+-(?:4[-.][6-9]|[5-9])")
_CHOICES: dict[ToolChoice, str] = {"auto": "auto", "none": "none", "required": "any"}


def write(request: Request, token_limit_field: str) -> tuple[str, JsonObject]:
    if any(isinstance(message, System) and message.developer for message in request.messages):
        raise Inexpressible("a developer message")
    system = list(takewhile(lambda message: isinstance(message, System), request.messages))
    thinking = _write_thinking(request)
    limit = DEFAULT_MAX_TOKENS if request.max_tokens is None else request.max_tokens
    if thinking and "budget_tokens" in thinking and limit <= SMALLEST_BUDGET:
        limit += SMALLEST_BUDGET  # The limit must exceed the budget.
    body = {
        "model": request.model,
        token_limit_field: limit,
        "system": "\n\n".join(message.text or "" for message in system) or None,
        "messages": list(_write_messages(request.messages[len(system) :])),
        "tools": [_write_tool(tool) for tool in request.tools] or None,
        "tool_choice": _write_choice(request),
        "output_config": request.output and _write_output(request.output),
        "thinking": thinking,
        "temperature": request.temperature,
        "stream": request.stream or None,
    }
    if request.cache:
        _mark_for_caching(body)
    return PATH, present(**body)


def _write_messages(messages: Sequence[Message]) -> Iterator[Json]:
    for are_results, group in groupby(messages, lambda message: isinstance(message, Result)):
        written = [_write_message(message) for message in group]
        # All the results of one turn go in one message.
        yield from [{"role": "user", "content": written}] if are_results else written


def _write_message(message: Message) -> Json:
    match message:
        case System(text):  # Only the newest models take one in mid-conversation.
            return {"role": "system", "content": text}
        case User(text):
            return {"role": "user", "content": text}
        case Assistant(echo=Echo(dialect, wire)) if dialect == NAME:
            return wire
        case Assistant():
            return {"role": "assistant", "content": _write_turn(message)}
        case Result(call_id, _, text):
            content = blocks_of(text) if message.as_parts else text
            flag = {"is_error": True} if message.is_error else {}
            return {"type": "tool_result", "tool_use_id": call_id, "content": content, **flag}
        case Stray(role, text):
            return {"role": role, "content": text}


def _write_turn(turn: Assistant) -> list[JsonObject]:
    blocks: list[JsonObject] = []
    # Reasoning from another dialect cannot bear a signature that this one accepts.
    if (turn.reasoning or turn.signature) and turn.echo is None:
        blocks.append({"type": "thinking", "thinking": turn.reasoning, "signature": turn.signature})
    if turn.text and turn.text.strip():  # Blank text blocks are refused.
        blocks += blocks_of(turn.text)
    for call in turn.calls:
        if call.arguments is None:
            raise Inexpressible("a call whose arguments are not a JSON object")
        blocks.append({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments})
    if not blocks:
        raise Inexpressible("an empty assistant turn")
    return blocks


def _write_tool(tool: Tool) -> JsonObject:
    no_arguments: JsonObject = {"properties": {}} | ({"additionalProperties": False} if tool.strict else {})
    return present(
        name=tool.name,
        description=tool.description,
        input_schema={"type": "object"} | (tool.parameters or no_arguments),
        strict=tool.strict or None,
        eager_input_streaming=tool.eager or None,
    )


def _write_choice(request: Request) -> JsonObject | None:
    choice = request.tool_choice
    has_switch = request.parallel is not None and request.tools and choice != "none"
    switch = {"disable_parallel_tool_use": not request.parallel} if has_switch else {}
    if isinstance(choice, Tool):
        return {"type": "tool", "name": choice.name, **switch}
    return {"type": _CHOICES[choice or "auto"], **switch} if choice or switch else None


def _write_output(output: Output) -> JsonObject:
    if output.schema is None:
        raise Inexpressible("JSON mode without a schema")
    return {"format": {"type": "json_schema", "schema": output.schema}}


def _write_thinking(request: Request) -> JsonObject | None:
    if not request.thinking:
        return None if request.thinking is None else {"type": "disabled"}
    if _THINKS_ADAPTIVELY.search(request.model):
        return {"type": "adaptive", "display": "summarized"}
    return {"type": "enabled", "budget_tokens": SMALLEST_BUDGET}


def _mark_for_caching(body: JsonObject) -> None:
    """Mark the last block, which more servers understand than the top-level switch. An echo is not edited."""
    for last in body["messages"][-1:]:
        if blocks := blocks_of(last.get("content")):
            marked = blocks[-1] | {"cache_control": {"type": "ephemeral"}}
            body["messages"][-1] = last | {"content": [*blocks[:-1], marked]}


def read(_url: str, body: Json) -> Request:
    body = as_object(body)
    declared, messages = as_objects(body.get("tools")), as_objects(body.get("messages"))
    tools = [_read_tool(tool) for tool in declared if tool.get("type") in (None, "custom")]
    system = blocks_of(body.get("system"))
    blocks = [block for message in messages for block in blocks_of(message.get("content"))]
    choice, thinking = as_object(body.get("tool_choice")), as_object(body.get("thinking")).get("type")
    is_serial = as_bool(choice.get("disable_parallel_tool_use"))
    output_format = as_object(body.get("output_config")).get("format") or body.get("output_format")
    schema = as_object(output_format).get("schema")
    return Request(
        model=as_text(body.get("model")),
        messages=[*([System(text_of(system))] if system else []), *_read_messages(messages)],
        tools=tools,
        stop_sequences=bool(body.get("stop_sequences")),
        other_tools=len(tools) < len(declared)
        or bool(body.get("mcp_servers") or body.get("thread"))
        or any(block.get("type") == "tool_addition" for block in blocks),
        tool_choice=_read_choice(choice),
        parallel=None if is_serial is None else not is_serial,
        output=Output(schema) if isinstance(schema, dict) else None,
        max_tokens=as_int(body.get("max_tokens")),
        temperature=as_number(body.get("temperature")),
        thinking=None if thinking is None else thinking != "disabled",
        stream=body.get("stream") is True,
        cache=any(holder.get("cache_control") for holder in (body, *declared, *system, *blocks)),
    )


def _read_tool(tool: JsonObject) -> Tool:
    return Tool(
        name=as_text(tool.get("name")),
        description=as_text(tool.get("description")) or None,
        parameters=as_object(tool.get("input_schema")) or None,
        strict=tool.get("strict") is True,
        eager=tool.get("eager_input_streaming") is True,
    )


def _read_messages(messages: list[JsonObject]) -> Iterator[Message]:
    tool_names: dict[str | None, str] = {}
    for message in messages:
        blocks = blocks_of(message.get("content"))
        match role := as_text(message.get("role")):
            case "system":
                yield System(text_of(blocks))
            case "user":
                yield from _read_user_turn(blocks, tool_names)
            case "assistant":
                calls = [read_call(block) for block in blocks if block.get("type") == "tool_use"]
                tool_names |= {call.id: call.name for call in calls}
                text = text_of(blocks) or None
                yield Assistant(text, calls, reasoning_of(blocks), signature_of(blocks), Echo(NAME, message))
            case _:
                yield Stray(role, text_of(blocks))


def _read_user_turn(blocks: list[JsonObject], tool_names: dict[str | None, str]) -> Iterator[Message]:
    if not blocks:
        yield User("")
    for are_results, group in groupby(blocks, lambda block: block.get("type") == "tool_result"):
        if not are_results:
            yield User(text_of(list(group)))
            continue
        for block in group:
            call_id, content = as_text(block.get("tool_use_id")) or None, block.get("content")
            yield Result(
                call_id,
                tool_names.get(call_id, ""),
                text_of(blocks_of(content)),
                is_error=block.get("is_error") is True or block.get("status") == "failed",
                as_parts=type(content) is list,
            )


def _read_choice(choice: JsonObject) -> ToolChoice | None:
    if choice.get("type") == "tool":
        return Tool(as_text(choice.get("name")))
    return next((neutral for neutral, wire in _CHOICES.items() if wire == choice.get("type")), None)
