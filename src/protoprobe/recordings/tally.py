"""What a check adds up to. Its size depends on the providers and the rules, not on the traffic."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from protoprobe.core.exchange import Exchange
from protoprobe.core.findings import Finding, Level
from protoprobe.core.reading import Reading
from protoprobe.recordings.entries import Gap, Skipped
from protoprobe.runs.conclusion import Conclusion, Status, counted

# Past this many, as when a log names a provider for each customer, the rest share one row.
MOST_PROVIDERS = 500
OTHER_PROVIDERS = "(other providers)"


@dataclass(slots=True)
class Breach:
    """One rule broken by one provider: how often, and the first example."""

    example: Finding
    place: str
    exchange: Exchange | None
    count: int = 0


@dataclass(slots=True)
class ProviderTally:
    name: str
    dialect: str
    judged: int = 0
    faulty: int = 0
    http_errors: int = 0
    breaches: dict[str, Breach] = field(default_factory=dict)

    def ranked(self) -> list[Breach]:
        """Errors first, and then the most frequent."""
        return sorted(self.breaches.values(), key=lambda b: (list(Level).index(b.example.level), -b.count))

    @property
    def conclusion(self) -> Conclusion:
        if self.faulty:
            return Conclusion(Status.FAILED, f"errors in {self.rate(self.faulty)} exchanges")
        return _all_clear(self.judged, self.http_errors)

    def rate(self, count: int) -> str:
        share = count / self.judged
        percent = "<0.1%" if 0 < share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"
        return f"{count:,} of {self.judged:,} ({percent})"


@dataclass
class Tally:
    harmless_gaps: Collection[Gap]
    keeps_exchanges: bool = False
    providers: dict[tuple[str, str], ProviderTally] = field(default_factory=dict)
    gaps: Counter[Gap] = field(default_factory=Counter)
    first_gaps: dict[Gap, Skipped] = field(default_factory=dict)
    barren_files: list[str] = field(default_factory=list)
    judged: int = 0
    faulty: int = 0
    is_partial: bool = False

    def add(self, place: str, seen: Reading) -> None:
        exchange, findings = seen.exchange, seen.reply.findings
        key = exchange.provider, exchange.dialect
        if key not in self.providers and len(self.providers) >= MOST_PROVIDERS:
            key = OTHER_PROVIDERS, exchange.dialect
        provider = self.providers.get(key) or self.providers.setdefault(key, ProviderTally(*key))
        is_faulty = any(finding.level is Level.ERROR for finding in findings)
        self.judged += 1
        self.faulty += is_faulty
        provider.judged += 1
        provider.faulty += is_faulty
        provider.http_errors += not exchange.succeeded
        for finding in findings:
            if finding.rule not in provider.breaches:
                provider.breaches[finding.rule] = Breach(
                    finding, place, exchange if self.keeps_exchanges else None
                )
            provider.breaches[finding.rule].count += 1

    def skip(self, entry: Skipped) -> None:
        self.gaps[entry.gap] += 1
        self.first_gaps.setdefault(entry.gap, entry)

    def ranked(self) -> list[ProviderTally]:
        return [self.providers[key] for key in sorted(self.providers)]

    @property
    def doubts(self) -> list[str]:
        """What stands between this check and a clean bill."""
        doubts = [f"{count:,} {gap}" for gap, count in self.gaps.items() if gap not in self.harmless_gaps]
        if barren := self.barren_files:
            others = f" and {counted(len(barren) - 1, 'other file')}" if barren[1:] else ""
            doubts.append(f"nothing to judge in {barren[0]}{others}")
        return [*doubts, "stopped before the end"] if self.is_partial else doubts

    @property
    def conclusion(self) -> Conclusion:
        judged, doubts = counted(self.judged, "exchange"), ", ".join(self.doubts)
        if self.faulty:
            rest = f"; not judged: {doubts}" if doubts else ""
            return Conclusion(Status.FAILED, f"errors in {self.faulty:,} of {judged}{rest}")
        if doubts:
            rest = f"; no error in the {judged} judged" if self.judged else ""
            return Conclusion(Status.NOT_VERIFIED, f"not verified: {doubts}{rest}")
        return _all_clear(self.judged, sum(provider.http_errors for provider in self.providers.values()))


def _all_clear(judged: int, http_errors: int) -> Conclusion:
    share = "all" if http_errors == judged else f"{http_errors:,}"
    refused = f", {share} of them a 4xx or 5xx" if http_errors else ""
    return Conclusion(Status.VERIFIED, f"no error in {counted(judged, 'exchange')}{refused}")
