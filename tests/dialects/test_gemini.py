"""What Gemini's clients and servers legally send, beyond what the reference provider does."""

import json

import pytest

from protoprobe.core.exchange import Exchange
from protoprobe.core.reply import Finish, Usage
from protoprobe.core.request import Assistant, Call, Output, Request, Result, System, Tool, User
from protoprobe.core.schema import conforms
from protoprobe.dialects import DIALECTS, dialect_of
from protoprobe.dialects.gemini.openapi import json_schema
from protoprobe.reference.behaviours import behaviours_named
from protoprobe.reference.service import respond
from protoprobe.rules import judge

GEMINI = DIALECTS["gemini"]
WHOLE, ARRAY = "/v1beta/models/m:generateContent", "/v1beta/models/m:streamGenerateContent"
EVENTS = ARRAY + "?alt=sse"
USAGE = {"usageMetadata": {"promptTokenCount": 3, "candidatesTokenCount": 2, "totalTokenCount": 5}}
ERROR = {"error": {"code": 503, "message": "overloaded", "status": "UNAVAILABLE"}}
EMPTY = {"type": "object", "properties": {}, "additionalProperties": False}
TOOLS = [
    {
        "functionDeclarations": [
            {"name": name, "parametersJsonSchema": EMPTY} for name in ("f", "g", "roll_die")
        ]
    }
]


def chunk(*parts, finish=None, **candidate):
    candidate |= {"content": {"role": "model", "parts": parts}, "finishReason": finish}
    return {"candidates": [candidate]} | (USAGE if finish else {})


def events(*chunks):
    return "".join(f"data: {json.dumps(each)}\r\n\r\n" for each in chunks)


def seen(url, body, request=None, status=200):
    text = body if isinstance(body, str) else json.dumps(body)
    exchange = Exchange(
        id="x", dialect="gemini", provider="p", url=url, request_body=request or {"tools": TOOLS}
    )
    exchange.headers = {
        "content-type": "text/event-stream" if text.startswith("data") else "application/json"
    }
    exchange.status, exchange.body = status, text.encode()
    return judge(exchange)


def rules(reading):
    return [finding.rule for finding in reading.reply.findings]


def calling(**config):
    return {"tools": TOOLS, "toolConfig": {"functionCallingConfig": config}}


def test_the_wire_form_of_a_conversation():
    calls = [Call.from_value(None, "f", {"a": 1}), Call.from_value("b", "f", {})]
    results = [Result.of(calls[0], "one"), Result.of(calls[1], "no", is_error=True)]
    request = Request(
        model="models/gemini-3",
        messages=[System("Be brief."), User("Go."), Assistant(calls=calls), *results],
        tools=[Tool("f", parameters=EMPTY, strict=True)],
        max_tokens=9,
        stream=True,
    )
    placeholder = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="
    turn = [
        {"functionCall": {"name": "f", "args": {"a": 1}}, "thoughtSignature": placeholder},
        {"functionCall": {"id": "b", "name": "f", "args": {}}},
    ]
    answers = [
        {"functionResponse": {"name": "f", "response": {"output": "one"}}},
        {"functionResponse": {"id": "b", "name": "f", "response": {"error": "no"}}},
    ]
    assert GEMINI.write_request(request, "maxOutputTokens") == (
        "/models/gemini-3:streamGenerateContent?alt=sse",
        {
            "systemInstruction": {"parts": [{"text": "Be brief."}]},
            "contents": [
                {"role": "user", "parts": [{"text": "Go."}]},
                {"role": "model", "parts": turn},
                {"role": "user", "parts": answers},
            ],
            "tools": [{"functionDeclarations": [{"name": "f", "parametersJsonSchema": EMPTY}]}],
            "toolConfig": {"functionCallingConfig": {"mode": "VALIDATED"}},
            "generationConfig": {"maxOutputTokens": 9},
        },
    )


def test_snake_case_and_lone_objects_in_a_request():
    body = {
        "system_instruction": {"parts": {"text": "Be brief."}},
        "contents": {"parts": {"text": "Go."}},
        "tools": {
            "function_declarations": [
                {"name": "f", "parameters": {"properties": {"my_key": {"type": "STRING"}}}}
            ]
        },
        "tool_config": {"function_calling_config": {"mode": "any", "allowed_function_names": ["f"]}},
        "generation_config": {"max_output_tokens": 7, "response_mime_type": "application/json"},
    }
    assert GEMINI.read_request(WHOLE, body) == Request(
        model="m",
        messages=[System("Be brief."), User("Go.")],
        tools=[Tool("f", None, {"properties": {"my_key": {"type": "string"}}})],
        tool_choice=Tool("f"),
        output=Output(),
        max_tokens=7,
    )


