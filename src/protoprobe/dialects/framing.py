"""Server-sent events and plain JSON bodies."""

import re

from protoprobe.core.exchange import Exchange
from protoprobe.core.jsontext import Json, dump_bytes, loads
from protoprobe.core.reading import Body, Event

DONE = "[DONE]"

_LOOKS_LIKE_EVENTS = re.compile(r"\s*(?:data|event|id|retry)?:")


def text_of(exchange: Exchange) -> str:
    return exchange.body.decode("utf-8-sig", "replace")


def read_json_or_events(exchange: Exchange) -> Body:
    """Go by the bytes, not the content type, so that a wrong label is one finding and not many."""
    text = text_of(exchange)
    return read_events(text) if _LOOKS_LIKE_EVENTS.match(text) else read_json(text)


def read_json(text: str) -> Body:
    return Body(streamed=False, events=[parse_event(0, None, text)])


def read_events(text: str) -> Body:
    body = Body(streamed=True)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    *blocks, rest = text.split("\n\n")
    number = 0
    for block in (*blocks, rest):
        is_plain = block.startswith("data: ") and "\n" not in block
        name, data = (None, block[6:]) if is_plain else _fields(block)
        if data is None:
            continue
        if data.strip() == DONE:
            body.done_at = number if body.done_at is None else body.done_at
        else:
            body.events.append(parse_event(number, name, data))
            body.last_event_is_open = block is rest
        number += 1
    return body


def parse_event(number: int, name: str | None, data: str) -> Event:
    try:
        value = loads(data)
    except ValueError:
        value = None
    return Event(number, name, data, value if type(value) is dict else None)


def frame_event(event: Json, name: str | None = None) -> bytes:
    """A string goes out as it is, which is how `[DONE]` is sent."""
    data = event.encode() if isinstance(event, str) else dump_bytes(event)
    return (f"event: {name}\n".encode() if name else b"") + b"data: " + data + b"\n\n"


def pieces(text: str, size: int = 7) -> list[str]:
    """`text` as a stream would deliver it."""
    return [text[start : start + size] for start in range(0, len(text), size)]


def _fields(block: str) -> tuple[str | None, str | None]:
    name, lines = None, []
    for line in block.split("\n"):
        field, _, value = line.partition(":")
        if field == "data":
            lines.append(value.removeprefix(" "))
        elif field == "event":
            name = value.strip()
    return name, "\n".join(lines) if lines else None
