"""Tables as lines of text."""

from itertools import zip_longest
from textwrap import fill, wrap

import pandas as pd
from rich.cells import cell_len, set_cell_size

from streetdiff.report.tables import Table
from streetdiff.report.wording import short_apart

_MOST_ROWS = 16
_HEADING_WIDTH, _GAP = 14, "  "
# Until a table fits: names are cut to so many letters, and then the columns to so many.
_CUTS = ((40, 7), (28, 4), (20, 1))


def table_lines(table: Table, width: int) -> list[str]:
    """In aligned columns. Long names are cut and the last columns dropped, but no number is cut."""
    cells = table.as_text(_MOST_ROWS)
    whole, names = cells.copy(), range(2 if table.pair else 1)
    for most, least_columns in _CUTS:
        for at in names if _width_of(cells) > width else ():
            cells.iloc[:, at] = short_apart(whole.iloc[:, at], most)
        while _width_of(cells) > width and cells.shape[1] > least_columns:
            cells = cells.iloc[:, :-1]
    lines = aligned(cells)
    if table.pair and table.extent(_MOST_ROWS):
        lines.insert(-(_MOST_ROWS // 2), "...")
    footnote = table.footnote(table.shown_rows(_MOST_ROWS))
    return [fill(table.title_of(_MOST_ROWS), width), *lines, *filter(None, [footnote])]


def _width_of(cells: pd.DataFrame) -> int:
    return max(map(cell_len, aligned(cells)))


def aligned(cells: pd.DataFrame) -> list[str]:
    """A heading that is much longer than its cells takes several lines."""
    headings = [
        wrap(heading, max(_HEADING_WIDTH, *map(cell_len, column)), break_long_words=False)
        for heading, column in cells.items()
    ]
    rows = list(zip_longest(*map(reversed, headings), fillvalue=""))[::-1]
    rows += cells.to_numpy().tolist()
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return [_GAP.join(map(set_cell_size, row, widths)).rstrip() for row in rows]
