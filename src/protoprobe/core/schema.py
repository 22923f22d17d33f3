"""JSON Schema validation that is safe on schemas from anywhere."""

from dataclasses import dataclass

from protoprobe.core.jsontext import Json, JsonObject, dump_plain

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
    from protoprobe.core.validators import errors_in  # Slow to import, and plain text needs none.

    try:
        errors = errors_in(value, dump_plain(schema))
    except Exception:  # A malformed schema makes jsonschema raise nearly anything.
        return None
    return [Violation(str(error.validator), error.json_path, error.message) for error in errors]


def conforms(value: Json, schema: Schema) -> bool:
    return violations(value, schema) == []
