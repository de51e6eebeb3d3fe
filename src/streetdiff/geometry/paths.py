"""Lines in flat arrays, over shared points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import shapely

from streetdiff import limits
from streetdiff.arrays import (
    Array,
    distinct,
    norm,
    offsets_of,
    owner_of,
    pair_key,
    starts_of_runs,
    take_rows,
)
from streetdiff.errors import InputError

_STEPS_PER_DEGREE = 10**7  # the precision of OpenStreetMap, about a centimetre


@dataclass(frozen=True)
class Paths:
    """Lines that meet where they share a point."""

    points: Array  # (points, 2)
    point_index: Array  # (steps,) the rows of `points` that each path visits, in turn
    offsets: Array  # (paths + 1,)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def ends(self) -> Array:
        return np.column_stack(
            [self.point_index[self.offsets[:-1]], self.point_index[self.offsets[1:] - 1]]
        )

    def segments(self) -> tuple[Array, Array]:
        """Each pair of successive points, (segments, 2), and the path that it is on."""
        path = np.repeat(np.arange(len(self)), np.diff(self.offsets) - 1)
        start = path + np.arange(len(path))  # each path has one step more than segments
        return np.column_stack([self.point_index[start], self.point_index[1:][start]]), path

    def take(self, rows: Array) -> Self:
        steps, offsets = take_rows(self.offsets, rows)
        return replace(self, point_index=self.point_index[steps], offsets=offsets)

    def with_steps(self, is_kept: Array) -> "Paths":
        """The same paths through only the marked steps, which must include their ends."""
        return Paths(self.points, self.point_index[is_kept], offsets_of(is_kept)[self.offsets])

    def compact(self) -> "Paths":
        """Without the points that no path uses."""
        used = np.zeros(len(self.points), bool)
        used[self.point_index] = True
        points = self.points.compress(used, axis=0)
        return Paths(points, (np.cumsum(used) - 1)[self.point_index], self.offsets)

    def split(self, keep: Array) -> tuple["Paths", Array]:
        """The runs of steps marked in `keep`, and the path that each came from."""
        path = owner_of(self.offsets)
        run = np.cumsum(starts_of_runs(path) | ~keep)[keep]
        starts = np.flatnonzero(starts_of_runs(run))
        pieces = Paths(self.points, self.point_index[keep], np.append(starts, len(run)))
        long_enough = np.diff(pieces.offsets) > 1
        return pieces.take(long_enough).compact(), path[keep][starts][long_enough]

    def lines(self) -> Array:
        """Shapely line strings."""
        lines: Array = shapely.linestrings(
            self.points[self.point_index], indices=owner_of(self.offsets)
        )
        return lines

    @classmethod
    def of_lines(cls, lines: Array) -> Self:
        """Paths that share no points yet."""
        counts = shapely.get_num_coordinates(lines)
        check_point_count(int(counts.sum()))
        points = shapely.get_coordinates(lines)
        return cls(points, np.arange(len(points)), offsets_of(counts))

    @classmethod
    def join(cls, parts: Sequence["Paths"]) -> Self:
        """All the paths, with no point shared between parts."""
        starts = np.cumsum([0, *(len(part.points) for part in parts[:-1])])
        return cls(
            np.concatenate([part.points for part in parts]),
            np.concatenate([part.point_index + at for part, at in zip(parts, starts, strict=True)]),
            offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
        )

    def welded(self, group: Array | None = None) -> "Paths":
        """One point per position in degrees (and per `group` of steps), sorted by position."""
        points = self.points.take(self.point_index, axis=0)
        steps = np.rint(points * _STEPS_PER_DEGREE).astype(np.int64)
        half_turn = 180 * _STEPS_PER_DEGREE
        steps[:, 0] = (steps[:, 0] + half_turn) % (2 * half_turn) - half_turn
        key = steps[:, 0] * 2**31 + steps[:, 1]
        if group is not None:
            key = np.unique(key, return_inverse=True)[1] + group * len(key)
        keys, point = np.unique(key, return_inverse=True)
        one_step = np.empty_like(keys)  # any will do, and the first would take a stable sort
        one_step[point] = np.arange(len(point))
        return Paths(steps.take(one_step, axis=0) / _STEPS_PER_DEGREE, point, self.offsets)


def line_counts(paths: Paths) -> Array:
    """How many distinct segments meet at each point."""
    segments, _ = paths.segments()
    links = distinct(pair_key(segments[segments[:, 0] != segments[:, 1]]))
    return np.bincount(np.append(links >> 32, links & 0xFFFFFFFF), minlength=len(paths.points))


def insert_points(paths: Paths, segment: Array, along: Array, point: Array) -> Paths:
    """Route the paths through more points, each part of the way along a segment."""
    is_start = np.ones(len(paths.point_index), bool)
    is_start[paths.offsets[1:] - 1] = False
    order = np.lexsort((along, segment))
    before = np.flatnonzero(is_start)[segment[order]] + 1
    offsets = paths.offsets + np.searchsorted(before, paths.offsets)
    return Paths(paths.points, np.insert(paths.point_index, before, point[order]), offsets)


def check_point_count(count: int) -> None:
    if count > limits.STREET_POINTS:
        raise InputError.of(
            "too_many_points",
            "The streets have more than {most:,} points, the limit for one city.",
            "Name the city and pass an extract with {--osm}, or export a smaller area.",
            most=limits.STREET_POINTS,
        )


class Ruler:
    """A tape laid along all the paths, one after another."""

    def __init__(self, paths: Paths) -> None:
        self._points = paths.points.take(paths.point_index, axis=0)
        step_m = norm(np.diff(self._points, axis=0, prepend=self._points[:1]))
        step_m[paths.offsets[:-1]] = 1  # a gap between paths, so that none runs into the next
        self.travelled_m = np.cumsum(step_m)  # (steps,)
        self._start_m = self.travelled_m[paths.offsets[:-1]]
        self.length_m = self.travelled_m[paths.offsets[1:] - 1] - self._start_m  # (paths,)

    def points_at(self, distance_m: Array | float) -> Array:
        """For each path, the point that lies this far from its start."""
        target = self._start_m + np.clip(distance_m, 0, self.length_m)
        return np.column_stack(
            [np.interp(target, self.travelled_m, axis) for axis in self._points.T]
        )
