"""An exchange together with what its dialect made of it. Rules look at nothing else."""

from dataclasses import dataclass, field
from typing import Any

from protoprobe.core.exchange import Exchange
from protoprobe.core.jsontext import JsonObject, loads
from protoprobe.core.reply import Finish, Reply
from protoprobe.core.request import Call, Request
from protoprobe.core.schema import Violation, violations

# None when there is no schema that can be applied.
Misfits = list[Violation] | None


@dataclass(slots=True)
class Event:
    """One unit of a stream, or the whole of an unstreamed body. `value` is None unless it is a JSON object."""

    number: int
    name: str | None
    data: str
    value: JsonObject | None


@dataclass(slots=True)
class Body:
    """A response body cut into events. `streamed` is how it was framed, whatever was asked."""

    streamed: bool
    events: list[Event] = field(default_factory=list)
    # The number of the `[DONE]` marker, which is kept out of `events`.
    done_at: int | None = None
    last_event_is_open: bool = False


@dataclass(frozen=True, slots=True)
class Traits:
    """What a dialect promises, where neutral rules depend on it."""

    call_ids: bool = True
    finish_marks_calls: bool = True
    stream_content_type: str = "text/event-stream"
    stream_is_binary: bool = False
    spare_last_event: str = ""  # The name of a closing event that the official SDK can do without.


@dataclass(slots=True)
class Reading:
    exchange: Exchange
    request: Request
    body: Body
    reply: Reply
    traits: Traits
    # The dialect's own view of the response, for its own rules.
    wire: Any = None
    # Several rules ask. Each call's are kept under its identity, and the output's under None.
    _misfits: dict[int | None, Misfits] = field(default_factory=dict, init=False, compare=False)

    def misfits(self, call: Call) -> Misfits:
        """How one of the reply's calls breaks its tool's schema."""
        if id(call) not in self._misfits:
            tool = self.request.tool(call.name)
            self._misfits[id(call)] = violations(call.arguments, tool.parameters or {}) if tool else None
        return self._misfits[id(call)]

    def output_misfits(self) -> Misfits:
        """How the reply's text, which must be JSON, breaks the output schema."""
        if None not in self._misfits:
            schema = self.request.output and self.request.output.schema
            self._misfits[None] = violations(loads(self.reply.final_text), schema) if schema else None
        return self._misfits[None]

    @property
    def answered(self) -> bool:
        """Whether there is an answer to judge, as opposed to an error or unreadable bytes."""
        return (
            self.exchange.succeeded_in_full
            and self.reply.error is None
            and any(event.value is not None for event in self.body.events)
        )

    @property
    def may_be_cut_on_request(self) -> bool:
        return self.request.stop_sequences and self.reply.finish is Finish.STOP

    @property
    def problem(self) -> str:
        """Why there is no answer, in one line."""
        exchange = self.exchange
        if exchange.mishap:
            return exchange.mishap_detail
        message = self.reply.error or exchange.body[:300].decode(errors="replace") or "an empty body"
        return f"HTTP {exchange.status}: {' '.join(message.split())[:300]}"
