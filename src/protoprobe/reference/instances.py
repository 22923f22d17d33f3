"""A value that fits a schema: the simulated provider's constrained decoding."""

import math
import random
from functools import cache

from rstr.xeger import Xeger

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.core.schema import conforms

DEEPEST = 12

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


def resolved(schema: Json, root: JsonObject) -> JsonObject:
    """`schema` with a local `$ref` followed and `allOf` merged."""
    for _ in range(DEEPEST):
        if not isinstance(schema, dict):
            return {}
        rest = {key: value for key, value in schema.items() if key not in ("$ref", "allOf")}
        if "$ref" in schema:
            target: Json = root
            for step in str(schema["$ref"]).split("/")[1:]:
                target = target.get(step, {})
            schema = target | rest
        elif "allOf" in schema:
            schema = {key: value for part in schema["allOf"] for key, value in part.items()} | rest
        else:
            return schema
    return {}


def fits(value: Json, schema: JsonObject, root: JsonObject) -> bool:
    definitions = {key: root[key] for key in ("$defs", "definitions") if key in root}
    pattern = _FORMAT_PATTERNS.get(schema.get("format", ""))
    return conforms(value, definitions | schema) and (not pattern or conforms(value, {"pattern": pattern}))


def instance(schema: Json, root: JsonObject, nth: int = 0, depth: int = 0) -> Json:
    """A value for `schema`; `nth` asks for a different one, where there is a choice."""
    schema = resolved(schema, root)
    if "const" in schema:
        return schema["const"]
    if members := schema.get("enum"):
        return members[nth % len(members)]
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        # A recursive schema ends by its last branch, which by custom is null.
        return instance(branches[0 if depth < DEEPEST else -1], root, nth, depth + 1)
    kind = schema.get("type", "object" if "properties" in schema else "string")
    match kind[0] if isinstance(kind, list) else kind:
        case "object":
            properties = schema.get("properties", {})
            required = schema.get("required", [])
            names = [name for name in properties if name in required] + [
                n for n in required if n not in properties
            ]
            return {name: instance(properties.get(name), root, nth, depth + 1) for name in names}
        case "array":
            size = max(schema.get("minItems", 0), min(int(depth < DEEPEST // 2), schema.get("maxItems", 1)))
            return [instance(schema.get("items"), root, nth + item, depth + 1) for item in range(size)]
        case "integer" | "number":
            return _number(schema, nth)
        case "boolean":
            return nth % 2 == 0
        case "null":
            return None
    return _string(schema, nth)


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
    shortest, longest = schema.get("minLength", 0), schema.get("maxLength")
    if "pattern" in schema:
        return _matching(schema["pattern"], shortest, longest)
    return f"{chr(ord('a') + nth % 26)}-sample".ljust(shortest, "x")[:longest]


@cache
def _matching(pattern: str, shortest: int, longest: int | None) -> str:
    generator = Xeger(random.Random(0))
    samples = [generator.xeger(pattern) for _ in range(200)]
    return min(samples, key=lambda text: (not shortest <= len(text) <= (longest or len(text)), len(text)))
