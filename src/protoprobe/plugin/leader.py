"""The process that owns the run: it starts it, gathers the results, stores them and has the last word."""

import json
import tempfile
from collections.abc import Generator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec
import pytest

from protoprobe.config.spec import Overrides, resolve_all
from protoprobe.core.errors import UsageError
from protoprobe.plugin.worker import Briefing
from protoprobe.probing.endpoint import Endpoint
from protoprobe.probing.session import Session
from protoprobe.reference.behaviours import behaviours_named
from protoprobe.report.terminal import summary_lines
from protoprobe.runs.conclusion import Status, status_of
from protoprobe.runs.folder import REPORT
from protoprobe.runs.model import Result, Run


class Leader:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        option = config.option
        overrides = Overrides(
            model=option.probe_model,
            dialect=option.probe_dialect,
            concurrency=option.probe_concurrency,
            timeout=option.probe_timeout,
        )
        self._here = config.invocation_params.dir
        folders = [config.rootpath / "providers", self._here / "providers"]
        self.providers = resolve_all(option.provider, overrides, folders)
        for provider in self.providers:
            behaviours_named(provider.behaviours, provider.dialect)  # A misspelt fault is a usage error.
        self._resources = ExitStack()
        config.add_cleanup(self._resources.close)
        self._session: Session | None = None
        self._briefing: Briefing | None = None
        self._results: list[Result] = []
        self._run: Run | None = None

    def start(self) -> dict[str, Endpoint]:
        if not self._session:
            out = self._config.option.probe_out
            try:
                session = Session(self.providers, out and self._here / out, self._here / "reports")
                self._session = self._resources.enter_context(session)
            except UsageError as error:
                pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)
        return self._session.endpoints

    def pytest_report_header(self) -> str:
        names = (f"{p.name} ({'simulated, ' * p.simulated}{p.dialect})" for p in self.providers)
        return f"protoprobe: {', '.join(names)}"

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        if not self._briefing:
            endpoints = self.start()
            assert self._session
            for endpoint in endpoints.values():
                endpoint.open()
            self._briefing = Briefing(
                folder=str(self._session.folder),
                locks=self._resources.enter_context(tempfile.TemporaryDirectory()),
                providers=[endpoint.provider for endpoint in endpoints.values()],
                outages={name: endpoint.outage for name, endpoint in endpoints.items()},
            )
        node.workerinput["protoprobe"] = msgspec.json.encode(self._briefing)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if encoded := getattr(report, "probe_result", None):
            self._results.append(msgspec.convert(json.loads(encoded), Result))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        option = self._config.option
        if not self._session:
            if session.exitstatus == pytest.ExitCode.OK and not (option.collectonly or option.setuponly):
                session.exitstatus = Status.NOT_VERIFIED
            return
        was_stopped = session.exitstatus not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        self._run = self._session.finish(
            self._results, partial=bool(was_stopped or session.shouldfail or session.shouldstop)
        )
        self._config.hook.pytest_protoprobe_finish(
            config=self._config, run=self._run, folder=self._session.folder
        )
        self._session.save(self._run)
        if session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = status_of(self._run)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(
        self, terminalreporter: pytest.TerminalReporter
    ) -> Generator[None, None, None]:
        yield  # After pytest's own summaries, so that the run ends with its answer.
        if self._run and self._session:
            terminalreporter.section("protoprobe")
            for line in summary_lines(self._run):
                terminalreporter.line(line)
            terminalreporter.line(f"\nreport: {Path(self._session.folder, REPORT)}")
        elif not self._config.option.collectonly:
            terminalreporter.line("protoprobe: no probe ran, so nothing is verified")
