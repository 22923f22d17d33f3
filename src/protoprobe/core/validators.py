"""jsonschema's validator, made safe for schemas from anywhere."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import regex
from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.protocols import Validator
from referencing import Registry

from protoprobe.core.jsontext import JsonObject, loads

PATTERN_SECONDS = 0.2


def _pattern(_: Validator, pattern: str, value: Any, __: JsonObject) -> Iterator[ValidationError]:
    if isinstance(value, str) and not regex.search(pattern, value, timeout=PATTERN_SECONDS):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


_Validator = validators.extend(Draft202012Validator, {"pattern": _pattern})  # type: ignore[no-untyped-call]


@lru_cache(maxsize=512)
def validator_for(schema_text: str) -> Validator:
    # An empty registry: a remote $ref is unresolvable, never fetched.
    validator: Validator = _Validator(loads(schema_text), registry=Registry())
    return validator
