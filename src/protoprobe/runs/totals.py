"""What a run's exchanges add up to, in one pass that keeps none of them."""

from collections import defaultdict
from collections.abc import Iterable

from protoprobe.core.exchange import Exchange
from protoprobe.dialects import dialect_named
from protoprobe.runs.model import Run
from protoprobe.runs.shape import fields_of

MOST_FIELDS = 2000


def add_totals(run: Run, exchanges: Iterable[Exchange]) -> None:
    """Fill in each provider's requests and tokens, and the fields of each result's responses."""
    providers = {provider.name: provider for provider in run.providers}
    positions: dict[str, dict[str, int]] = {name: {} for name in providers}
    fields: list[set[int]] = [set() for _ in run.results]
    users: defaultdict[str, list[set[int]]] = defaultdict(list)
    for result, own in zip(run.results, fields, strict=True):
        for id in result.exchanges:
            users[id].append(own)
    for exchange in exchanges:
        provider, known = providers[exchange.provider], positions[exchange.provider]
        dialect = dialect_named(exchange.dialect)
        # Most of a user's own requests belong to no result, and then only the reply is needed.
        seen = dialect.read(exchange) if exchange.id in users else None
        reply = seen.reply if seen else dialect.read_reply(dialect.read_body(exchange))[0]
        provider.url = provider.url or exchange.url
        provider.requests += 1
        if usage := reply.usage:
            provider.input_tokens += usage.input or 0
            provider.output_tokens += usage.output or 0
        if seen:
            found = [
                known.setdefault(field, len(known))
                for field in sorted(fields_of(seen))
                if field in known or len(known) < MOST_FIELDS
            ]
            for own in users[exchange.id]:
                own.update(found)
    for result, own in zip(run.results, fields, strict=True):
        result.fields = sorted(own)
    for name, provider in providers.items():
        provider.fields = list(positions[name])
