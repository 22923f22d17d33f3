"""The contents of run.json. Stored runs outlive releases, so a new field needs a default."""

from msgspec import Struct

from protoprobe.core.findings import Finding, Verdict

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


class Result(Struct, kw_only=True):
    probe: str
    provider: str
    verdict: Verdict
    findings: list[Finding]
    area: str = ""
    requirement: str = ""
    basic: bool = False
    reason: str = ""  # Why the verdict is neither pass nor fail.
    exchanges: list[str] = []
    seconds: float = 0
    measures: dict[str, float | str] = {}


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

    def results_of(self, provider: str) -> list[Result]:
        return [result for result in self.results if result.provider == provider]
