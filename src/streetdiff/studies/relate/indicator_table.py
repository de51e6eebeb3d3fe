"""Read the user's table of indicators, and match it with a study's labels.

`--indicators` takes a table with a column of names (`name`, `city` or `district`) and a column for
each indicator. Coordinates and identifiers (`id`, `code`, `fips`, or a heading that ends in one of
these words) are not tested. A GIS file serves too, such as that of the districts: its rows are
named by the column that holds the study's labels.

A column that `--by`, `--weight`, `--group` or `--control` names is refused if it is empty in most
rows, or constant (a weight may be). `--by` and `--weight` need numbers, and a weight may not be
below 0. Of a table that is tested whole, one column must serve. -9999 is a missing value.

`231,800` and `231.800` are read with the decimal mark that the table's other numbers show. If they
show none, a file separated by commas has decimal points, and any other is refused.

- Eurostat: `:` as missing, flags such as `950 e`, years above the header, and a row per year.
  Export labels, not codes.
- US census: the second header, `(X)` as missing, and "Chicago city, Illinois". Margins of error are
  left out.
- World Bank: title rows, footers and `..`. Each series and year with values is an indicator.

Names match labels whatever their case and accents. "Portland, Oregon" matches `Portland, OR`, and
`Portland` if it is the only one, but not `Portland, ME`. A country's row matches only a label with
the country's name, and is not given to its cities.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from streetdiff.cities.districts import district_names, naming_column
from streetdiff.errors import InputError, some_of
from streetdiff.notes import Note, warn
from streetdiff.sources.boundary import split_layer
from streetdiff.sources.city_table import ALIASES, NAME_COLUMNS
from streetdiff.sources.formats.content import driver_of
from streetdiff.sources.formats.layers import read_attribute_table
from streetdiff.sources.formats.parquet import is_parquet
from streetdiff.sources.formats.staging import is_archive
from streetdiff.sources.places.search import find_place
from streetdiff.sources.places.spelling import fold
from streetdiff.sources.places.towns import Place
from streetdiff.sources.tables import (
    column_called,
    decimal_mark,
    degrees,
    heading,
    is_blank,
    looks_numeric,
    numbers,
    read_table,
    table_from_frame,
)
from streetdiff.sources.tables.place_columns import HEMISPHERES, axis_columns, described, told_apart
from streetdiff.sources.tables.rows import check_spelling

_OFFICES_NAME_COLUMNS = (
    *("cities_(labels)", "geo_(labels)", "cities", "geo"),
    *("geographic_area_name", "geographic_area", "country_name"),
)
_SERIES_COLUMNS = ("indicator_name", "series_name", "indic_ur")
_FOOTER = r"Special value|Available flags|Observation flags|Data from database:|Last Updated:"
# Eurostat's letters stand for "estimated", "provisional" and so on, but "bn" for a billion.
_FLAGGED = re.compile(r"(.*\d) +\(?(?!bn)[bcdefnprsuz]{1,3}\)?")
_MISSING = re.compile(r": *\(?@?[a-zA-Z]{1,3}\)?|\(X\)|N|\*{2,5}|-(([25689])\2{8}|9{4,})(\.0)?")
_CENSUS_MARGIN = re.compile(r".*_\d{3,4}P?(M|MA|EA)")

_KEYS = (*NAME_COLUMNS, "district", "place", "label", *_OFFICES_NAME_COLUMNS)
_IDENTIFIER = re.compile(r"(.*_)?(id|geoid|code|fips)")
_GIS_COLUMN = re.compile(r"o?fid|gid|objectid.*|shape_(st)?_?(area|len).*")
_NAMES_SHOWN = 20

# The US census writes "Chicago city, Illinois", and Eurostat "Paris (greater city)".
_LEGAL_FORM = re.compile(
    r" (city|town|village|borough|municipality|CDP|\(greater city\))( \(balance\))?(?=,|$)"
)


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


def read_indicators(source: Any, labels: Collection[str] = ()) -> pd.DataFrame:
    """A file or a pandas table, indexed by name, with numbers as floats and all else as text.

    Of a GIS file's columns, the one that holds the most of these `labels` gives the names.
    """
    where: object = "The indicators"
    if isinstance(source, str | os.PathLike) and _is_gis_file(split_layer(source)[0]):
        where, source = source, _named_rows(read_attribute_table(*split_layer(source)), labels)
    if isinstance(source, str | os.PathLike):
        table, where = read_table(Path(source).expanduser(), _KEYS, ALIASES), source
        check_spelling(table, where)
    else:
        if _is_named_by_index(source):
            source = source.rename_axis("name").reset_index()
        finite = source.replace([float("inf"), float("-inf")], float("nan"))
        flags = dict.fromkeys(finite.select_dtypes(["bool", "boolean"]).columns, float)
        table = table_from_frame(finite.astype(flags), ALIASES, str(where))
    separator = table.attrs.get("separator", "")
    table = table.rename(columns={column_called(table.columns, _KEYS): "name"})
    table = plain_rows(table[table["name"] != ""])
    table["name"] = told_apart(table["name"].tolist(), table.to_dict("records"))
    named = by_place(parsed_numbers(table, where, separator))
    if named.index.has_duplicates:
        twice = named.index[named.index.duplicated()][0]
        raise InputError(f"{where} has two rows for {twice!r}. Keep one for each place.")
    return named


def _is_gis_file(path: Path) -> bool:
    if not path.exists() or path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
        return False
    return is_parquet(path) or is_archive(path) or driver_of(path) is not None


def _named_rows(table: pd.DataFrame, labels: Collection[str]) -> pd.DataFrame:
    """With `name` as districts get theirs, and without what a GIS adds to every layer."""
    hits = {name: table[name].convert_dtypes().astype(str).isin(labels).sum() for name in table}
    column = max(hits, key=hits.__getitem__) if any(hits.values()) else naming_column(table)
    unwanted = [
        name
        for name in table
        if name == column or heading(name) == "name" or _GIS_COLUMN.fullmatch(heading(name))
    ]
    named = table.drop(columns=unwanted).assign(name=district_names(table, column))
    return named.drop_duplicates()  # a district may be drawn in several rows


def _is_named_by_index(frame: pd.DataFrame) -> bool:
    key = column_called(frame.columns, _KEYS)
    if key is None or (frame.index.name == "name" and heading(key) != "name"):
        return True
    return heading(key) == "country_name" and pd.api.types.is_string_dtype(frame.index)


def as_numbers(cells: pd.Series) -> pd.Series | None:
    """A column as numbers, also where it holds them as text. None if it holds words or codes."""
    if pd.api.types.is_bool_dtype(cells):
        return cells.astype(float)
    finite = cells.replace([float("inf"), float("-inf")], float("nan"))
    table = table_from_frame(finite.to_frame(), {}, "Your table")
    parsed = parsed_numbers(table, "Your table", "").reindex(range(1, len(cells) + 1)).iloc[:, 0]
    return parsed.set_axis(cells.index) if pd.api.types.is_numeric_dtype(parsed) else None


def parsed_numbers(table: pd.DataFrame, where: object, separator: str) -> pd.DataFrame:
    """A table of text, with its columns of numbers as floats. `name` stays text."""
    parsed = table.copy()
    cells = table.drop(columns="name", errors="ignore").map(without_flags)
    axes = {axis: axis_columns(cells.columns, axis) for axis in HEMISPHERES}
    if all(len(names) == 1 for names in axes.values()):
        for axis, (name,) in axes.items():
            parsed[name] = degrees(cells.pop(name), where, HEMISPHERES[axis])
            parsed = parsed.rename(columns={name: axis})
    measures = [
        n for n in cells if looks_numeric(cells[n]) and not _IDENTIFIER.fullmatch(heading(n))
    ]
    # A file that is separated by commas comes from a place where they are not decimal marks.
    mark = decimal_mark(cells[measures]) or ("." if separator == "," else None)
    for name in measures:
        parsed[name] = numbers(cells[name], where, decimal=mark)
    return parsed


def matched(
    table: pd.DataFrame, labels: list[str], attributes: pd.DataFrame | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows under the study's labels, and the names on either side that found no partner.

    `attributes` are the other columns of the study's table of cities, indexed by label.
    """
    about = {} if attributes is None else attributes.to_dict("index")
    text_rows = table.select_dtypes(exclude="number").to_dict("index")
    partner = partners(
        {name: described(name, text_rows.get(name, {})) for name in table.index},
        {label: described(label, about.get(label, {})) for label in labels},
    )
    if not partner:
        raise InputError(
            f"No name in the indicators ({some_of(list(table.index), 3)}) matches a label. "
            f"Use the study's: {some_of(labels, 10)}."
        )
    lonely = {
        "the study": [label for label in labels if label not in partner],
        "the indicators": list(table.index.drop(list(partner.values()))),
    }
    for side, names in lonely.items():
        if names:
            warn(
                Note(
                    "unmatched_names",
                    "Only in {side}, so left out of the tests: {names}.",
                    side=side,
                    names=some_of(names, _NAMES_SHOWN),
                )
            )
    unmatched = [(name, side) for side, names in lonely.items() for name in names]
    rows = table.loc[list(partner.values())].set_axis(list(partner)).reindex(labels)
    return rows, pd.DataFrame(unmatched, columns=["name", "only_in"], dtype=str)


