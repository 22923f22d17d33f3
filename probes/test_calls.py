"""The shape of a tool call: its id, type, name and finish reason. The rules check those on every reply."""

from dataclasses import replace

import pytest

from protoprobe import System, Tool
from protoprobe.fixtures import SCENARIOS, TOOLS
from protoprobe.probing.counting import PADDING, message_is_seen, require_seen, tools_are_seen

WEATHER = SCENARIOS["weather"]


@pytest.mark.basic
@pytest.mark.smoke
def test_one_tool_is_called(provider):
    """A prompt that needs the one tool on offer draws a well-formed call."""
    provider.elicit(WEATHER)


@pytest.mark.basic
def test_call_under_a_system_prompt(provider):
    """Tools still work when the conversation has a system prompt."""
    provider.elicit(SCENARIOS["weather_under_a_system_prompt"])


def test_second_tool_can_be_called(provider):
    """A tool that is not first in the list can be called, under its own name."""
    provider.first(
        SCENARIOS["time_or_weather"], lambda reply: calls(reply, "get_time"), "call the second tool"
    )


def test_call_after_text(provider):
    """A call that follows some text is as well-formed as one that stands alone."""
    provider.first(
        SCENARIOS["text_then_weather"],
        lambda reply: reply.text.strip() and calls(reply, "get_weather"),
        "write text and then call",
    )


@pytest.mark.parametrize("tool", ["dashed_weather", "long_weather", "numbered_weather"])
def test_name_comes_back_exactly(provider, tool):
    """Names with dashes, capitals and digits, up to 64 characters long, are accepted and returned as declared."""
    _, reply = provider.elicit(WEATHER, tools=[TOOLS[tool]], without={"tools": WEATHER.tools})
    if not calls(reply, TOOLS[tool].name):  # The model may have misspelt it, which it cannot when forced.
        reply = provider.try_asking(WEATHER.conversations[0], tools=[TOOLS[tool]], tool_choice=TOOLS[tool])
    provider.assume(reply and calls(reply, TOOLS[tool].name), "the model called a tool by another name")


def test_description_is_optional(provider):
    """A tool with no description is accepted."""
    provider.elicit(WEATHER, tools=[TOOLS["undescribed_weather"]])


@pytest.mark.once
def test_description_reaches_the_model(provider):
    """A tool's description is shown to the model."""
    is_seen = tools_are_seen(provider, WEATHER.tools, [replace(WEATHER.tools[0], description=PADDING)])
    require_seen(provider, is_seen, "a tool's description")


@pytest.mark.once
@pytest.mark.parametrize("role", ["system", "developer"])
def test_instructions_reach_the_model(provider, role):
    """A system or developer message is shown to the model; the tools' own preamble does not replace it."""
    prompt = WEATHER.conversations[0]
    short, long = ([System(f"Be brief.{more}", role == "developer"), *prompt] for more in ("", PADDING))
    is_seen = message_is_seen(provider, short, long, tools=WEATHER.tools, without={"messages": prompt})
    require_seen(provider, is_seen, f"the {role} message")


@pytest.mark.parametrize("count", [8, 40])
def test_many_tools(provider, count):
    """The last of many tools is still shown to the model, and can be called."""
    spare = [
        Tool(f"task_{number}", f"Run task {number}.", TOOLS["roll_die"].parameters)
        for number in range(1, count)
    ]
    offered = {"tools": [*spare, *WEATHER.tools], "without": {"tools": WEATHER.tools}}
    if any(calls(reply, "get_weather") for reply in provider.replies(WEATHER, length=96, **offered)):
        return
    last = WEATHER.tools[0]
    is_seen = tools_are_seen(provider, [*spare, last], [*spare, replace(last, description=PADDING)])
    require_seen(provider, is_seen, f"the description of tool {count}")
    provider.assume(False, "the model is shown the last tool, but did not call it")


def test_developer_message(provider):
    """Instructions may come in a developer message."""
    prompt = WEATHER.conversations[0]
    provider.ask(
        [System("Be brief.", developer=True), *prompt],
        tools=WEATHER.tools,
        without={"messages": [System("Be brief."), *prompt]},
    )


def test_ids_differ_between_replies(provider):
    """The same request, sent twice, gives calls with different ids."""
    prompt, first = provider.elicit(WEATHER)
    second = provider.ask(prompt, tools=WEATHER.tools, fresh=True)
    provider.assume(second.tool_calls, "the model did not call a second time")
    if first.tool_calls[0].id and first.tool_calls[0].id == second.tool_calls[0].id:
        provider.warn(f"the id {first.tool_calls[0].id!r} both times", "a new id")


def calls(reply, name):
    return reply.finished and any(call.name == name for call in reply.tool_calls)
