"""The habits of tables from Eurostat, the US census and the World Bank."""

import re

import pandas as pd

from streetdiff.sources.tables import column_called, is_blank

NAME_COLUMNS = (
    *("cities_(labels)", "geo_(labels)", "cities", "geo"),
    *("geographic_area_name", "geographic_area", "country_name"),
)
_SERIES_COLUMNS = ("indicator_name", "series_name", "indic_ur")
_FOOTER = r"Special value|Available flags|Observation flags|Data from database:|Last Updated:"
# Eurostat's letters stand for "estimated", "provisional" and so on, but "bn" for a billion.
_FLAGGED = re.compile(r"(.*\d) +\(?(?!bn)[bcdefnprsuz]{1,3}\)?")
_MISSING = re.compile(r": *\(?@?[a-zA-Z]{1,3}\)?|\(X\)|N|\*{2,5}|-([25689])\1{8}(\.0)?")
_CENSUS_MARGIN = re.compile(r".*_\d{3,4}P?(M|MA|EA)")


def plain_rows(table: pd.DataFrame) -> pd.DataFrame:
    """A table with a `name` column, without second headers, footers and margins of error."""
    if table.empty:
        return table
    table = table[~table.iloc[:, 0].str.match(_FOOTER).astype(bool).cummax()]
    if identifier := column_called(table.columns, ["geo_id"]):
        margins = [name for name in table if _CENSUS_MARGIN.fullmatch(name)]
        table = table[~table[identifier].isin(["Geography", "id"])].drop(columns=margins)
    # The World Bank has a column for every year since 1960, filled or not.
    years = [name for name in table if re.match(r"\d{4}\b", name)]
    return table.drop(columns=[year for year in years if all(map(is_blank, table[year]))])


def without_flags(cell: str) -> str:
    """A number without its flag, or an empty cell in place of a mark for a missing value."""
    if _MISSING.fullmatch(cell):
        return ""
    return match[1] if (match := _FLAGGED.fullmatch(cell)) else cell


def by_place(table: pd.DataFrame) -> pd.DataFrame:
    """The table indexed by name. Rows that each hold one series or year become columns."""
    series = [column_called(table.columns, names) for names in (_SERIES_COLUMNS, ["time_period"])]
    keys = [name for name in series if name]
    value = column_called(table.columns, ["obs_value"])
    values = [value] if value else [n for n in table.select_dtypes("number") if n not in keys]
    if not keys or not values or table.duplicated(["name", *keys]).any():
        return table.set_index("name")
    wide = table.pivot(index="name", columns=keys, values=values).dropna(axis=1, how="all")
    wide.columns = [
        " ".join(str(part).removesuffix(".0") for part in (*parts, column) if part != value)
        for column, *parts in wide.columns
    ]
    by_name = table.drop(columns=[*keys, *values]).groupby("name")
    is_constant = by_name.nunique(dropna=False).max() == 1
    return wide.astype(float).join(by_name.first().loc[:, is_constant])
