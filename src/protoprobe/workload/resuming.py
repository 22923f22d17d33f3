"""Taking up the answers of runs that were cut short. Their exchanges are the only record that is needed."""

import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

from protoprobe.config.provider import Provider
from protoprobe.core.errors import UsageError
from protoprobe.core.exchange import Exchange
from protoprobe.core.findings import Verdict
from protoprobe.core.jsontext import Json, loads
from protoprobe.runs.folder import EXCHANGES, RUN, ExchangeLog, load_run
from protoprobe.runs.workload import REQUESTS_AREA
from protoprobe.transport.credentials import Credentials, join_url
from protoprobe.transport.replay import digest, read_log


def unfinished_runs(folder: Path, provider: str) -> Iterator[Path]:
    """The runs that `folder` held before this one, from the latest back to one that was finished."""
    records = sorted(folder.glob(f"earlier/*/{RUN}"), key=lambda path: path.stat().st_mtime_ns, reverse=True)
    for record in records:
        try:
            run = load_run(record)
        except UsageError:
            return
        has_outage = any(each.name == provider and each.outage for each in run.providers)
        results = (result for result in run.results_of(provider) if result.area == REQUESTS_AREA)
        was_cut_off = any(Verdict.UNREACHABLE in result.tally for result in results)
        if not (run.partial or has_outage or was_cut_off):
            return
        if record.with_name(EXCHANGES).is_file():
            yield record.parent


class EarlierAnswers:
    """An index into earlier logs. Each answer is given out once, and is copied into the new run's log."""

    def __init__(self, folder: Path, provider: Provider) -> None:
        self._provider = provider
        self._base_url = Credentials(provider).shown_base_url
        self._logs = [run / EXCHANGES for run in unfinished_runs(folder, provider.name)]
        self._folder = folder
        self._lock = threading.Lock()
        self._places: dict[bytes, list[tuple[int, int]]] = {}
        known: set[str] = set()  # A run that resumed another holds copies of its exchanges.
        for number, log in enumerate(self._logs):
            for offset, exchange in _finished_exchanges(log):
                if exchange.provider == provider.name and exchange.id not in known:
                    known.add(exchange.id)
                    key = self._key(exchange.url, exchange.request_body)
                    self._places.setdefault(key, []).append((number, offset))

    def take(self, path: str, body: Json) -> Exchange | None:
        if not self._places:
            return None
        key = self._key(join_url(self._base_url, path), body)
        with self._lock:
            if not self._places.get(key):
                return None
            number, offset = self._places[key].pop()
        with self._logs[number].open("rb") as file:
            file.seek(offset)
            exchange = Exchange.from_json(loads(file.readline().decode()))
        with closing(ExchangeLog(self._folder)) as log:
            log.append(exchange)
        return exchange

    def _key(self, url: str, body: Json) -> bytes:
        # The simulated provider has a new port in every run.
        address = urlsplit(url).path if self._provider.simulated else url
        return digest([address, body])


def _finished_exchanges(log: Path) -> Iterator[tuple[int, Exchange]]:
    with suppress(UsageError):  # What lies beyond damage is sent again.
        for offset, _, exchange in read_log(log):
            # Not refusals, which may have been the outage that ended the run.
            if exchange.succeeded_in_full:
                yield offset, exchange
