"""Feed a run's responses to clients, and put what happened in the run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import repeat
from pathlib import Path

from protoprobe.clients.catalogue import CLIENTS, Client
from protoprobe.clients.examinee import Examinee
from protoprobe.clients.selection import MOST_RESPONSES, Selection, select
from protoprobe.core.findings import Level
from protoprobe.core.reading import Reading
from protoprobe.rules import judge
from protoprobe.runs.clients import Fate, Outcome, Survival, Trouble, key_of
from protoprobe.runs.folder import read_exchanges
from protoprobe.runs.model import Run

MOST_TROUBLES = 20


def survey(run: Run, folder: Path, clients: Sequence[Client], most: int = MOST_RESPONSES) -> None:
    """`run` changes only at the end. It keeps what it holds of clients that cannot be fed this time."""
    selection = select(run, read_exchanges(folder), most)
    examinees = [Examinee(client) for client in clients]
    survivals = {
        (p.name, e.client.name): Survival(
            client=e.client.name, version=e.version, recorded=selection.recorded[p.name]
        )
        for p in run.providers
        for e in examinees
        if e.client.dialect == p.dialect
    }
    outcomes: dict[tuple[str, str], dict[str, Outcome]] = defaultdict(dict)
    planned: defaultdict[str, int] = defaultdict(int)
    for seen, given in _feed(examinees, folder, selection):
        provider = seen.exchange.provider
        planned[provider] += 1
        outcomes[provider, seen.exchange.id] = given
        for client, outcome in given.items():
            count(survivals[provider, client], seen, outcome)
    gaps = {examinee.client.name: examinee.gap for examinee in examinees}
    for (provider, client), survival in survivals.items():
        survival.gap = gaps[client] if survival.fed < max(planned[provider], 1) else ""
        survival.troubles.sort(key=lambda trouble: (list(Fate).index(trouble.outcome.fate), -trouble.count))
        del survival.troubles[MOST_TROUBLES:]
    _store(run, survivals, outcomes)


def _feed(
    examinees: list[Examinee], folder: Path, selection: Selection
) -> Iterator[tuple[Reading, dict[str, Outcome]]]:
    with ThreadPoolExecutor(len(examinees)) as pool, ExitStack() as processes:
        for examinee in examinees:
            processes.enter_context(closing(examinee))
        for position, exchange in enumerate(read_exchanges(folder)):
            able = [each for each in examinees if each.client.dialect == exchange.dialect]
            if able and position in selection.positions:
                seen = judge(exchange)
                outcomes = zip(able, pool.map(Examinee.outcome_on, able, repeat(seen)), strict=True)
                yield seen, {each.client.name: outcome for each, outcome in outcomes if outcome}


def count(survival: Survival, seen: Reading, outcome: Outcome) -> None:
    """Add one response. Troubles of one kind, under the same findings, share an example."""
    survival.fates[outcome.fate] = survival.fates.get(outcome.fate, 0) + 1
    if not outcome.fate.is_trouble:
        return
    by_level = (sorted({f.rule for f in seen.reply.findings if f.level is level}) for level in Level)
    rules: list[str] = next(filter(None, by_level), [])
    kind = (outcome.fate, outcome.kind, rules)
    trouble = next((t for t in survival.troubles if (t.outcome.fate, t.outcome.kind, t.rules) == kind), None)
    if not trouble:
        trouble = Trouble(outcome=outcome, rules=rules, exchange=seen.exchange.id)
        survival.troubles.append(trouble)
    trouble.count += 1


def _store(
    run: Run, survivals: dict[tuple[str, str], Survival], outcomes: dict[tuple[str, str], dict[str, Outcome]]
) -> None:
    for provider in run.providers:
        held = {each.client: each for each in provider.clients or ()}
        fresh = {c: s for (p, c), s in survivals.items() if p == provider.name and (s.fed or c not in held)}
        if held or fresh or not any(client.dialect == provider.dialect for client in CLIENTS):
            provider.clients = list((held | fresh).values())
        for result in run.results_of(provider.name):
            beside = {}
            for finding in result.findings:
                earlier = result.clients.get(key_of(finding), {})
                kept = {client: outcome for client, outcome in earlier.items() if client not in fresh}
                beside[key_of(finding)] = kept | outcomes.get((provider.name, finding.exchange or ""), {})
            result.clients = {key: each for key, each in beside.items() if each}
