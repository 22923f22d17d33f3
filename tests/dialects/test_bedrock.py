"""What Bedrock's clients and servers legally send, beyond what the reference provider does."""

import json
import sys

import pytest

from protoprobe.core.errors import UsageError
from protoprobe.core.exchange import Exchange
from protoprobe.core.reply import Finish
from protoprobe.core.request import Assistant, Call, Output, Request, Result, System, Tool, User
from protoprobe.dialects import DIALECTS
from protoprobe.rules import judge

BEDROCK = DIALECTS["bedrock"]
METADATA = {"usage": {"inputTokens": 3, "outputTokens": 2, "totalTokens": 5}, "metrics": {"latencyMs": 1}}
START = {"messageStart": {"role": "assistant"}}


def delta(index, **content):
    return {"contentBlockDelta": {"contentBlockIndex": index, "delta": content}}


def call(index, *pieces, **start):
    opening = {
        "contentBlockIndex": index,
        "start": {"toolUse": {"toolUseId": f"id{index}", "name": "f", **start}},
    }
    deltas = [delta(index, toolUse={"input": piece}) for piece in pieces]
    return [{"contentBlockStart": opening}, *deltas, {"contentBlockStop": {"contentBlockIndex": index}}]


def stream(*events, reason="end_turn"):
    return b"".join(
        map(BEDROCK.frame, [START, *events, {"messageStop": {"stopReason": reason}}, {"metadata": METADATA}])
    )


def whole(*content, reason="end_turn", **more):
    message = {"role": "assistant", "content": content}
    return json.dumps({"output": {"message": message}, "stopReason": reason} | METADATA | more).encode()


def seen(body):
    url = "/model/m/converse" if body.startswith(b"{") else "/model/m/converse-stream"
    request = {"toolConfig": {"tools": [{"toolSpec": {"name": "f"}}]}}
    return judge(
        Exchange(
            id="x", dialect="bedrock", provider="p", url=url, request_body=request, status=200, body=body
        )
    )


def rules(reading):
    return [finding.rule for finding in reading.reply.findings]


def test_a_written_request_is_valid_for_botocores_model():
    from botocore.loaders import Loader
    from botocore.model import ServiceModel
    from botocore.validate import validate_parameters

    calls = [Call.from_value(id, "f", {"a": 1}) for id in "ab"]
    results = [Result.of(calls[0], "one"), Result.of(calls[1], "no", is_error=True)]
    request = Request(
        model="arn:aws:bedrock:us-east-1:1:inference-profile/x",
        messages=[
            System("Be brief."),
            User("Go."),
            Assistant("", calls, "Hm.", "c2ln"),
            *results,
            User("And?"),
        ],
        tools=[Tool("f", "", strict=True)],
        tool_choice=Tool("f"),
        output=Output({"type": "object"}),
        max_tokens=9,
        temperature=0,
        thinking=True,
    )
    path, body = BEDROCK.write_request(request, "maxTokens")
    service = ServiceModel(Loader().load_service_model("bedrock-runtime", "service-2"))
    validate_parameters(body | {"modelId": "m"}, service.operation_model("Converse").input_shape)
    assert path == "/model/arn%3Aaws%3Abedrock%3Aus-east-1%3A1%3Ainference-profile%2Fx/converse"
    assert [[next(iter(block)) for block in message["content"]] for message in body["messages"]] == [
        ["text"],
        ["reasoningContent", "toolUse", "toolUse"],
        ["toolResult", "toolResult", "text"],
    ]


@pytest.mark.parametrize(
    ("model", "kind", "limit"),
    [
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "enabled", 1124),
        ("us.anthropic.claude-opus-4-7", "adaptive", 100),
    ],
)
def test_thinking_is_asked_for_as_the_model_needs(model, kind, limit):
    _, body = BEDROCK.write_request(
        Request(model=model, messages=[], thinking=True, max_tokens=100), "maxTokens"
    )
    assert body["additionalModelRequestFields"]["thinking"]["type"] == kind
    assert body["inferenceConfig"] == {"maxTokens": limit}


