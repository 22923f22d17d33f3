"""What Ollama's clients and servers legally send, beyond what the reference provider does."""

import json

import pytest

from protoprobe.core.exchange import Exchange
from protoprobe.core.reply import Finish
from protoprobe.core.request import Assistant, Call, Output, Request, Result, Tool, User
from protoprobe.dialects import DIALECTS
from protoprobe.rules import judge

OLLAMA = DIALECTS["ollama"]
ASK = {"model": "m", "messages": [{"role": "user", "content": "Hi."}]}
DONE = {"done": True, "done_reason": "stop", "eval_count": 2}


def line(content="", ending=None, **message):
    whole = {
        "model": "m",
        "created_at": "now",
        "message": {"role": "assistant", "content": content, **message},
    }
    return whole | (ending or {"done": False})


def seen(request, *lines, content_type="application/x-ndjson", indent=None):
    body = "".join(json.dumps(each, indent=indent, ensure_ascii=False) + "\n" for each in lines).encode()
    exchange = Exchange(
        id="x", dialect="ollama", provider="p", url="/api/chat", request_body=request, status=200
    )
    exchange.headers, exchange.body = {"content-type": content_type}, body
    return judge(exchange)


def rules(reading):
    return [finding.rule for finding in reading.reply.findings]


def test_the_wire_form_of_a_conversation():
    call = Call.from_value(None, "f", {"a": 1})
    messages = [User("Go."), Assistant(calls=[call], reasoning="Hm."), Result.of(call, "one")]
    request = Request(
        model="m", messages=messages, tools=[Tool("f")], output=Output(), max_tokens=9, thinking=True
    )
    calls = [{"function": {"index": 0, "name": "f", "arguments": {"a": 1}}}]
    assert OLLAMA.write_request(request, "num_predict")[1] == {
        "model": "m",
        "messages": [
            {"role": "user", "content": "Go."},
            {"role": "assistant", "content": "", "thinking": "Hm.", "tool_calls": calls},
            {"role": "tool", "content": "one", "tool_name": "f"},
        ],
        "tools": [{"type": "function", "function": {"name": "f"}}],
        "format": "json",
        "options": {"num_predict": 9},
        "think": True,
        "stream": False,
    }


def test_fields_that_promise_nothing():
    tools = [{"type": "function", "function": {"name": "f", "strict": True}}]
    body = ASK | {"tools": tools, "tool_choice": "required", "format": "", "options": {"num_predict": -1}}
    expected = Request(model="m", messages=[User("Hi.")], tools=[Tool("f")], stream=True, stream_usage=True)
    assert OLLAMA.read_request("/api/chat", body) == expected


@pytest.mark.parametrize("reason", ["load", "unload"])
def test_loading_a_model(reason):
    reply = line(ending={"done": True, "done_reason": reason})
    reading = seen({"model": "m", "messages": []}, reply, content_type="application/json")
    assert (rules(reading), reading.reply.finish) == ([], Finish.OTHER)


def test_framing():
    whole = ASK | {"stream": False}
    assert rules(seen(ASK, line("a\u2028b", DONE))) == []
    assert rules(seen(whole, line("a", DONE), content_type="application/json", indent=2)) == []
    assert rules(seen(ASK, line("a", DONE), content_type="application/json", indent=2)) == [
        "framing_is_as_asked"
    ]
    assert rules(seen(whole, line("a"), line("", DONE))) == ["framing_is_as_asked"]
    assert rules(seen(ASK)) == ["body_is_json"]


def test_an_error_part_way():
    assert rules(seen(ASK, line("a"), {"error": "out of memory"})) == ["stream_runs_to_its_end"]


@pytest.mark.parametrize(
    ("function", "rule"), [({}, "arguments_are_json"), ({"arguments": None}, "arguments_are_an_object")]
)
def test_a_call_needs_arguments(function, rule):
    request = ASK | {"tools": [{"function": {"name": "f"}}]}
    assert rules(seen(request, line("", DONE, tool_calls=[{"function": {"name": "f", **function}}]))) == [
        rule
    ]


def test_a_stream_goes_back_as_one_message_with_unknown_fields():
    reply = seen(ASK, line(thinking="Hm"), line(thinking=".", state="x"), line("a"), line("b", DONE)).reply
    assert reply.echo.wire == {"role": "assistant", "content": "ab", "thinking": "Hm.", "state": "x"}
