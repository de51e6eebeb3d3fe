"""Make junctions where a plan's lines nearly meet or cross. All paths are in metres."""

import numpy as np
import shapely
from scipy.spatial import KDTree

from streetdiff.arrays import Array, block_sums, components, group_argmin, norm, owner_of, ratio
from streetdiff.geometry.loose_ends import insert_points, line_counts
from streetdiff.geometry.nearby import near_segments, point_along, project
from streetdiff.geometry.paths import Paths, Ruler

_STEP_M = 2
_PARALLEL_DEG = 20
_PULL_ALONG = 0.01  # of that across a line: it settles where parallel lines meet


def sharing_points(lines: Array) -> Paths:
    """Shapely lines as paths that share their equal points, to the millimetre."""
    paths = Paths.of_lines(lines)
    points, index = np.unique(paths.points.round(3) @ [1, 1j], return_inverse=True)
    return Paths(np.column_stack([points.real, points.imag]), index, paths.offsets)


def off_streets(lines: Array, streets: Array, within_m: float) -> tuple[Array, Array]:
    """The lines without the stretches that trace a street, and the line that each piece is of."""
    if not len(streets):
        return lines, np.arange(len(lines))
    steps, existing = Paths.of_lines(shapely.segmentize(lines, _STEP_M)), Paths.of_lines(streets)
    links, corners = steps.segments()[0], existing.points[existing.segments()[0]]
    ends = steps.points[links]
    step, segment = near_segments(ends.mean(axis=1), corners, within_m)
    along, gap_m = project(ends[step].mean(axis=1), corners[segment])
    ours, theirs = ends[step, 1] - ends[step, 0], corners[segment, 1] - corners[segment, 0]
    least = np.cos(np.radians(_PARALLEL_DEG)) * norm(ours) * norm(theirs)
    is_beside = (gap_m <= within_m) & (along > 0) & (along < 1)
    keep = np.ones(len(steps.points), bool)
    keep[links[step[is_beside & (np.abs(np.vecdot(ours, theirs)) > least)]]] = False
    pieces, line = steps.split(keep)
    return shapely.simplify(pieces.lines(), 0.001), line


def onto_ends(paths: Paths, is_loose: Array, reach_m: float) -> tuple[Paths, Array]:
    """Gather the loose ends that lie together, at a junction if one is in reach.

    Also marks the points that are still adrift.
    """
    size, loose = len(paths.points), np.flatnonzero(is_loose)
    near = KDTree(paths.points[loose]).query_pairs(reach_m, output_type="ndarray")
    group = components(size, loose[near])
    target = np.unique(group, return_index=True)[1][group]
    points = _meeting_points(paths, loose, target)
    junctions = np.flatnonzero(line_counts(paths) > 2)
    gap_m, nearest = KDTree(points[junctions]).query(points[target[loose]])
    target[loose[gap_m <= reach_m]] = junctions[nearest[gap_m <= reach_m]]
    is_adrift = is_loose & (target == np.arange(size))
    return Paths(points, target[paths.point_index], paths.offsets), is_adrift


def _headings(paths: Paths) -> Array:
    """(points, 2) at each end of a path, the unit vector along its last segment."""
    inner = paths.point_index[np.column_stack([paths.offsets[:-1] + 1, paths.offsets[1:] - 2])]
    headings = np.zeros_like(paths.points)
    headings[paths.ends] = paths.points[paths.ends] - paths.points[inner]
    return ratio(headings, norm(headings)[:, None], 0)


def _meeting_points(paths: Paths, ends: Array, target: Array) -> Array:
    """The points, with each group's target where the lines of its ends come closest to meeting.

    The ends' mean would bend the streets, and descriptions notice a bend of one degree.
    """
    heading = _headings(paths)[ends]
    pull = (1 + _PULL_ALONG) * np.eye(2) - heading[:, :, None] * heading[:, None]
    leaders, group = np.unique(target[ends], return_inverse=True)
    pulled = pull @ paths.points[ends, :, None]
    points = paths.points.copy()
    if len(ends):
        points[leaders] = np.linalg.solve(block_sums(group, pull), block_sums(group, pulled))[
            ..., 0
        ]
    return points


def onto_lines(paths: Paths, is_adrift: Array, reach_m: float) -> Paths:
    """Move each end that is adrift to the nearest line in reach, forward or back."""
    adrift = np.flatnonzero(is_adrift)
    segments, path = paths.segments()
    near, segment = near_segments(paths.points[adrift], paths.points[segments], reach_m)
    end = adrift[near]
    along, gap_m = project(paths.points[end], paths.points[segments[segment]])

    # An end is always near its own line, but may loop back to an earlier part of it.
    ruler, start = Ruler(paths), np.flatnonzero(np.diff(owner_of(paths.offsets)) == 0)[segment]
    travelled_m = ruler.travelled_m
    from_start_m = travelled_m[start] + along * (travelled_m[start + 1] - travelled_m[start])
    from_start_m -= travelled_m[paths.offsets[path[segment]]]
    to_ends_m = np.column_stack([from_start_m, ruler.length_m[path[segment]] - from_start_m])
    is_own = ((paths.ends[path[segment]] == end[:, None]) & (to_ends_m < 3 * reach_m)).any(axis=1)

    rows = np.flatnonzero(~is_own & (gap_m <= reach_m))
    rows = rows[group_argmin(end[rows], gap_m[rows])]
    end, segment, corners = end[rows], segment[rows], paths.points[segments[segment[rows]]]
    along = _along_ahead(paths.points[end], _headings(paths)[end], corners, along[rows], reach_m)
    points = paths.points.copy()
    points[end] = point_along(corners, along)
    moved = Paths(points, paths.point_index, paths.offsets)
    return insert_points(moved, segment, along, end)


def _along_ahead(
    ends: Array, headings: Array, corners: Array, foot: Array, reach_m: float
) -> Array:
    """Where on its segment each end arrives by keeping its heading, or else the `foot`."""
    across = headings[:, ::-1] * (1, -1)
    start, stop = np.vecdot(corners - ends[:, None], across[:, None]).T
    along = ratio(start, start - stop, -1)
    is_ahead = (
        (along >= 0) & (along <= 1) & (norm(point_along(corners, along) - ends) < 2 * reach_m)
    )
    return np.where(is_ahead, along, foot)


def with_crossings(paths: Paths, is_new: Array, levels: Array) -> Paths:
    """A shared point wherever a new path crosses another on its level."""
    segments, path = paths.segments()
    corners = paths.points[segments]
    lines, new = shapely.linestrings(corners), np.flatnonzero(is_new[path])
    first, second = shapely.STRtree(lines).query(lines[new], "intersects")
    pairs = np.column_stack([new[first], second])
    one, other = pairs.T
    is_apart = (segments[one][:, :, None] != segments[other][:, None]).all(axis=(1, 2))
    is_once = (one < other) | ~is_new[path[other]]
    pairs = pairs[is_apart & is_once & (levels[path[one]] == levels[path[other]])]
    met = shapely.intersection(*lines[pairs.T])
    is_point = shapely.get_type_id(met) == shapely.GeometryType.POINT
    crossings, segment = shapely.get_coordinates(met[is_point]), pairs[is_point].ravel()
    along, _ = project(crossings.repeat(2, axis=0), corners[segment])
    grown = Paths(np.concatenate([paths.points, crossings]), paths.point_index, paths.offsets)
    return insert_points(grown, segment, along, len(paths.points) + np.arange(len(segment)) // 2)
