"""Telling from the prompt-token count what reaches the model. A count proves nothing until a control moves it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from protoprobe.core.jsontext import JsonObject
from protoprobe.core.request import Assistant, Message, Tool, User
from protoprobe.probing.asking import AskOptions
from protoprobe.probing.prober import Prober
from protoprobe.probing.values import closed_object, record_tool

# Long enough to move any token count, however coarse.
PADDING = " Further detail follows, none of it needed: " + " ".join(
    f"item {n} is unchanged," for n in range(6)
)
CHINESE_PADDING = "以下是更多细节，其中没有一项是必需的，所有项目都保持不变。" * 2
_GREETING = "Say OK."
_DESCRIBED_AT_LENGTH = {"type": "string", "description": PADDING}


def message_is_seen(
    provider: Prober,
    messages: Sequence[Message],
    changed: Sequence[Message],
    padding: str = PADDING,
    **options: Unpack[AskOptions],
) -> bool | None:
    """Whether the difference between two conversations reaches the model; None where counts cannot tell."""
    size = provider.count_tokens(messages, **options)
    if size is None:
        return None
    if provider.count_tokens(changed, **options) != size:
        return True
    # In an earlier answer, since some servers count only what the user wrote.
    short, long = (
        provider.count_tokens([User("Hello."), Assistant(f"Hello.{more}"), User(_GREETING)], **options)
        for more in ("", padding)
    )
    return False if short and long and short != long else None


def tools_are_seen(provider: Prober, tools: Sequence[Tool], changed: Sequence[Tool]) -> bool | None:
    """Whether the difference between two tool lists reaches the model; None where counts cannot tell."""

    def count(offered: Sequence[Tool]) -> int | None:
        return provider.count_tokens(_GREETING, tools=offered, stream=False)

    size = count(tools)
    if size is None:
        return None
    if count(changed) != size:
        return True
    control = [replace(tools[0], description=PADDING), *tools[1:]]
    if control == list(changed):  # The description itself is in question.
        control = [replace(tools[0], parameters=closed_object({"word": _DESCRIBED_AT_LENGTH})), *tools[1:]]
    return None if count(control) in (size, None) else False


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
