"""How much windows look like those of some target cities, on the targets' own scale.

A window's likeness is its mean kernel value with each target's windows, averaged over the targets.
Its leaning is that, less the same with its city: the witness of the distance between the two
(Gretton and others 2012). Neither serves alone. A middling window has a high likeness with any
varied city, and one that is like neither side leans to neither. So a window is ranked on both among
the targets' own windows, and is judged by the lower rank. Each target counts the same throughout.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streetdiff.arrays import Array, block_sums
from streetdiff.encoders.embedding import embed
from streetdiff.encoders.scale import mean_of_windows

ALIKE = 25  # from this score on, a part is as like the targets as a quarter of their own places
_LEAST_COMPARED_TILES = 10


@dataclass(frozen=True)
class Ground:
    """A city's tiles that are not fringe."""

    windows: Array  # (tiles, grids, columns), with NaN for a window that is not used
    block: Array  # (tiles,) of at least two different blocks


@dataclass(frozen=True)
class Resemblance:
    """Arrays of (tiles, grids), with NaN for a window that is not used."""

    scores: Array  # of the city's windows, from 0 to 100
    leaning: Array  # of the same
    own_scores: Sequence[Array]  # of each target's windows. They average 50


def resemblance(city: Ground, targets: Sequence[Ground]) -> Resemblance:
    """Score each window by the percentage of the targets' own that look less like the targets."""
    of_city, *means = (embed(ground.windows).mean(axis=0) for ground in (city, *targets))
    of_targets = np.mean(means, axis=0)
    likeness, with_city = _likeness(city.windows, of_targets, _without_own_block(city))
    own = [
        _likeness(
            target.windows, of_targets + (_without_own_block(target) - mean) / len(targets), of_city
        )
        for target, mean in zip(targets, means, strict=True)
    ]
    leaning = likeness - with_city
    by_likeness = _percentiles(likeness, [near for near, _ in own])
    by_leaning = _percentiles(leaning, [near - other for near, other in own])
    lower, *own_lower = map(np.minimum, by_likeness, by_leaning)
    scores, *own_scores = _percentiles(lower, own_lower)
    return Resemblance(scores, leaning, own_scores)


def _without_own_block(ground: Ground) -> Array:
    """For each tile, the mean vector of the other blocks. Its own overlaps its windows."""
    _, block, counts = np.unique(ground.block, return_inverse=True, return_counts=True)
    sums = block_sums(ground.block, embed(ground.windows))
    means: Array = ((sums.sum(axis=0) - sums) / (len(block) - counts)[:, None])[block]
    return means


def _percentiles(asked: Array, own: Sequence[Array]) -> list[Array]:
    """Of `asked` and then of each of `own`, among all of `own`. A tie counts half."""
    values, value = np.unique(np.concatenate([v[~np.isnan(v)] for v in own]), return_inverse=True)
    weights = np.bincount(value, np.concatenate(list(map(_weights, own)))) / len(own)
    percentiles = 100 * (np.cumsum(weights) - weights / 2)
    return [np.interp(one, values, percentiles, left=0, right=100) for one in (asked, *own)]


def _likeness(windows: Array, *vectors: Array) -> Array:
    """(vectors, tiles, grids). Each of `vectors` is one for all tiles, or one for each."""
    likeness = np.full((len(vectors), *windows.shape[:2]), np.nan)
    for position in range(windows.shape[1]):
        rows = np.flatnonzero(~np.isnan(windows[:, position, 0]))
        embedded = embed(windows[rows, position, None])
        for number, vector in enumerate(vectors):
            against = vector if vector.ndim == 1 else vector[rows]
            likeness[number, rows, position] = np.vecdot(embedded, against)
    return likeness


def _weights(likeness: Array) -> Array:
    """Of the windows that are used. Each tile counts the same, and they add up to 1."""
    is_used = ~np.isnan(likeness)
    weights: Array = (is_used / is_used.sum(axis=1, keepdims=True))[is_used] / len(likeness)
    return weights


def agreement(scores: Array, shifts: Array) -> float:
    """The correlation between the maps from two halves of the grid's positions.

    NaN with one position, with few tiles, or where a map is flat.

    Args:
        scores: (tiles, grids).
        shifts: (grids, 2) the positions. They are dealt out as on a chessboard.
    """
    column, row = (np.unique(axis, return_inverse=True)[1] for axis in shifts.T)
    is_lattice = column.max() + 1 < len(shifts)
    is_black = (column + row if is_lattice else column) % 2 == 1
    maps = np.array([mean_of_windows(scores[:, half]) for half in (is_black, ~is_black)])
    maps = maps[:, ~np.isnan(maps).any(axis=0)]
    if maps.shape[1] < _LEAST_COMPARED_TILES or not np.ptp(maps, axis=1).all():
        return np.nan
    return float(np.corrcoef(maps)[0, 1])
