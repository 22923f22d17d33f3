"""What all the probes of one provider share."""

import copy
import math
import threading
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self

from msgspec.structs import replace

from protoprobe.agent.client import encode
from protoprobe.config.provider import Provider
from protoprobe.core.exchange import Exchange, Mishap
from protoprobe.core.jsontext import Json
from protoprobe.core.reading import Reading
from protoprobe.core.request import Request
from protoprobe.probing import preflight
from protoprobe.probing.outcomes import Unreachable
from protoprobe.probing.recording import Recording
from protoprobe.rules import judge
from protoprobe.runs.folder import CannotWrite
from protoprobe.transport.credentials import CredentialsError
from protoprobe.transport.http import Recorder, Slot, Transport, new_id
from protoprobe.transport.replay import ORIGIN, Origin, digest

# After this many failed health checks in a row, the remaining probes are not sent.
OUTAGE_AFTER = 3
# Answers kept for sharing. One that has dropped out is asked for again.
KEPT_ANSWERS = 512
STOPPED = "the run was stopped"


@dataclass
class _State:
    provider: Provider
    is_settled: bool
    outage: str | None = None
    failed_checks: int = 0
    stopped: threading.Event = field(default_factory=threading.Event)


@dataclass
class _Answer:
    lock: threading.Lock = field(default_factory=threading.Lock)
    seen: Reading | None = None


class Endpoint:
    """Given a `recording`, it has no transport at all."""

    def __init__(
        self,
        provider: Provider,
        record: Recorder,
        slot: Slot | None = None,
        *,
        is_settled: bool = False,
        recording: Recording | None = None,
    ) -> None:
        self.recording = recording
        self._state = _State(provider, is_settled)
        self._origin = Origin()
        self._opening, self._sharing = threading.Lock(), threading.Lock()
        self._answer_for = lru_cache(KEPT_ANSWERS)(lambda key: _Answer())
        self._transport: Transport | None = None
        try:
            self._transport = None if recording else Transport(provider, record, slot)
        except CredentialsError as error:
            self.outage = str(error)

    @property
    def provider(self) -> Provider:
        return self._state.provider

    @property
    def outage(self) -> str | None:
        return self._state.outage

    @outage.setter
    def outage(self, cause: str | None) -> None:
        self._state.outage = cause

    def on_behalf_of(self, probe: str, sample: int) -> Self:
        """The same endpoint, whose exchanges are recorded as that trial's."""
        view = copy.copy(self)
        view._origin = Origin(probe=probe, sample=sample)
        return view

    def open(self) -> None:
        """Send the first request, once. A failure is kept in `outage`."""
        state = self._state
        with self._opening:
            if self._transport and not state.is_settled:
                state.is_settled = True
                try:
                    state.provider = preflight.settle(state.provider, _FirstRequests(self))
                except Unreachable as error:
                    self.outage = str(error)

    def post(self, path: str, body: Json, *, retries: int | None = None) -> Exchange:
        """Send a body as it is. Raises Unreachable when nothing can be sent."""
        self.open()
        return self._post(self._origin, path, body, retries)

    def send(self, request: Request, *, retries: int | None = None) -> Reading:
        return judge(self.post(*encode(self.provider, request), retries=retries))

    def share(self, request: Request, sample: int) -> Reading:
        """Like `send`, but probes that need the same answer, as a control for instance, pay for it once."""
        path, body = encode(self.provider, request)
        origin = replace(self._origin, sample=sample, shared=True)
        with self._sharing:
            # A recording knows which answer each probe got.
            answer = _Answer() if self.recording else self._answer_for(digest([sample, path, body]))
        with answer.lock:
            seen = answer.seen or judge(self._post(origin, path, body))
            if seen.answered:
                answer.seen = seen
            return seen

    def check_health(self) -> None:
        """Raise Unreachable unless a plain request works right now."""
        # More patient than a probe: a server that has crashed may be on its way back.
        seen = self.send(preflight.greeting(self.provider), retries=2 * self.provider.retries)
        state = self._state
        if seen.answered:
            state.failed_checks = 0
            return
        cause = preflight.explain(seen, self.provider)
        state.failed_checks += 1
        is_live = not self.recording and seen.exchange.mishap is not Mishap.STOPPED
        if state.failed_checks >= OUTAGE_AFTER and is_live:
            self.outage = f"stopped answering during the run: {cause}"
        raise Unreachable(cause)

    def pause(self, seconds: float) -> None:
        """Wait before a retry, unless this is a replay or the run is stopped."""
        self._state.stopped.wait(0 if self.recording else seconds)

    def stop(self) -> None:
        self._state.stopped.set()
        if self._transport:
            self._transport.stop()

    def close(self) -> None:
        if self._transport:
            self._transport.close()

    def _post(
        self, origin: Origin, path: str, body: Json, retries: int | None = None, timeout: float = math.inf
    ) -> Exchange:
        if self.outage or self._state.stopped.is_set():
            raise Unreachable(self.outage or STOPPED)
        if self.recording:
            return self.recording.answer(self.provider.name, origin, path, body)
        assert self._transport
        token = ORIGIN.set(replace(origin, send=new_id()))
        try:
            return self._transport.send(path, body, retries=retries, timeout=timeout)
        except CannotWrite as error:
            self.outage = str(error)  # An answer that cannot be kept is not worth paying for.
            raise Unreachable(self.outage) from None
        finally:
            ORIGIN.reset(token)


@dataclass
class _FirstRequests:
    endpoint: Endpoint

    def send(
        self, path: str, body: Json, *, retries: int | None = None, timeout: float = math.inf
    ) -> Exchange:
        return self.endpoint._post(Origin(), path, body, retries, timeout)
