"""A plan's own streets, cleaned like the city's: their description, pattern and grain."""

from dataclasses import replace

import numpy as np
import shapely
from scipy.spatial import KDTree

from streetdiff.arrays import Array, offsets_of, ratio
from streetdiff.descriptions.description import Description
from streetdiff.descriptions.survey import Measures, Survey
from streetdiff.descriptions.windows import window_radius_m
from streetdiff.errors import InputError
from streetdiff.geometry.paths import Paths
from streetdiff.network.clean import cleaned_chains
from streetdiff.network.container import Network
from streetdiff.patterns.rules import grain_of, pattern_of
from streetdiff.studies.fit.joining import REACH_M, Joined
from streetdiff.studies.fit.site import RIM_M, Site, probes_in
from streetdiff.studies.fit.site_windows import LEAST_JUNCTIONS, SiteSurvey, centre_of
from streetdiff.studies.fit.streets import Streets

_CORNER_DEG = 50


def own_survey(
    site: Site, joined: Joined, cleaned: Streets, cleaning: str, description: Description
) -> SiteSurvey:
    """Windows hold only where the plan's streets meet one another, and their true dead ends.

    An end that joins an existing street is neither, so the angle at which it does is no figure of
    the plan's. But a junction of its streets that an existing one also meets is a crossroads.

    Args:
        site: The plan.
        joined: Its streets.
        cleaned: All those on and beside the site, with the plan built.
        cleaning: How the city was cleaned.
        description: By which windows are known.

    Raises:
        InputError: There are too few to judge.
    """
    paths = cleaned_chains(joined.own.paths, cleaning, site.plane).paths.compact()
    _check_enough(len(paths))
    paths = _split_at_outer_corners(paths, site.streets)
    network = Network.of_streets(replace(paths, points=site.plane.to_degrees(paths.points)))
    at, own, after = site.plane.to_metres(network.junctions), network.street_count, joined.after
    is_dead = KDTree(after.paths.points[after.degree == 1]).query(at)[0] < 2 * REACH_M
    is_counted = (own > 2) | ((own == 1) & is_dead)
    _check_enough(shapely.contains_xy(site.outline.buffer(RIM_M), *at[is_counted].T).sum())
    junctions = np.flatnonzero(cleaned.degree > 2)
    nearest = KDTree(cleaned.paths.points[junctions]).query(at, distance_upper_bound=REACH_M)[1]
    with_others = np.append(cleaned.degree[junctions], 0)[nearest]
    count = np.where(is_counted & (own == 1), 1, np.maximum(own, with_others).clip(3))
    network = replace(network, street_count=count)
    return SiteSurvey(Survey(network), site.plane, description, is_counted)


def _check_enough(count: int) -> None:
    if count < LEAST_JUNCTIONS:
        raise InputError(
            f"Once joined and cleaned, it has under {LEAST_JUNCTIONS} junctions and dead ends, "
            "which is too few to judge. Draw all its streets, as centrelines."
        )


def _split_at_outer_corners(paths: Paths, drawn: shapely.Geometry) -> Paths:
    """In a city, the streets at the plan's outer corners would run on.

    As one street, two of them would be described by the straight line that cuts the corner off.
    """
    xy = paths.points[paths.point_index] @ [1, 1j]
    steps = np.diff(xy)
    is_corner = np.zeros(len(xy), bool)
    is_corner[1:-1] = np.abs(np.angle(steps[1:] * steps[:-1].conj(), deg=True)) > _CORNER_DEG
    is_corner[paths.offsets[:-1]] = is_corner[paths.offsets[1:] - 1] = False
    outer = shapely.extract_unique_points(drawn.convex_hull)
    corners = shapely.points(paths.points[paths.point_index[is_corner]])
    is_corner[is_corner] = shapely.dwithin(outer, corners, REACH_M)
    before = offsets_of(1 + is_corner)
    starts = np.union1d(before[paths.offsets], before[:-1][is_corner] + 1)
    return Paths(paths.points, paths.point_index.repeat(1 + is_corner), starts)


def own_measures(own: SiteSurvey, outline: shapely.Geometry, tile_size_m: float) -> Measures:
    """What patterns are named by: of the whole site or, if it is over a tile, of discs."""
    radius_m = window_radius_m(tile_size_m)
    inner = outline.buffer(-0.8 * radius_m)
    if inner.is_empty or outline.area < tile_size_m**2:
        shape, centres_m = outline.buffer(RIM_M), centre_of(outline)
    else:
        shape, centres_m = shapely.Point(0, 0).buffer(radius_m), probes_in(inner, 16)
    cover = own.cover(shape, centres_m)
    measures = own.survey.measure(own.plane.to_degrees(centres_m), tile_size_m, cover)
    # Where a grid stops, its crossroads lose an arm. That is its edge, and not its pattern.
    network = own.survey.network
    at = own.plane.to_metres(network.junctions)
    is_inner = shapely.contains_xy(shapely.multipoints(at).convex_hull.buffer(-RIM_M), *at.T)
    inner, crossroads = (cover.junctions @ (is_inner & (network.street_count > n)) for n in (2, 3))
    crossing = np.where(inner >= LEAST_JUNCTIONS, ratio(crossroads, inner), measures["crossing"])
    return measures | {"served": own.served(shape, centres_m), "crossing": crossing}


def commonest(measures: Measures, rows: Array | slice = slice(None)) -> dict[str, object]:
    """The pattern that most of these windows have, its share, and the commonest grain."""
    patterns, counts = np.unique(pattern_of(measures)[rows], return_counts=True)
    if not len(patterns):
        return {"pattern": None, "pattern_share": np.nan, "grain": None}
    grains, grain_counts = np.unique(grain_of(measures)[rows], return_counts=True)
    return {
        "pattern": str(patterns[counts.argmax()]),
        "pattern_share": counts.max() / counts.sum(),
        "grain": str(grains[grain_counts.argmax()]),
    }
