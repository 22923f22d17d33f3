"""A server that begins to refuse everything is down. Nobody's request is at fault, and nothing passes."""

import json
from itertools import count

import pytest
from support import inline
from support.serving import error, failing_when, provider_file, serving

from protoprobe.reference.service import respond
from protoprobe.runs.workload import OUTCOMES, RESUMED

REFUSALS = [error(404, "model not found"), error(400, "your credit balance is too low")]
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}}
TOOLS = [{"type": "function", "function": {"name": name, "parameters": SCHEMA}} for name in ("count", "add")]
REQUESTS = "--probe-requests=requests.jsonl"


@pytest.fixture
def project(tmp_path):
    bodies = (
        {"messages": [{"role": "user", "content": f"count n = {n}"}], "tools": TOOLS} for n in range(40)
    )
    (tmp_path / "requests.jsonl").write_text("\n".join(map(json.dumps, bodies)))
    (tmp_path / "tools.json").write_text(json.dumps(TOOLS))
    return tmp_path


def refusing(numbers, refusal):
    """A correct server, but for the requests with these numbers."""
    counter = count()
    return lambda url, body: refusal if next(counter) in numbers else respond(url, body)


@pytest.mark.parametrize("refusal", REFUSALS, ids=["404", "400"])
@pytest.mark.parametrize(
    ("selection", "answered"),
    [([REQUESTS], 20), (["--probe-tools=tools.json"], 3), ([*inline.suite("fuzz"), "-m", "fuzz"], 30)],
    ids=["requests", "tools", "fuzz"],
)
def test_it_is_not_verified(project, refusal, selection, answered):
    with serving(refusing(range(answered, 10_000), refusal)) as url:
        done = inline.run(project, f"--provider={provider_file(project, url)}", *selection)
    assert done.status == 2
    assert "unreachable" in done.verdicts.values()
    assert json.loads(refusal.chunks[0])["error"]["message"] in done.output


def test_requests_are_resumed_once_it_is_back(project):
    with serving(refusing(range(20, 22), REFUSALS[0])) as url:
        options = (f"--provider={provider_file(project, url, concurrency=1)}", REQUESTS)
        assert inline.run(project, *options).status == 2
        done = inline.run(project, *options)
    assert done.status == 0
    measures = done.run["results"][0]["measures"]
    assert (measures[OUTCOMES], measures[RESUMED]) == ("v" * 40, 19)


def test_one_kind_of_refusal_costs_one_plain_request_and_replays(project):
    with serving(failing_when(lambda body: "tools" in body, 400)) as url:
        done = inline.run(project, f"--provider={provider_file(project, url)}", REQUESTS)
    assert (done.status, len(done.exchanges)) == (1, 42)
    assert inline.run(project, "--probe-replay=out", REQUESTS, out="again").verdicts == done.verdicts
