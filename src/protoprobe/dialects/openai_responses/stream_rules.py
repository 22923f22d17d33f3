"""The grammar of a Responses stream, up to its terminal event."""

from collections.abc import Iterator
from itertools import pairwise

from protoprobe.core.jsontext import JsonObject, excerpt
from protoprobe.core.reading import Reading
from protoprobe.core.rule import Evidence
from protoprobe.dialects.loose import as_int, as_object, as_objects, as_text, shown
from protoprobe.dialects.openai_responses.assembly import (
    ADDED,
    ARGUMENTS_DELTA,
    DONE,
    ITEM_TYPES,
    PART_ADDED,
    TEXT_DELTA,
    TEXT_DONE,
    Item,
    id_in,
)
from protoprobe.dialects.openai_responses.envelope_rules import responses_rule
from protoprobe.dialects.openai_responses.items import is_malformed_part, of_type, text_in
from protoprobe.dialects.openai_responses.reply import Wire
from protoprobe.dialects.typed_events import type_of


@responses_rule("error", breaks="The SDK's stream helper raises, even when a mere keep-alive comes first.")
def responses_stream_opens_with_created(seen: Reading) -> Evidence | None:
    """A stream's first event is `response.created`, with the response in it."""
    for number, event in seen.wire.events[:1]:
        if type_of(event) != "response.created" or type(event.get("response")) is not dict:
            return Evidence(excerpt(event), "response.created", number)
    return None


@responses_rule("warning", breaks="Clients that listen for events by name hear nothing.")
def responses_event_is_named(seen: Reading) -> Evidence | None:
    """Each event has an `event:` name, which is also its `type`."""
    for event in seen.body.events if seen.body.streamed else ():
        if (kind := type_of(event.value)).startswith("response.") and event.name != kind:
            return Evidence(
                excerpt(event.name) if event.name else "no event name", excerpt(kind), event.number
            )
    return None


@responses_rule("warning", breaks="Strict decoders refuse the events, and a broken stream cannot be resumed.")
def responses_sequence_numbers_rise(seen: Reading) -> Evidence | None:
    """Each event has a `sequence_number`, higher than the one before."""
    last = -1
    for number, event in seen.wire.events:
        if type_of(event).startswith("response."):
            current = as_int(event.get("sequence_number"))
            if current is None or current <= last:
                return Evidence(shown(event, "sequence_number"), f"an integer of at least {last + 1}", number)
            last = current
    return None


@responses_rule("error", breaks="The SDK's stream helper raises; other clients never see the content.")
def responses_item_is_announced(seen: Reading) -> Evidence | None:
    """Each item is announced by `response.output_item.added` before anything else refers to it."""
    wire: Wire = seen.wire
    for item in wire.items:
        if item.added is None:
            return Evidence(f"{item.events[0][1]['type']} for an unknown item", ADDED, item.number)
    if not wire.terminal:
        return None
    streamed = [item.type for item in wire.items]
    if len(of_type(wire.output, "function_call")) > streamed.count("function_call"):
        return Evidence("a call that only the final response holds", ADDED, wire.number)
    if text_in(wire.output).strip() and "message" not in streamed:
        return Evidence("a message that only the final response holds", ADDED, wire.number)
    return None


@responses_rule("error", breaks="The SDK finds items and parts by index: it raises, or fills the wrong one.")
def responses_event_has_its_index(seen: Reading) -> Evidence | None:
    """Each event of an item has that item's `output_index`, and text events have a `content_index`."""
    for item, number, event in _item_events(seen):
        if item.index is None or as_int(event.get("output_index")) != item.index:
            expected = "an integer" if item.index is None else str(item.index)
            return Evidence(f"{event['type']} with {shown(event, 'output_index')}", expected, number)
        if event["type"] in (TEXT_DELTA, TEXT_DONE) and as_int(event.get("content_index")) is None:
            return Evidence(f"{event['type']} with {shown(event, 'content_index')}", "an integer", number)
    return None


@responses_rule(
    "error", breaks="The SDK's stream helper raises; in other clients one item overwrites the other."
)
def responses_items_have_their_own_index(seen: Reading) -> Evidence | None:
    """Each item is announced once, on an `output_index` of its own."""
    for first, second in pairwise(item for item in seen.wire.items if item.added):
        if first.index == second.index is not None:
            return Evidence(f"a second item on output_index {first.index}", "a new index", second.number)
    return None


@responses_rule("error", breaks="The SDK's stream helper raises IndexError; other clients drop the text.")
def responses_part_is_announced(seen: Reading) -> Evidence | None:
    """Text is for a part that `response.content_part.added` has opened, and parts count from 0."""
    for item in _announced(seen, "message"):
        opened = len(as_objects(as_object(item.added).get("content")))
        for number, event in item.typed(PART_ADDED, TEXT_DELTA, TEXT_DONE):
            if event["type"] == PART_ADDED:
                opened += 1
            elif (index := as_int(event.get("content_index"))) is not None and index >= opened:
                return Evidence(f"text for part {index}, with {opened} opened", "an opened part", number)
    return None


