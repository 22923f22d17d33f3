"""Connections that another thread can cut.

httpx's timeouts are per read, so a server that drips bytes never meets them. A watchdog shuts the socket
instead, which also ends a blocked read at once when the run is stopped.
"""

import math
import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import httpx

from protoprobe.transport.sockets import OnSocket

CUT_ENDS_A_READ = os.name == "posix"

_WATCH_SECONDS = 0.05

Connect = Callable[[OnSocket], httpx.HTTPTransport]


class Line:
    """One connection, for one request at a time: httpx's shared pool slows down under concurrency."""

    def __init__(self, connect: Connect, stopped: threading.Event) -> None:
        self.http = connect(self._adopt)
        self.deadline = math.inf
        self.is_fresh = False  # Whether the request in hand opened the connection.
        self._stopped = stopped
        self._socket: socket.socket | None = None

    @property
    def was_reused(self) -> bool:
        return self._socket is not None and not self.is_fresh

    def cut(self) -> None:
        if self._socket:
            with suppress(OSError):
                # A TLS socket's own method drops the encryption first, under a thread that may be writing.
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)

    def _adopt(self, opened: socket.socket) -> None:
        self._socket, self.is_fresh = opened, True
        if self._stopped.is_set():  # The watchdog has left by now.
            self.cut()


class Lines:
    """As many lines as there have been requests at one time."""

    def __init__(self, connect: Connect, stopped: threading.Event) -> None:
        self._connect, self._stopped = connect, stopped
        self._all: list[Line] = []
        self._idle: list[Line] = []
        self._lock = threading.Lock()
        threading.Thread(target=self._watch, daemon=True).start()

    def take(self, deadline: float, *, fresh: bool = False) -> Line:
        with self._lock:
            if not self._idle:
                self._idle.append(Line(self._connect, self._stopped))
                self._all.append(self._idle[0])
            line = self._idle.pop()
            line.deadline, line.is_fresh = deadline, False
        if fresh:
            line.http.close()  # It connects again when it is next used.
        return line

    def give_back(self, line: Line) -> None:
        with self._lock:
            line.deadline = math.inf
            self._idle.append(line)

    def close(self) -> None:
        for line in self._all:
            line.cut()
            line.http.close()

    def _watch(self) -> None:
        """Cut each line that outlives its deadline, and every line once the run is stopped."""
        while not self._stopped.wait(_WATCH_SECONDS):
            with self._lock:
                now = time.monotonic()
                for line in self._all:
                    if line.deadline <= now:
                        line.cut()
        for line in self._all:
            line.cut()
