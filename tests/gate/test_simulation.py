"""The gate's error rates, over seeded random providers. Run with -s to see the figures in docs/gate.md."""

import random
from itertools import count

import pytest
from support.results import trial

from protoprobe.gate.decide import compare
from protoprobe.gate.policy import NO_POLICY
from protoprobe.gate.standard import Standard
from protoprobe.gate.statistics import detectable_drop, interval, p_of_drop
from protoprobe.runs.model import ProviderInfo, Run
from protoprobe.runs.rates import Rate
from protoprobe.runs.trials import FollowUp, conclude_trials

# For each probe: the chance of each outcome other than a pass.
WEAK = {
    **{f"plain{n}": {} for n in range(2)},
    "steady": {"always": 1},
    **{f"flaky{n}": {"inconclusive": 0.3, "roaming": 0.25} for n in range(5)},
    **{f"rare{n}": {"roaming": 0.1} for n in range(5)},
    **{f"prone{n}": {"clustered": 0.6} for n in range(4)},
}
EXCHANGES = count()


def simulate(rng, profile, repeat=1, baseline=None):
    standard = Standard(NO_POLICY, baseline.results) if baseline else None

    def once(probe, chances):
        outcome = next((name for name, chance in chances.items() if rng.random() < chance), "pass")
        id = str(next(EXCHANGES))
        rates = {name: {id: Rate(rng.random() < p, 1)} for name, p in (("call", 0.7), ("valid", 0.9))}
        return trial(probe, outcome, exchange=id, rates=rates)

    results = [
        conclude_trials(
            [once(probe, chances) for _ in range(repeat)],
            lambda _, probe=probe, chances=chances: once(probe, chances),
            standard.follow_up(probe) if standard else FollowUp(),
        )
        for name, chances in profile.items()
        for probe in (f"a.{name}[whole]", f"a.{name}[streamed]")
    ]
    return Run(format=1, results=results, providers=[ProviderInfo(name="p")])


def trips(changed, baselines, candidates, repeat=1, live=False):
    """The comparisons that do not exit 0, and how many of them name a rule that their baseline never showed."""
    rng, tripped, unseen = random.Random(1), 0, 0
    befores = [simulate(rng, WEAK, repeat) for _ in range(baselines)]
    afters = [simulate(rng, WEAK | changed, repeat) for _ in range(0 if live else candidates)]
    for before in befores:
        for after in afters or (simulate(rng, WEAK | changed, repeat, before) for _ in range(candidates)):
            decision = compare(before, after).decisions[0]
            named = {change.subject for change in decision.changes if change.kind.blocks}
            tripped += decision.status != 0
            unseen += bool(named & {"roaming", "clustered"} - Standard(NO_POLICY, before.results).known_rules)
    print(f"\n{changed=}, {repeat=}, {live=}: {tripped} of {baselines * candidates}, {unseen} of them unseen")
    return tripped, unseen


def test_provider_against_itself_trips_at_most_once_in_a_hundred():
    assert trips({}, 100, 10, repeat=3)[0] <= 10


@pytest.mark.parametrize(("live", "baselines"), [(False, 200), (True, 50)])
def test_single_run_against_itself_trips_mainly_over_a_fault_that_the_baseline_never_met(live, baselines):
    tripped, unseen = trips({}, baselines, 5, live=live)
    assert tripped - unseen <= baselines * 5 / 100


def test_new_rule_is_always_caught():
    assert trips({"plain0": {"new": 1}}, 10, 5)[0] == 50


@pytest.mark.parametrize(("repeat", "live"), [(1, True), (3, False)])
def test_intermittent_rule_that_becomes_certain_in_a_new_probe_is_caught(repeat, live):
    assert trips({"plain0": {"roaming": 1}}, 10, 5, repeat, live)[0] == 50


def test_fall_from_100_to_76_percent_is_caught_with_100_samples():
    rng = random.Random(2)

    def sampled(valid):
        shares = {"call made": 0.8, "right tool": 0.9, "arguments valid": valid}
        rates = {n: {"all": Rate(sum(rng.random() < p for _ in range(100)), 100)} for n, p in shares.items()}
        results = [trial("a.one[whole]", "pass", rates=rates)]
        return Run(format=1, results=results, providers=[ProviderInfo(name="p")])

    decisions = [compare(sampled(1), sampled(0.76)).decisions[0] for _ in range(1000)]
    caught = sum(any(c.subject == "arguments valid" and c.kind.blocks for c in d.changes) for d in decisions)
    print(f"\n100% to 76%: caught in {caught} of 1000; {decisions[0].rates[0]}")
    assert caught >= 950


def test_statistics_agree_with_published_values():
    assert interval(Rate(81, 263)) == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe, 1998.
    assert p_of_drop(Rate(4, 4), Rate(0, 4)) == pytest.approx(1 / 70)  # Fisher's tea taster.
    assert p_of_drop(Rate(3, 4), Rate(1, 4)) == pytest.approx(17 / 70)
    assert p_of_drop(Rate(50_000, 100_000), Rate(99_000, 100_000)) == pytest.approx(1)


def test_stated_drop_is_the_one_caught_95_percent_of_the_time():
    rng, before = random.Random(3), Rate(100, 100)
    share = 1 - detectable_drop(before, 100, 0.001)
    afters = (Rate(sum(rng.random() < share for _ in range(100)), 100) for _ in range(1000))
    assert 930 <= sum(p_of_drop(before, after) <= 0.001 for after in afters) <= 970
    assert detectable_drop(Rate(2, 2), 2, 0.001) is None
