"""Measures of paths that are drawn in metres."""

import numpy as np

from streetdiff.arrays import Array, group_sum, norm
from streetdiff.sources.raw import Paths


def drawn_lengths(paths: Paths) -> Array:
    segments, path = paths.segments()
    return group_sum(path, norm(np.subtract(*paths.points[segments.T])), len(paths))


def points_along(paths: Paths, path: Array, distance_m: Array) -> Array:
    """The points that lie the given distances from the starts of the given paths."""
    points = paths.points[paths.point]
    step_m = norm(np.diff(points, axis=0, prepend=points[:1]))
    step_m[paths.offsets[:-1]] = 1  # a gap between paths, so that none runs into the next
    travelled = np.cumsum(step_m)
    start, end = travelled[paths.offsets[path]], travelled[paths.offsets[path + 1] - 1]
    target = np.clip(start + distance_m, start, end)
    return np.column_stack([np.interp(target, travelled, axis) for axis in points.T])
