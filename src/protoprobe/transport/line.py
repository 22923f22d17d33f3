"""One thread's connection, which another thread can cut.

httpx's timeouts are per read, so a server that drips bytes never meets them. A watchdog shuts the socket
instead, which also ends a blocked read at once when the run is stopped.
"""

import math
import socket
import threading
import time
from contextlib import suppress
from typing import Any

import httpx

_CONNECTED = ("connect_tcp.complete", "start_tls.complete")
_WATCH_SECONDS = 0.05


class Line:
    def __init__(self, client: httpx.Client) -> None:
        self.client = client
        self.deadline = math.inf
        self._socket: socket.socket | None = None

    def trace(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith(_CONNECTED):
            self._socket = info["return_value"].get_extra_info("socket")

    def cut(self) -> None:
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)


def watch(lines: list[Line], stopped: threading.Event) -> None:
    """Cut each line that outlives its deadline, and every line once `stopped` is set."""
    while not stopped.wait(_WATCH_SECONDS):
        now = time.monotonic()
        for line in lines:
            if line.deadline <= now:
                line.cut()
    for line in lines:
        line.cut()
