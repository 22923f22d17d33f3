"""JSON Schema, one keyword at a time, in tools and in output schemas."""

import pytest

from protoprobe.core.jsontext import excerpt
from protoprobe.fixtures import KEYWORDS, PAIRS, SCHEMAS, SHAPES
from protoprobe.probing.counting import PADDING, require_seen, schema_is_seen
from protoprobe.probing.keywords import Keyword, check_keyword, fight
from protoprobe.probing.prober import SHORTEST_ANSWER
from protoprobe.probing.values import closed_object, dictation, record_tool, schema_for

each_target = pytest.mark.parametrize("target", ["tool", "output"])


def offering(schema):
    return {"tools": [record_tool(schema)]}


@each_target
@pytest.mark.parametrize("keyword", KEYWORDS)
def test_keyword(provider, keyword, target):
    """A keyword in a strict schema is enforced or refused, not accepted and then ignored."""
    check_keyword(provider, target, keyword, Keyword(**KEYWORDS[keyword]))


@each_target
@pytest.mark.parametrize("depth", range(1, 7))
def test_depth(provider, depth, target):
    """A strict schema holds at every level of nesting."""
    schema = {"type": "string", "enum": ["qz7k", "vx2m"]}
    for _ in range(depth - 1):
        schema = closed_object({"inner": schema})
    provider.measures |= {"depth": depth, "target": target}
    fight(provider, target, closed_object({"value": schema}), "billing")
    provider.measures["seconds"] = provider.last.exchange.seconds or 0


@each_target
def test_pydantic_model(provider, target):
    """Nested models as Pydantic writes them, with `$defs` and titles, come back as objects."""
    fight(provider, target, SCHEMAS["pydantic_order"], "billing")


@pytest.mark.parametrize("shape", SHAPES)
def test_shape_is_accepted(provider, shape):
    """A valid schema of an awkward shape is accepted for a tool, or clearly refused."""
    provider.ask("Say OK.", length=SHORTEST_ANSWER, **offering(SHAPES[shape]))


@pytest.mark.parametrize("pair", PAIRS)
def test_keyword_takes_any_valid_value(provider, pair):
    """A provider that accepts a keyword for a tool accepts every valid value of it."""
    easy, hard = (closed_object({"value": PAIRS[pair][use]}) for use in ("easy", "hard"))
    provider.ask("Say OK.", length=SHORTEST_ANSWER, **offering(easy))
    seen = provider.attempt("Say OK.", length=SHORTEST_ANSWER, **offering(hard))
    provider.require(
        seen.answered, received=seen.problem, expected=f"an answer, as for {excerpt(PAIRS[pair]['easy'])}"
    )


@each_target
@pytest.mark.parametrize("pair", ["shorthand_pattern", "unanchored_pattern"])
def test_hard_pattern_never_fails_open(provider, pair, target):
    """A pattern that the provider cannot compile is refused; it does not turn the constraints off."""
    fight(provider, target, closed_object({"value": PAIRS[pair]["hard"]}), "harbour")


@pytest.mark.parametrize("place", ["object", "items", "defs"])
def test_nested_detail_reaches_the_model(provider, place):
    """What a tool's schema says inside nested objects, array items and `$defs` is shown to the model."""

    def schema(description):
        inner = closed_object({"word": {"type": "string", "description": description}})
        if place == "defs":
            return closed_object({"value": {"$ref": "#/$defs/Inner"}}) | {"$defs": {"Inner": inner}}
        return closed_object({"value": inner if place == "object" else {"type": "array", "items": inner}})

    require_seen(
        provider, schema_is_seen(provider, schema("A word."), schema(PADDING)), "a nested description"
    )


@pytest.mark.parametrize("name", ["type", "description", "required"])
def test_property_named_like_a_keyword(provider, name):
    """A property whose name is also a schema keyword is shown to the model like any other."""
    short, long = (
        closed_object({name: {"type": "string", "description": text}}) for text in ("A word.", PADDING)
    )
    require_seen(provider, schema_is_seen(provider, short, long), f"the property {name!r}")


def test_open_object_takes_any_keys(provider):
    """An object with no listed properties can hold keys."""
    arguments = {"value": {"colour": "red"}}
    scenario = dictation(arguments, closed_object({"value": {"type": "object"}}))
    values = [
        call.arguments.get("value")
        for reply in provider.replies(scenario, length=96)
        for call in reply.tool_calls
        if call.arguments
    ]
    if values and all(value == {} for value in values):
        _, control = provider.elicit(dictation(arguments, schema_for(arguments)), length=96)
        if control.tool_calls[0].arguments == arguments:
            provider.warn("an empty object every time, unless the key is listed", excerpt(arguments["value"]))
    provider.assume(
        any(isinstance(value, dict) and value for value in values), "the model put no key in the object"
    )
