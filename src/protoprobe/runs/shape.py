"""The shape of a response: which fields it has, and of which JSON types. No field is known by name."""

import re
from functools import lru_cache

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.core.reading import Reading

DEEPEST = 12
WIDEST = 64
LONGEST_NAME = 40
MOST_CALLS = 64
ANY_KEY = "*"

_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}
# An id, a number or a model's name in the place of a key is data.
_FIELD_NAME = re.compile(rf"(?!.*\d{{3}})[A-Za-z_$@][A-Za-z0-9_-]{{0,{LONGEST_NAME - 1}}}")
_EVENT_NAME = re.compile(r"[\w.-]{1,60}", re.ASCII)


def fields_of(seen: Reading) -> set[str]:
    """A "PATH TYPE" for each field of an answer, as in "body.a[].b string" or "event(name).a null"."""
    # Each object is compared with each call's arguments, so a flood of calls would take quadratic time.
    if not seen.answered or len(seen.reply.tool_calls) > MOST_CALLS:
        return set()
    # Some dialects carry a call's arguments as an object, whose keys the model chose.
    data = [call.arguments for call in seen.reply.tool_calls if call.arguments] + _schemas(seen)
    found: set[tuple[str, type]] = set()
    for event in seen.body.events:
        root = "event" if seen.body.streamed else "body"
        if seen.body.streamed and event.name:
            root += f"({event.name if _EVENT_NAME.fullmatch(event.name) else ANY_KEY})"
        if event.value is not None:
            _walk(event.value, root, data, DEEPEST, found)
    return {f"{path} {_TYPES.get(kind, 'null')}" for path, kind in found}


def _schemas(seen: Reading) -> list[JsonObject]:
    """Some dialects echo the request, and the keys of its schemas are the caller's."""
    output = seen.request.output
    schemas = [*(tool.parameters for tool in seen.request.tools), output and output.schema]
    return [part for schema in schemas if schema for part in (schema, schema.get("properties")) if part]


def _walk(value: Json, path: str, data: list[JsonObject], depth: int, found: set[tuple[str, type]]) -> None:
    found.add((path, type(value)))
    if depth and type(value) is list:
        for member in value:
            _walk(member, f"{path}[]", data, depth - 1, found)
    elif depth and type(value) is dict and len(value) <= WIDEST and value not in data:
        for key, member in value.items():
            _walk(member, _child(path, key[: LONGEST_NAME + 1]), data, depth - 1, found)


@lru_cache(maxsize=4096)
def _child(path: str, key: str) -> str:
    return f"{path}.{key if _FIELD_NAME.fullmatch(key) else ANY_KEY}"
