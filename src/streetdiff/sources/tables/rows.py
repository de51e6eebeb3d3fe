"""Find the header and the rows of a CSV file, a workbook or a pandas table.

Tables are CSV or xlsx files, or pandas tables in Python. Separators, decimal commas, title rows and
a last row of totals are understood. A cell that could mean two things, such as the date
`01/02/2018`, is refused with its line.

Save CSV as UTF-8. UTF-16 works too. So does Windows-1252, if its accents are those of known towns
or common to the European code pages. Other files are refused, since Plzeň would read as Plzeò.
"""

import codecs
import csv
import datetime
import io
import re
import unicodedata
import zipfile
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pandas as pd

from streetdiff import limits
from streetdiff.errors import InputError
from streetdiff.notes import Note, inform
from streetdiff.sources.places import towns

SAVE_AS_UTF8 = 'Save it as UTF-8 (in Excel, "CSV UTF-8") or as .xlsx.'
_TOTALS = {"total", "totals", "grand_total"}

_WORD = re.compile(r"[A-Za-z\x80-\uffff]+")
_UNITS_AND_QUOTES = re.compile(
    r"(?<=m)[²³]|(?<=\d)[°º]|(?<![^\W\d])[°€£«“‘–—](?![\x80-\uffff])|(?<=[a-zé])[»”…](?!\w)"
    r"|(?<=[A-Za-z])[’–—](?=[A-ZÉaeiouh]|s\b)"
)
# Letters that another code page has in the same place. The first pattern to occur decides.
_DOUBTFUL = (
    # Central European, and the scripts in which whole words are outside ASCII
    re.compile(
        r"(?i:[^a-záâäçéëíîóôöúüýßšž])|[^A-Za-z]{2}(?<!öß)(?<!üß)(?<!ää)|[a-z][^A-Za-zß-ÿšž]"
    ),
    re.compile("[Ýý]"),  # Turkish
    re.compile("[âçëîšž]"),  # Baltic, and old Macs
)


@dataclass(frozen=True)
class _Sheet:
    rows: list[list[str]]
    separator: str = ""
    is_unicode: bool = True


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

    Columns named in `aliases` get their standard name; others keep the user's. The table's
    `attrs` give the file's `separator`, and whether it `is_unicode`.
    """
    check_file(path, limit)
    sheets = _sheets(path) if path.suffix.lower() in (".xlsx", ".xlsm") else _csv_readings(path)
    for sheet in sheets:
        rows = sheet.rows
        candidates = [n for n, row in enumerate(rows[:30]) if set(keys) & set(map(heading, row))]
        if candidates:
            # A title may be the single word "City"; the true header has more cells.
            line = max(candidates[:2], key=lambda n: sum(map(bool, rows[n])))
            header = [aliases.get(heading(cell), cell) for cell in _header(rows, line)]
            table = _frame(path, header, rows[line + 1 :], first_line=line + 2)
            table.attrs = {"separator": sheet.separator, "is_unicode": sheet.is_unicode}
            return table
    wanted = " or ".join(list(keys)[:3])
    raise InputError(f"{path} has no column called {wanted}. Add it to the header.")


def _header(rows: list[list[str]], line: int) -> list[str]:
    """Eurostat puts the years in a row of their own, above the heading of the names."""
    if line and rows[line - 1][:1] == ["TIME"]:
        above = ["" if cell == "TIME" else cell for cell in rows[line - 1]]
        return [cell or year for cell, year in zip_longest(rows[line], above, fillvalue="")]
    return rows[line]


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
        if any(row) and not row[0].startswith("```"):  # the fence round a pasted table
            cells[line] = [cell for cell, name in zip(row + [""] * len(header), header) if name]  # noqa: B905
    if cells and _ends_with_totals(list(cells.values())):
        statement = "{path}, line {line}, is a row of totals, and was left out."
        inform(Note("totals_left_out", statement, path=path, line=max(cells)))
        cells.popitem()
    return pd.DataFrame(list(cells.values()), index=list(cells), columns=named, dtype=object)


def _ends_with_totals(rows: list[list[str]]) -> bool:
    """A "Total" that other rows have too is a category, as beside "Males" and "Females"."""
    return any(
        heading(cell) in _TOTALS and all(row[at] != cell for row in rows[:-1])
        for at, cell in enumerate(rows[-1])
    )


def _tidy(cell: object) -> str:
    if isinstance(cell, datetime.datetime):
        return cell.date().isoformat()
    if isinstance(cell, float):  # a fourth decimal, so that 1.234 cannot be read as thousands
        return re.sub(r"(\.\d{3})$", r"\g<1>0", repr(float(cell)))
    text = unicodedata.normalize("NFC", "" if cell is None else str(cell))
    return text.replace("\xa0", " ").strip(" \t\r\n\ufeff\u200b\x1a\x00")


def _sheets(path: Path) -> list[_Sheet]:
    from openpyxl import load_workbook

    try:
        book = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        return [_Sheet([list(map(_tidy, row)) for row in sheet.values]) for sheet in shown]
    except Exception as error:  # openpyxl has no error class for a damaged workbook
        raise InputError(f"Cannot read {path} ({error}). Save it again as .xlsx or CSV.") from None


def _text_of(path: Path) -> tuple[str, bool]:
    """A file's text, and whether it is in Unicode. UTF-16 must start with its byte order mark."""
    content = path.read_bytes()
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ["utf-16"] if is_utf16 else ["utf-8-sig", "cp1252"]:
        with suppress(UnicodeDecodeError):
            text = content.decode(encoding)
            if "\0" not in text[:2]:  # or its letters are wider than this encoding's
                return text, encoding != "cp1252"
    raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. {SAVE_AS_UTF8}")


def _csv_readings(path: Path) -> Iterable[_Sheet]:
    """The rows under each separator that the file uses."""
    content, is_unicode = _text_of(path)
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
            yield _Sheet(rows, separator, is_unicode)


def check_spelling(table: pd.DataFrame, source: object) -> None:
    """Trust the doubtful letters of a non-Unicode table only where they spell a known town."""
    if table.attrs.get("is_unicode", True):
        return
    text = "\n".join([*table.columns, *table.to_numpy().flat])
    words = list(dict.fromkeys(_WORD.findall(_UNITS_AND_QUOTES.sub(" ", text))))
    for letters in _DOUBTFUL:
        if doubtful := [word for word in words if letters.search(word)]:
            if _town_words().isdisjoint(map(str.casefold, doubtful)):
                raise InputError(
                    f"{source} is not in UTF-8, so its letters are uncertain: one word reads as "
                    f"{doubtful[0]!r}. {SAVE_AS_UTF8}"
                )
            return


@cache
def _town_words() -> frozenset[str]:
    names = " ".join(towns.listed(towns.CITY)["name"].tolist())
    return frozenset(word.casefold() for word in _WORD.findall(names) if len(word) > 2)
