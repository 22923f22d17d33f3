"""Calling a probe's function outside pytest's own machinery, once for each trial."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import pytest

from protoprobe.core.exchange import Exchange
from protoprobe.core.findings import Level
from protoprobe.plugin.collection import CASE
from protoprobe.probing.execute import execute
from protoprobe.probing.outcomes import Inconclusive
from protoprobe.probing.prober import Prober
from protoprobe.runs.model import Result
from protoprobe.runs.trials import FollowUp, conclude_trials

Mapper = Callable[[Callable[[int], Result], range], Iterable[Result]]


@dataclass
class Job:
    """One probe on one provider, through all its trials."""

    item: pytest.Function
    arguments: dict[str, Any]
    prober_for: Callable[[int], Prober]
    repeat: int
    follow_up: FollowUp
    # For each rule and level, the earliest trial that found it and the exchange. The rest are let go.
    _cited: dict[tuple[str, Level], tuple[int, Exchange]] = field(default_factory=dict)

    @property
    def exchanges(self) -> dict[str, Exchange]:
        return {exchange.id: exchange for _, exchange in self._cited.values()}

    def run(self, mapper: Mapper = map) -> Result:
        planned = list(mapper(self._trial, range(self.repeat)))
        return conclude_trials(planned, self._trial, self.follow_up)

    def _trial(self, sample: int) -> Result:
        prober = self.prober_for(sample)
        available = self.arguments | {"provider": prober}
        arguments = {name: available[name] for name in _argument_names(self.item) if name in available}

        def body() -> None:
            if inspect.iscoroutinefunction(self.item.obj) or inspect.isasyncgenfunction(self.item.obj):
                raise TypeError("a probe cannot be async: probes run in threads, and `provider.ask` blocks")
            try:
                self.item.obj(**arguments)
            except pytest.skip.Exception as skipped:
                raise Inconclusive(skipped.msg) from None
            except pytest.fail.Exception as failed:
                raise AssertionError(failed.msg) from None

        result = execute(body, prober)
        for finding in result.findings:
            key, exchange = (finding.rule, finding.level), prober.exchanges.get(finding.exchange or "")
            if exchange and self._cited.setdefault(key, (sample, exchange))[0] > sample:
                self._cited[key] = (sample, exchange)
        return result


def arguments_ahead(item: pytest.Function) -> dict[str, Any] | None:
    """The arguments of a probe that can run before its turn, since pytest has nothing to set up for it."""
    names: list[str] = []
    for mark in item.iter_markers("parametrize"):
        if mark.args and not mark.kwargs.get("indirect"):
            names += mark.args[0].replace(",", " ").split() if isinstance(mark.args[0], str) else mark.args[0]
    is_marked = any(item.get_closest_marker(name) for name in ("usefixtures", "skip", "skipif", "xfail"))
    if is_marked or item.cls or not {*names, "provider"} >= set(_argument_names(item)) or _has_autouse(item):
        return None
    return {name: item.callspec.params[name] for name in names}


def _argument_names(item: pytest.Function) -> list[str]:
    return list(inspect.signature(item.obj).parameters)


def _has_autouse(item: pytest.Function) -> bool:
    """Whether the probe's own project sets something up for it unasked. Installed plugins do not count."""
    definitions = item._fixtureinfo.name2fixturedefs
    return any(
        "site-packages" not in inspect.getfile(chain[-1].func)
        for name, chain in definitions.items()
        if name not in {"provider", CASE, *item.callspec.params} and chain
    )
