"""Gemini's bodies: one object, server-sent events, or a stream as one JSON array."""

import re

from protoprobe.core.exchange import Exchange
from protoprobe.core.jsontext import Json, dumps, loads
from protoprobe.core.reading import Body, Event
from protoprobe.dialects.framing import frame_event, parse_event, read_json, read_json_or_events, text_of

_ARRAY = re.compile(rb"(?:\xef\xbb\xbf)?\s*\[")
_BARE_OBJECT = re.compile(r"^\{", re.MULTILINE)


def is_array(exchange: Exchange) -> bool:
    return bool(_ARRAY.match(exchange.body))


def read_body(exchange: Exchange) -> Body:
    if is_array(exchange):
        return _read_array(text_of(exchange))
    body = read_json_or_events(exchange)
    if body.streamed and (bare := split_bare_object(text_of(exchange))[1]):
        number = len(body.events) + (body.done_at is not None)
        body.events.append(parse_event(number, None, bare))
    return body


def frame(event: Json) -> bytes:
    """Bytes go out as they are."""
    return event if isinstance(event, bytes) else frame_event(event)


def split_bare_object(stream: str) -> tuple[str, str]:
    """The events of a stream, and what follows them: an error part-way comes with no `data:` before it."""
    bare = _BARE_OBJECT.search(stream)
    return (stream[: bare.start()], stream[bare.start() :]) if bare else (stream, "")


def _read_array(text: str) -> Body:
    try:
        items = loads(text)
        events = [Event(n, None, dumps(v), v if type(v) is dict else None) for n, v in enumerate(items)]
    except (ValueError, RecursionError):
        return read_json(text)
    return Body(streamed=True, events=events)
