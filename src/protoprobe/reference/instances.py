"""A value that fits a schema: the simulated provider's constrained decoding."""

import math
import random
from functools import cache, lru_cache

from rstr.xeger import Xeger

from protoprobe.core.behaviour import Refusal
from protoprobe.core.errors import UsageError
from protoprobe.core.jsontext import Json, JsonObject, dumps, loads
from protoprobe.core.metaschema import check_schema, referent, subschemas
from protoprobe.core.schema import conforms

DEEPEST = 12
LARGEST = 10_000  # The most items or characters that a schema may demand.

_FORMATS = {
    "date": "2027-01-06",
    "time": "09:30:00Z",
    "date-time": "2027-01-06T09:30:00Z",
    "duration": "PT1H",
    "email": "someone@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uri": "https://example.com/",
    "uuid": "3f2b8c1e-5d4a-4e6f-9a7b-0c1d2e3f4a5b",
}
# Other formats go unchecked when the prompt dictates their value.
_FORMAT_PATTERNS = {"date": r"^\d{4}-\d\d-\d\d$"}


def require_usable(schema: JsonObject | None, place: str) -> None:
    """Raise Refusal, as a real server does, over a schema that is malformed or that it cannot decode for."""
    if schema and (problem := _problem(dumps(schema))):
        raise Refusal(f"{place}: {problem}")


@lru_cache(maxsize=512)
def _problem(schema_text: str) -> str | None:
    schema = loads(schema_text)
    try:
        check_schema(schema)
        for _, part in subschemas(schema):
            if not _is_local(part.get("$ref", "#")):
                return f"the $ref {part['$ref']} is not a pointer into this schema"
            instance(part, schema)
    except UsageError as error:
        return str(error)
    except Exception as error:  # A pattern or a bound can make the libraries raise nearly anything.
        return f"cannot decode for this schema: {error}"
    return None


def resolved(schema: Json, root: JsonObject) -> JsonObject:
    """`schema` with a local `$ref` followed and `allOf` merged."""
    for _ in range(DEEPEST):
        if not isinstance(schema, dict):
            return {}
        if "$ref" in schema:
            target = referent(schema["$ref"], root) if _is_local(schema["$ref"]) else {}
            schema = _merged(target, _without(schema, "$ref"))
        elif "allOf" in schema:
            schema = _merged(*(resolved(part, root) for part in schema["allOf"]), _without(schema, "allOf"))
        else:
            return schema
    return {}


def _is_local(reference: Json) -> bool:
    return isinstance(reference, str) and (reference == "#" or reference.startswith("#/"))


def _merged(*schemas: Json) -> JsonObject:
    merged: JsonObject = {}
    for schema in (each for each in schemas if isinstance(each, dict)):
        both = {key: merged[key] for key in ("properties", "required") if key in merged and key in schema}
        merged |= schema
        merged |= {
            key: old | merged[key] if key == "properties" else old + merged[key] for key, old in both.items()
        }
    return merged


def _without(schema: JsonObject, *keywords: str) -> JsonObject:
    return {key: value for key, value in schema.items() if key not in keywords}


def fits(value: Json, schema: JsonObject, root: JsonObject) -> bool:
    definitions = {key: root[key] for key in ("$defs", "definitions") if key in root}
    pattern = _FORMAT_PATTERNS.get(schema.get("format", ""))
    return conforms(value, definitions | schema) and (not pattern or conforms(value, {"pattern": pattern}))


def instance(schema: Json, root: JsonObject, nth: int = 0, within: tuple[Json, ...] = ()) -> Json:
    """A value for `schema`; `nth` asks for a different one, where there is a choice.

    `within` has the `$ref`, or None, of each schema on the way here. A recursion ends at its first chance.
    """
    if len(within) > 4 * DEEPEST:
        raise ValueError("it has no finite value")
    within = (*within, _reference(schema))
    schema = resolved(schema, root)
    if "const" in schema:
        return schema["const"]
    if members := schema.get("enum"):
        return members[nth % len(members)]
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        branch = min(branches, key=lambda branch: _recurs(branch, within))
        return instance(_merged(_without(schema, "anyOf", "oneOf"), branch), root, nth, within)
    kind = schema.get("type", "object" if "properties" in schema else "string")
    if isinstance(kind, list):
        kind = "null" if "null" in kind and _recurs({"$ref": within[-1]}, within[:-1]) else kind[0]
    match kind:
        case "object":
            properties, required = schema.get("properties", {}), schema.get("required", [])
            names = dict.fromkeys([*(name for name in properties if name in required), *required])
            return {name: instance(properties.get(name), root, nth, within) for name in names}
        case "array":
            items = schema.get("items")
            is_last = _recurs(items, within) or len(within) > DEEPEST
            size = max(_least(schema, "minItems"), min(int(not is_last), int(schema.get("maxItems", 1))))
            return [instance(items, root, nth + item, within) for item in range(size)]
        case "integer" | "number":
            return _number(schema, nth)
        case "boolean":
            return nth % 2 == 0
        case "null":
            return None
    return _string(schema, nth)


def _reference(schema: Json) -> Json:
    return schema.get("$ref") if isinstance(schema, dict) else None


def _recurs(schema: Json, within: tuple[Json, ...]) -> bool:
    reference = _reference(schema)
    return reference == "#" or (reference is not None and reference in within)


def _least(schema: JsonObject, keyword: str) -> int:
    if schema.get(keyword, 0) > LARGEST:
        raise ValueError(f"{keyword} is above {LARGEST}")
    return int(schema.get(keyword, 0))


def _number(schema: JsonObject, nth: int) -> Json:
    step = schema.get("multipleOf", 1)
    low, high = (schema.get(f"exclusive{end.title()}", schema.get(end)) for end in ("minimum", "maximum"))
    near = [math.floor(bound / step) * step for bound in (low, high) if bound is not None]
    candidates = [start + step * offset for start in (0, *near) for offset in (nth + 1, 1, 0, -1)]
    if low is not None and high is not None:
        candidates.append((low + high) / 2)
    return next((number for number in candidates if conforms(number, schema)), candidates[0])


def _string(schema: JsonObject, nth: int) -> str:
    if schema.get("format") in _FORMATS:
        return _FORMATS[schema["format"]]
    shortest, longest = _least(schema, "minLength"), schema.get("maxLength")
    if "pattern" in schema:
        return _matching(schema["pattern"], shortest, longest)
    return f"{chr(ord('a') + nth % 26)}-sample".ljust(shortest, "x")[:longest]


@cache
def _matching(pattern: str, shortest: int, longest: int | None) -> str:
    generator = Xeger(random.Random(0))
    samples = [generator.xeger(pattern) for _ in range(200)]
    return min(samples, key=lambda text: (not shortest <= len(text) <= (longest or len(text)), len(text)))
