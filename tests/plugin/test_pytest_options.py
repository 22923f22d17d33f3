"""Probes are ordinary pytest items."""

import re
import threading
import time
import xml.etree.ElementTree as ET

import pytest
from support.inline import INLINE, command, run, suite
from support.running import probe
from support.serving import provider_file, serving

from protoprobe.reference.service import respond

FAULTY = "--provider=reference:tool-choice-named-ignored"


def test_reference_passes_every_probe_and_leaves_a_run(tmp_path):
    done = probe(tmp_path, "--provider=reference")
    assert done.status == 0, done.output
    assert set(done.verdicts.values()) == {"pass"}
    assert not done.rules("warning")
    assert {"calls.one_tool_is_called[whole]", "calls.one_tool_is_called[streamed]"} <= set(done.verdicts)
    assert done.run["format"] == 1
    assert {"run.json", "exchanges.jsonl", "report.html", "summary.md"} <= {
        p.name for p in done.folder.iterdir()
    }
    assert "reference (simulated)" in done.output
    assert str(done.folder / "report.html") in done.output
    recorded = {exchange["id"] for exchange in done.exchanges}
    assert all(set(result["exchanges"]) <= recorded for result in done.run["results"])
    estimate = re.search(r"about ([\d,]+) requests", done.output)[1].replace(",", "")
    assert int(estimate) == pytest.approx(len(recorded), rel=0.15), "update plugin/estimate.py"


def test_failure_shows_requirement_received_expected_and_curl(tmp_path):
    done = run(
        tmp_path,
        FAULTY,
        *suite("choice"),
        "-k",
        "named_overrides_the_prompt",
        "--junitxml=junit.xml",
        "--showlocals",
    )
    assert done.status == 1
    for shown in (
        "the reply calls that tool",
        'received: a call to "get_weather"',
        "expected: a call to",
        "curl ",
    ):
        assert shown in done.output
    assert "Traceback" not in done.output
    assert not re.search(r"\.py:\d", done.output)
    assert done.output.count("named_choice_calls_that_tool (2 probes)") == 1
    assert ET.parse(tmp_path / "junit.xml").find("testsuite").get("failures") == "2"


def test_exitfirst_leaves_a_partial_run_and_last_failed_reruns_the_failures(tmp_path):
    stopped = probe(tmp_path, FAULTY, *suite("choice"), "-x")
    assert stopped.status == 1
    assert stopped.run["partial"]
    failed = [name for name, verdict in stopped.verdicts.items() if verdict == "fail"]
    assert len(failed) == 1
    assert list(probe(tmp_path, FAULTY, *suite("choice"), "--lf").verdicts) == failed
    assert len(list((tmp_path / "out" / "earlier").glob("*/run.json"))) == 1


def test_collect_only_sends_nothing_and_writes_nothing(tmp_path):
    heard = []
    with serving(lambda url, body: heard.append(url) or respond(url, body)) as url:
        done = run(tmp_path, f"--provider={url}", *suite("calls"), "--collect-only", "-q")
    assert done.status == 0
    assert "test_one_tool_is_called" in done.output
    assert re.search(r"probes, about [\d,]+ requests", done.output)
    assert not heard
    assert not done.folder.exists()


def test_empty_selection_is_not_a_success(tmp_path):
    assert run(tmp_path, "--provider=reference", *suite("calls"), "-k", "nothing_has_this_name").status != 0


@pytest.mark.parametrize(("spec", "message"), [("", "is empty"), ("opnai", "Did you mean openai")])
def test_bad_provider_is_a_usage_error(tmp_path, spec, message):
    done = run(tmp_path, f"--provider={spec}")
    assert done.status == 4
    assert message in done.output


def test_default_folder_is_new_each_time(tmp_path):
    for _ in range(2):
        command(tmp_path, "run", "--provider=reference", *suite("calls"), "-m", "basic", *INLINE)
    assert len(list(tmp_path.glob("reports/*/run.json"))) == 2


class Gauge:
    """A slow, correct server that notes how many requests it has at once."""

    def __init__(self):
        self.now = self.most = 0
        self.lock = threading.Lock()

    def __call__(self, url, body):
        with self.lock:
            self.now += 1
            self.most = max(self.most, self.now)
        time.sleep(0.05)
        with self.lock:
            self.now -= 1
        return respond(url, body)


def test_probes_run_concurrently_up_to_the_limit(tmp_path):
    gauge = Gauge()
    with serving(gauge) as url:
        done = run(tmp_path, f"--provider={provider_file(tmp_path, url, concurrency=3)}", *suite("calls"))
    assert done.status == 0
    assert gauge.most == 3


def test_xdist_workers_share_the_limit_and_one_folder(tmp_path):
    gauge = Gauge()
    with serving(gauge) as url:
        spec = f"--provider={provider_file(tmp_path, url, concurrency=1)}"
        done = probe(tmp_path, spec, "--provider=reference", *suite("calls"), "-p", "xdist", "-n", "2")
    assert done.status == 0, done.output
    assert gauge.most == 1
    results = done.run["results"]
    assert {result["provider"] for result in results} == {"mine", "reference"}
    assert len(results) == 2 * len(done.verdicts)
    assert {id for result in results for id in result["exchanges"]} <= {e["id"] for e in done.exchanges}
