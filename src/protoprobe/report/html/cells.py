"""The cells of the matrix, and which of them a large run has room for."""

from dataclasses import dataclass
from urllib.parse import quote

from protoprobe.core.findings import Finding, Level, Verdict
from protoprobe.report.answer import Standing
from protoprobe.report.clipping import clip
from protoprobe.report.marks import Tone, tone_of
from protoprobe.runs.decision import Kind
from protoprobe.runs.model import Result

MAX_CELLS = 5000

_WORST_FIRST = [Verdict.FAIL, Verdict.UNREACHABLE, Verdict.UNSUPPORTED, Verdict.INCONCLUSIVE, Verdict.PASS]


@dataclass(slots=True)
class Cell:
    result: Result
    key: str  # Of its details in the page's archive.
    # The findings that the overview quotes from this cell.
    examples: list[Finding]
    change: Kind | None

    @property
    def has_warning(self) -> bool:
        return any(finding.level is Level.WARNING for finding in self.result.findings)

    @property
    def tone(self) -> Tone:
        if self.result.verdict is Verdict.PASS and self.has_warning:
            return Tone.WARN
        return tone_of(self.result.verdict) or Tone.NEUTRAL

    @property
    def share(self) -> str:
        """In how many trials the verdict was this one, unless in all."""
        alike = sum(trial.verdict is self.result.verdict for trial in self.result.repeats)
        return f"{alike}/{len(self.result.repeats)}" if alike < len(self.result.repeats) else ""

    @property
    def words(self) -> str:
        return "pass with a warning" if self.tone is Tone.WARN else self.result.verdict.value


Cells = dict[tuple[str, str], Cell]  # By probe and provider, the most telling first.


def choose_cells(providers: list[Standing]) -> Cells:
    """Whole rows are kept or left out, so that a gap in a row always means that the probe did not run."""
    examples: dict[tuple[str, str], list[Finding]] = {}
    changes: dict[tuple[str, str], Kind] = {}
    for standing in providers:
        for entry in standing.entries:
            if entry.results:
                quoted = examples.setdefault(place_of(entry.results[0]), [])
                quoted += [entry.example] if entry.example else []
        for change in standing.decision.changes if standing.decision else []:
            for probe in change.probes:
                changes.setdefault((probe, standing.provider.name), change.kind)
    ranked = sorted(
        (result for standing in providers for result in standing.results),
        key=lambda r: (place_of(r) not in examples, _WORST_FIRST.index(r.verdict), not r.findings),
    )
    probes: set[str] = set()
    cells: Cells = {}
    for result in ranked:
        if len(probes) * len(providers) < MAX_CELLS:
            probes.add(result.probe)
        if result.probe in probes and (place := place_of(result)) not in cells:
            cells[place] = Cell(result, f"c{len(cells)}", examples.get(place, []), changes.get(place))
    return cells


def place_of(result: Result) -> tuple[str, str]:
    return result.probe, result.provider


def link_to(result: Result) -> str:
    """By name and not by position, so that a link still works when the report is rebuilt."""
    return "#" + "/".join(
        quote(clip(part, 200), ":[]", errors="backslashreplace") for part in place_of(result)
    )
