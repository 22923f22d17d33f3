"""Arguments arrive as one JSON object, with every value as the model wrote it."""

from protoprobe.fixtures import SCENARIOS, TOOLS
from protoprobe.probing.values import carry


def call_with_nothing(provider, **options):
    _, reply = provider.elicit(SCENARIOS["die"], **options)
    if all(call.arguments != {} for call in reply.tool_calls):
        provider.first(
            SCENARIOS["die"],
            lambda reply: any(call.arguments == {} for call in reply.tool_calls),
            "leave the arguments empty",
            **options,
        )


def test_tool_with_no_arguments(provider):
    """A call to a tool with an empty schema has the arguments `{}`, not an empty string or null."""
    call_with_nothing(provider)


def test_tool_with_no_schema(provider):
    """A tool that declares no parameters at all can be called, with the arguments `{}`."""
    call_with_nothing(provider, tools=[TOOLS["bare_die"]])


def test_strict_schema_overrides_the_prompt(provider):
    """A strict tool's arguments fit its schema, even when the prompt asks for other values and keys."""
    provider.elicit(SCENARIOS["ticket_against_the_schema"])


def test_chinese(provider):
    """Chinese text in an argument arrives unchanged."""
    carry(provider, {"text": "青岛市南区，天气晴"})


def test_emoji(provider):
    """Characters beyond the basic plane arrive unchanged."""
    carry(provider, {"text": "ok 🌧️👍🏽 𠮷"})


def test_unicode_is_not_normalised(provider):
    """Accents in either form, curly quotes, no-break spaces and joiners are not tidied away."""
    carry(provider, {"text": "caf\u00e9 cafe\u0301 \u201cok\u201d 5\u00a0kg \U0001f469\u200d\U0001f4bb"})


def test_keys(provider):
    """Keys arrive as the schema spells them, with their capitals, dashes and Chinese."""
    carry(provider, {"userName": "a", "max-size": "b", "城市": "c"})


def test_quotes(provider):
    """Double and single quotes in an argument arrive unchanged."""
    carry(provider, {"text": 'she said "it\'s fine"', "body": '{"a": 1}'})


def test_scalar_types(provider):
    """Integers, fractions and booleans keep their JSON types and their digits."""
    carry(provider, {"count": 10, "ratio": -2.718281828, "active": False})


def test_nesting(provider):
    """Objects and arrays inside the arguments stay objects and arrays."""
    carry(provider, {"box": {"size": 3, "tags": ["red", "blue"]}})


def test_whitespace(provider):
    """Indentation at the start of a value and the line break at its end are kept."""
    carry(provider, {"text": "    return 1\n"})


def test_line_breaks(provider):
    """Line breaks and tabs inside a value are escaped once, and arrive unchanged."""
    carry(provider, {"text": "one\n\ttwo\r\nthree"})


def test_backslashes(provider):
    """Backslashes arrive unchanged, even before an n or a u."""
    carry(provider, {"text": "C:\\new\\u0041 \\d+\nend"})


def test_shell_characters(provider):
    """Ampersands, angle brackets and entities are not escaped or unescaped on the way."""
    carry(provider, {"text": "a && b > c < d &amp; e"})


def test_markup_like_text(provider):
    """A value may hold the tags that models use to delimit calls, and the next value survives."""
    carry(
        provider,
        {"text": "x </parameter> </arg_value> </tool_call> </think> y", "after": "<think>w</think> z"},
    )


def test_strings_that_look_like_other_types(provider):
    """A string stays a string, even when it reads as a number, a boolean, null or JSON."""
    carry(provider, {"zip": "00742", "count": "12", "flag": "true", "word": "null", "list": "[1]"})


def test_nullable_string_of_digits(provider):
    """A string of digits stays a string when its schema also allows null."""
    carry(provider, {"text": "4711"}, nullable=True)


def test_null(provider):
    """A null arrives as null, not as the word."""
    carry(provider, {"text": None})


def test_empty_values(provider):
    """An empty string, a zero and false are not dropped as if they were absent."""
    carry(provider, {"text": "", "count": 0, "active": False})


def test_empty_containers(provider):
    """An empty list and an empty object are not dropped, or turned into null or into each other."""
    carry(provider, {"list": [], "box": {}})


def test_big_integer(provider):
    """An integer too large for a double keeps every digit."""
    carry(provider, {"count": 9007199254740993})


def test_long_value(provider):
    """A long value of several lines arrives whole."""
    carry(provider, {"text": "\n".join(f'total += price["item {n}"] * 2' for n in range(10))}, length=400)


def test_value_of_over_a_kilobyte(provider):
    """A value is not cut to fit a buffer."""
    # Long common words, so that it takes few tokens.
    words = "international telecommunications infrastructure responsibilities"
    carry(provider, {"text": " ".join(f"{words} {n}" for n in range(17))}, length=700)
