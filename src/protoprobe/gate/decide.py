"""The gate's decision on a run."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from protoprobe.core.errors import UsageError
from protoprobe.core.findings import Verdict
from protoprobe.gate.behaviour import rate_changes
from protoprobe.gate.chance import Pair, group_of, model_is_random
from protoprobe.gate.changes import changes_in, gathered
from protoprobe.gate.drift import drift
from protoprobe.gate.policy import NO_POLICY, Policy, Waiver, selects
from protoprobe.gate.standard import Standard
from protoprobe.gate.statistics import describe_rate
from protoprobe.runs.conclusion import counted, doubt_about, gap_in
from protoprobe.runs.decision import Change, Decision, Gate, Kind, Status, worst
from protoprobe.runs.model import ProviderInfo, Result, Run
from protoprobe.runs.workload import agreement, replay_of


def compare(
    baseline: Run | None, candidate: Run, policy: Policy = NO_POLICY, *, baseline_provider: str | None = None
) -> Gate:
    """Decide on each of the candidate's providers. With no baseline, the policy alone decides."""
    plain = Standard(policy, None)
    used = {waiver for result in candidate.results for waiver in plain.waivers_used(result)}
    unused = [waiver for waiver in policy.waive if waiver not in used]
    decisions = [
        _decide(baseline, candidate, provider, policy, unused, baseline_provider)
        for provider in candidate.providers
    ]
    if not decisions:
        raise UsageError("the candidate run has no results, so the runs share no probes")
    return Gate(status=worst(decision.status for decision in decisions), decisions=decisions)


def counterpart(baseline: Run, provider: str, chosen: str | None = None) -> ProviderInfo:
    """The baseline's provider that `provider` is held to: the chosen one, its namesake, or the only one."""
    named = {each.name: each for each in baseline.providers}
    if (chosen or provider) in named:
        return named[chosen or provider]
    if not named:
        raise UsageError("the baseline has no results, so the runs share no probes")
    if len(named) == 1 and not chosen:
        return baseline.providers[0]
    raise UsageError(
        f"the baseline has no provider named {chosen or provider!r}; choose one of {', '.join(named)} "
        "with --probe-baseline-provider (--baseline-provider, for compare)"
    )


def no_shared_probes(provider: str) -> UsageError:
    return UsageError(f"{provider} and the baseline share no probes; run the same selection on both")


def _decide(
    baseline: Run | None,
    run: Run,
    provider: ProviderInfo,
    policy: Policy,
    unused: Sequence[Waiver],
    chosen: str | None,
) -> Decision:
    results = run.results_of(provider.name)
    was = counterpart(baseline, provider.name, chosen) if baseline else None
    standard = Standard(policy, baseline.results_of(was.name) if baseline and was else None)
    pairs = [(standard.before[result.probe], result) for result in results if result.probe in standard.before]
    if baseline and not pairs and not (run.partial or baseline.partial):
        raise no_shared_probes(provider.name)

    doubt = doubt_about(run, provider, [_as_accepted(result, standard) for result in results])
    if baseline and was and (flaw := _flaw_in(baseline, was, [before for before, _ in pairs])):
        doubt = doubt or f"the baseline is no measure: {flaw}"
    absent = [name for name in policy.require if not any(selects(name, result) for result in results)]
    if absent:
        doubt = doubt or f"the policy requires {', '.join(absent)}, which did not run"

    rates = rate_changes(pairs)
    fallen = [
        Change(
            kind=Kind.REGRESSION,
            subject=rate.name,
            message=f"fell from {describe_rate(rate.baseline)} to {describe_rate(rate.candidate)}",
        )
        for rate in rates
        if rate.regressed
    ]
    changes = gathered([*changes_in(results, pairs, standard), *fallen, *_stale(unused, results)])
    is_blocked = any(change.kind.blocks for change in changes)
    status = Status.FAILED if is_blocked else Status.NOT_VERIFIED if doubt else Status.VERIFIED
    decision = Decision(
        provider=provider.name,
        status=status,
        sentence=_sentence(changes, doubt, len(pairs) if baseline else len(results), bool(baseline)),
        baseline=was.name if was else None,
        changes=changes,
        rates=rates,
        drift=drift(was, provider, pairs) if was else [],
    )
    if baseline and baseline.repeat == 1 and (rare := _rare_new_rules(changes, pairs, standard)):
        decision.notes.append(
            f"{', '.join(rare)} showed only now and then, and a single baseline run can miss such a fault; "
            "record the baseline with --probe-repeat to tell"
        )
    sent_before, sent_now = replay_of([*standard.before.values()]), replay_of(results)
    if sent_before and sent_now:
        agreed = agreement(sent_before, sent_now)
        decision.f1 = agreed.f1 if agreed else None
        decision.notes.append(str(agreed or "no F1 of call-or-not: the baseline sent other requests"))
    return decision


def _as_accepted(result: Result, standard: Standard) -> Result:
    """A team that waives every fault of a probe has looked at it, and counts it as a pass."""
    is_waived = result.verdict is Verdict.FAIL and not standard.open_faults(result)
    return replace(result, verdict=Verdict.PASS) if is_waived else result


def _flaw_in(baseline: Run, provider: ProviderInfo, shared: list[Result]) -> str | None:
    """A baseline full of faults is a fair measure. One that verified nothing is not."""
    results = baseline.results_of(provider.name)
    if any(result.verdict is Verdict.FAIL for result in results):
        return gap_in(baseline, provider, shared)
    return gap_in(baseline, provider, shared) or doubt_about(
        baseline, provider, [result for result in results if result.verdict is not Verdict.UNREACHABLE]
    )


def _rare_new_rules(changes: Sequence[Change], pairs: Sequence[Pair], standard: Standard) -> list[str]:
    shown = {rule for _, after in pairs for rule in standard.open_faults(after)} - standard.known_rules
    return [
        change.subject
        for change in changes
        if change.kind is Kind.REGRESSION and change.subject in shown
        if len({*map(group_of, change.probes)}) == len(change.probes) and model_is_random(pairs)
    ]


def _stale(unused: Sequence[Waiver], results: Sequence[Result]) -> Iterator[Change]:
    for waiver in unused:
        judged = [r for r in results if waiver.reaches(r) and r.verdict in (Verdict.PASS, Verdict.FAIL)]
        if judged:
            message = f"nothing to waive in the {counted(len(judged), 'probe')} that ran ({waiver.reason})"
            yield Change(kind=Kind.STALE_WAIVER, subject=waiver.subject, message=message)


def _sentence(changes: Sequence[Change], doubt: str | None, probes: int, has_baseline: bool) -> str:
    if blocking := list(dict.fromkeys(change.subject for change in changes if change.kind.blocks)):
        named = ", ".join(blocking[:5]) + (f" and {len(blocking) - 5} more" if blocking[5:] else "")
        opening = "not safe to switch" if has_baseline else "not acceptable"
        return f"{opening}: {named}" + (f"; also not verified: {doubt}" if doubt else "")
    if doubt:
        return f"not verified: {doubt}"
    if has_baseline:
        parts = [f"safe to switch: no regression in {counted(probes, 'shared probe')}"]
    else:
        parts = [f"acceptable: the policy holds in {counted(probes, 'probe')}"]
    if unverified := sum(len(change.probes) for change in changes if change.kind is Kind.UNVERIFIED):
        parts.append(f"{counted(unverified, 'probe')} could not be compared")
    if remaining := {c.subject for c in changes if c.kind in (Kind.KNOWN, Kind.INTERMITTENT, Kind.WAIVED)}:
        parts.append(counted(len(remaining), "known or waived fault"))
    return "; ".join(parts)
