"""The columns that say what the tests support: which pairs differ, their ranks, and groups.

Findings are worded from these alone. Where no pair is found to differ, nothing is ordered or
grouped, so that one test guards the whole study.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from streetdiff.arrays import Array
from streetdiff.inference.estimates import Estimates, Figures
from streetdiff.inference.groups import surviving_groups
from streetdiff.inference.likeness import main_model_of, on_common_ground
from streetdiff.inference.ranks import MOST_PAIRED, discoveries, rank_ranges, widened_to


def with_claims(rates: pd.DataFrame, distances: Estimates) -> pd.DataFrame:
    """The table with distances, `differs` and ranks. Each model has its pairs in the same order."""
    pairs = len(distances.value)
    models = len(rates) // pairs
    columns = _with_interval("distance", distances)
    rates = rates.assign(**{name: np.tile(values, models) for name, values in columns.items()})
    chances = rates.pop("chance") if "chance" in rates else distances.chance_above(0)
    differs = np.array([discoveries(row) for row in np.reshape(chances, (models, pairs))])

    ranked = np.flatnonzero(_shows_likeness(rates.head(pairs)))
    chosen = sparse.eye_array(pairs, format="csc")[:, ranked].tocsr()
    figures = Figures(
        *(array[ranked] for array in (distances.value, distances.error, distances.freedom))
    )
    by_distance = rank_ranges(
        figures, distances.covariance(chosen) if len(ranked) <= MOST_PAIRED else None
    )
    ranks = np.full((2, models, pairs), np.nan)
    for model, of_model in enumerate(rates["rate"].to_numpy().reshape(models, pairs)):
        ranks[:, model, ranked] = (
            widened_to(by_distance, of_model[ranked])
            if differs[model, ranked].any()
            else [[1], [len(ranked)]]
        )
    low, high = (pd.array(rank.ravel(), "Int64") for rank in ranks)
    return rates.assign(rank_low=low, rank_high=high, differs=differs.ravel())


def city_claims(
    rates: pd.DataFrame, distances: Estimates, main_rates: Estimates | None, seed: int
) -> pd.DataFrame:
    """For each city: its means over the others, how distinctive it ranks, and its group."""
    rates = rates[rates["model"] == main_model_of(rates)]
    cities, is_usable = len(distances.terms), _shows_likeness(rates)
    pair, city = np.flatnonzero(is_usable).repeat(2), distances.pairs[is_usable].ravel()
    columns, headline = {}, np.full(cities, np.nan)
    if main_rates is not None:
        means = _with_interval("mean_rate", main_rates.means(pair, city, cities))
        columns = {name: values.clip(0, 1) for name, values in means.items()}
        headline = columns["mean_rate"]
    mean_distances = distances.means(pair, city, cities)
    table = pd.DataFrame(columns | _with_interval("mean_distance", mean_distances))
    if cities < 3 or len(rates) < cities * (cities - 1) // 2:
        return table

    ranks, groups = np.array([[1] * cities, [cities] * cities]), None
    if rates["differs"][is_usable].any():
        if not np.isnan(mean_distances.value).any():
            covariance = distances.covariance(distances.mean_weights(pair, city, cities))
            furthest_first = Figures(
                -mean_distances.value, mean_distances.error, mean_distances.freedom
            )
            ranks = np.array(widened_to(rank_ranges(furthest_first, covariance), -headline))
        groups = surviving_groups(distances, is_usable, seed)
    return table.assign(
        distinctive_rank_low=ranks[0],
        distinctive_rank_high=ranks[1],
        street_group=pd.array([None] * cities if groups is None else groups, "Int64"),
    )


def _shows_likeness(rates: pd.DataFrame) -> Array:
    return np.asarray(rates["distance"].notna() & ~on_common_ground(rates))


def _with_interval(name: str, figures: Figures) -> dict[str, Array]:
    low, high = figures.interval()
    return {name: figures.value, f"{name}_low": low, f"{name}_high": high}
