"""The answer that every report format opens with."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from protoprobe.report.entries import Entry, entries_of
from protoprobe.report.marks import Tone
from protoprobe.runs.conclusion import Conclusion, conclude, counted
from protoprobe.runs.decision import Decision, Kind, Status
from protoprobe.runs.model import ProviderInfo, Result, Run

SIMULATED = "A simulated provider stands in for a real one, and says nothing about any vendor."
PARTIAL = "This run is partial: it was stopped before its end, so some probes have no result."
REPLAYED = "This report shows replayed answers: they are from a recording, and may no longer hold."
MAX_NAMED = 3

_TONES = {Status.FAILED: Tone.BAD, Status.NOT_VERIFIED: Tone.DOUBT, Status.VERIFIED: Tone.GOOD}
_TITLES = {Status.FAILED: "Not safe", Status.NOT_VERIFIED: "Not verified", Status.VERIFIED: "No fault found"}


@dataclass(frozen=True)
class Answer:
    tone: Tone
    title: str
    why: str


@dataclass(frozen=True)
class Standing:
    """How one provider did."""

    provider: ProviderInfo
    answer: Answer
    results: list[Result]
    entries: list[Entry]
    decision: Decision | None = None
    is_traffic: bool = False  # Its results are rules that recorded traffic broke, and not probes.

    @property
    def notes(self) -> list[str]:
        return self.decision.notes if self.decision else []

    @property
    def is_baseline(self) -> bool:
        return self.answer.tone is Tone.NEUTRAL


def standings(run: Run, traffic: Mapping[str, Conclusion] | None = None) -> list[Standing]:
    return [_standing(run, provider, (traffic or {}).get(provider.name)) for provider in run.providers]


def headline(providers: list[Standing]) -> Answer:
    """The worst of the answers. A baseline is not on trial."""
    judged = [each for each in providers if not each.is_baseline]
    if not judged:
        return Answer(Tone.DOUBT, _TITLES[Status.NOT_VERIFIED], "The run holds no provider and no result.")
    worst = worst_first(judged)[0].answer
    baseline = _against(judged, providers)
    if len(judged) == 1:
        against = f", against {baseline}" if baseline else ""
        return Answer(worst.tone, worst.title, f"{judged[0].provider.label}{against}: {worst.why}")
    names: dict[str, list[str]] = {worst.title: []}
    for each in judged:
        names.setdefault(each.answer.title, []).append(each.provider.label)
    title = worst.title
    if len(names) > 1:
        title += f": {len(names[title])} of {len(judged)} providers"
    else:
        names = {f"All {len(judged)} providers": names[title]}
    names |= {"Baseline": [baseline]} if baseline else {}
    why = " ".join(f"{words}: {_listed(those)}." for words, those in names.items())
    return Answer(worst.tone, title, why)


def worst_first(providers: list[Standing]) -> list[Standing]:
    return sorted(providers, key=lambda each: (each.is_baseline, list(Tone).index(each.answer.tone)))


def caveats(run: Run, providers: list[Standing]) -> list[str]:
    """What a reader must know before trusting the answer."""
    stopped = [
        f"{each.provider.label} was not verified in full: {each.provider.outage}"
        for each in providers
        if each.provider.outage and each.provider.outage not in each.answer.why and not run.partial
    ]
    simulated = any(provider.simulated for provider in run.providers)
    return (
        [PARTIAL] * run.partial
        + stopped[:MAX_NAMED]
        + [REPLAYED] * bool(run.replay_of)
        + [SIMULATED] * simulated
    )


def _standing(run: Run, provider: ProviderInfo, traffic: Conclusion | None) -> Standing:
    results = run.results_of(provider.name)
    decision = run.gate.decision_for(provider.name) if run.gate else None
    if decision:
        answer = _decided(decision)
    elif run.gate and any(other.baseline == provider.name for other in run.gate.decisions):
        answer = Answer(Tone.NEUTRAL, "Baseline", conclude(run, provider).sentence)
    else:
        answer = _answer(traffic or conclude(run, provider))
    entries = entries_of(results, decision, is_traffic=traffic is not None)
    return Standing(provider, answer, results, entries, decision, traffic is not None)


def _answer(conclusion: Conclusion) -> Answer:
    title = _TITLES[conclusion.status]
    return Answer(_TONES[conclusion.status], title, conclusion.sentence.removeprefix(f"{title.lower()}: "))


def _decided(decision: Decision) -> Answer:
    """The gate's sentence, with a count in place of its list of what blocks, since the entries name those."""
    title, _, why = decision.sentence.partition(": ")
    if blocking := Counter(change.kind for change in decision.changes if change.kind.blocks):
        counts = (
            counted(n, "unmet requirement" if kind is Kind.REQUIRED else kind) for kind, n in blocking.items()
        )
        why = ", ".join(counts) + "".join(why.partition("; ")[1:])
    return Answer(_TONES[decision.status], title.capitalize(), why)


def _against(judged: list[Standing], providers: list[Standing]) -> str:
    labels = {each.provider.name: each.provider.label for each in providers}
    baselines = dict.fromkeys(each.decision.baseline for each in judged if each.decision)
    return _listed([labels.get(name, name) for name in baselines if name])


def _listed(names: list[str]) -> str:
    rest = len(names) - MAX_NAMED
    return ", ".join(names[:MAX_NAMED]) + (f" and {counted(rest, 'other')}" if rest > 0 else "")
