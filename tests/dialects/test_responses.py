"""Requests, the reference provider, and agreement with the official SDK."""

from dataclasses import replace

import openai
import pytest
from pydantic import TypeAdapter
from support.shared import real_traffic
from support.simulating import CALLS, CITY, CLOCK, WEATHER, asking, body_of, playing, rules_of, simulate

from protoprobe.core.errors import Inexpressible
from protoprobe.core.request import Assistant, Call, Output, Request, Result, Stray, System, Tool, User
from protoprobe.dialects import DIALECTS
from protoprobe.reference.server import ReferenceServer
from protoprobe.rules import judge

NAME = "openai-responses"
OSLO = Call.from_value("id_Oslo", WEATHER.name, {"city": "Oslo"})

# Every error in the real traffic. None is OpenAI's.
TRUE_ERRORS = {
    # Bedrock Mantle gives a message's only part the index 1, and the SDK raises IndexError.
    "8fb8b5ebd424": {"responses_part_is_announced"},
}


def read(body):
    return DIALECTS[NAME].read_request("", body)


def sdk_response(exchange):
    client = openai.OpenAI(api_key="x", base_url="http://127.0.0.1", http_client=playing(exchange))
    with client.responses.stream(model="m", input="") as stream:
        return list(stream)[-1].response


def test_sdk_completes_a_streamed_round_trip():
    items = [{"role": "user", "content": "Call get_weather for Oslo and Lima."}]
    options = {
        "model": "simulated",
        "reasoning": {"effort": "low"},
        "tools": [{"type": "function", "name": WEATHER.name, "parameters": CITY, "strict": True}],
    }
    with ReferenceServer() as server, openai.OpenAI(api_key="x", base_url=server.base_url(NAME)) as client:
        with client.responses.stream(input=items, **options) as stream:
            thought, *calls = stream.get_final_response().output
        assert thought.encrypted_content
        assert [call.parsed_arguments for call in calls] == [{"city": "Oslo"}, {"city": "Lima"}]
        results = [
            {"type": "function_call_output", "call_id": call.call_id, "output": text}
            for call, text in zip(calls, ("snow", "sun"), strict=True)
        ]
        with client.responses.stream(input=[*items, thought, *calls, *results], **options) as stream:
            assert stream.get_final_response().output_text == "Oslo: snow\nLima: sun"
        with pytest.raises(openai.BadRequestError, match="has no result"):
            client.responses.create(input=[*items, thought, *calls], **options)


def test_reference_stream_fits_the_sdk_types():
    adapter = TypeAdapter(openai.types.responses.ResponseStreamEvent)
    events = simulate(NAME, replace(CALLS, stream=True)).body.events
    assert [adapter.validate_python(event.value).type for event in events] == [event.name for event in events]


def test_real_traffic_has_only_true_errors():
    traffic = real_traffic(NAME)
    assert len(traffic) == 335
    assert {e.id: rules for e in traffic if (rules := rules_of(judge(e), "error"))} == TRUE_ERRORS
    with pytest.raises(IndexError):
        sdk_response(next(exchange for exchange in traffic if exchange.id in TRUE_ERRORS))


def test_real_streams_assemble_as_in_the_sdk():
    streams = [
        s for s in map(judge, real_traffic(NAME)) if s.body.streamed and s.exchange.id not in TRUE_ERRORS
    ]
    assert len(streams) == 135
    for seen in streams:
        response = sdk_response(seen.exchange)
        assert seen.reply.text == response.output_text
        assert [(call.id, call.name, call.raw) for call in seen.reply.tool_calls] == [
            (item.call_id, item.name, item.arguments)
            for item in response.output
            if item.type == "function_call"
        ]


