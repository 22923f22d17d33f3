"""Telling a fault that got worse from one that only fell on other probes this time.

The variants of one probe form a group: they put the same question, so they count as trials of each other.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from protoprobe.core.findings import Level, Verdict
from protoprobe.gate.standard import UNVERIFIED, Standard
from protoprobe.gate.statistics import describe_rate, p_of_rise
from protoprobe.runs.model import Result
from protoprobe.runs.rates import Rate

# The chance allowed for any known fault to look more frequent when it is not.
ALPHA = 0.002
# The most that a fault of any frequency may, by luck, miss every trial before and hit every trial now.
LUCK = 0.002

_VARIANT = re.compile(r"-?(whole|streamed|once)\]$")

Pair = tuple[Result, Result]


@dataclass(frozen=True)
class Cell:
    """One rule in one probe. Each side has an entry for each trial: what showed the fault, or None."""

    probe: str
    before: list[str | None]
    after: list[str | None]
    recheck: Rate

    @property
    def is_new(self) -> bool:
        return any(self.after) and not any(self.before)


def group_of(probe: str) -> str:
    return _VARIANT.sub("", probe)


def model_is_random(pairs: Iterable[Pair]) -> bool:
    """Whether the model's own doings differ from one trial to another, in or between these runs."""
    for before, after in pairs:
        if {Verdict.PASS, Verdict.INCONCLUSIVE} <= {*before.tally, *after.tally}:
            return True
        if before.verdict is after.verdict is Verdict.PASS and _notes(before) != _notes(after):
            return True
    return False


def times_shown(rule: str, results: Iterable[Result]) -> int:
    return _rate(_sightings(result, rule, True) for result in results).hits


class Spread:
    """Where a rule that the baseline breaks shows in each run, over the probes that both could judge."""

    def __init__(self, rule: str, pairs: Iterable[Pair], standard: Standard) -> None:
        self._tests = len(standard.known_rules)
        self._groups: defaultdict[str, list[Cell]] = defaultdict(list)
        for before, after in pairs:
            if before.verdict not in UNVERIFIED and not standard.policy.waivers_for(after, rule):
                sides = (_sightings(r, rule, rule in standard.policy.faults_of(r)) for r in (before, after))
                cell = Cell(after.probe, next(sides), next(sides), after.rechecks.get(rule, Rate()))
                self._groups[group_of(after.probe)].append(cell)
        self._cells = [cell for cells in self._groups.values() for cell in cells]
        self.new_probes = [cell.probe for cell in self._cells if cell.is_new]

    def worsening(self, is_random: bool) -> tuple[str, list[str]] | None:
        """Why chance does not explain the candidate's faults, and in which probes."""
        if confirmed := [c.probe for cells in self._groups.values() for c in _confirmed(cells)]:
            return "new here, and shown in every trial", confirmed
        if self.new_probes and not self._comes_and_goes(is_random):
            whole = [cells for cells in self._groups.values() if _is_wholly_new(cells)]
            if probes := [c.probe for cells in whole for c in cells] if is_random else self.new_probes:
                return "new here; the baseline shows it only in other probes, and steadily", probes
        alpha = ALPHA / 2 / self._tests
        scopes = [
            (self._cells, alpha),
            *((cells, alpha / len(self._groups)) for cells in self._groups.values()),
        ]
        for cells, level in scopes:
            if any(any(cell.after) for cell in cells):
                before, after = _rate(c.before for c in cells), _rate(c.after for c in cells)
                if p_of_rise(before, after) <= level:
                    rates = f"more frequent: from {describe_rate(before)} to {describe_rate(after)}"
                    return rates, [cell.probe for cell in cells if any(cell.after)]
        return None

    def _comes_and_goes(self, is_random: bool) -> bool:
        if any(_is_mixed(c.before) or _is_mixed(c.after) or c.recheck.misses.hits for c in self._cells):
            return True
        # A fault of streams alone is not made intermittent by missing from whole responses.
        variants = {_variant(cell.probe) for cell in self._cells if any(cell.before)}
        for group in self._groups.values():
            cells = [cell for cell in group if _variant(cell.probe) in variants]
            before, after = [s for c in cells for s in c.before], [s for c in cells for s in c.after]
            if _is_mixed(before) or (_is_mixed(after) and (is_random or any(before))):
                return True
            # Gone from all of several trials is a fix. Gone from a lone one may be luck.
            if len(before) == 1 and any(before) and not any(after):
                return True
        return False


def _confirmed(group: Sequence[Cell]) -> list[Cell]:
    steady = [c for c in group if c.is_new and all(c.after) and not c.recheck.misses.hits]
    if not steady or any(any(cell.before) for cell in group):
        return []
    misses = max(2, sum(len(cell.before) for cell in group))
    hits = sum(len(set(cell.after)) + cell.recheck.hits for cell in steady)
    likeliest = hits / (hits + misses)
    return steady if likeliest**hits * (1 - likeliest) ** misses <= LUCK else []


def _is_wholly_new(group: Sequence[Cell]) -> bool:
    return all(c.is_new and all(c.after) for c in group) and _rate(c.after for c in group).hits > 1


def _sightings(result: Result, rule: str, is_fault: bool) -> list[str | None]:
    if is_fault and not result.repeats:
        return [result.trials[0].rules.get(rule) or result.probe]
    return [
        trial.rules[rule] or f"{result.probe}#{number}" if is_fault and rule in trial.rules else None
        for number, trial in enumerate(result.trials)
        if trial.verdict is not Verdict.UNREACHABLE
    ]


def _rate(sides: Iterable[list[str | None]]) -> Rate:
    """One bad answer that many probes share is one event."""
    sightings = [sighting for side in sides for sighting in side]
    hits = len(set(filter(None, sightings)))
    return Rate(hits, hits + sightings.count(None))


def _is_mixed(sightings: Sequence[str | None]) -> bool:
    return any(sightings) and not all(sightings)


def _variant(probe: str) -> str:
    return match[1] if (match := _VARIANT.search(probe)) else ""


def _notes(result: Result) -> set[str]:
    return {finding.rule for finding in result.findings if finding.level is Level.NOTE}
