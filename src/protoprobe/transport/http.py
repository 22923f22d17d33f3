"""HTTP with a deadline for the whole exchange, a size limit and retries."""

import math
import random
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from functools import lru_cache
from itertools import count
from typing import cast

import httpx

from protoprobe.config.provider import Provider
from protoprobe.core.exchange import Exchange, Mishap
from protoprobe.core.jsontext import Json, dump_plain, is_json, loads
from protoprobe.dialects import dialect_named
from protoprobe.transport.body import ACCEPTED_ENCODINGS, BadBody, Download
from protoprobe.transport.credentials import Credentials, join_url
from protoprobe.transport.line import CUT_ENDS_A_READ, Line, Lines
from protoprobe.transport.retry import LONGEST_SHUT_OUT, retry_delay
from protoprobe.transport.route import Route
from protoprobe.transport.throttle import Throttle

__tracebackhide__ = True  # pytest would print these frames' variables.

CONNECT_SECONDS = 5.0
MOST_TRIES = 30
# A kept-alive connection that drops sooner than this was closed before the request got there.
STALE_SECONDS = 0.5

_OWN_HEADERS = {"accept": "*/*", "accept-encoding": ACCEPTED_ENCODINGS, "user-agent": "protoprobe"}
_UNRECORDED_HEADERS = ("set-cookie", "content-encoding", "content-length", "transfer-encoding")
_CANNOT_CONNECT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL, UnicodeError)
_STOPPED = "the run was stopped"

Recorder = Callable[[Exchange], None]
Slot = Callable[[], AbstractContextManager[object]]

_RANDOM = random.Random()  # Its own, since a test may seed the shared one.


def new_id() -> str:
    return _RANDOM.randbytes(6).hex()


