"""Join line ends that stop just short of a junction or a line, or just past it.

All paths are in metres.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from streetdiff.arrays import (
    Array,
    block_sums,
    components,
    distinct,
    group_argmin,
    group_mean,
    norm,
    pair_key,
    ratio,
    starts_of_runs,
)
from streetdiff.geometry.nearby import near_segments, point_along, project
from streetdiff.geometry.paths import Paths, Ruler, insert_points, line_counts

TOUCH_M = 0.15  # covers coordinates rounded to six decimals of a degree
NEAR_MISS_M = 1.5
_LEAST_MISSES = 3
_LEAST_MISS_SHARE = 0.005  # of all line ends
_MOST_ARMS = 8
_LEAST_LOOP = 3  # times the reach, from an end back to where it may meet its own line
_PULL_ALONG = 0.05  # relative to the pull across a line. It settles where parallel lines meet


def is_drawn_loosely(paths: Paths) -> bool:
    """Whether near misses are common. In a tidy file, the few that occur are true dead ends."""
    ends, segment, _, gap_m = _nearest_lines(paths, line_counts(paths) == 1, NEAR_MISS_M)
    # A stub that is shorter than the gap is near the line that it hangs from.
    other_end = np.zeros(len(paths.points), np.int64)
    other_end[paths.ends] = paths.ends[:, ::-1]
    is_stub = (paths.segments()[0][segment] == other_end[ends, None]).any(axis=1)
    misses = ((gap_m > TOUCH_M) & ~is_stub).sum()
    return bool(misses >= max(_LEAST_MISSES, _LEAST_MISS_SHARE * 2 * len(paths)))


def join_loose_ends(
    paths: Paths, is_loose: Array, reach_m: float, *, is_plan: bool = False
) -> Paths:
    """Move each loose end onto a junction, other loose ends or, failing those, a line.

    Args:
        paths: The lines.
        is_loose: (points,) the ends that may move. Each has one segment.
        reach_m: The widest gap to close.
        is_plan: Take the lines to be drawn true, but to stop some metres short or long. Their ends
            keep their headings, since descriptions notice a bend of one degree. All ends in reach
            of each other make one junction, and a line may loop back to itself. Otherwise an end
            is taken to be a little off in any direction, and moves as little as it can.
    """
    if is_plan:
        junctions = np.flatnonzero(line_counts(paths) > 2)
        links = _links_in_reach(paths, is_loose, np.flatnonzero(is_loose), reach_m)
        paths, is_adrift = _gathered(paths, is_loose, links, is_plan)
        links = _links_in_reach(paths, is_adrift, junctions, reach_m)
        paths, is_adrift = _onto_junctions(paths, is_adrift, links)
    else:
        links = _links_in_reach(paths, is_loose, distinct(paths.ends), reach_m)
        short_lines = paths.ends[Ruler(paths).length_m < 2 * reach_m]
        links = links[~np.isin(pair_key(links), pair_key(short_lines))]  # or they would vanish
        paths, is_adrift = _onto_junctions(paths, is_loose, links[~is_loose[links[:, 1]]])
        paths, is_adrift = _gathered(paths, is_adrift, links, is_plan)
    return _onto_lines(paths, is_adrift, reach_m, is_plan)


def first_of_groups(size: int, links: Array) -> Array:
    """For each of `size` points, the first of those that the links connect it with."""
    linked, local = np.unique(links[links[:, 0] != links[:, 1]], return_inverse=True)
    group, first = components(len(linked), local), np.arange(size)
    first[linked] = linked[np.unique(group, return_index=True)[1][group]]
    return first


def _links_in_reach(paths: Paths, is_adrift: Array, others: Array, reach_m: float) -> Array:
    """(links, 2) each end that is adrift, with some `others` in its reach, the nearest first."""
    ends = np.flatnonzero(is_adrift)
    gap_m, near = KDTree(paths.points[others]).query(
        paths.points[ends], _MOST_ARMS, distance_upper_bound=reach_m
    )
    in_reach = np.isfinite(gap_m)
    return np.column_stack([ends[np.nonzero(in_reach)[0]], others[near[in_reach]]])


def _onto_junctions(paths: Paths, is_adrift: Array, links: Array) -> tuple[Paths, Array]:
    """Move each linked end to the first junction of its links. Also marks those still adrift."""
    end, junction = links[starts_of_runs(links[:, 0])].T
    target, is_adrift = np.arange(len(paths.points)), is_adrift.copy()
    target[end], is_adrift[end] = junction, False
    return replace(paths, point_index=target[paths.point_index]), is_adrift


def _gathered(paths: Paths, is_adrift: Array, links: Array, is_plan: bool) -> tuple[Paths, Array]:
    """Make one point of the linked ends that are adrift. Also marks those points."""
    size = len(paths.points)
    target = first_of_groups(size, links[is_adrift[links].all(axis=1)])
    if is_plan:
        points = _meeting_points(paths, np.flatnonzero(is_adrift), target)
    else:
        is_row = np.bincount(target)[target] > _MOST_ARMS  # of ends side by side, and no junction
        target, is_adrift = np.where(is_row, np.arange(size), target), is_adrift & ~is_row
        points = np.column_stack([group_mean(target, axis, size, 0) for axis in paths.points.T])
    is_adrift = is_adrift & (target == np.arange(size))
    return Paths(points, target[paths.point_index], paths.offsets), is_adrift


def _onto_lines(paths: Paths, is_adrift: Array, reach_m: float, is_plan: bool) -> Paths:
    """Move each end that is adrift to the nearest line in reach."""
    least_loop_m = _LEAST_LOOP * reach_m if is_plan else np.inf
    ends, segment, along, _ = _nearest_lines(paths, is_adrift, reach_m, least_loop_m)
    corners = paths.segments()[0][segment]
    if is_plan:
        along = _along_ahead(paths, ends, paths.points[corners], along, reach_m)
    feet = point_along(paths.points[corners], along)
    corner = corners[np.arange(len(ends)), along.round().astype(np.int64)]
    sideways_m = 0 if is_plan else NEAR_MISS_M
    at_corner = (norm(feet - paths.points[corner]) <= sideways_m) & ~is_adrift[corner]
    points, target = paths.points.copy(), np.arange(len(paths.points))
    points[ends], target[ends[at_corner]] = feet, corner[at_corner]
    paths = Paths(points, target[paths.point_index], paths.offsets)
    return insert_points(paths, segment[~at_corner], along[~at_corner], ends[~at_corner])


def _nearest_lines(
    paths: Paths, is_chosen: Array, reach_m: float, least_loop_m: float = np.inf
) -> tuple[Array, Array, Array, Array]:
    """The chosen ends that have a line in reach: the end, segment, share along it, and gap.

    An end's own line counts only from `least_loop_m` back.
    """
    chosen = np.flatnonzero(is_chosen)
    segments, path = paths.segments()
    corners = paths.points[segments]
    near, segment = near_segments(paths.points[chosen], corners, reach_m)
    end, path = chosen[near], path[segment]
    along, gap_m = project(paths.points[end], corners[segment])

    travelled_m, step = Ruler(paths).travelled_m, segment + path  # a path has one step more
    foot_m = travelled_m[step] + along * (travelled_m[step + 1] - travelled_m[step])
    end_steps = np.column_stack([paths.offsets[path], paths.offsets[path + 1] - 1])
    is_close = np.abs(foot_m[:, None] - travelled_m[end_steps]) < least_loop_m
    rows = np.flatnonzero(~(is_close & (paths.ends[path] == end[:, None])).any(axis=1))
    nearest = rows[group_argmin(end[rows], gap_m[rows])]
    return end[nearest], segment[nearest], along[nearest], gap_m[nearest]


def _headings(paths: Paths) -> Array:
    """(points, 2) at each end of a path, the unit vector along its last segment."""
    inner = paths.point_index[np.column_stack([paths.offsets[:-1] + 1, paths.offsets[1:] - 2])]
    headings = np.zeros_like(paths.points)
    headings[paths.ends] = paths.points[paths.ends] - paths.points[inner]
    return ratio(headings, norm(headings)[:, None], 0)


def _meeting_points(paths: Paths, ends: Array, target: Array) -> Array:
    """The points, with each group's target where the lines of its ends come closest to meeting."""
    points = paths.points.copy()
    if len(ends):
        heading = _headings(paths)[ends]
        pull = (1 + _PULL_ALONG) * np.eye(2) - heading[:, :, None] * heading[:, None]
        targets, group = np.unique(target[ends], return_inverse=True)
        pulled = block_sums(group, pull @ points[ends, :, None])
        points[targets] = np.linalg.solve(block_sums(group, pull), pulled)[..., 0]
    return points


def _along_ahead(paths: Paths, ends: Array, corners: Array, foot: Array, reach_m: float) -> Array:
    """Where on its segment each end arrives by keeping its heading, or else the `foot`."""
    points, across = paths.points[ends], _headings(paths)[ends, ::-1] * (1, -1)
    start, stop = np.vecdot(corners - points[:, None], across[:, None]).T
    along = ratio(start, start - stop, -1)
    is_near = norm(point_along(corners, along) - points) < 2 * reach_m
    return np.where((along >= 0) & (along <= 1) & is_near, along, foot)
