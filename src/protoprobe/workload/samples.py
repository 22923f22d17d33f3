"""Files of requests: bare bodies, or any recording. They are read as they go, never held whole."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from protoprobe.core.errors import UsageError
from protoprobe.core.jsontext import Json, JsonObject, dump_plain, excerpt
from protoprobe.core.request import Request, Stray
from protoprobe.dialects import DEFAULT_DIALECT, DIALECTS
from protoprobe.dialects.loose import as_object, as_objects
from protoprobe.recordings.entries import Gap, Unusable
from protoprobe.recordings.flavours import records_in
from protoprobe.recordings.reader import read_values, recordings_at
from protoprobe.recordings.records import exchange_of

_DEEPEST_WRAPPING = 4


@dataclass(frozen=True, slots=True)
class Sample:
    place: str
    dialect: str
    url: str
    body: JsonObject


@dataclass(frozen=True)
class RequestFiles:
    """Files that have been read through once, and found sound."""

    paths: Sequence[Path]
    count: int
    digest: str  # Of the requests alone, however the files were saved.
    left_out: Counter[str]

    def samples(self) -> Iterator[Sample]:
        return (entry for entry in _entries(self.paths) if isinstance(entry, Sample))


def survey(paths: Sequence[Path]) -> RequestFiles:
    """Raise UsageError at the first damaged entry, so that nothing is paid for before it is found."""
    count, digest, left_out = 0, hashlib.sha256(), Counter[str]()
    files: list[Path] = []  # A folder is listed once, since the run may add to it.
    for path in paths:
        if str(path) == "-" or (path.exists() and not (path.is_file() or path.is_dir())):
            raise UsageError(f"{path}: requests are read twice, so they must be in a file, not a pipe")
        before, found = count, recordings_at(path)
        files += found
        for entry in _entries(found):
            if isinstance(entry, str):
                left_out[entry] += 1
            else:
                count += 1
                digest.update(dump_plain(entry.body))
        if count == before:
            reasons = "".join(f"; {number:,} {reason}" for reason, number in left_out.items())
            raise UsageError(f"{path}: it holds no request to send{reasons}")
    return RequestFiles(files, count, digest.hexdigest()[:16], left_out)


def _entries(files: Sequence[Path]) -> Iterator[Sample | str]:
    """Each request, or the reason for leaving it out."""
    for file in files:
        for place, value in read_values(file):
            if isinstance(value, Unusable):
                raise UsageError(f"{place}: {value}")
            is_empty = value == [] or value == {}
            entries = [] if is_empty else _unwrapped(place, value, _DEEPEST_WRAPPING)
            found = False
            for entry in entries:
                found = True
                yield entry
            if not (found or is_empty):
                raise UsageError(_not_a_request(place, value))


def _not_a_request(place: str, value: Json) -> str:
    shape = (
        f"an object with the keys {excerpt(list(value), 100)}" if type(value) is dict else excerpt(value, 40)
    )
    return (
        f'{place}: expected a request body with a list of "messages", or a recorded exchange; found {shape}'
    )


def _unwrapped(place: str, value: Json, depth: int) -> Iterator[Sample | str]:
    if type(value) is list:
        yield from _items(place, value, depth)
    if type(value) is not dict or not depth:
        return
    if _is_an_exchange(value):
        yield from _recorded(place, value)
    elif dialect := _dialect_of_body(value):
        yield Sample(place, dialect, "", value)
    else:
        for suffix, record in records_in(value):
            if record is not value:  # A HAR file or a cassette.
                yield from _recorded(place + suffix, record)
                continue
            # A batch file's `body`, a result file's `request`, or a list under any name.
            inner = (_unwrapped(place, member, depth - 1) for member in value.values())
            for entries in inner:
                if (first := next(entries, None)) is not None:
                    yield first
                    yield from entries
                    return


def _items(place: str, items: list[Json], depth: int) -> Iterator[Sample | str]:
    """A list holds requests if any of its items is one, and then every item must be."""
    stray, is_a_list_of_requests = None, False
    for number, item in enumerate(items if depth else (), 1):
        entries = list(_unwrapped(f"{place}#{number}", item, depth - 1))
        is_a_list_of_requests = is_a_list_of_requests or bool(entries)
        stray = stray or (None if entries else _not_a_request(f"{place}#{number}", item))
        if stray and is_a_list_of_requests:
            raise UsageError(stray)
        yield from entries


def _is_an_exchange(value: JsonObject) -> bool:
    return not as_object(value.get("request")).keys().isdisjoint(("url", "body"))


def _recorded(place: str, record: Json) -> Iterator[Sample | str]:
    has_address = record.get("dialect") or record["request"].get("url")
    try:
        # The response's body is of no use here, and damage to it is no reason to stop.
        asked = record | {"response": {"status": as_object(record.get("response")).get("status"), "body": ""}}
        exchange = exchange_of(asked, place, None if has_address else DEFAULT_DIALECT)
    except Unusable as error:
        if error.gap is Gap.UNREADABLE:
            raise UsageError(f"{place}: {error}") from None
        yield "in an unknown protocol" if error.gap is Gap.UNKNOWN else "not for a model"
        return
    if exchange.was_refused or type(exchange.request_body) is not dict:
        yield "refused when they were recorded"  # So a refusal now would say nothing about the provider.
    else:
        yield Sample(place, exchange.dialect, exchange.url, exchange.request_body)


def _dialect_of_body(body: JsonObject) -> str | None:
    """Chat, unless another dialect can make more of it."""
    messages = as_objects(body.get("messages"))
    for message in messages:
        if message.get("role") == "_input":  # K2-Vendor-Verifier's samples write the system role so.
            message["role"] = "system"
    if messages and any("function" in tool for tool in as_objects(body.get("tools"))):
        return DEFAULT_DIALECT
    as_chat = DIALECTS[DEFAULT_DIALECT].read_request("", body)
    readings = {DEFAULT_DIALECT: as_chat}
    # Otherwise any object with a text under `input` would pass for a request.
    if as_chat.model or any(map(as_objects, body.values())):
        readings |= {
            name: each.read_request("", body) for name, each in DIALECTS.items() if name not in readings
        }
    fullness = {name: _fullness(request) for name, request in readings.items() if request.messages}
    return max(fullness, key=fullness.__getitem__, default=None)


def _fullness(request: Request) -> int:
    texts = sum(bool(message.text) and not isinstance(message, Stray) for message in request.messages)
    return texts + sum(tool.parameters is not None for tool in request.tools)