def partners(names: Mapping[str, str], labels: Mapping[str, str]) -> dict[str, str]:
    """The name for each label. Both map to their descriptions, with any state and country.

    Exact matches come first. Looser ones count where they are the only choice on both sides.
    """
    partner = {
        label: label
        for label in labels
        if label in names and not _are_different_places(names[label], labels[label])
    }
    by_town = defaultdict(list)
    for name in names.keys() - partner.keys():
        for form in {fold(name), _town(name)}:
            by_town[form].append(name)
    choices = {}
    for label in labels.keys() - partner.keys():
        namesakes = {*by_town[fold(label)], *by_town[_town(label)]}
        possible = [n for n in namesakes if _may_be(n, names[n], label, labels[label])]
        choices[label] = [name for name in possible if fold(name) == fold(label)] or possible
    wanted = Counter(name for options in choices.values() for name in options)
    return partner | {
        label: options[0]
        for label, options in choices.items()
        if [wanted[n] for n in options] == [1]
    }


def _may_be(name: str, name_in_full: str, label: str, label_in_full: str) -> bool:
    """Portland may be "Portland, US", and so may "Portland, Oregon", but "Portland, ME" is not."""
    if (
        fold(_LEGAL_FORM.sub("", name)) == fold(label)
        or "," not in name
        or "," not in label_in_full
    ):
        return not _are_different_places(name_in_full, label_in_full)
    if fold(_LEGAL_FORM.sub("", name_in_full)) == fold(label_in_full):
        return True
    place = _place(name_in_full)
    return place is not None and place == _place(label_in_full)


def _are_different_places(first: str, second: str) -> bool:
    if first == second or "," not in first or "," not in second:
        return False
    return len({_place(first), _place(second)} - {None}) == 2


def _place(text: str) -> Place | None:
    try:
        return find_place(_LEGAL_FORM.sub("", text))
    except InputError:
        return None


def _town(name: str) -> str:
    return fold(_LEGAL_FORM.sub("", name).split(",")[0])
