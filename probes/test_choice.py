"""`tool_choice` in each mode. The prompt always asks for the opposite."""

import pytest
from protoprobe.fixtures import SCENARIOS, TOOLS

from protoprobe.probing.choosing import force_against_the_prompt

WEATHER, SMALL_TALK, EITHER = SCENARIOS["weather"], SCENARIOS["small_talk"], SCENARIOS["weather_or_time"]


def test_auto_allows_a_call(provider):
    """An explicit `auto` is accepted and lets the model call."""
    provider.elicit(WEATHER, tool_choice="auto")


def test_auto_allows_an_answer(provider):
    """Under `auto` the model is free to answer in words."""
    provider.prose(SMALL_TALK, tool_choice="auto")


@pytest.mark.smoke
def test_none_overrides_the_prompt(provider):
    """Under `none` there is no call, even when the prompt asks for one."""
    prompt, _ = provider.first(WEATHER, lambda reply: reply.tool_calls, "call when it was free to")
    for wording in [prompt, *(other for other in WEATHER.conversations if other != prompt)]:
        if provider.ask(wording, tools=WEATHER.tools, tool_choice="none", length=96).findings:
            break


def test_required_overrides_the_prompt(provider):
    """Under `required` the reply is a call, even when the prompt needs none."""
    force_against_the_prompt(provider, "required")


def test_named_overrides_small_talk(provider):
    """A named choice gives a call to that tool, even when the prompt needs none."""
    force_against_the_prompt(provider, TOOLS["get_weather"])


@pytest.mark.smoke
def test_named_overrides_the_prompt(provider):
    """A named choice calls that tool, even when the prompt asks for another."""
    # Both ways round, since a model with a favourite tool would pass one of them by itself.
    for scenario, tool in ((EITHER, "get_time"), (SCENARIOS["time_or_weather"], "get_weather")):
        provider.first(scenario, lambda reply: reply.tool_calls, "finish a call", tool_choice=TOOLS[tool])
