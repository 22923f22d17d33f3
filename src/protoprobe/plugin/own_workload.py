"""The probes of a user's own tools and requests."""

import os
import sys
import threading
from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path

import pytest

from protoprobe.core.errors import UsageError
from protoprobe.core.findings import Verdict
from protoprobe.core.request import Tool
from protoprobe.core.terminal import printable
from protoprobe.plugin.generated import GeneratedProbes
from protoprobe.probing.endpoint import Endpoint
from protoprobe.probing.prober import Prober
from protoprobe.runs.folder import would_displace
from protoprobe.runs.model import Run
from protoprobe.runs.workload import REQUESTS_AREA, TOOLS_AREA
from protoprobe.workload import request_checks, tool_checks
from protoprobe.workload.resuming import EarlierAnswers
from protoprobe.workload.samples import RequestFiles, survey
from protoprobe.workload.tally import Tally
from protoprobe.workload.tool_lists import ToolList, read_tool_lists

Probes = dict[str, Callable[..., None]]


class OwnWorkload:
    """Reads every file at once, so that a fault in one is found before anything is sent."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._areas: dict[str, Callable[[], Probes]] = {}
        self._resumable: Path | None = None
        self._earlier: dict[str, EarlierAnswers] = {}
        self._lock = threading.Lock()
        option = config.option
        self._out: Path | None = option.probe_out and config.invocation_params.dir / option.probe_out
        if option.probe_tools:
            self._areas[TOOLS_AREA] = partial(_tool_probes, read_tool_lists(option.probe_tools))
        if option.probe_requests:
            files = survey(option.probe_requests)
            for path in files.paths:
                if self._out and would_displace(self._out, path):
                    raise UsageError(f"{path} holds the requests, so the run needs another --probe-out")
            self._areas[REQUESTS_AREA] = partial(self._request_probes, files)
            # pytest captures the original while a test runs.
            self._terminal = os.dup(sys.__stderr__.fileno() if sys.__stderr__ else 2)
            config.add_cleanup(partial(os.close, self._terminal))
        has_paths = config.args_source is pytest.Config.ArgsSource.ARGS
        if not (has_paths or option.keyword or option.markexpr):
            config.args = []

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        """A selection may narrow these probes. One that neither matches nor names them runs beside them."""
        own: list[pytest.Item] = []
        for area, make in self._areas.items():
            path = self._config.rootpath / area
            own += session.genitems(GeneratedProbes.from_parent(session, path=path, nodeid=area, make=make))
        items += own
        yield
        is_named = any(area in self._config.option.keyword for area in self._areas)
        if set(own).isdisjoint(items) and not is_named:
            items += own

    def pytest_protoprobe_finish(self, run: Run, folder: Path) -> None:
        was_cut_off = any(r.area == REQUESTS_AREA and Verdict.UNREACHABLE in r.tally for r in run.results)
        if REQUESTS_AREA in self._areas and (run.partial or was_cut_off) and not run.replay_of:
            self._resumable = folder

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._resumable:
            advice = (
                f"protoprobe: to send only what is left, run this again with --probe-out={self._resumable}"
            )
            terminalreporter.line(printable(advice))

    def _request_probes(self, files: RequestFiles) -> Probes:
        @pytest.mark.once
        @pytest.mark.requests(files.count)
        def test_replay(provider: Prober) -> None:
            """Each of your own requests is accepted and draws a sound reply."""
            show = partial(self._show_progress, provider.endpoint.provider.name)
            request_checks.replay(provider, files, partial(self._earlier_answers, provider.endpoint), show)

        return {"test_replay": test_replay}

    def _earlier_answers(self, endpoint: Endpoint) -> EarlierAnswers | None:
        """Repeats share one index, so that no answer counts twice."""
        if self._out is None or endpoint.recording:
            return None
        with self._lock:
            if endpoint.provider.name not in self._earlier:
                self._earlier[endpoint.provider.name] = EarlierAnswers(self._out, endpoint.provider)
            return self._earlier[endpoint.provider.name]

    def _show_progress(self, provider: str, tally: Tally) -> None:
        resumed = f", {tally.resumed:,} of them from before" if tally.resumed else ""
        line = printable(f"{provider}: {tally.done:,} of {tally.total:,} requests{resumed}")
        # On a terminal, each line takes the place of the last.
        text = f"\r\x1b[K{line} " if os.isatty(self._terminal) else f"{line}\n"
        os.write(self._terminal, text.encode(errors="replace"))


def _tool_probes(found: ToolList) -> Probes:
    each_tool = pytest.mark.parametrize("tool", found.tools, ids=[tool.name for tool in found.tools])

    @each_tool
    @pytest.mark.requests(1)
    def test_accepted(provider: Prober, tool: Tool) -> None:
        """Each of your own tools is accepted."""
        tool_checks.accept_alone(provider, tool)

    @each_tool
    @pytest.mark.basic
    @pytest.mark.requests(1)
    def test_callable(provider: Prober, tool: Tool) -> None:
        """Each of your own tools can be called, with valid arguments."""
        tool_checks.call(provider, tool)

    @pytest.mark.requests(2)
    def test_together(provider: Prober) -> None:
        """Your own tools are accepted all together."""
        tool_checks.accept_together(provider, found.tools, found.others)

    return {probe.__name__: probe for probe in (test_accepted, test_callable, test_together)}
