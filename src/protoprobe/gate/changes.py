"""Everything that is worth saying about one provider's results, blocking or not."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from protoprobe.core.findings import Verdict
from protoprobe.gate.chance import Pair, Spread, model_is_random, times_shown
from protoprobe.gate.standard import UNVERIFIED, Standard
from protoprobe.runs.decision import Change, Kind
from protoprobe.runs.model import Result


def changes_in(results: Sequence[Result], pairs: Sequence[Pair], standard: Standard) -> Iterator[Change]:
    objections = [change for result in results for change in standard.objections(result)]
    yield from objections
    settled = {(change.subject, probe) for change in objections for probe in change.probes}
    unsettled: defaultdict[str, list[Result]] = defaultdict(list)
    for result in results:
        for rule in standard.open_faults(result):
            if (rule, result.probe) not in settled:
                unsettled[rule].append(result)
        for waiver in standard.waivers_used(result):
            yield Change(
                kind=Kind.WAIVED, subject=waiver.subject, message=waiver.reason, probes=[result.probe]
            )

    is_random, blocked = model_is_random(pairs), {subject for subject, _ in settled}
    for rule, showing in unsettled.items():
        message = standard.open_faults(showing[0])[rule].message
        known = Change(kind=Kind.KNOWN, subject=rule, message=message, probes=[r.probe for r in showing])
        if rule in standard.known_rules:
            yield from _known_fault(known, Spread(rule, pairs, standard), is_random)
        elif rule in blocked or not is_random or times_shown(rule, showing) > 1:
            yield replace(known, kind=Kind.REGRESSION)
        else:
            message = f"shown just once, and the baseline may have missed it by chance: {message}"
            yield replace(known, kind=Kind.UNVERIFIED, message=message)
    yield from _lost_passes(results, standard, {probe for _, probe in settled})
    yield from _fixes(results, pairs, standard)


def gathered(changes: Iterable[Change]) -> list[Change]:
    """One entry for each kind of thing that happened, the gravest first."""
    entries: dict[tuple[Kind, str, str], list[Change]] = defaultdict(list)
    for change in changes:
        # One verdict has many causes. A provider's own words follow in brackets, and differ every time.
        cause = change.message.partition("(")[0] if change.subject in tuple(Verdict) else ""
        entries[change.kind, change.subject, cause].append(change)
    joined = (
        replace(alike[0], probes=list(dict.fromkeys(probe for change in alike for probe in change.probes)))
        for alike in entries.values()
    )
    return sorted(joined, key=lambda change: (list(Kind).index(change.kind), -len(change.probes)))


def _known_fault(known: Change, spread: Spread, is_random: bool) -> Iterator[Change]:
    why, worse = spread.worsening(is_random) or ("", [])
    if worse:
        yield replace(known, kind=Kind.REGRESSION, message=f"{why}: {known.message}", probes=worse)
    if moved := [probe for probe in spread.new_probes if probe not in worse]:
        message = f"new here, but within chance, since the baseline has this fault too: {known.message}"
        yield replace(known, kind=Kind.INTERMITTENT, message=message, probes=moved)
    if same := [probe for probe in known.probes if probe not in {*worse, *moved}]:
        yield replace(known, probes=same)


def _lost_passes(results: Sequence[Result], standard: Standard, blocked: set[str]) -> Iterator[Change]:
    now = {result.probe: result for result in results}
    for probe, before in standard.before.items():
        after = now.get(probe)
        if before.verdict is not Verdict.PASS or probe in blocked:
            continue
        if not after:
            message = "passed before, and has no result now"
            yield Change(kind=Kind.UNVERIFIED, subject="not run", message=message, probes=[probe])
        elif after.verdict in (*UNVERIFIED, Verdict.UNSUPPORTED) and not standard.waivers_used(after):
            tries = f" after {after.retries} more tries" if after.retries > 1 else ""
            message = f"passed before, and is {after.verdict}{tries}: {after.reason}"
            yield Change(kind=Kind.UNVERIFIED, subject=after.verdict.value, message=message, probes=[probe])


def _fixes(results: Sequence[Result], pairs: Sequence[Pair], standard: Standard) -> Iterator[Change]:
    """A fault that still shows somewhere has only moved."""
    remaining = {rule for result in results for rule in standard.policy.faults_of(result)}
    for before, after in pairs:
        if after.verdict is Verdict.PASS and before.verdict is Verdict.UNSUPPORTED:
            message = "was unsupported, and passes now"
            yield Change(kind=Kind.FIXED, subject=before.verdict.value, message=message, probes=[after.probe])
        if after.verdict in (Verdict.PASS, Verdict.FAIL):
            for rule in sorted(standard.policy.faults_of(before).keys() - remaining):
                yield Change(kind=Kind.FIXED, subject=rule, message="no longer seen", probes=[after.probe])
