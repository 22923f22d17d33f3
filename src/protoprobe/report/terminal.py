"""A run as plain text."""

from collections import Counter
from collections.abc import Iterator, Mapping

from protoprobe.core.exchange import Exchange
from protoprobe.core.findings import Level, Verdict
from protoprobe.core.terminal import printable
from protoprobe.runs.conclusion import conclude, counted, faults
from protoprobe.runs.curl import curl_line
from protoprobe.runs.model import ProviderInfo, Result, Run


def failure_text(result: Result, exchanges: Mapping[str, Exchange]) -> str:
    """Each error of a failed probe: the requirement, received beside expected, and a curl line."""
    lines = []
    for finding in (finding for finding in result.findings if finding.level is Level.ERROR):
        exchange = exchanges.get(finding.exchange or "")
        details = {
            "received": finding.received,
            "expected": finding.expected,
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
    yield f"{provider.label}: {conclude(run, provider).sentence}"
    for fault in faults(run.results_of(provider.name)):
        example = fault.example
        if example.level is not Level.NOTE:
            yield f"  {example.level:<7} {example.rule} ({counted(len(fault.results), 'probe')})"
            yield f"          {example.message}"
    if provider.input_tokens or provider.output_tokens:
        tokens = f"{provider.input_tokens:,} tokens in and {provider.output_tokens:,} out"
        yield f"  {counted(provider.requests, 'request')}, {tokens}"
