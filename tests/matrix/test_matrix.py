"""The matrix can say no. CI runs the whole of it with `make matrix`."""

from dataclasses import replace

import pytest
from support.running import probe, protoprobe

from protoprobe.core.behaviour import Kind
from protoprobe.matrix.cells import FALSE_ALARM, MISSED, examine
from protoprobe.matrix.grid import behaviour_on
from protoprobe.runs.model import Probe

CHAT = "openai-chat"
SUITE = [(Probe(name="own.hello", area="own", variant="streamed"), lambda provider: provider.ask("Hello."))]


def test_fault_that_no_probe_draws_out_is_missed():
    assert examine(behaviour_on("stream-index-constant", CHAT), CHAT, SUITE).outcome == MISSED


def test_failure_under_a_legal_style_is_a_false_alarm():
    mislabelled = replace(behaviour_on("stream-role-missing", CHAT), kind=Kind.STYLE)
    assert examine(mislabelled, CHAT, SUITE).outcome == FALSE_ALARM


def test_command_prints_a_row_for_each_fault(tmp_path):
    done = protoprobe(tmp_path, "matrix", "stream-index-constant", "done-sentinel-missing", "--dialect", CHAT)
    assert done.status == 0
    assert [line.split()[:3] for line in done.output.splitlines()[1:3]] == [
        ["done-sentinel-missing", "fault", "warning"],
        ["stream-index-constant", "fault", "error"],
    ]


@pytest.mark.parametrize("model", ["never-calls", "always-calls", "ignores-the-prompt"])
def test_weak_model_on_a_correct_server_gets_no_fail(tmp_path, model):
    done = probe(tmp_path, f"--provider=reference:{model}")
    assert set(done.verdicts.values()) == {"pass", "inconclusive"}
    assert done.status == 0


def test_smoke_is_at_most_fifteen_requests_even_for_a_reluctant_model(tmp_path):
    for provider in ("reference", "reference:never-calls"):
        done = probe(tmp_path, f"--provider={provider}", "-m", "smoke")
        assert done.status == 0
        assert len(done.exchanges) <= 15
