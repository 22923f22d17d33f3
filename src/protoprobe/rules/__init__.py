"""The judge: every exchange, live or recorded, goes through every rule here and in its dialect."""

from protoprobe.core.exchange import Exchange
from protoprobe.core.findings import Finding
from protoprobe.core.reading import Reading
from protoprobe.core.rule import RULES, On, rules_for
from protoprobe.dialects import DIALECTS
from protoprobe.rules import arguments, calls, choice, finish, framing, leaks, output, service, usage  # noqa: F401

__all__ = ["RULES", "apply_rules", "judge"]


def judge(exchange: Exchange) -> Reading:
    """Read `exchange` and put what is wrong with it in the reply's `findings`."""
    seen = DIALECTS[exchange.dialect].read(exchange)
    for on in _scopes(seen):
        seen.reply.findings += apply_rules(seen, on)
    return seen


def apply_rules(seen: Reading, on: On) -> list[Finding]:
    rules = rules_for(seen.exchange.dialect, on)
    return [rule.finding(evidence, seen.exchange.id) for rule in rules if (evidence := rule.check(seen))]


def _scopes(seen: Reading) -> tuple[On, ...]:
    if DIALECTS[seen.exchange.dialect].is_side_route(seen.exchange.url.partition("?")[0]):
        return ()
    if seen.exchange.mishap:
        return ()  # Half a response would break rules that the whole might keep.
    if not seen.exchange.succeeded:
        return (On.FAILURE,)
    return (On.SUCCESS, On.ANSWER) if seen.answered else (On.SUCCESS,)
