"""`parse_json` by example: each repair, and each reason to refuse."""

import pickle

import pytest

from protoprobe.parsing import MAX_DEPTH, MAX_LENGTH, Parsed, ParseError, parse_json


def closed(**properties):
    properties = {key: {"type": kind} if isinstance(kind, str) else kind for key, kind in properties.items()}
    return {"type": "object", "properties": properties, "additionalProperties": False}


def refusal(text, schema=None):
    with pytest.raises(ParseError) as caught:
        parse_json(text, schema)
    return caught.value


@pytest.mark.parametrize(
    ("text", "value", "repairs"),
    [
        (' {"a": [1, 2.5, null]}\n', {"a": [1, 2.5, None]}, ""),
        ('"{\\"a\\": 1}"', '{"a": 1}', ""),
        ('```json\n{"a": 1}\n```', {"a": 1}, "fenced"),
        ("```\n42\n```", 42, "fenced"),
        ('See [3] and {this}: {"a": 1}. Done.', {"a": 1}, "surrounding-prose"),
        ('{"a": 1}\n\nI chose "a": 1, as you asked.', {"a": 1}, "surrounding-prose"),
        ("The primes are [2, 3, 5].", [2, 3, 5], "surrounding-prose"),
        ('\'Tis done: {"a": 1}', {"a": 1}, "surrounding-prose"),
        ("'{\"a\": 1}'", {"a": 1}, "surrounding-prose"),
        ('[THINK]{"a": 0}?[/THINK]{"a": 1}', {"a": 1}, "reasoning"),
        ('Say {"a": hm, no.</think>{"a": 1}', {"a": 1}, "reasoning"),
        ('{"a": "</think>",}', {"a": "</think>"}, "trailing-comma"),
        ('\ufeff{"a": 1}', {"a": 1}, "byte-order-mark"),
        ("{'a': (True, None)}", {"a": [True, None]}, "python-literals single-quotes tuple"),
        ("{'a': '\\x00\\U0001f680'}", {"a": "\x00🚀"}, "single-quotes"),
        ("{a: `b`}", {"a": "b"}, "backtick-quotes unquoted-keys"),
        ('{"a": """say "b"\n"""}', {"a": 'say "b"\n'}, "control-characters triple-quotes"),
        ("｛“a”：［1，2］｝", {"a": [1, 2]}, "curly-quotes full-width-punctuation"),
        ('{"a": 1, /* } */ "b": "//" # end\n}', {"a": 1, "b": "//"}, "comments"),
        ('{"a" = 1; "b":\xa0.5}', {"a": 1, "b": 0.5}, "equals-sign number-format odd-white-space semicolon"),
        ('{"a": "x" "b": [1\n2],, "c": 3}', {"a": "x", "b": [1, 2], "c": 3}, "doubled-comma missing-comma"),
        ('{"a": "\\w+\\.txt"}', {"a": "\\w+\\.txt"}, "lone-backslash"),
        ('{"a": "it\\\'s \\ud83d\\ude80"}', {"a": "it's 🚀"}, "escaped-apostrophe"),
        ('{"a": "the "red", not the "blue""}', {"a": 'the "red", not the "blue"'}, "unescaped-quotes"),
        ('["a 9" tin", "f("x", "y")"]', ['a 9" tin', 'f("x", "y")'], "unescaped-quotes"),
        ('{"a": "send {"b": "c", "d": 1}"}', {"a": 'send {"b": "c", "d": 1}'}, "unescaped-quotes"),
        ("{'a': 'Jo's'}", {"a": "Jo's"}, "single-quotes unescaped-quotes"),
        ('{\\"a\\": \\"b\\"}', {"a": "b"}, "escaped-quotes"),
        ('{"a": [1, 2}', {"a": [1, 2]}, "missing-closing-bracket"),
        ('"a": 1}', {"a": 1}, "missing-opening-brace"),
        ('{{"a": 1}}', {"a": 1}, "doubled-opening-brace extra-closing-bracket"),
        ('{}{"a": 1}\n{"a": 1}', {"a": 1}, "empty-object repeated-value"),
        ('{"a": "f(", "`b\\"": "5",}', {"a": "f(", '`b"': "5"}, "trailing-comma"),
        ('{"a\\_b": 1}', {"a_b": 1}, "escaped-underscore"),
        ('In [0, 1):\n{"a": 0}', {"a": 0}, "surrounding-prose"),
        ('{"a": 1, "a": 1}', {"a": 1}, "repeated-key"),
    ],
)
def test_repairs_without_a_schema(text, value, repairs):
    assert repr(parse_json(text)) == repr(Parsed(value, tuple(repairs.split())))


OPTIONAL_POINT = closed(at={"anyOf": [{"$ref": "#/$defs/Point"}, {"type": "null"}]}) | {
    "$defs": {"Point": closed(x_pos={"type": "integer", "multipleOf": 2})}
}


