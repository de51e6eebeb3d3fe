"""Join drawn lines where one ends on another. A bare crossing stays a bridge."""

import numpy as np
from scipy.spatial import KDTree

from streetdiff.arrays import Array, components, norm, offsets_of, owner_of, ratio, starts_of_runs
from streetdiff.earth import Plane
from streetdiff.sources.raw import Paths

_TOUCH_M = 0.15  # covers coordinates rounded to six decimals of a degree
_PIECE_M = 45


def join_lines(
    paths: Paths, *, exact: bool = False, levels: Array | None = None
) -> tuple[Paths, tuple[str, ...]]:
    """Join welded lines into a network. Gives the same paths in the same order, and notes.

    `exact` is for lines that carry OpenStreetMap's or Overture's topology. `levels` has an integer
    for each path: lines on different levels never join at a bare crossing.
    """
    return join_touching(paths), ()


def join_touching(paths: Paths) -> Paths:
    metres = Plane(paths.points).to_metres(paths.points)
    paths = _join_near_points(paths, metres)
    ends = np.unique(paths.ends)
    segments, _ = paths.segments()
    end, segment = near_segments(metres[ends], metres[segments], _TOUCH_M)
    along, gap = project(metres[ends[end]], metres[segments[segment]])
    apart = (segments[segment] != ends[end, None]).all(axis=1)
    on_line = apart & (gap <= _TOUCH_M) & (along > 0) & (along < 1)
    return insert_points(paths, segment[on_line], along[on_line], ends[end[on_line]])


def _join_near_points(paths: Paths, metres: Array) -> Paths:
    near = KDTree(metres).query_pairs(_TOUCH_M, output_type="ndarray")
    cluster = components(len(metres), near[np.isin(near, paths.ends).any(axis=1)])
    first = np.unique(cluster, return_index=True)[1]
    return Paths(paths.points, first[cluster][paths.point], paths.offsets)


def near_segments(points: Array, segments: Array, reach_m: float) -> tuple[Array, Array]:
    """Pairs of a point and a segment, (n, 2, 2), among which are all that lie within reach."""
    step = segments[:, 1] - segments[:, 0]
    counts = (norm(step) // _PIECE_M).astype(np.int64) + 1
    offsets = offsets_of(counts)
    segment = owner_of(offsets)
    along = (np.arange(len(segment)) - offsets[segment] + 0.5) / counts[segment]
    middles = segments[:, 0].take(segment, axis=0) + along[:, None] * step.take(segment, axis=0)
    one, other = (KDTree(own, 32, False, balanced_tree=False) for own in (points, middles))
    found = one.sparse_distance_matrix(other, reach_m + _PIECE_M / 2, output_type="ndarray")
    pairs = np.sort(found["i"] << 32 | segment[found["j"]])
    pairs = pairs[starts_of_runs(pairs)]
    return pairs >> 32, pairs & 0xFFFFFFFF


def project(points: Array, segments: Array) -> tuple[Array, Array]:
    """How far along each segment, (n, 2, 2), its point's foot lies, and the distance to it."""
    step, reach = segments[:, 1] - segments[:, 0], points - segments[:, 0]
    along = ratio((reach * step).sum(axis=1), (step * step).sum(axis=1), 0).clip(0, 1)
    return along, norm(reach - along[:, None] * step)


def insert_points(paths: Paths, segment: Array, along: Array, point: Array) -> Paths:
    """Route the paths through more points, each part of the way along a segment."""
    path = owner_of(paths.offsets)
    order = np.lexsort((along, segment))
    before = np.flatnonzero(path[1:] == path[:-1])[segment[order]] + 1
    offsets = paths.offsets + np.searchsorted(before, paths.offsets)
    return Paths(paths.points, np.insert(paths.point, before, point[order]), offsets)
