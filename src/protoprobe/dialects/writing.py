"""What several dialects need in order to write a body."""

from collections.abc import Sequence
from itertools import takewhile

from protoprobe.core.errors import Inexpressible
from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.core.request import Message, System


def present(**fields: Json) -> JsonObject:
    """The fields that are set."""
    return {key: value for key, value in fields.items() if value is not None}


def split_system(messages: Sequence[Message]) -> tuple[list[str], Sequence[Message]]:
    """The opening system texts, for a dialect that keeps them apart, and the rest of the conversation."""
    if any(isinstance(message, System) and message.developer for message in messages):
        raise Inexpressible("a developer message")
    system = [message.text or "" for message in takewhile(lambda each: isinstance(each, System), messages)]
    rest = messages[len(system) :]
    if any(isinstance(message, System) for message in rest):
        raise Inexpressible("a system message after the conversation has begun")
    return system, rest
