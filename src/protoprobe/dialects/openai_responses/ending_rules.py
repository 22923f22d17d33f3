"""The end of a Responses stream, which says everything a second time and must agree with the first."""

from collections.abc import Iterator

from protoprobe.core.jsontext import JsonObject, excerpt, is_json, loads, same_json
from protoprobe.core.reading import Reading
from protoprobe.core.rule import Evidence
from protoprobe.dialects.loose import as_object, as_text, shown
from protoprobe.dialects.openai_responses.assembly import (
    ARGUMENTS_DELTA,
    ARGUMENTS_DONE,
    ITEM_TYPES,
    TEXT_DELTA,
    Item,
)
from protoprobe.dialects.openai_responses.envelope_rules import responses_rule
from protoprobe.dialects.openai_responses.items import of_type, text_in
from protoprobe.dialects.openai_responses.reply import STATUSES, TERMINALS, Wire
from protoprobe.dialects.typed_events import type_of


@responses_rule("error", breaks="The SDK takes its result from the terminal event, so the answer vanishes.")
def responses_final_output_is_complete(seen: Reading) -> Evidence | None:
    """A completed stream's terminal event repeats the items that were streamed."""
    wire: Wire = seen.wire
    if wire.terminal and seen.reply.finished and (lost := wire.lost_type) and not _can_be_rebuilt(wire):
        received = shown(as_object(wire.response), "output")
        return Evidence(received, f"each {lost} item that was streamed", wire.number)
    return None


@responses_rule("warning", breaks="The SDK rebuilds it from the done items; other clients crash on it.")
def responses_final_output_is_not_null(seen: Reading) -> Evidence | None:
    """A completed stream's terminal event has an `output`, not null or none."""
    wire: Wire = seen.wire
    if wire.terminal and seen.reply.finished and wire.items and _can_be_rebuilt(wire):
        return Evidence(
            shown(as_object(wire.response), "output"), "the items that were streamed", wire.number
        )
    return None


@responses_rule("error", breaks="The SDK's stream helper raises, or results go back under an unknown id.")
def responses_final_ids_match_the_stream(seen: Reading) -> Evidence | None:
    """The response and its calls keep, in the terminal event, the ids that they were streamed with."""
    wire: Wire = seen.wire
    responses = [(n, as_object(event["response"])) for n, event in wire.events if "response" in event]
    for number, response in responses[1:]:
        if response.get("id") != responses[0][1].get("id"):
            return Evidence(
                f"a response with {shown(response, 'id')}", excerpt(responses[0][1].get("id")), number
            )
    for item, final in _pairs(wire, "function_call"):
        for key in ("call_id", "id"):
            ids = _streamed_values(item, key)
            if ids and final.get(key) not in ids:
                return Evidence(f"a call with {shown(final, key)}", excerpt(ids[-1]), wire.number)
    return None


@responses_rule(
    "warning", breaks="Clients that merge by id hold the item twice, or refer to one that is unknown."
)
def responses_final_item_ids_match(seen: Reading) -> Evidence | None:
    """Messages and reasoning items keep, in the terminal event, the ids that they were streamed with."""
    for item, final in (*_pairs(seen.wire, "message"), *_pairs(seen.wire, "reasoning")):
        ids = _streamed_values(item, "id")
        if ids and final.get("id") not in ids and not responses_final_ids_match_the_stream(seen):
            return Evidence(f"a {item.type} with {shown(final, 'id')}", excerpt(ids[-1]), seen.wire.number)
    return None


