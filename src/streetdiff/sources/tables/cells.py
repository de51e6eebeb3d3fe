"""Numbers and angles from cells of text, as people and spreadsheets write them."""

import re
import unicodedata

import numpy as np
import pandas as pd

from streetdiff.errors import InputError

_BLANKS = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "..", "...", "…", ":"}
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:{0}\d{{2,3}})*{0}\d{{3}}(?:{1}\d*)?"
_PLAIN = r"[-+]?(?:\d+(?:{0}\d*)?|{0}\d+)(?:[eE][-+]?\d+)?"
_PART = r"\d+(?:[.,]\d+)?"
_ANGLE = re.compile(
    rf"(?P<before>[-−+NSEW]?)\s*(?P<degrees>{_PART})\s*"
    rf"(?:[°º]\s*(?:(?P<minutes>{_PART})\s*['′’]\s*(?:(?P<seconds>{_PART})\s*(?:[\"″”]|'')\s*)?)?)?"
    r"(?P<after>[NSEW]?)",
    re.IGNORECASE,
)


def is_blank(cell: str) -> bool:
    """Whether a cell is empty, or holds one of the usual marks for a missing value."""
    return cell.casefold() in _BLANKS


def _bare(cell: str) -> str:
    """A number without the currency, per cent or spacing that a spreadsheet shows with it."""
    bare = re.sub(r"[\s'’%$€£¥°]", "", unicodedata.normalize("NFKC", cell)).replace("−", "-")
    return re.sub(r"^\((.*)\)$|^([\d.,]+)-$", r"-\1\2", bare)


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
    """Whether most of a column's filled cells are numbers."""
    filled = [_bare(cell) for cell in column if not is_blank(cell)]
    count = sum(any(_read_as(cell, mark, True) is not None for mark in ".,") for cell in filled)
    return 2 * count > len(filled)


def decimal_mark(table: pd.DataFrame) -> str | None:
    """The decimal mark of columns of numbers, if some cells allow just one and all agree on it."""
    marks = set()
    for cell in set(table.to_numpy().flat):
        possible = [mark for mark in ".," if _read_as(_bare(cell), mark, True) is not None]
        if len(possible) == 1:
            marks.add(possible[0])
    return marks.pop() if len(marks) == 1 else None


def numbers(
    column: pd.Series, source: object, *, grouped: bool = True, decimal: str | None = None
) -> pd.Series:
    """A column of text as numbers, with one decimal mark for the whole column.

    `grouped` allows thousands separators. `decimal` settles a column that reads both ways.
    """
    is_plain = not grouped and column.astype(str).str.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?").all()
    if is_plain:  # as a program writes coordinates, of which there may be a million
        return column.astype(float)
    filled = column[[not is_blank(cell) for cell in column]]
    point, comma = ([_read_as(_bare(cell), mark, grouped) for cell in filled] for mark in ".,")
    readings = (comma, point) if decimal == "," else (point, comma)
    values = min(readings, key=lambda reading: reading.count(None))
    for line, cell, value in zip(filled.index, filled, values, strict=True):
        if value is None:
            raise InputError(
                f"{source}, line {line}: {cell!r} in column {column.name!r} is not a number "
                "like the others. Correct it or leave the cell empty."
            )
    if decimal is None and None not in point + comma and point != comma:
        line = next(n for n, a, b in zip(filled.index, point, comma, strict=True) if a != b)
        raise InputError(
            f"{source}, line {line}: {column[line]!r} in column {column.name!r} could have a "
            "decimal mark or a thousands separator. Remove the separator or add a decimal."
        )
    return pd.Series(values, index=filled.index, dtype=float).reindex(column.index)


def degrees(column: pd.Series, source: object, hemispheres: str) -> pd.Series:
    """Latitudes (`hemispheres` "NS") or longitudes ("EW"), as in -8.61, 8.61°W or 8°36′36″W."""
    values = []
    for line, cell in column.items():
        value = np.nan if is_blank(cell) else _angle(cell, hemispheres)
        if value is None:
            raise InputError(
                f"{source}, line {line}: {cell!r} in column {column.name!r} is not a number of "
                f"degrees. Write it as -8.61 or 8.61°{hemispheres[1]}."
            )
        values.append(value)
    return pd.Series(values, index=column.index, dtype=float)


def _angle(cell: str, hemispheres: str) -> float | None:
    match = _ANGLE.fullmatch(cell)
    if match is None:
        # Without its marks, 41°09' would read as 4109.
        plain = "" if re.search(r"°.|\d[\s'’]+\d|%", cell) else _bare(cell).replace(",", ".")
        return _read_as(plain, ".", grouped=False)
    whole, minutes, seconds = (
        float((match[part] or "0").replace(",", ".")) for part in ("degrees", "minutes", "seconds")
    )
    sign = (match["before"] + match["after"]).upper().replace("−", "-")
    if sign not in ("", "+", "-", *hemispheres) or max(minutes, seconds) >= 60:
        return None
    return (-1 if sign in ("-", hemispheres[1]) else 1) * (whole + minutes / 60 + seconds / 3600)
