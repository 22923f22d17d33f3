"""Where ids are optional, a result answers the first open call of its name."""

from collections.abc import Iterable
from dataclasses import replace

from protoprobe.core.request import Assistant, Call, Message, Result

_MADE_UP = "(no id) "


def paired(messages: Iterable[Message]) -> list[Message]:
    """`messages` with a made-up id on each call that has none, and on each result the id of its call."""
    done: list[Message] = []
    open_calls: list[Call] = []
    for message in messages:
        if isinstance(message, Assistant):
            calls = [
                call if call.id else replace(call, id=f"{_MADE_UP}{len(done)}.{position}")
                for position, call in enumerate(message.calls)
            ]
            message, open_calls = replace(message, calls=calls), list(calls)
        elif isinstance(message, Result) and (call := _call_for(message, open_calls)):
            open_calls.remove(call)
            message = replace(message, call_id=call.id, name=message.name or call.name)
        done.append(message)
    return done


def wire_id(id: str | None) -> str | None:
    """A made-up id stays off the wire when a request that was read is written again."""
    return None if not id or id.startswith(_MADE_UP) else id


def _call_for(result: Result, open_calls: list[Call]) -> Call | None:
    by_id = [call for call in open_calls if call.id == result.call_id]
    by_name = [
        call
        for call in open_calls
        if result.name in ("", call.name) and not (result.call_id and wire_id(call.id))
    ]
    return next(iter(by_id or by_name), None)