class Transport:
    """Safe to share between threads. It never raises over a response: the exchange says what went wrong."""

    def __init__(self, provider: Provider, record: Recorder | None = None, slot: Slot | None = None) -> None:
        self._provider = provider
        self._credentials = credentials = Credentials(provider)
        may_use_proxy = not (provider.simulated or credentials.must_stay_local)
        self._route = Route(credentials.base_url, may_use_proxy=may_use_proxy)
        self._record = record
        self._slot: Slot = slot or nullcontext
        self._stopped = threading.Event()
        self._throttle = Throttle(provider.concurrency, self._stopped)
        self._lines = Lines(self._route.open, self._stopped)
        self._parse_url = lru_cache(64)(_url_and_host)
        # Requests lost on a kept-alive connection. Only a new connection can show them to be the cause.
        self._unheard: set[int] = set()

    def send(
        self, path: str, body: Json, *, retries: int | None = None, timeout: float = math.inf
    ) -> Exchange:
        """POST `body`, or GET when it is None. Every attempt is recorded and the last is returned."""
        provider, throttle = self._provider, self._throttle
        retries = provider.retries if retries is None else retries
        timeout = min(timeout, provider.timeout)
        retried, answers = 0, throttle.answers
        for tries in count(1):
            with throttle, self._slot():
                exchange, was_stale = self._attempt(path, body, timeout)
                if exchange.status == 429 and answers != throttle.answers:
                    retried, answers = 0, throttle.answers  # Others get through, so its turn will come.
                delay = 0.0 if was_stale else self._pace(exchange, retried, retries)
            if self._record and body is not None and exchange.mishap is not Mishap.STOPPED:
                self._record(exchange)
            if delay is None or tries == MOST_TRIES:
                break
            retried += not was_stale
            self._stopped.wait(delay)
        return exchange

    def stop(self) -> None:
        """End the requests in flight, and send no more."""
        self._stopped.set()

    def close(self) -> None:
        self.stop()
        self._lines.close()

    def _pace(self, exchange: Exchange, retried: int, retries: int) -> float | None:
        """Seconds to wait before the next try, or None. A 429 holds up the other requests too."""
        delay = retry_delay(exchange, retried, retries=retries, backoff=self._provider.backoff)
        if exchange.status == 429:
            delay = None if self._throttle.seconds_shut_out > LONGEST_SHUT_OUT else delay
            self._throttle.slow_down(delay or 0)
        elif exchange.status:
            self._throttle.speed_up()
        return delay

    def _attempt(self, path: str, body: Json, timeout: float) -> tuple[Exchange, bool]:
        """The exchange, and whether it was lost to a connection that the server had already closed."""
        exchange = Exchange(
            id=new_id(),
            dialect=self._provider.dialect,
            provider=self._provider.name,
            method="GET" if body is None else "POST",
            url=join_url(self._credentials.shown_base_url, path),
            request_headers=self._credentials.shown_headers,
            request_body=body,
        )
        if self._stopped.is_set():
            return _with_mishap(exchange, Mishap.STOPPED, _STOPPED), False
        written, started = b"" if body is None else dump_plain(body), time.monotonic()
        # A user's own request, taken from a log, may quote a key: another provider's, or this one's.
        content = self._credentials.redactor.without_foreign_keys(written)
        if (kept := self._credentials.redactor.whole(content)) != written:
            exchange.request_body = loads(kept.decode()) if is_json(kept.decode()) else None
        line = self._lines.take(started + timeout, fresh=hash(content) in self._unheard)
        try:
            self._fetch(line, path, content, exchange, timeout)
            was_reused = line.was_reused
        except KeyboardInterrupt:
            raise KeyboardInterrupt from None  # Without httpx's frames, which hold the key.
        finally:
            self._lines.give_back(line)
        seconds = time.monotonic() - started
        # A cut socket can look like a body's natural end, so the clock decides, not the exception.
        if self._stopped.is_set():
            _with_mishap(exchange, Mishap.STOPPED, _STOPPED)
        elif seconds >= timeout and exchange.mishap not in (Mishap.CONNECT, Mishap.TOO_LARGE):
            _with_mishap(
                exchange, Mishap.DEADLINE, f"no complete response within the deadline of {timeout:g} s"
            )
        exchange.seconds = round(seconds, 4)
        if self._credentials.redactor:
            self._redact(exchange)
        was_unheard = was_reused and exchange.mishap is Mishap.DROPPED and not exchange.status
        if was_unheard:
            self._unheard.add(hash(content))
        return exchange, was_unheard and seconds < STALE_SECONDS

    def _fetch(self, line: Line, path: str, content: bytes, exchange: Exchange, timeout: float) -> None:
        download, encoding = Download(), ""
        try:
            request = self._request(exchange.method, path, content, timeout)
            response = line.http.handle_request(request)
            with closing(cast(httpx.SyncByteStream, response.stream)) as chunks:
                exchange.status = response.status_code
                headers = dict(response.headers.items())
                encoding = headers.get("content-encoding", "")
                exchange.headers = {name: v for name, v in headers.items() if name not in _UNRECORDED_HEADERS}
                download.receive(chunks)
        except _CANNOT_CONNECT as error:
            place = self._credentials.shown_base_url + self._route.via
            _with_mishap(exchange, Mishap.CONNECT, f"cannot connect to {place}: {error}")
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            _with_mishap(exchange, Mishap.DROPPED, f"the connection{self._route.via} failed: {cause[:300]}")
        except BadBody as error:
            _with_mishap(exchange, error.mishap, str(error))
        try:
            download.decode(encoding)
        except BadBody as error:
            _with_mishap(exchange, exchange.mishap or error.mishap, exchange.mishap_detail or str(error))
            if error.mishap is not Mishap.TOO_LARGE:
                download.data.clear()  # A key could not be found in it.
        exchange.body, exchange.longest_silence = bytes(download.data), download.longest_silence

    def _request(self, method: str, path: str, content: bytes, timeout: float) -> httpx.Request:
        address = join_url(self._credentials.base_url, path)
        url, host = self._parse_url(address)
        headers = {"host": host} | _OWN_HEADERS | self._credentials.headers_for(method, address, content)
        if content:
            headers["content-length"] = str(len(content))
        # A timeout costs a system call for each read and write, and the watchdog keeps the deadline anyway.
        each = None if CUT_ENDS_A_READ else timeout
        timeouts = {"connect": min(timeout, CONNECT_SECONDS), "read": each, "write": each}
        extensions = {"timeout": timeouts}
        # As a stream, since httpx would take a tenth of the request's time to work those two headers out.
        return httpx.Request(
            method, url, headers=headers, stream=httpx.ByteStream(content), extensions=extensions
        )

    def _redact(self, exchange: Exchange) -> None:
        redactor, is_error = self._credentials.redactor, not exchange.succeeded
        reseal = None if exchange.body.startswith(b"{") else dialect_named(exchange.dialect).reseal
        body = redactor.body(exchange.body, is_error=is_error, in_place=bool(reseal))
        exchange.body = reseal(exchange.body, body) if reseal and body != exchange.body else body
        exchange.headers = {
            redactor.text(name): redactor.text(value, is_error=is_error)
            for name, value in exchange.headers.items()
        }
        exchange.mishap_detail = redactor.text(exchange.mishap_detail)


def _url_and_host(address: str) -> tuple[httpx.URL, str]:
    url = httpx.URL(address)
    return url, url.netloc.decode()


def _with_mishap(exchange: Exchange, mishap: Mishap, detail: str) -> Exchange:
    exchange.mishap, exchange.mishap_detail = mishap, detail
    return exchange
