"""Probes by providers, a table for each area."""

import re
from collections.abc import Iterable

from protoprobe.core.findings import Verdict
from protoprobe.report.clipping import clip
from protoprobe.report.html.cells import Cell, Cells, link_to
from protoprobe.report.html.elements import Html, badge, identifier, join, prose, provider_name, tag
from protoprobe.report.marks import SIGNS, Tone
from protoprobe.runs.decision import Kind
from protoprobe.runs.model import ProviderInfo, Result, Run

# Beyond this many providers, a variant is shown by its initial.
ROOMY = 4

_VARIANT = re.compile(r"(?P<name>.*?)(?:\[|(?P<open>-))(?P<variant>whole|streamed|once)\]", re.DOTALL)
_LEGEND = {
    Tone.GOOD: "pass",
    Tone.WARN: "pass with a warning",
    Tone.BAD: "fail",
    Tone.LIMIT: "unsupported",
    Tone.DOUBT: "inconclusive or unreachable",
}
_ARROWS = {Kind.REGRESSION: "▼", Kind.UNVERIFIED: "▽", Kind.FIXED: "▲"}

Row = dict[str, Result]  # A result of each variant, from any provider.


def matrix(run: Run, providers: list[ProviderInfo], cells: Cells) -> Html:
    areas: dict[str, dict[str, Row]] = {}
    for result in run.results:
        if (result.probe, result.provider) in cells:
            name, variant = _split(result.probe)
            areas.setdefault(result.area or "other", {}).setdefault(name, {}).setdefault(variant, result)
    tables = [_area(area, areas[area], providers, cells) for area in sorted(areas)]
    has_changes = any(cell.change in _ARROWS for cell in cells.values())
    notes = [
        "Open a cell for its evidence. Arrow keys move between cells, and / goes to the search.",
        "W is a whole response and S a streamed one." * (len(providers) > ROOMY),
        "Against the baseline, ▼ is a regression, ▲ a fix, and ▽ a pass that was not verified again."
        * has_changes,
        "A fraction is the share of trials with that verdict." * any(cell.share for cell in cells.values()),
    ]
    width = "roomy" if len(providers) <= ROOMY else "dense" if len(providers) <= 10 else "dense crowded"
    return join(
        [
            tag("p", " ".join(filter(None, notes)), class_="quiet"),
            tag("p", (badge(tone, words) for tone, words in _LEGEND.items()), class_="legend"),
            _filters(sorted(areas), providers, has_changes),
            tag("div", tables, id="areas", class_=width),
        ]
    )


def _split(probe: str) -> tuple[str, str]:
    """`a.b[x-streamed]` is the variant `streamed` of `a.b[x]`."""
    found = _VARIANT.fullmatch(probe)
    return (found["name"] + "]" * bool(found["open"]), found["variant"]) if found else (probe, "")


def _filters(areas: list[str], providers: list[ProviderInfo], has_changes: bool) -> Html:
    def select(name: str, options: Iterable[tuple[str, str]]) -> Html:
        choices = (tag("option", clip(text, 60), value=value) for value, text in options)
        return tag("label", name.capitalize(), tag("select", choices, name=name))

    show = {"": "Every row", "trouble": "Not a clean pass"}
    show |= {"differs": "Providers differ"} if providers[1:] else {}
    show |= {"changed": "Changed from the baseline"} if has_changes else {}
    show |= {verdict.value: verdict.capitalize() for verdict in Verdict}
    columns = [(str(number), provider.label) for number, provider in enumerate(providers)]
    return tag(
        "form",
        tag("label", "Search", tag("input", type="search", name="search", placeholder="probe or rule")),
        select("show", show.items()),
        select("area", [("", "Every area"), *((area, area) for area in areas)]),
        select("provider", [("", "Every provider"), *columns]) if providers[1:] else None,
        tag("output", name="shown", class_="quiet"),
        id="filters",
        role="search",
    )


def _area(area: str, rows: dict[str, Row], providers: list[ProviderInfo], cells: Cells) -> Html:
    head = [tag("th", tag("h3", area), scope="col")]
    head += [tag("th", provider_name(provider), scope="col") for provider in providers]
    body = (_row(name.removeprefix(f"{area}."), row, providers, cells) for name, row in rows.items())
    table = tag("table", tag("thead", tag("tr", head)), tag("tbody", body), class_="matrix")
    return tag("div", table, class_="area", data_area=area)


def _row(name: str, row: Row, providers: list[ProviderInfo], cells: Cells) -> Html:
    requirement = clip(next(iter(row.values())).requirement, 300)
    heading = tag("th", identifier(clip(name, 200)), tag("small", prose(requirement)), scope="row")
    variants = sorted(row, reverse=True)
    is_roomy = len(providers) <= ROOMY
    columns = [[cells.get((row[v].probe, provider.name)) for v in variants] for provider in providers]
    rules = {f.rule for column in columns for cell in column if cell for f in cell.result.findings}
    chips = (
        tag("td", tag("div", (_chip(c, v, is_roomy) for c, v in zip(column, variants, strict=True))))
        for column in columns
    )
    return tag("tr", heading, chips, data_rules=clip(" ".join(sorted(rules)), 400) or None)


def _chip(cell: Cell | None, variant: str, is_roomy: bool) -> Html:
    if cell is None:
        return tag("span", "not run" if is_roomy else "–", class_="chip absent", title="not run")
    variant = "" if variant == "once" else variant
    label = (variant or cell.result.verdict) if is_roomy else variant[:1].upper()
    arrow = _ARROWS.get(cell.change) if cell.change else None
    spoken = [variant, cell.words, cell.share and f"in {cell.share} trials", cell.change]
    return tag(
        "a",
        f"{SIGNS[cell.tone]} {label}",
        tag("sub", " ".join(filter(None, (arrow, cell.share)))) if arrow or cell.share else None,
        href=link_to(cell.result),
        class_=f"chip {cell.tone}",
        aria_label=", ".join(filter(None, spoken)),
        data_verdict=cell.result.verdict,
        data_changed=arrow is not None,
        data_key=cell.key,
    )
