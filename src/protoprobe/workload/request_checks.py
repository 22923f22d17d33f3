"""The verifier for a user's own requests."""

from collections import Counter
from collections.abc import Callable

from msgspec.structs import replace

from protoprobe.core.findings import Level
from protoprobe.probing.outcomes import Unreachable, Unsupported
from protoprobe.probing.preflight import explain
from protoprobe.probing.prober import Prober
from protoprobe.runs import workload as stored
from protoprobe.runs.conclusion import counted
from protoprobe.runs.rates import ARGUMENTS_VALID, CALL_MADE
from protoprobe.runs.workload import Outcome
from protoprobe.workload.resuming import EarlierAnswers
from protoprobe.workload.samples import RequestFiles
from protoprobe.workload.sending import Sender
from protoprobe.workload.tally import Example, Tally

ANSWERED, FREE_OF_FAULTS = "request answered", "answer free of faults"


def replay(
    provider: Prober,
    files: RequestFiles,
    earlier: Callable[[], EarlierAnswers | None],
    show_progress: Callable[[Tally], None],
) -> None:
    endpoint = provider.endpoint
    endpoint.open()
    if endpoint.outage:
        raise Unreachable(endpoint.outage)
    sender, cause = Sender(endpoint, files, earlier()), ""
    try:
        sender.send_all(show_progress)
    except Unreachable as error:
        cause = str(error)
    tally = sender.tally
    counts = Counter(tally.outcomes)
    _record_counts(provider, files, tally, counts)
    _report_findings(provider, tally)
    _report_gaps(provider, files, tally)
    if missing := counts[Outcome.UNANSWERED]:
        if not cause and (first := tally.unanswered.get(Outcome.UNANSWERED)):
            cause = f"{first.place}: {explain(first.seen, endpoint.provider)}"
        raise Unreachable(
            f"{missing:,} of {tally.total:,} requests have no answer: {cause or 'the file shrank'}"
        )
    if counts[Outcome.INEXPRESSIBLE] == tally.total:
        raise Unsupported(
            f"no request can be put in {endpoint.provider.dialect}: {_listed(tally.inexpressible)}"
        )
    _assume_something_was_shown(provider, tally, counts)


def _assume_something_was_shown(provider: Prober, tally: Tally, counts: Counter[str]) -> None:
    sent = tally.total - counts[Outcome.INEXPRESSIBLE]
    provider.assume(tally.empty < sent, "every answer is empty")
    provider.assume(
        tally.unchecked.total() < sent, f"no answer could be validated: {_listed(tally.unchecked)}"
    )
    provider.assume(
        not tally.invited or any(counts[letter] for letter in stored.CALLS),
        f"no call in {counted(tally.invited, 'answer')} with tools on offer",
    )


def _record_counts(provider: Prober, files: RequestFiles, tally: Tally, counts: Counter[str]) -> None:
    provider.measures |= {stored.OUTCOMES: tally.outcomes, stored.DIGEST: files.digest}
    if tally.resumed:
        provider.measures[stored.RESUMED] = tally.resumed
    calls, answers = (sum(counts[letter] for letter in letters) for letters in (stored.CALLS, stored.ANSWERS))
    accuracy = stored.schema_accuracy(counts)
    provider.count(ANSWERED, answers, tally.total - counts[Outcome.INEXPRESSIBLE])
    provider.count(FREE_OF_FAULTS, answers - tally.faulty, answers)
    provider.count(CALL_MADE, calls, answers)
    provider.count(ARGUMENTS_VALID, accuracy.hits, accuracy.trials)


def _report_findings(provider: Prober, tally: Tally) -> None:
    for finding, example in tally.examples():
        where = _where(example, tally)
        provider.exchanges[example.seen.exchange.id] = example.seen.exchange
        provider.findings.append(
            replace(finding, message=f"{finding.message} {where}", received=f"{finding.received} {where}")
        )
    if refused := tally.unanswered.get(Outcome.REFUSED):
        provider.last = refused.seen
        provider.exchanges[refused.seen.exchange.id] = refused.seen.exchange
        provider.report(Level.ERROR, f"{refused.seen.problem} {_where(refused, tally)}", "an answer")
        provider.last = None
    if tally.first:
        provider.exchanges[tally.first.id] = tally.first


def _report_gaps(provider: Prober, files: RequestFiles, tally: Tally) -> None:
    """One warning, since a probe keeps one finding of each level."""
    dialect = provider.endpoint.provider.dialect
    gaps = {
        f"not sent, as they cannot be put in {dialect}": tally.inexpressible,
        f"sent without fields that do not carry over to {dialect}": tally.dropped,
        "answers not validated": tally.unchecked,
        "entries left out": files.left_out,
    }
    if said := [f"{label}: {_listed(counter)}" for label, counter in gaps.items() if counter]:
        provider.warn("; ".join(said))


def _where(example: Example, tally: Tally) -> str:
    return f"({example.count:,} of {tally.total:,} requests, first at {example.place})"


def _listed(counter: Counter[str]) -> str:
    ranked = sorted(counter.items(), key=lambda item: (-item[1], item[0]))
    return ", ".join(f"{reason} ({number:,})" for reason, number in ranked)
