import json
import socket
import traceback

import pytest
from support.serving import error, free_port, provider_file, serving

from protoprobe import Finish, ProviderError, Tool, UsageError, connect
from protoprobe.core.behaviour import Refusal
from protoprobe.dialects import DIALECTS
from protoprobe.reference.service import Response, respond

KEY = "sk-test-0123456789abcdef"
WEATHER = Tool(
    "get_weather", None, {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_ask_works_on_every_dialect(dialect, stream):
    with connect("reference", dialect=dialect) as provider:
        reply = provider.ask("What is the weather in Oslo?", tools=[WEATHER], stream=stream)
    assert [(call.name, call.arguments) for call in reply.tool_calls] == [("get_weather", {"city": "Oslo"})]
    assert reply.findings == []


def test_a_fault_is_a_finding_and_not_an_exception():
    with connect("reference:tool-choice-named-ignored") as provider:
        reply = provider.ask("Hello", tools=[WEATHER], tool_choice=WEATHER)
    assert "named_choice_calls_that_tool" in [finding.rule for finding in reply.findings]


def test_ask_sends_one_request_with_only_what_was_given(scripted):
    provider = scripted("Hi.")
    assert provider.ask("Hello").finish is Finish.STOP
    [request] = provider.requests
    assert (request.model, request.temperature, request.max_tokens) == ("m", None, None)


def test_a_local_server_need_not_be_told_its_only_model():
    def server(url, body):
        listing = Response(200, "application/json", [json.dumps({"data": [{"id": "tiny"}]}).encode()])
        return respond(url, body) if body else listing

    with serving(server) as url, connect(url) as provider:
        assert provider.model == "tiny"
        assert provider.ask("Hello").text


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (error(401, f"bad key {KEY}"), "the key in PROTOPROBE_API_KEY was rejected"),
        (error(400, f"\x1b[2Jtoo long, {KEY}"), "too long"),
        (error(200, f"overloaded {KEY}"), "overloaded"),
        (Response(200, "text/html", [b"<html>"]), "the URL is wrong"),
    ],
)
def test_an_error_names_its_cause_and_no_key(monkeypatch, response, cause):
    monkeypatch.setenv("PROTOPROBE_API_KEY", KEY)
    with (
        serving(lambda *_: response) as url,
        connect(url, model="m") as provider,
        pytest.raises(ProviderError, match=cause) as caught,
    ):
        provider.ask("Hello")
    shown = "".join(traceback.format_exception(caught.value)) + repr(caught.value.exchange)
    assert KEY not in shown
    assert "\x1b" not in shown
    assert caught.value.exchange.status == response.status


def test_a_refusal_is_not_called_a_plain_request(scripted):
    with pytest.raises(ProviderError, match=r"the request was refused \(HTTP 400: this model takes no tools"):
        scripted(Refusal("this model takes no tools")).ask("Hello", tools=[WEATHER])


def test_a_server_that_is_down(tmp_path):
    path = provider_file(tmp_path, f"http://127.0.0.1:{free_port()}/v1", retries=0)
    with connect(str(path)) as provider, pytest.raises(ProviderError, match="mine: cannot connect"):
        provider.ask("Hello")


def test_try_asking_hides_only_a_refusal(scripted):
    provider = scripted(Refusal("no temperature"), Refusal("who are you", 401))
    assert provider.try_asking("Hello", temperature=0) is None
    with pytest.raises(ProviderError, match="who are you"):
        provider.try_asking("Hello")


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("refrence", {}, "Did you mean reference"),
        ("reference:no-such-thing", {}, "unknown fault"),
        ("reference", {"dialect": "morse"}, "unknown dialect"),
        ("reference", {"timeout": -1}, "timeout"),
    ],
)
def test_a_bad_spec_is_a_usage_error(spec, options, message):
    with pytest.raises(UsageError, match=message):
        connect(spec, **options)


def test_a_missing_key_is_found_before_any_request(tmp_path):
    path = provider_file(tmp_path, f"http://127.0.0.1:{free_port()}/v1", key_env="NO_SUCH_KEY")
    with pytest.raises(UsageError, match="NO_SUCH_KEY is not set"):
        connect(str(path))


def test_closing_stops_the_simulated_server():
    with connect("reference") as provider, pytest.raises(ProviderError) as caught:
        provider.ask("Hello", tool_choice="required")
    port = int(caught.value.exchange.url.split(":")[2].split("/")[0])
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
    with pytest.raises(UsageError, match="closed"):
        provider.ask("Hello")
