"""Several calls in one turn. The rules check their ids and stream indexes on every reply."""

from dataclasses import replace

import pytest

from protoprobe.fixtures import SCENARIOS
from protoprobe.probing.cutting import output_of, visible_tokens
from protoprobe.probing.delivery import after_a_round, call_and_results, deliver, parallel_on
from protoprobe.probing.pairing import check_pairing, cities_called_for

TWO_CITIES = SCENARIOS["two_cities"]


def test_two_calls_to_one_tool(provider):
    """Two calls to the same tool arrive as two calls, each with its own id and arguments."""
    provider.elicit(TWO_CITIES, calls=2, **parallel_on(provider))


def test_calls_to_two_tools(provider):
    """Calls to different tools arrive apart, each with its own name."""
    provider.first(
        SCENARIOS["weather_and_time"],
        lambda reply: reply.finished and len({call.name for call in reply.tool_calls}) > 1,
        "call two different tools at once",
        **parallel_on(provider),
    )


def test_each_call_keeps_its_own_arguments(provider):
    """Calls to two strict tools each arrive with their own name and exact values, the second like the first."""
    scenario = SCENARIOS["pinned_weather_and_time"]
    _, reply = provider.elicit(scenario, calls=2, **parallel_on(provider))
    names = {call.name for call in reply.tool_calls}
    provider.assume(len(names) > 1, "the model called one tool twice")


def test_call_without_arguments_beside_another(provider):
    """A call with no arguments does not take on those of its neighbour."""
    provider.first(
        SCENARIOS["weather_and_die"],
        lambda reply: (
            reply.finished and {call.name for call in reply.tool_calls} == {"get_weather", "roll_die"}
        ),
        "call both tools at once",
        **parallel_on(provider),
    )


def test_calls_keep_the_order_asked(provider):
    """Calls come back in the order in which they were asked for."""
    _, reply = provider.elicit(TWO_CITIES, calls=2, **parallel_on(provider))
    order = cities_called_for(reply.tool_calls)[:2]
    if order == ["Lima", "Oslo"]:
        provider.note("Lima before Oslo", "the order asked; do not rely on the order of parallel calls")
    provider.assume(order == ["Oslo", "Lima"], "the model did not call for Oslo and then Lima")


def test_switch_off_allows_one_call(provider):
    """With parallel calls off there is one call at most, on prompts that otherwise draw two."""
    switch_off(provider, TWO_CITIES)


def test_switch_off_in_a_later_round(provider):
    """Parallel calls can still be switched off once the conversation has a call in it."""
    prompt = "Now get the weather for Lima and for Cairo. Make two function calls."
    switch_off(provider, after_a_round(provider, replace(TWO_CITIES, prompts=[prompt])))


def switch_off(provider, scenario):
    controls = provider.replies(scenario, **parallel_on(provider))
    verified = 0
    for prompt, control in zip(scenario.conversations, controls, strict=True):
        if len(control.tool_calls) > 1:
            verified += len(provider.ask(prompt, tools=scenario.tools, parallel=False).tool_calls)
        if verified >= 2:  # One could be the model's whim.
            break
    provider.assume(verified, "no prompt drew two calls with the switch on and one with it off")


def test_results_in_order(provider):
    """The results of parallel calls are accepted, and each reaches the model."""
    history, results = call_and_results(provider, TWO_CITIES, calls=2, **parallel_on(provider))
    deliver(provider, history, results, tools=TWO_CITIES.tools)


def test_results_in_reverse(provider):
    """Results sent in the opposite order to their calls are accepted, and each reaches the model."""
    history, results = call_and_results(provider, TWO_CITIES, calls=2, **parallel_on(provider))
    deliver(
        provider, history, results[::-1], tools=TWO_CITIES.tools, without={"messages": [*history, *results]}
    )


@pytest.mark.parametrize("calls", [3, 5])
def test_many_calls(provider, calls):
    """Three or five calls in one turn all arrive, and all their results are accepted and reach the model."""
    scenario = SCENARIOS[f"{calls}_cities"]
    history, results = call_and_results(
        provider, scenario, calls, length=100 * calls, **parallel_on(provider)
    )
    deliver(provider, history, results, tools=scenario.tools)


def test_no_call_is_lost(provider):
    """Every call that the model writes is returned, not only the first."""
    _, single = provider.elicit(SCENARIOS["weather"])
    surplus = []
    for reply in provider.replies(TWO_CITIES, **parallel_on(provider)):
        if len(reply.tool_calls) > 1:
            return
        if (
            are_bare_calls(single, 1)
            and are_bare_calls(reply, 1)
            and len(output_of(reply)) <= 1.3 * len(output_of(single))
        ):
            surplus.append(visible_tokens(reply) / visible_tokens(single))
    provider.require(
        len(surplus) < len(TWO_CITIES.prompts) or min(surplus) < 1.7,
        received="one call each time that two were asked for, with the output tokens of two",
        expected="both calls",
    )
    provider.assume(False, "the model never made two calls")


def test_no_later_call_is_lost(provider):
    """Calls after the second are returned too."""
    options, scenario = parallel_on(provider), SCENARIOS["3_cities"]
    _, single = provider.elicit(SCENARIOS["weather"])
    is_short_of_its_tokens = []
    for reply in provider.replies(scenario, length=300, **options):
        if len(reply.tool_calls) > 2:
            return
        is_short_of_its_tokens.append(
            are_bare_calls(single, 1)
            and are_bare_calls(reply, 2)
            and len(output_of(reply)) <= 2.3 * len(output_of(single))
            and visible_tokens(reply) >= 2.6 * visible_tokens(single)
        )
    if all(is_short_of_its_tokens):  # The third may have been too broken to parse.
        provider.warn("two calls each time that three were asked for, with the tokens of three", "all three")
    provider.assume(False, "the model never made three calls")


def test_results_are_paired_by_id(provider):
    """Results are matched to calls by id, not by their position in the history."""
    check_pairing(provider)


def test_dependent_calls(provider):
    """A call that depends on another's result should wait for it."""
    _, reply = provider.elicit(SCENARIOS["stock_then_order"], **parallel_on(provider))
    if {call.name for call in reply.tool_calls} == {"check_stock", "place_order"}:
        provider.note(
            "the order in the same turn as the stock check",
            "calls like these to be run with parallel calls off",
        )


def are_bare_calls(reply, number):
    return (
        reply.finished
        and len(reply.tool_calls) == number
        and reply.usage
        and not (reply.text or reply.reasoning)
    )
