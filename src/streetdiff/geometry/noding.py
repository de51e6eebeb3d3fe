"""Make junctions where drawn lines touch or cross, as far as their file leaves them unmarked.

A file of lines does not say where its junctions are, so they come from the drawing. Lines join
where they share a vertex, or where one ends within 15 cm of another. Three more steps depend on how
the whole file is drawn. Each says so in a note, and none applies to lines that carry
OpenStreetMap's or Overture's own junctions.

- Loose ends. Where at least 0.5% of line ends, and three, miss another line by 0.15 to 1.5 m, each
  free end moves up to 3 m: onto a junction, or else to other free ends, or else onto a line. A true
  dead end that near is joined too.
- Stubs. Where at least half the free ends lie within 25 m past a crossing, and they are at least
  four, and one for every 20 junctions, that crossing becomes a junction and the stub is trimmed. A
  true dead end that short at a crossroads is trimmed too.
- Bare crossings. Where over two thirds of the crossings, and at least four, have no shared vertex,
  each is a junction, unless the file puts the two lines on different levels. Otherwise they are
  bridges. The share is a mean over 250 m squares, so that an interchange counts once.

Overture's segments, a graph's edges, tiles that come cut, and lines with OpenStreetMap's ids or map
of tags join only where they share a vertex.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from streetdiff.arrays import (
    Array,
    distinct,
    group_mean,
    offsets_of,
    owner_of,
    take_rows,
)
from streetdiff.geometry.earth import Plane
from streetdiff.geometry.levels import line_levels, parted_by_level
from streetdiff.geometry.loose_ends import (
    NEAR_MISS_M,
    TOUCH_M,
    first_of_groups,
    is_drawn_loosely,
    join_loose_ends,
)
from streetdiff.geometry.nearby import (
    crossing_segments,
    near_points,
    near_segments,
    point_along,
    project,
)
from streetdiff.geometry.paths import Paths, check_point_count, insert_points, line_counts
from streetdiff.notes import Note

_REACH_M = 2 * NEAR_MISS_M  # both of two ends may be off
_LEAST_CROSSING_DEG = 10  # flatter than this, two of a file's lines are one street drawn twice
_LEAST_BARE_CROSSINGS = 4
_SQUARE_M = 250
_RULE_SHARE = 2 / 3  # with more of its crossings bare, a file does not mark its junctions
_DOUBTFUL_SHARE = 1 / 3

_STUB_M = 25.0
_LEAST_STUBS = 4
_LEAST_END_SHARE = 0.5  # of the free ends
_LEAST_JUNCTION_SHARE = 0.05  # or a few short ends at a grid's rim would count as the rule


def join_lines(
    paths: Paths, *, exact: bool = False, levels: Array | None = None
) -> tuple[Paths, tuple[Note, ...]]:
    """Join lines in degrees into a network. Gives the same paths in the same order, and notes.

    Ends that touch a line always join it. Loose ends, stubs and crossings without a vertex are
    mended only where they are common in the file, and never with `exact`, which is for lines that
    carry OpenStreetMap's or Overture's topology. `levels` are those of `geometry.levels`: lines
    that cross on different levels never join, with a shared vertex or without.
    """
    levels = levels if levels is not None and levels.any() else None
    paths = paths.welded()
    plane = Plane(paths.points)
    drawn = replace(paths, points=plane.to_metres(paths.points))
    joined, notes = drawn, []
    if not exact and is_drawn_loosely(drawn):
        is_free = line_counts(drawn) == 1
        joined = join_loose_ends(drawn, is_free, _REACH_M).compact()
        count = is_free.sum() - (line_counts(joined) == 1).sum()
        notes.append(
            Note(
                "loose_ends_joined",
                "The lines are drawn loosely, so {count:,} ends were joined to a line within "
                "{reach_m:g} m.",
                count=count,
                reach_m=_REACH_M,
            )
        )
    joined = _join_touching(joined)
    if not exact:
        joined, crossing_notes = _join_crossings(joined, levels)
        notes += crossing_notes
    if joined.points is drawn.points:
        joined = replace(joined, points=paths.points)
    else:
        joined = replace(joined, points=plane.to_degrees(joined.points)).welded()
    joined, count = (joined, 0) if levels is None else parted_by_level(joined, levels)
    if count:
        notes.append(
            Note(
                "levels_parted",
                "Lines on different levels share a vertex at {count:,} {noun}, and make "
                "no junction there.",
                count=count,
                noun="crossings" if count > 1 else "crossing",
            )
        )
    return joined, tuple(notes)


def _join_touching(paths: Paths) -> Paths:
    ends = distinct(paths.ends)
    point, near = near_points(paths.points, paths.points.take(ends, axis=0), TOUCH_M)
    first = first_of_groups(len(paths.points), np.column_stack([point, ends[near]]))
    paths = replace(paths, point_index=first[paths.point_index])
    ends, (segments, _) = distinct(paths.ends), paths.segments()
    corners = paths.points.take(segments, axis=0)
    near, segment = near_segments(paths.points.take(ends, axis=0), corners, TOUCH_M)
    is_other = np.logical_and(*(ends[near] != segments.take(segment, axis=0).T))
    end, segment = ends[near[is_other]], segment[is_other]
    along, _ = project(paths.points[end], corners[segment])
    on_line = (along > 0) & (along < 1)
    return insert_points(paths, segment[on_line], along[on_line], end[on_line])


@dataclass(frozen=True)
class BareCrossings:
    """The places where lines on one level cross without a shared vertex."""

    paths: Paths  # with a point for each crossing, which no path visits yet
    segments: Array  # (crossings, 2)
    along: Array  # (crossings, 2) the share of the way along each
    point: Array  # (crossings,)

    @classmethod
    def of(
        cls, paths: Paths, level: Array | None, least_deg: float, is_new: Array | None = None
    ) -> Self:
        """The crossings of paths in metres.

        Args:
            paths: The lines.
            level: (paths,) or None where all are on the ground.
            least_deg: The flattest crossing that counts.
            is_new: (paths,) if given, one of two lines must be marked for them to meet.
        """
        segments, path = paths.segments()
        links = np.sort(segments)  # so that no rounding depends on the way a line runs
        pairs, along = crossing_segments(paths.points, links, least_deg)
        meets = np.ones(len(pairs), bool) if is_new is None else is_new[path[pairs]].any(axis=1)
        if level is not None:
            meets &= np.equal(*level[path[pairs.T]])
        pairs, along = pairs[meets], along[meets]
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
        first = first_of_groups(len(points), near[near.max(axis=1) >= len(paths.points)])
        paths = Paths(points, first[paths.point_index], paths.offsets)
        return cls(paths, pairs, along, first[crossing])

    def joined_at(self, points: Array) -> Paths:
        """The paths, with a junction at each of these points that is a crossing."""
        is_chosen = np.isin(self.point, points)
        segment, point = self.segments[is_chosen].ravel(), self.point[is_chosen].repeat(2)
        rows = np.unique(segment << 32 | point, return_index=True)[1]
        rows = rows[(self.paths.segments()[0][segment[rows]] != point[rows, None]).all(axis=1)]
        along = self.along[is_chosen].ravel()
        return insert_points(self.paths, segment[rows], along[rows], point[rows])


def _join_crossings(paths: Paths, levels: Array | None) -> tuple[Paths, list[Note]]:
    """Make junctions of the bare crossings, and trim the stubs, where they are the file's rule."""
    level = None if levels is None else line_levels(levels)
    crossings = BareCrossings.of(paths, level, _LEAST_CROSSING_DEG)
    noded = crossings.joined_at(crossings.point)
    stubs, has_stubs = _find_stubs(noded)
    at_stubs = stubs.crossing if has_stubs else stubs.crossing[:0]
    bare = np.setdiff1d(crossings.point, at_stubs)
    marked = np.setdiff1d(np.flatnonzero(line_counts(paths) >= 4), at_stubs)
    share = 0.0
    # Where the stubs cross without a vertex, one more bare crossing is enough to show the rule.
    if len(bare) >= (1 if np.isin(at_stubs, crossings.point).any() else _LEAST_BARE_CROSSINGS):
        share = _share_by_ground(crossings.paths.points[bare], paths.points[marked])
    notes, counts = [], {"bare": len(bare), "total": len(bare) + len(marked)}
    account = "Lines cross without a shared vertex at {bare:,} of {total:,} crossings, "
    if share > _RULE_SHARE:
        paths = noded
        outcome = "so these were taken as junctions, with any bridges among them."
        notes.append(Note("crossings_joined", account + outcome, **counts))
    elif share > _DOUBTFUL_SHARE:
        outcome = "and these were taken as bridges."
        notes.append(Note("crossings_bridged", account + outcome, **counts))
    if has_stubs:
        if paths is not noded:
            paths = crossings.joined_at(at_stubs)
            stubs, _ = _find_stubs(paths)
        paths = stubs.trimmed(paths)
        notes.append(
            Note(
                "stubs_trimmed",
                "Lines run past their junctions as a rule, so {count:,} stubs of up to {stub_m:g} "
                "m were trimmed.",
                count=len(at_stubs),
                stub_m=_STUB_M,
            )
        )
    return paths, notes


