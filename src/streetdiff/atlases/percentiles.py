"""Where a figure stands among the cities of an atlas, or among its pairs."""

import numpy as np

from streetdiff.arrays import Array
from streetdiff.atlases.reader import Atlas

LEAST_ENTRIES = 10  # with fewer, a percentile says nothing
_MOST_ENTRIES = 1000  # of a larger atlas, evenly spaced entries stand for all


def percentiles_of(values: Array, among: Array) -> Array:
    """The percentage of `among` that lies below each value, where a tie counts half.

    NaN for a missing value, and for all if too few of `among` are known.
    """
    known = np.sort(among[~np.isnan(among)])
    if len(known) < LEAST_ENTRIES:
        return np.full(np.shape(values), np.nan)
    below = np.searchsorted(known, values) + np.searchsorted(known, values, side="right")
    return np.where(np.isnan(values), np.nan, 50 * below / len(known))


def pair_distances(atlas: Atlas) -> Array:
    """The distance of every pair of entries. Empty for an atlas of too few."""
    rows = _standing_for_all(atlas)
    return _distances(atlas, rows, rows)[np.triu_indices(len(rows), 1)]


def nearest_distances(atlas: Atlas) -> Array:
    """Each entry's distance from its nearest other entry. Empty for an atlas of too few."""
    rows = _standing_for_all(atlas)
    distances = _distances(atlas, rows, slice(None))
    distances[np.arange(len(rows)), rows] = np.inf
    nearest: Array = distances.min(axis=1)
    return nearest


def _standing_for_all(atlas: Atlas) -> Array:
    count = min(len(atlas), _MOST_ENTRIES) if len(atlas) >= LEAST_ENTRIES else 0
    return np.linspace(0, len(atlas) - 1, count).round().astype(np.int64)


def _distances(atlas: Atlas, rows: Array, columns: Array | slice) -> Array:
    within, vectors = atlas.likeness_within.astype(np.float32), atlas.vectors
    distances: Array = vectors[rows] @ vectors[columns].T
    distances *= -2
    distances += within[rows, None]
    distances += within[columns]
    return distances
