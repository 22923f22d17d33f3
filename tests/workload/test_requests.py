"""Sending a file of requests."""

import json
import threading
import time
from collections import Counter

import pytest
from support.serving import error

from protoprobe.core.findings import Verdict
from protoprobe.dialects import DIALECTS
from protoprobe.reference.service import Response, respond
from protoprobe.report.tables.workload import lines
from protoprobe.runs.model import Result
from protoprobe.runs.rates import Rate, totals
from protoprobe.runs.workload import DIGEST, OUTCOMES, REQUESTS_AREA, agreement
from protoprobe.workload.request_checks import replay
from protoprobe.workload.samples import survey

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}}
IMAGE = [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}]


def body(content, schema=SCHEMA):
    tool = {"type": "function", "function": {"name": "count", "parameters": schema}}
    return {"messages": [{"role": "user", "content": content}], "tools": [tool]}


@pytest.fixture
def send(verify, saved):
    def run(bodies, responder=respond, **settings):
        files = survey([saved("r.jsonl", "\n".join(map(json.dumps, bodies)))])
        return verify(lambda provider: replay(provider, files, lambda: None, print), responder, **settings)

    return run


def scripted(url, raw):
    """A correct server, but for prompts that say otherwise."""
    prompt = json.loads(raw)["messages"][0]["content"]
    if prompt.isdigit():
        return error(int(prompt), "as told")
    raw = raw.replace(b'"int"', b'"integer"')  # It overlooks a broken schema.
    whole = b"".join(respond(url, raw).chunks)
    if "mangle" in prompt:
        return Response(200, "application/json", [whole.replace(b'"arguments":"{', b'"arguments":"')])
    return respond(url, raw)


def test_every_kind_of_outcome_is_counted(send):
    prompts = ["count n = 1", "Hello", 'count n = "x"', "count and mangle", "400", "count and mangle", "500"]
    result = send(
        [*map(body, prompts), body("count n = 1", {"properties": {"n": {"type": "int"}}})], scripted
    )
    assert (result.verdict, result.measures[OUTCOMES]) == ("fail", "vniirifu")
    errors = {f.rule: f.message.rpartition("(")[2] for f in result.findings if f.level == "error"}
    assert {rule: (where[:6], where[-3:]) for rule, where in errors.items()} == {
        "arguments_are_json": ("2 of 8", ":4)"),
        "own.probe": ("1 of 8", "wer"),
        "request_does_not_crash_the_server": ("1 of 8", ":7)"),
    }
    assert totals([result.rates]) == {
        "request answered": Rate(6, 8),
        "answer free of faults": Rate(4, 6),
        "call made": Rate(5, 6),
        "arguments valid": Rate(1, 4),
    }
    result.area = REQUESTS_AREA
    assert "schema accuracy: 1/4 = 25%" in "\n".join(lines([result]))


def test_answers_that_are_all_empty_verify_nothing(send):
    def blank(url, raw):
        if b"Hello" not in raw:
            return respond(url, raw)
        reply = json.loads(b"".join(respond(url, raw).chunks))
        reply["choices"][0]["message"]["content"] = ""
        return Response(200, "application/json", [json.dumps(reply).encode()])

    result = send([{"messages": [{"role": "user", "content": "Hello"}]}], blank)
    assert (result.verdict, result.reason) == ("inconclusive", "every answer is empty")


def test_invalid_arguments_alone_are_the_models_doing(send):
    assert send([body('count n = "x"')]).verdict == "pass"


def test_a_request_with_no_answer_is_not_verified(send):
    result = send([body("Hello"), body("429")], scripted, retries=0)
    assert (result.verdict, result.measures[OUTCOMES]) == ("unreachable", "n-")
    assert "1 of 2 requests have no answer" in result.reason


def test_an_outage_stops_the_sending(send):
    asked = []

    def dying(url, raw):
        asked.append(raw)
        return respond(url, raw) if len(asked) < 5 else error(503, "down")

    result = send([body("Hello")] * 200, dying, concurrency=1, retries=0)
    assert (result.verdict, Counter(result.measures[OUTCOMES])) == ("unreachable", {"n": 3, "-": 197})
    assert len(asked) < 15


@pytest.mark.parametrize("dialect", sorted(DIALECTS.keys() - {"openai-chat"}))
def test_other_dialects(send, dialect):
    result = send(
        [body("count n = 1") | {"stream": True}, body("Hi") | {"seed": 1}, body(IMAGE)], dialect=dialect
    )
    assert (result.verdict, result.measures[OUTCOMES]) == ("pass", "vnx")
    (warning,) = result.findings
    assert "image_url in content (1)" in warning.message and "seed (1)" in warning.message


def test_nothing_expressible_is_no_pass(send):
    assert send([body(IMAGE)], dialect="anthropic").verdict == "unsupported"


def test_the_concurrency_limit_is_kept_and_used(send):
    lock, now, most = threading.Lock(), 0, 0

    def watching(url, raw):
        nonlocal now, most
        with lock:
            now += 1
            most = max(most, now)
        time.sleep(0.03)
        with lock:
            now -= 1
        return respond(url, raw)

    send([body("Hello")] * 24, watching, concurrency=3)
    assert most == 3


def stored(outcomes, digest="same"):
    measures = {OUTCOMES: outcomes, DIGEST: digest}
    return Result(probe="p", provider="p", verdict=Verdict.PASS, findings=[], measures=measures)


def test_f1_of_call_or_not():
    # Three in both, two only in the baseline, one only in the candidate; the last two pairs lack an answer.
    assert agreement(stored("vvivvnnv-"), stored("ivvnnvnrv")).f1 == 2 * 3 / (2 * 3 + 2 + 1)
    assert agreement(stored("nn"), stored("nn")).f1 is None
    assert agreement(stored("v"), stored("v", "other")) is None
