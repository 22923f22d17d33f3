"""Which exchanges go into the page. The log is read once, and never held whole."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from protoprobe.core.exchange import Exchange
from protoprobe.core.findings import Verdict
from protoprobe.core.jsontext import dump_bytes
from protoprobe.report.html.cells import Cell, Cells
from protoprobe.report.html.records import cell_record, exchange_record
from protoprobe.runs.model import Result

MAX_HELD_BYTES = 40_000_000
MAX_EXCHANGES = 12_000
MAX_PER_CELL = 24


@dataclass(slots=True)
class Wanted:
    rank: int
    # In a cell that is not a clean pass, and so worth the time to take apart.
    is_telling: bool
    events: set[int] = field(default_factory=set)  # Those that findings point at.

    @property
    def key(self) -> str:
        return f"e{self.rank}"


class Evidence:
    def __init__(self, results: list[Result], cells: Cells, exchanges: Iterable[Exchange]) -> None:
        self.recorded = 0
        self.referred_to = 0  # Not all are: the request that opens a run belongs to no probe.
        self.seconds: dict[str, list[float]] = defaultdict(list)  # Of each provider's successful exchanges.
        self._cells = cells
        self._wanted = _rank(list(cells.values()))
        self._held: list[tuple[int, str, bytes]] = []  # A heap, with the least wanted on top.
        self._hold(exchanges, {id for result in results for id in _exchanges_of(result)})

    def cell_records(self) -> Iterator[tuple[str, bytes]]:
        keys = {id: wanted.key for id, wanted in self._wanted.items()}
        for cell in self._cells.values():
            yield cell.key, dump_bytes(cell_record(cell, _shown(cell), keys))

    def exchange_records(self) -> Iterator[tuple[str, bytes]]:
        """The most wanted first."""
        return ((key, record) for _, key, record in sorted(self._held, reverse=True))

    def _hold(self, exchanges: Iterable[Exchange], referred_to: set[str]) -> None:
        size, cutoff = 0, MAX_EXCHANGES
        for exchange in exchanges:
            self.recorded += 1
            if exchange.seconds is not None and exchange.succeeded_in_full:
                self.seconds[exchange.provider].append(exchange.seconds)
            if exchange.id not in referred_to:
                continue
            referred_to.remove(exchange.id)
            self.referred_to += 1
            wanted = self._wanted.get(exchange.id)
            if wanted and wanted.rank < cutoff:
                record = dump_bytes(exchange_record(exchange, wanted.is_telling, wanted.events))
                heapq.heappush(self._held, (-wanted.rank, wanted.key, record))
                size += len(record)
            while size > MAX_HELD_BYTES:
                rank, _, dropped = heapq.heappop(self._held)
                size, cutoff = size - len(dropped), -rank


def _exchanges_of(result: Result) -> list[str]:
    return [*result.exchanges, *(finding.exchange for finding in result.findings if finding.exchange)]


def _shown(cell: Cell) -> list[str]:
    """A cell's exchanges in the order sent. Where there are too many, those with a finding stay."""
    cited = [finding.exchange for finding in cell.result.findings if finding.exchange]
    kept = set(list(dict.fromkeys([*cited, *cell.result.exchanges]))[:MAX_PER_CELL])
    return [id for id in dict.fromkeys(_exchanges_of(cell.result)) if id in kept]


def _rank(cells: list[Cell]) -> dict[str, Wanted]:
    """An example of each fault, then every other finding, then the rest of those cells, then clean passes."""
    findings = [f for cell in cells for f in cell.examples] + [
        f for cell in cells for f in cell.result.findings
    ]
    wanted: dict[str, Wanted] = {}
    for finding in findings:
        if finding.exchange and (finding.exchange in wanted or len(wanted) < MAX_EXCHANGES):
            entry = wanted.setdefault(finding.exchange, Wanted(len(wanted), is_telling=True))
            entry.events |= set() if finding.event is None else {finding.event}
    # Each cell gets its first exchange before any gets its second.
    others = sorted(
        (cell.result.verdict is Verdict.PASS and not cell.result.findings, turn, position, id)
        for position, cell in enumerate(cells)
        for turn, id in enumerate(_shown(cell))
    )
    for is_clean, _, _, id in others[:MAX_EXCHANGES]:
        wanted.setdefault(id, Wanted(len(wanted), is_telling=not is_clean))
    return wanted
