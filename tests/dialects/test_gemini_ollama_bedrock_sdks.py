"""The official SDKs against the reference provider, so that our writer and our reader cannot share a mistake."""

import json
import os
from contextlib import closing
from functools import partial

import boto3
import ollama
import pytest
from botocore.config import Config
from botocore.eventstream import ChecksumMismatch
from botocore.exceptions import ClientError, EventStreamError
from botocore.parsers import ResponseParserError
from google import genai
from google.genai import errors, types
from pydantic import ValidationError

from protoprobe.reference.behaviours import behaviours_named
from protoprobe.reference.model import SIGNATURE, THOUGHT
from protoprobe.reference.server import ReferenceServer
from protoprobe.reference.service import respond

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
QUESTION = "What is the weather in Oslo and in Lima?"
READINGS = {"Oslo": "雨 7391", "Lima": "sun 2648"}
ANSWER = "Oslo: 雨 7391\nLima: sun 2648"


def google_round_trip(client, model):
    tool = types.FunctionDeclaration(name="get_weather", parameters=CITY)
    config = {"tools": [{"function_declarations": [tool]}], "thinking_config": {"include_thoughts": True}}
    chat = client.chats.create(model=model, config=config)
    chunks = list(chat.send_message_stream(QUESTION))
    parts = [part for chunk in chunks for part in chunk.parts or ()]
    assert "".join(part.text for part in parts if part.thought) == THOUGHT
    assert next(part for part in parts if part.function_call).thought_signature == b"simulated-signature"
    assert chunks[-1].candidates[0].finish_reason is types.FinishReason.STOP
    assert chunks[-1].usage_metadata.thoughts_token_count
    results = [
        types.Part(
            function_response={"id": c.id, "name": c.name, "response": {"output": READINGS[c.args["city"]]}}
        )
        for chunk in chunks
        for c in chunk.function_calls or ()
    ]
    return "".join(chunk.text or "" for chunk in chat.send_message_stream(results))


def ollama_round_trip(client, model):
    tools = [{"type": "function", "function": {"name": "get_weather", "parameters": CITY}}]
    chat = partial(client.chat, model, tools=tools, think=True, stream=True)
    messages = [{"role": "user", "content": QUESTION}]
    lines = list(chat(messages))
    calls = [call for line in lines for call in line.message.tool_calls or ()]
    assert "".join(line.message.thinking or "" for line in lines) == THOUGHT
    assert (lines[-1].done, lines[-1].done_reason) == (True, "stop") and lines[-1].eval_count
    messages.append({"role": "assistant", "thinking": THOUGHT, "tool_calls": calls})
    for call in (call.function for call in calls):
        messages.append({"role": "tool", "tool_name": call.name, "content": READINGS[call.arguments["city"]]})
    return "".join(line.message.content for line in chat(messages))


def boto_round_trip(client, model):
    def converse(messages):
        config = {"tools": [{"toolSpec": {"name": "get_weather", "inputSchema": {"json": CITY}}}]}
        thinking = {"thinking": {"type": "adaptive"}}
        response = client.converse_stream(
            modelId=model, messages=messages, toolConfig=config, additionalModelRequestFields=thinking
        )
        events = list(response["stream"])
        return events, [event["contentBlockDelta"] for event in events if "contentBlockDelta" in event]

    messages = [{"role": "user", "content": [{"text": QUESTION}]}]
    events, deltas = converse(messages)
    assert events[-2] == {"messageStop": {"stopReason": "tool_use"}} and events[-1]["metadata"]["usage"]
    assert {"reasoningContent": {"signature": SIGNATURE}} in [each["delta"] for each in deltas]
    uses = []
    for start in (event["contentBlockStart"] for event in events if "contentBlockStart" in event):
        own = (each["delta"] for each in deltas if each["contentBlockIndex"] == start["contentBlockIndex"])
        uses.append(
            start["start"]["toolUse"] | {"input": json.loads("".join(d["toolUse"]["input"] for d in own))}
        )
    results = [
        {"toolUseId": use["toolUseId"], "content": [{"text": READINGS[use["input"]["city"]]}]} for use in uses
    ]
    messages.append({"role": "assistant", "content": [{"toolUse": use} for use in uses]})
    messages.append({"role": "user", "content": [{"toolResult": result} for result in results]})
    return "".join(each["delta"].get("text", "") for each in converse(messages)[1])


