"""The `provider` that a probe is given."""

from collections.abc import Callable, Iterable, Iterator
from typing import Unpack

from protoprobe.agent.client import Prompt
from protoprobe.core.findings import Finding, Level, describe
from protoprobe.core.reading import Reading
from protoprobe.core.reply import Finish, Reply
from protoprobe.core.request import Call, Message
from protoprobe.probing.asking import Asker, AskOptions
from protoprobe.probing.endpoint import Endpoint
from protoprobe.probing.outcomes import Failed, Inconclusive
from protoprobe.probing.scenarios import Scenario
from protoprobe.runs.model import Probe
from protoprobe.runs.rates import CALL_MADE, RIGHT_TOOL, Rate
from protoprobe.transport.redaction import redact_every_key

# The least that every dialect accepts as a limit.
SHORTEST_ANSWER = 16


class Prober(Asker):
    """Asks on a probe's behalf. Every reply is judged, and its findings count against the probe."""

    def __init__(self, endpoint: Endpoint, probe: Probe, *, sample: int = 0) -> None:
        super().__init__(endpoint, stream=probe.variant == "streamed", sample=sample)
        self.probe = probe
        self.measures: dict[str, float | str] = {}

    def replies(self, scenario: Scenario, **options: Unpack[AskOptions]) -> Iterator[Reply]:
        """The reply to each of a scenario's wordings, asked only as needed."""
        for prompt in scenario.conversations:
            reply = self.ask(prompt, **(scenario.options | options))
            if scenario.expect.calls and not options and self.last:
                self._observe(CALL_MADE, self.last, reply.tool_calls)
                if reply.tool_calls:
                    wanted = {call.name for call in scenario.expect.calls}
                    self._observe(RIGHT_TOOL, self.last, {call.name for call in reply.tool_calls} <= wanted)
            yield reply

    def first(
        self, scenario: Scenario, wanted: Callable[[Reply], object], what: str, **options: Unpack[AskOptions]
    ) -> tuple[list[Message], Reply]:
        """The first wording whose reply is `wanted`, with that reply. Otherwise the probe is inconclusive."""
        for prompt, reply in zip(scenario.conversations, self.replies(scenario, **options), strict=True):
            if wanted(reply):
                return prompt, reply
        raise Inconclusive(f"the model did not {what} in {len(scenario.conversations)} tries")

    def elicit(
        self, scenario: Scenario, calls: int = 1, **options: Unpack[AskOptions]
    ) -> tuple[list[Message], Reply]:
        """A prompt and a finished reply with at least `calls` usable calls, forced if asking does not work."""

        def is_enough(reply: Reply) -> bool:
            return reply.finished and len(usable_calls(reply)) >= calls

        what = "make a call" if calls == 1 else f"make {calls} calls at once"
        try:
            return self.first(scenario, is_enough, what, **options)
        except Inconclusive:
            has_called = self.last and self.last.reply.tool_calls
            if has_called or self.has_failed or "tool_choice" in scenario.options | options:
                raise
            prompt = scenario.conversations[0]
            forced = self.try_asking(prompt, **(scenario.options | options | {"tool_choice": "required"}))
            if forced and is_enough(forced):
                return prompt, forced
            raise

    def prose(self, scenario: Scenario, **options: Unpack[AskOptions]) -> tuple[list[Message], Reply]:
        """A prompt and a finished reply that has text and no call."""
        return self.first(scenario, is_prose, "answer in words", **options)

    def count_tokens(self, prompt: Prompt, **options: Unpack[AskOptions]) -> int | None:
        """The prompt's size as the provider counts it. What never reaches the model adds nothing."""
        usage = self.ask(prompt, **(options | {"length": SHORTEST_ANSWER})).usage
        return (usage and usage.input) or None

    def require(
        self, condition: object, *, received: str, expected: str, about: Reading | None = None
    ) -> None:
        """Fail unless `condition` holds. Only for what the server, not the model, is answerable for."""
        if not condition:
            self.report(Level.ERROR, received, expected, about)
            raise Failed

    def assume(self, condition: object, otherwise: str) -> None:
        """End as inconclusive unless the model did what the probe needs."""
        if not condition:
            raise Inconclusive(otherwise)

    def count(self, name: str, hits: int, trials: int = 1) -> None:
        """Add to a rate of the model's behaviour, which the gate compares. More hits are better."""
        sources, source = self.rates.setdefault(name, {}), f"{self.probe.id}#{self.sample}"
        sources[source] = sources.get(source, Rate()) + Rate(hits, trials)

    def warn(self, received: str, expected: str = "") -> None:
        self.report(Level.WARNING, received, expected)

    def note(self, received: str, expected: str = "") -> None:
        self.report(Level.NOTE, received, expected)

    def report(self, level: Level, received: str, expected: str = "", about: Reading | None = None) -> None:
        """Make a finding in the probe's own name, by default about its latest exchange."""
        about = about or self.last
        # A user's probe may give numbers, or assert something about its own key.
        received, expected = (redact_every_key(str(side)) for side in (received, expected))
        finding = Finding(
            rule=self.probe.name,
            level=level,
            message=describe(received, expected),
            requirement=self.probe.requirement,
            received=received,
            expected=expected,
            exchange=about.exchange.id if about else None,
        )
        self.findings.append(finding)

    @property
    def has_failed(self) -> bool:
        return has_error(self.findings)


def has_error(findings: Iterable[Finding]) -> bool:
    return any(finding.level is Level.ERROR for finding in findings)


def usable_calls(reply: Reply) -> list[Call]:
    return [call for call in reply.tool_calls if call.name and call.arguments is not None]


def is_prose(reply: Reply) -> bool:
    return reply.finish is Finish.STOP and bool(reply.text.strip()) and not reply.tool_calls


def made_a_call(reply: Reply) -> bool:
    return bool(reply.tool_calls)
