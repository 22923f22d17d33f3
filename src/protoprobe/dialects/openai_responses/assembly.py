"""Sorting a stream's events by the output item that each is about."""

from dataclasses import dataclass, field

from protoprobe.core.jsontext import JsonObject
from protoprobe.dialects.loose import as_int, as_object, as_text, join_surrogates
from protoprobe.dialects.typed_events import Numbered, type_of

ADDED, DONE = "response.output_item.added", "response.output_item.done"
PART_ADDED = "response.content_part.added"
TEXT_DELTA, TEXT_DONE = "response.output_text.delta", "response.output_text.done"
ARGUMENTS_DELTA = "response.function_call_arguments.delta"
ARGUMENTS_DONE = "response.function_call_arguments.done"
_REFUSAL_DELTA = "response.refusal.delta"
_REASONING_DELTAS = ("response.reasoning_text.delta", "response.reasoning_summary_text.delta")

# The events that we follow, with the type of item that each is for. Hosted tools have many more.
ITEM_TYPES: dict[str, str | None] = {
    **dict.fromkeys([ADDED, DONE, PART_ADDED, "response.content_part.done"]),
    **dict.fromkeys([TEXT_DELTA, TEXT_DONE, _REFUSAL_DELTA], "message"),
    **dict.fromkeys([ARGUMENTS_DELTA, ARGUMENTS_DONE], "function_call"),
    **dict.fromkeys(_REASONING_DELTAS, "reasoning"),
}


@dataclass(slots=True)
class Item:
    """One output item's events, and the item as it was announced and as it was completed."""

    index: int | None
    id: str
    events: list[Numbered] = field(default_factory=list)
    added: JsonObject | None = None
    done: JsonObject | None = None

    @property
    def number(self) -> int:
        return self.events[0][0]

    @property
    def type(self) -> str:
        hints = (ITEM_TYPES[event["type"]] for _, event in self.events)
        return type_of(self.added) or type_of(self.done) or next(filter(None, hints), "")

    def typed(self, *types: str) -> list[Numbered]:
        return [(number, event) for number, event in self.events if event["type"] in types]

    def streamed(self, *types: str) -> str:
        return join_surrogates("".join(as_text(event.get("delta")) for _, event in self.typed(*types)))

    def joined(self) -> JsonObject:
        """The completed item, or else as much of it as the deltas gave."""
        if self.done:
            return self.done
        item = (self.added or {}) | {"type": self.type}
        if self.type == "function_call":
            item["arguments"] = self.streamed(ARGUMENTS_DELTA) or item.get("arguments")
        elif self.type == "message":
            parts = [{"type": "output_text", "text": self.streamed(TEXT_DELTA), "annotations": []}]
            if refusal := self.streamed(_REFUSAL_DELTA):
                parts = [{"type": "refusal", "refusal": refusal}]
            item |= {"role": "assistant", "content": parts}
        elif thought := self.streamed(*_REASONING_DELTAS):
            item["summary"] = [{"type": "summary_text", "text": thought}]
        return item


def id_in(event: JsonObject) -> str:
    return as_text(event.get("item_id")) or as_text(as_object(event.get("item")).get("id"))


def group_items(events: list[Numbered]) -> list[Item]:
    """The items in the order of the output. The id outranks the index, so that either may be wrong alone."""
    items: list[Item] = []
    by_index: dict[int | None, Item] = {}
    by_id: dict[str, Item] = {}
    for number, event in events:
        kind, body = type_of(event), as_object(event.get("item"))
        # The SDK passes over an announcement with no item.
        if kind not in ITEM_TYPES or (kind == ADDED and not body):
            continue
        index, id = as_int(event.get("output_index")), id_in(event)
        # With neither an index nor an item id, only the call's id is left to go by.
        key = id or (as_text(body.get("call_id")) if index is None else "")
        item = by_index.get(index)
        if not item or item.id != id or index is None:
            item = by_id.get(key) or item
        if not item and index is None and items:
            item = items[-1]
        if not item or kind == ADDED:
            item = by_index[index] = Item(index, id, added=body if kind == ADDED else None)
            by_id |= {key: item} if key else {}
            items.append(item)
        item.events.append((number, event))
        if kind == DONE:
            item.done = body
    return sorted(items, key=lambda item: item.index or 0)
