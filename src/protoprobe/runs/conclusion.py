"""What a run adds up to."""

from collections import Counter
from dataclasses import dataclass

from protoprobe.core.findings import Finding, Level, Verdict
from protoprobe.runs.decision import Status as Status
from protoprobe.runs.decision import worst
from protoprobe.runs.model import ProviderInfo, Result, Run


@dataclass(frozen=True)
class Conclusion:
    status: Status
    sentence: str


@dataclass(frozen=True)
class Fault:
    """One rule broken by one provider: an example, and the results in which it appears."""

    example: Finding
    results: list[Result]


def conclude(run: Run, provider: ProviderInfo) -> Conclusion:
    results = run.results_of(provider.name)
    verdicts = Counter(result.verdict for result in results)
    if failed := verdicts[Verdict.FAIL]:
        errors = sum(fault.example.level is Level.ERROR for fault in faults(results))
        found = f"{counted(errors, 'fault')}, in {failed} of {len(results)} probes"
        gap = gap_in(run, provider, results)
        return Conclusion(Status.FAILED, f"{found}; also not verified: {gap}" if gap else found)
    if doubt := doubt_about(run, provider, results):
        return Conclusion(Status.NOT_VERIFIED, f"not verified: {doubt}")
    rest = [f"{verdicts[v]} {v}" for v in (Verdict.UNSUPPORTED, Verdict.INCONCLUSIVE) if verdicts[v]]
    passed = f"no fault found: {verdicts[Verdict.PASS]} of {len(results)} probes pass"
    return Conclusion(Status.VERIFIED, ", ".join([passed, *rest]))


def status_of(run: Run) -> Status:
    """The exit status: the gate's, where there is one."""
    return run.gate.status if run.gate else worst(conclude(run, p).status for p in run.providers)


def faults(results: list[Result]) -> list[Fault]:
    """Each distinct finding once: errors first, and then the most frequent."""
    found: dict[tuple[str, Level], Fault] = {}
    for result in results:
        for finding in result.findings:
            found.setdefault((finding.rule, finding.level), Fault(finding, [])).results.append(result)
    return sorted(found.values(), key=lambda f: (list(Level).index(f.example.level), -len(f.results)))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def doubt_about(run: Run, provider: ProviderInfo, results: list[Result]) -> str | None:
    """Why `results` verify too little to accept the provider, whatever faults they hold."""
    basic = [result for result in results if result.basic]
    if gap := gap_in(run, provider, results):
        return gap
    if basic and not any(result.verdict is Verdict.PASS for result in basic):
        return f"no basic tool call passed: {basic[0].reason or 'they fail'}"
    if not any(result.verdict is Verdict.PASS for result in results):
        return "no probe passed" + next((f": {result.reason}" for result in results if result.reason), "")
    return None


def gap_in(run: Run, provider: ProviderInfo, results: list[Result]) -> str | None:
    """Why some of what was selected never got an answer."""
    if run.partial:
        return "the run is partial: it was stopped before its end"
    if provider.outage:
        return provider.outage
    if unreachable := [result for result in results if result.verdict is Verdict.UNREACHABLE]:
        return f"{counted(len(unreachable), 'probe')} unreachable: {unreachable[0].reason}"
    if crashed := [result for result in results if result.crashed]:
        return f"{counted(len(crashed), 'probe')} crashed, first {crashed[0].probe}: {crashed[0].reason}"
    return None
