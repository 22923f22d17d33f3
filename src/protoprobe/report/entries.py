"""What a report lists under a provider: each change from the baseline, and each distinct fault."""

from dataclasses import dataclass, field, replace

from protoprobe.core.findings import Finding, Level
from protoprobe.gate.statistics import describe_rate
from protoprobe.report.advice import advice_for
from protoprobe.report.marks import Tone, tone_of
from protoprobe.report.tables import clients
from protoprobe.runs.conclusion import Fault, counted, faults
from protoprobe.runs.decision import Change, Decision, Kind
from protoprobe.runs.model import Result
from protoprobe.runs.rates import Rate

# The facts that are a provider's own words, as opposed to sentences.
QUOTED = ("Received", "Expected")

KIND_TONES = {
    Kind.REGRESSION: Tone.BAD,
    Kind.FAULT: Tone.BAD,
    Kind.REQUIRED: Tone.BAD,
    Kind.UNVERIFIED: Tone.DOUBT,
    Kind.FIXED: Tone.GOOD,
}


@dataclass(frozen=True)
class Entry:
    tone: Tone
    label: str  # A finding's level, or a kind of change.
    title: str
    results: list[Result]  # Where it shows.
    count: str
    facts: dict[str, str] = field(default_factory=dict)
    example: Finding | None = None  # From the first of the results.

    @property
    def is_urgent(self) -> bool:
        return self.tone in (Tone.BAD, Tone.DOUBT)


def entries_of(results: list[Result], decision: Decision | None, *, is_traffic: bool) -> list[Entry]:
    """The most pressing first."""
    by_probe = {result.probe: result for result in results}
    changes = [_of_change(change, by_probe) for change in (decision.changes if decision else [])]
    told = {(e.example.rule, e.example.level) for e in changes if e.example}
    entries = [_of_fault(f) for f in faults(results) if (f.example.rule, f.example.level) not in told]
    if is_traffic:
        entries = [
            replace(entry, count=str(entry.results[0].measures.get("exchanges", ""))) for entry in entries
        ]
    return sorted([*changes, *entries], key=lambda entry: list(Tone).index(entry.tone))


def facts_of(finding: Finding, results: list[Result]) -> dict[str, str]:
    rate = sum((result.rate_of(finding.rule) for result in results if result.repeats), Rate())
    facts = {
        "Received": finding.received or finding.message,
        "Expected": finding.expected,
        "How often": rate.trials and f"{describe_rate(rate)} of the trials, with its 95% interval.",
        "Breaks": finding.breaks,
        **clients.facts(finding, results[0]),
        "What to do": advice_for(finding.rule),
    }
    return {name: fact for name, fact in facts.items() if fact}


def _of_fault(fault: Fault) -> Entry:
    finding, results = fault.example, fault.results
    tone, count = tone_of(finding.level) or Tone.NEUTRAL, counted(len(results), "probe")
    return Entry(
        tone, finding.level, finding.requirement, results, count, facts_of(finding, results), finding
    )


def _of_change(change: Change, by_probe: dict[str, Result]) -> Entry:
    results = [by_probe[probe] for probe in change.probes if probe in by_probe]
    tone = KIND_TONES.get(change.kind, Tone.WARN)
    own = (
        f for f in faults(results) if f.example.rule == change.subject and f.example.level is not Level.NOTE
    )
    if change.kind is not Kind.FIXED and (fault := next(own, None)):
        entry = _of_fault(fault)
        facts = {"Why": why} if (why := _explanation(change, results)) else {}
        return replace(entry, tone=tone, label=change.kind, facts=facts | entry.facts)
    count = counted(len(change.probes), "probe") if change.probes else ""
    title = change.message if change.subject in change.message else f"`{change.subject}`: {change.message}"
    entry = Entry(tone, change.kind, title, results, count)
    return (
        replace(entry, facts={"What to do": advice_for(f"gate:{change.subject}")})
        if entry.is_urgent
        else entry
    )


def _explanation(change: Change, results: list[Result]) -> str:
    """What the gate says beyond quoting the finding, which the entry shows anyway."""
    quoted = (f.message for result in results for f in result.findings if change.message.endswith(f.message))
    return change.message.removesuffix(max(quoted, key=len, default="")).rstrip(": ")
