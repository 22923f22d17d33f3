"""Findings and verdicts."""

from enum import StrEnum

from msgspec import Struct


class Level(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNSUPPORTED = "unsupported"
    INCONCLUSIVE = "inconclusive"
    UNREACHABLE = "unreachable"


class Finding(Struct, frozen=True, omit_defaults=True):
    """`rule` is a rule's id, or a probe's where only several exchanges together show the fault."""

    rule: str
    level: Level
    message: str
    requirement: str = ""
    received: str = ""
    expected: str = ""
    breaks: str = ""
    exchange: str | None = None
    event: int | None = None


def describe(received: str, expected: str) -> str:
    return f"received {received}; expected {expected}" if expected else received
