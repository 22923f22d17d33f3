"""Verifiers for values that must reach the application exactly as the model wrote them."""

from protoprobe.core.jsontext import Json, JsonObject, dumps, excerpt, same_json
from protoprobe.core.reply import Reply
from protoprobe.core.request import Call, Tool
from protoprobe.probing.outcomes import Inconclusive, Unsupported
from protoprobe.probing.prober import Prober, usable_calls
from protoprobe.probing.scenarios import Scenario

_PLAIN_WORDS = {"text": "plain words"}
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "string"}


def carry(provider: Prober, arguments: JsonObject, *, nullable: bool = False, length: int = 128) -> None:
    """Check that a call can bring exactly `arguments`.

    The model is asked to copy them. If they come back changed, either side may be to blame, so they are
    then pinned in a strict schema, where any change is the server's.
    """
    copying = dictation(arguments, schema_for(arguments, nullable=nullable))
    copy = next(provider.replies(copying, length=length))
    if _brings(copy, arguments) or provider.has_failed:
        return
    changed = next(
        (call.raw for call in usable_calls(copy) if copy.finished and _is_near(call, arguments)), None
    )
    pinned = dictation(arguments, schema_for(arguments, pinned=True, nullable=nullable), strict=True)
    try:
        # A grammar that mangles escapes makes llama.cpp b6191 abort in a stream, and the run would be lost.
        if "\\" in dumps(arguments):
            provider.elicit(pinned, length=length, stream=False)
        if provider.has_failed:
            return
        _, reply = provider.elicit(pinned, length=length)
    except Unsupported:
        plain = dictation(_PLAIN_WORDS, schema_for(_PLAIN_WORDS))
        if changed and _brings(next(provider.replies(plain)), _PLAIN_WORDS):
            provider.warn(
                f"{excerpt(changed)}; with no strict mode, the model or the server changed it",
                excerpt(arguments),
            )
        raise Inconclusive(
            "the model did not copy the value, and there is no strict mode to make it"
        ) from None
    provider.assume(_brings(reply, arguments), f"the model did not write {excerpt(arguments)}")
    if changed and not provider.has_failed:
        provider.note(f"{excerpt(changed)} until a strict schema held the model to it", excerpt(arguments))


def dictation(arguments: JsonObject, schema: JsonObject, *, strict: bool = False) -> Scenario:
    """A scenario that spells out the arguments of one call."""
    values = " and ".join(
        f"{name if name.isascii() else dumps(name)} = {dumps(value)}" for name, value in arguments.items()
    )
    prompts = [
        f"Call save_record with {values}. The values are written as JSON; copy them exactly.",
        f"Use the save_record function now, with {values}.",
    ]
    return Scenario(prompts, {"tools": [record_tool(schema, strict=strict)]})


def record_tool(schema: JsonObject, *, strict: bool = False) -> Tool:
    return Tool("save_record", "Save a record.", schema, strict)


def schema_for(value: Json, *, pinned: bool = False, nullable: bool = False) -> JsonObject:
    """A schema of `value`'s shape. When `pinned`, each scalar has only its own value to choose from."""
    if isinstance(value, dict):
        return closed_object(
            {name: schema_for(v, pinned=pinned, nullable=nullable) for name, v in value.items()}
        )
    if isinstance(value, list):
        items = schema_for(value[0] if value else "")
        return {"type": "array", "items": items | {"enum": value} if pinned and value else items}
    kind = _TYPES[type(value)]
    schema = {"type": [kind, "null"] if nullable or value is None else kind}
    return schema | {"enum": [value]} if pinned else schema


def closed_object(properties: JsonObject) -> JsonObject:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


TRIVIAL = closed_object({"value": {"type": "string"}})


def _brings(reply: Reply, arguments: JsonObject) -> bool:
    return reply.finished and any(same_json(call.arguments, arguments) for call in usable_calls(reply))


def _is_near(call: Call, arguments: JsonObject) -> bool:
    """A server changes values and case. Other keys, or a structure in place of a scalar, come from the model."""
    got = call.arguments or {}
    is_invented = any(
        isinstance(v, dict) and not isinstance(arguments.get(key), dict) for key, v in got.items()
    )
    is_wrapped = any(v == [arguments.get(key)] for key, v in got.items())
    has_the_keys = {key.lower() for key in got} == {key.lower() for key in arguments}
    return has_the_keys and not (is_invented or is_wrapped)
