"""From a probe's result to pytest's outcome, and back to a result where pytest never called the probe."""

import json
from collections.abc import Generator, Mapping
from typing import Protocol

import msgspec
import pytest

from protoprobe.core.exchange import Exchange
from protoprobe.core.findings import Verdict
from protoprobe.core.terminal import printable
from protoprobe.gate.standard import Standard
from protoprobe.plugin.collection import case_of, probe_of
from protoprobe.probing.endpoint import Endpoint
from protoprobe.probing.execute import crash_of, result_of
from protoprobe.probing.prober import Prober
from protoprobe.report.terminal import failure_text
from protoprobe.runs.model import Result

RESULT = pytest.StashKey[Result]()
_LETTERS = {Verdict.UNSUPPORTED: "u", Verdict.INCONCLUSIVE: "?", Verdict.UNREACHABLE: "!"}


class Source(Protocol):
    def start(self) -> dict[str, Endpoint]:
        """The endpoint of each provider, by name. The first call begins the run."""

    def stop(self) -> None:
        """Send nothing more."""

    def keep(self, result: Result) -> None:
        """Take a result that pytest will not get to report."""


def hand_over(result: Result, exchanges: Mapping[str, Exchange], standard: Standard) -> None:
    """Fail, skip or pass the running test. It fails only over what is sure to fail the gate."""
    if objections := standard.objections(result):
        subjects = {change.subject for change in objections}
        text = failure_text(result, exchanges, subjects) or printable(objections[0].message)
        pytest.fail(text, pytrace=False)
    if result.verdict is Verdict.FAIL:
        excuses = [f"waived: {waiver.reason}" for waiver in standard.waivers_used(result)]
        excuses += [f"{rule}, left to the gate" for rule in standard.open_faults(result)]
        pytest.xfail(printable("; ".join(dict.fromkeys(excuses))))
    if result.verdict is not Verdict.PASS:
        raise pytest.skip.Exception(f"{result.verdict}: {printable(result.reason)}", _use_item_location=True)


def result_in(report: pytest.TestReport) -> Result | None:
    encoded = getattr(report, "probe_result", None)
    return msgspec.convert(json.loads(encoded), Result) if encoded else None


class Outcomes:
    def __init__(self, source: Source) -> None:
        self._source = source

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        case = case_of(item)
        if not (case and isinstance(item, pytest.Function)) or report.when == "teardown":
            return report
        if RESULT not in item.stash and call.excinfo:
            error = call.excinfo.value
            prober = Prober(self._source.start()[case.provider], probe_of(item, case))
            if isinstance(error, pytest.skip.Exception | pytest.xfail.Exception):
                item.stash[RESULT] = result_of(prober, Verdict.INCONCLUSIVE, f"skipped: {error}")
            else:
                item.stash[RESULT] = crash_of(prober, f"a fixture failed: {error!r}")
        if RESULT in item.stash:
            # A report's own attributes are what xdist carries to the leader.
            report.__dict__["probe_result"] = json.dumps(msgspec.to_builtins(item.stash[RESULT]))
            report.__dict__["probe_verdict"] = item.stash[RESULT].verdict.value
            del item.stash[RESULT]
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> pytest.TestShortLogReport | None:
        verdict = getattr(report, "probe_verdict", None)
        if report.skipped and verdict in _LETTERS:
            return pytest.TestShortLogReport(verdict, _LETTERS[verdict], (verdict.upper(), {"yellow": True}))
        return None
