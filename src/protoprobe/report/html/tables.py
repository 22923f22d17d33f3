"""Any table from `report.tables`."""

from protoprobe.report.clipping import worst_rows
from protoprobe.report.html.elements import Html, badge, grid, join, prose, scroller, tag
from protoprobe.report.marks import tone_of
from protoprobe.report.tables import Table
from protoprobe.runs.conclusion import counted

MAX_CELLS = 2000


def table_html(table: Table) -> Html:
    rows = worst_rows(table.rows, MAX_CELLS // max(1, len(table.columns)))
    left_out = len(table.rows) - len(rows)
    body = ([prose(cell) if n == 0 else _cell(cell) for n, cell in enumerate(row)] for row in rows)
    return join(
        [
            tag("p", prose(table.note), class_="quiet"),
            scroller(table.title, grid(table.columns, body)),
            tag("p", f"{counted(left_out, 'more row')} not shown.", class_="quiet") if left_out else None,
        ]
    )


def _cell(text: str) -> Html:
    tone = tone_of(text)
    return badge(tone, text) if tone else prose(text)
