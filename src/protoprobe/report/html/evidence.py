"""Which exchanges go into the page. The log is read once, and never held whole."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from protoprobe.core.exchange import Exchange
from protoprobe.core.findings import Verdict
from protoprobe.core.jsontext import dump_bytes, loads
from protoprobe.report.html.cells import Cell, Cells
from protoprobe.report.html.records import cell_record, exchange_record

MAX_HELD_BYTES = 24_000_000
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
    def __init__(self, cells: Cells, exchanges: Iterable[Exchange]) -> None:
        self.total = 0
        self.seconds: dict[str, list[float]] = defaultdict(list)  # Of each provider's successful exchanges.
        self._cells = cells
        self._wanted = _rank(list(cells.values()))
        self._held: list[tuple[int, bytes]] = []  # A heap, with the least wanted on top.
        self._hold(exchanges)

    def cell_records(self) -> Iterator[tuple[str, bytes]]:
        keys = {id: wanted.key for id, wanted in self._wanted.items()}
        for cell in self._cells.values():
            yield cell.key, dump_bytes(cell_record(cell, _shown(cell), keys))

    def exchange_records(self) -> Iterator[tuple[str, bytes]]:
        """The most wanted first."""
        for _, held in sorted(self._held, reverse=True):
            exchange = Exchange.from_json(loads(held.decode()))
            wanted = self._wanted[exchange.id]
            yield wanted.key, dump_bytes(exchange_record(exchange, wanted.is_telling, wanted.events))

    def _hold(self, exchanges: Iterable[Exchange]) -> None:
        size, cutoff = 0, MAX_EXCHANGES
        for exchange in exchanges:
            self.total += 1
            if exchange.seconds is not None and exchange.succeeded and not exchange.mishap:
                self.seconds[exchange.provider].append(exchange.seconds)
            wanted = self._wanted.get(exchange.id)
            if wanted is None or wanted.rank >= cutoff:
                continue
            held = dump_bytes(exchange.to_json())
            heapq.heappush(self._held, (-wanted.rank, held))
            size += len(held)
            while size > MAX_HELD_BYTES:
                rank, dropped = heapq.heappop(self._held)
                size, cutoff = size - len(dropped), -rank


def _shown(cell: Cell) -> list[str]:
    """A cell's exchanges in the order sent. Where there are too many, those with a finding stay."""
    cited = [finding.exchange for finding in cell.result.findings if finding.exchange]
    kept = set(list(dict.fromkeys([*cited, *cell.result.exchanges]))[:MAX_PER_CELL])
    return [id for id in dict.fromkeys([*cell.result.exchanges, *cited]) if id in kept]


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
