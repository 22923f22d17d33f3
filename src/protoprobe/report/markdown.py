"""summary.md: the answer, short enough for a comment on a pull request."""

from collections.abc import Iterator

from protoprobe.core.findings import Level, Verdict
from protoprobe.report.advice import advice_for
from protoprobe.report.answer import Standing, caveats, headline, standings
from protoprobe.report.clipping import worst_rows
from protoprobe.report.markdown_text import code, prose, table
from protoprobe.report.marks import SIGNS
from protoprobe.report.tables import Table, tables_of
from protoprobe.runs.conclusion import Fault, counted
from protoprobe.runs.model import Run

MAX_BYTES = 60_000  # GitHub takes a comment of 65,536 characters.
MAX_PROVIDERS, MAX_FAULTS, MAX_ROWS, MAX_COLUMNS = 20, 10, 20, 12


def render_markdown(run: Run) -> str:
    kept, room, is_complete = [], MAX_BYTES - 100, True
    for block in _blocks(run):
        size = len(block.encode()) + 2
        if size > room:
            is_complete = False
            break
        kept.append(block)
        room -= size
    ending = "The evidence is" if is_complete else "This summary is cut short. The rest is"
    return "\n\n".join([*kept, f"{ending} in `report.html`.\n"])


def _blocks(run: Run) -> Iterator[str]:
    """The most important first, since the end may be cut off."""
    providers = standings(run)
    answer = headline(providers)
    yield f"## {SIGNS[answer.tone]} protoprobe: {answer.title.lower()}"
    yield f"**Why:** {prose(answer.why)}"
    yield from (f"> {caveat}" for caveat in caveats(run))
    if providers:
        yield _scoreboard(providers[:MAX_PROVIDERS])
    yield from _more(len(providers) - MAX_PROVIDERS, "provider")
    for standing in providers[:MAX_PROVIDERS]:
        yield from _faults(standing)
    yield from map(_folded, tables_of(run))


def _scoreboard(providers: list[Standing]) -> str:
    rows = [
        [
            prose(each.provider.label),
            f"{SIGNS[each.answer.tone]} **{each.answer.title}**",
            *(f"{sum(result.verdict is verdict for result in each.results):,}" for verdict in Verdict),
        ]
        for each in providers
    ]
    return table(["Provider", "Answer", *Verdict], rows)


def _faults(standing: Standing) -> Iterator[str]:
    shown = [fault for fault in standing.faults if fault.example.level is not Level.NOTE]
    yield f"### {SIGNS[standing.answer.tone]} {prose(standing.provider.label)}"
    yield f"**{standing.answer.title}:** {prose(standing.answer.why)}"
    if shown:
        yield "\n".join(map(_fault, shown[:MAX_FAULTS]))
    yield from _more(len(shown) - MAX_FAULTS, "fault")


def _fault(fault: Fault) -> str:
    finding = fault.example
    count = counted(len(fault.results), "probe")
    lines = [
        f"- **{finding.level}** {code(finding.rule)}, in {count}. {prose(finding.requirement)}".rstrip(),
        f"  - Seen: {code(finding.message)}",
        *[f"  - Breaks: {prose(finding.breaks)}"] * bool(finding.breaks),
        f"  - What to do: {advice_for(finding.rule)}",
    ]
    return "\n".join(lines)


def _folded(source: Table) -> str:
    rows = worst_rows(source.rows, MAX_ROWS)
    body = table(
        [prose(column) for column in source.columns[:MAX_COLUMNS]],
        [[prose(cell) for cell in row[:MAX_COLUMNS]] for row in rows],
    )
    parts = [
        f"#### {prose(source.title)}",
        "<details><summary>Show the table</summary>",
        f"Key: {prose(source.note)}",
        body,
        *_more(len(source.rows) - MAX_ROWS, "row"),
        *_more(len(source.columns) - MAX_COLUMNS, "column"),
        "</details>",
    ]
    return "\n\n".join(parts)


def _more(number: int, noun: str) -> list[str]:
    return [f"{counted(number, f'more {noun}')} not shown."] if number > 0 else []
