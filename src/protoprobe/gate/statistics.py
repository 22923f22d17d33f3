"""Intervals and exact tests for rates."""

from bisect import bisect_left
from functools import lru_cache
from math import exp, lgamma, log, sqrt

from protoprobe.runs.rates import Rate

Z_95 = 1.959964
POWER = 0.95
_NEGLIGIBLE = 1e-12


def interval(rate: Rate) -> tuple[float, float]:
    """Wilson's 95% interval."""
    if not rate.trials:
        return 0.0, 1.0
    share, weight = rate.share, Z_95**2 / rate.trials
    centre, reach = share + weight / 2, sqrt(weight * share * (1 - share) + weight**2 / 4)
    return max(0.0, (centre - reach) / (1 + weight)), min(1.0, (centre + reach) / (1 + weight))


def describe_rate(rate: Rate) -> str:
    """As in "76/100 = 76% (67–83%)"."""
    low, high = interval(rate)
    return f"{rate.hits:,}/{rate.trials:,} = {rate.share:.0%} ({100 * low:.0f}–{high:.0%})"


def p_of_drop(before: Rate, after: Rate) -> float:
    """Fisher's exact test, one-sided: the chance of so few hits `after`, were both true rates the same."""
    both = before + after
    ways = _log_choose(both.trials, both.hits)
    total = 0.0
    for hits in range(after.hits, max(0, both.hits - before.trials) - 1, -1):
        term = exp(_log_choose(after.trials, hits) + _log_choose(before.trials, both.hits - hits) - ways)
        total += term
        if term <= total * _NEGLIGIBLE and hits < both.share * after.trials:
            break
    return min(1.0, total)


def p_of_rise(before: Rate, after: Rate) -> float:
    return p_of_drop(before.misses, after.misses)


@lru_cache
def detectable_drop(before: Rate, trials: int, alpha: float) -> float | None:
    """The least drop from `before` that `trials` samples show at level `alpha`, 95% of the time."""
    plausible = range(int(before.share * trials) + 1)
    most_hits = (
        bisect_left(plausible, True, key=lambda hits: p_of_drop(before, Rate(hits, trials)) > alpha) - 1
    )
    if most_hits < 0:
        return None
    steps = range(1, 1000)
    caught = bisect_left(steps, True, key=lambda step: _at_most(most_hits, trials, step / 1000) < POWER)
    return round(before.share - caught / 1000, 3)


def _at_most(hits: int, trials: int, share: float) -> float:
    """The binomial distribution function, summed over the terms that matter."""
    mean, reach = trials * share, 10 + 8 * sqrt(trials * share * (1 - share))
    return sum(
        exp(_log_choose(trials, k) + k * log(share) + (trials - k) * log(1 - share))
        for k in range(max(0, int(mean - reach)), min(hits, int(mean + reach)) + 1)
    )


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
