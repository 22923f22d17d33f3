"""Runs probes ahead in threads, and hands each outcome to pytest in order."""

from collections.abc import Generator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import pytest

from protoprobe.plugin.calling import Job, Mapper, arguments_ahead
from protoprobe.plugin.collection import case_of, probe_of
from protoprobe.plugin.outcomes import RESULT, Source, hand_over
from protoprobe.plugin.plan import Plan
from protoprobe.probing.execute import crash_of
from protoprobe.probing.prober import Prober
from protoprobe.runs.model import Result

PROBER = pytest.StashKey[Prober]()


class Runner:
    def __init__(self, source: Source, plan: Plan) -> None:
        self._source, self._plan = source, plan
        self._pools: dict[tuple[str, str], ThreadPoolExecutor] = {}
        self._ahead: dict[pytest.Item, tuple[Job, Future[Result]]] = {}

    def prober_for(self, item: pytest.Function) -> Prober:
        if PROBER not in item.stash:
            item.stash[PROBER] = self._new_prober(item, 0)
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
        except KeyboardInterrupt:
            # Taken before the stop, which would turn the probes still running into `unreachable` ones.
            finished = [future for _, future in self._ahead.values() if future.done()]
            self._source.stop()
            for future in finished:
                if not future.exception():
                    self._source.keep(future.result())
            raise
        finally:
            self._source.stop()
            for pool in self._pools.values():
                pool.shutdown(wait=False, cancel_futures=True)
            for pool in self._pools.values():
                pool.shutdown()

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        item = pyfuncitem
        if not case_of(item):
            return None
        job, ahead = self._ahead.get(item) or (self._job(item, item.funcargs, is_in_place=True), None)
        try:
            result = item.stash[RESULT] = ahead.result() if ahead else job.run()
        except Exception as error:
            item.stash[RESULT] = crash_of(self.prober_for(item), f"the probe crashed: {error!r}")
            raise
        finally:
            if RESULT in item.stash:
                self._ahead.pop(item, None)
            if PROBER in item.stash:
                del item.stash[PROBER]
        hand_over(result, job.exchanges, self._plan.standard(result.provider))
        return True

    def _start_ahead(self, item: pytest.Function) -> None:
        case, arguments = case_of(item), arguments_ahead(item)
        if case and arguments is not None:
            job = self._job(item, arguments, is_in_place=False)
            # A probe's repeats have threads of their own, so that even a lone probe fills the slots.
            mapper: Mapper = self._pool(case.provider, "trials").map if job.repeat > 1 else map
            self._ahead[item] = job, self._pool(case.provider, "probes").submit(job.run, mapper)

    def _pool(self, provider: str, purpose: str) -> ThreadPoolExecutor:
        if (provider, purpose) not in self._pools:
            slots = self._source.start()[provider].provider.concurrency
            # Spare threads keep the slots full while probes wait for an answer that they share.
            self._pools[provider, purpose] = ThreadPoolExecutor(1 if slots == 1 else 2 * slots, "protoprobe")
        return self._pools[provider, purpose]

    def _job(self, item: pytest.Function, arguments: dict[str, Any], *, is_in_place: bool) -> Job:
        case = case_of(item)
        assert case
        follow_up = self._plan.follow_up(case.provider, probe_of(item, case).id)
        prober_for = partial(self._renewed_prober if is_in_place else self._new_prober, item)
        return Job(item, arguments, prober_for, self._plan.repeat, follow_up)

    def _new_prober(self, item: pytest.Function, sample: int) -> Prober:
        case = case_of(item)
        assert case
        probe = probe_of(item, case)
        return Prober(
            self._source.start()[case.provider].on_behalf_of(probe.id, sample), probe, sample=sample
        )

    def _renewed_prober(self, item: pytest.Function, sample: int) -> Prober:
        """Fixtures are set up once and may hold the prober, so each trial gets the same object, wiped."""
        prober = self.prober_for(item)
        if sample:
            prober.__dict__ = self._new_prober(item, sample).__dict__
        return prober
