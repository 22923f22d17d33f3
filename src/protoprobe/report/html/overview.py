"""The first screen: the answer, and each provider's faults."""

from collections import Counter

from protoprobe.core.findings import Level, Verdict
from protoprobe.report.advice import advice_for
from protoprobe.report.answer import Answer, Standing
from protoprobe.report.html.cells import Cells, link_to, place_of
from protoprobe.report.html.elements import (
    Content,
    Html,
    badge,
    grid,
    prose,
    provider_name,
    scroller,
    sign,
    tag,
)
from protoprobe.report.marks import Tone, tone_of
from protoprobe.runs.conclusion import Fault, counted
from protoprobe.runs.model import Result

MAX_ENTRIES = 600  # Faults, shared between the providers.
MAX_LINKS = 6
OPEN_AT_FIRST = 6


def banner(answer: Answer, caveats: list[str]) -> Html:
    words = [tag("h1", answer.title), tag("p", prose(answer.why), class_="why")]
    words += [tag("p", caveat, class_="caveat") for caveat in caveats]
    return tag("div", sign(answer.tone), tag("div", words), class_=f"banner {answer.tone}")


def scoreboard(providers: list[Standing]) -> Html:
    rows = [
        [
            tag("a", provider_name(each.provider), href=f"#provider-{number}"),
            badge(each.answer.tone, each.answer.title),
            prose(each.answer.why),
            _bar(each),
        ]
        for number, each in enumerate(providers)
    ]
    return scroller("Providers", grid(["Provider", "Answer", "Why", "Verdicts"], rows, "scoreboard"))


def cards(providers: list[Standing], cells: Cells) -> list[Html]:
    return [_card(number, standing, cells, len(providers)) for number, standing in enumerate(providers)]


def _card(number: int, standing: Standing, cells: Cells, among: int) -> Html:
    provider, answer = standing.provider, standing.answer
    facts = [provider.model, provider.dialect, provider.url]
    if provider.requests:
        facts.append(counted(provider.requests, "request"))
    if provider.input_tokens or provider.output_tokens:
        facts.append(f"{provider.input_tokens:,} tokens in, {provider.output_tokens:,} out")
    shown = standing.faults[: MAX_ENTRIES // among]
    entries = [
        _fault(fault, cells, is_open=fault.example.level is Level.ERROR and n < OPEN_AT_FIRST // among)
        for n, fault in enumerate(shown)
    ]
    if left_out := len(standing.faults) - len(shown):
        entries.append(tag("p", f"{counted(left_out, 'more finding')}: see run.json.", class_="quiet"))
    return tag(
        "article",
        tag(
            "header",
            tag("h2", provider_name(provider)),
            badge(answer.tone, answer.title),
            tag("p", prose(answer.why)) if among > 1 else None,
            tag("p", " · ".join(filter(None, facts)), class_="facts quiet"),
            tag("div", _bar(standing), _tally(standing), class_="tally"),
        ),
        entries,
        [_gap(verdict, standing.results, cells) for verdict in _GAPS],
        id=f"provider-{number}",
        class_="card",
    )


def _fault(fault: Fault, cells: Cells, *, is_open: bool) -> Html:
    finding = fault.example
    facts = {
        "Received": tag("samp", finding.received or finding.message),
        "Expected": finding.expected and tag("samp", finding.expected),
        "Breaks": prose(finding.breaks),
        "What to do": prose(advice_for(finding.rule)),
        "Evidence": _links(fault.results, cells),
    }
    return _entry(
        badge(tone_of(finding.level) or Tone.NEUTRAL, finding.level),
        [prose(finding.requirement), " ", tag("code", finding.rule, class_="rule")],
        len(fault.results),
        tag("dl", ([tag("dt", name), tag("dd", fact)] for name, fact in facts.items() if fact)),
        is_open=is_open,
    )


_GAPS = {
    Verdict.UNREACHABLE: "Not verified, because the provider gave no answer.",
    Verdict.UNSUPPORTED: "Refused with a clear error. This matters only if you use these features.",
    Verdict.INCONCLUSIVE: "Not verified, because the model did not do what the probe needed.",
}


def _gap(verdict: Verdict, results: list[Result], cells: Cells) -> Html | None:
    """The probes that neither passed nor failed, by reason."""
    by_reason: dict[str, list[Result]] = {}
    for result in results:
        if result.verdict is verdict:
            by_reason.setdefault(result.reason, []).append(result)
    if not by_reason:
        return None
    items = [
        tag("li", prose(why), _links(those, cells)) for why, those in list(by_reason.items())[:MAX_LINKS]
    ]
    if len(by_reason) > MAX_LINKS:
        items.append(tag("li", f"{counted(len(by_reason) - MAX_LINKS, 'more reason')}: see the matrix."))
    count = sum(map(len, by_reason.values()))
    return _entry(badge(tone_of(verdict) or Tone.NEUTRAL, verdict), _GAPS[verdict], count, tag("ul", items))


def _entry(label: Html, title: Content, probes: int, body: Html, *, is_open: bool = False) -> Html:
    count = tag("span", counted(probes, "probe"), class_="count")
    return tag(
        "details", tag("summary", label, tag("span", title), count), body, class_="entry", open=is_open
    )


def _links(results: list[Result], cells: Cells) -> Html:
    shown = [result for result in results[:MAX_LINKS] if place_of(result) in cells]
    more = tag("span", f"and {len(results) - len(shown):,} more") if len(results) > len(shown) else None
    return tag(
        "div", (tag("a", result.probe, href=link_to(result)) for result in shown), more, class_="links"
    )


def _shares(standing: Standing) -> list[tuple[Verdict, int, Tone]]:
    counts = Counter(result.verdict for result in standing.results)
    tones = {verdict: tone_of(verdict) or Tone.NEUTRAL for verdict in Verdict}
    if standing.answer.tone is Tone.DOUBT:  # What is not verified must not look green.
        tones[Verdict.PASS] = Tone.NEUTRAL
    return [(verdict, counts[verdict], tones[verdict]) for verdict in Verdict if counts[verdict]]


def _tally(standing: Standing) -> list[Html]:
    return [badge(tone, f"{count:,} {verdict}") for verdict, count, tone in _shares(standing)]


def _bar(standing: Standing) -> Html:
    shares, start, parts = _shares(standing), 0.0, []
    for _, count, tone in shares:
        width = 100 * count / len(standing.results)
        parts.append(tag("rect", x=f"{start:.2f}%", width=f"{width:.2f}%", height="100%", class_=tone))
        start += width
    words = ", ".join(f"{count:,} {verdict}" for verdict, count, _ in shares) or "no result"
    return tag("svg", tag("title", words), parts, class_="bar", role="img")
