"""Requests, the reference provider, and agreement with the official SDK."""

import json
from dataclasses import replace

import anthropic
import pytest
from pydantic import TypeAdapter
from support.shared import real_traffic
from support.simulating import CALLS, CITY, CLOCK, WEATHER, asking, body_of, playing, rules_of, simulate

from protoprobe.config.spec import Overrides, resolve
from protoprobe.core.errors import Inexpressible
from protoprobe.core.request import Assistant, Call, Echo, Output, Request, Result, Stray, System, User
from protoprobe.dialects import DIALECTS, dialect_of
from protoprobe.reference.server import ReferenceServer
from protoprobe.rules import judge
from protoprobe.transport.credentials import Credentials, join_url

NAME = "anthropic"
OSLO, LIMA = (Call.from_value(f"id_{city}", WEATHER.name, {"city": city}) for city in ("Oslo", "Lima"))


def test_sdk_completes_a_streamed_round_trip():
    messages = [{"role": "user", "content": "Call get_weather for Oslo and Lima."}]
    options = {
        "model": "simulated",
        "max_tokens": 2000,
        "thinking": {"type": "enabled", "budget_tokens": 1024},
        "tools": [{"name": WEATHER.name, "input_schema": CITY}],
    }
    with (
        ReferenceServer() as server,
        anthropic.Anthropic(api_key="x", base_url=server.base_url(NAME)) as client,
    ):
        with client.messages.stream(messages=messages, **options) as stream:
            first = stream.get_final_message()
        thought, *calls = first.content
        assert (first.stop_reason, bool(thought.signature)) == ("tool_use", True)
        assert [call.input for call in calls] == [{"city": "Oslo"}, {"city": "Lima"}]
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": text}
            for call, text in zip(calls, ("snow", "sun"), strict=True)
        ]
        messages += [{"role": "assistant", "content": first.content}, {"role": "user", "content": results}]
        with client.messages.stream(messages=messages, **options) as stream:
            assert stream.get_final_text() == "Oslo: snow\nLima: sun"
        with pytest.raises(anthropic.BadRequestError, match="has no result"):
            client.messages.create(messages=messages[:2], **options)


@pytest.mark.parametrize("stream", [False, True])
def test_reference_reply_fits_the_sdk_types(stream):
    adapter = TypeAdapter(anthropic.types.RawMessageStreamEvent if stream else anthropic.types.Message)
    events = simulate(NAME, replace(CALLS, stream=stream)).body.events
    assert [adapter.validate_python(event.value).type for event in events] == [
        e.value["type"] for e in events
    ]


def test_owners_traffic_has_no_error_and_breaks_no_rule_of_the_dialect():
    traffic = real_traffic(NAME)
    assert len(traffic) == 240
    findings = [finding for exchange in traffic for finding in judge(exchange).reply.findings]
    assert [f for f in findings if f.level == "error" or f.rule.startswith("anthropic_")] == []


def test_real_streams_assemble_as_in_the_sdk():
    streams = [seen for seen in map(judge, real_traffic(NAME)) if seen.body.streamed]
    assert len(streams) == 107
    for seen in streams:
        client = anthropic.Anthropic(
            api_key="x", base_url="http://127.0.0.1", http_client=playing(seen.exchange)
        )
        with client.beta.messages.stream(model="m", max_tokens=1, messages=[]) as stream:
            blocks = stream.get_final_message().content
        assert seen.reply.text == "".join(block.text for block in blocks if block.type == "text")
        assert [(call.id, call.name, call.arguments) for call in seen.reply.tool_calls] == [
            (block.id, block.name, block.input) for block in blocks if block.type == "tool_use"
        ]
        assert seen.reply.echo.wire["content"] == [
            block.to_dict(mode="json", warnings=False) for block in blocks
        ]


