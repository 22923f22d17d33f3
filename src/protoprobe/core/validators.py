"""jsonschema's validator, made safe for schemas from anywhere, and tolerant of older drafts and OpenAPI."""

import json
import time
from collections.abc import Callable, Hashable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from typing import Any

from jsonschema import Draft4Validator, Draft7Validator, Draft202012Validator, ValidationError, validators
from jsonschema.protocols import Validator
from referencing import Registry

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.core.patterns import matches

# References can make a few lines of schema take years.
VALIDATION_SECONDS = 2.0
MOST_ERRORS = 100
_STEPS_BETWEEN_CHECKS = 64

Errors = Iterable[ValidationError]
Keyword = Callable[[Any, Any, Json, JsonObject], Errors | None]

_NEW: dict[str, Keyword] = dict(Draft202012Validator.VALIDATORS)
_DRAFT_7: dict[str, Keyword] = dict(Draft7Validator.VALIDATORS)
_DRAFT_4: dict[str, Keyword] = dict(Draft4Validator.VALIDATORS)


@dataclass(slots=True)
class _Pass:
    """One validation in progress."""

    unicode: bool
    ref_hides_siblings: bool
    has_pattern_properties: bool
    steps: int = 0
    deadline: float = 0
    used_a_pattern: bool = False

    def check_the_clock(self) -> None:
        now = time.thread_time()
        self.deadline = self.deadline or now + VALIDATION_SECONDS
        if now > self.deadline:
            raise TimeoutError


_PASS: ContextVar[_Pass] = ContextVar("validation")


def errors_in(value: Json, schema_text: bytes) -> list[ValidationError]:
    """Raises nearly anything over a schema that is malformed, remote or too slow."""
    validator, *traits = _prepared(schema_text)
    errors: list[ValidationError] = []
    # Providers and clients differ over \d and \w, so a value that fits either reading is not held against them.
    for unicode in (False, True):
        _PASS.set(current := _Pass(unicode, *traits))
        found = list(islice(validator.iter_errors(value), MOST_ERRORS))
        if not (found and current.used_a_pattern):
            return found
        errors = errors or found
    return errors


def _matches(pattern: str, text: str) -> bool:
    current = _PASS.get()
    if current.used_a_pattern:  # The first has a time limit of its own.
        current.check_the_clock()
    current.used_a_pattern = True
    return matches(pattern, text, unicode=current.unicode)


def _pattern(_: Any, pattern: str, value: Json, __: JsonObject) -> Errors:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, patterns: JsonObject, value: Json, _: JsonObject) -> Errors:
    for name in value if isinstance(value, dict) else ():
        for pattern, schema in patterns.items():
            if _matches(pattern, name):
                yield from validator.descend(value[name], schema, path=name, schema_path=pattern)


def _additional_properties(validator: Any, wanted: Json, value: Json, schema: JsonObject) -> Errors | None:
    if isinstance(value, dict) and (patterns := schema.get("patternProperties")):
        value = {name: v for name, v in value.items() if not any(_matches(p, name) for p in patterns)}
        schema = {"properties": schema.get("properties", {})}
    return _NEW["additionalProperties"](validator, wanted, value, schema)


def _unevaluated_properties(*arguments: Any) -> Errors | None:
    if _PASS.get().has_pattern_properties:
        raise NotImplementedError("jsonschema would run the patterns with no time limit")
    return _NEW["unevaluatedProperties"](*arguments)


def _items(validator: Any, wanted: Json, value: Json, schema: JsonObject) -> Errors | None:
    return (_DRAFT_7 if isinstance(wanted, list) else _NEW)["items"](validator, wanted, value, schema)


def _additional_items(validator: Any, wanted: Json, value: Json, schema: JsonObject) -> Errors | None:
    is_tuple = isinstance(schema.get("items"), list)
    return _DRAFT_7["additionalItems"](validator, wanted, value, schema) if is_tuple else None