@responses_rule(
    "error", breaks="Clients run the tool on different arguments, depending on which event they read."
)
def responses_arguments_agree(seen: Reading) -> Evidence | None:
    """A call's arguments are the same in its deltas, its done events and the terminal event."""
    wire: Wire = seen.wire
    finals = {item.number: final for item, final in _pairs(wire, "function_call")}
    for item in wire.items if seen.reply.finished else ():
        holders = [event for _, event in item.typed(ARGUMENTS_DONE)] + [item.done, finals.get(item.number)]
        versions = [h["arguments"] for h in holders if h and type(h.get("arguments")) is str]
        if deltas := item.streamed(ARGUMENTS_DELTA):
            versions.insert(0, as_text(as_object(item.added).get("arguments")) + deltas)
        for version in versions[1:] if item.type == "function_call" else ():
            if not _same_arguments(versions[0], version):
                return Evidence(
                    f"{excerpt(versions[0])} and then {excerpt(version)}", "one value", item.number
                )
    return None


@responses_rule("error", breaks="Users watch one answer arrive, and the application keeps another.")
def responses_text_agrees(seen: Reading) -> Evidence | None:
    """A message's text is the same in its deltas, its done event and the terminal event."""
    for item, final in _pairs(seen.wire, "message") if seen.reply.finished else ():
        versions = [text_in([holder]) for holder in (item.done, final) if holder and text_in([holder])]
        if deltas := item.streamed(TEXT_DELTA):
            versions.insert(0, text_in([as_object(item.added)]) + deltas)
        for version in versions[1:]:
            if version.strip() != versions[0].strip():
                return Evidence(
                    f"{excerpt(versions[0])} and then {excerpt(version)}", "one text", item.number
                )
    return None


@responses_rule("warning", breaks="Clients that go by the event and clients that go by the status disagree.")
def responses_terminal_event_fits_the_status(seen: Reading) -> Evidence | None:
    """The terminal event is named after the response's status."""
    wire: Wire = seen.wire
    status = as_text(as_object(wire.response).get("status"))
    if wire.terminal and status in STATUSES and type_of(wire.terminal[1]) != f"response.{status}":
        return Evidence(
            f"{type_of(wire.terminal[1])} with the status {status}", "the same in both", wire.number
        )
    return None


@responses_rule("error", breaks="Clients stop reading at the end, and lose the rest.")
def responses_terminal_event_comes_last(seen: Reading) -> Evidence | None:
    """No output follows the terminal event, and a `[DONE]` marker does not come before it."""
    wire: Wire = seen.wire
    ends = [number for number, event in wire.events if type_of(event) in TERMINALS]
    if ends and seen.body.done_at is not None and seen.body.done_at < ends[0]:
        return Evidence("[DONE] before the terminal event", "[DONE] last, or not at all", seen.body.done_at)
    late = ((n, event) for n, event in wire.events if ends and n > ends[0] and type_of(event) in ITEM_TYPES)
    return next(
        (Evidence(f"{e['type']} after the terminal event", "no more output", n) for n, e in late), None
    )


def _can_be_rebuilt(wire: Wire) -> bool:
    return as_object(wire.response).get("output") is None and all(item.done for item in wire.items)


def _pairs(wire: Wire, kind: str) -> Iterator[tuple[Item, JsonObject]]:
    """Each streamed item of a type with its final form: by id where the ids allow, and otherwise in order."""
    items, finals = [item for item in wire.items if item.type == kind], of_type(wire.output, kind)
    by_id = {as_text(final.get("id")): final for final in finals}
    if len(items) != len(finals):
        return
    if len(by_id) == len(finals) and by_id.keys() == {item.id for item in items}:
        finals = [by_id[item.id] for item in items]
    yield from zip(items, finals, strict=True)


def _streamed_values(item: Item, key: str) -> list[str]:
    """An id that changed in mid-stream has a rule of its own, so the final one may be either."""
    return [value for holder in (item.added, item.done) if (value := as_text(as_object(holder).get(key)))]


def _same_arguments(first: str, second: str) -> bool:
    if first.strip() == second.strip():
        return True
    # For a call with no arguments, a server may fill in the braces at the end.
    first = first or "{}"
    return is_json(first) and is_json(second) and same_json(loads(first), loads(second))
