"""The columns that say what the tests support: which pairs differ, their ranks, and groups.

Findings are worded from these alone. Where no pair is found to differ, nothing is ordered or
grouped, so that one test guards the whole study.

- `contrast`: the 95% interval of the difference. It is for one question, put beforehand. That of
  two groups is over countries.
- `differs`: one-sided, of the rate against 0.5, at a false discovery rate of 2.5% over one model's
  pairs (Benjamini and Hochberg). Plain accuracy is tested against the majority baseline. Without
  rates, the distance is tested against 0.
- `rank_low`, `rank_high`: each pair's distance against every other's, at 95% with Bonferroni's
  correction. The range is widened to hold the pair's rank by rate. Each range holds by itself, not
  all at once.
- `distinctive_rank_low`, `distinctive_rank_high`: the same, for each city's mean distance.
- `street_group`: average linkage on the root of the distance, cut into two to six groups. A cut
  stands if 95 of 100 resamples of the blocks give back each group, with a Jaccard overlap of 0.75.
  The finest that stands is given.

Above 2,000 pairs, two are ordered only if their corrected intervals lie apart. Pairs on common
ground get no rank.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster import hierarchy

from streetdiff.arrays import Array
from streetdiff.inference.estimates import (
    MOST_PAIRED,
    Estimates,
    Measurements,
    discoveries,
    rank_ranges,
    widened_to,
)
from streetdiff.inference.likeness import main_model_of, on_common_ground

# What a test makes of a claim.
HOLDS, CONTRADICTED = "holds", "contradicted"

_MOST_GROUPS = 6
_RESAMPLES = 100
_SAME_GROUP = 0.75  # Jaccard's overlap
_SURVIVING = 0.95  # of the resamples
_AT_ONCE = 10


def with_claims(rates: pd.DataFrame, distances: Estimates) -> pd.DataFrame:
    """The table with distances, `differs` and ranks. Each model has its pairs in the same order."""
    pairs = len(distances.value)
    models = len(rates) // pairs
    columns = _with_interval("distance", distances)
    rates = rates.assign(**{name: np.tile(values, models) for name, values in columns.items()})
    p_values = rates.pop("p_value") if "p_value" in rates else distances.p_value_above(0)
    differs = np.array([discoveries(row) for row in np.reshape(p_values, (models, pairs))])

    ranked = np.flatnonzero(_shows_likeness(rates.head(pairs)))
    chosen = sparse.eye_array(pairs, format="csc")[:, ranked].tocsr()
    figures = Measurements(
        *(
            array[ranked]
            for array in (distances.value, distances.error, distances.degrees_of_freedom)
        )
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
            furthest_first = Measurements(
                -mean_distances.value, mean_distances.error, mean_distances.degrees_of_freedom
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


def _with_interval(name: str, figures: Measurements) -> dict[str, Array]:
    low, high = figures.interval()
    return {name: figures.value, f"{name}_low": low, f"{name}_high": high}


def surviving_groups(distances: Estimates, is_usable: Array, seed: int) -> Array | None:
    """Each city's group, from 1, or None where no grouping survives.

    The tree is cut into two to six groups, or fewer for few cities. A cut survives if nearly every
    resample gives back each of its groups, and the finest such cut is taken.

    Args:
        distances: Of every pair, in the order of `itertools.combinations`.
        is_usable: Which of those show likeness. The others count as average.
        seed: Of the resamples.
    """
    cities = len(distances.terms)
    sizes = list(range(2, min(_MOST_GROUPS, cities - 1) + 1))
    if not sizes or not is_usable.any():
        return None

    def cuts_of(values: Array) -> dict[int, Array]:
        lengths = np.sqrt(np.where(is_usable, values, values[is_usable].mean()).clip(0))
        tree = hierarchy.linkage(lengths, "average")
        return {size: hierarchy.fcluster(tree, size, "maxclust") for size in sizes}

    cuts, losses = cuts_of(distances.value), dict.fromkeys(sizes, 0)
    rng = np.random.default_rng(seed)
    for _ in range(_RESAMPLES // _AT_ONCE):
        for values in distances.resampled(_AT_ONCE, rng):
            for size, again in cuts_of(values).items():
                losses[size] += not _is_given_back(cuts[size], again)
        sizes = [size for size in sizes if losses[size] <= (1 - _SURVIVING) * _RESAMPLES]
        if not sizes:
            return None
    groups = cuts[sizes[-1]]
    _, first, number = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[number] + 1 if len(first) > 1 else None


def _is_given_back(groups: Array, again: Array) -> bool:
    members, others = (np.unique(cut)[:, None] == cut for cut in (groups, again))
    common = members.astype(float) @ others.T
    overlap = common / (members.sum(axis=1)[:, None] + others.sum(axis=1) - common)
    return bool((overlap.max(axis=1) >= _SAME_GROUP).all())
