"""httpcore's sockets, with three system calls for a request where it makes eight.

Each call hands the interpreter to another thread, which is much of what a fast request costs.
"""

import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpcore

__tracebackhide__ = True  # pytest would print these frames' variables.

OnSocket = Callable[[socket.socket], None]


class Backend(httpcore.SyncBackend):
    """Tells `on_socket` of each socket that it opens, or wraps in TLS."""

    def __init__(self, on_socket: OnSocket) -> None:
        self._on_socket = on_socket

    def connect_tcp(self, *arguments: Any, **options: Any) -> httpcore.NetworkStream:
        return _Stream(super().connect_tcp(*arguments, **options), self._on_socket)


class _Stream(httpcore.NetworkStream):
    """Holds what is written until an answer is wanted, so that headers and body leave together."""

    def __init__(self, stream: httpcore.NetworkStream, on_socket: OnSocket) -> None:
        self._stream, self._on_socket = stream, on_socket
        self._socket: socket.socket = stream.get_extra_info("socket")
        self._unsent: list[bytes] = []
        self._has_just_read = False
        on_socket(self._socket)

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._unsent.append(buffer)

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        request, self._unsent, self._has_just_read = b"".join(self._unsent), [], True
        try:
            if self._socket.gettimeout() != timeout:
                self._socket.settimeout(timeout)
            if request:
                # A server may refuse a request, and hang up, before it has all of it.
                with suppress(OSError):
                    self._socket.sendall(request)
            return self._socket.recv(max_bytes)
        except OSError as error:
            raise httpcore.ReadError(error) from error

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        secure = self._stream.start_tls(ssl_context, server_hostname, timeout)
        # Inside an HTTPS proxy's own TLS, the socket does not speak the inner one.
        return secure if isinstance(self._socket, ssl.SSLSocket) else _Stream(secure, self._on_socket)

    def get_extra_info(self, info: str) -> Any:
        # httpcore asks whether the server has hung up after each response, and again before the next request.
        if info == "is_readable" and self._has_just_read:
            self._has_just_read = False
            return False
        return self._stream.get_extra_info(info)

    def close(self) -> None:
        self._stream.close()
