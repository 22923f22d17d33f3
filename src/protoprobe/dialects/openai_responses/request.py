"""Responses requests, written and read."""

from collections.abc import Iterator
from itertools import groupby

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
from protoprobe.dialects.loose import as_bool, as_int, as_number, as_object, as_objects, as_text
from protoprobe.dialects.openai_chat.reply import text_of
from protoprobe.dialects.openai_chat.request import read_tool
from protoprobe.dialects.openai_responses.items import calls_in, reasoning_in, signature_in
from protoprobe.dialects.openai_responses.reply import NAME
from protoprobe.dialects.typed_events import type_of
from protoprobe.dialects.writing import present

PATH = "/responses"
SMALLEST_LIMIT = 16

# These name state on the server, which may hold tools that the request does not show.
STORED_STATE = ("previous_response_id", "conversation", "prompt")


def write(request: Request, token_limit_field: str) -> tuple[str, JsonObject]:
    if request.max_tokens is not None and request.max_tokens < SMALLEST_LIMIT:
        raise Inexpressible(f"a token limit below {SMALLEST_LIMIT}")
    choice = request.tool_choice
    body: JsonObject = {
        "model": request.model,
        "input": [item for message in request.messages for item in _write_items(message)],
        "tools": [_write_tool(tool) for tool in request.tools] or None,
        "tool_choice": {"type": "function", "name": choice.name} if isinstance(choice, Tool) else choice,
        "parallel_tool_calls": request.parallel,
        "text": request.output and {"format": _write_output(request.output)},
        token_limit_field: request.max_tokens,
        "temperature": request.temperature,
        "reasoning": None if request.thinking is None else {"effort": "low" if request.thinking else "none"},
        "stream": request.stream or None,
    }
    if request.thinking:
        # The stateless loop. Models that cannot reason may refuse the `include`, so it is not always sent.
        body |= {"store": False, "include": ["reasoning.encrypted_content"]}
    return PATH, present(**body)


def _write_items(message: Message) -> list[Json]:
    match message:
        case System(text, developer):
            return [_message("developer" if developer else "system", text)]
        case User(text):
            return [_message("user", text)]
        case Assistant(echo=Echo(dialect, wire)) if dialect == NAME:
            return list(wire)
        case Assistant():
            return list(_write_turn(message))
        case Result(call_id, _, text):
            output = [{"type": "input_text", "text": text}] if message.as_parts else text
            return [{"type": "function_call_output", "call_id": call_id, "output": output}]
        case Stray(role, text):
            return [_message(role, text)]


def _message(role: str, text: str) -> JsonObject:
    return {"type": "message", "role": role, "content": text}


def _write_turn(turn: Assistant) -> Iterator[JsonObject]:
    """The items have no ids, which a server would look up. Reasoning from another dialect is left out."""
    if turn.signature and turn.echo is None:
        summary = [{"type": "summary_text", "text": turn.reasoning}] if turn.reasoning else []
        yield {"type": "reasoning", "summary": summary, "encrypted_content": turn.signature}
    elif turn.reasoning and turn.echo is None:
        content = [{"type": "reasoning_text", "text": turn.reasoning}]
        yield {"type": "reasoning", "summary": [], "content": content}
    if turn.text or not turn.calls or (turn.text is not None and not turn.omit_text):
        yield _message("assistant", turn.text or "")
    for call in turn.calls:
        yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.raw}


def _write_tool(tool: Tool) -> JsonObject:
    described = {} if tool.description is None else {"description": tool.description}
    # Left out, `strict` means "where the server can", so it is always sent.
    return {
        "type": "function",
        "name": tool.name,
        **described,
        "parameters": tool.parameters,
        "strict": tool.strict,
    }


def _write_output(output: Output) -> JsonObject:
    if output.schema is None:
        return {"type": "json_object"}
    return {"type": "json_schema", "name": output.name, "schema": output.schema, "strict": output.strict}


