"""A schema from anywhere fetches nothing, hangs nothing and blames nobody falsely."""

import pytest
from support.raw import raw_server

from protoprobe import ParseError, parse_json
from protoprobe.core import patterns, validators
from protoprobe.core.schema import conforms, violations

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
SLOW, BAIT = "^(a|a?)+(a|aa)+\\1$", "a" * 80 + "!"


def doubling(keyword):
    """Sixty lines of schema with 2**60 ways through."""
    steps = {f"d{n}": {keyword: [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(60)}
    return {
        "$ref": "#/$defs/d0",
        "$defs": steps | {"d60": {"type": "string" if keyword == "allOf" else "null"}},
    }


@pytest.mark.parametrize("keyword", ["$ref", "$dynamicRef", "$schema", "$id"])
def test_nothing_is_fetched(keyword, tmp_path):
    (tmp_path / "s.json").write_text('{"type": "null"}')
    with raw_server() as server:
        for address in (f"{server.url}/s.json", (tmp_path / "s.json").as_uri()):
            for draft in ({}, {"$schema": DRAFT_7}):
                assert not violations(1, draft | {"$ref": "s.json", keyword: address})
    assert server.calls == []


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"pattern": SLOW}, BAIT),
        ({"patternProperties": {SLOW: {}}}, {BAIT: 1}),
        ({"additionalProperties": False, "patternProperties": {SLOW: {}}}, {BAIT: 1}),
        ({"unevaluatedProperties": False, "allOf": [{"patternProperties": {SLOW: {}}}]}, {BAIT: 1}),
        ({"propertyNames": {"pattern": SLOW}}, {BAIT: 1}),
        ({"$schema": DRAFT_7, "pattern": SLOW, "items": {"$ref": "#"}}, [BAIT]),
        ({"items": {"$schema": DRAFT_7, "pattern": SLOW}}, [BAIT]),
        ({"pattern": "((a{1000}){1000}){1000}"}, "a"),
        (doubling("allOf"), "a"),
        (doubling("anyOf"), "a"),
        (doubling("oneOf"), "a"),
        ({"$ref": "#"}, 1),
        ({"required": "name"}, {"name": 1}),
        ({"pattern": "("}, "a"),
    ],
)
def test_what_cannot_be_applied_is_left_unjudged(schema, value, monkeypatch):
    monkeypatch.setattr(patterns, "PATTERN_SECONDS", 0.02)
    monkeypatch.setattr(validators, "VALIDATION_SECONDS", 0.02)
    assert violations(value, schema) is None


@pytest.mark.parametrize("keyword", ["allOf", "anyOf", "oneOf"])
def test_the_parser_does_not_follow_every_way_through(keyword, monkeypatch):
    monkeypatch.setattr(validators, "VALIDATION_SECONDS", 0.02)
    schema = {"properties": {"a": {"$ref": "#/$defs/d0"}}, "$defs": doubling(keyword)["$defs"]}
    with pytest.raises(ParseError) as raised:
        parse_json('{"a": 5,}', schema)
    assert raised.value.reason == "schema"


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (r"^abc$", "abc", "abc\n"),
        (r"^\w+$", "é", "-"),
        (r"^\W$", "é", "e"),
        (r"^[^\w]$", "é", "e"),
        (r"^[\w-.]+$", "a-.", "/"),
        (r"^[\d-a]+$", "1-a", "A"),
        (r"^\D$", "٣", "3"),
        (r"\bb", "éb", "ab"),
        (r"^\s$", "\ufeff", "a"),
        (r"^\p{L}+$", "naïve", "1"),
        (r"^\p{Script=Greek}$", "α", "a"),
        (r"^(?<x>.)\k<x>$", "aa", "ab"),
        (r"^(?P<x>.)(?P=x)$", "aa", "ab"),
        (r"^\u{1F600}$", "😀", "u"),
        (r"^[\ud83d\ude00-\ud83d\ude4f]$", "😁", "a"),
        (r"^[^]$", "\n", "ab"),
        (r"^a[]|b", "b", "a"),
        (r"^\cJ$", "\n", "J"),
        (r"^[$]\$\d{1,2}$", "$$12", "$$123"),
        (r"(?i)^ab$", "AB", "ac"),
        (r"^a{e}$", "a{e}", "b"),
    ],
)
def test_patterns_as_ecma_or_python_reads_them(pattern, good, bad):
    assert conforms(good, {"pattern": pattern})
    assert violations(bad, {"pattern": pattern})


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"items": [{"type": "string"}, {"type": "integer"}]}, ["a", 1, None], [1, "a"]),
        ({"items": [{}], "additionalItems": False}, [1], [1, 2]),
        ({"items": {"type": "integer"}, "additionalItems": False}, [1, 2], ["a"]),
        ({"$ref": "#/definitions/a", "definitions": {"a": {"type": "string"}}}, "a", 1),
        (
            {
                "$schema": DRAFT_7,
                "$ref": "#/definitions/a",
                "maximum": 0,
                "definitions": {"a": {"minimum": 1}},
            },
            1,
            0,
        ),
        ({"type": "string", "nullable": True}, None, 1),
        ({"allOf": [{"enum": ["a"]}], "nullable": True}, None, "b"),
        ({"type": "string", "nullable": False}, "a", None),
        ({"minimum": 0, "exclusiveMinimum": True}, 0.5, 0),
        ({"maximum": 5, "exclusiveMaximum": False}, 5, 6),
        ({"exclusiveMaximum": 5}, 4, 5),
        ({"dependencies": {"a": ["b"]}}, {"a": 1, "b": 1}, {"a": 1}),
        ({"properties": {"a": {"type": "object", "required": True}}}, {"a": {}}, {"a": 1}),
        ({"multipleOf": 0.01}, 0.07, 0.075),
        ({"uniqueItems": True}, [1, True, [0], [False]], [{"a": 1}, {"a": 1.0}]),
        ({"uniqueItems": True}, [{"n": n} for n in range(20_000)], [[], []]),
        (
            {"patternProperties": {"^x": {"type": "null"}}, "additionalProperties": False},
            {"xa": None},
            {"y": 1},
        ),
        ({"patternProperties": {"^x": {"type": "null"}}}, {"y": 1}, {"xa": 1}),
        ({"properties": {"a": {}}, "unevaluatedProperties": False}, {"a": 1}, {"b": 1}),
        ({"properties": {"$schema": {"type": "string"}}}, {"$schema": DRAFT_7}, {"$schema": 1}),
    ],
)
def test_older_drafts_and_openapi(schema, good, bad):
    assert conforms(good, schema)
    assert violations(bad, schema)
