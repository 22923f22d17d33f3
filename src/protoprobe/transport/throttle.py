"""Slowing down for a provider that says 429: everyone pauses, then fewer go at a time."""

import threading
import time
from collections import deque

_POLL_SECONDS = 0.05


class Throttle:
    """Hold it for the length of a request. Each 429 halves the room, and answers slowly win it back.

    First come, first served: a probe that was passed over would hold up every result after its own.
    """

    def __init__(self, most: int, stopped: threading.Event) -> None:
        self.answers = 0
        self._most, self._room = most, float(most)
        self._in_flight = 0
        self._queue: deque[threading.Condition] = deque()
        self._resume_at = 0.0
        self._limited_since: float | None = None
        self._stopped = stopped
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        with self._lock:
            if self._queue or not self._has_room():
                self._wait_in_line()
            self._in_flight += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._in_flight -= 1
            self._call_the_next()

    def _has_room(self) -> bool:
        return self._in_flight < int(self._room) and self._resume_at <= time.monotonic()

    def _wait_in_line(self) -> None:
        self._queue.append(turn := threading.Condition(self._lock))
        try:
            while not (self._stopped.is_set() or (self._queue[0] is turn and self._has_room())):
                # Only the first in line watches for the end of a pause or of the run.
                turn.wait(_POLL_SECONDS if self._queue[0] is turn else None)
        finally:
            self._queue.remove(turn)
            self._call_the_next()

    def _call_the_next(self) -> None:
        if self._queue:
            self._queue[0].notify()

    def speed_up(self) -> None:
        with self._lock:
            self.answers += 1
            self._limited_since = None
            self._room = min(self._room + 1 / self._room, self._most)

    def slow_down(self, pause: float) -> None:
        with self._lock:
            now = time.monotonic()
            self._limited_since = self._limited_since or now
            self._room = max(self._room / 2, 1)
            self._resume_at = max(self._resume_at, now + pause)

    @property
    def seconds_shut_out(self) -> float:
        """How long the provider has said nothing but 429."""
        since = self._limited_since
        return time.monotonic() - since if since else 0