def test_whole_conversation_on_the_wire():
    request = Request(
        model="m",
        messages=[
            System("Be brief.", developer=True),
            User("Weather?"),
            Assistant(None, [OSLO], "Hm.", "sealed"),
            Result.of(OSLO, "snow", as_parts=True),
            Assistant("Snow.", reasoning="Easy."),
            Stray("critic", "No."),
        ],
        tools=[WEATHER.strictly(), CLOCK],
        tool_choice=WEATHER,
        parallel=False,
        output=Output(CITY, "city"),
        max_tokens=16,
        thinking=True,
    )
    assert body_of(NAME, request) == {
        "model": "m",
        "input": [
            {"type": "message", "role": "developer", "content": "Be brief."},
            {"type": "message", "role": "user", "content": "Weather?"},
            {
                "type": "reasoning",
                "summary": [{"type": "summary_text", "text": "Hm."}],
                "encrypted_content": "sealed",
            },
            {
                "type": "function_call",
                "call_id": "id_Oslo",
                "name": "get_weather",
                "arguments": '{"city":"Oslo"}',
            },
            {
                "type": "function_call_output",
                "call_id": "id_Oslo",
                "output": [{"type": "input_text", "text": "snow"}],
            },
            {"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": "Easy."}]},
            {"type": "message", "role": "assistant", "content": "Snow."},
            {"type": "message", "role": "critic", "content": "No."},
        ],
        "tools": [
            {
                "type": "function",
                "name": "get_weather",
                "description": WEATHER.description,
                "parameters": CITY,
                "strict": True,
            },
            {
                "type": "function",
                "name": "get_time",
                "description": "The time.",
                "parameters": None,
                "strict": False,
            },
        ],
        "tool_choice": {"type": "function", "name": "get_weather"},
        "parallel_tool_calls": False,
        "text": {"format": {"type": "json_schema", "name": "city", "schema": CITY, "strict": True}},
        "max_output_tokens": 16,
        "reasoning": {"effort": "low"},
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }
    back = read(body_of(NAME, request))
    turns = [
        replace(m, echo=None, calls=list(m.calls)) if isinstance(m, Assistant) else m for m in back.messages
    ]
    assert turns == [
        replace(m, calls=list(m.calls)) if isinstance(m, Assistant) else m for m in request.messages
    ]
    assert replace(back, messages=request.messages, tool_choice=WEATHER) == request


@pytest.mark.parametrize("stream", [False, True])
def test_echo_is_the_output_as_it_came(stream):
    seen = simulate(NAME, replace(CALLS, stream=stream))
    sent = body_of(NAME, Request(messages=[seen.reply.turn]))["input"]
    assert sent == seen.wire.response["output"]
    assert [item["type"] for item in sent] == ["reasoning", "message", "function_call", "function_call"]


def test_limit_below_the_minimum_is_not_sent():
    with pytest.raises(Inexpressible):
        body_of(NAME, asking("Hello.", max_tokens=15))


def test_tools_declared_elsewhere():
    function = {"type": "function", "name": "f", "parameters": CITY, "strict": True}
    namespace = {
        "type": "namespace",
        "name": "crm",
        "tools": [function | {"parameters": {}}, function | {"name": "g"}],
    }
    request = read(
        {
            "tools": [function, namespace],
            "input": [{"type": "additional_tools", "tools": [function | {"name": "h"}]}],
        }
    )
    assert request.tools == [Tool("f"), Tool("g", None, CITY, True), Tool("h", None, CITY, True)]
    assert request.other_tools
    assert read({"previous_response_id": "resp_1"}).other_tools
    assert not read({"tools": [function], "previous_response_id": None}).other_tools


def test_one_allowed_tool_that_is_required_is_a_named_choice():
    choice = {"type": "allowed_tools", "mode": "required", "tools": [{"type": "function", "name": "f"}]}
    assert read({"tool_choice": choice}).tool_choice == Tool("f")
    assert read({"tool_choice": choice | {"tools": choice["tools"] * 2}}).tool_choice == "required"
    assert read({"tool_choice": choice | {"mode": "auto"}}).tool_choice == "auto"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"max_tokens": 99}, "max_tokens"),
        ({"max_output_tokens": 8}, "at least 16"),
        ({"previous_response_id": "resp_1"}, "no state"),
        ({"tools": [{"type": "function", "function": {"name": "f"}}]}, "name"),
        ({"text": {"format": {"type": "json_schema", "json_schema": {}}}}, "name"),
        ({"input": [{"type": "function_call", "call_id": "a", "name": "f", "arguments": {}}]}, "arguments"),
        (
            {"input": [{"role": "assistant", "content": [{"type": "input_text", "text": "Hi."}]}]},
            "input_text",
        ),
    ],
)
def test_reference_refuses_what_the_real_api_does(change, cause):
    seen = simulate(NAME, body_of(NAME, asking("Hello.")) | change)
    assert (seen.exchange.status, cause in seen.reply.error, rules_of(seen)) == (400, True, set())
