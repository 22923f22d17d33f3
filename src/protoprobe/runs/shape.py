"""The shape of a response: which fields it has, and of which JSON types. No field is known by name."""

import re
from collections.abc import Iterator

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.core.reading import Reading

DEEPEST = 12
WIDEST = 64
ANY_KEY = "*"

_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}
# An id, a number or a model's name in the place of a key is data.
_FIELD_NAME = re.compile(r"(?!.*\d{3})[A-Za-z_$@][A-Za-z0-9_-]{0,39}")
_EVENT_NAME = re.compile(r"[\w.-]{1,60}", re.ASCII)


def fields_of(seen: Reading) -> set[str]:
    """A "PATH TYPE" for each field of an answer, as in "body.a[].b string" or "event(name).a null"."""
    if not seen.answered:
        return set()
    # Some dialects carry a call's arguments as an object, whose keys the model chose.
    data = [call.arguments for call in seen.reply.tool_calls if call.arguments] + _schemas(seen)
    found: set[str] = set()
    for event in seen.body.events:
        root = "event" if seen.body.streamed else "body"
        if seen.body.streamed and event.name:
            root += f"({event.name if _EVENT_NAME.fullmatch(event.name) else ANY_KEY})"
        if event.value is not None:
            found.update(_walk(event.value, root, data, DEEPEST))
    return found


def _schemas(seen: Reading) -> list[JsonObject]:
    """Some dialects echo the request, and the keys of its schemas are the caller's."""
    output = seen.request.output
    schemas = [*(tool.parameters for tool in seen.request.tools), output and output.schema]
    return [part for schema in schemas if schema for part in (schema, schema.get("properties")) if part]


def _walk(value: Json, path: str, data: list[JsonObject], depth: int) -> Iterator[str]:
    yield f"{path} {_TYPES.get(type(value), 'null')}"
    if depth and isinstance(value, list):
        for member in value:
            yield from _walk(member, f"{path}[]", data, depth - 1)
    elif depth and isinstance(value, dict) and len(value) <= WIDEST and value not in data:
        for key, member in value.items():
            name = key if _FIELD_NAME.fullmatch(key) else ANY_KEY
            yield from _walk(member, f"{path}.{name}", data, depth - 1)