def _bound(keyword: str, exclusive: str) -> dict[str, Keyword]:
    """In draft 4 and OpenAPI 3.0, `exclusive` is a switch on `keyword`."""

    def inclusive(validator: Any, wanted: Json, value: Json, schema: JsonObject) -> Errors | None:
        return (_DRAFT_4 if schema.get(exclusive) is True else _NEW)[keyword](
            validator, wanted, value, schema
        )

    def strict(validator: Any, wanted: Json, value: Json, schema: JsonObject) -> Errors | None:
        return None if isinstance(wanted, bool) else _NEW[exclusive](validator, wanted, value, schema)

    return {keyword: inclusive, exclusive: strict}


def _listing(keyword: str) -> Keyword:
    def check(validator: Any, wanted: Json, value: Json, schema: JsonObject) -> Errors | None:
        if isinstance(wanted, str | dict):
            raise TypeError(f"{keyword} must be a list")  # jsonschema would go through its letters.
        # Draft 3 puts `required: true` on the property.
        return None if isinstance(wanted, bool) else _NEW[keyword](validator, wanted, value, schema)

    return check


def _multiple_of(_: Any, step: float, value: Json, __: JsonObject) -> Errors:
    """In decimal, as JSON writes them: in binary, 0.07 is no multiple of 0.01."""
    if type(value) in (int, float) and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value!r} is not a multiple of {step}")


def _unique_items(_: Any, wanted: bool, value: Json, __: JsonObject) -> Errors:
    """jsonschema compares every pair of objects."""
    if wanted and isinstance(value, list) and len(set(map(_frozen, value))) < len(value):
        yield ValidationError(f"{value!r} has non-unique elements")


def _frozen(value: Json) -> Hashable:
    if isinstance(value, dict):
        return frozenset((name, _frozen(member)) for name, member in value.items())
    if isinstance(value, list):
        return tuple(map(_frozen, value))
    return (bool, value) if isinstance(value, bool) else value


def _guarded(keyword: str, check: Keyword) -> Keyword:
    def guarded(validator: Any, wanted: Json, value: Json, schema: JsonObject) -> Errors | None:
        current = _PASS.get()
        current.steps += 1
        if not current.steps % _STEPS_BETWEEN_CHECKS:
            current.check_the_clock()
        if value is None and schema.get("nullable") is True:
            return None
        if current.ref_hides_siblings and keyword != "$ref" and "$ref" in schema:
            return None
        return check(validator, wanted, value, schema)

    return guarded


_KEYWORDS: dict[str, Keyword] = {
    **_NEW,
    **_bound("minimum", "exclusiveMinimum"),
    **_bound("maximum", "exclusiveMaximum"),
    "additionalItems": _additional_items,
    "additionalProperties": _additional_properties,
    "dependencies": _DRAFT_7["dependencies"],
    "enum": _listing("enum"),
    "items": _items,
    "multipleOf": _multiple_of,
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "required": _listing("required"),
    "unevaluatedProperties": _unevaluated_properties,
    "uniqueItems": _unique_items,
}
_Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator, {keyword: _guarded(keyword, check) for keyword, check in _KEYWORDS.items()}
)


@lru_cache(maxsize=512)
def _prepared(schema_text: bytes) -> tuple[Validator, bool, bool]:
    drafts: list[str] = []

    def without_draft(part: JsonObject) -> JsonObject:
        """Wherever jsonschema meets `$schema`, it changes to a validator of its own, with none of the above."""
        if isinstance(draft := part.get("$schema"), str) and "json-schema.org" in draft.lower():
            drafts.append(part.pop("$schema"))
        return part

    # An empty registry: a remote $ref is unresolvable, never fetched.
    validator = _Validator(json.loads(schema_text, object_hook=without_draft), registry=Registry())
    return validator, any("/draft-0" in draft for draft in drafts), b'"patternProperties"' in schema_text
