"""Views of a stored run, one module per format."""

from collections.abc import Iterable
from pathlib import Path

from protoprobe.core.exchange import Exchange
from protoprobe.runs.folder import REPORT, SUMMARY, read_exchanges, write_whole
from protoprobe.runs.model import Run


def write_reports(run: Run, folder: Path, exchanges: Iterable[Exchange] | None = None) -> None:
    """Write report.html and summary.md into `folder`, which by default also supplies the exchanges."""
    # Imported here, so that a run's first request does not wait for them.
    from protoprobe.report.html import render_html
    from protoprobe.report.markdown import render_markdown

    page = render_html(run, read_exchanges(folder) if exchanges is None else exchanges)
    write_whole(folder / REPORT, page.encode())
    write_whole(folder / SUMMARY, render_markdown(run).encode())
