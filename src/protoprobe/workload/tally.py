"""What the responses to a file of requests add up to: a byte for each request, and an example of each finding."""

import threading
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from protoprobe.core.exchange import Exchange
from protoprobe.core.findings import Finding, Level
from protoprobe.core.reading import Reading
from protoprobe.core.reply import Finish
from protoprobe.core.request import Request, Result
from protoprobe.rules import calls
from protoprobe.rules.arguments import INVALID_ARGUMENTS
from protoprobe.rules.unchecked import unchecked_guarantee
from protoprobe.runs.workload import ANSWERS, Outcome

# Reasons come from the user's file, so there could be as many as there are requests.
MOST_REASONS = 50

_INVALIDATING = INVALID_ARGUMENTS | {
    calls.call_has_a_name.__name__,
    calls.call_names_a_declared_tool.__name__,
}


@dataclass(slots=True)
class Example:
    """The earliest request that shows something, so that the order of the answers does not matter."""

    position: int
    place: str
    seen: Reading
    count: int = 1


@dataclass
class Tally:
    total: int
    done: int = 0
    resumed: int = 0
    faulty: int = 0
    empty: int = 0
    invited: int = 0  # Answers to requests that put a question and offer tools for it.
    first: Exchange | None = None
    findings: dict[tuple[str, Level], Example] = field(default_factory=dict)
    unanswered: dict[Outcome, Example] = field(default_factory=dict)
    inexpressible: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)
    unchecked: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self._letters = bytearray(Outcome.UNANSWERED.encode() * self.total)
        self._lock = threading.Lock()

    @property
    def outcomes(self) -> str:
        return self._letters.decode()

    def add(self, position: int, place: str, seen: Reading, dropped: Iterable[str], *, resumed: bool) -> None:
        outcome, findings = outcome_of(seen), seen.reply.findings
        unchecked = unchecked_guarantee(seen)
        with self._lock:
            self._note(position, outcome)
            self.resumed += resumed
            self.empty += outcome in ANSWERS and seen.reply.is_empty
            self.invited += outcome in ANSWERS and _invites_a_call(seen.request)
            self.first = self.first or seen.exchange
            _count(self.dropped, dropped)
            if unchecked:
                _count(self.unchecked, [unchecked])
            if outcome not in ANSWERS:
                self.unanswered[outcome] = _earliest(self.unanswered.get(outcome), position, place, seen)
            elif findings:
                self.faulty += any(finding.level is Level.ERROR for finding in findings)
            for finding in findings:
                key = finding.rule, finding.level
                self.findings[key] = _earliest(self.findings.get(key), position, place, seen)

    def leave_out(self, position: int, reason: str) -> None:
        with self._lock:
            self._note(position, Outcome.INEXPRESSIBLE)
            _count(self.inexpressible, [reason])

    def examples(self) -> Iterable[tuple[Finding, Example]]:
        for (rule, _), example in self.findings.items():
            yield next(finding for finding in example.seen.reply.findings if finding.rule == rule), example

    def _note(self, position: int, outcome: Outcome) -> None:
        self._letters[position] = ord(outcome)
        self.done += 1


def outcome_of(seen: Reading) -> Outcome:
    exchange, reply = seen.exchange, seen.reply
    if exchange.was_refused:
        # Some providers answer a call that the model botched with a 4xx.
        return Outcome.INVALID_CALL if reply.finish is Finish.FAILED else Outcome.REFUSED
    if not seen.answered:
        return Outcome.FAILED if any(f.level is Level.ERROR for f in reply.findings) else Outcome.UNANSWERED
    if not (made := calls.finished_calls(seen)):
        return Outcome.UNJUDGED_CALL if reply.other_calls else Outcome.NO_CALL
    if any(finding.rule in _INVALIDATING for finding in reply.findings):
        return Outcome.INVALID_CALL
    # The rules are silent on a schema that they cannot apply, or not in time.
    is_judged = all(seen.misfits(call) is not None for call in made)
    return Outcome.VALID_CALL if is_judged else Outcome.UNJUDGED_CALL


def _invites_a_call(request: Request) -> bool:
    follows_a_result = any(isinstance(message, Result) for message in request.messages[-1:])
    return bool(request.tools) and request.tool_choice != "none" and not follows_a_result


def _earliest(known: Example | None, position: int, place: str, seen: Reading) -> Example:
    if known is None or position < known.position:
        return Example(position, place, seen, known.count + 1 if known else 1)
    known.count += 1
    return known


def _count(counter: Counter[str], reasons: Iterable[str]) -> None:
    for reason in reasons:
        counter[reason if reason in counter or len(counter) < MOST_REASONS else "others"] += 1
