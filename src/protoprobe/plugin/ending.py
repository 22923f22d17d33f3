"""The end of a run: the gate, the stored files, the exit status and the last word."""

from collections.abc import Generator

import pytest

from protoprobe.core.errors import UsageError
from protoprobe.core.terminal import printable
from protoprobe.plugin import junit
from protoprobe.plugin.plan import Plan
from protoprobe.probing.session import Session
from protoprobe.report.terminal import summary_lines
from protoprobe.runs.conclusion import status_of
from protoprobe.runs.decision import Status
from protoprobe.runs.folder import REPORT
from protoprobe.runs.model import Result, Run

NOTHING_RAN = "no probe ran, so nothing is verified"


class Ending:
    def __init__(self, plan: Plan) -> None:
        self.session: Session | None = None
        self.results: list[Result] = []
        self.lost_probes = False
        self._reached_the_end = False
        self._plan = plan
        self._run: Run | None = None
        self._error: UsageError | None = None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        outcome = yield
        self._reached_the_end = True  # pytest's status cannot tell: a second Ctrl-C keeps it from being set.
        return outcome

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.lost_probes |= report.failed  # The run may go on without them, as it does under xdist.

    @pytest.hookimpl(tryfirst=True)  # Before the JUnit file is written.
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        config = session.config
        if not self.session:
            if not (config.option.collectonly or config.option.setuponly):
                junit.add_case(config, "run", NOTHING_RAN)
                session.exitstatus = session.exitstatus or Status.NOT_VERIFIED
            return
        try:
            self._run = self._finish(session, self.session)
        except UsageError as error:
            self._error = self.session.log.failure or error
            junit.add_case(config, "run", printable(str(self._error)))
            session.exitstatus = pytest.ExitCode.USAGE_ERROR
        else:
            junit.add_run_cases(session, self._run)
            session.exitstatus = session.exitstatus or status_of(self._run)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(
        self, terminalreporter: pytest.TerminalReporter, config: pytest.Config
    ) -> Generator[None, None, None]:
        yield  # After pytest's own summaries, so that the run ends with its answer.
        if self._error:
            terminalreporter.line(printable(f"protoprobe: {self._error}"), red=True)
        elif self._run and self.session:
            terminalreporter.section("protoprobe")
            for line in summary_lines(self._run):
                terminalreporter.line(line)
            terminalreporter.line(f"\nreport: {self.session.folder / REPORT}")
        elif not config.option.collectonly:
            terminalreporter.line(f"protoprobe: {NOTHING_RAN}")

    def _finish(self, tests: pytest.Session, session: Session) -> Run:
        was_stopped = tests.shouldfail or tests.shouldstop or not self._reached_the_end
        is_partial = bool(was_stopped or self.lost_probes)
        run = session.finish(self.results, partial=is_partial)
        try:
            tests.config.hook.pytest_protoprobe_finish(config=tests.config, run=run, folder=session.folder)
            if self._plan.is_gated:
                run.gate = self._plan.decide(run)
        finally:
            session.save(run)  # The answers have been paid for, whatever went wrong after them.
        if session.log.failure:
            raise session.log.failure
        return run
