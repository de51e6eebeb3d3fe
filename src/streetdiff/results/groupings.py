"""The user's columns about a result's places: their groups, and the clusters that tests go by."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage

from streetdiff.arrays import Array
from streetdiff.errors import InputError
from streetdiff.geometry.earth import on_sphere_m
from streetdiff.notes import Option
from streetdiff.results.record import Record
from streetdiff.results.schema import INDICATOR_COLUMNS, TEST_OPTIONS
from streetdiff.sources.city_table import ALIASES
from streetdiff.sources.places.countries import country_code
from streetdiff.sources.places.nearest import nearest_places
from streetdiff.sources.tables import column_called, is_blank

if TYPE_CHECKING:
    from streetdiff.results.result import Result

COUNTRY, NEARBY, CITY = "country", "nearby", "city"
NEARBY_KM = 500  # the most that two cities of such a cluster lie apart
_IN_ITS_COUNTRY_KM = 30  # of a town that the gazetteer knows


def listed_columns(record: Record) -> pd.DataFrame:
    """Each city's row in the table of cities that the study was given."""
    rows = {label: facts.attributes for label, facts in record.sources.items()}
    return pd.DataFrame(rows).T.reindex(list(record.sources))


def saved_indicators(result: "Result") -> pd.DataFrame:
    """Each place's row in the table of indicators that was given last, by its name."""
    return INDICATOR_COLUMNS.of(result).set_index("name").rename_axis(None)


def saved_option(result: "Result", name: str) -> list[str]:
    """The values that an option of the result's tests had."""
    options = TEST_OPTIONS.of(result)
    return list(options["value"][options["option"] == name])


def saved_cluster_by(result: "Result") -> str:
    """What the result's tests went by, or else the default."""
    return next(iter(saved_option(result, "cluster_by")), COUNTRY)


def column_for(option: str, places: pd.DataFrame, name: str) -> str:
    """The heading that the user means by `name`, as the value of an option."""
    column = column_called(places.columns, [ALIASES.get(name.lower(), name)])
    if column is None:
        raise InputError.of(
            "no_such_column",
            "No column {name!r} for {option}.",
            "The columns of your tables: {known}.",
            name=name,
            option=Option(option),
            known=", ".join(map(str, places.columns)) or "none",
        )
    return column


def group_names(cells: pd.Series) -> pd.Series:
    """The group of each city that has one. Spellings that differ only in case are one group."""
    text = cells.dropna().map(lambda cell: f"{cell:g}" if isinstance(cell, float) else str(cell))
    # NA is North America, and "none" is the group of those that had no empire, say.
    is_named = [not is_blank(cell) or cell == "NA" or cell.casefold() == "none" for cell in text]
    text = text[is_named].astype(object)
    return text.groupby(text.map(str.casefold)).transform("first").astype(object)


def _columns_of(result: "Result") -> pd.DataFrame:
    return saved_indicators(result).combine_first(listed_columns(result.record)).loc[result.labels]


def groups_in(result: "Result", column: str) -> pd.Series:
    """The `group_names` of a result's places, by a column of the user's tables."""
    places = _columns_of(result)
    return group_names(places[column_for("group", places, column)])


def members_of(result: "Result", column: str, group: str) -> list[str]:
    """The cities of one group, of which there must be two."""
    names = groups_in(result, column)
    members: list[str] = names.index[names.map(str.casefold) == group.strip().casefold()].tolist()
    if len(members) < 2:
        sizes = names.value_counts()
        raise InputError(
            f"The group {group!r} has {'one city' if members else 'no cities'}, and needs two. "
            f"Groups that have two: {', '.join(sizes.index[sizes > 1]) or 'none'}."
        )
    return members


def points_of(record: Record) -> pd.DataFrame:
    """Each city's `lon` and `lat`."""
    points = {label: (facts.lon, facts.lat) for label, facts in record.sources.items()}
    return pd.DataFrame.from_dict(points, "index", float, ["lon", "lat"])


@dataclass(frozen=True)
class Clusters:
    """Sets of cities that may be alike for other reasons, and so count as one witness each.

    Attributes:
        names: That of each city's cluster, by its label.
        by: "country", "nearby", "city", or the column that they come from.
    """

    names: pd.Series
    by: str

    @classmethod
    def of(cls, record: Record, places: pd.DataFrame, by: str | None = None) -> "Clusters":
        """By default a city's country: that of its row, or else that of a town within 30 km.

        Cities that have no cluster by then form theirs with others up to 500 km away.
        """
        points, by = points_of(record), by or COUNTRY
        by = by.casefold() if by.casefold() in (COUNTRY, NEARBY, CITY) else by
        if by == CITY:
            return cls(points.index.to_series(), by)
        names = pd.Series(None, points.index, object)
        if by == COUNTRY:
            names = _countries(points, places)
        elif by != NEARBY:
            by = column_for("cluster_by", places, by)
            names = group_names(places[by]).reindex(points.index)
        lacking = points[names.isna()]
        return cls(names.fillna(pd.Series(_nearby(lacking.to_numpy()), lacking.index)), by)

    def numbers(self, labels: pd.Index) -> Array:
        """A number for the cluster of each of these cities. Their order changes none."""
        return np.asarray(pd.factorize(self.names[labels].astype(str), sort=True)[0])


def clusters_of(result: "Result", by: str | None = None) -> Clusters:
    """By default those of the result's tests."""
    return Clusters.of(result.record, _columns_of(result), by or saved_cluster_by(result))


def clusters_in_words(by: str) -> str:
    """What several are called."""
    known = {COUNTRY: "countries", NEARBY: "clusters of nearby cities", CITY: "cities"}
    return known.get(by, f"values of {by}")


def _countries(points: pd.DataFrame, places: pd.DataFrame) -> pd.Series:
    towns = nearest_places(points.to_numpy()).set_axis(points.index)
    found = towns["country"].astype(object).where(towns["km"] <= _IN_ITS_COUNTRY_KM)
    if COUNTRY not in places:
        return found
    stated = group_names(places[COUNTRY]).map(lambda name: country_code(name) or name)
    return stated.reindex(points.index).astype(object).fillna(found)


def _nearby(points: Array) -> list[str]:
    numbers = np.zeros(len(points), int)
    if len(points) > 1:
        numbers = fcluster(linkage(on_sphere_m(points), "complete"), NEARBY_KM * 1000, "distance")
    return [f"{NEARBY} {number}" for number in numbers]
