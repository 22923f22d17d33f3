"""report.html: one file that needs no network.

The answer, the matrix and the tables are plain HTML. The script only adds the filters and the evidence.
"""

import base64
import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from protoprobe.core.exchange import Exchange
from protoprobe.report.answer import Answer, caveats, headline, standings
from protoprobe.report.html.archive import Archive
from protoprobe.report.html.cells import choose_cells
from protoprobe.report.html.elements import Content, Html, join, tag
from protoprobe.report.html.evidence import Evidence
from protoprobe.report.html.matrix import matrix
from protoprobe.report.html.overview import banner, cards, scoreboard
from protoprobe.report.html.plots import latency_plot, rate_plots
from protoprobe.report.html.tables import table_html
from protoprobe.report.tables import tables_of
from protoprobe.runs.conclusion import Conclusion, counted
from protoprobe.runs.model import Run

MAX_PROVIDERS = 40
MAX_ARCHIVE_BYTES = 6_000_000

_FORBIDDEN = "default-src 'none'; base-uri 'none'; form-action 'none'"


def render_html(
    run: Run, exchanges: Iterable[Exchange], traffic: Mapping[str, Conclusion] | None = None
) -> str:
    """The whole page. `exchanges` is read once, and the page's size is bounded however many there are.

    A check of recorded traffic has rules for rows, not probes, and gives each provider's conclusion in `traffic`.
    """
    everyone = standings(run, traffic)
    answer, shown = headline(everyone), everyone[:MAX_PROVIDERS]
    providers = [standing.provider for standing in shown]
    cells = choose_cells(shown)
    evidence, archive = Evidence(run.results, cells, exchanges), Archive()
    archive.fill(evidence.cell_records(), MAX_ARCHIVE_BYTES // 3)
    details = len(archive.keys)
    archive.fill(evidence.exchange_records(), MAX_ARCHIVE_BYTES)
    held = len(archive.keys) - details
    left_out = _left_out(
        provider=(len(shown), len(everyone)),
        result=(len(cells), len(run.results)),
        exchange=(held, evidence.recorded if held < evidence.referred_to else held),
    )
    sections = [
        ("Matrix", join([left_out, matrix(run, providers, cells)]) if cells else None),
        *((table.title, table_html(table)) for table in tables_of(run)),
        ("Rates", rate_plots(shown)),
        ("Latency", None if traffic else latency_plot(providers, evidence.seconds)),
    ]
    first = [
        banner(answer, caveats(run, everyone)),
        scoreboard(shown) if shown[1:] else None,
        cards(shown, cells),
    ]
    about = [
        f"protoprobe {run.version}",
        run.started,
        f"{run.seconds:,.1f} s" * bool(run.seconds),
        f"baseline {run.gate.baseline}" if run.gate and run.gate.baseline else "",
        f"holds {held:,} of {counted(evidence.recorded, 'exchange')}; the rest are left out"
        * (held < evidence.recorded),
    ]
    return _page(
        answer,
        " · ".join(filter(None, about)),
        first,
        [(title, body) for title, body in sections if body],
        archive,
    )


def _left_out(**counts: tuple[int, int]) -> Html | None:
    parts = [f"{kept:,} of {counted(total, noun)}" for noun, (kept, total) in counts.items() if kept < total]
    text = (
        f"This page holds {' and '.join(parts)}, with the evidence for findings chosen first. "
        "The rest is left out, and is in the run's own files."
    )
    return tag("p", text, id="left-out", class_="notice") if parts else None


def _page(
    answer: Answer, footer: str, first: Content, sections: list[tuple[str, Html]], archive: Archive
) -> str:
    style = _asset("page.css", "evidence.css")
    script = _asset("text.js", "matrix.js", "exchange.js", "cell.js")
    policy = f"{_FORBIDDEN}; style-src {_hash(style)}; script-src {_hash(script)}"
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{answer.title} · protoprobe"),
        tag("style", style),
    ]
    links = [tag("a", "Answer", href="#answer")]
    links += [tag("a", title, href=f"#section-{n}") for n, (title, _) in enumerate(sections)]
    main = [tag("section", first, id="answer", aria_label="Answer")]
    main += [
        tag("section", tag("h2", title), body, id=f"section-{n}") for n, (title, body) in enumerate(sections)
    ]
    body = [
        tag("header", tag("b", "protoprobe"), tag("nav", links, aria_label="Sections"), class_="top"),
        tag("noscript", tag("p", "The filters and the evidence need JavaScript.", class_="notice")),
        tag("main", main),
        tag("footer", footer, class_="quiet"),
        tag("dialog", id="cell", aria_labelledby="cell-title"),
        tag("script", script, type="module"),
    ]
    # The archive is most of the page, so it is joined in once and not copied at each level of nesting.
    start = ['<!doctype html>\n<html lang="en">', tag("head", head), "<body>"]
    return "".join([*start, *body, *archive.blocks, "</body></html>\n"])


def _asset(*names: str) -> Html:
    return Html("\n".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in names))


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
