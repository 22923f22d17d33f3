"""A replay gives the recording's verdicts, and sends nothing."""

import json
import random
import socket

import pytest
from support.inline import run
from support.serving import error, provider_file, serving

from protoprobe.reference.service import respond


def moody():
    """Picky at the first request, and after that random: it stalls, crashes, drops ids and makes no call."""
    rng = random.Random(5)

    def answer(url, body):
        request, luck = json.loads(body), rng.random()
        if request.keys() & {"max_completion_tokens", "stream_options"}:
            return error(422, "unknown field")
        if "single word" not in body.decode() and luck < 0.25:
            return error(503, "busy")
        if luck < 0.45:
            request.pop("tools", None)
        response = respond(url, json.dumps(request).encode())
        if luck > 0.85:
            response.chunks = [chunk.replace(b'"id":"call', b'"di":"call') for chunk in response.chunks]
        return response

    return answer


@pytest.fixture
def recorded(project, monkeypatch):
    monkeypatch.setenv("SOME_KEY", "sk-0123456789abcdef")
    with serving(moody()) as url:
        spec = f"--provider={provider_file(project, url, key_env='SOME_KEY', retries=1)}"
        done = run(project, spec, "test_own.py", "--probe-repeat=4", out="tape")
    monkeypatch.delenv("SOME_KEY")
    monkeypatch.setattr(socket, "socket", lambda *_, **__: pytest.exit("a replay opened a socket"))
    return done


def essence(done):
    return [
        (
            r["probe"],
            r["findings"],
            r["exchanges"],
            r["rates"],
            [(t["verdict"], t["rules"]) for t in r["repeats"]],
        )
        for r in done.run["results"]
    ]


def test_every_trial_gets_its_own_answers_back(project, recorded):
    assert {e["response"]["status"] for e in recorded.exchanges} == {200, 422, 503}
    assert {t["verdict"] for r in recorded.run["results"] for t in r["repeats"]} >= {
        "pass",
        "fail",
        "inconclusive",
    }
    first = run(project, "test_own.py", "--probe-replay", "tape")
    assert (first.status, essence(first)) == (recorded.status, essence(recorded))
    named = ("--provider=mine.toml", "--probe-concurrency=1")
    second = run(project, "test_own.py", "--probe-replay=out/run.json", *named, "-k", "Quito", out="again")
    assert essence(second) == [each for each in essence(recorded) if "Quito" in each[0]]


def test_unrecorded_request_is_an_error(project, recorded):
    probes = project / "test_own.py"
    probes.write_text(probes.read_text().replace("Say hello.", "Say goodbye."))
    done = run(project, "test_own.py", "--probe-replay=tape", "-k", "test_calls")
    assert (done.status, set(done.verdicts.values())) == (2, {"unreachable"})
    assert "not in the recording" in done.output


def test_recording_is_judged_afresh_and_may_have_been_resaved(project):
    run(project, "--provider=reference", "test_own.py", out="tape")
    log = project / "tape" / "exchanges.jsonl"
    log.write_bytes(b"\xef\xbb\xbf" + log.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip())
    assert run(project, "test_own.py", "--probe-replay=tape").status == 0
    log.write_bytes(log.read_bytes().replace(rb"\"id\":\"call", rb"\"di\":\"call"))
    assert "call_has_an_id" in run(project, "test_own.py", "--probe-replay=tape").rules()
    assert "only reference" in run(project, "--provider=ollama", "--probe-replay=tape").output
    log.write_bytes(b"{}\n" + log.read_bytes())
    damaged = run(project, "test_own.py", "--probe-replay=tape")
    assert (damaged.status, "exchanges.jsonl:1: not a recorded exchange" in damaged.output) == (4, True)
