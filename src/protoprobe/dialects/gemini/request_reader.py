"""Reading a Gemini request, in any of the spellings that the API takes."""

import re
from collections.abc import Iterator
from itertools import groupby
from urllib.parse import unquote

from protoprobe.core.jsontext import Json, JsonObject, dumps
from protoprobe.core.request import Message, Output, Request, Result, Stray, System, Tool, ToolChoice, User
from protoprobe.dialects.gemini.fields import fields, repeated
from protoprobe.dialects.gemini.openapi import json_schema
from protoprobe.dialects.gemini.reply import parts_of, read_turn, text_of
from protoprobe.dialects.loose import as_int, as_number, as_object, as_text
from protoprobe.dialects.pairing import paired

ROUTE = re.compile(r"/(?:models|tunedModels|endpoints)/(.+)(?::|%3[Aa])(?:g|streamG)enerateContent/?$")

_ASKS_FOR_EVENTS = re.compile(r"(?:^|&)\$?alt=sse(?:&|$)")


class ArrayStreamRequest(Request):
    """A request to stream that lacks `alt=sse`: its answer is one JSON array."""


def read(url: str, body: Json) -> Request:
    body, (path, _, query) = fields(body), url.partition("?")
    route, stream = ROUTE.search(path), path.rstrip("/").endswith("streamGenerateContent")
    generation, calling = fields(body.get("generationConfig")), calling_config(body)
    declared = [fields(tool) for tool in repeated(body.get("tools"))]
    is_strict = as_text(calling.get("mode")).upper() == "VALIDATED"
    system = [System(text_of([part])) for part in parts_of(body.get("systemInstruction"))]
    # The limit is for each candidate, and the count is of them all.
    limit = (as_int(generation.get("maxOutputTokens")) or 0) * (as_int(generation.get("candidateCount")) or 1)
    kind = ArrayStreamRequest if stream and not _ASKS_FOR_EVENTS.search(unquote(query)) else Request
    return kind(
        model=unquote(route[1]) if route else "",
        messages=paired([*system, *_read_contents(repeated(body.get("contents")))]),
        tools=[
            _read_tool(fields(function), is_strict)
            for tool in declared
            for function in repeated(tool.get("functionDeclarations"))
        ],
        # A cache may hold declarations of its own.
        other_tools="cachedContent" in body
        or any(tool.keys() - {"functionDeclarations"} for tool in declared),
        tool_choice=_read_choice(calling),
        output=_read_output(generation),
        max_tokens=limit if limit > 0 else None,
        stop_sequences=bool(generation.get("stopSequences")),
        temperature=as_number(generation.get("temperature")),
        thinking=_read_thinking(fields(generation.get("thinkingConfig"))),
        stream=stream,
        stream_usage=stream,
    )


def calling_config(body: Json) -> JsonObject:
    return fields(fields(fields(body).get("toolConfig")).get("functionCallingConfig"))


def allowed_names(calling: JsonObject) -> list[str]:
    names = calling.get("allowedFunctionNames")
    return [name for name in (names if type(names) is list else [names]) if type(name) is str]


def _read_tool(function: JsonObject, is_strict: bool) -> Tool:
    return Tool(
        name=as_text(function.get("name")),
        description=as_text(function.get("description")) or None,
        parameters=_either_schema(function, "parametersJsonSchema", "parameters"),
        strict=is_strict,
    )


def _either_schema(holder: JsonObject, json_key: str, openapi_key: str) -> JsonObject | None:
    if type(holder.get(json_key)) is dict:
        return as_object(holder[json_key])
    return json_schema(holder[openapi_key]) if type(holder.get(openapi_key)) is dict else None


def _read_choice(calling: JsonObject) -> ToolChoice | None:
    match as_text(calling.get("mode")).upper(), allowed_names(calling):
        case "ANY", [name]:
            return Tool(name)
        case "ANY", _:
            return "required"
        case "NONE", _:
            return "none"
        case "AUTO", _:
            return "auto"
    return None


def _read_output(generation: JsonObject) -> Output | None:
    for text in (fields(each.get("text")) for each in repeated(generation.get("responseFormat"))):
        if as_text(text.get("mimeType")).lower() in ("application/json", "application_json"):
            return Output(as_object(text.get("schema")) or None)
    if generation.get("responseMimeType") != "application/json":
        return None  # With `text/x.enum` there is a schema too, but the answer is a bare word.
    return Output(_either_schema(generation, "responseJsonSchema", "responseSchema"))


def _read_thinking(config: JsonObject) -> bool | None:
    if "thinkingBudget" in config:
        return bool(config["thinkingBudget"] != 0)
    return True if config.get("includeThoughts") or config.get("thinkingLevel") else None


def _read_contents(contents: list[JsonObject]) -> Iterator[Message]:
    for role, run in groupby(contents, lambda content: as_text(content.get("role")).lower()):
        if role == "model":  # The SDK sends a streamed turn back as one content for each chunk.
            yield read_turn({"role": role, "parts": [part for content in run for part in parts_of(content)]})
        else:
            yield from (message for content in run for message in _read_content(role, content))


def _read_content(role: str, content: JsonObject) -> Iterator[Message]:
    parts = [fields(part) for part in parts_of(content)]
    results = [_read_result(fields(part["functionResponse"])) for part in parts if "functionResponse" in part]
    yield from results
    if not results or len(results) < len(parts):
        yield User(text_of(parts)) if role in ("user", "") else Stray(role, text_of(parts))


def _read_result(result: JsonObject) -> Result:
    """`output` and `error` are the conventional keys. Any other response is the result as a whole."""
    response = as_object(result.get("response"))
    is_plain = response.keys() in ({"output"}, {"error"})
    value = next(iter(response.values())) if is_plain else response
    return Result(
        call_id=as_text(result.get("id")) or None,
        name=as_text(result.get("name")),
        text=value if type(value) is str else dumps(value),
        is_error="error" in response,
    )
