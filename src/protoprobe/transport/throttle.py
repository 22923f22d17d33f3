"""Slowing down for a provider that says 429: everyone pauses, then fewer go at a time."""

import threading
import time

_POLL_SECONDS = 0.05


class Throttle:
    """Hold it for the length of a request. Each 429 halves the room, and answers slowly win it back."""

    def __init__(self, most: int, stopped: threading.Event) -> None:
        self.answers = 0
        self._most, self._room = most, float(most)
        self._in_flight = 0
        self._resume_at = 0.0
        self._limited_since: float | None = None
        self._stopped = stopped
        self._changed = threading.Condition()

    def __enter__(self) -> None:
        with self._changed:
            while not self._stopped.is_set():
                pause = self._resume_at - time.monotonic()
                if pause <= 0 and self._in_flight < int(self._room):
                    break
                self._changed.wait(pause if 0 < pause < _POLL_SECONDS else _POLL_SECONDS)
            self._in_flight += 1

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._in_flight -= 1
            self._changed.notify()

    def speed_up(self) -> None:
        with self._changed:
            self.answers += 1
            self._limited_since = None
            self._room = min(self._room + 1 / self._room, self._most)

    def slow_down(self, pause: float) -> None:
        with self._changed:
            now = time.monotonic()
            self._limited_since = self._limited_since or now
            self._room = max(self._room / 2, 1)
            self._resume_at = max(self._resume_at, now + pause)

    @property
    def seconds_shut_out(self) -> float:
        """How long the provider has said nothing but 429."""
        since = self._limited_since
        return time.monotonic() - since if since else 0
