"""One fuzzing run on one provider."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from random import Random

from protoprobe.fuzzing.case import MODES, NEIGHBOURS, Case
from protoprobe.fuzzing.causes import Cause, Causes
from protoprobe.fuzzing.drawing import examples
from protoprobe.fuzzing.investigation import RESERVE, Investigation
from protoprobe.fuzzing.nodes import PINNED, holding
from protoprobe.fuzzing.sender import REFUSED, Outcome, Sender, Spent
from protoprobe.fuzzing.strategies import cases

# The most of the budget that may go on side questions: why a request is refused, and whether a failure that
# comes and goes has a steady one behind it.
SIDE_SHARE = 0.2
RECHECKS = 3
GIVE_UP_AFTER = 40  # Generated cases in a row that drew no whole value.


class Campaign:
    def __init__(self, sender: Sender, seed: str) -> None:
        self._sender, self._seed = sender, seed
        self.causes = Causes()
        self.tally = Counter[str]()  # Of generated cases.
        self.last: Outcome | None = None
        self.unanswered: Outcome | None = None
        self._side_spending = Counter[bool]()

    def run(self) -> None:
        """Raises Unreachable when the provider goes down. What was found until then stays in `causes`."""
        forms = [
            Case(mode, strict) for mode in MODES for strict in (True, False) if strict or mode != "output"
        ]
        forms = [form for form in forms if self._sender.key(form)]
        with suppress(Spent):
            for case in _openings(forms):
                self._examine(self._send(case))
            barren = 0
            for case in self._generated(forms):
                outcome = self._send(case)
                self._count(outcome)
                self._examine(outcome)
                barren = 0 if outcome.is_exercised else barren + 1
                if barren >= GIVE_UP_AFTER:
                    return

    def _generated(self, forms: list[Case]) -> Iterator[Case]:
        chance, sent = Random(self._seed), set[bytes | None]([None])
        # A strict schema gives the rules the most to judge.
        weighted = [form for form in forms for _ in range(4 if form.mode == "output" else 1 + form.strict)]
        for case in examples(cases(self._sender.dialect, weighted), self._seed):
            if chance.random() < self.causes.admitted(case) and (key := self._sender.key(case)) not in sent:
                sent.add(key)
                yield case

    def _send(self, case: Case) -> Outcome:
        self.last = self._sender.send(case, keeping=RESERVE)  # Or a failure could not be confirmed.
        return self.last

    def _count(self, outcome: Outcome) -> None:
        is_unanswered = not (outcome.seen.answered or outcome.symptoms)
        self.tally.update(generated=1, exercised=int(outcome.is_exercised), unanswered=int(is_unanswered))
        self.tally.update(refused=int(REFUSED in outcome.symptoms))
        self.unanswered = self.unanswered or (outcome if is_unanswered else None)

    def _examine(self, outcome: Outcome) -> None:
        self.causes.count(outcome)
        for symptom in outcome.symptoms:
            if self.causes.explains(outcome.case, symptom):
                continue
            suspect, before = self.causes.unsteady(outcome, symptom), self._sender.spent
            is_refusal = symptom == REFUSED
            has_room = self._side_spending[is_refusal] < SIDE_SHARE * self._sender.budget
            if suspect and not (has_room and self._recurs(outcome.case, symptom)):
                suspect.widen(Cause.seen_in(outcome, symptom))
            elif has_room or not is_refusal:
                self._investigate(outcome, symptom)
            if suspect or is_refusal:
                self._side_spending[is_refusal] += self._sender.spent - before

    def _recurs(self, case: Case, symptom: str) -> bool:
        return all(symptom in self._sender.send(case).symptoms for _ in range(RECHECKS))

    def _investigate(self, outcome: Outcome, symptom: str) -> None:
        investigation = Investigation(self._sender, self.causes, outcome, symptom)
        try:
            investigation.run()
        finally:
            self.causes.add(investigation.cause)


def _openings(forms: list[Case]) -> Iterator[Case]:
    """The plainest request of each mode comes first, since a fault there needs no shrinking."""
    strictest = {form.mode: form for form in reversed(forms)}
    for mode in filter(strictest.__contains__, MODES):
        case = replace(strictest[mode], schema=holding(PINNED))
        if mode != "output":
            yield replace(case, wording="unrelated")
        if mode == "named":
            yield replace(case, wording="unrelated", neighbours=NEIGHBOURS[:1])
        yield from (case, replace(case, stream=True))
