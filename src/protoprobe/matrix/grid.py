"""Every cell, across the machine's cores, and the checks that no cell shows alone."""

from collections.abc import Collection, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache

from protoprobe.core.behaviour import Behaviour
from protoprobe.core.findings import Verdict
from protoprobe.dialects import DEFAULT_DIALECT
from protoprobe.matrix.cells import Cell, examine, results_under
from protoprobe.plugin.suite import Suite, built_in_suite
from protoprobe.reference.behaviours import behaviours_named
from protoprobe.rules import RULES

# Between them these spoil every answer and every refusal, so each probe that judges anything fails under one.
SWEEPING_FAULTS = ("finish-reason-never-set", "client-error-returned-as-500")
# No neutral request can draw this one out, so a unit test shows it firing.
ONLY_IN_RECORDINGS = {"gemini_call_is_allowed"}

_suite = cache(built_in_suite)


def behaviour_on(name: str, dialect: str) -> Behaviour | None:
    return next((each for each in behaviours_named(name) if each.applies_to(dialect)), None)


def rows(names: Collection[str], dialects: Collection[str]) -> Iterator[list[Cell]]:
    """For each name in turn, its cells on the dialects where it applies."""
    with ProcessPoolExecutor() as pool:
        yield from pool.map(_row, names, [dialects] * len(names))


def rules_that_never_fired(cells: Collection[Cell]) -> list[str]:
    return sorted(RULES.keys() - ONLY_IN_RECORDINGS - {rule for cell in cells for rule in cell.rules})


def probes_that_never_failed() -> list[str]:
    remaining = _suite()
    for fault in SWEEPING_FAULTS:
        failed = {
            r.probe for r in results_under(fault, DEFAULT_DIALECT, remaining) if r.verdict is Verdict.FAIL
        }
        remaining = [entry for entry in remaining if entry[0].id not in failed]
    return [probe.id for probe, _ in remaining]


def _row(name: str, dialects: Collection[str]) -> list[Cell]:
    return [
        examine(behaviour, dialect, _suite_for(behaviour))
        for dialect in dialects
        if (behaviour := behaviour_on(name, dialect))
    ]


def _suite_for(behaviour: Behaviour) -> Suite:
    return _suite("fuzz") if (behaviour.shown_by or "").startswith("fuzz.") else _suite()
