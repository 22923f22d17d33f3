"""Rates of model behaviour, which regress only by more than chance explains."""

from collections import defaultdict
from collections.abc import Sequence

from protoprobe.gate.chance import Pair, group_of
from protoprobe.gate.statistics import detectable_drop, p_of_drop
from protoprobe.runs.decision import RateChange
from protoprobe.runs.rates import Rate, totals

# The chance that any rate looks worse when none is: half for the overall rates, half for each probe's own.
ALPHA = 0.005
# With fewer samples on a side, a probe's own rate could not reach significance and would only dilute the rest.
FEWEST_SAMPLES = 10


def rate_changes(pairs: Sequence[Pair]) -> list[RateChange]:
    """Each rate over all the shared probes, and then any that fell in one probe while holding up overall."""
    groups: defaultdict[str, list[Pair]] = defaultdict(list)
    for pair in pairs:
        groups[group_of(pair[0].probe)].append(pair)
    overall = _rates(pairs)
    changes = [_test(name, *rates, ALPHA / 2 / len(overall)) for name, rates in overall.items()]
    fallen = {change.name for change in changes if change.regressed}
    own = [
        (name, group, rates)
        for group, members in groups.items()
        for name, rates in _rates(members).items()
        if min(rate.trials for rate in rates) >= FEWEST_SAMPLES and rates != overall[name]
    ]
    for name, group, rates in own:
        if name not in fallen and p_of_drop(*rates) <= (alpha := ALPHA / 2 / len(own)):
            probe = f"{group}]".removesuffix("[]") if "[" in group else group
            changes.append(_test(f"{name} in {probe}", *rates, alpha))
    return changes


def _rates(pairs: Sequence[Pair]) -> dict[str, tuple[Rate, Rate]]:
    before, after = (totals(pair[side].rates for pair in pairs) for side in (0, 1))
    return {
        name: (before[name], after[name])
        for name in sorted(before.keys() & after.keys())
        if before[name].trials and after[name].trials
    }


def _test(name: str, before: Rate, after: Rate, alpha: float) -> RateChange:
    p_value = p_of_drop(before, after)
    return RateChange(
        name=name,
        baseline=before,
        candidate=after,
        p_value=p_value,
        regressed=p_value <= alpha,
        detectable_drop=detectable_drop(before, after.trials, alpha),
    )
