"""Read a user's CSV or Excel table, as spreadsheets really save it."""

import csv
import datetime
import io
import re
import unicodedata
import zipfile
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from streetdiff import limits
from streetdiff.errors import InputError
from streetdiff.progress import log

_BLANKS = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", ".."}
_TOTALS = {"total", "totals", "grand_total"}
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:{0}\d{{2,3}})*{0}\d{{3}}(?:{1}\d*)?"
_PLAIN = r"[-+]?(?:\d+(?:{0}\d*)?|{0}\d+)(?:[eE][-+]?\d+)?"


def check_file(path: Path, limit: float = np.inf) -> None:
    """Refuse a file that is missing, empty, or larger than `limit` bytes once unpacked."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the name and the folder.")
    size = path.stat().st_size
    if size == 0:
        raise InputError(f"{path} is empty. Download or export it again.")
    if path.suffix.lower() in (".zip", ".xlsx", ".xlsm") and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    if size > limit:
        raise InputError(
            f"{path} unpacks to {size / 1e6:,.0f} MB, over the limit of {limit / 1e6:,.0f} MB. "
            "Export only the part that you need."
        )


def heading(text: str) -> str:
    """A column's name without its case and spacing."""
    return re.sub(r"[\s_-]+", "_", text.strip().casefold())


def column_called(columns: Iterable[str], names: Iterable[str]) -> str | None:
    """The column with the first of these names that occurs, whatever its case and spacing."""
    by_heading = {heading(str(column)): column for column in columns}
    return next((by_heading[heading(name)] for name in names if heading(name) in by_heading), None)


def read_table(
    path: Path, keys: Collection[str], aliases: Mapping[str, str], limit: int = limits.TABLE_BYTES
) -> pd.DataFrame:
    """Cells as text, indexed by line number. The header is the first row with one of `keys`.

    Columns named in `aliases` get their standard name; others keep the user's.
    """
    check_file(path, limit)
    readings = _sheets(path) if path.suffix.lower() in (".xlsx", ".xlsm") else _csv_readings(path)
    for rows in readings:
        candidates = [n for n, row in enumerate(rows[:30]) if set(keys) & set(map(heading, row))]
        if candidates:
            # A title may be the single word "City"; the true header has more cells.
            line = max(candidates[:2], key=lambda n: sum(map(bool, rows[n])))
            header = [aliases.get(heading(cell), cell) for cell in rows[line]]
            return _frame(path, header, rows[line + 1 :], first_line=line + 2)
    raise InputError(f"{path} has no column called {' or '.join(keys)}. Add it to the header.")


def table_from_frame(frame: pd.DataFrame, aliases: Mapping[str, str], source: str) -> pd.DataFrame:
    """A pandas table as `read_table` would give it, with its rows numbered from 1."""
    header = [aliases.get(heading(str(name)), str(name)) for name in frame.columns]
    cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return _frame(source, header, [list(map(_tidy, row)) for row in cells], first_line=1)


def _frame(path: object, header: list[str], rows: list[list[str]], first_line: int) -> pd.DataFrame:
    named = [name for name in header if name]
    if twice := [name for name in named if named.count(name) > 1]:
        raise InputError(f"{path} has two columns for {twice[0]!r}. Remove or rename one.")
    cells = {}
    for line, row in enumerate(rows, first_line):
        if any(row[len(header) :]):
            raise InputError(
                f"{path}, line {line}, has more cells than the header. "
                "Put quotes round any value that holds the separator."
            )
        if any(row):
            cells[line] = [cell for cell, name in zip(row + [""] * len(header), header) if name]  # noqa: B905
    if cells and _TOTALS & set(map(heading, cells[max(cells)])):
        log.info(f"{path}, line {max(cells)}, is a row of totals, and was left out.")
        cells.popitem()
    return pd.DataFrame(list(cells.values()), index=list(cells), columns=named, dtype=object)


