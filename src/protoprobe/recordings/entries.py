"""What a recording is made of. A place is `FILE:LINE`, or `FILE#N` for the Nth entry of a HAR or a cassette."""

from dataclasses import dataclass
from enum import StrEnum

from protoprobe.core.exchange import Exchange


class Gap(StrEnum):
    """Why an entry is not judged."""

    UNREADABLE = "unreadable"
    UNKNOWN = "unknown protocol"
    INCOMPLETE = "incomplete"
    UNJUDGED = "judging failed"
    UNCHECKED = "schema not applied"  # The other rules do judge such an entry.
    CANCELLED = "cancelled"  # The application stopped reading.
    OTHER = "other traffic"  # Not a call to a model.


@dataclass(frozen=True, slots=True)
class Recorded:
    place: str
    exchange: Exchange


@dataclass(frozen=True, slots=True)
class Skipped:
    """`reason` quotes nothing that could hold a key."""

    place: str
    gap: Gap
    reason: str


class Unusable(Exception):
    """One entry cannot become an exchange."""

    def __init__(self, reason: str, gap: Gap = Gap.UNREADABLE) -> None:
        super().__init__(reason)
        self.gap = gap
