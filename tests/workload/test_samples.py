"""Files of requests as people save them, and their bodies on each dialect."""

import copy
import gzip
import json

import pytest

from protoprobe.config.provider import Provider
from protoprobe.core.errors import Inexpressible, UsageError
from protoprobe.core.request import Assistant, Result
from protoprobe.dialects import DIALECTS
from protoprobe.workload.conversion import Converter
from protoprobe.workload.samples import Sample, survey

BODIES = [{"model": "old", "messages": [{"role": "user", "content": text}]} for text in ("Hi", "你好\u2028")]
URL = "https://example.com/v1/chat/completions"


def lines(values, end="\n"):
    return "".join(json.dumps(value, ensure_ascii=False) + end for value in values)


def exchange(body, status=200, url=URL):
    return {
        "request": {"method": "POST", "url": url, "body": body},
        "response": {"status": status, "body": "{}"},
    }


def har_entry(body):
    return {"request": {"method": "POST", "url": URL, "postData": {"text": json.dumps(body)}}, "response": {}}


FORMS = {
    "windows": "\ufeff\r\n" + lines(BODIES, "\r\n\r\n").rstrip(),
    "gzip": gzip.compress(lines(BODIES).encode()),
    "array": json.dumps(BODIES),
    "indented": json.dumps(BODIES, indent=2),
    "wrapped": json.dumps({"tags": ["a"], "owner": {"id": 1}, "requests": BODIES}),
    "wrapped and indented": json.dumps({"data": BODIES}, indent=2),
    "batch": lines({"custom_id": "a", "url": "/v1/chat/completions", "body": body} for body in BODIES),
    "results": lines({"data_index": 1, "request": body, "response": {"choices": []}} for body in BODIES),
    "exchanges": lines([exchange(BODIES[0]), exchange({}, 400), exchange(BODIES[1])]),
    "har": json.dumps({"log": {"entries": list(map(har_entry, BODIES))}}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_requests(saved, form):
    clean, files = survey([saved("clean.jsonl", lines(BODIES))]), survey([saved("other", FORMS[form])])
    assert [(sample.dialect, sample.body) for sample in files.samples()] == [
        ("openai-chat", b) for b in BODIES
    ]
    assert (files.count, files.digest) == (2, clean.digest)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", ": it holds no request"),
        (lines(BODIES) + '{"messages": [', ":3: not JSON"),
        (lines([BODIES[0], {"prompt": "Hi"}]), ':2: expected a request body .* the keys ."prompt".'),
        (lines([BODIES[0], {"messages": []}]), ":2: expected a request body"),
        (json.dumps({"requests": [{"mesages": []}, BODIES[0]]}), ":1#1: expected a request body"),
        (lines([exchange(BODIES[0], 400)]), ": it holds no request to send; 1 refused when"),
    ],
)
def test_a_fault_is_named_with_its_place(saved, content, message):
    with pytest.raises(UsageError, match=f"requests.jsonl{message}"):
        survey([saved("requests.jsonl", content)])


def test_the_input_role_is_the_system_role(saved):
    (sample,) = survey(
        [saved("k2.jsonl", lines([{"messages": [{"role": "_input", "content": "S"}]}]))]
    ).samples()
    assert sample.body == {"messages": [{"role": "system", "content": "S"}]}


@pytest.mark.parametrize(
    ("dialect", "body"),
    [
        ("anthropic", {"system": "Be brief.", "messages": [{"role": "user", "content": "Hi"}]}),
        ("gemini", {"contents": [{"parts": [{"text": "Hi"}]}]}),
        ("openai-responses", {"model": "m", "input": "Hi"}),
    ],
)
def test_a_body_that_is_not_chat_is_not_taken_for_it(saved, dialect, body):
    assert [sample.dialect for sample in survey([saved("r.jsonl", lines([body]))]).samples()] == [dialect]


CALL = {"id": "functions.find:0", "type": "function", "function": {"name": "find", "arguments": '{"q": "x"}'}}
ROUND = {
    "model": "old",
    "top_p": 0.5,
    "tools": [{"type": "function", "function": {"name": "find", "parameters": {"type": "object"}}}],
    "messages": [
        {"role": "user", "content": [{"type": "text", "text": "Find x."}, {"type": "text", "text": ""}]},
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "functions.find:0", "content": [{"type": "text", "text": "Found."}]},
    ],
}
OTHERS = sorted(DIALECTS.keys() - {"openai-chat"})


def converter(dialect, **settings):
    return Converter(Provider(name="p", url="http://127.0.0.1", dialect=dialect, model="new", **settings))


def chat(body):
    return Sample("here", "openai-chat", "", copy.deepcopy(body))


def test_on_its_own_dialect_only_the_model_changes():
    outgoing = converter("openai-chat", body={"top_p": 1, "seed": 7}).outgoing(chat(ROUND))
    assert outgoing.body == ROUND | {"model": "new", "seed": 7}


def test_a_model_that_is_in_the_path_changes_there():
    body = {"contents": [{"parts": [{"text": "Hi"}]}]}
    sample = Sample("here", "gemini", "/v1beta/models/old:streamGenerateContent?alt=sse", body)
    outgoing = converter("gemini").outgoing(sample)
    assert (outgoing.path, outgoing.body) == ("/models/new:streamGenerateContent?alt=sse", body)


@pytest.mark.parametrize("dialect", OTHERS)
def test_a_round_trip_is_converted_and_the_rest_is_named(dialect):
    sample = chat(ROUND)
    outgoing = converter(dialect).outgoing(sample)
    request = DIALECTS[dialect].read_request(outgoing.path, outgoing.body)
    question, turn, result = request.messages
    assert (request.model, question.text, request.tools[0].name) == ("new", "Find x.", "find")
    assert isinstance(turn, Assistant) and turn.calls[0].arguments == {"q": "x"}
    assert isinstance(result, Result) and (result.text, result.call_id) == ("Found.", turn.calls[0].id)
    assert "functions.find:0" not in json.dumps(outgoing.body)
    assert (outgoing.dropped, sample.body) == ({"top_p"}, ROUND)


IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
BLOCK = {"type": "image", "source": {"type": "base64", "data": "AAAA"}}


@pytest.mark.parametrize(
    ("source", "body", "named"),
    [
        ("openai-chat", {"messages": [{"role": "user", "content": [IMAGE]}]}, "image_url in content"),
        ("anthropic", {"messages": [{"role": "user", "content": [BLOCK]}]}, "image in content"),
        ("ollama", {"messages": [{"role": "user", "content": "What is it?", "images": ["AAAA"]}]}, "images"),
        ("openai-chat", ROUND | {"tools": [{"type": "web_search"}]}, "not a plain function"),
        (
            "openai-chat",
            ROUND | {"messages": ROUND["messages"][2:]},
            "a result whose call is not in the request",
        ),
    ],
)
def test_lost_content_is_never_sent(source, body, named):
    to_gemini = converter("gemini")
    to_gemini.outgoing(chat(ROUND))  # What it learns from one request must not hide a loss in the next.
    with pytest.raises(Inexpressible, match=named):
        to_gemini.outgoing(Sample("here", source, "", copy.deepcopy(body)))
