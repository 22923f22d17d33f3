"""The round trip: the model's own turn goes back with the results."""

from dataclasses import replace

import pytest
from protoprobe.fixtures import SCENARIOS

from protoprobe import Assistant, User
from protoprobe.probing.delivery import call_and_results, deliver

WEATHER = SCENARIOS["weather"]


@pytest.mark.smoke
def test_result_reaches_the_model(provider):
    """The model's turn, echoed verbatim, is accepted with its result, and the result reaches the model."""
    history, results = call_and_results(provider, WEATHER)
    deliver(provider, history, results, tools=WEATHER.tools)


@pytest.mark.parametrize(
    "form", ['{{"reading": "{}", "unit": "°C", "ok": true}}', "读数：{} 🌧️"], ids=["json", "chinese"]
)
def test_result_text_is_data(provider, form):
    """A result that holds JSON or Chinese reaches the model like any other text."""
    history, results = call_and_results(provider, WEATHER)
    deliver(provider, history, [replace(r, text=form.format(r.text)) for r in results], tools=WEATHER.tools)


def test_empty_result(provider):
    """A tool that returns nothing can say so with an empty string."""
    history, results = call_and_results(provider, WEATHER)
    emptied = [replace(result, text="") for result in results]
    provider.ask(
        [*history, *emptied], tools=WEATHER.tools, length=32, without={"messages": [*history, *results]}
    )


def test_call_after_a_round_trip(provider):
    """After one round trip, the next question draws a well-formed call."""
    history, results = call_and_results(provider, WEATHER)
    earlier = [*history, *results, Assistant("That is the reading for Oslo.")]
    for question in ("Now call get_weather for Lima.", "What is the weather in Lima?"):
        reply = provider.ask([*earlier, User(question)], tools=WEATHER.tools)
        if reply.tool_calls:
            break
    provider.assume(reply.tool_calls, "the model did not call again")


def test_text_turn_can_be_sent_back(provider):
    """A plain answer, echoed verbatim, is accepted as history."""
    prompt, reply = provider.prose(SCENARIOS["greeting"])
    provider.ask([*prompt, reply.turn, User("Thank you.")], length=32)
