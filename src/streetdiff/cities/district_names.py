"""Choose the column that names the districts of a polygon file."""

import re

import pandas as pd

from streetdiff.errors import InputError
from streetdiff.sources.places.spelling import fold
from streetdiff.sources.request import checked_label
from streetdiff.sources.tables import column_called

_PLAIN_HEADINGS = ("name", "district_name", "district", "neighbourhood", "neighborhood")
_NAME_HEADING = re.compile(
    r"name|nombre|naam|navn|namn|nimi|nazwa|nazev|naziv|denom|libelle|label|назва|наимен|имя|名|이름"
    r"|\b(nm|nam|nama|nume|nev|ad|adi|ten)\b|\bnom"
)
_ID_HEADING = re.compile(r"id\b|\b(cod|num|no\b|nr\b|distr|ward|zone)")


def district_names(table: pd.DataFrame, column: str | None) -> list[str]:
    """A label for each row: from `column` or, without it, from the column that best names them."""
    if column is not None and column not in table:
        known = ", ".join(map(str, table.columns)) or "none"
        raise InputError(f"The districts have no column {column!r}. Their columns: {known}.")
    column = column or naming_column(table)
    cells = pd.Series(None, table.index) if column is None else table[column].convert_dtypes()
    names = [
        "" if pd.isna(cell) or not str(cell).strip() else checked_label(cell) for cell in cells
    ]
    taken = {fold(name) for name in names}
    return [name or _spare_name(f"District {row}", taken) for row, name in enumerate(names, 1)]


def _spare_name(name: str, taken: set[str]) -> str:
    return _spare_name(f"{name} (unnamed)", taken) if fold(name) in taken else name


def naming_column(table: pd.DataFrame) -> str | None:
    """The column that best names the rows: words before codes, and "name" before other headings."""
    texts = table.select_dtypes(["str", "object", "category"]).astype("str")
    words = [name for name, cells in texts.items() if _are_words(cells) and cells.nunique() > 1]
    named = [name for name in words if _NAME_HEADING.search(fold(str(name)))]
    ids = [
        name
        for name, cells in table.convert_dtypes().select_dtypes("integer").items()
        if _ID_HEADING.search(fold(str(name)))
    ]
    choices = [
        column_called(map(str, words), _PLAIN_HEADINGS),
        # A column for the larger unit, such as the city's name, has fewer values.
        max(named, key=lambda name: texts[name].nunique(), default=None),
        column_called(table.columns, _PLAIN_HEADINGS[:1]),
        *(name for name in words if texts[name].is_unique),
        column_called(table.columns, _PLAIN_HEADINGS),
        *(name for name in texts if texts[name].is_unique),
        *(name for name in ids if table[name].is_unique),
    ]
    return next((str(name) for name in choices if name is not None), None)


def _are_words(cells: pd.Series) -> bool:
    """Codes such as "011" and "E05009317" are mostly digits."""
    text = "".join(cells.dropna())
    return sum(map(str.isalpha, text)) > 2 * sum(map(str.isdigit, text))
