"""Requests that deserve a 4xx. The rules check the error's envelope; a 5xx is the probe's failure."""

from dataclasses import replace

import pytest

from protoprobe import Assistant, Result, User
from protoprobe.core.request import Stray
from protoprobe.fixtures import SCENARIOS, TOOLS
from protoprobe.probing.delivery import call_and_results, rebuilt_round
from protoprobe.probing.prober import SHORTEST_ANSWER

WEATHER = SCENARIOS["weather"]
# Past the default context of local servers, yet cheap where it fits.
OVERSIZED_LINES = 1500


def expect_refusal(provider, messages, what, **options):
    """Leniency harms no client at once, but it hides a bug that the next provider will refuse."""
    seen = provider.attempt(messages, length=SHORTEST_ANSWER, **options)
    if seen.answered:
        provider.warn(f"an answer to {what}", "a 4xx")


def test_unknown_role(provider):
    """A message with an unknown role gets a 4xx."""
    expect_refusal(provider, [Stray("narrator", "Hello."), User("Say OK.")], "an unknown role")


def test_undeclared_choice(provider):
    """A choice that names an undeclared tool gets a 4xx."""
    options = {"tools": WEATHER.tools, "tool_choice": TOOLS["get_time"]}
    expect_refusal(provider, WEATHER.conversations[0], "a choice of an undeclared tool", **options)


def test_orphan_result(provider):
    """A result that answers no call gets a 4xx."""
    history, results = call_and_results(provider, WEATHER)
    orphan = Result("Zq7Kp2Lx9", "get_weather", "The reading is 1111.")
    expect_refusal(provider, [*history, *results, orphan], "a result with no call", tools=WEATHER.tools)


def test_missing_result(provider):
    """A call that is left without a result gets a 4xx."""
    history, _ = call_and_results(provider, WEATHER)
    expect_refusal(provider, [*history, User("Say OK.")], "a call with no result", tools=WEATHER.tools)


def test_broken_arguments_in_history(provider):
    """A history that holds a call with broken arguments is tolerated or gets a 4xx."""
    prompt, turn, results = rebuilt_round(provider, WEATHER)
    broken = replace(turn, calls=[replace(call, arguments=None, raw='{"city": "Os') for call in turn.calls])
    errors = [replace(result, text="The arguments are not JSON.", is_error=True) for result in results]
    provider.attempt([*prompt, broken, *errors], tools=WEATHER.tools, length=SHORTEST_ANSWER)


@pytest.mark.once
@pytest.mark.parametrize("place", ["result", "history"])
def test_oversized_input(provider, place):
    """A very long result or history is read whole or refused; it is not silently cut."""
    history, results = call_and_results(provider, WEATHER)

    def conversation(lines):
        text = " ".join(f"Row {number} is the same as before." for number in range(100, 100 + lines))
        if place == "result":
            return [*history, replace(results[0], text=text), *results[1:]]
        return [User(f"Notes: {text}"), Assistant("Noted."), User("Say OK.")]

    few, more = (provider.count_tokens(conversation(lines), tools=WEATHER.tools) for lines in (1, 11))
    seen = provider.attempt(conversation(OVERSIZED_LINES), tools=WEATHER.tools, length=SHORTEST_ANSWER)
    if seen.answered:
        counted = seen.reply.usage and seen.reply.usage.input
        provider.assume(few and more and counted and more > few, "there is no usable token count")
        whole = few + (more - few) * (OVERSIZED_LINES - 1) // 10
        provider.require(
            counted > 0.75 * whole,
            received=f"an answer to {counted:,} tokens",
            expected=f"about {whole:,}, or a 4xx",
        )
