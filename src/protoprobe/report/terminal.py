"""A run as plain text."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from protoprobe.core.exchange import Exchange
from protoprobe.core.findings import Level, Verdict
from protoprobe.core.terminal import printable
from protoprobe.gate.statistics import describe_rate
from protoprobe.report.tables import clients, workload
from protoprobe.runs.conclusion import conclude, counted, faults
from protoprobe.runs.curl import curl_line
from protoprobe.runs.decision import Decision, Drift, Gate, Kind, RateChange
from protoprobe.runs.model import ProviderInfo, Result, Run
from protoprobe.runs.rates import Rate, totals

MOST_PROBES_NAMED = 12
MOST_DRIFT = 20


def failure_text(result: Result, exchanges: Mapping[str, Exchange], rules: Collection[str]) -> str:
    """Each of `rules` that a probe broke: the requirement, received beside expected, and a curl line."""
    lines = []
    for finding in (f for f in result.findings if f.rule in rules and f.level is not Level.NOTE):
        exchange = exchanges.get(finding.exchange or "")
        details = {
            "received": finding.received,
            "expected": finding.expected,
            "rate": describe_rate(result.rate_of(finding.rule)) if result.repeats else "",
            "breaks": finding.breaks,
            "resend": curl_line(exchange) if exchange else "",
        }
        lines.append(f"{finding.rule}: {finding.requirement}")
        lines += [f"  {label + ':':<9} {text}" for label, text in details.items() if text]
    return "\n".join(map(printable, lines))


def summary_lines(run: Run) -> Iterator[str]:
    answering = [p for p in run.providers if any(result.exchanges for result in run.results_of(p.name))]
    if answering:
        yield from map(printable, _table(run, answering))
    for provider in run.providers:
        yield ""
        yield from map(printable, _provider_lines(run, provider))


def gate_lines(gate: Gate, run: Run) -> Iterator[str]:
    labels = {provider.name: provider.label for provider in run.providers}
    for position, decision in enumerate(gate.decisions):
        yield from [""] * bool(position)
        yield from decision_lines(decision, labels[decision.provider])


def decision_lines(decision: Decision, label: str) -> Iterator[str]:
    against = f" against {decision.baseline}" if decision.baseline else ""
    lines = [f"{label}{against}: {decision.sentence}"]
    for change in decision.changes:
        is_urgent = change.kind.blocks or change.kind is Kind.UNVERIFIED
        count = f" ({counted(len(change.probes), 'probe')})" if change.probes else ""
        lines += [f"  {change.kind.upper() if is_urgent else change.kind:<12} {change.subject}{count}"]
        details = [change.message]
        if is_urgent or change.kind is Kind.INTERMITTENT:
            details += _first([f"in {probe}" for probe in change.probes], MOST_PROBES_NAMED)
        lines += [f"{'':15}{detail}" for detail in details]
    for rate in (rate for rate in decision.rates if rate.detectable_drop is not None):
        figures = f"{describe_rate(rate.baseline)} before, {describe_rate(rate.candidate)} now"
        lines += [f"  {'rate':<12} {rate.name}: {figures}"]
        lines += [] if rate.regressed else [f"{'':15}{hidden_drop(rate)}"]
    if thin := [rate for rate in decision.rates if rate.detectable_drop is None]:
        lines += [f"  {'rate':<12} {', '.join(rate.name for rate in thin)}", f"{'':15}{hidden_drop(thin[0])}"]
    lines += [f"  {note}" for note in decision.notes]
    lines += [f"  {'drift':<12} {text}" for text in _first([*map(drift_text, decision.drift)], MOST_DRIFT)]
    return map(printable, lines)


def hidden_drop(rate: RateChange) -> str:
    if rate.detectable_drop is None:
        return "too few samples: any drop could have hidden; use --probe-repeat"
    return f"a drop of less than {math.ceil(100 * rate.detectable_drop)} points could have hidden"


def drift_text(drift: Drift) -> str:
    before, after = (" or ".join(types) for types in (drift.before, drift.after))
    if before and after:
        return f"{drift.path} was {before}, and is now {after}"
    return f"{drift.path} ({before or after}) {'vanished' if before else 'appeared'}"


def _first(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most + 1 else [*lines[:most], f"and {len(lines) - most} more"]


def _table(run: Run, providers: list[ProviderInfo]) -> Iterator[str]:
    rows = [["area", *(provider.label for provider in providers)]]
    by_provider = [run.results_of(provider.name) for provider in providers]
    for area in dict.fromkeys(sorted(result.area for result in run.results)):
        rows.append([area, *(_tally([r for r in results if r.area == area]) for results in by_provider)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "   ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


def _tally(results: list[Result]) -> str:
    counts = Counter(result.verdict for result in results)
    words = {verdict: verdict.value for verdict in Verdict} | {Verdict.FAIL: "FAIL"}
    return ", ".join(f"{counts[verdict]} {word}" for verdict, word in words.items() if counts[verdict]) or "-"


def _provider_lines(run: Run, provider: ProviderInfo) -> Iterator[str]:
    results, decision = run.results_of(provider.name), run.gate and run.gate.decision_for(provider.name)
    if decision:
        yield from decision_lines(decision, provider.label)
    else:
        yield f"{provider.label}: {conclude(run, provider).sentence}"
    decided = {change.subject for change in decision.changes} if decision else set()
    for fault in faults(results):
        example = fault.example
        is_told = decision and (example.level is Level.ERROR or example.rule in decided)
        if example.level is not Level.NOTE and not is_told:
            rate = sum((result.rate_of(example.rule) for result in fault.results), Rate())
            often = f", in {describe_rate(rate)} of their trials" if run.repeat > 1 else ""
            yield f"  {example.level:<7} {example.rule} ({counted(len(fault.results), 'probe')}){often}"
            yield f"          {example.message}"
    if run.repeat > 1 and not (decision and decision.rates):
        for name, rate in totals(result.rates for result in results).items():
            yield f"  {'rate':<7} {name}: {describe_rate(rate)}"
    yield from (f"  {line}" for line in (*workload.lines(results), *clients.lines(provider)))
    if run.replay_of:
        yield f"  replayed from {run.replay_of}; no request was sent"
    elif provider.input_tokens or provider.output_tokens:
        tokens = f"{provider.input_tokens:,} tokens in and {provider.output_tokens:,} out"
        yield f"  {counted(provider.requests, 'request')}, {tokens}"