@pytest.mark.parametrize(
    ("openapi", "good", "bad"),
    [
        ({"type": "STRING", "enum": ["a"], "nullable": True}, None, "b"),
        ({"type": "INTEGER", "format": "enum", "enum": ["101", "201"]}, 101, 102),
        ({"type": "ARRAY", "items": {"type": "NUMBER"}, "min_items": "2"}, [1, 2], [1]),
        ({"any_of": [{"type": "BOOLEAN"}, {"type": "NULL"}]}, None, 0),
        (
            {"type": "OBJECT", "properties": {"nullable": {"type": "STRING"}}},
            {"nullable": ""},
            {"nullable": None},
        ),
        ({"nullable": True, "items": {"ref": "#/defs/a_b"}, "defs": {"a_b": {"type": "STRING"}}}, ["a"], [1]),
    ],
)
def test_openapi_schemas_keep_their_meaning(openapi, good, bad):
    assert conforms(good, json_schema(openapi)) and not conforms(bad, json_schema(openapi))


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"responseMimeType": "text/x.enum", "responseSchema": {"type": "STRING", "enum": ["1"]}}, []),
        ({"responseMimeType": "application/json", "responseSchema": {"type": "INTEGER"}}, []),
        (
            {"responseMimeType": "application/json", "responseSchema": {"type": "STRING"}},
            ["strict_output_fits_the_schema"],
        ),
        (
            {"responseFormat": [{"text": {"mimeType": "APPLICATION_JSON", "schema": EMPTY}}]},
            ["strict_output_fits_the_schema"],
        ),
    ],
)
def test_each_way_to_ask_for_output(config, expected):
    assert rules(seen(WHOLE, chunk({"text": "1"}, finish="STOP"), {"generationConfig": config})) == expected


@pytest.mark.parametrize(
    ("mode", "rule"), [("VALIDATED", "strict_arguments_fit_the_schema"), ("ANY", "arguments_fit_the_schema")]
)
def test_only_validated_promises_the_schema(mode, rule):
    reply = chunk({"functionCall": {"name": "f", "args": {"extra": 1}}}, finish="STOP")
    assert rules(seen(WHOLE, reply, calling(mode=mode))) == [rule]


@pytest.mark.parametrize("mode", ["ANY", "VALIDATED"])
def test_a_call_outside_the_allowed_names(mode):
    request = calling(mode=mode, allowedFunctionNames=["f", "g"]) | {
        "contents": [{"parts": [{"text": "roll_die"}]}]
    }
    response = respond(WHOLE, json.dumps(request).encode(), behaviours_named("gemini-allowed-names-ignored"))
    assert rules(seen(WHOLE, b"".join(response.chunks).decode(), request)) == ["gemini_call_is_allowed"]
    assert rules(seen(WHOLE, chunk({"functionCall": {"name": "g"}}, finish="STOP"), request)) == []


def test_declarations_may_be_in_a_cache():
    reply = chunk({"functionCall": {"name": "cached"}}, finish="STOP")
    assert rules(seen(WHOLE, reply, {"cachedContent": "cachedContents/1"})) == []
    assert rules(seen(WHOLE, reply)) == ["call_names_a_declared_tool"]


@pytest.mark.parametrize(
    "parts",
    [
        [{"executableCode": {"language": "PYTHON", "code": "1"}}, {"codeExecutionResult": {"output": "1"}}],
        [{"toolCall": {"toolType": "GOOGLE_SEARCH_WEB"}, "thoughtSignature": "-_8="}, {"toolResponse": {}}],
        [{"inlineData": {"mimeType": "image/png", "data": "AAAA"}}],
    ],
)
def test_hosted_output_is_output_and_goes_back(parts):
    reading = seen(EVENTS, events(*map(chunk, parts), chunk({"text": ""}, finish="STOP")))
    assert rules(reading) == [] and reading.reply.other_calls == 1
    assert reading.reply.echo.wire == {"role": "model", "parts": parts}


def test_a_blocked_prompt():
    reading = seen(EVENTS, events({"promptFeedback": {"blockReason": "SAFETY"}}))
    assert rules(reading) == [] and reading.reply.finish is Finish.FILTERED