def _share_by_ground(bare: Array, marked: Array) -> float:
    """The bare share of crossings, averaged over squares, so that an interchange counts once."""
    crossings = np.concatenate([bare, marked])
    squares, square = np.unique(crossings // _SQUARE_M, axis=0, return_inverse=True)
    is_bare = np.arange(len(crossings)) < len(bare)
    return float(group_mean(square.ravel(), is_bare, len(squares)).mean())


@dataclass(frozen=True)
class _Stubs:
    """Free ends that lie within `_STUB_M` of a crossing, along their line."""

    crossing: Array  # (stubs,) the point that each hangs from
    steps: Array  # of all stubs in turn, up to that point
    offsets: Array  # (stubs + 1,)

    def trimmed(self, paths: Paths) -> Paths:
        """The same paths, with each stub drawn back into its crossing."""
        point_index = paths.point_index.copy()
        point_index[self.steps] = self.crossing[owner_of(self.offsets)]
        return replace(paths, point_index=point_index)


def _find_stubs(paths: Paths) -> tuple[_Stubs, bool]:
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
    is_stub = (np.abs(along_m[end] - along_m[junction]) <= _STUB_M) & (arms[junction] >= 4)
    end, junction = end[is_stub], junction[is_stub]
    bounds = np.column_stack([np.minimum(end, junction), np.maximum(end, junction) + 1]).ravel()
    steps = take_rows(bounds, np.arange(0, len(bounds), 2))[0] if len(end) else end
    stubs = _Stubs(paths.point_index[junction], steps, offsets_of(np.abs(end - junction) + 1))
    least = max(
        _LEAST_STUBS,
        _LEAST_END_SHARE * (counts == 1).sum(),
        _LEAST_JUNCTION_SHARE * (counts > 2).sum(),
    )
    return stubs, bool(len(end) >= least)
