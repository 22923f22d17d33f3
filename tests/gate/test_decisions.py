"""What counts as worse."""

import pytest
from support.results import both, run_of, trial

from protoprobe.core.errors import UsageError
from protoprobe.gate.decide import compare
from protoprobe.gate.policy import Policy, Waiver
from protoprobe.runs.model import Run
from protoprobe.runs.rates import Rate
from protoprobe.runs.trials import FollowUp, conclude_trials

A, B, C = "a.one[whole]", "a.two[whole]", "b.three[whole]"
NOISE = ({"n.noise[whole]": "inconclusive"}, {"n.noise[whole]": "pass"})


def decide(before, after, policy=None):
    gate = compare(None if before is None else run_of(before), run_of(after), policy or Policy())
    return gate.status, {(c.kind.value, c.subject): c.probes for c in gate.decisions[0].changes}


def noisily(before, after):
    return decide(before | NOISE[0], after | NOISE[1])


@pytest.mark.parametrize(
    ("before", "after", "status", "said"),
    [
        ("pass", "pass", 0, []),
        ("pass", "r", 1, [("regression", "r")]),
        ("pass", "fail", 1, [("regression", "a.one")]),
        ("fail", "fail", 0, [("known", "a.one")]),
        ("pass", "unsupported", 1, [("regression", "unsupported")]),
        ("pass", "unreachable", 1, [("regression", "unreachable")]),
        ("pass", "inconclusive", 0, [("unverified", "inconclusive")]),
        ("pass", "warning:w note:n", 0, []),
        ("r", "r", 0, [("known", "r")]),
        ("r", "r s", 1, [("regression", "s"), ("known", "r")]),
        ("warning:r", "r", 1, [("regression", "r")]),
        ("r", "pass", 0, [("fixed", "r")]),
        ("r", "inconclusive", 0, []),
        ("r", "unreachable", 2, []),
        ("unsupported", "r", 1, [("regression", "r")]),
        ("unsupported", "pass", 0, [("fixed", "unsupported")]),
        ("inconclusive", "r", 1, [("regression", "r")]),
        ("unreachable", "pass", 2, []),
        (["pass"] * 20, ["pass"] * 19 + ["r"], 1, [("regression", "r")]),
        (["pass"] * 3, ["pass", "inconclusive", "inconclusive"], 0, []),
        (["pass"] * 3, ["pass", "pass", "unreachable"], 2, [("unverified", "unreachable")]),
        (["pass"] * 18 + ["r"] * 2, ["pass"] * 15 + ["r"] * 5, 0, [("known", "r")]),
        (["pass"] * 18 + ["r"] * 2, ["r"] * 20, 1, [("regression", "r")]),
    ],
)
def test_one_probe(before, after, status, said):
    assert decide({A: before}, {A: after}) == (status, {key: [A] for key in said})


def test_steady_known_fault_that_spreads_is_a_regression():
    assert decide({A: "r", B: "pass"}, {A: "r", B: "r"}) == (
        1,
        {("regression", "r"): [B], ("known", "r"): [A]},
    )


def test_known_fault_that_moves_is_chance():
    assert decide({A: "r", B: "pass"}, {A: "pass", B: "r"}) == (0, {("intermittent", "r"): [B]})


def test_random_model_needs_both_variants_to_show_a_spread():
    before = both("a.one", "r") | both("a.two", "pass")
    assert noisily(before, before | {B: "r"})[0] == 0
    assert noisily(before, before | both("a.two", "r"))[0] == 1


def test_fault_fixed_for_one_parameter_does_not_excuse_another():
    def keywords(minimum, pattern):
        variants = ("whole", "streamed")
        return {f"s.k[{k}-{v}]": o for k, o in (("min", minimum), ("pat", pattern)) for v in variants}

    status, said = noisily(keywords("r", "pass"), keywords("pass", "r"))
    assert (status, said["regression", "r"]) == (1, ["s.k[pat-whole]", "s.k[pat-streamed]"])


