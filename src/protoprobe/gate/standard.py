"""What one provider is held to, and what a single result can already show about it."""

from collections.abc import Iterator, Sequence

from protoprobe.core.findings import Finding, Level, Verdict
from protoprobe.gate.policy import Policy, Waiver
from protoprobe.runs.decision import Change, Kind
from protoprobe.runs.model import Result
from protoprobe.runs.rates import Rate
from protoprobe.runs.trials import FollowUp
from protoprobe.runs.workload import REQUESTS_AREA

RETRIES = 2
UNVERIFIED = (Verdict.INCONCLUSIVE, Verdict.UNREACHABLE)


class Standard:
    """A policy and, where there is one, the results of the baseline's provider."""

    def __init__(self, policy: Policy, baseline: Sequence[Result] | None) -> None:
        self.policy = policy
        self.has_baseline = baseline is not None
        self.before = {result.probe: result for result in baseline or ()}
        self.known_rules = {rule for result in baseline or () for rule in policy.faults_of(result)}
        self.model_is_fallible = any(map(_shows_the_models_hand, baseline or ()))

    def follow_up(self, probe: str) -> FollowUp:
        before = self.before.get(probe)
        # A user's own requests may number many thousands. They are resumed, and never sent twice unasked.
        if not before or before.verdict in UNVERIFIED or before.area == REQUESTS_AREA:
            return FollowUp()
        retries = RETRIES if before.verdict is Verdict.PASS else 0
        familiar = self.known_rules if self.model_is_fallible else None
        return FollowUp(retries, self.known_rules - self.policy.faults_of(before).keys(), familiar)

    def open_faults(self, result: Result) -> dict[str, Finding]:
        """The faults that no waiver covers."""
        faults = self.policy.faults_of(result)
        return {rule: faults[rule] for rule in faults if not self.policy.waivers_for(result, rule)}

    def waivers_used(self, result: Result) -> list[Waiver]:
        rules: list[str | None] = [*self.policy.faults_of(result)]
        if result.verdict in (Verdict.UNSUPPORTED, Verdict.INCONCLUSIVE):
            rules.append(None)
        return [waiver for rule in rules for waiver in self.policy.waivers_for(result, rule)]

    def objections(self, result: Result) -> list[Change]:
        """What blocks whatever the other probes show. The rest takes the whole run to decide."""
        return [*self._broken_rules(result), *self._lost_pass(result)]

    def _broken_rules(self, result: Result) -> Iterator[Change]:
        before, probes = self.before.get(result.probe), [result.probe]
        for rule, finding in self.open_faults(result).items():
            is_new = self.has_baseline and rule not in self.known_rules
            if is_new and not before:
                message = f"the baseline did not run this probe: {finding.message}"
                yield Change(kind=Kind.FAULT, subject=rule, message=message, probes=probes)
            elif (
                is_new and before and before.verdict not in UNVERIFIED and not self._may_be_luck(result, rule)
            ):
                yield Change(kind=Kind.REGRESSION, subject=rule, message=finding.message, probes=probes)
            elif self.policy.requires(result):
                yield Change(kind=Kind.REQUIRED, subject=rule, message=finding.message, probes=probes)
            elif not self.has_baseline:
                yield Change(kind=Kind.FAULT, subject=rule, message=finding.message, probes=probes)

    def _may_be_luck(self, result: Result, rule: str) -> bool:
        """A fallible model draws a server's rare faults out by chance, so one baseline run will miss some.

        A finding in a probe's own name already rests on several exchanges, and repeats are asked to be strict.
        """
        is_confirmed = result.rechecks.get(rule, Rate()).hits or result.probe.startswith(f"{rule}[")
        is_traceable = self.policy.faults_of(result)[rule].exchange is not None
        return self.model_is_fallible and is_traceable and not (result.repeats or is_confirmed)

    def _lost_pass(self, result: Result) -> Iterator[Change]:
        verdict, before, probes = result.verdict, self.before.get(result.probe), [result.probe]
        is_waived = verdict is not Verdict.UNREACHABLE and self.policy.waivers_for(result, None)
        if verdict in (Verdict.PASS, Verdict.FAIL) or is_waived:
            return
        had_passed = before and before.verdict is Verdict.PASS
        if had_passed and verdict is not Verdict.INCONCLUSIVE and not result.tally[Verdict.PASS]:
            message = f"passed before, and is now {verdict}: {result.reason}"
            yield Change(kind=Kind.REGRESSION, subject=verdict.value, message=message, probes=probes)
        elif self.policy.requires(result) and verdict is not Verdict.UNREACHABLE:
            message = f"must pass, and is {verdict}: {result.reason}"
            yield Change(kind=Kind.REQUIRED, subject=verdict.value, message=message, probes=probes)


def _shows_the_models_hand(result: Result) -> bool:
    return result.verdict is Verdict.INCONCLUSIVE or any(f.level is Level.NOTE for f in result.findings)
