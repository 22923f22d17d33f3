"""What real client libraries made of a run's responses."""

from enum import StrEnum

from msgspec import Struct

from protoprobe.core.findings import Finding


class Fate(StrEnum):
    """Worst first."""

    CRASHED = "crashed"
    DIFFERENT = "silently different"
    HUNG = "not answered"
    SAME = "same"
    DESIGNED = "raised by design"

    @property
    def is_trouble(self) -> bool:
        return self not in (Fate.SAME, Fate.DESIGNED)


class Outcome(Struct, frozen=True, omit_defaults=True):
    """One client on one response."""

    fate: Fate
    kind: str = ""  # The exception's class, or the parts that differ.
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.fate}: {self.detail}" if self.detail else self.fate.value


class Trouble(Struct, kw_only=True):
    """Responses that went wrong in the same way, with the first of them."""

    outcome: Outcome
    rules: list[str]  # The gravest findings on those responses.
    exchange: str
    count: int = 0


class Survival(Struct, kw_only=True):
    """One client on one provider."""

    client: str
    version: str = ""
    recorded: int = 0  # The responses that it could have been fed.
    fates: dict[Fate, int] = {}
    troubles: list[Trouble] = []
    gap: str = ""  # Why it was fed nothing, or less than was planned.

    @property
    def fed(self) -> int:
        return sum(self.fates.values())


# By `key_of` a finding, and then by client: the outcome on the exchange that the finding cites.
Outcomes = dict[str, dict[str, Outcome]]


def key_of(finding: Finding) -> str:
    """Not the exchange's id, which changes when runs are put side by side."""
    return f"{finding.level} {finding.rule}"
