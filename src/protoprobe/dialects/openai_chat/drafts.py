"""The parts of a drafted Chat response, for the faults and styles that edit them."""

from collections.abc import Callable
from typing import Any

from protoprobe.core.behaviour import Kind, Stage, behaviour
from protoprobe.core.jsontext import JsonObject
from protoprobe.dialects.base import Draft
from protoprobe.dialects.openai_chat.reply import NAME

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def fault(shown_by: str, stage: Stage = Stage.WIRE) -> Decorator:
    return behaviour(Kind.FAULT, stage, shown_by, [NAME])


def chunks(draft: Draft) -> list[JsonObject]:
    return [event for event in draft.events if isinstance(event, dict)]


def choices(draft: Draft) -> list[JsonObject]:
    return [choice for chunk in chunks(draft) for choice in chunk["choices"]]


def deltas(draft: Draft) -> list[JsonObject]:
    return [choice["delta"] for choice in choices(draft) if "delta" in choice]


def messages(draft: Draft) -> list[JsonObject]:
    """The unstreamed message, or each delta."""
    return deltas(draft) or [choice["message"] for choice in choices(draft)]


def openings(draft: Draft) -> list[JsonObject]:
    """Each whole call, or the delta that opens it."""
    return [call for message in messages(draft) for call in message.get("tool_calls", []) if "id" in call]


def call_deltas(draft: Draft) -> list[JsonObject]:
    return [call for delta in deltas(draft) for call in delta.get("tool_calls", [])]


def streamed_calls(draft: Draft) -> list[tuple[JsonObject, list[JsonObject]]]:
    """For each call, its opening delta and those that follow."""
    grouped: dict[int, list[JsonObject]] = {}
    for delta in call_deltas(draft):
        grouped.setdefault(delta["index"], []).append(delta)
    return [(opening, rest) for opening, *rest in grouped.values()]


def finish_position(draft: Draft) -> int:
    return next(n for n, chunk in enumerate(draft.events) if chunk["choices"][0]["finish_reason"])


def chunk_with(draft: Draft, delta: JsonObject, finish_reason: str | None = None) -> JsonObject:
    return chunks(draft)[0] | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def gather_arguments(draft: Draft) -> None:
    """Put each call's arguments whole in its opening delta."""
    for opening, rest in streamed_calls(draft):
        opening["function"]["arguments"] = "".join(delta["function"].pop("arguments") for delta in rest)
    emptied = [c for c in chunks(draft) for d in call_deltas(Draft([c])) if not d["function"]]
    draft.events = [event for event in draft.events if event not in emptied]
