"""Sending a file of requests, as many at a time as the provider takes."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from protoprobe.core.errors import Inexpressible, UsageError
from protoprobe.core.exchange import Mishap
from protoprobe.core.reading import Reading
from protoprobe.core.rule import On
from protoprobe.probing.asking import looks_like_a_crash
from protoprobe.probing.endpoint import Endpoint
from protoprobe.probing.outcomes import Unreachable
from protoprobe.rules import apply_rules, judge
from protoprobe.workload.affinity import take_turns_on_one_core
from protoprobe.workload.conversion import Converter, Outgoing
from protoprobe.workload.resuming import EarlierAnswers
from protoprobe.workload.samples import RequestFiles, Sample
from protoprobe.workload.tally import Tally

PROGRESS_SECONDS = 5


class Sender:
    def __init__(self, endpoint: Endpoint, files: RequestFiles, earlier: EarlierAnswers | None) -> None:
        self.tally = Tally(files.count)
        self._endpoint = endpoint
        self._earlier = earlier
        self._converter = Converter(endpoint.provider)
        self._samples = enumerate(files.samples())
        self._lock, self._confirming = threading.Lock(), threading.Lock()
        self._confirmed: set[int] = set()
        self._is_over = False

    def send_all(self, show_progress: Callable[[Tally], None]) -> None:
        """Raises Unreachable when sending has to stop early. The tally holds what was done until then."""
        threads = min(self._endpoint.provider.concurrency, self.tally.total)
        pool = ThreadPoolExecutor(threads, "protoprobe-requests", take_turns_on_one_core)
        workers = [pool.submit(self._work) for _ in range(threads)]
        try:
            while wait(workers, PROGRESS_SECONDS).not_done:
                show_progress(self.tally)
        finally:
            self._is_over = True
            pool.shutdown(wait=False)
        try:
            for worker in workers:
                worker.result()
        except UsageError as error:
            raise Unreachable(f"the file changed during the run: {error}") from None

    def _work(self) -> None:
        try:
            while not self._is_over:
                with self._lock:
                    position, sample = next(self._samples, (self.tally.total, None))
                if sample is None or position >= self.tally.total:  # A live log may have grown.
                    return
                self._send(position, sample)
        except BaseException:
            self._is_over = True
            raise

    def _send(self, position: int, sample: Sample) -> None:
        try:
            outgoing = self._converter.outgoing(sample)
        except Inexpressible as error:
            self.tally.leave_out(position, str(error))
            return
        earlier = self._earlier and self._earlier.take(outgoing.path, outgoing.body)
        seen = judge(earlier) if earlier else self._ask(outgoing)
        self.tally.add(position, sample.place, seen, outgoing.dropped, resumed=earlier is not None)

    def _ask(self, outgoing: Outgoing) -> Reading:
        seen = self._post(outgoing)
        exchange = seen.exchange
        if exchange.succeeded_in_full:
            return seen
        if exchange.was_refused:
            self._confirm(seen.problem)
            return seen
        try:
            self._endpoint.check_health()
        except Unreachable:
            return seen  # After a few of these the endpoint gives up, and the next request ends the run.
        # Once more after the health check, in case an outage ended just before it.
        if looks_like_a_crash(seen) and looks_like_a_crash(seen := self._post(outgoing, retries=0)):
            seen.reply.findings += apply_rules(seen, On.SINGLED_OUT)
        return seen

    def _confirm(self, refusal: str) -> None:
        """Raise Unreachable if a plain request is refused too, as when a model is withdrawn or credit runs out."""
        with self._confirming:
            if hash(refusal) not in self._confirmed:
                self._endpoint.check_health()
                self._confirmed.add(hash(refusal))

    def _post(self, outgoing: Outgoing, retries: int | None = None) -> Reading:
        exchange = self._endpoint.post(outgoing.path, outgoing.body, retries=retries)
        if exchange.mishap is Mishap.STOPPED:
            raise Unreachable(exchange.mishap_detail)
        return judge(exchange)
