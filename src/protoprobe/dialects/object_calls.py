"""Calls whose arguments travel as a JSON object, not as text."""

from protoprobe.core.errors import Inexpressible
from protoprobe.core.jsontext import Json, JsonObject, is_json, loads
from protoprobe.core.reply import Finish, Reply
from protoprobe.core.request import Call


def call_from(id: Json, name: Json, arguments: Json) -> Call:
    """Text in place of the object never reads as arguments, so a rule on arguments reports it."""
    id, name = id if id and type(id) is str else None, name if type(name) is str else ""
    if type(arguments) is str and not is_json(arguments):
        return Call.from_text(id, name, arguments)
    return Call.from_value(id, name, arguments)


def sent_arguments(call: Call) -> JsonObject:
    if call.arguments is None:
        raise Inexpressible("an earlier call whose arguments are not a JSON object")
    return call.arguments


def served_arguments(call: Call) -> Json:
    """What a fault has damaged goes out damaged."""
    return loads(call.raw) if is_json(call.raw) else call.raw


def served_calls(reply: Reply) -> list[Call]:
    """Half an object has no form, so a call that the limit cut is dropped."""
    calls = reply.tool_calls
    return calls[:-1] if reply.finish is Finish.LENGTH and calls and calls[-1].arguments is None else calls
