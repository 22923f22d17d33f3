"""From one failure to its cause: resend it, shrink it, confirm it, and see how far it reaches.

Hypothesis's shrinker is not used. It takes hundreds of calls, and here each is paid for.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from protoprobe.fuzzing.case import MODES, Case
from protoprobe.fuzzing.causes import Cause, Causes
from protoprobe.fuzzing.nodes import PINNED, Node
from protoprobe.fuzzing.sender import MISFIT, NO_CALL, REFUSED, Outcome, Sender, Spent
from protoprobe.fuzzing.simplifying import simpler_cases
from protoprobe.runs.rates import Rate

CONFIRMATIONS = 3
TRIES_TO_SEE_AGAIN = 4
RESENDS_FOR_A_RATE = 6
TRIES_WHEN_FLAKY = 3
MOST_FOR_SHRINKING = 70
# Kept back for the confirmations. After a crash, each comes with a health check.
RESERVE = 2 * CONFIRMATIONS + 2

_OTHER_LEAVES = (PINNED, Node("integer", keywords={"maximum": 10}), Node(keywords={"pattern": "^[0-9]{3}$"}))


class Investigation:
    """`cause` is true to what is known at every step, so an outage loses nothing."""

    def __init__(self, sender: Sender, known: Causes, sighting: Outcome, symptom: str) -> None:
        self._sender, self._known, self._symptom = sender, known, symptom
        self.cause = Cause.seen_in(sighting, symptom)
        self._tries = 1
        self._tried: dict[bytes | None, Outcome | None] = {sender.key(sighting.case): sighting, None: None}

    def run(self) -> None:
        with suppress(Spent):
            while not self.cause.resent.hits:
                if self.cause.resent.trials == TRIES_TO_SEE_AGAIN:
                    return
                self._resend()
            self._tries = 1 if self.cause.is_steady else TRIES_WHEN_FLAKY
            with suppress(Spent):
                self._shrink()
            is_in_doubt = self._tries > 1 or self._known.unsteady(self.cause.example, self._symptom)
            self._confirm(
                RESENDS_FOR_A_RATE if is_in_doubt else 1 if self._symptom == REFUSED else CONFIRMATIONS
            )
            if not self.cause.is_rare:
                self._try_other_leaves()
                self._try_other_modes()

    def _resend(self) -> set[str]:
        again = set(self._sender.send(self.cause.example.case).symptoms)
        self.cause.resent += Rate(int(self._symptom in again), 1)
        return again

    def _confirm(self, times: int) -> None:
        cause = self.cause
        # What else is wrong with the example belongs to this cause, if that comes back every time too.
        beside = {s for s in cause.example.symptoms if not self._known.explains(cause.example.case, s)}
        while cause.resent.trials < (RESENDS_FOR_A_RATE if cause.resent.misses.hits else times):
            beside &= self._resend()
        if self._symptom != REFUSED and cause.is_steady:
            cause.symptoms |= beside - {REFUSED}

    def _shrink(self) -> None:
        cause, last = self.cause, self._sender.spent + MOST_FOR_SHRINKING
        needed: list[frozenset[str]] = []  # Without all of any one of these, the failure went away.
        while True:
            current, doubtful = cause.example.case, list[Case]()
            queue = [case for case in self._steps_from(current) if case != current]
            for candidate in queue:
                lost = current.traits - candidate.traits
                # A step like one that has failed is put off, as later steps may spare it altogether.
                if any(traits <= lost for traits in needed) and candidate not in doubtful:
                    doubtful.append(candidate)
                    queue.append(candidate)
                    continue
                if self._sender.spent >= last:
                    return
                if (outcome := self._showing(candidate)) and outcome.case != current:
                    self._adopt(outcome)
                    break
                needed += [lost] if lost and self._sender.key(candidate) else []
            else:
                cause.is_minimal = True
                return

    def _steps_from(self, case: Case) -> Iterator[Case]:
        if self.cause.is_pervasive:  # Only the wording is left to change, and that is not worth paying for.
            yield replace(case, strict=False)
            return
        if self._symptom == NO_CALL:
            # Where the choice is simply ignored, shrinking would only find out what puts the model off.
            yield Case(case.mode, wording="unrelated")
            yield replace(case, wording="unrelated")
        keeps_wording = self._symptom == NO_CALL and case.wording == "unrelated"
        yield from (replace(c, wording=case.wording) if keeps_wording else c for c in simpler_cases(case))

    def _adopt(self, outcome: Outcome) -> None:
        cause = self.cause
        if outcome.seen is not cause.example.seen:
            cause.resent = Rate()
        cause.example, cause.traits, cause.modes = outcome, outcome.case.needs, {outcome.case.mode}

    def _try_other_leaves(self) -> None:
        """A schema that is not enforced at all would otherwise be reported once for each keyword."""
        case = self.cause.example.case
        leaves = [node for node in case.schema.walk() if not node.children]
        if self._symptom != MISFIT or len(leaves) != 1 or leaves[0] is case.schema:
            return
        others = (leaf for leaf in _OTHER_LEAVES if leaf.keywords.keys() != leaves[0].constraints.keys())
        variants = [replace(case, schema=_with_leaf(case.schema, leaf), wording="fights") for leaf in others]
        variants = [variant for variant in variants if self._sender.key(variant)]
        traits = self.cause.traits.intersection(*(variant.traits for variant in variants))
        if traits != self.cause.traits and any(map(self._showing, variants[:1])):
            self.cause.traits = traits if all(map(self._showing, variants[1:2])) else self.cause.traits

    def _try_other_modes(self) -> None:
        cause = self.cause
        case, rules = cause.example.case, cause.rules
        for mode in MODES:
            outcome = mode != case.mode and self._showing(replace(case, mode=mode, strict=case.is_strict))
            # Ignoring `strict` and ignoring output schemas are two faults. Ignoring a keyword in both is one.
            if outcome and (
                not cause.is_pervasive or rules & {each.rule for each in outcome.symptoms.values()}
            ):
                cause.modes.add(mode)

    def _showing(self, case: Case) -> Outcome | None:
        """An outcome of `case` with the symptom. A known cause must not draw the search to itself."""
        if self._known.explains(case, self._symptom) or (self._symptom == MISFIT and not case.is_strict):
            return None
        key = self._sender.key(case)
        if key not in self._tried:
            sent = (self._sender.send(case, keeping=RESERVE) for _ in range(self._tries))
            self._tried[key] = next((outcome for outcome in sent if self._symptom in outcome.symptoms), None)
        return (outcome := self._tried[key]) and replace(
            outcome, case=replace(case, limit=outcome.case.limit)
        )


def _with_leaf(node: Node, leaf: Node) -> Node:
    if node.children:
        return replace(node, children=(_with_leaf(node.children[0], leaf),))
    return replace(node, kind=leaf.kind, keywords=leaf.keywords, sample=None, open=False, recursion="")
