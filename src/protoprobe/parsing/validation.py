"""Schema validation for the hot path: the common keywords directly, the rest through jsonschema."""

import operator
from collections.abc import Callable
from typing import Any

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.parsing.results import ParseError, same

TYPE_NAMES: dict[type, str] = {
    dict: "object",
    list: "array",
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    type(None): "null",
}
ALL_TYPES = frozenset(TYPE_NAMES.values())

_UNUSABLE = "the schema cannot be applied"
_ANNOTATIONS = frozenset(
    ["title", "description", "default", "examples", "format", "deprecated", "discriminator", "nullable"]
) | {"$schema", "$defs", "$comment", "definitions"}
_BOUNDS: dict[str, Callable[[Any, Any], bool]] = {
    "minimum": operator.ge,
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
}
_SIZES: dict[str, tuple[type[str | list[Any]], Callable[[Any, Any], bool]]] = {
    "minLength": (str, operator.ge),
    "maxLength": (str, operator.le),
    "minItems": (list, operator.ge),
    "maxItems": (list, operator.le),
}

MALFORMED_SCHEMA = (AttributeError, LookupError, TypeError, RecursionError)
"""What walking a malformed schema, or one that is a loop of references, raises."""


class _Uncommon(Exception):
    """The schema uses a keyword that is left to jsonschema."""


class _Root(dict[str, Any]):
    """A schema, and what one walk has found at each `$ref`. References can lead there in countless ways."""

    __slots__ = ("known",)

    def __init__(self, schema: JsonObject) -> None:
        super().__init__(schema)
        self.known: dict[object, Any] = {}


def is_valid(value: Json, schema: Json, root: JsonObject, *, or_raise: bool = False) -> bool:
    """Whether `value` meets `schema`, which is `root` or a part of it. `or_raise` where it cannot be applied."""
    try:
        return _meets(value, schema, _Root(root))
    except (_Uncommon, *MALFORMED_SCHEMA):
        if schema is not root:
            schema = {key: root[key] for key in ("$defs", "definitions") if key in root} | {"allOf": [schema]}
        problem = first_violation(value, schema)
        if or_raise and problem == _UNUSABLE:
            raise ParseError("schema", problem) from None
        return problem is None


def first_violation(value: Json, schema: JsonObject) -> str | None:
    from protoprobe.core.schema import violations  # Slow to import, and most parses never need it.

    found = violations(value, schema)
    if found is None:
        return _UNUSABLE
    return str(found[0]) if found else None


def resolve(reference: str, root: JsonObject) -> Json:
    first, *steps = reference.split("/")
    if first != "#":
        raise LookupError(reference)
    target = root
    for step in steps:
        target = target[step.replace("~1", "/").replace("~0", "~")]
    return target


def _meets(value: Json, schema: Json, root: _Root) -> bool:
    if isinstance(schema, bool):
        return schema
    # These two change what their neighbours mean, so nothing may be concluded before they are seen.
    if "patternProperties" in schema or "prefixItems" in schema or "$id" in schema:
        raise _Uncommon
    kind = type(value)
    for keyword, wanted in schema.items():
        if keyword == "type":
            met = TYPE_NAMES[kind] == wanted or _has_type(value, wanted)
        elif keyword == "properties":
            met = kind is not dict or all(
                _meets(item, wanted[key], root) for key, item in value.items() if key in wanted
            )
        elif keyword == "required":
            met = kind is not dict or all(key in value for key in wanted)
        elif keyword == "additionalProperties":
            met = kind is not dict or all(
                _meets(value[key], wanted, root) for key in value.keys() - schema.get("properties", ())
            )
        elif keyword == "items":
            met = kind is not list or all(_meets(item, wanted, root) for item in value)
        else:
            met = keyword in _ANNOTATIONS or _meets_keyword(value, keyword, wanted, root)
        if not met:
            return False
    return True


def _meets_keyword(value: Json, keyword: str, wanted: Json, root: _Root) -> bool:
    if keyword == "enum":
        return any(same(value, option) for option in wanted)
    if keyword == "const":
        return same(value, wanted)
    if keyword == "$ref":
        if (key := (wanted, id(value))) not in root.known:
            root.known[key] = _meets(value, resolve(wanted, root), root)
        return bool(root.known[key])
    if keyword == "anyOf":
        return any(_meets(value, branch, root) for branch in wanted)
    if keyword == "allOf":
        return all(_meets(value, branch, root) for branch in wanted)
    if keyword in _BOUNDS:
        return type(value) not in (int, float) or _BOUNDS[keyword](value, wanted)
    if keyword in _SIZES:
        kind, compare = _SIZES[keyword]
        return type(value) is not kind or compare(len(value), wanted)
    raise _Uncommon


def _has_type(value: Json, wanted: str | list[str]) -> bool:
    names = [wanted] if isinstance(wanted, str) else wanted
    if type(value) is int and "number" in names:
        return True
    if type(value) is float and "integer" in names and value.is_integer():
        return True
    return TYPE_NAMES[type(value)] in names


def allowed_types(schema: Json, root: JsonObject) -> frozenset[str]:
    """The JSON types that `schema` does not rule out."""
    try:
        return _allowed_types(schema, _Root(root))
    except MALFORMED_SCHEMA:
        return ALL_TYPES


def _allowed_types(schema: Json, root: _Root) -> frozenset[str]:
    if isinstance(schema, bool):
        return ALL_TYPES
    types = ALL_TYPES
    if "type" in schema:
        names = {schema["type"]} if isinstance(schema["type"], str) else set(schema["type"])
        types &= names | {"integer"} if "number" in names else names
    if "enum" in schema or "const" in schema:
        types &= {TYPE_NAMES[type(option)] for option in schema.get("enum", [schema.get("const")])}
    if "$ref" in schema:
        if (reference := schema["$ref"]) not in root.known:
            root.known[reference] = _allowed_types(resolve(reference, root), root)
        types &= root.known[reference]
    for branch in schema.get("allOf", ()):
        types &= _allowed_types(branch, root)
    for keyword in ("anyOf", "oneOf"):
        if keyword in schema:
            types &= {name for branch in schema[keyword] for name in _allowed_types(branch, root)}
    return types
