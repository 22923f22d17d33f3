"""Sending a probe's requests, and deciding whose fault it is when one gets no answer."""

from dataclasses import replace
from typing import Any, NoReturn, Unpack

from protoprobe.agent.client import Options, Prompt, as_messages, check_options
from protoprobe.core.errors import Inexpressible
from protoprobe.core.exchange import Exchange, Mishap
from protoprobe.core.findings import Finding
from protoprobe.core.reading import Reading
from protoprobe.core.reply import Finish, Reply
from protoprobe.core.request import Request, Tool
from protoprobe.core.rule import On
from protoprobe.probing.endpoint import Endpoint
from protoprobe.probing.features import PLAINEST_SCHEMA, simplifications
from protoprobe.probing.outcomes import Failed, Inconclusive, Unreachable, Unsupported
from protoprobe.probing.preflight import GREETING, explain
from protoprobe.rules import apply_rules
from protoprobe.rules.arguments import INVALID_ARGUMENTS
from protoprobe.rules.calls import finished_calls
from protoprobe.rules.finish import token_limit_is_kept
from protoprobe.rules.unchecked import unchecked_guarantee
from protoprobe.runs.rates import ARGUMENTS_VALID, Rate, Rates

# Every request has a limit, since a weak model can go on until its context is full.
ANSWER_TOKENS = 256

_UNLIKE_ANY_PROBE = "Hi"
_PLAINEST_TOOL = Tool("echo", "Echo a word.", PLAINEST_SCHEMA)


class AskOptions(Options, total=False):
    length: int  # Tokens for the answer, to which the room for reasoning is added. `max_tokens` is exact.
    without: dict[str, Any]  # Changes that take out what the probe tests, making its refusal `unsupported`.
    fresh: bool  # Send it even if another probe has had the answer.


class Asker:
    def __init__(self, endpoint: Endpoint, *, stream: bool, sample: int = 0) -> None:
        self.endpoint = endpoint
        self.stream = stream
        self.findings: list[Finding] = []
        self.exchanges: dict[str, Exchange] = {}
        self.rates: Rates = {}
        self.last: Reading | None = None
        self.last_options = AskOptions()
        self.sample = sample
        self.unchecked = ""  # What keeps the probe from passing, though no rule has found anything.

    def ask(self, prompt: Prompt, **options: Unpack[AskOptions]) -> Reply:
        """The reply to one request. When there is none, the probe ends with the verdict that fits."""
        seen = self.attempt(prompt, **options)
        if seen.exchange.was_refused:
            without = options.get("without", {})
            if options.get("max_tokens"):
                without = {"max_tokens": self._limit(ANSWER_TOKENS)} | without
            self._explain_refusal(self._request(prompt, options), seen, without)
        return seen.reply

    def try_asking(self, prompt: Prompt, **options: Unpack[AskOptions]) -> Reply | None:
        """Like `ask`, for a side road that the probe can do without: None where it is refused."""
        try:
            seen = self.attempt(prompt, **options)
        except Unsupported:
            return None
        return seen.reply if seen.answered else None

    def attempt(self, prompt: Prompt, **options: Unpack[AskOptions]) -> Reading:
        """Like `ask`, for a request that the provider may rightly refuse: a refusal is returned."""
        request, self.last_options = self._request(prompt, options), options
        seen = self._send(request, fresh=options.get("fresh", False))
        if looks_like_a_crash(seen):
            # Once more after the health check, in case an outage ended just before it.
            self.endpoint.check_health()
            seen = self._send(request, retries=0)
            if looks_like_a_crash(seen):
                self._fail(seen)
        if seen.answered or seen.exchange.was_refused:
            return seen
        if seen.exchange.succeeded_in_full:
            raise Inconclusive(f"the reply holds no answer ({seen.problem})")
        if seen.exchange.mishap is not Mishap.TOO_LARGE:
            self.endpoint.check_health()
        raise Unreachable(explain(seen, self.endpoint.provider))

    def _request(self, prompt: Prompt, options: AskOptions) -> Request:
        check_options(options, AskOptions.__optional_keys__)
        self.endpoint.open()
        provider = self.endpoint.provider
        fields: dict[str, Any] = {
            "max_tokens": self._limit(options.get("length", ANSWER_TOKENS)),
            "stream": self.stream,
            "stream_usage": bool(provider.stream_usage),
        }
        fields |= {name: value for name, value in options.items() if name in Options.__annotations__}
        return Request(messages=as_messages(prompt), model=provider.model or "", **fields)

    def _limit(self, length: int) -> int:
        return length + (self.endpoint.provider.reasoning_room or 0)

    def _send(self, request: Request, *, fresh: bool = True, retries: int | None = None) -> Reading:
        endpoint = self.endpoint
        try:
            seen = endpoint.send(request, retries=retries) if fresh else endpoint.share(request, self.sample)
        except Inexpressible as error:
            raise Unsupported(f"{endpoint.provider.dialect} cannot express {error}") from None
        if seen.exchange.id not in self.exchanges:
            self.exchanges[seen.exchange.id] = seen.exchange
            self.findings += [found for found in seen.reply.findings if not self._is_miscount(found, seen)]
            self._observe_arguments(seen)
            self.unchecked = self.unchecked or unchecked_guarantee(seen)
        self.last = seen
        return seen

    def _is_miscount(self, finding: Finding, seen: Reading) -> bool:
        """One exchange cannot tell an overrun from a server that gives every reply the same usage."""
        if finding.rule != token_limit_is_kept.__name__:
            return False
        control = self.endpoint.share(self._request(_UNLIKE_ANY_PROBE, {"stream": False}), self.sample)
        self.exchanges[control.exchange.id] = control.exchange
        return control.reply.usage == seen.reply.usage

    def _observe(self, name: str, seen: Reading, happened: object) -> None:
        """Kept by exchange, so that an answer which probes share counts once."""
        self.rates.setdefault(name, {})[seen.exchange.id] = Rate(int(bool(happened)), 1)

    def _observe_arguments(self, seen: Reading) -> None:
        if seen.answered and finished_calls(seen):
            self._observe(
                ARGUMENTS_VALID, seen, not any(f.rule in INVALID_ARGUMENTS for f in seen.reply.findings)
            )

    def _explain_refusal(self, request: Request, refusal: Reading, without: dict[str, Any]) -> NoReturn:
        if refusal.reply.finish is Finish.FAILED:
            raise Inconclusive(
                f"the model's output was unusable, which is reported as a bad request ({refusal.problem})"
            )
        for feature, simpler in simplifications(request, without):
            if self._send(simpler).answered:
                if self._send(request).answered:  # A refusal that comes and goes is no limit.
                    self._fail(refusal)
                raise Unsupported(f"{feature} is refused ({refusal.problem})")
        self.endpoint.check_health()
        if request.tools:
            plainest = replace(self._request(GREETING, {"tools": [_PLAINEST_TOOL]}), stream=False)
            if self._send(plainest).exchange.was_refused:
                raise Unsupported(f"tools are refused ({refusal.problem})")
        self._fail(refusal)

    def _fail(self, seen: Reading) -> NoReturn:
        self.findings += apply_rules(seen, On.SINGLED_OUT)
        raise Failed


def looks_like_a_crash(seen: Reading) -> bool:
    exchange = seen.exchange
    if exchange.mishap:
        return exchange.mishap is Mishap.DROPPED
    return exchange.status >= 500 and not exchange.was_refused
