"""Differences between the pairs of a result, or between groups of its cities, with their errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from streetdiff.arrays import Array
from streetdiff.atlases.reader import check_described_now
from streetdiff.errors import InputError, check_choice
from streetdiff.inference.distances import distance_estimates
from streetdiff.inference.estimates import Estimates
from streetdiff.inference.likeness import on_common_ground
from streetdiff.inference.rates import rate_estimates
from streetdiff.inference.sides import meetings, sides_of
from streetdiff.notes import Note, warn
from streetdiff.results.schema import INDICATOR_COLUMNS, RATES, TILES

if TYPE_CHECKING:
    from streetdiff.results.result import Result


from streetdiff.results.record import Record
from streetdiff.sources.city_table import ALIASES
from streetdiff.sources.tables import column_called, is_blank

MEASURES = ("rate", "distance")


@dataclass(frozen=True)
class Contrast:
    """The first of two pairs, or groups, less the second. `Result.contrast` makes one.

    The interval is for one question that was put beforehand. To pick out the most or the least
    alike of many pairs, read `rank_low` and `rank_high` in the rates.

    Attributes:
        difference: Above 0 where the first differs more than the second.
        low: The low end of its 95% interval.
        high: The high end.
        first: The first pair's figure, or the mean over the pairs inside the first group.
        second: The same for the second.
        measure: "rate" or "distance".
        names: What the two are called.

    Example:
        >>> contrast = sd.Contrast(0.1, 0.02, 0.18, 0.9, 0.8, "rate", ("A and B", "A and C"))
        >>> contrast.is_clear
        True
    """

    difference: float
    low: float
    high: float
    first: float
    second: float
    measure: str
    names: tuple[str, str]

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out 0."""
        return self.low > 0 or self.high < 0

    def __str__(self) -> str:
        more, less = self.names if self.difference > 0 else self.names[::-1]
        verdict = (
            f"{more[0].upper()}{more[1:]} differ more than {less}"
            if self.is_clear
            else f"No difference was found between how much {self.names[0]} differ and how "
            f"much {self.names[1]} do"
        )
        return (
            f"{verdict}.\n{self.measure.capitalize()} of {self.names[0]}: {self.first:.3f}. "
            f"Of {self.names[1]}: {self.second:.3f}. "
            f"Difference: {self.difference:.3f} (95% interval {self.low:.3f} to {self.high:.3f})."
        )


def rates_by(result: "Result", model: str | None = None) -> pd.DataFrame:
    """The rows of one model's rates, by default of the main model's."""
    rates = RATES.of(result)
    return rates[rates["model"] == (model or result.main_model)]


def contrast_of(
    result: "Result", sets: Mapping[str, Sequence[str]], measure: str, model: str
) -> Contrast:
    """Between the mean over the pairs inside one named set of cities, and that inside another."""
    rates = rates_by(result, model)
    if rates[measure].isna().all():
        raise InputError(f"The result has no {measure}s. Run the study again from its folder.")
    inside = [
        rates["city_a"].isin(cities) & rates["city_b"].isin(cities) for cities in sets.values()
    ]
    for (name, cities), is_inside in zip(sets.items(), inside, strict=True):
        usable = rates[is_inside & rates[measure].notna() & ~on_common_ground(rates)]
        if len(usable) < len(cities) * (len(cities) - 1) // 2:
            raise InputError(
                f"The result has no {measure} that shows likeness for {name}: a pair is missing, "
                "or lies on common ground. Use compare, on places that lie apart."
            )
    is_needed = inside[0] | inside[1]
    estimates = estimates_of(result, rates[is_needed], measure)
    shares = np.column_stack([rows[is_needed] / rows.sum() for rows in inside])
    figures = estimates.combine(sparse.csr_array(shares @ [[1, 1, 0], [-1, 0, 1]]))
    (difference, first, second), (low, high) = figures.value.tolist(), figures.interval()
    one, other = sets
    return Contrast(difference, float(low[0]), float(high[0]), first, second, measure, (one, other))


