"""HTTP with a deadline for the whole exchange, a size limit and retries."""

import math
import secrets
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from itertools import count

import httpx

from protoprobe.config.provider import Provider
from protoprobe.core.exchange import Exchange, Mishap
from protoprobe.core.jsontext import Json, dump_bytes
from protoprobe.transport.credentials import Credentials, join_url
from protoprobe.transport.line import Line, watch
from protoprobe.transport.retry import retry_delay

LARGEST_BODY = 16 * 2**20
CONNECT_SECONDS = 5.0

_UNRECORDED_HEADERS = ("set-cookie", "content-encoding", "content-length", "transfer-encoding")

Recorder = Callable[[Exchange], None]
Slot = Callable[[], AbstractContextManager[object]]


class Transport:
    """Safe to share between threads. It never raises over a response: the exchange says what went wrong."""

    def __init__(self, provider: Provider, record: Recorder | None = None, slot: Slot | None = None) -> None:
        self._provider = provider
        self._credentials = Credentials(provider)
        self._record = record
        semaphore = threading.Semaphore(provider.concurrency)
        self._slot = slot or (lambda: semaphore)
        self._resume_at = 0.0
        self._stopped = threading.Event()
        self._local = threading.local()
        self._lines: list[Line] = []
        # Loading the CA bundle takes longer than a local request, and plain HTTP has no use for it.
        is_secure = self._credentials.base_url.startswith("https")
        self._tls = httpx.create_ssl_context() if is_secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        threading.Thread(target=watch, args=(self._lines, self._stopped), daemon=True).start()

    def send(
        self, path: str, body: Json, *, retries: int | None = None, timeout: float = math.inf
    ) -> Exchange:
        """POST `body`, or GET when it is None. Every attempt is recorded and the last is returned."""
        provider = self._provider
        retries = provider.retries if retries is None else retries
        for retried in count():
            with self._slot():
                self._stopped.wait(self._resume_at - time.monotonic())
                exchange = self._attempt(path, body, min(timeout, provider.timeout))
                delay = retry_delay(exchange, retried, retries=retries, backoff=provider.backoff)
                if delay and exchange.status == 429:
                    self._resume_at = max(
                        self._resume_at, time.monotonic() + delay
                    )  # Every thread slows down.
            if self._record and body is not None and exchange.mishap is not Mishap.STOPPED:
                self._record(exchange)
            if delay is None:
                break
            self._stopped.wait(delay)
        return exchange

    def stop(self) -> None:
        """End the requests in flight, and send no more."""
        self._stopped.set()

    def close(self) -> None:
        self.stop()
        for line in self._lines:
            line.cut()
            line.client.close()

    def _attempt(self, path: str, body: Json, timeout: float) -> Exchange:
        credentials = self._credentials
        exchange = Exchange(
            id=secrets.token_hex(6),
            dialect=self._provider.dialect,
            provider=self._provider.name,
            method="GET" if body is None else "POST",
            url=join_url(credentials.shown_base_url, path),
            request_headers=credentials.shown_headers,
            request_body=body,
        )
        if self._stopped.is_set():
            return _with_mishap(exchange, Mishap.STOPPED, "the run was stopped")
        line, chunks, started = self._line(), list[bytes](), time.monotonic()
        line.deadline = started + timeout
        try:
            self._fetch(line, join_url(credentials.base_url, path), exchange, chunks, timeout)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL) as error:
            _with_mishap(exchange, Mishap.CONNECT, f"cannot connect to {credentials.shown_base_url}: {error}")
        except httpx.HTTPError as error:
            _with_mishap(exchange, Mishap.DROPPED, f"the connection failed: {error or type(error).__name__}")
        finally:
            line.deadline = math.inf
        seconds = time.monotonic() - started
        # A cut socket can look like a body's natural end, so the clock decides, not the exception.
        if self._stopped.is_set():
            _with_mishap(exchange, Mishap.STOPPED, "the run was stopped")
        elif seconds >= timeout and exchange.mishap is not Mishap.CONNECT:
            _with_mishap(
                exchange, Mishap.DEADLINE, f"no complete response within the deadline of {timeout:g} s"
            )
        exchange.seconds = round(seconds, 4)
        exchange.body = credentials.redact_bytes(b"".join(chunks))
        exchange.mishap_detail = credentials.redact(exchange.mishap_detail)
        return exchange

    def _fetch(self, line: Line, url: str, exchange: Exchange, chunks: list[bytes], timeout: float) -> None:
        content = None if exchange.request_body is None else dump_bytes(exchange.request_body)
        with line.client.stream(
            exchange.method,
            url,
            headers=self._credentials.headers_for(exchange.method, url, content or b""),
            content=content,
            timeout=httpx.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS)),
            extensions={"trace": line.trace},
        ) as response:
            exchange.status = response.status_code
            exchange.headers = {
                name: self._credentials.redact(value)
                for name, value in response.headers.items()
                if name not in _UNRECORDED_HEADERS
            }
            size, heard_at = 0, None
            for chunk in response.iter_bytes():
                now = time.monotonic()
                exchange.longest_silence = max(
                    exchange.longest_silence or 0, round(now - (heard_at or now), 3)
                )
                size, heard_at = size + len(chunk), now
                if size > LARGEST_BODY:
                    del chunks[1:]
                    _with_mishap(
                        exchange, Mishap.TOO_LARGE, f"the body is larger than {LARGEST_BODY >> 20} MiB"
                    )
                    return
                chunks.append(chunk)

    def _line(self) -> Line:
        # A client for each thread: httpx's shared pool slows down under concurrency.
        line: Line | None = getattr(self._local, "line", None)
        if line is None:
            client = httpx.Client(verify=self._tls, trust_env=not self._provider.simulated)
            line = self._local.line = Line(client)
            self._lines.append(line)
        return line


def _with_mishap(exchange: Exchange, mishap: Mishap, detail: str) -> Exchange:
    exchange.mishap, exchange.mishap_detail = mishap, detail
    return exchange
