"""Verifiers for the round trip."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from protoprobe.core.reply import Reply
from protoprobe.core.request import Assistant, Message, Result
from protoprobe.probing.asking import AskOptions
from protoprobe.probing.counting import PADDING, message_is_seen, require_seen
from protoprobe.probing.outcomes import Unsupported
from protoprobe.probing.prober import SHORTEST_ANSWER, Prober, usable_calls
from protoprobe.probing.scenarios import Scenario, built_in

# Readings that no model would guess, one for each call of a turn.
CODES = ["7391", "2648", "5107", "9824", "4056", "6273", "8519", "1932"]
ANSWER_LENGTH = 64


def parallel_on(provider: Prober) -> AskOptions:
    """The options that allow parallel calls: some servers need the switch, and some refuse it."""
    scenario = built_in().scenarios["two_cities"]
    is_accepted = provider.try_asking(scenario.conversations[0], tools=scenario.tools, parallel=True)
    return {"parallel": True} if is_accepted else {}


def call_and_results(
    provider: Prober, scenario: Scenario, calls: int = 1, **options: Unpack[AskOptions]
) -> tuple[list[Message], list[Result]]:
    """A conversation that ends with the model's own calls, echoed verbatim, and a result for each."""
    prompt, reply = provider.elicit(scenario, calls, **options)
    provider.assume(len(usable_calls(reply)) == len(reply.tool_calls), "one of the calls was unusable")
    return [*prompt, reply.turn], results_for(reply)


def after_a_round(provider: Prober, scenario: Scenario) -> Scenario:
    """`scenario` as the second question of a conversation whose first took a call."""
    weather = built_in().scenarios["weather"]
    history, results = call_and_results(provider, weather)
    return replace(scenario, history=[*history, *results, Assistant("I have the reading.")])


def results_for(reply: Reply) -> list[Result]:
    return [
        Result.of(call, f"The reading is {CODES[position % len(CODES)]}.")
        for position, call in enumerate(reply.tool_calls)
    ]


def rebuilt_round(provider: Prober, scenario: Scenario) -> tuple[list[Message], Assistant, list[Result]]:
    """A round whose assistant turn is written afresh, as frameworks do, for a probe to alter.

    A provider that needs its own hidden state back refuses every such turn. That is a limit, not the
    fault of whatever the probe goes on to alter.
    """
    (*prompt, echoed), results = call_and_results(provider, scenario)
    assert isinstance(echoed, Assistant)
    turn = replace(echoed, echo=None)
    for text in (None, ""):
        if provider.try_asking(
            [*prompt, replace(turn, text=text), *results], tools=scenario.tools, length=SHORTEST_ANSWER
        ):
            return prompt, replace(turn, text=text), results
    provider.ask([*prompt, echoed, *results], tools=scenario.tools, length=SHORTEST_ANSWER)
    raise Unsupported("an assistant turn is accepted only as a verbatim echo")


def deliver(
    provider: Prober, history: Sequence[Message], results: Sequence[Result], **options: Unpack[AskOptions]
) -> None:
    """Check that the results are accepted and that each reaches the model.

    A model that quotes a result has seen it. For a result that it does not quote, the token count decides.
    """
    messages = [*history, *results]
    reply = provider.ask(messages, **(options | {"length": ANSWER_LENGTH}))
    for position, result in enumerate(results, len(history)):
        if not any(code in result.text and code in reply.text for code in CODES):
            longer = [
                *messages[:position],
                replace(result, text=result.text + PADDING),
                *messages[position + 1 :],
            ]
            is_seen = message_is_seen(provider, messages, longer, **options)
            require_seen(provider, is_seen, f"result {position - len(history) + 1}")
