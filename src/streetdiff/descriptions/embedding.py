"""Windows as vectors whose products are the kernel's values (Rahimi and Recht 2007)."""

from functools import cache

import numpy as np

from streetdiff.arrays import Array
from streetdiff.descriptions.description import distance_points

_ROTATIONS = 5  # each gives two features for every column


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
