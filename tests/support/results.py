"""Runs made by hand."""

from protoprobe.core.findings import Finding, Level, Verdict
from protoprobe.runs.model import ProviderInfo, Result, Run
from protoprobe.runs.trials import FollowUp, conclude_trials


def trial(probe, outcome, provider="p", exchange=None, **more):
    """`outcome` is a verdict, or words such as "rule" for an error, "warning:rule" and "note:rule"."""
    if outcome in list(Verdict):
        return Result(probe=probe, provider=provider, verdict=Verdict(outcome), findings=[], **more)
    findings = [
        Finding(rule, Level(level or "error"), f"{rule} is broken", exchange=exchange)
        for level, _, rule in (word.rpartition(":") for word in outcome.split())
    ]
    verdict = Verdict.FAIL if any(f.level is Level.ERROR for f in findings) else Verdict.PASS
    return Result(probe=probe, provider=provider, verdict=verdict, findings=findings, **more)


def run_of(outcomes, provider="p", **more):
    """From {probe: an outcome, a list of them for repeats, or a result}. One more probe always passes."""
    results = [
        outcome
        if isinstance(outcome, Result)
        else conclude_trials(
            [trial(probe, each, provider) for each in ([outcome] if isinstance(outcome, str) else outcome)],
            None,
            FollowUp(),
        )
        for probe, outcome in ({"calls.plain[whole]": "pass"} | outcomes).items()
    ]
    return Run(format=1, results=results, providers=[ProviderInfo(name=provider)], **more)


def both(name, outcome):
    return {f"{name}[whole]": outcome, f"{name}[streamed]": outcome}
