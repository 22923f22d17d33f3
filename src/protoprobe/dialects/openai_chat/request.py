"""Chat requests, written and read."""

from protoprobe.core.jsontext import Json, JsonObject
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
    ToolChoice,
    User,
)
from protoprobe.dialects.loose import as_bool, as_int, as_number, as_object, as_objects, as_text
from protoprobe.dialects.openai_chat.reply import NAME, read_call, reasoning_of, text_of

PATH = "/chat/completions"
TOKEN_LIMIT_FIELDS = ("max_completion_tokens", "max_tokens")


def write(request: Request, token_limit_field: str) -> tuple[str, JsonObject]:
    choice = request.tool_choice
    body = {
        "model": request.model,
        "messages": [_write_message(message) for message in request.messages],
        "tools": [write_tool(tool) for tool in request.tools] or None,
        "tool_choice": _function(name=choice.name) if isinstance(choice, Tool) else choice,
        "parallel_tool_calls": request.parallel,
        "response_format": request.output and _write_output(request.output),
        token_limit_field: request.max_tokens,
        "temperature": request.temperature,
        "reasoning_effort": {True: "low", False: "none", None: None}[request.thinking],
        "stream": request.stream or None,
        "stream_options": {"include_usage": True} if request.stream and request.stream_usage else None,
    }
    return PATH, {key: value for key, value in body.items() if value is not None}


def write_tool(tool: Tool) -> JsonObject:
    return _function(
        name=tool.name, description=tool.description, parameters=tool.parameters, strict=tool.strict or None
    )


def write_call(call: Call) -> JsonObject:
    return {"id": call.id, **_function(name=call.name, arguments=call.raw)}


def write_assistant(turn: Assistant) -> JsonObject:
    message: JsonObject = {"role": "assistant"}
    if not turn.omit_text:
        message["content"] = turn.text
    if turn.reasoning:
        message["reasoning_content"] = turn.reasoning
    if turn.calls:
        message["tool_calls"] = [write_call(call) for call in turn.calls]
    return message


def _function(**fields: Json) -> JsonObject:
    return {"type": "function", "function": {key: v for key, v in fields.items() if v is not None}}


def _write_message(message: Message) -> Json:
    match message:
        case System(text, developer):
            return {"role": "developer" if developer else "system", "content": text}
        case User(text):
            return {"role": "user", "content": text}
        case Assistant(echo=Echo(dialect, wire)) if dialect == NAME:
            return wire
        case Assistant():
            return write_assistant(message)
        case Result(call_id, _, text):
            # A part for each line, so that a result can have several.
            lines = text.splitlines(keepends=True) or [""]
            content = [{"type": "text", "text": line} for line in lines] if message.as_parts else text
            return {"role": "tool", "tool_call_id": call_id, "content": content}
        case Stray(role, text):
            return {"role": role, "content": text}


def _write_output(output: Output) -> JsonObject:
    if output.schema is None:
        return {"type": "json_object"}
    details = {"name": output.name, "schema": output.schema, "strict": output.strict}
    return {"type": "json_schema", "json_schema": details}


def read(_url: str, body: Json) -> Request:
    body = as_object(body)
    declared = as_objects(body.get("tools"))
    tools = [read_tool(tool) for tool in declared if "function" in tool]
    effort = body.get("reasoning_effort")
    # With both fields present the looser one binds, since servers differ in which they read.
    limits = [limit for field in TOKEN_LIMIT_FIELDS if (limit := as_int(body.get(field)) or 0) > 0]
    return Request(
        model=as_text(body.get("model")),
        messages=_read_messages(as_objects(body.get("messages"))),
        tools=tools,
        other_tools=len(tools) < len(declared) or "functions" in body,
        tool_choice=_read_choice(body.get("tool_choice")),
        parallel=as_bool(body.get("parallel_tool_calls")),
        output=_read_output(as_object(body.get("response_format"))),
        # The limit is for each choice, and the usage is for all of them.
        max_tokens=max(limits) * choices_asked(body) if limits else None,
        temperature=as_number(body.get("temperature")),
        thinking=None if effort is None else effort != "none",
        stop_sequences=bool(body.get("stop")),
        stream=body.get("stream") is True,
        stream_usage=as_object(body.get("stream_options")).get("include_usage") is True,
    )


def choices_asked(body: JsonObject) -> int:
    return max(as_int(body.get("n")) or 1, 1)


def read_tool(tool: JsonObject) -> Tool:
    function = as_object(tool.get("function"))
    parameters = function.get("parameters")
    return Tool(
        name=as_text(function.get("name")),
        description=as_text(function.get("description")) or None,
        parameters=parameters if isinstance(parameters, dict) else None,
        strict=function.get("strict") is True,
    )


def _read_messages(messages: list[JsonObject]) -> list[Message]:
    read: list[Message] = []
    tool_names: dict[str | None, str] = {}
    for message in messages:
        content = message.get("content")
        text = text_of(content)
        match role := as_text(message.get("role")):
            case "system" | "developer":
                read.append(System(text, developer=role == "developer"))
            case "user":
                read.append(User(text))
            case "assistant":
                calls = [read_call(call) for call in as_objects(message.get("tool_calls"))]
                tool_names |= {call.id: call.name for call in calls}
                turn = Assistant(
                    text=None if content is None else text,
                    calls=calls,
                    reasoning=reasoning_of(message),
                    echo=Echo(NAME, message),
                    omit_text="content" not in message,
                )
                read.append(turn)
            case "tool":
                call_id = as_text(message.get("tool_call_id")) or None
                read.append(
                    Result(call_id, tool_names.get(call_id, ""), text, as_parts=type(content) is list)
                )
            case _:
                read.append(Stray(role, text))
    return read


def _read_choice(choice: Json) -> ToolChoice | None:
    match choice:
        case "auto":
            return "auto"
        case "none":
            return "none"
        case "required" | "any":  # "any" is Mistral's spelling.
            return "required"
        case {"function": {"name": str(name)}}:
            return Tool(name)
        case {"allowed_tools": {"mode": str(mode)}}:
            return _read_choice(mode)
    return None


def _read_output(response_format: JsonObject) -> Output | None:
    kind = response_format.get("type")
    if kind not in ("json_object", "json_schema"):
        return None
    details = as_object(response_format.get("json_schema"))
    schema = details.get("schema")
    if kind == "json_object" or not isinstance(schema, dict):
        return Output()
    return Output(schema, as_text(details.get("name")) or "answer", details.get("strict") is True)