def test_signatures_stay_on_their_parts():
    signed = {"text": "", "thoughtSignature": "c2ln"}
    thoughts = [{"text": "Hm", "thought": True}, {"text": ".", "thought": True}]
    reply = seen(
        EVENTS, events(*map(chunk, [*thoughts, {"text": "a"}, {"text": "b"}]), chunk(signed, finish="STOP"))
    ).reply
    assert reply.echo.wire["parts"] == [{"text": "Hm.", "thought": True}, {"text": "ab"}, signed]
    assert (reply.reasoning, reply.text, reply.signature) == ("Hm.", "ab", "c2ln")


def test_arguments_streamed_by_path():
    def more(path, **value):
        return {"functionCall": {"partialArgs": [{"jsonPath": path, **value}], "willContinue": True}}

    parts = [
        {"functionCall": {"name": "f", "willContinue": True}, "thoughtSignature": "c2ln"},
        more("$.place.city", stringValue="Os", willContinue=True),
        more("$.place.city", stringValue="lo", willContinue=True),
        more("$.place.city"),
        more("$.days[0]", numberValue=1),
        more("$.days[1].wet", boolValue=False),
        more("$['a b']", nullValue=None),
        {"functionCall": {}},
        {"functionCall": {"name": "g"}},
    ]
    reading = seen(EVENTS, events(*map(chunk, parts), chunk(finish="STOP")), {"cachedContent": "c"})
    arguments = {"place": {"city": "Oslo"}, "days": [1, {"wet": False}], "a b": None}
    assert [(call.name, call.arguments) for call in reading.reply.tool_calls] == [("f", arguments), ("g", {})]
    assert reading.reply.echo.wire["parts"][0] == {
        "functionCall": {"name": "f", "args": arguments},
        "thoughtSignature": "c2ln",
    }
    assert rules(reading) == []


def test_only_the_first_of_several_candidates_is_followed():
    stream = events(
        chunk({"text": "x"}, index=1),
        chunk({"text": "a"}, finish="STOP"),
        chunk({"text": "y"}, finish="MAX_TOKENS", index=1),
    )
    reading = seen(EVENTS, stream)
    assert (reading.reply.text, reading.reply.finish, rules(reading)) == ("a", Finish.STOP, [])


def test_usage_counts_thoughts_and_hosted_tools():
    counts = {
        "promptTokenCount": 10,
        "toolUsePromptTokenCount": 5,
        "candidatesTokenCount": 2,
        "thoughtsTokenCount": 7,
    }
    reply = chunk({"text": "a"}, finish="STOP") | {"usageMetadata": counts | {"totalTokenCount": 24}}
    assert seen(WHOLE, reply).reply.usage == Usage(input=15, output=9, reasoning=7, total=24)


def test_a_stream_without_alt_sse_is_an_array():
    body = b"".join(respond(ARRAY, b'{"contents": [{"parts": [{"text": "Hi."}]}]}').chunks).decode()
    assert len(json.loads(body)) > 1
    assert rules(seen(ARRAY, body)) == [] and seen(ARRAY, body).reply.text.startswith("Hello.")
    assert rules(seen(ARRAY, events(*json.loads(body)))) == ["gemini_stream_is_framed_as_asked"]
    assert rules(seen(WHOLE, body)) == ["framing_is_as_asked"]
    assert rules(seen(ARRAY, body[:-9])) == ["body_is_json"]
    assert rules(seen(ARRAY, [ERROR], status=503)) == []


@pytest.mark.parametrize(
    ("url", "body"),
    [
        (EVENTS, events(chunk({"text": "a"})) + json.dumps(ERROR, indent=2)),
        (EVENTS, events(chunk({"text": "a"}), ERROR)),
        (ARRAY, [chunk({"text": "a"}), ERROR]),
    ],
)
def test_an_error_part_way(url, body):
    reading = seen(url, body)
    assert (reading.reply.error, rules(reading)) == ("overloaded", ["stream_runs_to_its_end"])


def test_which_urls_are_gemini():
    vertex = "https://h/v1/projects/p/locations/l/publishers/google/models/gemini-3%3AgenerateContent"
    assert dialect_of(vertex) is GEMINI and GEMINI.read_request(vertex, {}).model == "gemini-3"
    assert dialect_of("https://h/v1beta/models/m:countTokens") is None
