"""Where a plan's lines run along existing streets, and so are those streets."""

from dataclasses import dataclass

import numpy as np
import shapely

from streetdiff.arrays import Array, components, group_sum, norm
from streetdiff.geometry.loose_ends import NEAR_MISS_M
from streetdiff.geometry.nearby import near_segments, project
from streetdiff.geometry.paths import Paths
from streetdiff.geometry.straighten import marked_bends
from streetdiff.studies.fit.site import RIM_M
from streetdiff.studies.fit.streets import Streets

_PARALLEL_DEG = 20  # a line that traces a street keeps within this angle of it
_STEP_M = 4  # lines are tested in steps of this length


@dataclass(frozen=True)
class Lines:
    """Shapely's, with each one's level and kind."""

    shapes: Array
    level: Array
    kind: Array

    def take(self, rows: Array, shapes: Array | None = None) -> "Lines":
        chosen = self.shapes[rows] if shapes is None else shapes
        return Lines(chosen, self.level[rows], self.kind[rows])

    def __add__(self, other: "Lines") -> "Lines":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Lines(*map(np.concatenate, pairs))


def _nearness(steps: Array, lines: Array, within_m: float) -> tuple[Array, Array]:
    """Which short segments, (steps, 2, 2), lie near one of the lines, and which run along one."""
    paths = Paths.of_lines(lines)
    corners, middles = paths.points[paths.segments()[0]], steps.mean(axis=1)
    step, segment = near_segments(middles, corners, within_m)
    along, _ = project(middles[step], corners[segment])
    ours, theirs = steps[step, 1] - steps[step, 0], corners[segment, 1] - corners[segment, 0]
    least = np.cos(np.radians(_PARALLEL_DEG)) * norm(ours) * norm(theirs)
    is_along = (along > 0) & (along < 1) & (np.abs(np.vecdot(ours, theirs)) > least)
    is_near, is_tracing = np.zeros((2, len(steps)), bool)
    is_near[step], is_tracing[step[is_along]] = True, True
    return is_near, is_tracing


def _steps(lines: Array) -> tuple[Array, Array]:
    """The lines in short segments, (steps, 2, 2), and the line that each is of."""
    paths = Paths.of_lines(shapely.segmentize(lines, _STEP_M))
    links, line = paths.segments()
    return paths.points[links], line


def lie_on(lines: Array, others: Array, within_m: float) -> Array:
    """Marks the lines that never stray from the others."""
    probes = shapely.line_interpolate_point(lines, 0.37, normalized=True)  # a quick first test
    rows = np.unique(shapely.STRtree(others).query(probes, "dwithin", within_m)[0])
    is_on = np.zeros(len(lines), bool)
    if len(rows):
        steps, line = _steps(lines[rows])
        is_astray = ~_nearness(steps, others, within_m)[0]
        is_on[rows] = _STEP_M * group_sum(line, is_astray, len(rows)) <= within_m
    return is_on


def copied(
    streets: Streets, drawn: Array, shapes: list[shapely.Geometry], within_m: float
) -> list[Array]:
    """For each shape, marks the streets of which the plan copies all that lies in it.

    A copy is a line that never strays from existing streets. Any other lies on one by chance.
    """
    found = [np.zeros(len(streets), bool) for _ in shapes]
    if not len(copies := drawn[lie_on(drawn, streets.lines, within_m)]):
        return found
    rows = np.flatnonzero(streets.touches(shapes[-1]))
    steps, line = _steps(streets.lines[rows])
    is_near, is_tracing = _nearness(steps, copies, within_m)
    step_m = norm(steps[:, 1] - steps[:, 0])

    def length_m(is_chosen: Array) -> Array:
        return group_sum(line, step_m * is_chosen, len(rows))

    is_more_than_met = (length_m(~is_near) == 0) | (length_m(is_tracing) > within_m)
    for is_copied, shape in zip(found, shapes, strict=True):
        is_missed = ~is_near & shapely.contains_xy(shape, *steps[:, 0].T)
        is_copied[rows] = is_more_than_met & (length_m(is_missed) <= within_m)
    return found


def run_on(near: Streets, is_own: Array, outline: shapely.Geometry) -> Array:
    """The streets off the site into which copied ones run, so that they do not end in nothing."""
    if not is_own.any():
        return is_own
    own_degree = np.bincount(near.ends[is_own].ravel(), minlength=len(near.degree))
    is_beyond = ~is_own & ~near.touches(outline.buffer(-RIM_M))
    is_on_site = shapely.contains_xy(outline.buffer(NEAR_MISS_M), *near.paths.points.T)
    is_beyond &= ~((own_degree > 1) & is_on_site)[near.ends].any(axis=1)
    part = components(len(own_degree), near.ends[is_beyond])
    return np.asarray(is_beyond & np.isin(part[near.ends[:, 0]], part[own_degree == 1]))


def off_streets(lines: Lines, streets: Array, within_m: float) -> Lines:
    """The lines without the stretches that trace a street."""
    if not len(streets) or not len(lines.shapes):
        return lines
    steps = Paths.of_lines(shapely.segmentize(lines.shapes, _STEP_M))
    links, line = steps.segments()
    is_near, is_tracing = _nearness(steps.points[links], streets, within_m)
    # A traced street's corners and junctions leave crumbs, which are short or never stray from it.
    run = np.cumsum(is_tracing | np.append(True, np.diff(line) > 0))
    is_short = _STEP_M * np.bincount(run, ~is_tracing) < within_m
    is_crumb = ((np.bincount(run, ~is_near) == 0) | is_short)[run]
    is_crumb &= (np.bincount(line, is_tracing) > 0)[line]
    keep = np.zeros(len(steps.points), bool)
    keep[links[~is_tracing & ~is_crumb]] = True
    pieces, line = steps.split(keep)
    if not len(pieces):
        return lines.take(line)
    is_bend = marked_bends(pieces, 0.001)  # the steps are no part of the drawing
    return lines.take(line, pieces.with_steps(is_bend).lines())
