"""Telling from the prompt-token count what reaches the model. A count proves nothing until a control moves it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from protoprobe.core.jsontext import JsonObject
from protoprobe.core.request import Message, Tool, User
from protoprobe.probing.asking import AskOptions
from protoprobe.probing.prober import Prober
from protoprobe.probing.values import record_tool

# Long enough to move any token count, however coarse.
PADDING = " Further detail follows, none of it needed: " + " ".join(
    f"item {n} is unchanged," for n in range(6)
)
_GREETING = "Say OK."


def message_is_seen(
    provider: Prober, messages: Sequence[Message], changed: Sequence[Message], **options: Unpack[AskOptions]
) -> bool | None:
    """Whether the difference between two conversations reaches the model; None where counts cannot tell."""
    size = provider.count_tokens(messages, **options)
    if size is None:
        return None
    if provider.count_tokens(changed, **options) != size:
        return True
    control = [User(m.text + PADDING) if isinstance(m, User) else m for m in messages]
    return None if provider.count_tokens(control, **options) in (size, None) else False


def tools_are_seen(provider: Prober, tools: Sequence[Tool], changed: Sequence[Tool]) -> bool | None:
    """Whether the difference between two tool lists reaches the model; None where counts cannot tell."""

    def count(offered: Sequence[Tool]) -> int | None:
        return provider.count_tokens(_GREETING, tools=offered, stream=False)

    size = count(tools)
    if size is None:
        return None
    if count(changed) != size:
        return True
    return None if count([replace(tools[0], description=PADDING), *tools[1:]]) in (size, None) else False


def schema_is_seen(provider: Prober, schema: JsonObject, changed: JsonObject) -> bool | None:
    return tools_are_seen(provider, [record_tool(schema)], [record_tool(changed)])


def require_seen(provider: Prober, is_seen: bool | None, what: str) -> None:
    provider.assume(
        is_seen is not None, f"there is no usable token count to show whether the model sees {what}"
    )
    provider.require(
        is_seen,
        received=f"the same count of prompt tokens however long {what} is, so the model never sees it",
        expected="more tokens for more text",
    )
