"""Running one probe to its verdict."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from protoprobe.core.findings import Level, Verdict
from protoprobe.probing.outcomes import Ended
from protoprobe.probing.prober import Prober, has_error
from protoprobe.runs.model import Result
from protoprobe.runs.trials import distinct_findings
from protoprobe.transport.redaction import redact_every_key


def execute(body: Callable[[], object], prober: Prober) -> Result:
    """Run `body`, which uses `prober`. An exception is let through only where no fault explains it."""
    started, verdict, reason = time.monotonic(), Verdict.PASS, ""
    try:
        body()
    except Ended as ended:
        verdict, reason = ended.verdict, str(ended)
    except AssertionError as error:
        # Where a rule has already named what is wrong with the reply, the assertion would only repeat it.
        if not (prober.last and has_error(prober.last.reply.findings)):
            prober.report(Level.ERROR, str(error) or "an assertion that does not hold")
    except Exception:
        if not prober.has_failed:
            raise
    if verdict is Verdict.PASS and not prober.exchanges:
        verdict, reason = Verdict.INCONCLUSIVE, "the probe sent no request"
    if verdict is Verdict.PASS and prober.unchecked:
        verdict, reason = Verdict.INCONCLUSIVE, prober.unchecked
    return result_of(prober, verdict, reason, time.monotonic() - started)


def crash_of(prober: Prober, reason: str) -> Result:
    return replace(result_of(prober, Verdict.INCONCLUSIVE, reason), crashed=True)


def result_of(prober: Prober, verdict: Verdict, reason: str, seconds: float = 0) -> Result:
    """An error finding makes a `fail` of any verdict."""
    probe = prober.probe
    return Result(
        probe=probe.id,
        provider=prober.endpoint.provider.name,
        verdict=Verdict.FAIL if prober.has_failed else verdict,
        findings=distinct_findings(prober.findings),
        area=probe.area,
        requirement=probe.requirement,
        basic=probe.basic,
        reason="" if prober.has_failed else redact_every_key(reason),
        exchanges=list(prober.exchanges),
        seconds=round(seconds, 3),
        measures={
            name: redact_every_key(value) if isinstance(value, str) else value
            for name, value in prober.measures.items()
        },
        rates=prober.rates,
    )