@pytest.fixture(scope="module")
def sdks():
    """A server, and each SDK's round trip. Every client has its own keys, so none goes looking for any."""
    with ReferenceServer() as server, pytest.MonkeyPatch.context() as patch:
        for name in [
            name for name in os.environ if name.startswith(("AWS_", "GOOGLE_", "GEMINI_", "OLLAMA_"))
        ]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_CONFIG_FILE", os.devnull)
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        patch.setenv("no_proxy", "127.0.0.1")
        url = server.base_url("ollama")
        google = genai.Client(api_key="none", http_options={"base_url": url, "api_version": "v1beta"})
        session = boto3.Session("id", "secret", region_name="us-east-1")
        boto = session.client("bedrock-runtime", endpoint_url=url, config=Config(retries={"max_attempts": 0}))
        with closing(google), closing(boto):
            yield (
                server,
                {
                    "gemini": partial(google_round_trip, google),
                    "ollama": partial(ollama_round_trip, ollama.Client(url)),
                    "bedrock": partial(boto_round_trip, boto),
                },
            )


@pytest.fixture
def round_trip(sdks):
    server, trips = sdks

    def run(dialect, behaviours="", body=None):
        chosen = behaviours_named(behaviours, dialect)
        server.responder = lambda url, sent, *_: respond(url, body or sent, chosen)
        return trips[dialect]("some.model-v1:0")

    return run


@pytest.mark.parametrize(
    ("dialect", "styles"),
    [
        ("gemini", ""),
        (
            "gemini",
            "gemini-calls-without-ids,gemini-usage-on-every-chunk,gemini-crlf",
        ),
        ("gemini", "gemini-signature-by-itself"),
        ("ollama", ""),
        ("ollama", "ollama-calls-without-ids,ollama-calls-on-the-last-line"),
        ("bedrock", ""),
        ("bedrock", "bedrock-padding,bedrock-calls-have-a-type,bedrock-cached-tokens-apart"),
    ],
)
def test_a_streamed_tool_round_trip(round_trip, dialect, styles):
    assert round_trip(dialect, styles) == ANSWER


@pytest.mark.parametrize(
    ("dialect", "faults", "error"),
    [
        ("gemini", "", errors.ClientError),
        ("gemini", "request-error-inside-200-stream", errors.ClientError),
        ("ollama", "", ollama.ResponseError),
        ("ollama", "request-error-inside-200-stream", ollama.ResponseError),
        ("bedrock", "", ClientError),
        ("bedrock", "request-error-inside-200-stream", EventStreamError),
    ],
)
def test_the_sdk_shows_a_refusals_message(round_trip, dialect, faults, error):
    body = {"contents": [{"role": "odd", "parts": []}], "messages": [{"role": "odd"}]}
    with pytest.raises(error, match="unknown role"):
        round_trip(dialect, faults, json.dumps(body).encode())


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ("gemini-part-not-in-a-list", ValidationError),
        ("gemini-arguments-as-a-string", ValidationError),
        ("gemini-signature-not-base64", ValidationError),
        ("gemini-role-missing", errors.ClientError),
        ("gemini-done-marker", errors.UnknownApiResponseError),
        ("gemini-keep-alive-comment", errors.UnknownApiResponseError),
        ("ollama-last-line-without-message", ValidationError),
        ("ollama-role-missing", ValidationError),
        ("ollama-call-not-in-a-list", ValidationError),
        ("ollama-arguments-as-a-string", ValidationError),
        ("ollama-blank-lines", json.JSONDecodeError),
        ("bedrock-bad-checksum", ChecksumMismatch),
        ("bedrock-blocks-have-a-type", ResponseParserError),
        ("bedrock-block-index-missing", KeyError),
        ("bedrock-streamed-arguments-as-an-object", TypeError),
    ],
)
def test_an_error_that_is_said_to_crash_the_client_does(round_trip, fault, error):
    with pytest.raises(error):
        round_trip(fault.partition("-")[0], fault)


@pytest.mark.parametrize(
    "fault",
    [
        "gemini-finish-on-every-chunk",
        "gemini-text-and-call-in-one-part",
        "ollama-time-as-a-number",
        "bedrock-metrics-missing",
        "bedrock-message-start-missing",
    ],
)
def test_the_sdk_copes_with_what_is_only_a_warning(round_trip, fault):
    assert round_trip(fault.partition("-")[0], fault) == ANSWER
