"""JSON Schema validation that is safe on schemas from anywhere."""

import json
from dataclasses import dataclass
from functools import lru_cache

from protoprobe.core.jsontext import Json, JsonObject, dump_plain, dumps

Schema = JsonObject


@dataclass(frozen=True, slots=True)
class Violation:
    keyword: str
    path: str
    message: str

    def __str__(self) -> str:
        return f"{self.path}: {self.message[:200]} ({self.keyword})"


def violations(value: Json, schema: Schema) -> list[Violation] | None:
    """How `value` breaks `schema`, or None when the schema cannot be applied."""
    try:
        found = _violations(dumps(value), dump_plain(schema))
    except (TypeError, ValueError, RecursionError):
        return None
    return None if found is None else list(found)


@lru_cache(maxsize=16)  # Several rules ask about the same call, one after another.
def _violations(value_text: str, schema_text: bytes) -> tuple[Violation, ...] | None:
    from protoprobe.core.validators import errors_in  # Slow to import, and plain text needs none.

    try:
        errors = errors_in(json.loads(value_text), schema_text)
    except Exception:  # A malformed schema makes jsonschema raise nearly anything.
        return None
    return tuple(Violation(str(error.validator), error.json_path, error.message) for error in errors)


def conforms(value: Json, schema: Schema) -> bool:
    return violations(value, schema) == []
