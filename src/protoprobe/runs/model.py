"""The contents of run.json. Stored runs outlive releases, so a new field needs a default."""

from collections import Counter

from msgspec import Struct

from protoprobe.core.findings import Finding, Verdict
from protoprobe.core.jsontext import JsonObject
from protoprobe.runs.clients import Outcomes, Survival
from protoprobe.runs.decision import Gate
from protoprobe.runs.rates import Rate, Rates

FORMAT = 1


class Probe(Struct, frozen=True, kw_only=True):
    """One variant of one probe function."""

    name: str
    area: str
    variant: str
    requirement: str = ""
    parameters: str = ""
    basic: bool = False

    @property
    def id(self) -> str:
        return f"{self.name}[{'-'.join(filter(None, (self.parameters, self.variant)))}]"


class Trial(Struct, kw_only=True):
    """One of the times that a probe ran."""

    verdict: Verdict
    rules: dict[str, str | None] = {}  # Each rule that it broke, with the exchange that shows it.
    seconds: float = 0
    measures: dict[str, float | str] = {}


class Result(Struct, kw_only=True):
    """One probe on one provider, over all its trials."""

    probe: str
    provider: str
    verdict: Verdict
    findings: list[Finding]
    area: str = ""
    requirement: str = ""
    basic: bool = False
    reason: str = ""  # Why the verdict is neither pass nor fail.
    crashed: bool = False  # The probe, a fixture or a rule raised, which says nothing about the provider.
    exchanges: list[str] = []
    seconds: float = 0
    measures: dict[str, float | str] = {}  # Over several trials: the median, or the commonest text.
    rates: Rates = {}
    repeats: list[Trial] = []  # Empty when the probe ran once; `trials` covers both cases.
    retries: int = 0  # Trials run again because the baseline passed where they verified nothing.
    # How often a fault that the baseline shows only in other probes came back when tried again.
    rechecks: dict[str, Rate] = {}
    fields: list[int] = []  # Positions in the provider's `fields`.
    clients: Outcomes = {}  # What client libraries made of the exchanges that the findings cite.

    @property
    def trials(self) -> list[Trial]:
        if self.repeats:
            return self.repeats
        rules = {finding.rule: finding.exchange for finding in reversed(self.findings)}
        return [Trial(verdict=self.verdict, rules=rules, seconds=self.seconds, measures=self.measures)]

    @property
    def tally(self) -> Counter[Verdict]:
        return Counter(trial.verdict for trial in self.trials)

    @property
    def name(self) -> str:
        """The probe's id without its parameters and variant."""
        return self.probe.partition("[")[0]

    def rate_of(self, rule: str) -> Rate:
        """In how many trials `rule` was broken, of those that reached the provider."""
        reached = [t for t in self.trials if t.verdict is not Verdict.UNREACHABLE or rule in t.rules]
        return Rate(sum(rule in trial.rules for trial in reached), len(reached))


class ProviderInfo(Struct, kw_only=True):
    name: str
    dialect: str = ""
    model: str | None = None
    url: str = ""
    simulated: bool = False
    outage: str | None = None
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    settings: JsonObject = {}  # What shaped its requests, once the first request had settled them.
    fields: list[str] = []  # "PATH TYPE" for each field seen in a response.
    clients: list[Survival] | None = None  # None unless its responses were fed to client libraries.

    @property
    def label(self) -> str:
        return f"{self.name} (simulated)" if self.simulated else self.name


class Run(Struct, kw_only=True):
    format: int
    results: list[Result]
    providers: list[ProviderInfo] = []
    started: str = ""
    seconds: float = 0
    version: str = ""
    partial: bool = False  # Some selected probe has no result.
    repeat: int = 1
    replay_of: str | None = None
    rules: list[str] = []  # Every rule that was in force.
    gate: Gate | None = None  # With a baseline or a policy.

    def results_of(self, provider: str) -> list[Result]:
        return [result for result in self.results if result.provider == provider]
