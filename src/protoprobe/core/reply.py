"""A response in neutral terms."""

from dataclasses import dataclass, field
from enum import StrEnum

from protoprobe.core.findings import Finding
from protoprobe.core.request import Assistant, Call, Echo


class Finish(StrEnum):
    STOP = "stop"
    CALLS = "calls"
    LENGTH = "length"
    FILTERED = "filtered"
    FAILED = "failed"  # The provider says that generation went wrong.
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Usage:
    """`input` includes cached tokens and `output` includes reasoning, whatever the dialect's habit."""

    input: int | None = None
    output: int | None = None
    reasoning: int = 0
    cached: int = 0
    total: int | None = None


@dataclass(slots=True)
class Reply:
    text: str = ""
    tool_calls: list[Call] = field(default_factory=list)
    reasoning: str = ""
    signature: str = ""
    refusal: str = ""
    finish: Finish | None = None
    usage: Usage | None = None
    # The provider's own error message, under any status.
    error: str | None = None
    # Calls to tools that are not plain functions, such as a hosted web search.
    other_calls: int = 0
    # The final answer, where `text` also holds commentary or a repeat of it.
    answer: str | None = None
    # Whether the stream's own start event came before any error.
    has_begun: bool = False
    echo: Echo | None = None
    findings: list[Finding] = field(default_factory=list)

    @property
    def finished(self) -> bool:
        """Whether the provider presents this as all that the model had to say."""
        return self.finish in (Finish.STOP, Finish.CALLS)

    @property
    def final_text(self) -> str:
        return self.text if self.answer is None else self.answer

    @property
    def is_empty(self) -> bool:
        return not (self.text or self.tool_calls or self.reasoning or self.refusal or self.other_calls)

    @property
    def turn(self) -> Assistant:
        """This reply as a message for the next request."""
        return Assistant(self.text or None, tuple(self.tool_calls), self.reasoning, self.signature, self.echo)
