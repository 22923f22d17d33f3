"""The first screen: the answer, and each provider's faults."""

from collections import Counter

from protoprobe.core.findings import Verdict
from protoprobe.report.answer import Answer, Standing, worst_first
from protoprobe.report.entries import QUOTED, Entry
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
from protoprobe.report.terminal import drift_text
from protoprobe.runs.conclusion import counted
from protoprobe.runs.decision import Drift
from protoprobe.runs.model import Result

MAX_ENTRIES = 600  # Faults, shared between the providers.
MAX_LINKS, MAX_DRIFT = 6, 60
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
            None if each.is_traffic else _bar(each),
        ]
        for number, each in enumerate(providers)
    ]
    return scroller("Providers", grid(["Provider", "Answer", "Why", "Verdicts"], rows, "scoreboard"))


def cards(providers: list[Standing], cells: Cells) -> list[Html]:
    numbers = {standing.provider.name: number for number, standing in enumerate(providers)}
    return [
        tag(
            "article",
            _heading(standing, is_alone=not providers[1:]),
            _entries(standing, cells, MAX_ENTRIES // len(providers), OPEN_AT_FIRST if place == 0 else 0),
            [_gap(verdict, standing.results, cells) for verdict in _GAPS],
            _drift(standing.decision.drift) if standing.decision else None,
            id=f"provider-{numbers[standing.provider.name]}",
            class_="card",
        )
        for place, standing in enumerate(worst_first(providers))
    ]


def _heading(standing: Standing, *, is_alone: bool) -> Html:
    provider, answer = standing.provider, standing.answer
    facts = [provider.model and f"model {provider.model}", provider.dialect, provider.url]
    if provider.requests:
        facts.append(counted(provider.requests, "request"))
    if provider.input_tokens or provider.output_tokens:
        facts.append(f"{provider.input_tokens:,} tokens in, {provider.output_tokens:,} out")
    tally = [badge(tone, f"{count:,} {verdict}") for verdict, count, tone in _shares(standing)]
    return tag(
        "header",
        tag("h2", provider_name(provider)),
        None if is_alone else badge(answer.tone, answer.title),
        tag("div", tally, class_="tally"),
        tag("p", " · ".join(filter(None, facts)), class_="facts quiet"),
        (tag("p", prose(note), class_="facts") for note in standing.notes),
    )


def _entries(standing: Standing, cells: Cells, room: int, opened: int) -> list[Html]:
    shown = [
        _entry(entry, cells, is_open=entry.is_urgent and position < opened)
        for position, entry in enumerate(standing.entries[:room])
    ]
    if left_out := len(standing.entries) - len(shown):
        shown.append(tag("p", f"{counted(left_out, 'more finding')}: see run.json.", class_="quiet"))
    return shown


def _entry(entry: Entry, cells: Cells, *, is_open: bool) -> Html:
    facts = {name: tag("samp", fact) if name in QUOTED else prose(fact) for name, fact in entry.facts.items()}
    facts |= {"Evidence": _links(entry.results, cells)} if entry.results else {}
    rule = [" ", tag("code", entry.example.rule, class_="rule")] if entry.example else None
    body = tag("dl", ([tag("dt", name), tag("dd", fact)] for name, fact in facts.items())) if facts else None
    return _fold(
        badge(entry.tone, entry.label), [prose(entry.title), rule], entry.count, body, is_open=is_open
    )


def _drift(drift: list[Drift]) -> Html | None:
    items = [tag("li", tag("samp", drift_text(each))) for each in drift[:MAX_DRIFT]]
    if len(drift) > MAX_DRIFT:
        items.append(tag("li", f"{counted(len(drift) - MAX_DRIFT, 'more field')}: see run.json."))
    title = "Responses have another shape than the baseline's. This matters only if you read these fields."
    return (
        _fold(badge(Tone.NEUTRAL, "drift"), title, counted(len(drift), "field"), tag("ul", items))
        if drift
        else None
    )


_GAPS = {
    Verdict.UNREACHABLE: "Not verified, because the provider gave no answer.",
    Verdict.UNSUPPORTED: "Refused with a clear error. This matters only if you use these features.",
    Verdict.INCONCLUSIVE: "Not verified, because the probe could not show what it tests.",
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
    count = counted(sum(map(len, by_reason.values())), "probe")
    return _fold(badge(tone_of(verdict) or Tone.NEUTRAL, verdict), _GAPS[verdict], count, tag("ul", items))


def _fold(label: Html, title: Content, count: str, body: Html | None, *, is_open: bool = False) -> Html:
    line = [label, tag("span", title), tag("span", count, class_="count")]
    if body is None:
        return tag("div", tag("div", line, class_="line"), class_="entry")
    return tag("details", tag("summary", line, class_="line"), body, class_="entry", open=is_open)


def _links(results: list[Result], cells: Cells) -> Html:
    shown = [result for result in results[:MAX_LINKS] if place_of(result) in cells]
    more = tag("span", f"and {len(results) - len(shown):,} more") if len(results) > len(shown) else None
    return tag(
        "div", (tag("a", result.probe, href=link_to(result)) for result in shown), more, class_="links"
    )


def _shares(standing: Standing) -> list[tuple[Verdict, int, Tone]]:
    counts = Counter(result.verdict for result in standing.results if not standing.is_traffic)
    tones = {verdict: tone_of(verdict) or Tone.NEUTRAL for verdict in Verdict}
    if (
        standing.answer.tone is Tone.DOUBT or standing.provider.outage
    ):  # What is not verified must not look green.
        tones[Verdict.PASS] = Tone.NEUTRAL
    return [(verdict, counts[verdict], tones[verdict]) for verdict in Verdict if counts[verdict]]


def _bar(standing: Standing) -> Html:
    shares, start, parts = _shares(standing), 0.0, []
    for _, count, tone in shares:
        width = 100 * count / len(standing.results)
        parts.append(tag("rect", x=f"{start:.2f}%", width=f"{width:.2f}%", height="100%", class_=tone))
        start += width
    words = ", ".join(f"{count:,} {verdict}" for verdict, count, _ in shares) or "no result"
    return tag("svg", tag("title", words), parts, class_="bar", role="img")
