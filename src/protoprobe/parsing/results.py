"""What the parsers return, how they refuse, and their limits."""

from dataclasses import dataclass
from typing import Literal

from protoprobe.core.jsontext import Json, JsonObject

MAX_LENGTH = 4_000_000
MAX_DEPTH = 100

Reason = Literal["truncated", "no-json", "ambiguous", "schema", "too-large"]


@dataclass(frozen=True, slots=True)
class Parsed:
    value: Json
    repairs: tuple[str, ...] = ()
    """In alphabetical order. Empty exactly when the text was valid JSON that needed nothing."""


@dataclass(frozen=True, slots=True)
class ParsedCall:
    name: str
    arguments: JsonObject
    markup: str
    """The family of markup, such as "hermes"."""
    marked: bool
    """Whether special tokens or tags delimit the call, which a server's parser should have consumed."""
    repairs: tuple[str, ...] = ()
    """In alphabetical order. Empty only when the call is well-formed in its family."""


class ParseError(ValueError):
    """The text does not hold exactly one value that can be known for certain."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}"


class Unreadable(ParseError):
    """The grammar stopped at `position`. A scan resumes there, so that it reads no text twice."""

    position: int


def unreadable(reason: Reason, problem: str, text: str, position: int) -> Unreadable:
    before, after = text[max(position - 20, 0) : position], text[position : position + 20]
    where = f"at character {position}, between {before!r} and {after!r}" if after else f"after {before!r}"
    error = Unreadable(reason, f"{problem} {where}")
    error.position = position
    return error


def check_length(text: str) -> None:
    if len(text) > MAX_LENGTH:
        raise ParseError("too-large", f"{len(text):,} characters; the limit is {MAX_LENGTH:,}")


def too_deep() -> ParseError:
    return ParseError("too-large", f"nested more than {MAX_DEPTH} levels deep")


def same(left: Json, right: Json) -> bool:
    """Equality as JSON has it: unlike in Python, true is not 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(item, right[key]) for key, item in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)
