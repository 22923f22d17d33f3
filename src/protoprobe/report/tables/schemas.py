"""What each provider does with each schema keyword, and with depth."""

from collections import defaultdict

from protoprobe.core.findings import Verdict
from protoprobe.report.tables import Table
from protoprobe.runs.model import Result, Run

# Where the variants differ, the worse outcome is the one to plan for.
_WORST_FIRST = ["dropped", "ignored", "refused", "no strict mode", "enforced", "not shown"]


def tables(run: Run) -> list[Table]:
    columns = [provider.label for provider in run.providers]
    keywords = Table(
        "Schema keywords",
        "The prompt asks for a value that breaks the keyword. Enforced: the value kept it all the same. "
        "Ignored: accepted, then broken. Dropped: removed before the model saw it. Refused: a clear 4xx. "
        "Not shown: the model did not put it to the test.",
        ["keyword", "in", *columns],
        [[*key, *map(_outcome, cells)] for key, cells in _grid(run, "keyword").items()],
    )
    depths = Table(
        "Schema depth",
        "A strict schema nested to each depth, and the time that the slower variant took.",
        ["depth", "in", *columns],
        [[*key, *map(_latency, cells)] for key, cells in _grid(run, "depth").items()],
    )
    return [keywords, depths]


def _grid(run: Run, measure: str) -> dict[tuple[str, str], list[list[Result]]]:
    """For each value of `measure` and each target, the results of each provider."""
    positions = {provider.name: position for position, provider in enumerate(run.providers)}
    grid: dict[tuple[str, str], list[list[Result]]] = defaultdict(lambda: [[] for _ in positions])
    for result in run.results:
        if result.area == "schemas" and measure in result.measures:
            value = result.measures[measure]
            key = (value if isinstance(value, str) else f"{value:g}", str(result.measures["target"]))
            grid[key][positions[result.provider]].append(result)
    return grid


def _outcome(results: list[Result]) -> str:
    return min((str(result.measures["outcome"]) for result in results), key=_WORST_FIRST.index, default="")


def _latency(results: list[Result]) -> str:
    if not results:
        return ""
    worst = next((result.verdict for result in results if result.verdict is not Verdict.PASS), Verdict.PASS)
    return f"{worst}, {max(float(result.measures.get('seconds', 0)) for result in results):.2f} s"
