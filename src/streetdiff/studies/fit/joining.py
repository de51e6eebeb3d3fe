"""Put a plan in place of the streets that it covers."""

from dataclasses import dataclass

import numpy as np
import shapely

from streetdiff.arrays import Array, components, group_sum, norm
from streetdiff.geometry.loose_ends import NEAR_MISS_M as ON_LINE_M
from streetdiff.geometry.loose_ends import join_loose_ends
from streetdiff.geometry.nearby import near_segments, project
from streetdiff.geometry.noding import BareCrossings
from streetdiff.geometry.paths import Paths, line_counts
from streetdiff.geometry.straighten import marked_bends
from streetdiff.network.access import MOTORWAYS
from streetdiff.network.merge import SHORT_STREET_M
from streetdiff.studies.fit.site import RIM_M, Site
from streetdiff.studies.fit.streets import MOTORWAY, ORDINARY, Streets, parts_of, sharing_points

REACH_M = 10.0  # how far an end may stop short of a street, or past it
CLEANED_REACH_M = 20.0  # cleaning has moved junctions from where the planner saw them
NEAR_MISS_M = 30.0  # a dead end this near an existing street may be meant to join it
_TRACED = 0.6  # of the reach: a line that runs this near a street is that street
_PARALLEL_DEG = 20  # if it also keeps within this angle of the street
_STEP_M = 4  # lines are tested for tracing in steps of this length
_LEAST_CROSSING_DEG = 0.001  # nearly any crossing counts, as the traced stretches are gone
_STUB_M = 50.0  # a shorter remnant of a cut street is dropped
_APART = 100  # added to a level, for a road that no crossing street meets
_UNSTATED = ("", "road", *MOTORWAYS, "trunk", "trunk_link")


@dataclass(frozen=True)
class Joined:
    """A plan among the streets round it. Lines are Shapely's, in metres."""

    after: Streets
    own: Streets  # the plan's streets by themselves. One that it redraws is there whole
    replaced: Array
    cut_off_m: float  # of existing streets to which no road leads any more
    near_misses: Array  # (ends, 2) the plan's dead ends that nearly meet an existing street
    bridged: Array  # (points, 2) where a street on the ground was taken over a limited road


@dataclass(frozen=True)
class _Lines:
    """Shapely's, with each one's level and kind."""

    shapes: Array
    level: Array
    kind: Array

    def take(self, rows: Array, shapes: Array | None = None) -> "_Lines":
        chosen = self.shapes[rows] if shapes is None else shapes
        return _Lines(chosen, self.level[rows], self.kind[rows])

    def __add__(self, other: "_Lines") -> "_Lines":
        return _Lines(*map(np.concatenate, zip(vars(self).values(), vars(other).values())))  # noqa: B905


def join(site: Site, before: Streets, reach_m: float) -> Joined:
    """The streets with the plan built.

    An existing street goes where it lies over 20 m inside the site, unless the plan draws it
    again. A road of limited access stays, unless the plan draws a street of a lower class along it.
    """
    within_m = _TRACED * reach_m
    drawn, core = _merged(site), site.outline.buffer(-RIM_M)
    whole = shapely.GeometryCollection([site.outline, shapely.multilinestrings(site.lines)])
    is_near = before.is_near(whole, _STUB_M + NEAR_MISS_M)
    near = before.take(is_near)
    existing = _Lines(near.lines, np.zeros(len(near), np.int64), near.kind)
    is_redrawn, is_own = _copied(near, drawn.shapes, [core, site.outline], within_m)
    is_cut = near.touches(core) & ~is_redrawn & (near.kind == ORDINARY)
    remains, source = shapely.get_parts(
        shapely.difference(near.lines[is_cut], core), return_index=True
    )
    remains = existing.take(np.flatnonzero(is_cut)[source], remains)
    remains = _off_streets(remains.take(shapely.length(remains.shapes) > 0), drawn.shapes, within_m)
    kept = existing.take(~is_cut) + remains
    kept, downgraded = _downgraded(kept, site, within_m)

    ends = before.paths.points[before.degree > 0] @ [1, 1j]
    paths, laid, is_new = _laid(kept, drawn, ends, reach_m)
    far = before.paths.take(~is_near)
    after = Streets.chained(
        Paths.join([paths, far]),
        np.append(laid.kind, before.kind[~is_near]),
        np.append(is_new, np.zeros(len(far), bool)),
        before.exits,
    )
    is_scrap = _is_scrap(after, before, site, reach_m)
    lost = after.paths.take(is_scrap & ~after.is_new).lines()
    after = after.take(~is_scrap)

    is_own |= _run_on(near, is_own, site.outline)
    paths, laid, is_new = _laid(existing.take(is_own), drawn, ends, reach_m)
    own = Streets.chained(paths, laid.kind, is_new, before.exits)
    cut_out = shapely.intersection(near.lines[is_cut], core)
    return Joined(
        after,
        own.take(~_is_overshoot(own, reach_m)),
        np.concatenate([parts_of(cut_out), lost, downgraded]),
        _cut_off_m(before, after),
        _near_misses(after),
        _bridged(drawn, kept, after),
    )


