"""Put a plan in place of the streets that it covers, and clean the whole like the city."""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy.spatial import KDTree

from streetdiff.arrays import Array, norm, pair_key
from streetdiff.geometry.earth import Plane, offset_m
from streetdiff.geometry.loose_ends import join_loose_ends
from streetdiff.geometry.nearby import near_segments, project
from streetdiff.geometry.noding import BareCrossings
from streetdiff.geometry.paths import Paths, Ruler, line_counts
from streetdiff.geometry.straighten import marked_bends
from streetdiff.network.clean import clean
from streetdiff.network.container import Network
from streetdiff.network.lineage import Chains
from streetdiff.network.merge import CLUSTER_DIAMETER_M, SHORT_STREET_M
from streetdiff.studies.fit.site import Site

REACH_M = 10.0  # how far an end may stop short of a street, or past it
RIM_M = 20.0  # streets this near the outline bound the site, and stay
_CLEANED_REACH_M = 20.0  # cleaning has moved junctions from where the planner saw them
_TRACED = 0.6  # of the reach: a line that runs this near a street is that street
_PARALLEL_DEG = 20  # if it also keeps within this angle of the street
_STEP_M = 2  # lines are tested for tracing in steps of this length
_LEAST_CROSSING_DEG = 0.001  # nearly any crossing counts, as the traced stretches are gone
_STUB_M = 50.0  # a shorter remnant of a cut street is dropped
_MARGIN_M = 1500.0  # of streets round the site, for routes
NEAR_MISS_M = 30.0  # a dead end this near an existing street may be meant to join it
_NEAR_M, _MAPPED_SHARE = 300.0, 0.95


@dataclass(frozen=True)
class Joined:
    """The site and the streets round it. Lines are Shapely's, in the site's metres."""

    before: Network
    after: Network
    lines: Array  # the plan's, as joined
    existing: Array  # the streets that stay, near the site
    replaced: Array
    joins: int  # points at which the plan meets existing streets
    near_misses: Array  # (ends, 2) the plan's dead ends that nearly meet an existing street


def join(site: Site, mapped: Network | None, cleaned: Network, cleaning: str) -> Joined:
    """The plan joins the streets as mapped, or the cleaned ones where only those reach."""
    is_mapped = mapped is not None and _reaches(site, mapped, cleaned)
    streets = lines_near(site, mapped if mapped and is_mapped else cleaned, _MARGIN_M)
    reach_m = REACH_M if is_mapped else _CLEANED_REACH_M
    core = site.outline.buffer(-RIM_M)
    shapely.prepare(core)
    is_cut = shapely.intersects(core, streets)
    remains = _parts(shapely.difference(streets[is_cut], core))
    kept = np.concatenate([streets[~is_cut], remains])

    drawn, levels = _merged(site.lines, site.levels)
    drawn, source = _off_streets(drawn, kept, _TRACED * reach_m)
    paths = _sharing_points(np.concatenate([kept, drawn]))
    is_new = np.arange(len(paths)) >= len(kept)
    is_loose = (line_counts(paths) == 1) & ~_is_among(paths.points, _dead_ends(streets))
    is_cut_end = is_loose & ~np.isin(np.arange(len(is_loose)), paths.ends[is_new])
    cut_ends = paths.points[is_cut_end]
    paths = join_loose_ends(paths, is_loose, reach_m, is_plan=True)
    level = np.append(np.zeros(len(kept)), levels[source])
    crossings = BareCrossings.of(paths, level, _LEAST_CROSSING_DEG, is_new)
    paths = crossings.joined_at(crossings.point)
    paths = _sharing_points(paths.lines())

    chains = _chained(paths)
    is_stub = _stubs(chains, cut_ends, site, reach_m)
    old, new = (_without(paths.take(rows), chains.take(is_stub)) for rows in (~is_new, is_new))
    lost = chains.take(is_stub & _is_among(chains.points, cut_ends)[chains.ends].any(axis=1))

    return Joined(
        _network(_sharing_points(streets), site.plane, cleaning),
        _network(chains.take(~is_stub), site.plane, cleaning),
        _chained(new).lines(),
        _shown(old, site),
        np.concatenate([_parts(shapely.intersection(streets[is_cut], core)), lost.lines()]),
        len(np.intersect1d(old.point_index, new.point_index)),
        _near_misses(chains.take(~is_stub), new, old.lines()),
    )


def _sharing_points(lines: Array) -> Paths:
    """Shapely lines as paths that share their equal points, to the millimetre."""
    paths = Paths.of_lines(lines)
    points, index = np.unique(paths.points.round(3) @ [1, 1j], return_inverse=True)
    return Paths(np.column_stack([points.real, points.imag]), index, paths.offsets)


def _chained(paths: Paths) -> Paths:
    """The same lines, ending only where they branch or stop."""
    return Chains.of(paths).rechained().paths


