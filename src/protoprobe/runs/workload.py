"""What the probes of a user's own workload leave in a run, and what follows from it."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum

from protoprobe.runs.model import Result
from protoprobe.runs.rates import Rate

TOOLS_AREA, REQUESTS_AREA = "own_tools", "own_requests"
# The names of measures. OUTCOMES has a letter for each request, in order; DIGEST says which requests.
TOOL, KEYWORD, CAUSE = "tool", "keyword", "cause"
OUTCOMES, DIGEST, RESUMED = "outcomes", "requests digest", "resumed"


class Outcome(StrEnum):
    VALID_CALL = "v"
    INVALID_CALL = "i"
    UNJUDGED_CALL = "u"  # The request's own schema is not valid.
    NO_CALL = "n"
    REFUSED = "r"
    FAILED = "f"
    INEXPRESSIBLE = "x"
    UNANSWERED = "-"


CALLS = Outcome.VALID_CALL + Outcome.INVALID_CALL + Outcome.UNJUDGED_CALL
ANSWERS = CALLS + Outcome.NO_CALL


@dataclass(frozen=True)
class Agreement:
    """Call or no call, request by request, with the baseline taken as right."""

    both: int
    only_baseline: int
    only_candidate: int
    neither: int

    @property
    def f1(self) -> float | None:
        weight = 2 * self.both + self.only_baseline + self.only_candidate
        return 2 * self.both / weight if weight else None

    def __str__(self) -> str:
        if self.f1 is None:
            return (
                f"no F1 of call-or-not: neither side calls on the {self.neither:,} requests that both answer"
            )
        return (
            f"F1 of call-or-not against the baseline: {self.f1:.1%} (both call on {self.both:,} requests, only "
            f"the baseline on {self.only_baseline:,}, only this run on {self.only_candidate:,}, "
            f"neither on {self.neither:,})"
        )


def replay_of(results: list[Result]) -> Result | None:
    return next((r for r in results if r.area == REQUESTS_AREA and outcomes_of(r)), None)


def outcomes_of(result: Result) -> list[str]:
    """One string for each time that the requests were sent."""
    return [str(trial.measures[OUTCOMES]) for trial in result.trials if OUTCOMES in trial.measures]


def schema_accuracy(counts: Counter[str]) -> Rate:
    return Rate(counts[Outcome.VALID_CALL], counts[Outcome.VALID_CALL] + counts[Outcome.INVALID_CALL])


def agreement(baseline: Result, candidate: Result) -> Agreement | None:
    """None unless both sent the same requests. Those that either left unanswered do not count."""
    if baseline.measures.get(DIGEST) != candidate.measures.get(DIGEST):
        return None
    pairs = Counter(
        (before in CALLS, after in CALLS)
        for trials in zip(outcomes_of(baseline), outcomes_of(candidate), strict=False)
        for before, after in zip(*trials, strict=False)
        if before in ANSWERS and after in ANSWERS
    )
    return Agreement(pairs[True, True], pairs[True, False], pairs[False, True], pairs[False, False])
