"""The fixed scale of descriptions, so that no figure depends on which other cities are present.

scripts/learn_scale.py makes its constants, and docs/method.md says how.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from streetdiff.arrays import Array

SCALE_FILE = Path(__file__).parents[1] / "data" / "scale.npz"

_ROTATIONS = 5  # each gives two features for every column


@dataclass(frozen=True)
class FixedScale:
    """Two windows of the world lie about 1 apart, so that exp(-distance²) suits as a kernel."""

    mean: Array  # (columns,)
    for_rates: Array  # (columns, columns) has learned nothing that names a city
    for_distances: Array  # (columns, columns) also favours what tells cities apart


@cache
def fixed_scale() -> FixedScale:
    """The packaged constants."""
    with np.load(SCALE_FILE) as stored:
        return FixedScale(**stored)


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


@cache
def _frequencies(columns: int) -> Array:
    """Orthogonal within each rotation, which lowers the error (Yu and others 2016)."""
    # NumPy keeps this generator's stream the same in every release.
    random = np.random.RandomState(0)
    rotations = []
    for _ in range(_ROTATIONS):
        rotation, triangle = np.linalg.qr(random.standard_normal((columns, columns)))
        lengths = np.sqrt(2 * random.chisquare(columns, columns))
        rotations.append(rotation * np.sign(triangle.diagonal()) * lengths)
    return np.hstack(rotations).astype(np.float32)


def embed(windows: Array) -> Array:
    """Each tile's mean vector, (tiles, features), from its windows' descriptions.

    Args:
        windows: (tiles, grids, columns), with NaN for a window that is not used.
    """
    frequencies = _frequencies(windows.shape[2])
    is_used = ~np.isnan(windows[:, :, 0])
    share = (is_used / is_used.sum(axis=1, keepdims=True)).astype(np.float32)
    share /= np.float32(np.sqrt(frequencies.shape[1]))
    points = np.nan_to_num(distance_points(windows)).reshape(-1, len(frequencies))
    phase = (points @ frequencies).reshape(*is_used.shape, frequencies.shape[1])
    return np.hstack([(share[:, None] @ wave(phase))[:, 0] for wave in (np.cos, np.sin)])
