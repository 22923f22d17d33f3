"""Ollama requests, written and read."""

from dataclasses import replace

from protoprobe.core.errors import Inexpressible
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
    User,
)
from protoprobe.dialects.loose import as_int, as_number, as_object, as_objects, as_text
from protoprobe.dialects.object_calls import sent_arguments
from protoprobe.dialects.ollama.reply import NAME, asks_for_a_stream, read_calls
from protoprobe.dialects.openai_chat.request import read_tool, write_tool
from protoprobe.dialects.pairing import paired, wire_id
from protoprobe.dialects.writing import present

PATH = "/api/chat"
TOKEN_LIMIT_FIELD = "num_predict"


def write(request: Request, token_limit_field: str) -> tuple[str, JsonObject]:
    if request.tool_choice not in (None, "auto"):
        raise Inexpressible("a tool choice other than auto")
    if request.parallel is False:
        raise Inexpressible("turning parallel calls off")
    if any(tool.strict for tool in request.tools):
        raise Inexpressible("a strict tool")
    output = request.output
    return PATH, present(
        model=request.model,
        messages=[_write_message(message) for message in request.messages],
        tools=[write_tool(tool) for tool in request.tools] or None,
        format=output and ("json" if output.schema is None else output.schema),
        options=present(**{token_limit_field: request.max_tokens}, temperature=request.temperature) or None,
        think=request.thinking,
        stream=request.stream,
    )


def write_call(call: Call, index: int, arguments: Json) -> JsonObject:
    return present(id=wire_id(call.id), function={"index": index, "name": call.name, "arguments": arguments})


def _write_message(message: Message) -> Json:
    match message:
        case System(developer=True):
            raise Inexpressible("a developer message")
        case System(text):
            return {"role": "system", "content": text}
        case User(text):
            return {"role": "user", "content": text}
        case Assistant(echo=Echo(dialect, wire)) if dialect == NAME:
            return wire
        case Assistant(text, calls, reasoning):
            return present(
                role="assistant",
                content=None if message.omit_text else text or "",
                thinking=reasoning or None,
                tool_calls=[write_call(c, index, sent_arguments(c)) for index, c in enumerate(calls)] or None,
            )
        case Result(as_parts=True):
            raise Inexpressible("a result as a list of parts")
        case Result(call_id, name, text):
            return present(role="tool", content=text, tool_name=name or None, tool_call_id=wire_id(call_id))
        case Stray(role, text):
            return {"role": role, "content": text}


def read(_url: str, body: Json) -> Request:
    body = as_object(body)
    options, think = as_object(body.get("options")), body.get("think")
    limit = as_int(options.get(TOKEN_LIMIT_FIELD))
    return Request(
        model=as_text(body.get("model")),
        messages=paired(map(_read_message, as_objects(body.get("messages")))),
        # Some clients send `strict`, but the API has no such field, so it promises nothing.
        tools=[replace(read_tool(tool), strict=False) for tool in as_objects(body.get("tools"))],
        output=_read_output(body.get("format")),
        max_tokens=limit if limit and limit > 0 else None,  # A negative limit means none.
        stop_sequences=bool(options.get("stop")),
        temperature=as_number(options.get("temperature")),
        thinking=None if think is None else bool(think),
        stream=asks_for_a_stream(body),
        stream_usage=asks_for_a_stream(body),
    )


def _read_message(message: JsonObject) -> Message:
    text = as_text(message.get("content"))
    match role := as_text(message.get("role")).lower():
        case "system":
            return System(text)
        case "user":
            return User(text)
        case "assistant":
            return Assistant(
                text=None if message.get("content") is None else text,
                calls=read_calls(message),
                reasoning=as_text(message.get("thinking")),
                echo=Echo(NAME, message),
                omit_text="content" not in message,
            )
        case "tool":
            return Result(
                as_text(message.get("tool_call_id")) or None, as_text(message.get("tool_name")), text
            )
    return Stray(role, text)


def _read_output(format: Json) -> Output | None:
    if type(format) is dict:
        return Output(format)
    return Output() if format == "json" else None