def _tidy(cell: object) -> str:
    if isinstance(cell, datetime.datetime):
        return cell.date().isoformat()
    if isinstance(cell, float):  # a fourth decimal, so that 1.234 cannot be read as thousands
        return re.sub(r"(\.\d{3})$", r"\g<1>0", repr(float(cell)))
    text = unicodedata.normalize("NFC", "" if cell is None else str(cell))
    return text.replace("\xa0", " ").strip(" \t\r\n\ufeff\u200b\x1a\x00")


def _sheets(path: Path) -> list[list[list[str]]]:
    from openpyxl import load_workbook

    try:
        book = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        return [[list(map(_tidy, row)) for row in sheet.values] for sheet in shown]
    except Exception as error:  # openpyxl has no error class for a damaged workbook
        raise InputError(f"Cannot read {path} ({error}). Save it again as .xlsx or CSV.") from None


def _csv_readings(path: Path) -> Iterable[list[list[str]]]:
    """The rows under each separator that the file uses, the most used first."""
    from charset_normalizer import from_bytes

    text = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    content = str(text.best())
    used = [separator for separator in "\t;,|" if separator in content]
    # A file of one column has no separator, and its commas are part of the names.
    for separator in [*used, "\x1f"]:
        reader = csv.reader(
            io.StringIO(content, newline=""), delimiter=separator, skipinitialspace=True
        )
        try:
            rows = [list(map(_tidy, row)) for row in reader]
        except csv.Error as error:
            raise InputError(f"Cannot read {path} ({error}). Save it again as CSV.") from None
        headed = [row for row in rows[:30] if len(row) > 1 and not re.search("[;,\t]", row[0])]
        if headed or separator == "\x1f":
            yield rows


def is_blank(cell: str) -> bool:
    return cell.casefold() in _BLANKS


def _bare(cell: str) -> str:
    """A number without the currency, per cent or spacing that a spreadsheet shows with it."""
    bare = re.sub(r"[\s'’%$€£¥°]", "", unicodedata.normalize("NFKC", cell)).replace("−", "-")
    return re.sub(r"^\((.*)\)$", r"-\1", bare)


def _read_as(bare: str, decimal: str, grouped: bool) -> float | None:
    thousands = "," if decimal == "." else "."
    patterns = [_PLAIN.format(re.escape(decimal))]
    if grouped:
        patterns.append(_GROUPED.format(re.escape(thousands), re.escape(decimal)))
    if not any(re.fullmatch(pattern, bare) for pattern in patterns):
        return None
    value = float(bare.replace(thousands, "").replace(decimal, "."))
    return value if np.isfinite(value) else None


def looks_numeric(column: pd.Series) -> bool:
    filled = [_bare(cell) for cell in column if not is_blank(cell)]
    found = sum(any(_read_as(cell, mark, True) is not None for mark in ".,") for cell in filled)
    return 2 * found > len(filled)


def numbers(column: pd.Series, source: object, *, grouped: bool = True) -> pd.Series:
    """A column of text as numbers, with one decimal mark for the whole column."""
    filled = column[[not is_blank(cell) for cell in column]]
    point, comma = ([_read_as(_bare(cell), mark, grouped) for cell in filled] for mark in ".,")
    values = min(point, comma, key=lambda reading: reading.count(None))
    for line, cell, value in zip(filled.index, filled, values, strict=True):
        if value is None:
            raise InputError(
                f"{source}, line {line}: {cell!r} in column {column.name!r} is not a number "
                "like the others. Correct it or leave the cell empty."
            )
    # Where both readings hold, they matter only if they do not scale every value alike.
    if None not in point + comma and point != comma:
        same = [first == second for first, second in zip(point, comma, strict=True) if first]
        if any(same):
            line = next(n for n, a, b in zip(filled.index, point, comma, strict=True) if a != b)
            raise InputError(
                f"{source}, line {line}: {column[line]!r} in column {column.name!r} could have a "
                "decimal mark or a thousands separator. Remove the separator or add a decimal."
            )
    return pd.Series(values, index=filled.index, dtype=float).reindex(column.index)
