"""Join line ends that stop just short of a junction or a line, or just past it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from streetdiff.arrays import (
    Array,
    components,
    distinct,
    group_argmin,
    group_mean,
    group_sum,
    norm,
    offsets_of,
    owner_of,
    pair_key,
    take_rows,
)
from streetdiff.geometry.nearby import near_segments, point_along, project
from streetdiff.geometry.paths import Paths

TOUCH_M = 0.15  # covers coordinates rounded to six decimals of a degree
NEAR_MISS_M = 1.5
REACH_M = 2 * NEAR_MISS_M  # both of two ends may be off
_LEAST_MISSES = 3
_LEAST_MISS_SHARE = 0.005  # of all line ends
_MOST_ARMS = 8

STUB_M = 25.0
_LEAST_STUBS = 4
_LEAST_END_SHARE = 0.5  # of the free ends
_LEAST_JUNCTION_SHARE = 0.05  # or a grid with a few short ends at its rim would have the habit


def line_counts(paths: Paths) -> Array:
    """How many distinct segments meet at each point."""
    segments, _ = paths.segments()
    links = distinct(pair_key(segments[segments[:, 0] != segments[:, 1]]))
    return np.bincount(np.append(links >> 32, links & 0xFFFFFFFF), minlength=len(paths.points))


def is_drawn_loosely(paths: Paths) -> bool:
    """Whether near misses are common. In a tidy file, the few that occur are true dead ends."""
    ends, segment, _, gap_m = _nearest_lines(paths, line_counts(paths) == 1, NEAR_MISS_M)
    # A stub that is shorter than the gap is near the line that it hangs from.
    other_end = np.zeros(len(paths.points), np.int64)
    other_end[paths.ends] = paths.ends[:, ::-1]
    is_stub = (paths.segments()[0][segment] == other_end[ends, None]).any(axis=1)
    misses = ((gap_m > TOUCH_M) & ~is_stub).sum()
    return bool(misses >= max(_LEAST_MISSES, _LEAST_MISS_SHARE * 2 * len(paths)))


def join_loose_ends(paths: Paths) -> tuple[Paths, int]:
    """Move each free end onto a junction, other free ends or a line, in that order of choice.

    The paths are in metres. Also gives the number of ends that were joined.
    """
    is_free = line_counts(paths) == 1
    paths, is_adrift = _onto_ends(paths, is_free)
    ends, segment, along, _ = _nearest_lines(paths, is_adrift, REACH_M)
    corners = paths.segments()[0][segment]
    feet = point_along(paths.points[corners], along)
    corner = corners[np.arange(len(ends)), along.round().astype(np.int64)]
    at_corner = (norm(feet - paths.points[corner]) <= NEAR_MISS_M) & ~is_adrift[corner]
    points, target = paths.points.copy(), np.arange(len(paths.points))
    points[ends], target[ends[at_corner]] = feet, corner[at_corner]
    paths = Paths(points, target[paths.point_index], paths.offsets)
    paths = insert_points(paths, segment[~at_corner], along[~at_corner], ends[~at_corner])
    return paths, int(is_free.sum() - (line_counts(paths) == 1).sum())


def insert_points(paths: Paths, segment: Array, along: Array, point: Array) -> Paths:
    """Route the paths through more points, each part of the way along a segment."""
    is_start = np.ones(len(paths.point_index), bool)
    is_start[paths.offsets[1:] - 1] = False
    order = np.lexsort((along, segment))
    before = np.flatnonzero(is_start)[segment[order]] + 1
    offsets = paths.offsets + np.searchsorted(before, paths.offsets)
    return Paths(paths.points, np.insert(paths.point_index, before, point[order]), offsets)


def _onto_ends(paths: Paths, is_free: Array) -> tuple[Paths, Array]:
    """Join free ends to other ends. Also marks the points where only free ends lie."""
    ends, size = distinct(paths.ends), len(paths.points)
    free = np.flatnonzero(is_free)
    gap_m, near = KDTree(paths.points[ends]).query(
        paths.points[free], _MOST_ARMS, distance_upper_bound=REACH_M
    )
    in_reach = np.isfinite(gap_m)
    end, other = free[np.nonzero(in_reach)[0]], ends[near[in_reach]]
    links, gap_m = np.column_stack([end, other]), gap_m[in_reach]

    segments, path = paths.segments()
    length_m = group_sum(path, norm(np.subtract(*paths.points[segments.T])), len(paths))
    is_short_line = np.isin(pair_key(links), pair_key(paths.ends[length_m < 2 * REACH_M]))
    to_junction = np.flatnonzero(~is_free[other] & ~is_short_line)
    to_junction = to_junction[group_argmin(end[to_junction], gap_m[to_junction])]
    is_adrift = is_free.copy()
    is_adrift[end[to_junction]] = False

    group = components(size, links[is_adrift[links].all(axis=1) & ~is_short_line])
    is_junction = np.bincount(group)[group] <= _MOST_ARMS  # more is a row of ends, side by side
    leader = np.unique(group, return_index=True)[1][group]
    target = np.where(is_junction, leader, np.arange(size))
    points = np.column_stack([group_mean(target, axis, size, 0) for axis in paths.points.T])
    target[end[to_junction]] = other[to_junction]
    is_adrift &= is_junction & (target == np.arange(size))
    return Paths(points, target[paths.point_index], paths.offsets), is_adrift


def _nearest_lines(
    paths: Paths, is_chosen: Array, reach_m: float
) -> tuple[Array, Array, Array, Array]:
    """The chosen ends that have another line in reach: the end, segment, share along and gap."""
    chosen = np.flatnonzero(is_chosen)
    segments, path = paths.segments()
    corners = paths.points[segments]
    near, segment = near_segments(paths.points[chosen], corners, reach_m)
    is_other = (paths.ends[path[segment]] != chosen[near, None]).all(axis=1)
    end, segment = chosen[near[is_other]], segment[is_other]
    along, gap_m = project(paths.points[end], corners[segment])
    nearest = group_argmin(end, gap_m)
    return end[nearest], segment[nearest], along[nearest], gap_m[nearest]


@dataclass(frozen=True)
class Stubs:
    """Free ends that lie within `STUB_M` of a crossing, along their line."""

    crossing: Array  # (stubs,) the point that each hangs from
    steps: Array  # of all stubs in turn, up to that point
    offsets: Array  # (stubs + 1,)

    def trimmed(self, paths: Paths) -> Paths:
        """The same paths, with each stub drawn back into its crossing."""
        point_index = paths.point_index.copy()
        point_index[self.steps] = self.crossing[owner_of(self.offsets)]
        return replace(paths, point_index=point_index)


def find_stubs(paths: Paths) -> tuple[Stubs, bool]:
    """The stubs of paths in metres, and whether they are the file's rule and so no dead ends."""
    counts = line_counts(paths)
    first, last = paths.offsets[:-1], paths.offsets[1:] - 1
    arms = counts[paths.point_index]
    junctions = np.concatenate([[-1], np.flatnonzero(arms > 2), [len(arms)]])
    # Each candidate is a run of steps between a free end and the nearest junction on its path.
    free_first, free_last = arms[first] == 1, arms[last] == 1
    ahead = junctions[np.searchsorted(junctions, first[free_first])]
    behind = junctions[np.searchsorted(junctions, last[free_last]) - 1]
    is_on_path = np.concatenate([ahead <= last[free_first], behind >= first[free_last]])
    end = np.concatenate([first[free_first], last[free_last]])[is_on_path]
    junction = np.concatenate([ahead, behind])[is_on_path]

    strides = np.diff(paths.points[paths.point_index], axis=0)
    along_m = np.append(0, np.cumsum(np.hypot(*strides.T)))
    is_stub = (np.abs(along_m[end] - along_m[junction]) <= STUB_M) & (arms[junction] >= 4)
    end, junction = end[is_stub], junction[is_stub]
    bounds = np.column_stack([np.minimum(end, junction), np.maximum(end, junction) + 1]).ravel()
    steps = take_rows(bounds, np.arange(0, len(bounds), 2))[0] if len(end) else end
    stubs = Stubs(paths.point_index[junction], steps, offsets_of(np.abs(end - junction) + 1))
    least = max(
        _LEAST_STUBS,
        _LEAST_END_SHARE * (counts == 1).sum(),
        _LEAST_JUNCTION_SHARE * (counts > 2).sum(),
    )
    return stubs, bool(len(end) >= least)
