"""summary.md: the answer, short enough for a comment on a pull request."""

from collections.abc import Iterator

from protoprobe.core.findings import Level, Verdict
from protoprobe.gate.statistics import describe_rate
from protoprobe.report.answer import Standing, caveats, headline, standings, worst_first
from protoprobe.report.clipping import worst_rows
from protoprobe.report.entries import QUOTED, Entry
from protoprobe.report.markdown_text import code, prose, table
from protoprobe.report.marks import SIGNS
from protoprobe.report.tables import Table, tables_of
from protoprobe.report.terminal import drift_text, hidden_drop
from protoprobe.runs.conclusion import counted
from protoprobe.runs.decision import Decision
from protoprobe.runs.model import Run

MAX_BYTES = 60_000  # GitHub takes a comment of 65,536 characters.
MAX_PROVIDERS, MAX_ROWS, MAX_COLUMNS = 20, 20, 12
MAX_ENTRIES = 60  # Shared between the providers.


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
    yield f"## {SIGNS[answer.tone]} protoprobe: {prose(answer.title.lower())}"
    yield f"**Why:** {prose(answer.why)}"
    yield from (f"> **Note:** {prose(caveat)}" for caveat in caveats(run, providers))
    if providers:
        yield _scoreboard(providers[:MAX_PROVIDERS])
    yield from _more(len(providers) - MAX_PROVIDERS, "provider")
    shown = worst_first(providers)[:MAX_PROVIDERS]
    for standing in shown:
        yield from _entries(standing, MAX_ENTRIES // len(shown), is_alone=not shown[1:])
    for standing in shown:
        if standing.decision:
            yield from map(_folded, _comparisons(standing.decision, standing.provider.label))
    yield from map(_folded, tables_of(run))


def _scoreboard(providers: list[Standing]) -> str:
    rows = [
        [
            prose(each.provider.label),
            f"{SIGNS[each.answer.tone]} **{prose(each.answer.title)}**",
            *(f"{sum(result.verdict is verdict for result in each.results):,}" for verdict in Verdict),
        ]
        for each in providers
    ]
    return table(["Provider", "Answer", *Verdict], rows)


def _entries(standing: Standing, room: int, *, is_alone: bool) -> Iterator[str]:
    entries = [entry for entry in standing.entries if entry.label != Level.NOTE]
    if not is_alone:
        yield f"### {SIGNS[standing.answer.tone]} {prose(standing.provider.label)}"
        yield f"**{prose(standing.answer.title)}:** {prose(standing.answer.why)}"
    yield from (f"**Note:** {prose(note)}" for note in standing.notes)
    yield from (_entry(entry, is_brief=standing.is_baseline) for entry in entries[:room])
    yield from _more(len(entries) - room, "finding")


def _entry(entry: Entry, *, is_brief: bool) -> str:
    """A line, and for what needs action, its facts."""
    subject = f" {code(entry.example.rule)}" if entry.example else ""
    count = f" ({prose(entry.count)})" if entry.count else ""
    lines = [f"- {SIGNS[entry.tone]} **{entry.label}**{subject}{count}: {prose(entry.title)}"]
    if entry.is_urgent and not is_brief:
        lines += [
            f"  - {name}: {code(fact) if name in QUOTED else prose(fact)}"
            for name, fact in entry.facts.items()
        ]
    elif "Why" in entry.facts:
        lines.append(f"  - Why: {prose(entry.facts['Why'])}")
    return "\n".join(lines)


def _comparisons(decision: Decision, label: str) -> Iterator[Table]:
    rates = [
        [
            change.name,
            describe_rate(change.baseline),
            describe_rate(change.candidate),
            "regression" if change.regressed else hidden_drop(change),
        ]
        for change in decision.rates
    ]
    if rates:
        columns = ["Rate", "Baseline", "Candidate", "Judgement"]
        yield Table(f"Rates of {label}", "Each rate is followed by its 95% interval.", columns, rates)
    if drift := [[drift_text(each)] for each in decision.drift]:
        yield Table(f"Drift of {label}", "Response fields that differ from the baseline's.", ["Field"], drift)


def _folded(source: Table) -> str:
    rows = worst_rows(source.rows, MAX_ROWS)
    body = table(
        [prose(column) for column in source.columns[:MAX_COLUMNS]],
        [[prose(cell) for cell in row[:MAX_COLUMNS]] for row in rows],
    )
    parts = [
        f"#### {prose(source.title)}",
        "<details><summary>Show the table</summary>",
        f"Note: {prose(source.note)}",
        body,
        *_more(len(source.rows) - MAX_ROWS, "row"),
        *_more(len(source.columns) - MAX_COLUMNS, "column"),
        "</details>",
    ]
    return "\n\n".join(parts)


def _more(number: int, noun: str) -> list[str]:
    return [f"{counted(number, f'more {noun}')} not shown."] if number > 0 else []