def test_whole_conversation_on_the_wire():
    request = Request(
        model="m",
        messages=[
            System("Be brief."),
            System("Be kind."),
            User("Weather?"),
            Assistant(" ", [OSLO, LIMA], "Hm.", "sealed"),
            Result.of(OSLO, "snow", as_parts=True),
            Result.of(LIMA, "no data", is_error=True),
            Stray("critic", "No."),
        ],
        tools=[WEATHER.strictly(), replace(CLOCK, eager=True)],
        tool_choice=WEATHER,
        parallel=False,
        output=Output(CITY),
        thinking=False,
    )
    uses = [{"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments} for c in (OSLO, LIMA)]
    assert body_of(NAME, request) == {
        "model": "m",
        "max_tokens": 4096,
        "system": "Be brief.\n\nBe kind.",
        "messages": [
            {"role": "user", "content": "Weather?"},
            {
                "role": "assistant",
                "content": [{"type": "thinking", "thinking": "Hm.", "signature": "sealed"}, *uses],
            },
            {
                "role": "user",
                "content": [
                    {
                        "type": "tool_result",
                        "tool_use_id": "id_Oslo",
                        "content": [{"type": "text", "text": "snow"}],
                    },
                    {"type": "tool_result", "tool_use_id": "id_Lima", "content": "no data", "is_error": True},
                ],
            },
            {"role": "critic", "content": "No."},
        ],
        "tools": [
            {"name": "get_weather", "description": WEATHER.description, "input_schema": CITY, "strict": True},
            {
                "name": "get_time",
                "description": "The time.",
                "input_schema": {"type": "object", "properties": {}},
                "eager_input_streaming": True,
            },
        ],
        "tool_choice": {"type": "tool", "name": "get_weather", "disable_parallel_tool_use": True},
        "output_config": {"format": {"type": "json_schema", "schema": CITY}},
        "thinking": {"type": "disabled"},
    }


@pytest.mark.parametrize(
    "fields",
    [
        {"tools": [WEATHER.strictly()], "tool_choice": "required", "parallel": False},
        {"tools": [replace(WEATHER, eager=True)], "tool_choice": "none"},
        {"output": Output(CITY), "temperature": 0.5, "stream": True},
        {"thinking": True, "cache": True},
    ],
)
def test_request_reads_back(fields):
    request = asking("Hello.", max_tokens=2000, **{"tools": []} | fields)
    assert DIALECTS[NAME].read_request("", body_of(NAME, request)) == request


@pytest.mark.parametrize(
    ("model", "kind", "limit"),
    [
        ("qwen3", "enabled", 1124),
        ("claude-3-7-sonnet", "enabled", 1124),
        ("claude-sonnet-4-20250514", "enabled", 1124),
        ("claude-haiku-4-5", "enabled", 1124),
        ("anthropic/claude-opus-4.7", "adaptive", 100),
        ("claude-sonnet-5", "adaptive", 100),
    ],
)
def test_thinking_is_asked_for_as_the_model_takes_it(model, kind, limit):
    body = body_of(NAME, replace(asking("Hello.", thinking=True, max_tokens=100), model=model))
    assert (body["thinking"]["type"], body["max_tokens"]) == (kind, limit)


@pytest.mark.parametrize(
    "request_",
    [
        asking("Hello.", output=Output()),
        Request(messages=[System("Be brief.", developer=True), User("Hello.")]),
        Request(messages=[User("Hello."), Assistant("")]),
        Request(messages=[User("Hello."), Assistant(None, [Call.from_text("a", "f", "{")])]),
    ],
)
def test_what_cannot_be_said_is_not_sent(request_):
    with pytest.raises(Inexpressible):
        body_of(NAME, request_)


def test_echo_goes_back_untouched_and_foreign_reasoning_does_not():
    wire = {"role": "assistant", "content": [{"type": "redacted_thinking", "data": "opaque", "new": 1}]}
    before = json.dumps(wire)
    foreign = Assistant("Hi.", (), "Hm.", "sealed", Echo("gemini", {}))
    messages = [User("a"), foreign, User("b"), Assistant(echo=Echo(NAME, wire))]
    assert body_of(NAME, Request(messages=messages))["messages"][1::2] == [
        {"role": "assistant", "content": [{"type": "text", "text": "Hi."}]},
        wire,
    ]
    body_of(NAME, Request(messages=messages, cache=True))
    assert json.dumps(wire) == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"max_tokens": None}, "max_tokens"),
        ({"response_format": {}}, "response_format"),
        ({"tool_choice": "auto"}, "tool_choice"),
        ({"thinking": {"type": "enabled", "budget_tokens": 5000}}, "budget_tokens"),
        ({"tools": [{"name": "f", "parameters": CITY}]}, "input_schema"),
        (
            {"messages": [{"role": "assistant", "content": [{"type": "thinking", "thinking": ""}]}]},
            "signature",
        ),
        (
            {"messages": [{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a"}]}] * 2},
            "one message",
        ),
    ],
)
def test_reference_refuses_what_the_real_api_does(change, cause):
    seen = simulate(NAME, body_of(NAME, asking("Hello.")) | change)
    assert (seen.exchange.status, cause in seen.reply.error, rules_of(seen)) == (400, True, set())


@pytest.mark.parametrize(
    "base", ["http://127.0.0.1/api", "http://127.0.0.1/api/v1", "http://127.0.0.1/api/v1/"]
)
def test_base_url_works_with_or_without_the_version(base):
    path, _ = DIALECTS[NAME].write_request(asking("Hello."), "max_tokens")
    assert join_url(base, path) == "http://127.0.0.1/api/v1/messages"


def test_key_goes_in_both_headers_unless_the_provider_names_one(monkeypatch):
    for variable in ("PROTOPROBE_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(variable, "k")
    compatible = Credentials(resolve("http://127.0.0.1:1", Overrides(dialect=NAME))).headers
    assert (compatible["x-api-key"], compatible["authorization"]) == ("k", "Bearer k")
    own = Credentials(resolve("anthropic", Overrides())).headers
    assert (own["x-api-key"], "authorization" in own, "anthropic-version" in own) == ("k", False, True)


@pytest.mark.parametrize(
    ("path", "is_ours"),
    [
        ("/v1/messages?beta=true", True),
        ("/v1/projects/p/publishers/anthropic/models/claude-opus-5:streamRawPredict", True),
        ("/v1/messages/count_tokens", False),
        ("/v1/threads/t/messages", False),
    ],
)
def test_routes(path, is_ours):
    assert (dialect_of(f"http://127.0.0.1{path}") is DIALECTS[NAME]) == is_ours