def _off_streets(lines: Array, streets: Array, within_m: float) -> tuple[Array, Array]:
    """The lines without the stretches that trace a street, and the line that each piece is of."""
    if not len(streets):
        return lines, np.arange(len(lines))
    steps, existing = Paths.of_lines(shapely.segmentize(lines, _STEP_M)), Paths.of_lines(streets)
    links, corners = steps.segments()[0], existing.points[existing.segments()[0]]
    ends = steps.points[links]
    step, segment = near_segments(ends.mean(axis=1), corners, within_m)
    along, _ = project(ends[step].mean(axis=1), corners[segment])
    ours, theirs = ends[step, 1] - ends[step, 0], corners[segment, 1] - corners[segment, 0]
    least = np.cos(np.radians(_PARALLEL_DEG)) * norm(ours) * norm(theirs)
    is_tracing = (along > 0) & (along < 1) & (np.abs(np.vecdot(ours, theirs)) > least)
    keep = np.ones(len(steps.points), bool)
    keep[links[step[is_tracing]]] = False
    pieces, line = steps.split(keep)
    is_bend = marked_bends(pieces, 0.001)  # the steps are no part of the drawing
    return pieces.with_steps(is_bend).lines(), line


def _near_misses(chains: Paths, new: Paths, existing: Array) -> Array:
    is_free = (line_counts(chains) == 1)[chains.ends] & np.isin(chains.ends, new.point_index)
    is_long = Ruler(chains).length_m > 2 * NEAR_MISS_M  # or it is near the street that it leaves
    ends = chains.points[chains.ends[is_free & is_long[:, None]]]
    near = shapely.STRtree(existing).query(shapely.points(ends), "dwithin", NEAR_MISS_M)[0]
    misses: Array = ends[np.unique(near)]
    return misses


def lines_near(site: Site, network: Network, margin_m: float) -> Array:
    """The streets that come within about that much of the site's box, in its metres."""
    paths = network.paths
    xy = offset_m(paths.points, site.centre)[paths.point_index]
    low, high = (end.reduceat(xy, paths.offsets[:-1]) for end in (np.minimum, np.maximum))
    box = np.reshape(site.outline.bounds, (2, 2))
    drawn = shapely.get_coordinates(site.lines)
    reach_m = np.abs(np.vstack([box, drawn]) - site.outline.centroid.coords[0]).max(axis=0)
    near = paths.take(((low < reach_m + margin_m) & (high > -reach_m - margin_m)).all(axis=1))
    lines: Array = shapely.transform(near.lines(), site.plane.to_metres)
    return lines


def _reaches(site: Site, mapped: Network, cleaned: Network) -> bool:
    """The mapped network stops at the edge of the city's area, where new districts often lie."""
    ours, theirs = (
        shapely.get_coordinates(shapely.boundary(lines_near(site, network, _NEAR_M)))
        for network in (mapped, cleaned)
    )
    is_found = KDTree(ours).query(theirs)[0] <= CLUSTER_DIAMETER_M
    return bool(is_found.sum() >= _MAPPED_SHARE * len(theirs))


def _parts(shapes: Array) -> Array:
    parts = shapely.get_parts(shapes)
    lines: Array = parts[shapely.length(parts) > 0]
    return lines


def _merged(lines: Array, levels: Array) -> tuple[Array, Array]:
    """Lines that continue one another become one, level by level."""
    distinct = np.unique(levels)
    merged = [
        _parts(shapely.line_merge(shapely.multilinestrings(lines[levels == level])))
        for level in distinct
    ]
    return np.concatenate(merged), distinct.repeat(list(map(len, merged)))


def _dead_ends(streets: Array) -> Array:
    paths = _sharing_points(streets)
    ends: Array = paths.points[line_counts(paths) == 1]
    return ends


def _is_among(points: Array, others: Array) -> Array:
    return np.isin(points @ [1, 1j], others @ [1, 1j])


def _stubs(chains: Paths, cut_ends: Array, site: Site, reach_m: float) -> Array:
    """What joining leaves hanging: short remains of cut streets, and the plan's overshoots."""
    is_free = (line_counts(chains) == 1)[chains.ends]
    length_m = Ruler(chains).length_m
    is_remnant = (is_free & _is_among(chains.points, cut_ends)[chains.ends]).any(axis=1)
    drawn_ends = KDTree(shapely.get_coordinates(shapely.boundary(site.lines)))
    is_drawn = (is_free & (drawn_ends.query(chains.points[chains.ends])[0] < reach_m)).any(axis=1)
    is_overshoot = is_drawn & (length_m < min(2 * reach_m, SHORT_STREET_M))
    is_stub: Array = (is_remnant & (length_m < _STUB_M)) | is_overshoot
    return is_stub


def _without(paths: Paths, dropped: Paths) -> Paths:
    """A path for each segment that is not one of `dropped`, over the same points."""
    segments, _ = paths.segments()
    segments = segments[~np.isin(pair_key(segments), pair_key(dropped.segments()[0]))]
    return Paths(paths.points, segments.ravel(), 2 * np.arange(len(segments) + 1))


def _shown(paths: Paths, site: Site) -> Array:
    view = site.outline.centroid.buffer(
        np.ptp(shapely.get_coordinates(site.outline), axis=0).max() + _NEAR_M
    )
    return _parts(shapely.clip_by_rect(_chained(paths).lines(), *view.bounds))


def _network(paths: Paths, plane: Plane, cleaning: str) -> Network:
    streets = _chained(paths).compact()
    in_degrees = replace(streets, points=plane.to_degrees(streets.points))
    return clean(Network.of_streets(in_degrees), cleaning)