@responses_rule("error", breaks="The SDK's stream helper raises AssertionError.")
def responses_event_fits_its_item(seen: Reading) -> Evidence | None:
    """Text events are for a message, and argument events are for a function call."""
    for item, number, event in _item_events(seen):
        needed = ITEM_TYPES[event["type"]]
        if item.added and needed in ("message", "function_call") and needed != item.type:
            return Evidence(f"{event['type']} for an item of type {excerpt(item.type)}", "a new item", number)
    return None


@responses_rule("error", breaks="The SDK's stream helper appends to None, and raises.")
def responses_item_opens_with_blanks(seen: Reading) -> Evidence | None:
    """What deltas add to is there from the start: a call's `arguments`, a message's `content`, a part's `text`."""
    for item in _announced(seen, "function_call", "message"):
        key, kind, growth = (
            ("content", list, PART_ADDED) if item.type == "message" else ("arguments", str, ARGUMENTS_DELTA)
        )
        opening = as_object(item.added)
        if item.typed(growth) and type(opening.get(key)) is not kind:
            return Evidence(f"a new {item.type} with {shown(opening, key)}", excerpt(kind()), item.number)
        for number, event in item.typed(PART_ADDED):
            part = as_object(event.get("part"))
            if is_malformed_part(part):
                return Evidence(shown(event, "part"), 'an output_text part with text: ""', number)
    return None


@responses_rule("warning", breaks="Clients that take the name from the announcement get none.")
def responses_call_opens_with_its_name(seen: Reading) -> Evidence | None:
    """A call has its name when it is announced."""
    for item in _announced(seen, "function_call"):
        opening, name = as_object(item.added), item.joined().get("name")
        if name and opening.get("name") != name:
            return Evidence(f"a new call with {shown(opening, 'name')}", excerpt(name), item.number)
    return None


@responses_rule("error", breaks="The SDK's stream helper raises TypeError.")
def responses_delta_is_a_string(seen: Reading) -> Evidence | None:
    """Each piece of text or arguments is a string."""
    for _, number, event in _item_events(seen):
        if event["type"] in (TEXT_DELTA, ARGUMENTS_DELTA) and type(event.get("delta")) is not str:
            return Evidence(shown(event, "delta"), "a string", number)
    return None


@responses_rule("warning", breaks="The SDK goes by the index, but clients that go by the id lose the piece.")
def responses_event_names_its_item(seen: Reading) -> Evidence | None:
    """Each event of an item that has an `id` carries that id, and not the `call_id` or nothing."""
    for item, number, event in _item_events(seen):
        if item.added and item.id and id_in(event) != item.id and _is_no_item_id(item, id_in(event)):
            received = shown(as_object(event["item"]), "id") if "item" in event else shown(event, "item_id")
            return Evidence(f"{event['type']} with {received}", excerpt(item.id), number)
    return None


@responses_rule("error", breaks="The SDK's stream helper raises; other clients lose the item.")
def responses_item_id_is_stable(seen: Reading) -> Evidence | None:
    """An item keeps its `id`, its `call_id` and its `type` from its announcement to its completion."""
    for item, number, event in _item_events(seen):
        if item.added and item.id and id_in(event) != item.id and not _is_no_item_id(item, id_in(event)):
            return Evidence(f"the id {excerpt(id_in(event))}", excerpt(item.id), number)
        if item.added and event["type"] == DONE:
            done = as_object(event.get("item"))
            # Only a call may be announced with no id and completed with one.
            for key in ("type", "call_id") if item.id or item.type.endswith("_call") else ("type", "id"):
                if done.get(key) != item.added.get(key):
                    return Evidence(shown(done, key), shown(item.added, key), number)
    return None


@responses_rule(
    "warning", breaks="The SDK copes, but clients that run a call when its item is done never run it."
)
def responses_item_is_done(seen: Reading) -> Evidence | None:
    """In a completed response, each announced item has its `response.output_item.done`."""
    # An item announced twice is done once, and has a rule of its own.
    done = {item.id for item in seen.wire.items if item.done and item.id}
    for item in _announced(seen, "function_call", "message", "reasoning") if seen.reply.finished else ():
        if not item.done and item.id not in done:
            return Evidence(f"a {item.type} item that is never done", DONE, item.number)
    return None


def _announced(seen: Reading, *types: str) -> list[Item]:
    return [item for item in seen.wire.items if item.added and item.type in types]


def _item_events(seen: Reading) -> Iterator[tuple[Item, int, JsonObject]]:
    return ((item, number, event) for item in seen.wire.items for number, event in item.events)


def _is_no_item_id(item: Item, id: str) -> bool:
    return id in ("", as_text(as_object(item.added).get("call_id")))
