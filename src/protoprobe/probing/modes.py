"""Measuring the model through the public client: cases to draw, their cost, and one task in one mode."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Unpack

from protoprobe.agent.client import Options, Prompt
from protoprobe.agent.errors import ExtractionError
from protoprobe.agent.extraction import Mode, Stage, extract
from protoprobe.core.jsontext import JsonObject, excerpt, same_json
from protoprobe.core.reply import Reply
from protoprobe.core.request import Message, System, Tool, User
from protoprobe.probing.asking import AskOptions
from protoprobe.probing.prober import Prober, usable_calls
from protoprobe.probing.scenarios import Scenario

ANSWER_LENGTH = 96
MODE_CASES = 3
RATE_CASES = 12


@dataclass(frozen=True)
class Case:
    prompt: list[Message]
    values: JsonObject

    def is_answered_by(self, answer: JsonObject | None, schema: JsonObject) -> bool:
        return same_json(answer, {key: self.values[key] for key in schema["properties"]})


def cases(scenario: Scenario, count: int, sample: int) -> Iterator[Case]:
    """Independent draws from a family of cases; the same ones for every mode and provider.

    Each repeat of a probe draws anew. Asking one case again would count a steady model's one answer twice.
    """
    draw = random.Random(f"{scenario.prompts[0]} {sample}")
    opening: list[Message] = [System(scenario.system)] if scenario.system else []
    for _ in range(count):
        values = {key: draw.choice(pool) for key, pool in (scenario.expect.output or {}).items()}
        yield Case([*opening, User(draw.choice(scenario.prompts).format_map(values))], values)


class Meter:
    """Asks through a probe's `provider` with a short limit, and keeps the cost and the score."""

    def __init__(self, provider: Prober, **options: Unpack[AskOptions]) -> None:
        self._provider = provider
        # A shared answer would count one sample twice.
        self._options = AskOptions(length=ANSWER_LENGTH, fresh=True) | options
        self.has_scored = False

    def ask(self, prompt: Prompt, **options: Unpack[Options]) -> Reply:
        return self._paid_for(self._provider.ask(prompt, **(self._options | options)))

    def try_asking(self, prompt: Prompt, **options: Unpack[Options]) -> Reply | None:
        reply = self._provider.try_asking(prompt, **(self._options | options))
        return reply and self._paid_for(reply)

    def score(self, outcomes: dict[str, bool]) -> None:
        for name, is_hit in outcomes.items():
            self._provider.count(name, int(is_hit), 1)
            self.has_scored |= is_hit

    def _paid_for(self, reply: Reply) -> Reply:
        last, usage, measures = self._provider.last, reply.usage, self._provider.measures
        # The exchange's own time, which leaves out any wait for a free slot.
        cost = {"requests": 1, "seconds": (last and last.exchange.seconds) or 0}
        if usage and usage.input and usage.output is not None:
            cost |= {"requests_with_usage": 1, "input_tokens": usage.input, "output_tokens": usage.output}
        for name, amount in cost.items():
            measures[name] = round(float(measures.get(name, 0)) + amount, 4)
        return reply


def measure_mode(provider: Prober, task: str, scenario: Scenario, mode: Mode) -> None:
    """Count the cases that come out right in `mode`, and what that took."""
    output = scenario.options.get("output")
    assert output and output.schema
    provider.measures |= {"task": task, "mode": mode}
    meter = Meter(provider)
    for case in cases(scenario, MODE_CASES, provider.sample):
        stage = _solve(case, output.schema, mode, meter, provider)
        meter.score(
            {
                "right as sent": stage == "as-sent",
                "right after parsing": stage in ("as-sent", "parsed"),
                "right after self-repair": stage is not None,
            }
        )
    provider.assume(meter.has_scored, f"the model got none of {MODE_CASES} cases right")


def measure_calls(provider: Prober, scenario: Scenario, wanted: Tool, **options: Unpack[Options]) -> None:
    """Count the cases in which the model calls `wanted` unasked, and those in which its arguments are right."""
    meter = Meter(provider)
    for case in cases(scenario, RATE_CASES, provider.sample):
        reply = meter.ask(case.prompt, **options)
        calls = [call for call in usable_calls(reply) if reply.finished and call.name == wanted.name]
        is_right = any(case.is_answered_by(call.arguments, wanted.parameters or {}) for call in calls)
        meter.score({"called unasked": bool(calls), "called unasked with the right arguments": is_right})
    provider.assume(meter.has_scored, f"the model called {wanted.name} in none of {RATE_CASES} cases")


def _solve(case: Case, schema: JsonObject, mode: Mode, meter: Meter, provider: Prober) -> Stage | None:
    """The stage that gave the right answer, or None, with a note of what came instead."""
    try:
        answer = extract(meter, case.prompt, schema, mode=mode)
    except ExtractionError as error:
        provider.note(f"no usable value ({error})", "a value that fits the schema")
        return None
    if case.is_answered_by(answer.value, schema):
        return answer.stage
    provider.note(excerpt(answer.value), f"the values in {excerpt(case.prompt[-1].text)}")
    return None
