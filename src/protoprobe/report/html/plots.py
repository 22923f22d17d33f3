"""Plots. Each is a table, so that the figures are there to read and the drawing only adds to them."""

import math
from collections.abc import Callable, Mapping

from protoprobe.gate.statistics import describe_rate, interval
from protoprobe.report.answer import Standing
from protoprobe.report.html.elements import Content, Html, badge, grid, join, provider_name, scroller, tag
from protoprobe.report.marks import Tone
from protoprobe.report.terminal import hidden_drop
from protoprobe.runs.decision import RateChange
from protoprobe.runs.model import ProviderInfo
from protoprobe.runs.rates import Rate, totals

SHORTEST = 0.001
MAX_RATES = 20

Scale = Callable[[float], str]  # From a value to its place across the plot.


def rate_plots(providers: list[Standing]) -> Html | None:
    rows: dict[str, list[tuple[Content, Rate, Content]]] = {}
    has_baseline = any(standing.is_baseline for standing in providers)
    for standing in providers:
        name = provider_name(standing.provider)
        own = totals(result.rates for result in standing.results)
        changes = {change.name: change for change in standing.decision.rates} if standing.decision else {}
        for subject in list(own | changes)[:MAX_RATES]:
            change = changes.get(subject)
            if change and not has_baseline:
                rows.setdefault(subject, []).append((["Baseline of ", name], change.baseline, None))
            rate = change.candidate if change else own[subject]
            rows.setdefault(subject, []).append((name, rate, _judgement(change) if change else None))
    if not rows:
        return None
    note = (
        "How the model behaved through each provider. A low rate alone breaks no rule. "
        "The dot is the rate that was seen, and the line is its 95% interval."
    )
    tables = (_rate_table(subject, those) for subject, those in list(rows.items())[:MAX_RATES])
    return join([tag("p", note, class_="quiet"), tables])


def _rate_table(subject: str, rows: list[tuple[Content, Rate, Content]]) -> Html:
    ticks = {step / 4: f"{step / 4:.0%}" for step in range(5)}
    cells = (
        [name, _track(_across, ticks, rate.share, interval(rate)), [describe_rate(rate), judgement]]
        for name, rate, judgement in rows
        if rate.trials
    )
    return scroller(subject, grid([tag("h3", subject), _axis(_across, ticks), "Rate"], cells, "plot rates"))


def _judgement(change: RateChange) -> Html:
    if change.regressed:
        return tag("small", badge(Tone.BAD, "significant drop"), f" p = {change.p_value:.2g}")
    return tag("small", hidden_drop(change))


def latency_plot(providers: list[ProviderInfo], seconds: Mapping[str, list[float]]) -> Html | None:
    timed = [
        (provider, sorted(seconds[provider.name])) for provider in providers if seconds.get(provider.name)
    ]
    if not timed:
        return None
    spreads = [[max(SHORTEST, _percentile(times, p)) for p in (5, 25, 50, 75, 95)] for _, times in timed]
    low = math.floor(math.log10(min(spread[0] for spread in spreads)))
    high = math.floor(math.log10(max(spread[-1] for spread in spreads))) + 1
    ticks = {10.0**power: duration(10.0**power) for power in range(low, high + 1)}

    def scale(value: float) -> str:
        return _across((math.log10(value) - low) / (high - low))

    rows = [
        [
            provider_name(provider),
            _track(scale, ticks, middle, (p5, p95), (p25, p75)),
            duration(middle),
            duration(p95),
            f"{len(times):,}",
        ]
        for (provider, times), (p5, p25, middle, p75, p95) in zip(timed, spreads, strict=True)
    ]
    note = (
        "Time to the last byte of each successful response, on a logarithmic scale. The dot is the median, the box "
        "holds the middle half, and the line runs from the 5th to the 95th percentile. Replies differ in length."
    )
    table = grid(["Provider", _axis(scale, ticks), "Median", "95th", "Responses"], rows, "plot")
    return join([tag("p", note, class_="quiet"), scroller("Latency", table)])


def _percentile(ordered: list[float], percent: int) -> float:
    return ordered[math.ceil(len(ordered) * percent / 100) - 1]


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{round(seconds, 1):g} s"


def _across(share: float) -> str:
    return f"{6 + 88 * share:.1f}%"  # The margins leave room for the outer labels.


def _axis(scale: Scale, ticks: Mapping[float, str]) -> Html:
    labels = (tag("text", label, x=scale(value), y=14) for value, label in ticks.items())
    return tag("svg", labels, class_="axis", role="img", aria_label="Plot")


def _track(scale: Scale, ticks: Mapping[float, str], dot: float, *spans: tuple[float, float]) -> Html:
    lines = [tag("line", x1=scale(tick), x2=scale(tick), y1=0, y2="100%", class_="tick") for tick in ticks]
    for (start, end), kind in zip(spans, ("whisker", "box"), strict=False):
        lines.append(tag("line", x1=scale(start), x2=scale(end), y1="50%", y2="50%", class_=kind))
    return tag("svg", lines, tag("circle", cx=scale(dot), cy="50%", r=5), class_="track", aria_hidden="true")
