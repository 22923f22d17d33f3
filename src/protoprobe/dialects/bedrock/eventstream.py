"""The binary frames of a Converse stream. botocore reads them; it has nothing that writes them."""

import struct
from zlib import crc32

from protoprobe.core.exchange import Exchange
from protoprobe.core.jsontext import Json, JsonObject, dump_bytes, dumps
from protoprobe.core.reading import Body, Event
from protoprobe.dialects.bedrock.aws import require_botocore
from protoprobe.dialects.framing import parse_event, read_json, text_of
from protoprobe.dialects.loose import as_object, as_text

CONTENT_TYPE = "application/vnd.amazon.eventstream"
# The name given to the event of an exception frame or an error frame.
FAILURE = "exception"

_STRING_HEADER = 7
_PRELUDE_AND_CHECKSUMS = 16


def read_body(exchange: Exchange) -> Body:
    # A frame opens with its length, and that with a zero byte, as no text does.
    if not exchange.body.startswith(b"\0"):
        return read_json(text_of(exchange))
    require_botocore()
    from botocore.eventstream import EventStreamBuffer

    events: list[Event] = []
    buffer = EventStreamBuffer()
    try:
        # In pieces, since botocore copies all that it holds after each frame.
        for start in range(0, len(exchange.body), 8192):
            buffer.add_data(exchange.body[start : start + 8192])
            for message in buffer:
                events.append(_event(len(events), as_object(message.headers), message.payload))
    except Exception as error:  # Damaged headers make botocore raise nearly anything.
        # Nothing after it can be read, and half a reply would break rules that the whole might keep.
        events = [Event(len(events), None, f"a damaged frame ({type(error).__name__}: {error})", None)]
    return Body(streamed=True, events=events)


def frame(event: Json) -> bytes:
    """The frame for `{name: payload}`. Bytes go out as they are."""
    if isinstance(event, bytes):
        return event
    ((name, payload),) = event.items()
    kind = "exception" if name.endswith("Exception") else "event"
    fields = {f":{kind}-type": name, ":content-type": "application/json", ":message-type": kind}
    headers = b"".join(
        struct.pack(
            f">B{len(key)}sBH{len(value)}s",
            len(key),
            key.encode(),
            _STRING_HEADER,
            len(value),
            value.encode(),
        )
        for key, value in fields.items()
    )
    data = dump_bytes(payload)
    lengths = struct.pack(">II", _PRELUDE_AND_CHECKSUMS + len(headers) + len(data), len(headers))
    return _with_checksum(_with_checksum(lengths) + headers + data)


def _with_checksum(data: bytes) -> bytes:
    return data + struct.pack(">I", crc32(data))


def _event(number: int, headers: JsonObject, payload: bytes) -> Event:
    try:
        event = parse_event(number, as_text(headers.get(":event-type")), payload.decode())
    except UnicodeDecodeError as error:
        event = Event(number, None, f"a payload that is not UTF-8 ({error})", None)
    if headers.get(":message-type") not in ("exception", "error"):
        return event
    kind = as_text(headers.get(":exception-type")) or as_text(headers.get(":error-code")) or "error"
    words = as_text(headers.get(":error-message")) or message_of(as_object(event.value)) or event.data
    failure = {"message": f"{kind}: {words}"}
    return Event(number, FAILURE, dumps(failure), failure)


def message_of(error: JsonObject) -> str:
    """AWS spells the key both ways."""
    return as_text(error.get("message")) or as_text(error.get("Message"))


def reseal(original: bytes, edited: bytes) -> bytes:
    """`edited`, whose payloads differ in place, with each checksum just as right or wrong as it was."""
    sealed, start = bytearray(edited), 0
    while (
        _PRELUDE_AND_CHECKSUMS <= (size := int.from_bytes(original[start : start + 4])) <= len(edited) - start
    ):
        end = start + size - 4
        change = crc32(original[start:end]) ^ crc32(edited[start:end])
        sealed[end : end + 4] = (int.from_bytes(original[end : end + 4]) ^ change).to_bytes(4)
        start += size
    return bytes(sealed)