def test_one_bad_answer_that_many_probes_share_is_one_event():
    probes = [f"a.p{n}[whole]" for n in range(40)]
    before = dict.fromkeys(probes, "pass") | {A: "r"}
    assert decide(before, {p: trial(p, "r", exchange="same") for p in probes} | {A: "pass"})[0] == 0
    assert decide(before, {p: trial(p, "r", exchange=p) for p in probes} | {A: "pass"})[0] == 1


@pytest.mark.parametrize(("recheck", "status"), [(Rate(15, 15), 1), (Rate(3, 4), 0), (Rate(), 0)])
def test_rechecks_settle_whether_an_intermittent_rule_is_deterministic_here(recheck, status):
    assert decide({A: "r", B: "pass"}, {A: "pass", B: trial(B, "r", rechecks={"r": recheck})})[0] == status


def test_lone_sighting_where_a_random_baseline_saw_nothing_is_listed_but_does_not_block():
    before = both("a.one", "inconclusive")
    assert noisily(before, before | {A: "r"}) == (0, {("unverified", "r"): [A]})
    assert noisily(before, both("a.one", "r"))[0] == 1


def test_probes_that_only_one_side_ran():
    assert decide({A: "pass"}, {}) == (0, {("unverified", "not run"): [A]})
    assert decide({}, {A: "r"}) == (1, {("fault", "r"): [A]})


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("outcome", ["pass", "r"])
@pytest.mark.parametrize("flaw", ["partial", "outage"])
def test_cut_off_run_is_never_accepted(side, outcome, flaw):
    runs = [run_of({A: outcome}), run_of({A: outcome})]
    setattr(runs[side] if flaw == "partial" else runs[side].providers[0], flaw, True)
    assert compare(*runs).status == 2


@pytest.mark.parametrize("side", [0, 1])
def test_run_whose_basic_calls_were_never_verified_is_not_accepted(side):
    runs = [run_of({A: trial(A, "inconclusive" if n == side else "pass", basic=True)}) for n in (0, 1)]
    assert compare(*runs).status == 2


def test_fixing_every_basic_call_is_accepted():
    assert decide({A: trial(A, "r", basic=True)}, {A: trial(A, "pass", basic=True)})[0] == 0


def test_no_shared_probes_is_an_error():
    other = run_of({A: "pass"})
    del other.results[0]
    with pytest.raises(UsageError, match="share no probes"):
        compare(run_of({}), other)


def test_providers_pair_by_name_or_with_the_only_one_or_as_chosen():
    good, bad = run_of({A: "pass"}, "good"), run_of({A: "r"}, "bad")
    two = Run(format=1, results=good.results + bad.results, providers=good.providers + bad.providers)
    assert compare(two, two).status == 0
    assert [d.status for d in compare(good, two).decisions] == [0, 1]
    assert compare(two, two, baseline_provider="good").status == 1
    with pytest.raises(UsageError, match="choose one of good, bad"):
        compare(two, run_of({A: "pass"}, "third"))


@pytest.mark.parametrize("selector", ["a", "a.one", A])
@pytest.mark.parametrize("outcome", ["unsupported", "inconclusive", "r"])
def test_required_probe_must_pass_whatever_the_baseline_did(selector, outcome):
    policy = Policy(require=(selector,))
    assert decide({A: outcome}, {A: outcome}, policy) == (1, {("required", outcome): [A]})
    assert decide({A: "pass", C: outcome}, {A: "pass", C: outcome}, policy)[0] == 0
    assert decide(None, {C: "pass"}, policy)[0] == 2


def test_fatal_warnings_count_as_errors_do():
    warned = {A: "warning:w"}
    assert decide(None, warned, Policy(fatal_warnings=True))[0] == 1
    assert decide(None, warned, Policy(fatal_warnings=("w",)))[0] == 1
    assert decide(None, warned, Policy(fatal_warnings=("other",)))[0] == 0
    assert decide({A: "pass"}, warned, Policy(fatal_warnings=True))[0] == 1
    assert decide(warned, warned, Policy(fatal_warnings=True))[0] == 0


