"""JSON Schema validation that is safe on schemas from anywhere."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import regex
from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.protocols import Validator
from referencing import Registry

from protoprobe.core.jsontext import Json, JsonObject, dumps, loads

Schema = JsonObject

PATTERN_SECONDS = 0.2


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
        errors = list(_validator(dumps(schema)).iter_errors(value))
    except Exception:  # A malformed schema makes jsonschema raise nearly anything.
        return None
    return [Violation(str(error.validator), error.json_path, error.message) for error in errors]


def conforms(value: Json, schema: Schema) -> bool:
    return violations(value, schema) == []


def _pattern(_: Validator, pattern: str, value: Any, __: Schema) -> Iterator[ValidationError]:
    if isinstance(value, str) and not regex.search(pattern, value, timeout=PATTERN_SECONDS):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


_Validator = validators.extend(Draft202012Validator, {"pattern": _pattern})  # type: ignore[no-untyped-call]


@lru_cache(maxsize=512)
def _validator(schema_text: str) -> Validator:
    # An empty registry: a remote $ref is unresolvable, never fetched.
    validator: Validator = _Validator(loads(schema_text), registry=Registry())
    return validator
