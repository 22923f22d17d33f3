"""Keeping a report's size bounded, whatever the run holds."""

from protoprobe.report.marks import Tone, tone_of


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def worst_rows(rows: list[list[str]], limit: int) -> list[list[str]]:
    """All the rows of a table if there is room, and otherwise those with the worst news."""
    return rows if len(rows) <= limit else sorted(rows, key=_worst_of)[:limit]


def _worst_of(row: list[str]) -> int:
    return min((list(Tone).index(tone) for tone in map(tone_of, row[1:]) if tone), default=len(Tone))
