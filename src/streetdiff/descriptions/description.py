"""The fixed scale of descriptions, so that no figure depends on which other cities are present.

scripts/learn_scale.py makes its constants, and docs/method.md says how.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from streetdiff.arrays import Array

SCALE_FILE = Path(__file__).parents[1] / "data" / "scale.npz"


@dataclass(frozen=True)
class Scale:
    """Two windows of the world lie about 1 apart, so that exp(-distance²) suits as a kernel."""

    mean: Array  # (columns,)
    for_rates: Array  # (columns, columns) has learned nothing that names a city
    for_distances: Array  # (columns, columns) also favours what tells cities apart


@cache
def fixed_scale() -> Scale:
    """The packaged constants."""
    with np.load(SCALE_FILE) as stored:
        return Scale(**stored)


def rate_points(descriptions: Array) -> Array:
    """Descriptions, (..., columns), as the classifier sees them."""
    return _scaled(descriptions, fixed_scale().for_rates)


def distance_points(descriptions: Array) -> Array:
    """Descriptions, (..., columns), as the distance between cities sees them."""
    return _scaled(descriptions, fixed_scale().for_distances)


def _scaled(descriptions: Array, matrix: Array) -> Array:
    """Any columns beyond the shape's are those of attributes, which come scaled."""
    shape, values = np.split(descriptions, [len(matrix)], axis=-1)
    rows = shape.reshape(-1, len(matrix)) - fixed_scale().mean
    points: Array = (rows @ matrix).reshape(shape.shape)
    return np.concatenate([points, values], axis=-1) if values.shape[-1] else points


def mean_of_windows(values: Array) -> Array:
    """(tiles, grids, ...) to (tiles, ...), passing over the windows that are NaN."""
    is_known = ~np.isnan(values)
    counts = is_known.sum(axis=1, dtype=values.dtype)
    mean: Array = np.where(is_known, values, 0).sum(axis=1) / np.where(counts, counts, np.nan)
    return mean
