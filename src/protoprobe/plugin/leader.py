"""The process that owns the run: it checks what was asked, starts the run and gathers its results."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import pytest

from protoprobe.config.provider import Provider
from protoprobe.config.spec import Overrides, resolve_all
from protoprobe.core.errors import UsageError
from protoprobe.core.terminal import printable
from protoprobe.plugin.collection import probes_among
from protoprobe.plugin.ending import Ending
from protoprobe.plugin.estimate import estimate_line
from protoprobe.plugin.outcomes import result_in
from protoprobe.plugin.plan import Plan
from protoprobe.plugin.projects import project_folders
from protoprobe.plugin.worker import ESTIMATE, Briefing
from protoprobe.probing.endpoint import Endpoint
from protoprobe.probing.session import Session
from protoprobe.reference.behaviours import behaviours_named
from protoprobe.runs.model import Result


class Leader:
    def __init__(self, config: pytest.Config, plan: Plan) -> None:
        self._config, self._plan = config, plan
        self.providers = _providers(config)
        if plan.recording:
            self.providers = plan.recording.providers(self.providers)
        self._names = [provider.name for provider in self.providers]
        plan.check_sources(self._names)
        self._resources = ExitStack()
        config.add_cleanup(self._resources.close)
        self._ending = Ending(plan)
        config.pluginmanager.register(self._ending)
        self._collected: set[str] = set()
        self._briefing: Briefing | None = None
        self._has_estimated = False

    def start(self) -> dict[str, Endpoint]:
        if not self._ending.session:
            plan, reports = self._plan, self._config.invocation_params.dir / "reports"
            try:
                terms = plan.terms(self._scratch if plan.budget else None)
                session = Session(self.providers, plan.out, reports, terms)
            except UsageError as error:
                raise pytest.UsageError(printable(str(error))) from None
            self._ending.session = self._resources.enter_context(session)
        return self._ending.session.endpoints

    def stop(self) -> None:
        for endpoint in self._ending.session.endpoints.values() if self._ending.session else ():
            endpoint.stop()

    def keep(self, result: Result) -> None:
        self._ending.results.append(result)

    def pytest_report_header(self) -> str:
        names = (f"{p.name} ({'simulated, ' * p.simulated}{p.dialect})" for p in self.providers)
        return printable(f"protoprobe: {', '.join(names)}")

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if self._plan.is_gated:
            self._collected.update(probe.name for probe in probes_among([item]))

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if self._plan.is_gated and not session.testsfailed:
            self._check(session.items)

    def pytest_report_collectionfinish(self, items: list[pytest.Item]) -> list[str]:
        return [printable(line)] if (line := estimate_line(items, self._plan)) else []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if result := result_in(report):
            self.keep(result)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        if not self._briefing:
            self._check([])
            endpoints = self.start()
            assert self._ending.session
            # All at once, so that a provider that hangs does not hold up the others' first requests.
            with ThreadPoolExecutor(len(endpoints)) as pool:
                try:
                    list(pool.map(Endpoint.open, endpoints.values()))
                finally:
                    self.stop()  # Only the workers send from here on.
            self._briefing = Briefing(
                folder=str(self._ending.session.folder),
                scratch=str(self._scratch),
                providers=[endpoint.provider for endpoint in endpoints.values()],
                outages={name: endpoint.outage for name, endpoint in endpoints.items()},
            )
        node.workerinput["protoprobe"] = msgspec.json.encode(self._briefing)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        terminal, file = self._config.pluginmanager.get_plugin("terminalreporter"), self._scratch / ESTIMATE
        if terminal and file.exists() and not self._has_estimated:
            self._has_estimated = True
            terminal.write_line(printable(file.read_text(encoding="utf-8")))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, error: object) -> None:
        self._ending.lost_probes |= bool(error)

    @cached_property
    def _scratch(self) -> Path:
        return Path(self._resources.enter_context(tempfile.TemporaryDirectory()))

    def _check(self, items: list[pytest.Item]) -> None:
        try:
            self._plan.check_names(self._collected)
            self._plan.check_overlap(self._names, probes_among(items))
        except UsageError as error:
            raise pytest.UsageError(printable(str(error))) from None


def _providers(config: pytest.Config) -> list[Provider]:
    option = config.option
    overrides = Overrides(
        model=option.probe_model,
        dialect=option.probe_dialect,
        concurrency=option.probe_concurrency,
        timeout=option.probe_timeout,
    )
    folders = [project / "providers" for project in project_folders(config)]
    providers = resolve_all(option.provider, overrides, folders)
    for provider in providers:
        behaviours_named(provider.behaviours, provider.dialect)  # A misspelt fault is a usage error.
    return providers
