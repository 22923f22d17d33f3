"""Which provider each of several runs' providers is held to."""

from dataclasses import dataclass

from msgspec.structs import replace

from protoprobe.core.errors import UsageError
from protoprobe.core.suggest import did_you_mean
from protoprobe.gate.decide import compare
from protoprobe.gate.policy import Policy
from protoprobe.report.merging import Source
from protoprobe.runs.decision import Decision, Gate, worst


@dataclass(frozen=True)
class _Member:
    source: Source
    name: str  # In its own run, which is the name that a waiver knows.


def gate_among(sources: list[Source], chosen: str | None, policy: Policy) -> Gate:
    """Hold each provider to the chosen one; failing that, to its namesake in the first run, or to the first."""
    members = {shown: _Member(source, name) for source in sources for name, shown in source.names.items()}
    first = _named(chosen, members) if chosen is not None else next(iter(sources[0].names.values()), None)
    if first is None or len(members) < 2:
        raise UsageError("there is no pair of providers to compare")
    namesakes = sources[0].names if chosen is None else {}
    baselines = {
        shown: first if member.source is sources[0] else namesakes.get(member.name, first)
        for shown, member in members.items()
    }
    decisions = [
        replace(_decide(members[baseline], members[shown], policy), provider=shown, baseline=baseline)
        for shown, baseline in baselines.items()
        if shown not in baselines.values()
    ]
    return Gate(status=worst(decision.status for decision in decisions), decisions=decisions)


def _named(chosen: str, members: dict[str, _Member]) -> str:
    """A provider by the name that the report shows, or by its run."""
    if chosen in members:
        return chosen
    for shown, member in members.items():
        if chosen.rstrip("/") in (str(member.source.path), member.source.title):
            return shown
    raise UsageError(f"--baseline: no provider or run is named {chosen!r}. {did_you_mean(chosen, members)}")


def _decide(baseline: _Member, candidate: _Member, policy: Policy) -> Decision:
    run = candidate.source.run
    alone = replace(run, providers=[each for each in run.providers if each.name == candidate.name])
    return compare(baseline.source.run, alone, policy, baseline_provider=baseline.name).decisions[0]
