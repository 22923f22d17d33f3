"""How often the model calls a tool, against temperature and against the tool's description."""

from itertools import combinations

from protoprobe.gate.statistics import interval
from protoprobe.report.tables import Table
from protoprobe.report.tables.modes import COST_COLUMNS, Measured
from protoprobe.runs.model import Run

RATES = ("called unasked", "called unasked with the right arguments")


def tables(run: Run) -> list[Table]:
    return [_table(run, factor) for factor in ("temperature", "description")]


def _table(run: Run, factor: str) -> Table:
    rows, notes = [], ["Questions that need a tool but do not name it, with 95% intervals."]
    for provider in run.providers:
        results = map(Measured, run.results_of(provider.name))
        settings = {each.label("setting"): each for each in results if each.label("factor") == factor}
        settings = dict(sorted(settings.items()))
        rows += [[provider.label, setting, *each.cells(RATES)] for setting, each in settings.items()]
        if sum(bool(each.rate(RATES[0]).trials) for each in settings.values()) > 1:
            notes.append(f"{provider.label}: {_difference(settings)}.")
    columns = ["provider", factor, "verdict", "called", "with the right arguments", *COST_COLUMNS]
    return Table(f"Call rate against {factor}", " ".join(notes), columns, rows)


def _difference(settings: dict[str, Measured]) -> str:
    intervals = sorted((interval(each.rate(RATES[0])), setting) for setting, each in settings.items())
    gaps = [
        f"more calls with {better} than with {worse}"
        for ((_, high), worse), ((low, _), better) in combinations(intervals, 2)
        if high < low
    ]
    return "; ".join(gaps) or "the sample shows no difference in the call rate, but it may be too small"
