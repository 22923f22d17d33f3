"""The awkward names, texts, numbers and patterns that requests are made from, and what is awkward about each."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from protoprobe.core.jsontext import Json, JsonObject, is_json

_TEXT_CLASSES = {
    # The classes nest. Each has a member in no narrower class, so shrinking finds the widest that fails.
    "odd character": r"[^A-Za-z0-9_]",
    "space": " ",
    "space at an end": r"^ | $",
    "dot": r"\.",
    "slash": "/",
    "separator": "[,:|]",
    "regex character": r"[$*+?()^]",
    "bracket": r"[\[\]{}]",
    "apostrophe": "'",
    "markup": "<",
    "escaped character": r'["\\\x00-\x1f]',
    "backslash": r"\\",
    "control character": r"[\x00-\x1f]",
    "non-ASCII": r"[^\x00-\x7f]",
    "beyond Latin": r"[^\x00-\u024f]",
    "emoji": r"[^\x00-\uffff]",
    "upper case": "[A-Z]",
    "digit first": r"^\d",
    "underscore first": "^_",
    "double underscore": "__",
    "empty": r"\A\Z",
    "long": r"(?s).{48}",
    "very long": r"(?s).{100}",
    "reserved word": r"^(type|properties|required|items|enum|description|\$ref|name|arguments|root|string)$",
}
_PATTERN_CLASSES = {
    "shorthand": r"\\[dws]",
    "unanchored": r"^[^^]",
    "group": r"\(",
    "escaped literal": r"\\[^dws]",
    "unbounded": r"[+*]",
    "negated class": r"\[\^",
}


def text_classes(text: str) -> set[str]:
    return _matching(_TEXT_CLASSES, text) | ({"reads as JSON"} if is_json(text) else set())


def number_classes(number: float) -> set[str]:
    signs = {
        "negative": number < 0,
        "zero": number == 0,
        "fractional": number != int(number),
        "large": abs(number) >= 1000,
        "beyond 32 bits": abs(number) >= 2**31,
        "beyond 53 bits": abs(number) > 2**53,
    }
    return {name for name, holds in signs.items() if holds}


def _matching(classes: dict[str, str], text: str) -> set[str]:
    return {name for name, pattern in classes.items() if re.search(pattern, text)}


@dataclass(frozen=True)
class Pool:
    """The first member is the plainest."""

    members: Sequence[Json]
    classes: Callable[[Json], set[str]] = text_classes

    @property
    def plain(self) -> Json:
        return self.members[0]

    def traits(self, label: str, value: Json) -> set[str]:
        return {f"{label}: {name}" for name in self.classes(value) - self.classes(self.plain)}

    def simpler(self, value: Json) -> Iterator[Json]:
        """The plainest member, and then one for each smaller set of the classes that `value` is in."""
        if value == self.plain:
            return
        yield self.plain
        own, offered = self.classes(value), [self.classes(self.plain)]
        for member in sorted(self.members, key=lambda member: len(self.classes(member))):
            if (classes := self.classes(member)) < own and classes not in offered:
                offered.append(classes)
                yield member


PLAIN_NAMES = ("value", "count", "label", "place", "extra", "other", "last")
_ODD = [
    "a-b",
    "a b",
    "a.b",
    "a/b",
    "a:b",
    "a$",
    "a[0]",
    "it's",
    'a"b',
    "a\\b",
    "é",
    "名字",
    "🚀",
    "Ab",
    "2nd",
]
_RESERVED = ["type", "properties", "required", "items", "enum", "description", "$ref", "name", "arguments"]

PROPERTY_NAMES = Pool(
    [
        *("value", *_ODD, *_RESERVED, "root", "string", "userId", "größe", "_id", "a__b", "__proto__"),
        *("0", "null", "a\nb", "<b>", "@odata.type", "long_" * 12),
    ]
)
TOOL_NAMES = Pool(
    [
        *("save_record", "save-record", "SaveRecord", "save.record", "crm:save", "_save", "2save", "x"),
        *("mcp__crm__save", "mcp__my-crm__Save", "type", "root", "string", "null", "functions", "python"),
        *("n" * 64, "n" * 128),
    ]
)
TEXTS = Pool(
    [
        *("qz7k", *_ODD, "", " a ", "a,b", "a|b", "a\nb", "a\tb", "a\r\n", "a\x1bb", "a\u2028b", "e\u0301"),
        *("12", "-0.5", "007", "true", "null", "None", "[]", '{"a": 1}', "}", "{{a}}", "(a+)*", "%s", "type"),
        *("c:\\new\\u00e9", 'say "hi"', "<b>", "</parameter>", "</tool_call>", "</think>", "data: [DONE]"),
        *("```", "שלום", "東京 🚀", "long_" * 12, "word " * 24 + "end"),
    ]
)
DESCRIPTIONS = Pool(["Anything", *TEXTS.members[1:], "A long description. " * 40])
INTEGERS = Pool([7, 0, -3, 1000, -70000, 2**31, 2**53 + 1], number_classes)
NUMBERS = Pool([7, 2.5, 0, -3, -0.25, 1e-7, 1000, 1234.5, 1e21], number_classes)
PATTERNS = Pool(
    [
        *(
            "^[a-z]{2}[0-9]$",
            r"^\d{3}$",
            "[0-9]{3}",
            "^(on|off)$",
            r"^[a-c]\.[a-c]$",
            "^q[0-9]+$",
            "^q[^a-z]$",
        ),
        *(r"^\w{2}\s\d$", r"^(?:\+1)?[0-9]{4}$", '^"[a-c]"$', "^[é名]{2}$", "^[A-Z]{2}-[0-9]{3}$"),
    ],
    lambda pattern: _matching(_PATTERN_CLASSES, pattern) | text_classes(pattern) & {"non-ASCII"},
)
FORMATS = Pool(
    ["date", "date-time", "time", "duration", "email", "hostname", "ipv4", "ipv6", "uuid", "uri"],
    lambda name: {name},
)


def _sizes(*members: int) -> Pool:
    return Pool(members, lambda size: number_classes(size) | ({"above one"} if size > 1 else set()))


def _bounds(plain: int) -> Pool:
    return Pool([plain, 0, -40, 1000, 2**31, 2.5, -0.25], number_classes)


# The values of each keyword, besides `enum` and `const`, which hold values of the node's own type.
KEYWORD_VALUES = {
    "minimum": _bounds(50),
    "exclusiveMinimum": _bounds(50),
    "maximum": _bounds(10),
    "exclusiveMaximum": _bounds(10),
    "multipleOf": Pool([5, 1000, 0.25], number_classes),  # Binary fractions, which validators divide exactly.
    "minLength": _sizes(12, 1, 0),
    "maxLength": _sizes(4, 1, 0, 5000),
    "minItems": _sizes(1, 0, 2, 3),
    "maxItems": _sizes(1, 0, 2, 5000),
    "pattern": PATTERNS,
    "format": FORMATS,
    "description": DESCRIPTIONS,
    "title": Pool(["Title"]),
}
VALUES = {"string": TEXTS, "integer": INTEGERS, "number": NUMBERS}

_LOW_AND_HIGH: list[JsonObject] = [
    {"minimum": 50, "maximum": 60},
    {"minimum": 42, "maximum": 42},
    {"minimum": -40, "maximum": -3},
    {"minimum": -5, "maximum": 0},
    {"exclusiveMinimum": 8, "exclusiveMaximum": 10},
    {"minimum": 12, "maximum": 99, "multipleOf": 5},
]
_NUMERIC = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf")


def _each(*keywords: str) -> list[list[JsonObject]]:
    return [[{keyword: value} for value in KEYWORD_VALUES[keyword].members] for keyword in keywords]


# For each type, groups of constraints that can be met. A group is picked first, so each is as likely.
CONSTRAINTS: dict[str, list[list[JsonObject]]] = {
    "string": [
        *_each("pattern", "pattern", "format", "minLength", "maxLength"),
        [{"minLength": 2, "maxLength": 3}, {"pattern": "^q[0-9]+$", "maxLength": 3}, {"default": "qz7k"}],
    ],
    "integer": [
        *([each for each in group if float not in map(type, each.values())] for group in _each(*_NUMERIC)),
        [*_LOW_AND_HIGH, {"default": 7}],
    ],
    "number": [*_each(*_NUMERIC), [*_LOW_AND_HIGH, {"exclusiveMinimum": 0, "exclusiveMaximum": 1}]],
    "array": [
        *_each("minItems", "maxItems"),
        [{"minItems": 2, "maxItems": 2}, {"minItems": 1, "maxItems": 3}],
    ],
}
