"""Keeping a conversation sendable: sound echoes, short results and a window."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from protoprobe.agent.tools import PORTABLE_NAME
from protoprobe.core.jsontext import JsonObject
from protoprobe.core.reply import Reply
from protoprobe.core.request import Assistant, Call, Message, Result, System, User
from protoprobe.rules.calls import call_has_an_id


def sendable_turn(
    reply: Reply, position: int, recovered: Mapping[int, JsonObject] | None = None
) -> Assistant:
    """`reply` as the message at `position` of a history: verbatim, unless a provider would refuse that.

    Servers parse the calls in a history, so one broken call would fail every later request. Such a turn is
    written anew: broken arguments become those `recovered` for that call's number, or `{}`, and a call
    gets a fresh id where results could not be paired.
    """
    uses = Counter(call.id for call in reply.tool_calls)
    # Some dialects have no ids, and only the judge knows whether this is one.
    lacks_ids = any(finding.rule == call_has_an_id.__name__ for finding in reply.findings)
    calls = []
    for number, call in enumerate(reply.tool_calls):
        if call.arguments is None:
            call = Call.from_value(call.id, call.name, (recovered or {}).get(number, {}))
        if not PORTABLE_NAME.fullmatch(call.name):
            call = replace(call, name="unknown_tool")
        if uses[call.id] > 1 if call.id else lacks_ids or not reply.finished:
            call = replace(call, id=f"c{position:05}{number:03}")  # Mistral takes nine letters and digits.
        calls.append(call)
    if calls == reply.tool_calls and reply.finished:
        return reply.turn
    return replace(reply.turn, calls=tuple(calls), echo=None)


def shortened(text: str, limit: int) -> str:
    """At most `limit` characters, ending in a notice if any are missing."""
    if len(text) <= limit:
        return text
    notice = f"… [cut from {len(text)} characters]"
    return text[: max(0, limit - len(notice))] + notice[:limit]


def window(messages: Sequence[Message], limit: int) -> list[Message]:
    """The newest messages that fit in `limit`, with no call parted from its results.

    The system messages, the latest user message and the latest turn stay, even beyond the limit.
    """
    if len(messages) <= limit:
        return list(messages)
    turns: list[list[Message]] = []
    for message in messages:
        if turns and isinstance(message, Result):
            turns[-1].append(message)
        else:
            turns.append([message])
    systems = {n for n, turn in enumerate(turns) if isinstance(turn[0], System)}
    questions = [n for n, turn in enumerate(turns) if isinstance(turn[0], User)]
    kept = {*systems, *questions[-1:], len(turns) - 1}
    room = limit - sum(len(turns[n]) for n in kept)
    for n in sorted(set(range(len(turns))) - kept, reverse=True):
        room -= len(turns[n])
        if room < 0:
            break
        kept.add(n)
    # Several dialects want the user to speak first.
    start = min(kept.intersection(questions), default=0)
    return [message for n in sorted(kept) if n >= start or n in systems for message in turns[n]]
