"""Several calls in one turn. The rules check their ids and stream indexes on every reply."""

import pytest
from protoprobe.fixtures import SCENARIOS

from protoprobe.probing.delivery import call_and_results, deliver

TWO_CITIES = SCENARIOS["two_cities"]


def switched_on(provider):
    """Some servers need the switch for parallel calls, and some refuse it."""
    is_accepted = provider.try_asking(TWO_CITIES.conversations[0], tools=TWO_CITIES.tools, parallel=True)
    return {"parallel": True} if is_accepted else {}


@pytest.mark.smoke
def test_two_calls_to_one_tool(provider):
    """Two calls to the same tool arrive as two calls, each with its own id and arguments."""
    provider.elicit(TWO_CITIES, calls=2, **switched_on(provider))


def test_calls_to_two_tools(provider):
    """Calls to different tools arrive apart, each with its own name."""
    provider.first(
        SCENARIOS["weather_and_time"],
        lambda reply: reply.finished and len({call.name for call in reply.tool_calls}) > 1,
        "call two different tools at once",
        **switched_on(provider),
    )


def test_call_without_arguments_beside_another(provider):
    """A call with no arguments does not take on those of its neighbour."""
    provider.first(
        SCENARIOS["weather_and_die"],
        lambda reply: (
            reply.finished and {call.name for call in reply.tool_calls} == {"get_weather", "roll_die"}
        ),
        "call both tools at once",
        **switched_on(provider),
    )


def test_calls_keep_the_order_asked(provider):
    """Calls come back in the order in which they were asked for."""
    _, reply = provider.elicit(TWO_CITIES, calls=2, **switched_on(provider))
    order = [city for call in reply.tool_calls for city in ("Oslo", "Lima") if city in call.raw][:2]
    if order == ["Lima", "Oslo"]:
        provider.note("Lima before Oslo", "the order asked; do not rely on the order of parallel calls")
    provider.assume(order == ["Oslo", "Lima"], "the model did not call for Oslo and then Lima")


def test_switch_off_allows_one_call(provider):
    """With parallel calls off there is one call at most, on prompts that otherwise draw two."""
    controls = provider.replies(TWO_CITIES, **switched_on(provider))
    verified = 0
    for prompt, control in zip(TWO_CITIES.conversations, controls, strict=True):
        if len(control.tool_calls) > 1:
            verified += len(provider.ask(prompt, tools=TWO_CITIES.tools, parallel=False).tool_calls)
        if verified >= 2:  # One could be the model's whim.
            break
    provider.assume(verified, "no prompt drew two calls with the switch on and one with it off")


def test_results_in_order(provider):
    """The results of parallel calls are accepted, and each reaches the model."""
    history, results = call_and_results(provider, TWO_CITIES, calls=2, **switched_on(provider))
    deliver(provider, history, results, tools=TWO_CITIES.tools)


def test_results_in_reverse(provider):
    """Results sent in the opposite order to their calls are accepted, and each reaches the model."""
    history, results = call_and_results(provider, TWO_CITIES, calls=2, **switched_on(provider))
    deliver(
        provider, history, results[::-1], tools=TWO_CITIES.tools, without={"messages": [*history, *results]}
    )