def _merged(site: Site) -> _Lines:
    """Lines that continue one another become one, by level and kind."""
    kind = np.where(np.isin(site.classes, MOTORWAYS), MOTORWAY, ORDINARY)
    sorts, sort = np.unique(np.column_stack([site.levels, kind]), axis=0, return_inverse=True)
    merged = [
        parts_of(shapely.line_merge(shapely.multilinestrings(site.lines[sort.ravel() == number])))
        for number in range(len(sorts))
    ]
    return _Lines(np.concatenate(merged), *sorts.repeat(list(map(len, merged)), axis=0).T)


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


def _copied(
    streets: Streets, drawn: Array, shapes: list[shapely.Geometry], within_m: float
) -> list[Array]:
    """For each shape, marks the streets of which the plan copies all that lies in it.

    A copy is a line that never strays from existing streets. Any other lies on one by chance.
    """
    found = [np.zeros(len(streets), bool) for _ in shapes]
    probes = shapely.line_interpolate_point(drawn, 0.37, normalized=True)  # a quick first test
    drawn = drawn[np.unique(shapely.STRtree(streets.lines).query(probes, "dwithin", within_m)[0])]
    steps, line = _steps(drawn)
    astray_m = _STEP_M * group_sum(line, ~_nearness(steps, streets.lines, within_m)[0], len(drawn))
    if not len(copies := drawn[astray_m <= within_m]):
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


def _run_on(near: Streets, is_own: Array, outline: shapely.Geometry) -> Array:
    """The streets off the site into which copied ones run, so that they do not end in nothing."""
    if not is_own.any():
        return is_own
    own_degree = np.bincount(near.ends[is_own].ravel(), minlength=len(near.degree))
    is_beyond = ~is_own & ~near.touches(outline.buffer(-RIM_M))
    is_on_site = shapely.contains_xy(outline.buffer(ON_LINE_M), *near.paths.points.T)
    is_beyond &= ~((own_degree > 1) & is_on_site)[near.ends].any(axis=1)
    part = components(len(own_degree), near.ends[is_beyond])
    return np.asarray(is_beyond & np.isin(part[near.ends[:, 0]], part[own_degree == 1]))


def _off_streets(lines: _Lines, streets: Array, within_m: float) -> _Lines:
    """The lines without the stretches that trace a street."""
    if not len(streets) or not len(lines.shapes):
        return lines
    steps = Paths.of_lines(shapely.segmentize(lines.shapes, _STEP_M))
    links, line = steps.segments()
    is_near, is_tracing = _nearness(steps.points[links], streets, within_m)
    # A traced street's corners and junctions leave crumbs, which never stray from it.
    run = np.cumsum(is_tracing | np.append(True, np.diff(line) > 0))
    is_crumb = (np.bincount(run, ~is_near) == 0)[run] & (np.bincount(line, is_tracing) > 0)[line]
    keep = np.ones(len(steps.points), bool)
    keep[links[is_tracing | is_crumb]] = False
    pieces, line = steps.split(keep)
    if not len(pieces):
        return lines.take(line)
    is_bend = marked_bends(pieces, 0.001)  # the steps are no part of the drawing
    return lines.take(line, pieces.with_steps(is_bend).lines())


def _downgraded(kept: _Lines, site: Site, within_m: float) -> tuple[_Lines, Array]:
    """Without the limited roads along which the plan draws a lower class. Also gives those."""
    is_limited, is_stated = kept.kind != ORDINARY, ~np.isin(site.classes, _UNSTATED)
    is_stated &= site.levels == 0
    if not (is_limited.any() and is_stated.any()):
        return kept, np.zeros(0, object)
    stated = _Lines(site.lines, site.levels, site.levels).take(is_stated)
    new = _off_streets(stated, kept.shapes[~is_limited], within_m).shapes
    left = _off_streets(kept.take(is_limited), new, within_m)
    staying = shapely.multilinestrings(left.shapes).buffer(0.01)
    gone = parts_of(shapely.difference(kept.shapes[is_limited], staying))
    return kept.take(~is_limited) + left, gone