def estimates_of(result: "Result", rates: pd.DataFrame, measure: str) -> Estimates:
    """Some rows of one model's rates, or their distances, with the terms of their errors."""
    check_choice("measure", measure, MEASURES)
    labels = pd.Index(pd.unique(rates[["city_a", "city_b"]].to_numpy().ravel()))
    evaluation = result.record.settings.evaluation
    if measure == "rate":
        hits = (_hits(result, label, rates["model"].iloc[0]) for label in labels)
        return rate_estimates(rates, labels, hits, evaluation.balanced)
    cities = [result.city(label) for label in labels]
    for city in cities:
        check_described_now(city)
    sources = result.record.sources.values()
    is_on_windows = all(facts.network_file or facts.described_as for facts in sources)
    sides = sides_of(cities, evaluation.grids, on_windows=is_on_windows)
    pairs = list(
        zip(*(labels.get_indexer(rates[end]) for end in ("city_a", "city_b")), strict=True)
    )
    estimates = distance_estimates(sides, pairs, meetings(sides, pairs))
    if not np.allclose(estimates.value, rates["distance"], 0.01, 1e-4, equal_nan=True):
        warn(
            Note(
                "distances_measured_again",
                "The saved distances are those of another release, which described streets "
                "otherwise. They were measured again for this test, so they differ from the "
                "result's tables.",
            )
        )
    return estimates


def _hits(result: "Result", label: str, model: str) -> tuple[pd.DataFrame, Array]:
    tiles, scores = TILES.of(result, label), result.scores(label, model=model)
    opponents = scores["opponent"][:: len(tiles)].tolist()
    hits = scores["hit"].to_numpy().reshape(len(opponents), len(tiles))
    return pd.DataFrame(hits.T, columns=opponents), tiles["block"].to_numpy()


def listed_columns(record: Record) -> pd.DataFrame:
    """Each city's row in the table of cities that the study was given."""
    rows = {label: facts.attributes for label, facts in record.sources.items()}
    return pd.DataFrame(rows).T.reindex(list(record.sources))


def saved_indicators(result: "Result") -> pd.DataFrame:
    """Each city's row in the table of indicators that was given last."""
    return INDICATOR_COLUMNS.of(result).reindex(range(len(result.labels))).set_axis(result.labels)


def group_column(places: pd.DataFrame, name: str) -> str:
    """The heading that the user means by `name`."""
    column = column_called(places.columns, [ALIASES.get(name.lower(), name)])
    if column is None:
        known = ", ".join(places.columns) or "none"
        raise InputError.of(
            "no_group_column",
            "No column {name!r} for {--group}.",
            "The columns of {--cities} and {--indicators}: {known}.",
            name=name,
            known=known,
        )
    return column


def group_names(cells: pd.Series) -> pd.Series:
    """The group of each city that has one. Spellings that differ only in case are one group."""
    text = cells.dropna().map(lambda cell: f"{cell:g}" if isinstance(cell, float) else str(cell))
    # NA is North America, and "none" is the group of those that had no empire, say.
    is_named = [not is_blank(cell) or cell == "NA" or cell.casefold() == "none" for cell in text]
    text = text[is_named].astype(object)
    return text.groupby(text.map(str.casefold)).transform("first").astype(object)


def members_of(result: "Result", column: str, group: str) -> list[str]:
    """The cities of one group, of which there must be two."""
    places = saved_indicators(result).combine_first(listed_columns(result.record))
    names = group_names(places[group_column(places, column)])
    members: list[str] = names.index[names.map(str.casefold) == group.strip().casefold()].tolist()
    if len(members) < 2:
        sizes = names.value_counts()
        raise InputError(
            f"The group {group!r} has {'one city' if members else 'no cities'}, and needs two. "
            f"Groups that have two: {', '.join(sizes.index[sizes > 1]) or 'none'}."
        )
    return members
