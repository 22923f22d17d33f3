"""Sending cases within a budget, and saying what each reply shows."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from protoprobe.agent.client import encode
from protoprobe.core.errors import Inexpressible
from protoprobe.core.findings import Finding, Level
from protoprobe.core.jsontext import is_json
from protoprobe.core.reading import Reading
from protoprobe.core.reply import Finish
from protoprobe.core.request import Request
from protoprobe.core.rule import On
from protoprobe.fuzzing.case import LIMITS, Case
from protoprobe.probing.asking import looks_like_a_crash
from protoprobe.probing.endpoint import Endpoint
from protoprobe.probing.outcomes import Unreachable
from protoprobe.probing.preflight import explain, greeting
from protoprobe.probing.prober import usable_calls
from protoprobe.rules import apply_rules
from protoprobe.transport.replay import digest
from protoprobe.transport.retry import retry_delay

AMPLE_TOKENS = 160
HEALTH_RETRIES = 6  # A local server that has crashed takes a while to load its model again.
# A model that has been withdrawn, or an empty account, gets every request refused.
REFUSALS_BETWEEN_CHECKS = 8

REFUSED = "refused"
CRASH = "request_does_not_crash_the_server"
NO_CALL = "required_choice_makes_a_call"
MISFIT = "strict_arguments_fit_the_schema"
# The same symptom, as the rules name it in another mode.
_SYMPTOMS = {
    "strict_output_fits_the_schema": MISFIT,
    "json_output_is_json": "arguments_are_json",
    "named_choice_calls_that_tool": NO_CALL,
    "forced_call_is_parsed": NO_CALL,
}


class Spent(Exception):
    """The budget, or the part of it that this step may use, is gone."""


@dataclass
class Outcome:
    case: Case
    request: Request
    seen: Reading
    symptoms: dict[str, Finding] = field(default_factory=dict)

    @property
    def is_exercised(self) -> bool:
        """Whether a whole value came back, so that every rule had something to judge."""
        reply = self.seen.reply
        if not (self.seen.answered and reply.finished):
            return False
        if self.case.mode == "output":
            return is_json(reply.final_text)
        return any(call.name == self.case.name for call in usable_calls(reply))

    @property
    def is_useful(self) -> bool:
        """Whether a fault that is not yet known could have shown."""
        was_cut = self.seen.answered and self.seen.reply.finish is Finish.LENGTH and self.case.limit in LIMITS
        return bool(was_cut or self.is_exercised) and MISFIT not in self.symptoms


class Sender:
    """One request at a time, since a crash beside another request could be the doing of either."""

    def __init__(self, endpoint: Endpoint, budget: int) -> None:
        endpoint.open()
        self._endpoint = endpoint
        self.dialect = endpoint.provider.dialect
        self.budget, self.spent = budget, 0
        self._refused_in_a_row = 0
        self.warnings: dict[str, tuple[Finding, Reading]] = {}

    @property
    def left(self) -> int:
        return self.budget - self.spent

    def key(self, case: Case) -> bytes | None:
        """The same for cases that are the same on the wire, and None for one that must not be sent."""
        with suppress(Inexpressible):
            if case.is_within(self.dialect):
                return digest(encode(self._endpoint.provider, self._request(case)))
        return None

    def send(self, case: Case, *, keeping: int = 0) -> Outcome:
        """Raises Spent when no more than `keeping` requests are left, or Unreachable when the provider is down."""
        if self.left <= keeping:
            raise Spent
        request = self._request(case)
        seen = self._send(request, self._endpoint.provider.retries, through_crashes=False)
        findings, exchange = list(seen.reply.findings), seen.exchange
        self._refused_in_a_row = self._refused_in_a_row + 1 if exchange.was_refused else 0
        is_due = self._refused_in_a_row % REFUSALS_BETWEEN_CHECKS == 0
        if is_due if exchange.was_refused else not exchange.succeeded_in_full:
            self._await_health()
        if looks_like_a_crash(seen):
            findings += apply_rules(seen, On.SINGLED_OUT)
        used = (seen.reply.usage and seen.reply.usage.output) or 0
        if request.max_tokens and used >= request.max_tokens:  # Even the ample limit can prove tight.
            case = replace(case, limit=request.max_tokens)
        outcome = Outcome(case, request, seen)
        for finding in findings:
            if finding.level is Level.ERROR:
                outcome.symptoms[_SYMPTOMS.get(finding.rule, finding.rule)] = finding
            elif finding.level is Level.WARNING:
                self.warnings.setdefault(finding.rule, (finding, seen))
        if exchange.was_refused and seen.reply.finish is not Finish.FAILED:
            outcome.symptoms[REFUSED] = Finding(REFUSED, Level.NOTE, seen.problem, exchange=exchange.id)
        return outcome

    def _request(self, case: Case) -> Request:
        provider = self._endpoint.provider
        request = case.request(AMPLE_TOKENS + (provider.reasoning_room or 0))
        return replace(request, model=provider.model or "", stream_usage=bool(provider.stream_usage))

    def _await_health(self) -> None:
        provider = self._endpoint.provider
        seen = self._send(greeting(provider), HEALTH_RETRIES, through_crashes=True)
        if not seen.answered:
            raise Unreachable(explain(seen, provider))

    def _send(self, request: Request, retries: int, *, through_crashes: bool) -> Reading:
        """The retries are made here, not by the transport, so that each counts against the budget."""
        retried = 0
        while self.left:
            self.spent += 1
            seen = self._endpoint.send(request, retries=0)
            delay = retry_delay(
                seen.exchange, retried, retries=retries, backoff=self._endpoint.provider.backoff
            )
            if delay is None or (looks_like_a_crash(seen) and not through_crashes):
                return seen
            if not self.left:
                raise Unreachable(explain(seen, self._endpoint.provider))
            retried += 1
            self._endpoint.pause(delay)
        raise Spent
