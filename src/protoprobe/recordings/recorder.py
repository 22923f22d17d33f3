"""Recording an application's own httpx traffic."""

import gzip
import logging
import os
import secrets
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from protoprobe.core.errors import UsageError
from protoprobe.core.exchange import Mishap
from protoprobe.core.jsontext import JsonObject, dump_bytes
from protoprobe.dialects import DIALECTS, dialect_named, dialect_of
from protoprobe.recordings.bodies import LARGEST_BODY, inflate
from protoprobe.recordings.entries import Gap, Unusable
from protoprobe.recordings.records import exchange_of

Client = TypeVar("Client")

_log = logging.getLogger("protoprobe")


def record(
    client: Client, path: str | os.PathLike[str], *, provider: str | None = None, dialect: str | None = None
) -> Client:
    """Append each call to a model that `client` makes to the JSON Lines file at `path`, and return `client`.

    `client` is a Client or an AsyncClient of httpx or httpx2. `provider` names it in place of the host. With
    `dialect`, a call to a URL that gives no dialect is recorded too. A failure to record is logged, not raised.
    """
    httpx, file = _library_of(client), Path(path).expanduser().absolute()
    if dialect:
        dialect_named(dialect)

    def tap(response: Any) -> None:
        with _harmlessly(file):
            request = response.request
            if request.method == "POST" and (dialect or dialect_of(str(request.url))):
                _Recording(response, httpx, file, provider, dialect).start()

    async def tap_async(response: Any) -> None:
        tap(response)

    hook: Callable[[Any], object] = tap_async if isinstance(client, httpx.AsyncClient) else tap
    # First, since the application's own hooks may read the body or raise.
    client.event_hooks["response"].insert(0, hook)  # type: ignore[attr-defined]
    return client


def _library_of(client: object) -> ModuleType:
    for library in filter(None, map(sys.modules.get, ("httpx", "httpx2"))):
        if isinstance(client, (library.Client, library.AsyncClient)):
            return library
    raise UsageError(
        f"record() takes an httpx client, not {type(client).__name__}; "
        "give an SDK one, as in OpenAI(http_client=record(openai.DefaultHttpxClient(), PATH))"
    )


@contextmanager
def _harmlessly(file: Path) -> Iterator[None]:
    try:
        yield
    except Unusable as error:
        if error.gap is Gap.UNREADABLE:
            _log.warning("protoprobe could not record an exchange in %s: %s", file, error)
    except Exception as error:  # Its message could quote a key.
        cause = getattr(error, "strerror", None) or type(error).__name__
        _log.warning("protoprobe could not record an exchange in %s: %s", file, cause)


class _Recording:
    """One response on its way to the application. It is written once, when it ends in any way."""

    def __init__(
        self, response: Any, httpx: ModuleType, file: Path, provider: str | None, dialect: str | None
    ) -> None:
        self._response, self._httpx, self._file = response, httpx, file
        self._provider, self._dialect = provider, dialect
        self._body = bytearray()

    def start(self) -> None:
        if self._response.is_closed:  # A mock or a cache hands over the whole body, already decoded.
            self._write(self._response.content, None, "")
        else:
            self._response.stream = _tee_class(self._httpx)(self._response.stream, self)

    def add(self, chunk: bytes) -> None:
        if self._response is not None:
            self._body += chunk
        if len(self._body) > LARGEST_BODY:
            self._body.clear()
            self.end(Mishap.TOO_LARGE, f"the body is larger than {LARGEST_BODY >> 20} MiB")

    def fail(self, error: BaseException) -> None:
        if isinstance(error, Exception):
            mishap = Mishap.DEADLINE if isinstance(error, self._httpx.TimeoutException) else Mishap.DROPPED
            self.end(mishap, f"the connection failed: {type(error).__name__}")
        else:
            self.stop()

    def stop(self) -> None:
        self.end(Mishap.STOPPED, "the application closed the response before its end")

    def end(self, mishap: Mishap | None = None, detail: str = "") -> None:
        if self._response is None:
            return
        with _harmlessly(self._file):
            pieces, encoding = [], self._response.headers.get("content-encoding", "")
            try:
                for piece in inflate(bytes(self._body), encoding, self._httpx):
                    pieces.append(piece)
            except self._httpx.DecodingError:
                mishap, detail = mishap or Mishap.DROPPED, detail or "the body cannot be decompressed"
            self._write(b"".join(pieces), mishap, detail)
        self._response, self._body = None, bytearray()

    def _write(self, body: bytes, mishap: Mishap | None, detail: str) -> None:
        headers = dict(self._response.headers)
        headers.pop("content-encoding", None)
        response = {"status": self._response.status_code, "headers": headers, "body": body}
        record = {"provider": self._provider, "request": self._request(), "response": response}
        response |= {"mishap": mishap and mishap.value, "mishap_detail": detail}
        exchange = exchange_of(record, secrets.token_hex(6), self._dialect)
        # The openai SDK hangs up at the end marker, a moment before the body's own end.
        dialect = DIALECTS[exchange.dialect]
        if mishap is Mishap.STOPPED and not dialect.traits.stream_is_binary:
            exchange.mishap = mishap if dialect.read_body(exchange).done_at is None else None
        _append(self._file, dump_bytes(exchange.to_json()) + b"\n")

    def _request(self) -> JsonObject:
        request = self._response.request
        sent = {"method": request.method, "url": str(request.url), "headers": dict(request.headers)}
        with suppress(self._httpx.RequestNotRead):  # An upload from an iterator is gone by now.
            sent["body"] = request.content
        return sent


def _append(file: Path, line: bytes) -> None:
    """One write, so that threads and processes can share the file. Prompts are private, so the file is too."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with open(file, "ab", buffering=0, opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
        log.write(gzip.compress(line) if file.suffix == ".gz" else line)


@cache
def _tee_class(httpx: ModuleType) -> type:
    """httpx and httpx2 each insist on their own base classes."""
    return type("RecordedStream", (_Tee, httpx.SyncByteStream, httpx.AsyncByteStream), {})


class _Tee:
    def __init__(self, stream: Any, recording: _Recording) -> None:
        self._stream, self._recording = stream, recording

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_stream"), name)  # httpx2 keeps `elapsed` there.

    def __iter__(self) -> Iterator[bytes]:
        try:
            for chunk in self._stream:
                self._recording.add(chunk)
                yield chunk
        except BaseException as error:
            self._recording.fail(error)
            raise
        self._recording.end()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            async for chunk in self._stream:
                self._recording.add(chunk)
                yield chunk
        except BaseException as error:
            self._recording.fail(error)
            raise
        self._recording.end()

    def close(self) -> None:
        self._recording.stop()
        self._stream.close()

    async def aclose(self) -> None:
        self._recording.stop()
        await self._stream.aclose()
