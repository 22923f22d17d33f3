"""Answers from a recording. Nothing here can reach the network.

A provider may answer one request differently each time, and probes run in no fixed order. So each recorded
exchange says on whose behalf it was sent, and a replay hands it back to that same trial.
"""

import codecs
import hashlib
import json
import threading
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from contextvars import ContextVar
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from protoprobe.core.errors import UsageError
from protoprobe.core.exchange import Exchange
from protoprobe.core.jsontext import Json, JsonObject, dump_plain


class Origin(Struct, frozen=True, kw_only=True):
    """Why a request was sent. The first request of a run has no probe."""

    probe: str = ""
    sample: int = 0
    shared: bool = False  # Other probes that ask the same in the same repeat take this answer too.
    send: str = ""  # The same for all the tries of one request.


ORIGIN: ContextVar[Origin | None] = ContextVar("origin", default=None)


# The id and offset of each exchange, by `Origin.send`, in the order of the file.
_Queue = dict[str, tuple[str, int]]


def digest(value: Json) -> bytes:
    return hashlib.blake2b(dump_plain(value), digest_size=16).digest()


def read_log(path: Path) -> Iterator[tuple[int, JsonObject, Exchange]]:
    """Each line of an exchanges.jsonl: its offset, its JSON and its exchange."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    with file:
        end = 0
        for number, line in enumerate(file, 1):
            offset, end = end, end + len(line)
            try:
                record = _parsed(line)
                exchange = Exchange.from_json(record)
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
                # A run that was killed may end in half a line.
                if line.endswith(b"\n") and line.removeprefix(codecs.BOM_UTF8).strip():
                    raise UsageError(f"{path}:{number}: not a recorded exchange: {error!r}") from None
            else:
                yield offset, record, exchange


class Tape:
    """An index into one exchanges.jsonl. The exchanges themselves stay on disk."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._own: defaultdict[Hashable, _Queue] = defaultdict(dict)
        self._shared: defaultdict[Hashable, _Queue] = defaultdict(dict)
        for offset, record, exchange in read_log(path):
            try:
                origin = msgspec.convert(record.get("origin"), Origin | None)
            except msgspec.ValidationError as error:
                raise UsageError(f"{path}: the origin of exchange {exchange.id}: {error}") from None
            self._index(offset, exchange, origin)

    def answer(
        self, provider: str, origin: Origin, path: str, body: Json, among: Collection[str] | None
    ) -> Exchange | None:
        """What this trial got for the request. An answer that another probe paid for must be `among` those ids."""
        request = (provider, _last_step(path), digest(body))
        with self._lock:
            if own := self._own.get((request, origin.probe, origin.sample, origin.shared)):
                return self._read(own.pop(next(iter(own)))[1], path)
            others = self._shared.get((request, origin.sample), {}) if origin.shared else {}
            if borrowed := [offset for id, offset in others.values() if among is None or id in among]:
                return self._read(borrowed[-1], path)
            # A resumed run carries over exchanges, which belong to whoever asks.
            carried = self._own.get(request)
            return self._read(carried.pop(next(iter(carried)))[1], path) if carried else None

    def _index(self, offset: int, exchange: Exchange, origin: Origin | None) -> None:
        request = (exchange.provider, _last_step(exchange.url), digest(exchange.request_body))
        send = origin.send if origin else exchange.id
        queues = [self._own[(request, origin.probe, origin.sample, origin.shared) if origin else request]]
        if origin and origin.shared:
            queues.append(self._shared[request, origin.sample])
        for queue in queues:
            queue.pop(send, None)  # A probe only ever saw the last try of a request.
            queue[send] = (exchange.id, offset)

    def _read(self, offset: int, path: str) -> Exchange | None:
        with self._path.open("rb") as file:
            file.seek(offset)
            exchange = Exchange.from_json(_parsed(file.readline()))
        return exchange if urlsplit(exchange.url).path.endswith(urlsplit(path).path) else None


def _parsed(line: bytes) -> Json:
    try:
        return msgspec.json.decode(line)
    except ValueError:
        return json.loads(line)  # Slower, but it takes a byte order mark and lone surrogates.


def _last_step(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[2]
