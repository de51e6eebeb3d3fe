"""The one rule for levels: streets that cross on different levels do not meet.

Levels are (paths, 2): each line's level at its start and at its end, with 0 for the ground.
"""

import numpy as np

from streetdiff.arrays import Array, group_sum, norm, owner_of, ratio, starts_of_runs
from streetdiff.geometry.earth import offset_m
from streetdiff.geometry.paths import Paths

_ONE_SIDED = 0.5  # the length of the mean heading of two arms that are 120° apart
# Cleaning joins whatever has one position, so each further level moves by about 10 cm.
_ASIDE_DEG = 1e-6


def line_levels(levels: Array) -> Array:
    """The level of each line between its ends. A ramp is off the ground."""
    return np.where(np.abs(levels[:, 0]) > np.abs(levels[:, 1]), levels[:, 0], levels[:, 1])


def parted_by_level(paths: Paths, levels: Array) -> tuple[Paths, int]:
    """Give each level a point of its own where streets on two levels pass through one vertex.

    A level whose lines only end there, as a ramp's or a bridge's do, joins the nearest level that
    passes. The paths are in degrees. Also gives the number of vertices that were parted.
    """
    step_level = line_levels(levels)[owner_of(paths.offsets)]
    step_level[paths.offsets[:-1]], step_level[paths.offsets[1:] - 1] = levels.T
    # A deck is one level of one vertex. Decks are in order of vertex, and then of level.
    level_values, level_rank = np.unique(step_level, return_inverse=True)
    decks, deck = np.unique(paths.point_index * len(level_values) + level_rank, return_inverse=True)
    vertex, level = decks // len(level_values), level_values[decks % len(level_values)]

    passing = np.flatnonzero(_passes_through(paths, deck, len(decks)))
    is_parted = np.bincount(vertex[passing], minlength=len(paths.points)) > 1
    passing = passing[is_parted[vertex[passing]]]
    if not len(passing):
        return paths, 0
    is_lowest = starts_of_runs(vertex[passing])
    storey = np.arange(len(passing)) - np.flatnonzero(is_lowest)[np.cumsum(is_lowest) - 1]
    new_points = paths.points[vertex[passing]] + storey[:, None] * _ASIDE_DEG

    steps = np.flatnonzero(is_parted[paths.point_index])
    after = np.searchsorted(passing, deck[steps])
    candidates = np.column_stack([after - 1, after]).clip(0, len(passing) - 1)
    gap = np.abs(level[passing[candidates]] - step_level[steps, None]).astype(float)
    gap[vertex[passing[candidates]] != paths.point_index[steps, None]] = np.inf
    point_index = paths.point_index.copy()
    point_index[steps] = len(paths.points) + candidates[np.arange(len(steps)), gap.argmin(axis=1)]
    parted = Paths(np.concatenate([paths.points, new_points]), point_index, paths.offsets)
    return parted.welded(), int(is_parted.sum())


def _passes_through(paths: Paths, deck: Array, size: int) -> Array:
    """Whether each deck's arms leave it to both sides. `deck` is given for each step."""
    steps, _ = Paths(paths.points, np.arange(len(deck)), paths.offsets).segments()
    steps = steps[np.not_equal(*paths.point_index[steps.T])]
    arms = np.concatenate([steps, steps[:, ::-1]])
    here, there = paths.points[paths.point_index[arms.T]]
    headings = offset_m(there, here)
    headings = ratio(headings, norm(headings)[:, None], 0)
    sums = np.column_stack([group_sum(deck[arms[:, 0]], axis, size) for axis in headings.T])
    passes: Array = norm(sums) < _ONE_SIDED * group_sum(deck[arms[:, 0]], None, size)
    return passes
