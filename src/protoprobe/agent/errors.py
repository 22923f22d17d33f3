"""What the client raises. Bad arguments raise UsageError."""

from collections.abc import Sequence

from protoprobe.agent.transcript import Transcript
from protoprobe.core.exchange import Exchange
from protoprobe.core.reply import Reply
from protoprobe.core.terminal import printable


class ProviderError(Exception):
    """A request got no answer. Neither the message nor the exchange holds a key."""

    # Set inside a tool loop, whose tools may already have run.
    transcript: Transcript | None = None

    def __init__(self, message: str, exchange: Exchange | None = None) -> None:
        super().__init__(printable(message))
        self.exchange = exchange


class RefusedError(ProviderError):
    """The request was turned away over what it said, so a simpler one may work."""


class TurnLimitError(Exception):
    """The model was still calling tools on its last turn. That turn's calls were not run."""

    def __init__(self, transcript: Transcript) -> None:
        super().__init__(f"the model was still calling tools at the limit of {len(transcript.replies)} turns")
        self.transcript = transcript


class ExtractionError(Exception):
    """No reply held a value that is certain and fits the schema."""

    def __init__(self, problem: str, replies: Sequence[Reply]) -> None:
        super().__init__(printable(problem))
        self.replies = tuple(replies)
