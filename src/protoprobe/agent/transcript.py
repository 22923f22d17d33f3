"""The record of a tool loop."""

from dataclasses import dataclass, field

from protoprobe.core.reply import Reply
from protoprobe.core.request import Call, Message, Result


@dataclass(frozen=True, slots=True)
class Step:
    """One call and what the model was told of it. `error` is what the function raised, if it ran."""

    call: Call
    result: Result
    ran: bool
    error: Exception | None = None


@dataclass(slots=True)
class Transcript:
    """`messages` is the whole history, never windowed, and can be sent again as a prompt."""

    messages: list[Message]
    replies: list[Reply] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    text: str = ""  # The final answer, or the model's refusal to give one.
    finished: bool = False  # False when that answer is cut off, filtered, refused or empty.
