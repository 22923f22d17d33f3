"""The answer that every report format opens with."""

from collections import Counter
from dataclasses import dataclass

from protoprobe.report.marks import Tone
from protoprobe.runs.conclusion import Fault, Status, conclude, counted, faults
from protoprobe.runs.model import ProviderInfo, Result, Run

SIMULATED = "A simulated provider stands in for a real one, and says nothing about any vendor."
PARTIAL = "This run is partial: it was stopped before its end, so some probes have no result."

_WORDING = {
    Status.FAILED: (Tone.BAD, "Not safe"),
    Status.NOT_VERIFIED: (Tone.DOUBT, "Not verified"),
    Status.VERIFIED: (Tone.GOOD, "No fault found"),
}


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
    faults: list[Fault]


def standings(run: Run) -> list[Standing]:
    return [_standing(run, provider) for provider in run.providers]


def headline(providers: list[Standing]) -> Answer:
    """The worst of the providers' answers."""
    if not providers:
        return Answer(*_WORDING[Status.NOT_VERIFIED], "The run holds no provider and no result.")
    worst = min((each.answer for each in providers), key=lambda answer: list(Tone).index(answer.tone))
    if len(providers) == 1:
        return Answer(worst.tone, worst.title, f"{providers[0].provider.label}: {worst.why}")
    titles = Counter(each.answer.title.lower() for each in providers)
    tally = ", ".join(f"{number} {title}" for title, number in titles.items())
    return Answer(worst.tone, worst.title, f"Of {counted(len(providers), 'provider')}: {tally}")


def caveats(run: Run) -> list[str]:
    simulated = any(provider.simulated for provider in run.providers)
    return [PARTIAL] * run.partial + [SIMULATED] * simulated


def _standing(run: Run, provider: ProviderInfo) -> Standing:
    conclusion, results = conclude(run, provider), run.results_of(provider.name)
    tone, title = _WORDING[conclusion.status]
    why = conclusion.sentence.removeprefix(f"{title.lower()}: ")
    return Standing(provider, Answer(tone, title, why), results, faults(results))
