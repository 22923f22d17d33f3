"""How a rule is declared: its function's name is its id and its docstring is its requirement."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from protoprobe.core.findings import Finding, Level, describe
from protoprobe.core.reading import Reading


class On(Enum):
    """The exchanges that a rule looks at."""

    ANSWER = auto()  # A 2xx that holds an answer.
    SUCCESS = auto()  # Any complete 2xx, whatever it holds.
    FAILURE = auto()  # Any other status.
    SINGLED_OUT = auto()  # A valid request that keeps failing while a control works; only probes know that.


@dataclass(frozen=True, slots=True)
class Evidence:
    received: str
    expected: str = ""
    event: int | None = None


Check = Callable[[Reading], Evidence | None]


@dataclass(frozen=True, slots=True)
class Rule:
    id: str
    level: Level
    requirement: str
    breaks: str
    on: On
    dialects: Collection[str] | None
    check: Check

    def finding(self, evidence: Evidence, exchange_id: str) -> Finding:
        received, expected = str(evidence.received), str(evidence.expected)  # A user's rule may give numbers.
        return Finding(
            rule=self.id,
            level=self.level,
            message=describe(received, expected),
            requirement=self.requirement,
            received=received,
            expected=expected,
            breaks=self.breaks,
            exchange=exchange_id,
            event=evidence.event,
        )


RULES: dict[str, Rule] = {}


def rule(
    level: Level | str, *, breaks: str, on: On = On.ANSWER, dialects: Collection[str] | None = None
) -> Callable[[Check], Check]:
    """Register a check that returns Evidence when an exchange breaks its requirement."""

    def register(check: Check) -> Check:
        name = check.__name__
        if name in RULES and inspect.getfile(RULES[name].check) != inspect.getfile(check):
            raise ValueError(f"there is already a rule named {name}, in {RULES[name].check.__module__}")
        RULES[name] = Rule(name, Level(level), first_paragraph(check), breaks, on, dialects, check)
        rules_for.cache_clear()
        return check

    return register


@cache
def rules_for(dialect: str, on: On) -> tuple[Rule, ...]:
    return tuple(r for r in RULES.values() if r.on is on and (r.dialects is None or dialect in r.dialects))


def first_paragraph(function: object) -> str:
    return " ".join((inspect.getdoc(function) or "").partition("\n\n")[0].split())
