"""Repairs that need a schema. Each changes how a value is spelt, never what it says."""

import re

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.parsing.reader import read_whole
from protoprobe.parsing.results import ParseError, Unreadable, same
from protoprobe.parsing.strict import check_depth, to_number
from protoprobe.parsing.validation import (
    MALFORMED_SCHEMA,
    allowed_types,
    first_violation,
    is_valid,
    resolve,
)

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][+-]?[0-9]++)?")
_WORD_BREAKS = re.compile(r"[\s_-]")


def fit(value: Json, schema: JsonObject, repairs: set[str]) -> Json:
    """`value` if it meets `schema`, else its one respelling that does."""
    if is_valid(value, schema, schema):
        return value
    try:
        fitted = _Fitter(schema).respell(value, schema, repairs, "double-encoded")
    except MALFORMED_SCHEMA:
        fitted = value
    if "stringified-member" in repairs:
        check_depth(fitted)
    if not is_valid(fitted, schema, schema):
        raise ParseError("schema", first_violation(fitted, schema) or "the value does not meet the schema")
    return fitted


def declared_properties(schema: JsonObject) -> JsonObject:
    properties = schema.get("properties")
    return properties if isinstance(properties, dict) else {}


def declared_key(key: str, properties: JsonObject) -> str:
    """The one property that `key` names but for case and word breaks; failing that, `key`."""
    if key in properties:
        return key
    folded = fold_key(key)
    matches = [name for name in properties if fold_key(name) == folded]
    return matches[0] if len(matches) == 1 else key


def fold_key(key: str) -> str:
    return _WORD_BREAKS.sub("", key).lower()


def is_full(value: Json, schema: JsonObject | None) -> bool:
    """Whether the schema leaves no room for another member, so that none can have been cut off."""
    if schema is None or schema.get("additionalProperties") is not False or "patternProperties" in schema:
        return False
    properties = declared_properties(schema)
    return {declared_key(key, properties) for key in value} >= properties.keys()


class _Fitter:
    def __init__(self, root: JsonObject) -> None:
        self.root = root
        # Without this, unions nested n deep take 2**n steps. Holding each value keeps its id unique.
        self.settled: dict[tuple[int, int], tuple[Json, Json, set[str]]] = {}

    def respell(
        self, value: Json, schema: Json, repairs: set[str], decoded: str = "stringified-member"
    ) -> Json:
        """`decoded` names the repair if `value` itself turns out to be an object or array in a string."""
        if not isinstance(schema, dict):
            return value
        if isinstance(value, str) and schema.get("type") != "string":
            value = _from_string(value, allowed_types(schema, self.root), repairs, decoded)
        if isinstance(value, dict):
            value = self._members(value, schema, repairs)
        elif isinstance(value, list):
            prefix, rest = schema.get("prefixItems", ()), schema.get("items")
            value = [
                self.respell(item, prefix[index] if index < len(prefix) else rest, repairs)
                for index, item in enumerate(value)
            ]
        if "$ref" in schema:
            key = id(value), id(schema)
            if key not in self.settled:
                needed: set[str] = set()
                target = resolve(schema["$ref"], self.root)
                self.settled[key] = (value, self.respell(value, target, needed), needed)
            _, value, needed = self.settled[key]
            repairs |= needed
        for branch in schema.get("allOf", ()):
            value = self.respell(value, branch, repairs)
        if branches := schema.get("anyOf") or schema.get("oneOf"):
            key = id(value), id(branches)
            if key not in self.settled:
                self.settled[key] = (value, *self._one_branch(value, branches))
            _, value, needed = self.settled[key]
            repairs |= needed
        return value

    def _members(self, value: JsonObject, schema: JsonObject, repairs: set[str]) -> JsonObject:
        properties = declared_properties(schema)
        others = None if "patternProperties" in schema else schema.get("additionalProperties")
        members: JsonObject = {}
        for key, item in value.items():
            # Where the schema describes other keys, it is a map, and its keys are data.
            name = key if isinstance(others, dict) else declared_key(key, properties)
            item = self.respell(item, properties.get(name, others), repairs)
            if name != key:
                repairs.add("key-case")
            if name in members and not same(members[name], item):
                raise ParseError("ambiguous", f"two spellings of the key {name!r} have different values")
            members[name] = item
        return members

    def _one_branch(self, value: Json, branches: list[Json]) -> tuple[Json, set[str]]:
        # A branch that is too slow to apply would be waited for again at every level below it.
        if any(is_valid(value, branch, self.root, or_raise=True) for branch in branches):
            return value, set()
        readings = []
        for branch in branches:
            repairs: set[str] = set()
            reading = self.respell(value, branch, repairs)
            if repairs and is_valid(reading, branch, self.root):
                readings.append((reading, repairs))
        if not all(same(reading, readings[0][0]) for reading, _ in readings):
            raise ParseError("ambiguous", "the value fits several branches of the schema in different ways")
        return readings[0] if readings else (value, set())


def _from_string(text: str, types: frozenset[str], repairs: set[str], decoded: str) -> Json:
    if "string" in types:
        return text
    word = text.strip()
    if "boolean" in types and word.lower() in ("true", "false"):
        repairs.add("boolean-as-string")
        return word.lower() == "true"
    if "null" in types and word in ("null", "None"):
        repairs.add("null-as-string")
        return None
    if "integer" in types and _NUMBER.fullmatch(word):
        repairs.add("number-as-string")
        return to_number(word)
    if types & {"object", "array"} and word.startswith(("{", "[", '"')):
        try:
            value = read_whole(word, repairs)
        except Unreadable as error:
            if error.reason == "truncated":
                raise ParseError("truncated", f"in JSON held in a string, {error.message}") from None
            return text
        repairs.add(decoded)
        return _from_string(value, types, repairs, decoded) if isinstance(value, str) else value
    return text
