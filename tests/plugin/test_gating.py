"""A baseline, a policy, repeats and a budget, in a live run."""

import json
import re
import xml.etree.ElementTree as ET
from itertools import count

import pytest
from support.inline import command, run
from support.running import probe
from support.serving import error, provider_file, serving

from protoprobe.reference.service import respond

OSLO = "own.calls[Oslo-whole]"


class Server:
    """Correct, but for the unstreamed requests about a city for which `spoil(city)` gives a word."""

    def __init__(self):
        self.spoil, self.heard = lambda city: None, 0

    def __call__(self, url, body):
        self.heard += 1
        request = json.loads(body)
        city = re.search(rb"weather in (\w+)", body)
        how = city and not request.get("stream") and self.spoil(city[1].decode())
        if how == "refuse":
            return error(400, "no")
        if how == "words":
            del request["tools"]
        response = respond(url, json.dumps(request).encode())
        if how in ("no id", "extra"):
            answer = json.loads(b"".join(response.chunks))
            answer["choices"][0]["message"]["tool_calls"][0] |= {"id": ""} if how == "no id" else {"x": 1}
            response.chunks = [json.dumps(answer).encode()]
        return response


@pytest.fixture
def server(project):
    with serving(server := Server()) as url:
        spec = f"--provider={provider_file(project, url)}"
        server.arguments = (spec, "test_own.py", "-k", "test_calls", "--junitxml=junit.xml")
        server.run = lambda *more, **options: run(project, *server.arguments, *more, **options)
        yield server


def only(cities, how):
    return lambda city: city in cities and how


def red_in_junit(project):
    cases = ET.parse(project / "junit.xml").iter("testcase")
    return [case.get("name") for case in cases if case.find("failure") is not None]


def result(done, probe=OSLO):
    return next(result for result in done.run["results"] if result["probe"] == probe)


def test_new_fault_fails_and_known_fault_does_not(project, server):
    server.run(out="good")
    server.spoil = only("Oslo", "no id")
    worse = server.run("--probe-baseline", "good", out="bad")
    assert worse.status == 1
    assert "not safe to switch: call_has_an_id" in worse.output
    assert red_in_junit(project) == ["test_calls[mine-whole-Oslo]", "gate[mine]"]
    same = server.run("--probe-baseline=bad/run.json")
    assert (same.status, same.verdicts[OSLO], red_in_junit(project)) == (0, "fail", [])
    assert command(project, "compare", "good", "out").status == 1


def test_known_fault_in_a_new_probe_is_rechecked(project, server):
    server.spoil = only("Lima", "no id")
    server.run(out="base")
    server.spoil = only("Oslo", "no id")
    certain = server.run("--probe-baseline=base")
    assert (certain.status, result(certain)["rechecks"]) == (1, {"call_has_an_id": [15, 15]})
    assert red_in_junit(project) == ["gate[mine]"]
    assert (
        run(
            project,
            "test_own.py",
            "-k",
            "test_calls",
            "--probe-replay=out",
            "--probe-baseline=base",
            out="again",
        ).status
        == 1
    )
    times = count()
    server.spoil = lambda city: (city == "Lima" or (city == "Oslo" and next(times) < 2)) and "no id"
    lucky = server.run("--probe-baseline=base")
    assert (lucky.status, result(lucky)["rechecks"]) == (0, {"call_has_an_id": [1, 2]})


def test_lost_pass_is_retried_and_then_listed(project, server):
    server.run(out="base")
    times = count()
    server.spoil = lambda city: (city == "Lima" or (city == "Oslo" and next(times) < 1)) and "words"
    done = server.run("--probe-baseline=base")
    assert (done.status, result(done)["verdict"], result(done)["retries"]) == (0, "pass", 1)
    assert re.search(r"UNVERIFIED +inconclusive.*\n.*after 2 more tries.*\n.*Lima-whole", done.output)
    assert (
        run(project, "test_own.py", "-k", "test_calls", "--probe-replay=out", out="again").verdicts
        == done.verdicts
    )