@pytest.mark.parametrize(("model", "is_asked"), [("us.amazon.nova-lite-v1:0", True), ("meta.llama3", False)])
def test_caching_is_asked_of_the_models_that_have_it(model, is_asked):
    written = BEDROCK.write_request(Request(model=model, messages=[User("Hi.")], cache=True), "maxTokens")
    read = BEDROCK.read_request(*written)
    assert (read.messages, read.cache) == ([User("Hi.")], is_asked)


def test_a_failure_after_the_stream_has_begun_cannot_have_a_status():
    failure = BEDROCK.frame({"modelStreamErrorException": {"message": "Try again."}})
    assert rules(seen(failure)) == ["failure_has_an_error_status"]
    assert rules(seen(BEDROCK.frame(START) + failure)) == ["stream_runs_to_its_end"]


def test_a_stream_goes_back_as_whole_blocks():
    reading = seen(
        stream(
            delta(0, reasoningContent={"redactedContent": "YQ=="}),
            delta(0, reasoningContent={"redactedContent": "Yg=="}),
            delta(1, reasoningContent={"signature": "c2ln"}),
            delta(2, text=""),
            *call(2, '{"a"', ":1}"),
            *call(3, ""),
            reason="tool_use",
        )
    )
    assert rules(reading) == []
    assert reading.reply.echo.wire["content"] == [
        {"reasoningContent": {"redactedContent": "YWI="}},
        {"reasoningContent": {"reasoningText": {"text": "", "signature": "c2ln"}}},
        {"toolUse": {"toolUseId": "id2", "name": "f", "input": {"a": 1}}},
        {"toolUse": {"toolUseId": "id3", "name": "f", "input": {}}},
    ]


def test_interleaved_calls():
    events = [
        event for pair in zip(call(0, '{"a"', ":1}"), call(1, '{"b"', ":2}"), strict=True) for event in pair
    ]
    reading = seen(stream(*events, reason="tool_use"))
    assert rules(reading) == [] and [c.arguments for c in reading.reply.tool_calls] == [{"a": 1}, {"b": 2}]


def test_a_hosted_tool_is_not_the_clients_to_run():
    use = {"toolUseId": "a", "name": "search", "input": {}, "type": "server_tool_use"}
    for body in (whole({"toolUse": use}), stream(*call(0, "{}", type="server_tool_use"))):
        reading = seen(body)
        assert (rules(reading), reading.reply.tool_calls, reading.reply.other_calls) == ([], [], 1)


def test_cited_text_is_text():
    cited = {
        "citationsContent": {"content": [{"text": "b"}], "citations": [{"sourceContent": [{"text": "x"}]}]}
    }
    assert seen(whole({"text": "a"}, cited)).reply.text == "ab"
    assert (
        seen(stream(delta(0, text="a"), delta(0, citation={"title": "x"}), delta(0, text="b"))).reply.text
        == "ab"
    )


def test_a_guardrails_answer_costs_no_tokens():
    usage = dict.fromkeys(METADATA["usage"], 0)
    reading = seen(whole({"text": "Blocked."}, reason="guardrail_intervened", usage=usage))
    assert (rules(reading), reading.reply.finish) == ([], Finish.FILTERED)


def test_an_exception_frame_part_way():
    reading = seen(
        b"".join(
            map(BEDROCK.frame, [START, delta(0, text="a"), {"throttlingException": {"message": "Slow."}}])
        )
    )
    assert (reading.reply.error, rules(reading)) == ("throttlingException: Slow.", ["stream_runs_to_its_end"])


def test_any_damaged_byte_is_an_error():
    body = stream(delta(0, text="a"))
    for position in range(body.index(b"metadata")):
        damaged = body[:position] + bytes([body[position] ^ 0x10]) + body[position + 1 :]
        assert "body_is_json" in rules(seen(damaged))


def test_only_streams_need_botocore(monkeypatch):
    monkeypatch.setitem(sys.modules, "botocore", None)
    assert seen(whole({"text": "a"})).reply.text == "a"
    with pytest.raises(UsageError, match=r"pip install 'protoprobe\[bedrock\]'"):
        seen(stream(delta(0, text="a")))
