"""Differences between the pairs of a result, or between groups of its cities, with their errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from streetdiff.arrays import Array, group_mean
from streetdiff.atlases.reader import check_described_now
from streetdiff.errors import InputError, check_choice
from streetdiff.inference.distances import distance_estimates
from streetdiff.inference.effects import LEAST_BEARING, clusters_spanned, jackknife_of_groups
from streetdiff.inference.estimates import Estimates
from streetdiff.inference.likeness import on_common_ground, rate_matrix
from streetdiff.inference.rates import rate_estimates
from streetdiff.inference.sides import meetings, sides_of
from streetdiff.notes import Note, warn
from streetdiff.results.groupings import Clusters, clusters_in_words
from streetdiff.results.schema import RATES, TILES

if TYPE_CHECKING:
    from streetdiff.results.result import Result

MEASURES = ("rate", "distance")


@dataclass(frozen=True)
class Contrast:
    """The first of two pairs, or groups, less the second. `Result.contrast` makes one.

    The interval is for one question that was put beforehand. To pick out the most or the least
    alike of many pairs, read `rank_low` and `rank_high` in the rates.

    Attributes:
        difference: Above 0 where the first differs more than the second.
        low: The low end of its 95% interval. NaN where groups cannot be tested.
        high: The high end.
        first: The first pair's figure, or the mean over the pairs inside the first group.
        second: The same for the second.
        measure: "rate" or "distance".
        names: What the two are called.
        note: Why it cannot be tested, or empty.

    Examples:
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
    note: str = ""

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
        interval = f" (95% interval {self.low:.3f} to {self.high:.3f})"
        if self.note:
            verdict, interval = f"The difference cannot be tested: {self.note}", ""
        return (
            f"{verdict}.\n{self.measure.capitalize()} of {self.names[0]}: {self.first:.3f}. "
            f"Of {self.names[1]}: {self.second:.3f}. Difference: {self.difference:.3f}{interval}."
        )


def rates_by(result: "Result", model: str | None = None) -> pd.DataFrame:
    """The rows of one model's rates, by default of the main model's."""
    rates = RATES.of(result)
    return rates[rates["model"] == (model or result.main_model)]


def contrast_of(
    result: "Result",
    sets: Mapping[str, Sequence[str]],
    measure: str,
    model: str,
    clusters: Clusters | None = None,
) -> Contrast:
    """Between the mean over the pairs inside one named set of cities, and that inside another.

    With `clusters`, the sets are groups that stand for others like them, and the error is over
    those clusters. Without, it is over the blocks of these very cities.
    """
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
    if clusters is not None:
        return _of_groups(rate_matrix(rates, result.labels, measure), sets, measure, clusters)
    is_needed = inside[0] | inside[1]
    estimates = estimates_of(result, rates[is_needed], measure)
    shares = np.column_stack([rows[is_needed] / rows.sum() for rows in inside])
    figures = estimates.combine(sparse.csr_array(shares @ [[1, 1, 0], [-1, 0, 1]]))
    (difference, first, second), (low, high) = figures.value.tolist(), figures.interval()
    one, other = sets
    return Contrast(difference, float(low[0]), float(high[0]), first, second, measure, (one, other))


def _of_groups(
    matrix: pd.DataFrame, sets: Mapping[str, Sequence[str]], measure: str, clusters: Clusters
) -> Contrast:
    labels = pd.Index([label for cities in sets.values() for label in cities])
    group = np.repeat([0, 1], [len(cities) for cities in sets.values()])
    kinds = np.where(group[:, None] == group, group, -1)
    cluster, values = clusters.numbers(labels), matrix.loc[labels, labels].to_numpy()
    one, other = sets

    def means(rows: Array) -> Array:
        return pair_means(values, kinds, 2, rows)

    first, second = means(np.ones(len(labels), bool)).tolist()
    fewest, note = clusters_spanned(group, cluster).min(), ""
    difference = jackknife_of_groups(
        lambda rows: means(rows) @ [1, -1], cluster, np.array([fewest])
    )
    if fewest < LEAST_BEARING:
        note = f"each group needs to span {LEAST_BEARING} {clusters_in_words(clusters.by)}"
    low, high = (end.item() for end in difference.interval())
    return Contrast(first - second, low, high, first, second, measure, (one, other), note)


def pair_means(values: Array, kinds: Array, count: int, rows: Array) -> Array:
    """The mean of each of `count` kinds of pair among some cities, and NaN for one that has none.

    `values` and `kinds` are (cities, cities), and -1 is no kind.
    """
    is_used = np.triu(np.outer(rows, rows) & (kinds >= 0), 1)
    return group_mean(kinds[is_used], values[is_used], count)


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