def test_drift_is_shown_and_does_not_block(server):
    server.run(out="base")
    server.spoil = only("Oslo", "extra")
    done = server.run("--probe-baseline=base")
    assert done.status == 0
    assert re.findall("drift +(.*)", done.output) == [
        "body.choices[].message.tool_calls[].x (number) appeared"
    ]


def test_policy_without_a_baseline(project, server):
    policy = project / "pyproject.toml"
    server.spoil = only("Oslo", "no id")
    policy.write_text('[[tool.protoprobe.waive]]\nrule = "call_has_an_id"\nreason = "we make our own"')
    assert (server.run().status, red_in_junit(project)) == (0, [])
    server.spoil = only("Oslo", "words")
    policy.write_text('[tool.protoprobe]\nrequire = ["own.calls"]')
    assert (server.run().status, len(red_in_junit(project))) == (1, 2)
    policy.write_text('[tool.protoprobe]\nrequire = ["own.cals"]')
    server.heard = 0
    misspelt = server.run()
    assert (misspelt.status, server.heard, "Did you mean own.calls" in misspelt.output) == (4, 0, True)


def test_repeats_give_one_result_with_rates(server):
    times = count()
    server.spoil = lambda city: city == "Oslo" and {0: "no id", 1: "words"}.get(next(times))
    done = server.run("--probe-repeat=5")
    assert (done.status, len(done.run["results"])) == (1, 6)
    trials = result(done)["repeats"]
    assert sorted(t["verdict"] for t in trials) == ["fail", "inconclusive", "pass", "pass", "pass"]
    assert [t["measures"]["sample"] for t in trials] == [0, 1, 2, 3, 4]
    assert result(done)["measures"] == {"sample": 2}
    assert "1/5 = 20% (4–62%)" in done.output
    assert "call made: 29/30" in done.output
    assert "curl " in done.output


@pytest.mark.parametrize(
    "option", ["--probe-baseline=base", "--probe-baseline=link/run.json", "--probe-replay=base"]
)
def test_run_never_displaces_its_source(project, server, option):
    server.run(out="base")
    (project / "link").symlink_to("base")
    before = {path: path.read_bytes() for path in (project / "base").iterdir()}
    done = server.run(option, out="base/../base")
    assert (done.status, "choose another folder" in done.output) == (4, True)
    assert {path: path.read_bytes() for path in (project / "base").iterdir()} == before


def test_useless_baseline_is_refused_before_anything_is_sent(server):
    server.run("-k", "Lima", out="lima")
    server.spoil = only("Oslo", "no id")
    server.run("-x", out="partial")
    server.heard = 0
    assert "share no probes" in server.run("-k", "Quito", "--probe-baseline=lima").output
    assert "partial run cannot be a baseline" in server.run("--probe-baseline=partial").output
    assert server.heard == 0


def test_budget_caps_the_requests(project, server):
    done = server.run("--probe-budget=5", "--probe-concurrency=1")
    assert (done.status, server.heard) == (2, 5)
    assert set(done.verdicts.values()) == {"pass", "unreachable"}
    assert "the request budget of 5 is spent" in done.output
    assert red_in_junit(project) == ["run[mine]"]
    assert (
        run(project, "test_own.py", "-k", "test_calls", "--probe-replay=out", out="again").verdicts
        == done.verdicts
    )


def test_xdist_workers_share_the_budget_and_the_baseline(project, server):
    server.run(out="base")
    server.heard = 0
    done = probe(
        project, *server.arguments, "--probe-budget=6", "--probe-baseline=base", "-p", "xdist", "-n2"
    )
    assert (done.status, server.heard) == (1, 6)
    assert "6 probes, about" in done.output
    assert "not safe to switch: unreachable" in done.output


@pytest.mark.parametrize("option", ["--probe-repeat=0", "--probe-budget=-1", "--probe-repeat=x"])
def test_counts_must_be_positive(project, option):
    done = run(project, "--provider=reference", option)
    assert (done.status, "1 or more" in done.output) == (4, True)