def _laid(kept: _Lines, drawn: _Lines, ends: Array, reach_m: float) -> tuple[Paths, _Lines, Array]:
    """The drawn lines joined to one another and to the kept ones, and which of the lines are new.

    `ends` are those of the existing streets before any was cut, as x + iy. They stay in place.
    A limited road is met only by an end that is drawn on it.
    """
    drawn = _off_streets(drawn, kept.shapes, _TRACED * reach_m)
    lines = kept + drawn
    order = np.argsort(lines.kind != ORDINARY, kind="stable")
    lines, is_new = lines.take(order), order >= len(kept.shapes)
    paths = sharing_points(Paths.of_lines(lines.shapes))
    if not is_new.any():
        return paths, lines, is_new
    is_loose = (line_counts(paths) == 1) & ~np.isin(paths.points @ [1, 1j], ends)
    # Two cut streets must not join each other.
    new_lines = paths.take(is_new)
    loose = np.flatnonzero(is_loose)
    near, _ = near_segments(paths.points[loose], paths.points[new_lines.segments()[0]], reach_m)
    is_loose[np.delete(loose, near)] = False
    is_ordinary = lines.kind == ORDINARY
    joined = join_loose_ends(paths.take(is_ordinary), is_loose, reach_m, is_plan=True)
    paths = sharing_points(Paths.join([joined, paths.take(~is_ordinary)]))
    if not is_ordinary.all():
        is_loose = (line_counts(paths) == 1) & np.isin(
            np.arange(len(paths.points)), paths.ends[is_new]
        )
        paths = join_loose_ends(paths, is_loose, ON_LINE_M, is_plan=True)
    level = lines.level + _APART * np.where(is_ordinary, 0, 1 + np.arange(len(paths)))
    crossings = BareCrossings.of(paths, level, _LEAST_CROSSING_DEG, is_new)
    return crossings.joined_at(crossings.point), lines, is_new


def _is_overshoot(streets: Streets, reach_m: float) -> Array:
    """The plan's ends that run a little past a street."""
    is_free = (streets.degree == 1)[streets.ends].any(axis=1)
    is_short: Array = streets.length_m < min(2 * reach_m, SHORT_STREET_M)
    return np.asarray(streets.is_new & is_free & is_short)


def _is_scrap(after: Streets, before: Streets, site: Site, reach_m: float) -> Array:
    """What joining leaves hanging: overshoots, and remains of cut streets that lead nowhere.

    Those are short stubs, and whatever lies only in the site's rim and joins no other street.
    """
    at = after.paths.points @ [1, 1j]
    is_cut_end = (after.degree == 1) & ~np.isin(
        at, before.paths.points[before.degree == 1] @ [1, 1j]
    )
    is_stub = is_cut_end[after.ends].any(axis=1) & (after.length_m < _STUB_M)
    part = components(len(at), after.ends[~after.is_new])
    is_off_site = np.ones(len(at), bool)
    is_off_site[after.ends] = ~shapely.contains_xy(
        site.outline.buffer(RIM_M), *after.paths.points[after.ends].T
    ).T
    is_stranded = np.bincount(part, is_off_site & (after.degree > 0)) == 0
    is_stranded &= np.bincount(part, is_cut_end) > 0
    is_lost = (
        ~after.is_new & (after.kind == ORDINARY) & (is_stub | is_stranded[part[after.ends[:, 0]]])
    )
    return np.asarray(is_lost | _is_overshoot(after, reach_m))


def _cut_off_m(before: Streets, after: Streets) -> float:
    is_lost = ~after.is_new & ~after.leads_somewhere()[after.ends[:, 0]]
    if not is_lost.any():
        return 0
    led_somewhere = before.paths.points[before.leads_somewhere()] @ [1, 1j]
    is_lost &= np.isin(after.paths.points[after.ends] @ [1, 1j], led_somewhere).any(axis=1)
    return float(after.length_m[is_lost].sum())


def _near_misses(after: Streets) -> Array:
    is_long = after.length_m > 2 * NEAR_MISS_M  # or it is near the street that it leaves
    ends = after.ends[after.is_new & is_long].ravel()
    ends = after.paths.points[ends[after.degree[ends] == 1]]
    if not len(ends):
        return np.zeros((0, 2))
    is_existing = ~after.is_new & (after.kind == ORDINARY)
    existing = after.paths.take(is_existing & after.is_near(shapely.MultiPoint(ends), NEAR_MISS_M))
    near, _ = near_segments(ends, existing.points[existing.segments()[0]], NEAR_MISS_M)
    misses: Array = ends[np.unique(near)]
    return misses


def _bridged(drawn: _Lines, kept: _Lines, after: Streets) -> Array:
    limited = shapely.multilinestrings(kept.shapes[kept.kind != ORDINARY])
    if limited is None or limited.is_empty:
        return np.zeros((0, 2))
    new = after.lines[after.is_new & (after.kind == ORDINARY)]
    crossings = shapely.intersection(new[shapely.crosses(new, limited)], limited)
    on_ground = shapely.multilinestrings(drawn.shapes[drawn.level == 0])
    points = shapely.points(shapely.get_coordinates(crossings))
    found: Array = shapely.get_coordinates(points[shapely.dwithin(points, on_ground, 1)])
    return found
