"""Counts of what a model does, as opposed to what a server guarantees."""

from collections.abc import Iterable

from msgspec import Struct

CALL_MADE, RIGHT_TOOL, ARGUMENTS_VALID = "call made", "right tool", "arguments valid"


class Rate(Struct, frozen=True, array_like=True):
    hits: int = 0
    trials: int = 0

    def __add__(self, other: "Rate") -> "Rate":
        return Rate(self.hits + other.hits, self.trials + other.trials)

    @property
    def share(self) -> float:
        return self.hits / self.trials if self.trials else 0.0

    @property
    def misses(self) -> "Rate":
        return Rate(self.trials - self.hits, self.trials)


# By name, and then by source: an exchange's id, or a label for many exchanges. More hits are better.
Rates = dict[str, dict[str, Rate]]


def merged(many: Iterable[Rates]) -> Rates:
    """Probes share answers, so a source that several of them counted is kept once."""
    union: Rates = {}
    for rates in many:
        for name, sources in rates.items():
            union.setdefault(name, {}).update(sources)
    return union


def totals(many: Iterable[Rates]) -> dict[str, Rate]:
    return {name: sum(sources.values(), Rate()) for name, sources in merged(many).items()}
