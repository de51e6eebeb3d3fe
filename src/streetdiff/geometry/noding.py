"""Join drawn lines into a network, by the way that their file was drawn."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from streetdiff.arrays import Array, components, distinct, group_mean
from streetdiff.geometry.earth import Plane
from streetdiff.geometry.loose_ends import (
    REACH_M,
    TOUCH_M,
    insert_points,
    is_drawn_loosely,
    join_loose_ends,
    line_counts,
)
from streetdiff.geometry.nearby import crossing_segments, near_segments, point_along, project
from streetdiff.geometry.paths import Paths, check_point_count

_LEAST_BARE_CROSSINGS = 4
_SQUARE_M = 250
_RULE_SHARE = 2 / 3  # with more of its crossings bare, a file does not mark its junctions
_DOUBTFUL_SHARE = 1 / 3


def join_lines(
    paths: Paths, *, exact: bool = False, levels: Array | None = None
) -> tuple[Paths, tuple[str, ...]]:
    """Join lines in degrees into a network. Gives the same paths in the same order, and notes.

    Ends that touch a line always join it. Loose ends and crossings without a vertex join only
    where they are common in the file, and never with `exact`, which is for lines that carry
    OpenStreetMap's or Overture's topology. `levels` has an integer for each path: lines on
    different levels never join at a bare crossing.
    """
    paths = paths.welded()
    plane = Plane(paths.points)
    drawn = replace(paths, points=plane.to_metres(paths.points))
    joined, notes = drawn, []
    if not exact and is_drawn_loosely(drawn):
        joined, count = join_loose_ends(drawn)
        joined = joined.compact()
        notes.append(
            f"The lines are drawn loosely, so {count:,} ends were joined to a line "
            f"within {REACH_M:g} m."
        )
    joined = _join_touching(joined)
    if not exact:
        joined, crossing_notes = _join_crossings(joined, levels)
        notes += crossing_notes
    if joined.points is drawn.points:
        return replace(joined, points=paths.points), tuple(notes)
    return replace(joined, points=plane.to_degrees(joined.points)).welded(), tuple(notes)


def _join_touching(paths: Paths) -> Paths:
    near = KDTree(paths.points).query_pairs(TOUCH_M, output_type="ndarray")
    first = _first_of_groups(len(paths.points), near[np.isin(near, paths.ends).any(axis=1)])
    paths = replace(paths, point_index=first[paths.point_index])
    ends = distinct(paths.ends)
    segments, _ = paths.segments()
    near, segment = near_segments(paths.points[ends], paths.points[segments], TOUCH_M)
    end = ends[near]
    along, _ = project(paths.points[end], paths.points[segments[segment]])
    on_line = (segments[segment] != end[:, None]).all(axis=1) & (along > 0) & (along < 1)
    return insert_points(paths, segment[on_line], along[on_line], end[on_line])


def _join_crossings(paths: Paths, levels: Array | None) -> tuple[Paths, list[str]]:
    """Make junctions of the bare crossings, if they are the file's rule."""
    segments, path = paths.segments()
    links = np.sort(segments)  # so that no rounding depends on the way a line runs
    pairs, along = crossing_segments(paths.points, links)
    if levels is not None:
        is_level = np.equal(*np.asarray(levels)[path[pairs.T]])
        pairs, along = pairs[is_level], along[is_level]
    if len(pairs) < _LEAST_BARE_CROSSINGS:
        return paths, []
    check_point_count(len(paths.point_index) + pairs.size)

    on_both = point_along(paths.points[links[pairs.ravel()]], along.ravel())
    crossings = on_both.reshape(-1, 2, 2).mean(axis=1)
    along = np.where(links[pairs, 0] == segments[pairs, 0], along, 1 - along)
    by_position = np.lexsort(crossings.T)
    crossings, pairs, along = crossings[by_position], pairs[by_position], along[by_position]

    # Crossings that touch each other, or a vertex of their lines, are one place.
    points = np.concatenate([paths.points, crossings])
    crossing = np.arange(len(paths.points), len(points))
    involved = np.union1d(segments[pairs], crossing)
    near = involved[KDTree(points[involved]).query_pairs(TOUCH_M, output_type="ndarray")]
    first = _first_of_groups(len(points), near[near.max(axis=1) >= len(paths.points)])

    bare, marked = points[np.unique(first[crossing])], paths.points[line_counts(paths) >= 4]
    share = _share_by_ground(bare, marked)
    if len(bare) < _LEAST_BARE_CROSSINGS or share <= _DOUBTFUL_SHARE:
        return paths, []
    total = len(bare) + len(marked)
    account = f"Lines cross without a shared vertex at {len(bare):,} of {total:,} crossings"
    if share <= _RULE_SHARE:
        return paths, [f"{account}, and these were taken as bridges."]
    segment, point = pairs.ravel(), first[crossing].repeat(2)
    rows = np.unique(segment << 32 | point, return_index=True)[1]
    rows = rows[(first[segments[segment[rows]]] != point[rows, None]).all(axis=1)]
    paths = Paths(points, first[paths.point_index], paths.offsets)
    paths = insert_points(paths, segment[rows], along.ravel()[rows], point[rows])
    return paths, [f"{account}, so these were taken as junctions, with any bridges among them."]


def _share_by_ground(bare: Array, marked: Array) -> float:
    """The bare share of crossings, averaged over squares, so that an interchange counts once."""
    crossings = np.concatenate([bare, marked])
    squares, square = np.unique(crossings // _SQUARE_M, axis=0, return_inverse=True)
    is_bare = np.arange(len(crossings)) < len(bare)
    return float(group_mean(square.ravel(), is_bare, len(squares)).mean())


def _first_of_groups(size: int, links: Array) -> Array:
    """For each point, the first of those that it is linked with."""
    group = components(size, links)
    first: Array = np.unique(group, return_index=True)[1][group]
    return first
