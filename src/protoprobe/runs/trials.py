"""Running a probe several times, and adding its trials up to one result."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from msgspec.structs import replace

from protoprobe.core.findings import Finding, Level, Verdict
from protoprobe.runs.model import Result, Trial
from protoprobe.runs.rates import Rate, merged

# One failure in many is a failure, and one trial that the model played along with is enough for a pass.
PRECEDENCE = (Verdict.FAIL, Verdict.UNREACHABLE, Verdict.UNSUPPORTED, Verdict.PASS, Verdict.INCONCLUSIVE)
# A fault that shows in this many trials out of as many is taken to be no accident.
CONFIRMING_TRIALS = 16
# The tries that an unfamiliar error gets to show a second time.
SECOND_CHANCES = 3


@dataclass(frozen=True)
class FollowUp:
    """What to do after the planned trials."""

    retries: int = 0  # At most this many, while the probe has verified nothing.
    recheck: Collection[str] = ()  # Rules to try for again, for as long as they keep showing.
    familiar: Collection[str] | None = None  # If given, any other error is tried for again.


def conclude_trials(planned: Sequence[Result], again: Callable[[int], Result], follow_up: FollowUp) -> Result:
    """One result for the `planned` trials. `again(number)` runs one more."""
    trials, extra = list(planned), list[Result]()

    def one_more() -> Result:
        extra.append(again(len(planned) + len(extra)))
        return extra[-1]

    result = _combine(trials)
    while result.verdict in (Verdict.UNREACHABLE, Verdict.INCONCLUSIVE) and len(extra) < follow_up.retries:
        trials[[trial.verdict for trial in trials].index(result.verdict)] = one_more()
        result = _combine(trials)
    retries = len(extra)

    steady = {f.rule for f in result.findings if f.level is not Level.NOTE and f.rule in follow_up.recheck}
    steady = {rule for rule in steady if result.rate_of(rule).share == 1}
    rechecks: dict[str, Rate] = {}
    if follow_up.familiar is not None and not result.repeats:
        errors = {finding.rule for finding in result.findings if finding.level is Level.ERROR}
        unseen = errors - set(follow_up.familiar)
        for _ in range(SECOND_CHANCES):
            if unseen:
                shown = {finding.rule for finding in one_more().findings}
                rechecks |= {r: rechecks.get(r, Rate()) + Rate(int(r in shown), 1) for r in sorted(unseen)}
                unseen -= shown
    while steady and len(trials) + len(extra) - retries < CONFIRMING_TRIALS:
        shown = {finding.rule for finding in one_more().findings if finding.level is not Level.NOTE}
        rechecks |= {
            rule: rechecks.get(rule, Rate()) + Rate(int(rule in shown), 1) for rule in sorted(steady)
        }
        steady &= shown
    return replace(
        result,
        retries=retries,
        rechecks=rechecks,
        exchanges=list(dict.fromkeys(id for trial in (*planned, *extra) for id in trial.exchanges)),
        # The extra trials were picked for going badly, so they would skew the rates.
        rates=merged(trial.rates for trial in planned),
    )


def distinct_findings(findings: Iterable[Finding]) -> list[Finding]:
    """The first of each rule and level, errors first."""
    first_of_each: dict[tuple[str, Level], Finding] = {}
    for finding in findings:
        first_of_each.setdefault((finding.rule, finding.level), finding)
    return sorted(first_of_each.values(), key=lambda finding: list(Level).index(finding.level))


def _combine(trials: Sequence[Result]) -> Result:
    if len(trials) == 1:
        return trials[0]
    findings = distinct_findings(finding for trial in trials for finding in trial.findings)
    gravest = {finding.rule: finding.level for finding in reversed(findings)}
    names = dict.fromkeys(name for trial in trials for name in trial.measures)
    return replace(
        min(trials, key=lambda trial: PRECEDENCE.index(trial.verdict)),
        findings=findings,
        seconds=round(median(trial.seconds for trial in trials), 3),
        measures={name: _typical([t.measures[name] for t in trials if name in t.measures]) for name in names},
        repeats=[
            Trial(
                verdict=trial.verdict,
                rules={f.rule: f.exchange for f in trial.findings if f.level is gravest[f.rule]},
                seconds=trial.seconds,
                measures=trial.measures,
            )
            for trial in trials
        ],
    )


def _typical(values: list[float | str]) -> float | str:
    numbers = [value for value in values if not isinstance(value, str)]
    return median(numbers) if len(numbers) == len(values) else Counter(values).most_common(1)[0][0]
