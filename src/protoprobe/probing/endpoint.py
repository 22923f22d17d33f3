"""What all the probes of one provider share."""

import threading
from collections import defaultdict
from collections.abc import Hashable

from protoprobe.agent.client import encode
from protoprobe.config.provider import Provider
from protoprobe.core.exchange import Mishap
from protoprobe.core.jsontext import dumps
from protoprobe.core.reading import Reading
from protoprobe.core.request import Request
from protoprobe.probing import preflight
from protoprobe.probing.outcomes import Unreachable
from protoprobe.rules import judge
from protoprobe.transport.credentials import CredentialsError
from protoprobe.transport.http import Recorder, Slot, Transport

# After this many failed health checks in a row, the remaining probes are not sent.
OUTAGE_AFTER = 3


class Endpoint:
    def __init__(
        self, provider: Provider, record: Recorder, slot: Slot | None = None, *, is_settled: bool = False
    ) -> None:
        self.provider = provider
        self.outage: str | None = None
        self._is_settled = is_settled
        self._failed_checks = 0
        self._lock = threading.Lock()
        self._locks: defaultdict[Hashable, threading.Lock] = defaultdict(threading.Lock)
        self._answers: dict[Hashable, Reading] = {}
        self._transport: Transport | None = None
        try:
            self._transport = Transport(provider, record, slot)
        except CredentialsError as error:
            self.outage = str(error)

    def open(self) -> None:
        """Send the first request, once. A failure is kept in `outage`."""
        with self._lock:
            if self._transport and not self._is_settled:
                self._is_settled = True
                try:
                    self.provider = preflight.settle(self.provider, self._transport)
                except Unreachable as error:
                    self.outage = str(error)

    def send(self, request: Request, *, retries: int | None = None) -> Reading:
        if self.outage or not self._transport:
            raise Unreachable(self.outage)
        return judge(self._transport.send(*encode(self.provider, request), retries=retries))

    def share(self, request: Request, sample: int) -> Reading:
        """Like `send`, but probes that need the same answer, as a control for instance, pay for it once."""
        key = (sample, dumps(encode(self.provider, request)))
        with self._lock:
            lock = self._locks[key]
        with lock:
            if key in self._answers:
                return self._answers[key]
            seen = self.send(request)
            if seen.answered:
                self._answers[key] = seen
            return seen

    def check_health(self) -> None:
        """Raise Unreachable unless a plain request works right now."""
        seen = self.send(preflight.greeting(self.provider), retries=0)
        if seen.answered:
            self._failed_checks = 0
            return
        cause = preflight.explain(seen, self.provider)
        self._failed_checks += 1
        if self._failed_checks >= OUTAGE_AFTER and seen.exchange.mishap is not Mishap.STOPPED:
            self.outage = f"stopped answering during the run: {cause}"
        raise Unreachable(cause)

    def stop(self) -> None:
        if self._transport:
            self._transport.stop()

    def close(self) -> None:
        if self._transport:
            self._transport.close()