@pytest.mark.parametrize(
    ("text", "schema", "value", "repairs"),
    [
        ('{"a": "False"}', closed(a="boolean"), {"a": False}, "boolean-as-string"),
        ('{"a": "9007199254740993"}', closed(a="number"), {"a": 9007199254740993}, "number-as-string"),
        ('{"a": "7"}', closed(a={"type": ["string", "integer"]}), {"a": "7"}, ""),
        ('{"a": "7"}', closed(a={"enum": [7, 8]}), {"a": 7}, "number-as-string"),
        ('{"at": "null"}', OPTIONAL_POINT, {"at": None}, "null-as-string"),
        ('{"at": "{\\"XPos\\": 4}"}', OPTIONAL_POINT, {"at": {"x_pos": 4}}, "key-case stringified-member"),
        ('"{\\"a\\": 1}"', {"type": "object"}, {"a": 1}, "double-encoded"),
        ('{"a": "b"', closed(a="string"), {"a": "b"}, "missing-closing-brace"),
        ('Given {"q": 0}, I say {"a": 1}', closed(a="integer"), {"a": 1}, "surrounding-prose"),
    ],
)
def test_repairs_with_a_schema(text, schema, value, repairs):
    assert repr(parse_json(text, schema)) == repr(Parsed(value, tuple(repairs.split())))


REFUSED = {
    "no-json": ["", "No.", "See [1].", "- [ ] fill in {name}", "NaN", '<think>{"a": 1}</think>'],
    "truncated": [
        '{"amount": 12',
        '```json\n{"amount": 12\n```',
        "```json\n12",
        '{"a": "b"',
        '{"a": {"b": 1}, "c',
        '{"a": 1}{"a"',
        '"see [1, 2] and',
        "[1, 2, ...]",
        '{"a": 1, // ... and so on\n}',
        '<think>{"a": "</think>"} or',
    ],
    "ambiguous": [
        '{"a": 1}{"a": true}',
        '{"a": 1, "a": 2}',
        '{"a": 1,200}',
        '{"a": 007}',
        '{"a": NaN}',
        '{"a": some_variable}',
        '{"a": [1,,2]}',
        '{"a": [1 200]}',
        '{"a": "x" + "y"}',
        '{"a": ""b""}',
        '{"a": "C:\\temp\\data"}',
        '{"a": "b, "c": "d"}',
        '["size "L", "size "M"]',
        '{"a": "f("}"); g()"}',
        '{"a": [[1, 2, [3, 4]]}',
        '{"a": {"b": 1}}, "c": 2}',
        '{"a": oops, "b": {"c": 1}}',
        '{"a": 1}\n"b": []}',
        "['one '\n 'string']",
        '[oops, {"c": 1}]',
        'ty": 1, "b": {"c": 1}',
    ],
    "too-large": ["1e999", "[" + "9" * 5000 + "]", "[" * 100_000, " " * (MAX_LENGTH + 1)],
}


@pytest.mark.parametrize(
    ("text", "reason"),
    [pytest.param(text, reason, id=text[:40]) for reason, texts in REFUSED.items() for text in texts],
)
def test_refusals(text, reason):
    assert refusal(text).reason == reason


@pytest.mark.parametrize(
    ("text", "schema", "reason"),
    [
        ('{"a": 12', closed(a="integer"), "truncated"),
        ('{"a": "b"', closed(a="string", c="string"), "truncated"),
        ('{"a": "[1, 2"}', closed(a="array"), "truncated"),
        ('{"a": "yes"}', closed(a="boolean"), "schema"),
        ('{"a": "1,200"}', closed(a="number"), "schema"),
        ('{"a": "1.5"}', closed(a="integer"), "schema"),
        ('{"a": 1.10}', closed(a="string"), "schema"),
        ('{"a": 1, "b": 2}', closed(a="integer"), "schema"),
        ('{"at": {"x_pos": "3"}}', OPTIONAL_POINT, "schema"),
        ('{"a": 1}', {"$ref": "#"}, "schema"),
        ('{"a_b": 1, "aB": 2}', closed(a_b="integer"), "ambiguous"),
        ('{"AB": 1}', {"anyOf": [closed(a_b="integer"), closed(ab="integer")]}, "ambiguous"),
        ('Like {"a": 1}, so {"a": "many"}', closed(a="integer"), "ambiguous"),
    ],
)
def test_refusals_with_a_schema(text, schema, reason):
    assert refusal(text, schema).reason == reason


@pytest.mark.parametrize("innermost", ["1", "1,"])
def test_the_depth_limit_is_the_same_for_valid_and_damaged_text(innermost):
    text = "[" * MAX_DEPTH + innermost + "]" * MAX_DEPTH
    assert str(parse_json(text).value) == text.replace(",", "")
    assert refusal(f"[{text}]").reason == "too-large"


def test_a_refusal_says_where_and_survives_pickling():
    assert "$.a" in str(refusal('{"a": "many"}', closed(a="integer")))
    error = pickle.loads(pickle.dumps(refusal('{"a": 1, "b": oops}')))
    assert error.reason == "ambiguous"
    assert "expected a value at character 14" in str(error)
