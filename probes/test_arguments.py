"""Arguments arrive as one JSON object, with every value as the model wrote it."""

import pytest
from protoprobe.fixtures import SCENARIOS, TOOLS

from protoprobe.probing.values import carry

DIE = SCENARIOS["die"]


def test_tool_with_no_arguments(provider):
    """A call to a tool with an empty schema has the arguments `{}`, not an empty string or null."""
    provider.elicit(DIE, without={"tools": [TOOLS["get_weather"]]})


def test_tool_with_no_schema(provider):
    """A tool that declares no parameters at all can be called, with the arguments `{}`."""
    provider.elicit(DIE, tools=[TOOLS["bare_die"]], without={"tools": [TOOLS["get_weather"]]})


def test_strict_schema_overrides_the_prompt(provider):
    """A strict tool's arguments fit its schema, even when the prompt asks for other values and keys."""
    provider.elicit(SCENARIOS["ticket_against_the_schema"])


@pytest.mark.smoke
def test_chinese(provider):
    """Chinese text in an argument arrives unchanged."""
    carry(provider, {"text": "青岛市南区，天气晴"})


def test_emoji(provider):
    """Characters beyond the basic plane arrive unchanged."""
    carry(provider, {"text": "ok 🌧️👍🏽 𠮷"})


def test_quotes(provider):
    """Double and single quotes in an argument arrive unchanged."""
    carry(provider, {"text": 'she said "it\'s fine"'})


def test_scalar_types(provider):
    """Integers, fractions and booleans keep their JSON types."""
    carry(provider, {"count": 10, "ratio": -2.5, "active": False})


def test_nesting(provider):
    """Objects and arrays inside the arguments stay objects and arrays."""
    carry(provider, {"box": {"size": 3, "tags": ["red", "blue"]}})
