"""Put a plan in place of the streets that it covers.

- Ends: one within 10 m of another line, new or existing, joins it. One farther off is a dead end,
  with a note if an existing street is within 30 m.
- Crossings: all are junctions, unless a column puts the plan's line on another level.
- Existing streets: those more than 20 m inside the site are replaced, so draw any that should stay.
  One that the plan draws again stays as it is. A cut street that the plan does not continue becomes
  a dead end, unless under 50 m of it is left.
- Roads of limited access: motorways, their links, and trunk roads that no ordinary street meets.
  They stay, and a line that crosses one is a bridge. To join one, end a line on it. To replace one,
  draw a street along it with a lower `highway`.

The joined streets are cleaned like the city's. An entry of an atlas with streets has only cleaned
ones, as has the margin of a city's area. There, ends reach 20 m.

A motorway is known by its class. In a source without classes, it is an ordinary street.
"""

from dataclasses import dataclass

import numpy as np
import shapely

from streetdiff.arrays import Array, components
from streetdiff.geometry.loose_ends import NEAR_MISS_M as ON_LINE_M
from streetdiff.geometry.loose_ends import join_loose_ends
from streetdiff.geometry.nearby import near_segments
from streetdiff.geometry.noding import BareCrossings
from streetdiff.geometry.paths import Paths, line_counts
from streetdiff.network.access import MOTORWAYS
from streetdiff.network.merge import SHORT_STREET_M
from streetdiff.studies.fit.site import RIM_M, Site
from streetdiff.studies.fit.streets import (
    MOTORWAY,
    ORDINARY,
    TRUNKS,
    Streets,
    is_among,
    parts_of,
    sharing_points,
)
from streetdiff.studies.fit.tracing import Lines, copied, lie_on, off_streets, run_on

REACH_M = 10.0  # how far an end may stop short of a street, or past it
CLEANED_REACH_M = 20.0  # cleaning has moved junctions from where the planner saw them
NEAR_MISS_M = 30.0  # a dead end this near an existing street may be meant to join it
_TRACED = 0.6  # of the reach: a line that runs this near a street is that street
_LEAST_CROSSING_DEG = 0.001  # nearly any crossing counts, as the traced stretches are gone
_STUB_M = 50.0  # a shorter remnant of a cut street is dropped
_APART = 100  # added to a level, for a road that no crossing street meets
_UNSTATED = ("", "road", *MOTORWAYS, *TRUNKS)


@dataclass(frozen=True)
class Joined:
    """A plan among the streets round it. Lines are Shapely's, in metres."""

    after: Streets
    own: Streets  # the plan's streets by themselves. One that it redraws is there whole
    replaced: Array
    scraps: Array  # those of them that went only because nothing joins them
    cut_off_m: float  # of existing streets to which no road leads any more
    near_misses: Array  # (ends, 2) the plan's dead ends that nearly meet an existing street
    bridged: Array  # (points, 2) where a street on the ground was taken over a limited road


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
    existing = Lines(near.lines, np.zeros(len(near), np.int64), near.kind)
    is_redrawn, is_own = copied(near, drawn.shapes, [core, site.outline], within_m)
    is_cut = near.touches(core) & ~is_redrawn & (near.kind == ORDINARY)
    remains, source = shapely.get_parts(
        shapely.difference(near.lines[is_cut], core), return_index=True
    )
    remains = existing.take(np.flatnonzero(is_cut)[source], remains)
    remains = off_streets(remains.take(shapely.length(remains.shapes) > 0), drawn.shapes, within_m)
    kept = existing.take(~is_cut) + remains
    kept, downgraded = _downgraded(kept, site, within_m)

    ends = before.paths.points[before.degree == 1]
    ends = ends[~is_among(ends, near.paths.points[near.ends[is_redrawn].ravel()])]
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

    is_own |= run_on(near, is_own, site.outline)
    paths, laid, is_new = _laid(existing.take(is_own), drawn, ends, reach_m)
    own = Streets.chained(paths, laid.kind, is_new, before.exits)
    cut_out = shapely.intersection(near.lines[is_cut], core)
    return Joined(
        after,
        own.take(~_is_overshoot(own, reach_m)),
        np.concatenate([parts_of(cut_out), lost, downgraded]),
        lost,
        _cut_off_m(before, after),
        _near_misses(after),
        _bridged(drawn, kept, after),
    )


def _merged(site: Site) -> Lines:
    """Lines that continue one another become one, by level and kind."""
    kind = np.where(np.isin(site.classes, MOTORWAYS), MOTORWAY, ORDINARY)
    sorts, sort = np.unique(np.column_stack([site.levels, kind]), axis=0, return_inverse=True)
    merged = [
        parts_of(shapely.line_merge(shapely.multilinestrings(site.lines[sort.ravel() == number])))
        for number in range(len(sorts))
    ]
    return Lines(np.concatenate(merged), *sorts.repeat(list(map(len, merged)), axis=0).T)


