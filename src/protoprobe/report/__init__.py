"""Views of a stored run, one module per format."""

from pathlib import Path

from protoprobe.runs.folder import REPORT, SUMMARY, read_exchanges, write_whole
from protoprobe.runs.model import Run


def write_reports(run: Run, folder: Path) -> None:
    """Write report.html and summary.md beside the run's own files."""
    list(read_exchanges(folder))
    write_whole(folder / REPORT, b"")
    write_whole(folder / SUMMARY, b"")
