"""Whether a user's JSON Schema is one, so that a provider is never blamed for refusing a broken schema."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from protoprobe.core.errors import UsageError
from protoprobe.core.jsontext import Json, JsonObject

Steps = tuple[str | int, ...]

# Keywords whose value maps names to schemas, and those whose value is a schema or a list of them.
NAMING = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
NESTING = (
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
)


def check_schema(schema: JsonObject) -> None:
    """Raise UsageError, with the place, unless `schema` is valid in the draft that it is written in."""
    try:
        problem = _metaschema_problem(schema) or _reference_problem(schema)
    except RecursionError:
        problem = "it is nested too deeply"
    if problem:
        raise UsageError(f"not a valid JSON Schema: {problem}")


def subschemas(schema: Json, steps: Steps = ()) -> Iterator[tuple[Steps, JsonObject]]:
    """`schema` and every schema inside it, outermost first, each with the way to it."""
    if not isinstance(schema, dict):
        return
    yield steps, schema
    for keyword, value in schema.items():
        if keyword in NAMING and isinstance(value, dict):
            for name, member in value.items():
                yield from subschemas(member, (*steps, keyword, name))
        elif keyword in NESTING and isinstance(value, list):
            for position, member in enumerate(value):
                yield from subschemas(member, (*steps, keyword, position))
        elif keyword in NESTING:
            yield from subschemas(value, (*steps, keyword))


def pointer(steps: Steps) -> str:
    return "#" + "".join(f"/{str(step).replace('~', '~0').replace('/', '~1')}" for step in steps)


def referent(reference: str, root: JsonObject) -> Json:
    """What a `#/…` reference points at, or None."""
    target: Json = root
    for step in unquote(reference).split("/")[1:]:
        members = {str(n): member for n, member in enumerate(target)} if isinstance(target, list) else target
        target = (
            members.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(members, dict) else None
        )
    return target


def _metaschema_problem(schema: JsonObject) -> str | None:
    # Slow to import, and the first request does not need it.
    from jsonschema import Draft7Validator, Draft202012Validator, validators
    from jsonschema.exceptions import best_match

    # Generators often write draft 7 and do not say so.
    drafts: list[Any] = [Draft7Validator, Draft202012Validator]
    if isinstance(schema.get("$schema"), str):
        drafts = [validators.validator_for(schema, draft) for draft in drafts]
    for draft in drafts:
        error = best_match(draft(draft.META_SCHEMA).iter_errors(schema))
        if error is None:
            # Draft 7 does not look inside `$defs`.
            inner = schema.get("$defs") if draft is Draft7Validator else None
            problem = _metaschema_problem({"definitions": inner}) if inner else None
            return problem and problem.replace("#/definitions", "#/$defs", 1)
    return error and f"at {pointer(tuple(error.absolute_path))}, {error.message[:200]}"


def _reference_problem(schema: JsonObject) -> str | None:
    for steps, part in subschemas(schema):
        reference = part.get("$ref")
        if isinstance(reference, str) and reference.startswith("#/") and referent(reference, schema) is None:
            return f"at {pointer(steps)}, the $ref {reference} points at nothing"
    return None