def _downgraded(kept: Lines, site: Site, within_m: float) -> tuple[Lines, Array]:
    """Without the limited roads along which the plan draws a lower class. Also gives those."""
    is_limited, is_stated = kept.kind != ORDINARY, ~np.isin(site.classes, _UNSTATED)
    is_stated &= site.levels == 0
    if not (is_limited.any() and is_stated.any()):
        return kept, np.zeros(0, object)
    stated = Lines(site.lines, site.levels, site.levels).take(is_stated)
    new = off_streets(stated, kept.shapes[~is_limited], within_m).shapes
    left = off_streets(kept.take(is_limited), new, within_m)
    staying = shapely.multilinestrings(left.shapes).buffer(0.01)
    gone = parts_of(shapely.difference(kept.shapes[is_limited], staying))
    return kept.take(~is_limited) + left, gone


def _untraced(drawn: Lines, kept: Lines, within_m: float) -> Lines:
    """Only a motorway or a copy traces a limited road. Any other line passes it at a slant."""
    is_ordinary = kept.kind == ORDINARY
    if is_ordinary.all():
        return off_streets(drawn, kept.shapes, within_m)
    may_trace = (drawn.kind != ORDINARY) | lie_on(drawn.shapes, kept.shapes, within_m)
    others = off_streets(drawn.take(~may_trace), kept.shapes[is_ordinary], within_m)
    return others + off_streets(drawn.take(may_trace), kept.shapes, within_m)


def _laid(kept: Lines, drawn: Lines, ends: Array, reach_m: float) -> tuple[Paths, Lines, Array]:
    """The drawn lines joined to one another and to the kept ones, and which of the lines are new.

    `ends` are the dead ends of today that the plan does not draw. They stay in place.
    A limited road is met only by an end that is drawn on it.
    """
    drawn = _untraced(drawn, kept, _TRACED * reach_m)
    lines = kept + drawn
    order = np.argsort(lines.kind != ORDINARY, kind="stable")
    lines, is_new = lines.take(order), order >= len(kept.shapes)
    paths = sharing_points(Paths.of_lines(lines.shapes))
    if not is_new.any():
        return paths, lines, is_new
    is_loose = (line_counts(paths) == 1) & ~is_among(paths.points, ends)
    # Two cut streets must not join each other.
    new_lines = paths.take(is_new)
    loose = np.flatnonzero(is_loose)
    near, _ = near_segments(paths.points[loose], paths.points[new_lines.segments()[0]], reach_m)
    is_loose[np.delete(loose, near)] = False
    is_ordinary = lines.kind == ORDINARY
    joined = join_loose_ends(paths.take(is_ordinary), is_loose, reach_m, is_plan=True)
    paths = sharing_points(Paths.join([joined, paths.take(~is_ordinary)]))
    if not is_ordinary.all():
        is_loose = np.zeros(len(paths.points), bool)
        is_loose[paths.ends[is_new]] = line_counts(paths)[paths.ends[is_new]] == 1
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

    Those are short stubs, and whatever lies only in the site's rim and joins no other street,
    unless the plan runs along it.
    """
    points, ends = after.paths.points, after.ends
    is_cut_end = (after.degree == 1) & ~is_among(points, before.paths.points[before.degree == 1])
    is_stub = is_cut_end[ends].any(axis=1) & (after.length_m < _STUB_M)
    part = components(len(points), ends[~after.is_new])
    is_off_site = ~shapely.contains_xy(site.outline.buffer(RIM_M), *points[ends.ravel()].T)
    is_stranded = np.isin(part, part[is_cut_end]) & ~np.isin(part, part[ends.ravel()[is_off_site]])
    is_remnant = ~after.is_new & (after.kind == ORDINARY) & (is_stub | is_stranded[ends[:, 0]])
    rows = np.flatnonzero(is_remnant & ~is_stub)
    is_remnant[rows] = ~lie_on(after.paths.take(rows).lines(), site.lines, reach_m)
    return np.asarray(is_remnant | _is_overshoot(after, reach_m))


def _cut_off_m(before: Streets, after: Streets) -> float:
    is_lost = ~after.is_new & ~after.leads_somewhere()[after.ends[:, 0]]
    if not is_lost.any():
        return 0
    led_somewhere = before.paths.points[before.leads_somewhere()]
    is_lost &= is_among(after.paths.points[after.ends], led_somewhere).any(axis=1)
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


def _bridged(drawn: Lines, kept: Lines, after: Streets) -> Array:
    limited = shapely.multilinestrings(kept.shapes[kept.kind != ORDINARY])
    if limited is None or limited.is_empty:
        return np.zeros((0, 2))
    new = after.lines[after.is_new & (after.kind == ORDINARY)]
    crossings = shapely.intersection(new[shapely.crosses(new, limited)], limited)
    on_ground = shapely.multilinestrings(drawn.shapes[drawn.level == 0])
    points = shapely.points(shapely.get_coordinates(crossings))
    found: Array = shapely.get_coordinates(points[shapely.dwithin(points, on_ground, 1)])
    return found
