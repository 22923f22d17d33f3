"""Verifiers for values that must reach the application exactly as the model wrote them."""

from protoprobe.core.jsontext import Json, JsonObject, dumps, excerpt, same_json
from protoprobe.core.reply import Reply
from protoprobe.core.request import Tool
from protoprobe.probing.prober import Prober, usable_calls
from protoprobe.probing.scenarios import Scenario

_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}


def carry(provider: Prober, arguments: JsonObject, *, length: int = 128) -> None:
    """Check that a call can bring exactly `arguments`.

    The model is asked to copy them. If they come back changed, either side may be to blame, so they are
    then pinned in a strict schema, where any change is the server's.
    """
    copying = dictation(arguments, schema_for(arguments))
    if _brings(next(provider.replies(copying, length=length)), arguments) or provider.has_failed:
        return
    _, reply = provider.elicit(
        dictation(arguments, schema_for(arguments, pinned=True), strict=True), length=length
    )
    provider.assume(_brings(reply, arguments), f"the model did not write {excerpt(arguments)}")


def dictation(arguments: JsonObject, schema: JsonObject, *, strict: bool = False) -> Scenario:
    """A scenario that spells out the arguments of one call."""
    values = " and ".join(f"{name} = {dumps(value)}" for name, value in arguments.items())
    prompts = [
        f"Call save_record with {values}. The values are written as JSON; copy them exactly.",
        f"Use the save_record function now, with {values}.",
    ]
    return Scenario(prompts, {"tools": [Tool("save_record", "Save a record.", schema, strict)]})


def schema_for(value: Json, *, pinned: bool = False) -> JsonObject:
    """A schema of `value`'s shape. When `pinned`, each scalar has only its own value to choose from."""
    if isinstance(value, dict):
        return closed_object({name: schema_for(member, pinned=pinned) for name, member in value.items()})
    if isinstance(value, list):
        is_flat = value and all(type(member) is type(value[0]) in _TYPES for member in value)
        items = schema_for(value[0] if value else "", pinned=pinned)
        return {"type": "array", "items": items | {"enum": value} if pinned and is_flat else items}
    if value is None:
        return {"type": "null"} if pinned else {"anyOf": [{"type": "string"}, {"type": "null"}]}
    return {"type": _TYPES[type(value)]} | ({"enum": [value]} if pinned else {})


def closed_object(properties: JsonObject) -> JsonObject:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _brings(reply: Reply, arguments: JsonObject) -> bool:
    return reply.finished and any(same_json(call.arguments, arguments) for call in usable_calls(reply))
