"""Which responses of a run are fed to clients. The work is bounded, however large the run."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from protoprobe.core.exchange import Exchange
from protoprobe.dialects import dialect_of
from protoprobe.runs.conclusion import faults
from protoprobe.runs.model import Run

MOST_RESPONSES = 1000  # Of each provider, which is room for the whole suite.
# Stream helpers take a time that grows with the square of a reply's length.
LARGEST_BODY, BYTES_PER_RESPONSE = 1_000_000, 20_000


@dataclass
class Selection:
    positions: set[int] = field(default_factory=set)  # In the log.
    recorded: Counter[str] = field(default_factory=Counter)  # How many each provider has that could be fed.


def select(run: Run, exchanges: Iterable[Exchange], most: int) -> Selection:
    """An example of each finding first, then the rest that findings cite, then each probe's in turn."""
    dialects = {provider.name: provider.dialect for provider in run.providers}
    ranks, selection = _ranks(run), Selection()
    candidates: defaultdict[str, list[tuple[int, int, int]]] = defaultdict(list)
    for position, exchange in enumerate(exchanges):
        if _is_a_reply(exchange) and exchange.dialect == dialects.get(exchange.provider):
            selection.recorded[exchange.provider] += 1
            rank = ranks.get(exchange.id, len(ranks))
            candidates[exchange.provider].append((rank, position, len(exchange.body)))
    for own in candidates.values():
        places, room = most, max(most * BYTES_PER_RESPONSE, LARGEST_BODY)
        for _, position, size in sorted(own):
            if places and size <= min(room, LARGEST_BODY):
                selection.positions.add(position)
                places, room = places - 1, room - size
    return selection


def _is_a_reply(exchange: Exchange) -> bool:
    """Not a list of models, and not half a response, whose end a client would have met in another way."""
    return not exchange.mishap and exchange.method == "POST" and dialect_of(exchange.url) is not None


def _ranks(run: Run) -> dict[str, int]:
    examples = [fault.example for p in run.providers for fault in faults(run.results_of(p.name))]
    findings = [*examples, *(finding for result in run.results for finding in result.findings)]
    turns = sorted(
        (turn, position, id)
        for position, result in enumerate(run.results)
        for turn, id in enumerate(result.exchanges)
    )
    ids = [*(finding.exchange for finding in findings if finding.exchange), *(id for _, _, id in turns)]
    return {id: rank for rank, id in enumerate(dict.fromkeys(ids))}
