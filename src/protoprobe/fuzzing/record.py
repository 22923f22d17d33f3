"""What a fuzzing run keeps in its result's measures, for the reports and the saved files."""

import re
from collections.abc import Iterator, Mapping

import msgspec
from msgspec import Struct

from protoprobe.core.findings import Finding
from protoprobe.core.jsontext import JsonObject
from protoprobe.runs.model import ProviderInfo, Run
from protoprobe.runs.rates import Rate

AREA = "fuzz"
FOLDER = "fuzz"
FEW = 6
_KEY = "cause "

Measures = Mapping[str, float | str]


class Discovery(Struct, kw_only=True):
    """One cause of failures, or of refusals."""

    id: str  # The same for the same request.
    findings: list[Finding]
    needs: list[str]
    modes: list[str]
    resent: Rate
    met: Rate
    is_minimal: bool
    is_refusal: bool
    scenario: JsonObject

    @property
    def trigger(self) -> str:
        # Until a request is shrunk, a list of its traits would blame the innocent ones too.
        needs = (
            ", ".join(self.needs)
            if self.is_minimal or 0 < len(self.needs) <= FEW
            else "something not yet isolated"
        )
        return f"{needs or 'any request'} ({', '.join(self.modes)})"

    @property
    def recurrence(self) -> str:
        hits, trials = self.resent.hits, self.resent.trials
        resent = f"{hits} of {trials} resends" if trials else "not resent"
        return resent + (
            f", and {self.met.hits} of {self.met.trials} like requests" if self.met.trials else ""
        )

    def stem(self, provider: str) -> str:
        """The name of its files. It also goes into the id of the probe that reruns it."""
        label = re.sub(r"\W+", "_", provider, flags=re.ASCII).strip("_")[:40]
        return re.sub(r"[^\w-]+", "_", f"{label}-{self.findings[0].rule}-{self.id}", flags=re.ASCII)


def as_measures(discoveries: list[Discovery]) -> dict[str, str]:
    return {f"{_KEY}{n}": msgspec.json.encode(each).decode() for n, each in enumerate(discoveries, 1)}


def campaigns(run: Run) -> Iterator[tuple[ProviderInfo, Measures]]:
    for provider in run.providers:
        trials = (
            trial
            for result in run.results_of(provider.name)
            if result.area == AREA
            for trial in result.trials
        )
        yield from ((provider, trial.measures) for trial in trials if "seed" in trial.measures)


def discoveries(run: Run) -> list[tuple[ProviderInfo, Measures, Discovery]]:
    """Each once, however many repeats found it."""
    found: dict[tuple[str, ...], tuple[ProviderInfo, Measures, Discovery]] = {}
    for provider, measures in campaigns(run):
        for text in (str(value) for name, value in measures.items() if name.startswith(_KEY)):
            each = msgspec.json.decode(text, type=Discovery)
            found.setdefault((provider.name, each.findings[0].rule, *each.needs), (provider, measures, each))
    return list(found.values())
