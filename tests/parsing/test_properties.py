"""What must hold for every input."""

import contextlib
import json
import re

import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from protoprobe.core.schema import conforms
from protoprobe.parsing import Parsed, ParseError, find_tool_calls, parse_json
from protoprobe.parsing.validation import is_valid
from protoprobe.strategies import Sample, damaged_json, fuzz_parser, json_values, noise, schema_of, valid_json


@given(valid_json(json_values()))
def test_valid_json_is_returned_unchanged(sample):
    for schema in (None, sample.schema):
        assert repr(parse_json(sample.text, schema)) == repr(Parsed(sample.value))


@given(damaged_json())
@example(Sample('{"a": ["["\n 0\n ""]}', {"a": ["[", 0, ""]}, ("missing-commas",)))
def test_damage_that_loses_nothing_is_repaired_and_named(sample):
    # Until a single quote shows that the text is Python, an escape that only Python has is ambiguous.
    assume(not re.match(r"""[^']*"[^"]*\\[xU]""", sample.text))
    parsed = parse_json(sample.text, sample.schema)
    assert repr(parsed.value) == repr(sample.value)
    try:
        json.loads(sample.text)
    except ValueError:
        assert parsed.repairs


@given(damaged_json())
def test_no_prefix_gives_another_value(sample):
    # Until the rest arrives, the draft or the empty object is a whole answer.
    assume(not {"reasoning-with-no-opener", "empty-object-first"} & set(sample.damage))
    schemas = (None, sample.schema)
    for end in range(len(sample.text)):
        for schema in schemas:
            with contextlib.suppress(ParseError):
                assert repr(parse_json(sample.text[:end], schema).value) == repr(sample.value)


@given(noise(), st.none() | json_values().map(schema_of))
def test_any_text_gives_a_value_that_meets_the_schema_or_a_refusal(text, schema):
    with contextlib.suppress(ParseError):
        assert conforms(parse_json(text, schema).value, schema or {})
    with contextlib.suppress(ParseError):
        for call in find_tool_calls(text, {"a": schema}):
            assert call.name == "a"
            assert conforms(call.arguments, schema or {"type": "object"})


SMALL = st.recursive(
    st.sampled_from([0, 1, 1.0, 1.5, True, False, None, "", "a", "ab"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=3,
)
TYPES = st.sampled_from(["object", "array", "string", "integer", "number", "boolean", "null"])
KEYWORDS = st.one_of(
    st.tuples(st.just("type"), TYPES | st.lists(TYPES, min_size=1, max_size=2, unique=True)),
    st.tuples(st.sampled_from(["minimum", "exclusiveMaximum", "minLength", "maxItems"]), st.integers(0, 2)),
    st.tuples(st.just("enum"), st.lists(SMALL, min_size=1, max_size=2)),
    st.sampled_from([("required", ["a"]), ("const", 1), ("pattern", "b"), ("patternProperties", {"a": {}})]),
)
SCHEMAS = st.recursive(
    st.lists(KEYWORDS, max_size=2).map(dict),
    lambda inner: st.lists(
        KEYWORDS
        | st.tuples(st.sampled_from(["items", "additionalProperties"]), inner | st.booleans())
        | st.tuples(st.just("properties"), st.dictionaries(st.sampled_from("ab"), inner))
        | st.tuples(st.sampled_from(["anyOf", "allOf", "oneOf"]), st.lists(inner, min_size=1, max_size=2)),
        max_size=3,
    ).map(dict),
    max_leaves=3,
)


@given(st.lists(SMALL, min_size=1, max_size=5), SCHEMAS)
def test_the_quick_validator_agrees_with_jsonschema(values, schema):
    for value in values:
        assert is_valid(value, schema, schema) == conforms(value, schema)


def closes_what_is_open(text):
    try:
        return json.loads(text)
    except ValueError:
        return json.loads(text + "}")


def reads_the_first_character(text):
    return json.loads(text) if text[0] == "{" else json.loads("")


@pytest.mark.parametrize("parse", [json.loads, lambda text: parse_json(text).value])
def test_fuzz_parser_passes_a_sound_parser(parse):
    fuzz_parser(parse)


@pytest.mark.parametrize(
    ("parse", "complaint"),
    [
        (closes_what_is_open, "invented"),
        (reads_the_first_character, "crashed with IndexError"),
        (int, "refused valid JSON"),
    ],
)
def test_fuzz_parser_catches_an_unsound_one(parse, complaint):
    with pytest.raises(AssertionError, match=complaint):
        fuzz_parser(parse, values=st.fixed_dictionaries({"amount": st.integers(1000, 9999)}), examples=300)
