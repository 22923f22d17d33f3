"""What goes to a client library, and what comes back, in terms that need none of them installed."""

from enum import StrEnum
from typing import Self

from msgspec import Struct

from protoprobe.core.jsontext import dumps
from protoprobe.core.reading import Reading


class Case(Struct, kw_only=True):
    """A response, and as much of its request as changes how a client reads it."""

    status: int
    content_type: str
    body: bytes
    stream: bool
    tools: dict[str, bool]  # Whether each is strict, which makes some clients parse its arguments.

    @classmethod
    def of(cls, seen: Reading) -> Self:
        exchange, request = seen.exchange, seen.request
        usual = seen.traits.stream_content_type if seen.body.streamed else "application/json"
        return cls(
            status=exchange.status,
            # A recording with no headers at all says nothing about the content type.
            content_type=exchange.headers.get("content-type", "") if exchange.headers else usual,
            body=exchange.body,
            stream=request.stream,
            tools={tool.name: tool.strict for tool in request.tools},
        )


class ToolCall(Struct, frozen=True):
    id: str
    name: str
    arguments: str | None  # None when the client itself marks them as invalid.


class Answer(Struct, kw_only=True, tag=True):
    """What a client returned."""

    text: str
    calls: list[ToolCall]
    finish: str  # In the library's own words.
    tokens: tuple[int, int] | None  # In and out.
    reasoning: str = ""  # Only from a client that cuts it out of the text.
    signature: str | None = None  # None from a client that keeps none.
    error: str = ""  # From a client that returns a failure instead of raising it.
    flaws: dict[str, str] = {}  # What else a caller would trip over, by the part that has it.


class Signal(StrEnum):
    """What a library may mean to tell its caller by raising."""

    LENGTH = "length"
    FILTERED = "filtered"
    ERROR = "error"


class Raised(Struct, tag=True):
    exception: str
    message: str
    signals: list[Signal] = []


class Hung(Struct, tag=True):
    seconds: float


Returned = Answer | Raised | Hung


def as_text(value: object) -> str:
    """Clients pass on whatever they were sent, so a field that is typed as a string may hold anything."""
    return value if isinstance(value, str) else "" if value is None else repr(value)


def parsed_call(id: object, name: object, arguments: object) -> ToolCall:
    return ToolCall(as_text(id), as_text(name), dumps(arguments))


def tokens_of(input: object, output: object) -> tuple[int, int]:
    return input if type(input) is int else 0, output if type(output) is int else 0