def read(_url: str, body: Json) -> Request:
    body = as_object(body)
    items = items_of(body)
    instructions = [System(text)] if (text := as_text(body.get("instructions"))) else []
    # Tools also arrive in the conversation, from a tool search for instance.
    declared = [tool for holder in (body, *items) for tool in as_objects(holder.get("tools"))]
    effort = as_object(body.get("reasoning")).get("effort")
    return Request(
        model=as_text(body.get("model")),
        messages=[*instructions, *_read_messages(items)],
        tools=_read_tools(declared),
        other_tools=any(type_of(tool) != "function" for tool in declared) or any(map(body.get, STORED_STATE)),
        tool_choice=_read_choice(body.get("tool_choice")),
        parallel=as_bool(body.get("parallel_tool_calls")),
        output=_read_output(as_object(as_object(body.get("text")).get("format"))),
        max_tokens=as_int(body.get("max_output_tokens")),
        temperature=as_number(body.get("temperature")),
        thinking=None if effort is None else effort != "none",
        stream=body.get("stream") is True,
        stream_usage=body.get("stream") is True,  # It comes unasked.
    )


def items_of(body: JsonObject) -> list[JsonObject]:
    given = body.get("input")
    return [_message("user", given)] if type(given) is str else as_objects(given)


def _read_tools(declared: list[JsonObject]) -> list[Tool]:
    """The functions, also those in namespaces. A name with two meanings keeps no schema to be judged by."""
    tools: dict[str, Tool] = {}
    for entry in (entry for outer in declared for entry in (outer, *as_objects(outer.get("tools")))):
        if type_of(entry) == "function":
            tool = read_tool({"function": entry})
            tools[tool.name] = tool if tools.get(tool.name, tool) == tool else Tool(tool.name)
    return list(tools.values())


def _read_messages(items: list[JsonObject]) -> Iterator[Message]:
    tool_names: dict[str | None, str] = {}
    for is_the_models, group in groupby(items, _is_the_models):
        if not is_the_models:
            yield from (_read_input(item, tool_names) for item in group)
            continue
        turn = list(group)
        texts = [text_of(item.get("content")) for item in turn if item.get("role") == "assistant"]
        calls = calls_in(turn)
        tool_names |= {call.id: call.name for call in calls}
        text = "".join(texts) if texts else None
        yield Assistant(text, calls, reasoning_in(turn), signature_in(turn), Echo(NAME, turn))


def _is_the_models(item: JsonObject) -> bool:
    """Items with no neutral form count as the model's, so that its echo keeps them."""
    if type_of(item) in ("", "message") and "role" in item:
        return bool(item["role"] == "assistant")
    return type_of(item) != "function_call_output"


def _read_input(item: JsonObject, tool_names: dict[str | None, str]) -> Message:
    if type_of(item) == "function_call_output":
        call_id, output = as_text(item.get("call_id")) or None, item.get("output")
        return Result(call_id, tool_names.get(call_id, ""), text_of(output), as_parts=type(output) is list)
    role, text = as_text(item.get("role")), text_of(item.get("content"))
    if role in ("system", "developer"):
        return System(text, developer=role == "developer")
    return User(text) if role == "user" else Stray(role, text)


def _read_choice(choice: Json) -> ToolChoice | None:
    match choice:
        case "auto" | "none" | "required":
            mode: ToolChoice = choice
            return mode
        case {"type": "function", "name": str(name)}:
            return Tool(name)
        case {
            "type": "allowed_tools",
            "mode": "required",
            "tools": [{"type": "function", "name": str(name)}],
        }:
            return Tool(name)
        case {"type": "allowed_tools", "mode": str(allowed)}:
            return _read_choice(allowed)
    return None


def _read_output(text_format: JsonObject) -> Output | None:
    match text_format:
        case {"type": "json_schema", "schema": dict(schema)}:
            return Output(
                schema, as_text(text_format.get("name")) or "answer", text_format.get("strict") is True
            )
        case {"type": "json_schema" | "json_object"}:
            return Output()
    return None
