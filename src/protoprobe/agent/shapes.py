"""From Python types to JSON schemas that providers accept, and from valid JSON back to those types."""

from collections.abc import Mapping
from typing import Any

import msgspec

from protoprobe.core.errors import UsageError
from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.core.metaschema import subschemas

_JSON_TYPES = {str: "string", bool: "boolean", int: "integer"}


def object_schema(members: Mapping[str, Any]) -> JsonObject:
    """A closed object that requires a member of each type. Raises UsageError for a type with no JSON form."""
    try:
        parts, definitions = msgspec.json.schema_components(members.values())
    except (TypeError, NameError) as error:
        raise UsageError(f"a type has no JSON schema ({str(error).splitlines()[-1]})") from None
    inliner = _Inliner(definitions)
    properties = {name: inliner.inline(part) for name, part in zip(members, parts, strict=True)}
    schema = {
        "type": "object",
        "properties": properties,
        "required": list(members),
        "additionalProperties": False,
    }
    return schema | ({"$defs": inliner.recursive} if inliner.recursive else {})


def convert(value: Json, annotation: Any) -> Any:
    """A value that has met the type's schema, as that type. Raises msgspec.ValidationError."""
    # Not strict, because to JSON Schema 3.0 is an integer.
    return msgspec.convert(value, annotation, strict=False)


def suits_strict_mode(schema: JsonObject) -> bool:
    """Whether every object is closed and requires all its members, as the strictest providers demand."""
    return all(
        part.get("additionalProperties") is False
        and {*part.get("required", [])} >= {*part.get("properties", {})}
        for _, part in subschemas(schema)
        if "properties" in part or part.get("type") == "object"
    )


class _Inliner:
    """Writes each definition out in place, since some servers never show `$defs` to the model."""

    def __init__(self, definitions: JsonObject) -> None:
        self._definitions = definitions
        self.recursive: JsonObject = {}

    def inline(self, schema: Json, within: tuple[str, ...] = ()) -> Json:
        if isinstance(schema, list):
            return [self.inline(part, within) for part in schema]
        if not isinstance(schema, dict):
            return schema
        plain = {key: value for key, value in schema.items() if key not in ("title", "discriminator")}
        if "$ref" in plain:
            name = plain.pop("$ref").rpartition("/")[2]
            if name not in within:
                return self.inline(self._definitions[name] | plain, (*within, name))
            if name not in self.recursive:
                self.recursive[name] = {}  # Claimed first, so that defining it does not start again.
                self.recursive[name] = self.inline(self._definitions[name], (name,))
            return {"$ref": schema["$ref"]}
        for keyword in plain.keys() & {"items", "prefixItems", "anyOf", "additionalProperties"}:
            plain[keyword] = self.inline(plain[keyword], within)
        if "properties" in plain:
            plain["properties"] = {name: self.inline(p, within) for name, p in plain["properties"].items()}
            plain["additionalProperties"] = False  # Or a misspelt optional member would be dropped unseen.
        kinds = {type(member) for member in plain.get("enum", ())}
        if len(kinds) == 1 and (kind := _JSON_TYPES.get(kinds.pop())):
            return {"type": kind} | plain  # Several providers refuse an enum with no type.
        return plain
