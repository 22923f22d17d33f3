"""`tool_choice` in each mode. The prompt always asks for the opposite."""

from dataclasses import replace

import pytest

from protoprobe import Output
from protoprobe.fixtures import SCENARIOS, SCHEMAS, TOOLS
from protoprobe.probing.choosing import force_against_the_prompt
from protoprobe.probing.delivery import ANSWER_LENGTH, after_a_round, call_and_results
from protoprobe.probing.prober import is_prose, made_a_call

WEATHER, SMALL_TALK, EITHER = SCENARIOS["weather"], SCENARIOS["small_talk"], SCENARIOS["weather_or_time"]
TICKET = Output(SCHEMAS["ticket"], "ticket")


def test_auto_allows_a_call(provider):
    """An explicit `auto` is accepted and lets the model call."""
    provider.elicit(WEATHER, tool_choice="auto")


def test_auto_allows_an_answer(provider):
    """Under `auto` the model is free to answer in words."""
    if not any(map(is_prose, provider.replies(SMALL_TALK, tool_choice="auto"))):
        provider.note("no answer in words to small talk", "one; an agent's loop ends only when calls stop")
        provider.assume(False, "the model never answered in words")


def test_none_overrides_the_prompt(provider):
    """Under `none` there is no call, even when the prompt asks for one."""
    list(provider.replies(WEATHER, tool_choice="none", length=96))
    provider.first(WEATHER, made_a_call, "call when it was free to")


def test_required_overrides_the_prompt(provider):
    """Under `required` the reply is a call, even when the prompt needs none."""
    force_against_the_prompt(provider, "required")


def test_named_overrides_small_talk(provider):
    """A named choice gives a call to that tool, even when the prompt needs none."""
    force_against_the_prompt(provider, TOOLS["get_weather"])


@pytest.mark.smoke_when("streamed")
def test_named_overrides_the_prompt(provider):
    """A named choice calls that tool, even when the prompt asks for another."""
    # Both ways round, since a model with a favourite tool would pass one of them by itself.
    for scenario, tool in ((EITHER, "get_time"), (SCENARIOS["time_or_weather"], "get_weather")):
        provider.first(scenario, made_a_call, "finish a call", tool_choice=TOOLS[tool])


@pytest.mark.parametrize("choice", ["required", "named"])
def test_forced_after_a_result(provider, choice):
    """A forced choice still holds straight after a result, where the model would rather answer."""
    history, results = call_and_results(provider, WEATHER)
    messages, options = [*history, *results], {"tools": EITHER.tools, "length": ANSWER_LENGTH}
    forced = provider.ask(messages, tool_choice=TOOLS["get_time"] if choice == "named" else choice, **options)
    provider.assume(forced.tool_calls, "the model did not finish a call")
    free = provider.ask(messages, **options)
    is_unasked = any(choice == "required" or call.name == "get_time" for call in free.tool_calls)
    provider.assume(not is_unasked, "the model makes that call even when it is not forced")


def test_none_in_a_later_round(provider):
    """`none` still holds once the conversation has a call in it."""
    later = after_a_round(provider, replace(WEATHER, prompts=["Now call get_weather for Lima."]))
    provider.ask(later.conversations[0], tools=WEATHER.tools, tool_choice="none", length=ANSWER_LENGTH)
    provider.first(later, made_a_call, "call when it was free to", length=ANSWER_LENGTH)


def test_required_lets_the_model_stop(provider):
    """A required call ends where a free one does; it is not repeated until the token limit."""
    runaways = 0
    for prompt in WEATHER.conversations:
        free = provider.ask(prompt, tools=WEATHER.tools)
        forced = provider.ask(prompt, tools=WEATHER.tools, tool_choice="required")
        if forced.finished:
            return
        is_repeating = len(forced.tool_calls) >= 3 and len({call.raw for call in forced.tool_calls[:-1]}) == 1
        runaways += is_repeating and free.finished and len(free.tool_calls) == 1
    provider.require(
        runaways < len(WEATHER.prompts),
        received="the same call again and again, on every prompt that draws just one when not forced",
        expected="a normal finish",
    )
    provider.assume(False, "no forced reply finished")


def test_named_with_parallel_off(provider):
    """A named choice with parallel calls off gives exactly one call, as extraction through a tool needs."""
    two_cities = SCENARIOS["two_cities"]
    provider.first(two_cities, made_a_call, "finish a call", tool_choice=two_cities.tools[0], parallel=False)


# Tools with an output schema can abort llama.cpp b6191, and always do in a stream.
@pytest.mark.last
@pytest.mark.once
def test_auto_with_an_output_schema(provider):
    """An output schema does not stop the model from calling a tool."""
    for fresh in (False, True):
        is_keen = all(map(made_a_call, provider.replies(WEATHER, fresh=fresh)))
        if any(map(made_a_call, provider.replies(WEATHER, output=TICKET, fresh=fresh))):
            return
        provider.assume(is_keen, "the model does not always call, even with no output schema")
    provider.require(
        False, received="no call in any wording, though each draws one without the schema", expected="a call"
    )


@pytest.mark.last
@pytest.mark.once
@pytest.mark.parametrize("choice", ["required", "named"])
def test_forced_with_an_output_schema(provider, choice):
    """A forced choice wins over an output schema."""
    chosen = TOOLS["get_weather"] if choice == "named" else choice
    provider.first(WEATHER, made_a_call, "finish a call", tool_choice=chosen, output=TICKET)


@pytest.mark.last
@pytest.mark.once
def test_none_with_an_output_schema(provider):
    """With calls forbidden, the answer fits the output schema."""
    provider.prose(WEATHER, tool_choice="none", output=TICKET)
