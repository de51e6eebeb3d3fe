"""What the user's tables say of a result's cities."""

from collections.abc import Mapping

import pandas as pd

from streetdiff.errors import InputError
from streetdiff.results.record import Record
from streetdiff.sources.city_table import ALIASES
from streetdiff.sources.tables import column_called, is_blank


def listed_columns(record: Record) -> pd.DataFrame:
    """Each city's row in the table of cities that the study was given."""
    rows = {label: facts.attributes for label, facts in record.sources.items()}
    return pd.DataFrame(rows).T.reindex(list(record.sources))


def saved_indicators(record: Record, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Each city's row in the table of indicators that was given last."""
    labels = list(record.sources)
    if "indicator_columns" in tables:
        return tables["indicator_columns"].reindex(range(len(labels))).set_axis(labels)
    if "indicator_values" in tables:  # a result of format 1 has only the numbers
        return tables["indicator_values"].pivot(index="city", columns="indicator", values="value")
    return pd.DataFrame(index=labels)


def group_column(places: pd.DataFrame, name: str) -> str:
    """The heading that the user means by `name`."""
    column = column_called(places.columns, [ALIASES.get(name.lower(), name)])
    if column is None:
        known = ", ".join(places.columns) or "none"
        raise InputError(
            f"No column {name!r} for --group. The columns of --cities and --indicators: {known}."
        )
    return column


def group_names(cells: pd.Series) -> pd.Series:
    """The group of each city that has one. Spellings that differ only in case are one group."""
    text = cells.dropna().map(lambda cell: f"{cell:g}" if isinstance(cell, float) else str(cell))
    # NA is North America, and "none" is the group of those that had no empire, say.
    is_named = [not is_blank(cell) or cell == "NA" or cell.casefold() == "none" for cell in text]
    text = text[is_named].astype(object)
    return text.groupby(text.map(str.casefold)).transform("first").astype(object)


def members_of(
    record: Record, tables: Mapping[str, pd.DataFrame], column: str, group: str
) -> list[str]:
    """The cities of one group, of which there must be two."""
    places = saved_indicators(record, tables).combine_first(listed_columns(record))
    names = group_names(places[group_column(places, column)])
    members: list[str] = names.index[names.map(str.casefold) == group.strip().casefold()].tolist()
    if len(members) < 2:
        sizes = names.value_counts()
        raise InputError(
            f"The group {group!r} has {'one city' if members else 'no cities'}, and needs two. "
            f"Groups that have two: {', '.join(sizes.index[sizes > 1]) or 'none'}."
        )
    return members
