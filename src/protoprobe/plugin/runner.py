"""Runs probes ahead in threads, and hands each outcome to pytest in order."""

import inspect
import json
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, Protocol

import msgspec
import pytest

from protoprobe.core.findings import Verdict
from protoprobe.core.terminal import printable
from protoprobe.plugin.collection import case_of, probe_of
from protoprobe.probing.endpoint import Endpoint
from protoprobe.probing.execute import execute, result_of
from protoprobe.probing.outcomes import Inconclusive
from protoprobe.probing.prober import Prober
from protoprobe.report.terminal import failure_text
from protoprobe.runs.model import Result

RESULT = pytest.StashKey[Result]()
PROBER = pytest.StashKey[Prober]()
_LETTERS = {Verdict.UNSUPPORTED: "u", Verdict.INCONCLUSIVE: "?", Verdict.UNREACHABLE: "!"}


class Source(Protocol):
    def start(self) -> dict[str, Endpoint]:
        """The endpoint of each provider, by name."""


class Runner:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._endpoints: dict[str, Endpoint] = {}
        self._pools: dict[str, ThreadPoolExecutor] = {}
        self._ahead: dict[pytest.Item, Future[Result]] = {}

    def prober_for(self, item: pytest.Function) -> Prober:
        case = case_of(item)
        assert case
        if PROBER not in item.stash:
            self._endpoints = self._endpoints or self._source.start()
            item.stash[PROBER] = Prober(self._endpoints[case.provider], probe_of(item, case))
        return item.stash[PROBER]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        option = session.config.option
        will_call = not (option.collectonly or option.setuponly or session.testsfailed)
        try:
            # An xdist worker does not know which items will be its own.
            if will_call and not hasattr(session.config, "workerinput"):
                for item in session.items:
                    if isinstance(item, pytest.Function) and case_of(item):
                        self._start_ahead(item)
            return (yield)
        finally:
            for endpoint in self._endpoints.values():
                endpoint.stop()
            for pool in self._pools.values():
                pool.shutdown(cancel_futures=True)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        item = pyfuncitem
        if not case_of(item):
            return None
        prober = self.prober_for(item)
        try:
            ahead = self._ahead.pop(item, None)
            result = ahead.result() if ahead else _run(item, item.funcargs, prober)
        except Exception as error:
            item.stash[RESULT] = result_of(prober, Verdict.INCONCLUSIVE, f"the probe crashed: {error!r}")
            raise
        finally:
            del item.stash[PROBER]
        item.stash[RESULT] = result
        if result.verdict is Verdict.FAIL:
            pytest.fail(failure_text(result, prober.exchanges), pytrace=False)
        if result.verdict is not Verdict.PASS:
            raise pytest.skip.Exception(
                f"{result.verdict}: {printable(result.reason)}", _use_item_location=True
            )
        return True

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.when == "call" and RESULT in item.stash:
            # A report's own attributes are what xdist carries to the leader.
            report.__dict__["probe_result"] = json.dumps(msgspec.to_builtins(item.stash[RESULT]))
            report.__dict__["probe_verdict"] = item.stash[RESULT].verdict.value
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> pytest.TestShortLogReport | None:
        verdict = getattr(report, "probe_verdict", None)
        if report.skipped and verdict in _LETTERS:
            return pytest.TestShortLogReport(verdict, _LETTERS[verdict], (verdict.upper(), {"yellow": True}))
        return None

    def _start_ahead(self, item: pytest.Function) -> None:
        prober = self.prober_for(item)
        arguments = _direct_parameters(item) | {"provider": prober}
        needs_setup = any(
            item.get_closest_marker(name) for name in ("usefixtures", "skip", "skipif", "xfail")
        )
        if needs_setup or item.cls or not arguments.keys() >= set(_argument_names(item.obj)):
            return
        provider = prober.endpoint.provider
        if provider.name not in self._pools:
            # Spare threads keep the slots full while probes wait for an answer that they share.
            threads = 1 if provider.concurrency == 1 else 2 * provider.concurrency
            self._pools[provider.name] = ThreadPoolExecutor(threads, "protoprobe")
        self._ahead[item] = self._pools[provider.name].submit(_run, item, arguments, prober)


def _run(item: pytest.Function, arguments: dict[str, Any], prober: Prober) -> Result:
    call = partial(
        item.obj, **{name: arguments[name] for name in _argument_names(item.obj) if name in arguments}
    )

    def body() -> None:
        try:
            call()
        except pytest.skip.Exception as skipped:
            raise Inconclusive(skipped.msg) from None
        except pytest.fail.Exception as failed:
            raise AssertionError(failed.msg) from None

    return execute(body, prober)


def _argument_names(function: Callable[..., object]) -> list[str]:
    return list(inspect.signature(function).parameters)


def _direct_parameters(item: pytest.Function) -> dict[str, Any]:
    """The parametrised values that reach the function as they are, through no fixture."""
    names: list[str] = []
    for mark in item.iter_markers("parametrize"):
        if mark.args and not mark.kwargs.get("indirect"):
            names += mark.args[0].replace(",", " ").split() if isinstance(mark.args[0], str) else mark.args[0]
    return {name: item.callspec.params[name] for name in names}
