"""A scenario's `history`, as messages."""

from itertools import count

from msgspec import UNSET

from protoprobe.core.errors import UsageError
from protoprobe.core.jsontext import dumps
from protoprobe.core.request import Assistant, Call, Message, Result, System, User
from protoprobe.probing.scenario_form import CallEntry, MessageEntry


def read_history(entries: list[MessageEntry]) -> list[Message]:
    """Each call must have its result before the next turn, or a correct server would refuse the request."""
    messages: list[Message] = []
    unanswered: list[Call] = []
    # Nine letters and digits are the one shape of id that every provider takes.
    ids = (f"call{number:05}" for number in count(1))
    for position, entry in enumerate(entries):
        try:
            role = _role(entry)
            if role == "result":
                messages.append(_result(entry, unanswered))
                continue
            _require_answers(unanswered)
        except UsageError as error:
            raise UsageError(f"history[{position}]: {error}") from None
        if role == "assistant":
            calls = tuple(_call(call, call.id or next(ids)) for call in entry.calls)
            text = None if entry.assistant is UNSET else entry.assistant
            messages.append(Assistant(text, calls, entry.reasoning))
            unanswered = list(calls)
        else:
            text = getattr(entry, role)
            messages.append(User(text) if role == "user" else System(text, developer=role == "developer"))
    _require_answers(unanswered)
    return messages


def _role(entry: MessageEntry) -> str:
    signs = {
        "system": entry.system is not None,
        "developer": entry.developer is not None,
        "user": entry.user is not None,
        "assistant": isinstance(entry.assistant, str) or entry.calls or entry.reasoning,
        "result": entry.result is not UNSET,
    }
    roles = [role for role, is_given in signs.items() if is_given]
    if len(roles) != 1:
        raise UsageError(f"a message needs exactly one of {', '.join(signs)} (`calls` are the assistant's)")
    if roles != ["result"] and (entry.call_id or entry.is_error or entry.as_parts):
        raise UsageError("call_id, is_error and as_parts belong to a result")
    return roles[0]


def _call(entry: CallEntry, id: str) -> Call:
    if isinstance(entry.arguments, str):
        return Call.from_text(id, entry.name, entry.arguments)
    return Call.from_value(id, entry.name, entry.arguments)


def _result(entry: MessageEntry, unanswered: list[Call]) -> Result:
    call = next((call for call in unanswered if entry.call_id in (None, call.id)), None)
    if call is None:
        raise UsageError("this result answers no call of the assistant's message before it")
    unanswered.remove(call)
    text = entry.result if isinstance(entry.result, str) else dumps(entry.result)
    return Result.of(call, text, is_error=entry.is_error, as_parts=entry.as_parts)


def _require_answers(unanswered: list[Call]) -> None:
    if unanswered:
        raise UsageError(f"the call to {unanswered[0].name} needs a `result` straight after it")
