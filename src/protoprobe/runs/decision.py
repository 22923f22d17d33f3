"""What the gate decided, as it is stored in run.json."""

from collections.abc import Iterable
from enum import IntEnum, StrEnum

from msgspec import Struct

from protoprobe.runs.rates import Rate


class Status(IntEnum):
    """Also the exit status."""

    VERIFIED = 0
    FAILED = 1
    NOT_VERIFIED = 2


class Kind(StrEnum):
    """In the order in which a reader should meet them."""

    REGRESSION = "regression"
    FAULT = "fault"  # There is no baseline to excuse it.
    REQUIRED = "required"
    UNVERIFIED = "unverified"
    INTERMITTENT = "intermittent"
    STALE_WAIVER = "stale waiver"
    KNOWN = "known"
    WAIVED = "waived"
    FIXED = "fixed"

    @property
    def blocks(self) -> bool:
        return self in (Kind.REGRESSION, Kind.FAULT, Kind.REQUIRED)


class Change(Struct, frozen=True, kw_only=True):
    kind: Kind
    subject: str  # A rule's id, a verdict or a rate's name.
    message: str
    probes: list[str] = []


class RateChange(Struct, frozen=True, kw_only=True):
    name: str
    baseline: Rate
    candidate: Rate
    p_value: float
    regressed: bool
    # The least true drop that these sample sizes catch 95% of the time. None: even a drop to zero could hide.
    detectable_drop: float | None


class Drift(Struct, frozen=True, kw_only=True):
    """A response field's JSON types. None before means that it appeared, none after that it vanished."""

    path: str
    before: list[str]
    after: list[str]


class Decision(Struct, kw_only=True):
    provider: str
    status: Status
    sentence: str
    baseline: str | None = None  # The baseline's provider.
    changes: list[Change] = []
    rates: list[RateChange] = []
    drift: list[Drift] = []
    # Whether the user's own requests drew a call on both sides. The rates block, and this does not.
    f1: float | None = None
    notes: list[str] = []


class Gate(Struct, kw_only=True):
    status: Status
    decisions: list[Decision]
    baseline: str | None = None  # The baseline's path, as it was given.

    def decision_for(self, provider: str) -> Decision | None:
        return next((decision for decision in self.decisions if decision.provider == provider), None)


def worst(statuses: Iterable[Status]) -> Status:
    distinct = set(statuses)
    if Status.FAILED in distinct:
        return Status.FAILED
    return Status.VERIFIED if distinct == {Status.VERIFIED} else Status.NOT_VERIFIED