@pytest.mark.parametrize(
    ("scope", "outcome", "status"),
    [
        ({"rule": "r"}, "r", 0),
        ({"rule": "r"}, "r s", 1),
        ({"rule": "r"}, "unsupported", 1),
        ({"rule": "r", "probe": "b"}, "r", 1),
        ({"rule": "r", "provider": "other"}, "r", 1),
        ({"probe": "a.one", "provider": "p"}, "r s", 0),
        ({"probe": "a.one"}, "unsupported", 0),
        ({"probe": "a.one"}, "unreachable", 1),
    ],
)
def test_waiver_covers_what_it_names_and_no_more(scope, outcome, status):
    assert decide({A: "pass"}, {A: outcome}, Policy(waive=(Waiver(reason="why", **scope),)))[0] == status


def test_waiver_is_stale_only_where_its_probes_ran():
    policy = Policy(waive=(Waiver(reason="why", rule="r", probe="a"),))
    assert decide(None, {A: "pass"}, policy) == (0, {("stale waiver", "r in a"): []})
    assert decide(None, {C: "pass"}, policy) == (0, {})


def test_rate_that_falls_in_one_probe_is_not_drowned_by_the_rest():
    def counted(own):
        return {p: trial(p, "pass", rates={"valid": {p: r}}) for p, r in ((A, own), (B, Rate(5000, 10000)))}

    assert decide(counted(Rate(40, 40)), counted(Rate(10, 40))) == (1, {("regression", "valid in a.one"): []})
    assert decide(counted(Rate(40, 40)), counted(Rate(37, 40)))[0] == 0


def test_rare_new_rule_blocks_and_says_that_one_baseline_run_may_have_missed_it():
    before = both("a.one", "pass")
    rare, certain = (
        compare(run_of(before | NOISE[0]), run_of(before | after | NOISE[1])).decisions[0]
        for after in ({A: "r"}, both("a.one", "r"))
    )
    assert (rare.status, certain.status, certain.notes) == (1, 1, [])
    assert "--probe-repeat" in rare.notes[0]


def test_each_cause_of_a_lost_pass_is_told():
    reasons = {A: "x is refused (id 1)", B: "x is refused (id 2)", C: "y is refused (id 3)"}
    after = {probe: trial(probe, "unsupported", reason=reason) for probe, reason in reasons.items()}
    changes = compare(run_of(dict.fromkeys(reasons, "pass")), run_of(after)).decisions[0].changes
    assert [change.probes for change in changes] == [[A, B], [C]]


RARE = {A: trial(A, "rare", exchange="e1"), B: "pass", C: "pass"}


def test_one_sighting_is_chance_where_the_model_is_random():
    status, changes = noisily(RARE, RARE | {B: trial(B, "new", exchange="e2")})
    assert (status, changes["unverified", "new"]) == (0, [B])


@pytest.mark.parametrize(
    "now",
    [
        {B: trial(B, "new", exchange="e2"), C: trial(C, "new", exchange="e3")},
        {B: trial(B, "new", exchange="e2", rechecks={"new": Rate(1, 2)})},
        {B: trial(B, "a.two", exchange="e2")},
        {B: ["pass", "new", "pass"]},
    ],
    ids=["twice", "again when tried again", "a probe's own finding", "repeats"],
)
def test_anything_more_than_one_sighting_blocks(now):
    assert noisily(RARE, RARE | now)[0] == 1


def test_one_sighting_blocks_where_the_model_is_not_random():
    assert decide(RARE, RARE | {B: trial(B, "new", exchange="e2")})[0] == 1


@pytest.mark.parametrize(("later", "rate"), [(["pass", "new"], Rate(1, 2)), (["pass"] * 3, Rate(0, 3))])
def test_live_run_tries_an_unfamiliar_error_again(later, rate):
    result = conclude_trials([trial(B, "new")], lambda n: trial(B, later[n - 1]), FollowUp(familiar={"rare"}))
    assert result.rechecks == {"new": rate}
