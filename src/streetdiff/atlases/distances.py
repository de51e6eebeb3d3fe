"""The distances between an atlas's entries, among which a pair's distance is placed."""

import numpy as np

from streetdiff.arrays import Array
from streetdiff.atlases.reader import Atlas
from streetdiff.inference.estimates import LEAST_ENTRIES

_MOST_ENTRIES = 1000  # of a larger atlas, evenly spaced entries stand for all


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
