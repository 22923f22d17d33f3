"""The causes found so far, and which of them explains a new failure."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from protoprobe.fuzzing.case import CUT, Case, Mode
from protoprobe.fuzzing.sender import Outcome
from protoprobe.runs.rates import Rate

# A failure that comes less often than this could have a steady one hidden behind it.
OCCASIONAL = 0.4
# The share of the cases that a known cause would spoil which are sent all the same.
LEAST_ADMITTED = 0.1


@dataclass(eq=False)
class Cause:
    """Any case in one of `modes` that has all of `traits` is expected to show `symptoms`."""

    symptom: str
    example: Outcome
    traits: frozenset[str]
    modes: set[Mode]
    symptoms: set[str]
    resent: Rate = field(default_factory=Rate)  # How often the example showed it again.
    is_minimal: bool = False
    met: Rate = field(default_factory=Rate)  # How often it showed in later cases that it covers.
    spoiled: int = 0  # Those of them in which it left nothing else to see.

    @classmethod
    def seen_in(cls, outcome: Outcome, symptom: str) -> "Cause":
        return cls(symptom, outcome, outcome.case.needs, {outcome.case.mode}, {symptom})

    @property
    def rules(self) -> set[str]:
        return {
            finding.rule for symptom, finding in self.example.symptoms.items() if symptom in self.symptoms
        }

    @property
    def is_steady(self) -> bool:
        return 0 < self.resent.hits == self.resent.trials

    @property
    def is_rare(self) -> bool:
        """Too rare to tie to anything in the request."""
        return not self.is_steady and self.resent.hits <= self.resent.trials / 4

    @property
    def is_occasional(self) -> bool:
        rate = self.resent + self.met
        return not self.is_steady and rate.hits < OCCASIONAL * rate.trials

    @property
    def is_pervasive(self) -> bool:
        return self.traits <= {"strict"}

    @property
    def admitted(self) -> float:
        return max(LEAST_ADMITTED, 1 - (self.spoiled + (not self.example.is_useful)) / (self.met.trials + 1))

    def covers(self, case: Case) -> bool:
        if CUT in self.traits:  # Every part of a request moves the place where the limit falls.
            return self.traits & {CUT, "streamed"} <= case.traits
        return case.mode in self.modes and self.traits <= case.traits

    def resembles(self, outcome: Outcome, symptom: str) -> bool:
        if symptom not in self.symptoms:
            return False
        return outcome.case.mode in self.modes or outcome.symptoms[symptom].rule in self.rules

    def widen(self, other: "Cause") -> None:
        self.traits &= other.traits
        self.modes |= other.modes
        self.symptoms |= other.symptoms


class Causes:
    def __init__(self) -> None:
        self._all: list[Cause] = []

    def __iter__(self) -> Iterator[Cause]:
        return iter(self._all)

    def explains(self, case: Case, symptom: str) -> bool:
        return any(symptom in c.symptoms and c.covers(case) and not c.is_occasional for c in self._all)

    def unsteady(self, outcome: Outcome, symptom: str) -> Cause | None:
        """A cause that comes and goes, of which this may be one more sighting."""
        return next((c for c in self._all if not c.is_steady and c.resembles(outcome, symptom)), None)

    def admitted(self, case: Case) -> float:
        """The chance with which to send `case`."""
        return min((cause.admitted for cause in self._all if cause.covers(case)), default=1)

    def count(self, outcome: Outcome) -> None:
        for cause in self._all:
            if cause.is_rare or cause.covers(outcome.case):
                has_shown = bool(cause.symptoms & outcome.symptoms.keys())
                cause.met += Rate(int(has_shown), 1)
                cause.spoiled += has_shown and not outcome.is_useful

    def add(self, new: Cause) -> None:
        for old in [old for old in self._all if _are_one(old, new)]:
            self._all.remove(old)
            new, other = sorted((old, new), key=lambda cause: (cause.is_rare, len(cause.example.case.traits)))
            if not other.is_rare or new.is_rare:
                new.widen(other)
        self._all.append(new)


def _are_one(old: Cause, new: Cause) -> bool:
    if old.traits == new.traits and old.rules & new.rules:
        return True
    if old.symptom != new.symptom:
        # One slip in a server often breaks one rule or another, by what the model happens to write.
        is_same_trigger = old.traits == new.traits and old.modes & new.modes
        return bool(is_same_trigger) and not old.traits <= {"strict", "streamed"}
    if not (old.is_steady or new.is_steady):
        # Chance steers the shrinking of these, so their traits do not tell them apart.
        return old.resembles(new.example, new.symptom)
    return new.is_steady and new.covers(old.example.case)
