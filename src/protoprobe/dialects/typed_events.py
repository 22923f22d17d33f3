"""Streams whose events say their own `type`, as those of Responses and Anthropic Messages do."""

from collections.abc import Iterable, Iterator

from protoprobe.core.jsontext import Json, JsonObject
from protoprobe.core.reading import Body
from protoprobe.dialects.base import Draft
from protoprobe.dialects.framing import frame_event
from protoprobe.dialects.loose import as_object, as_text

# A part of a response, with its event's number.
Numbered = tuple[int, JsonObject]


def type_of(value: Json) -> str:
    return as_text(as_object(value).get("type"))


def documents_of(body: Body) -> list[Numbered]:
    return [(event.number, event.value) for event in body.events if event.value is not None]


def frame_typed(event: Json) -> bytes:
    return frame_event(event, type_of(event))


def events_of(draft: Draft, *types: str) -> list[JsonObject]:
    """The events of these types, for a behaviour to edit. An unstreamed draft has none."""
    return [event for event in draft.events if type_of(event) in types] if draft.streamed else []


def drop(draft: Draft, events: list[JsonObject]) -> None:
    unwanted = set(map(id, events))
    draft.events = [event for event in draft.events if id(event) not in unwanted]


def insert_before(draft: Draft, anchor: JsonObject, *events: JsonObject) -> None:
    position = next(position for position, event in enumerate(draft.events) if event is anchor)
    draft.events[position:position] = events


def put_error_in_a_stream(draft: Draft) -> None:
    draft.events = [draft.events[0] | {"type": "error"}]
    draft.status, draft.streamed, draft.content_type = 200, True, "text/event-stream"


def without_names(chunks: Iterable[bytes]) -> Iterator[bytes]:
    return (chunk.partition(b"\n")[2] if chunk.startswith(b"event:") else chunk for chunk in chunks)
