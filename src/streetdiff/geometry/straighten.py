"""Drop the slight bends of paths (Douglas and Peucker 1973), all paths at once."""

import numpy as np

from streetdiff.arrays import Array, offsets_of, owner_of
from streetdiff.geometry.nearby import project
from streetdiff.geometry.paths import Paths


def marked_bends(paths: Paths, tolerance_m: float) -> Array:
    """(steps,) True for the ends, and the bends that keep each path within the tolerance.

    These are the points that `shapely.simplify` keeps, at a fifth of its cost for short lines.
    """
    points = paths.points.take(paths.point_index, axis=0)
    first, last = paths.offsets[:-1], paths.offsets[1:] - 1
    is_kept = np.zeros(len(points), bool)
    is_kept[first] = is_kept[last] = True
    while (has_bends := last - first > 1).any():
        first, last = first[has_bends], last[has_bends]
        offsets = offsets_of(last - first - 1)
        stretch = owner_of(offsets)
        bend = np.arange(len(stretch)) + (first + 1 - offsets[:-1])[stretch]
        chords = points.take(np.column_stack([first, last])[stretch], axis=0)
        gap_m = project(points.take(bend, axis=0), chords)[1]
        widest_m = np.maximum.reduceat(gap_m, offsets[:-1])
        candidates = np.where(gap_m == widest_m[stretch], bend, len(points))
        is_split = widest_m > tolerance_m
        farthest = np.minimum.reduceat(candidates, offsets[:-1])[is_split]
        is_kept[farthest] = True
        first, last = np.append(first[is_split], farthest), np.append(farthest, last[is_split])
    return is_kept
