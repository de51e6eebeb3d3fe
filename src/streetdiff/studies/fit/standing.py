"""How unusual a plan is among the places round it and in its city, and which are most like it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array, norm
from streetdiff.atlases.reader import Atlas, open_atlas
from streetdiff.cities.city import City
from streetdiff.descriptions.closest import distances_between, mean_of_least
from streetdiff.descriptions.windows import clearance
from streetdiff.geometry.earth import great_circle_m
from streetdiff.inference.estimates import percentiles_of
from streetdiff.studies.fit.site_windows import SitePlaces, SiteSurvey, SiteWindow, lattice
from streetdiff.tiles.grid import OUTLINE, lies_on

_OWN_GROUND_M = 1000  # beyond a city's tiles, where a site may lie

_TIE = 1e-3  # a plan is drawn exactly, and the same layout on the map only nearly so

LEAST_PLACES = 10
_LEAST_REACH_M, _REACH_SIDES = 1500, 2.5  # of the surroundings, from the site's centre
_WIDENINGS = (1, 1.5, 2, 3, 4)  # of that reach, until it holds enough built-up places
_ENOUGH_PLACES = 30
_STEP_SIDES = 0.4  # between places
_MOST_PLACES = 1200  # over the city's tiles
_NEIGHBOURS = 0.05  # of the places: a plan is usual if it has so many close matches
_LEAST_NEIGHBOURS = 3
_TILES_OF_AN_ENTRY, _WORLD_NEIGHBOURS = 12, 10

MATCHES = 3
_STREETS_ROUND_M, _SHOWN_ROUND_M = 1000, 150


@dataclass(frozen=True)
class Standing:
    """A plan among some places."""

    places: SitePlaces
    percentile: float  # NaN with too few places
    separate: int  # about how many of the places could be laid without overlap
    usual_match: float  # nine in ten places have a match this close. NaN with too few


def world_points(city: City) -> Array:
    """A few tiles of each city of the packaged atlas, off this city's ground, as points."""
    atlas, points = open_atlas(), []
    for table, described in atlas.tile_chunks():
        is_kept = ~lies_on(table[OUTLINE].to_numpy(float), city.given_outlines, _OWN_GROUND_M)
        entries = table[is_kept].groupby("entry")["entry"]
        stride = np.ceil(entries.transform("size") / _TILES_OF_AN_ENTRY)
        sample = described[is_kept][entries.cumcount() % stride == 0]
        points.append(atlas.description.distance_points(sample))
    return np.concatenate(points)


def standings(
    plan: SitePlaces, window: SiteWindow, city: City, sites: SiteSurvey, world: Array
) -> tuple[Standing, Standing, float]:
    """In the surroundings and in the city, with the reach of the surroundings in metres.

    No place overlaps the site, or is nearly empty.
    """
    centre_m, size_m = plan.centres_m[0], city.tiling.tile_size
    tiles_m, given_m = map(sites.plane.to_metres, (city.centres, city.given_centres))
    edge = sites.survey.edge

    def built_places(tiles_m: Array, step_m: float, reach_m: float) -> Array:
        is_in_reach = norm(tiles_m - centre_m) <= reach_m + size_m
        centres_m = lattice(centre_m, step_m, tiles_m[is_in_reach], size_m)
        centres_m = centres_m[norm(centres_m - centre_m) <= reach_m]
        is_used = sites.is_built(window, centres_m) & ~window.overlaps(centres_m - centre_m)
        if len(edge):
            is_used &= clearance(sites.plane.to_degrees(centres_m), edge, window.side_m) >= 1
        used: Array = centres_m[is_used]
        return used

    least_reach_m = max(_LEAST_REACH_M, _REACH_SIDES * window.side_m)
    near_step_m = max(_STEP_SIDES * window.side_m, least_reach_m / 12)
    for reach_m in least_reach_m * np.array(_WIDENINGS):  # a green field has few built neighbours
        if len(near := built_places(given_m, near_step_m, reach_m)) >= _ENOUGH_PLACES:
            break
    far_step_m = max(_STEP_SIDES * window.side_m, size_m * np.sqrt(len(tiles_m) / _MOST_PLACES))
    far = built_places(tiles_m, far_step_m, np.inf)
    places = sites.describe(window, np.concatenate([near, far]))
    is_near = np.arange(len(places)) < len(near)
    return (
        _standing(plan, places.take(is_near), window, near_step_m, world),
        _standing(plan, places.take(~is_near), window, far_step_m, world),
        float(reach_m),
    )


def _standing(
    plan: SitePlaces, places: SitePlaces, window: SiteWindow, step_m: float, world: Array
) -> Standing:
    """The plan and each place are scored alike, by the distance to their closest matches.

    A sparse or odd place is far from everything, at home and abroad. Dividing by the root of its
    distance to the world's closest tiles keeps such places from hiding a foreign layout.
    """
    separate = int(np.ceil(len(places) * min(step_m / window.side_m, 1) ** 2))
    if len(places) < LEAST_PLACES:
        return Standing(places, np.nan, separate, np.nan)
    points = np.concatenate([plan.points, places.points])
    centres_m = np.concatenate([plan.centres_m, places.centres_m])
    distances = distances_between(points, places.points)
    distances[window.overlaps(centres_m[:, None] - places.centres_m)] = np.inf
    count = max(_LEAST_NEIGHBOURS, round(_NEIGHBOURS * len(places)))
    abroad = mean_of_least(distances_between(points, world), _WORLD_NEIGHBOURS)
    scores = mean_of_least(distances, count) / np.sqrt(abroad)
    others = scores[1:][np.isfinite(scores[1:])]
    if len(others) < LEAST_PLACES:
        return Standing(places, np.nan, separate, np.nan)
    matched = _match_points(places)
    mismatches = np.where(np.isfinite(distances[1:]), distances_between(matched, matched), np.inf)
    closest = mismatches[np.isfinite(scores[1:])].min(axis=1)
    usual_match = float(np.quantile(closest, 0.9))
    percentile = float(percentiles_of(scores[0], others, tie=_TIE))
    return Standing(places, percentile, separate, usual_match)


def _match_points(places: SitePlaces) -> Array:
    """A mismatch has one scale, in a city as in the atlas."""
    return Atlas.description.match_points(places.descriptions)


def property_table(plan: SitePlaces, near: SitePlaces, city: SitePlaces) -> pd.DataFrame:
    """A row per property, in order of how far the plan departs from its surroundings."""
    value, around = plan.properties.iloc[0], near.properties
    table = pd.DataFrame(
        {
            "value": value,
            "surroundings": around.median(),
            "surroundings_low": around.quantile(0.05),
            "surroundings_high": around.quantile(0.95),
            "whole_city": city.properties.median(),
        }
    )
    for name, places in (("surroundings", near), ("city", city)):
        table[f"percentile_{name}"] = [
            float(percentiles_of(value[column], values, tie=_TIE))
            for column, values in places.properties.items()
        ]
    spread = (table["surroundings_high"] - table["surroundings_low"]).clip(lower=0.01)
    departure = (value - table["surroundings"]).abs() / spread
    order = departure.sort_values(ascending=False, kind="stable").index
    return table.loc[order].rename_axis("property").reset_index()


@dataclass(frozen=True)
class Match:
    """Its shapes are Shapely's, in degrees."""

    city: str
    centre: Array
    distance: float
    outline: shapely.Geometry
    streets: Array
    country: str | None = None


def best_matches(
    plan: SitePlaces, places: SitePlaces, window: SiteWindow, sites: SiteSurvey, city: str
) -> list[Match]:
    """The closest places that do not overlap one another."""
    distances = np.linalg.norm(_match_points(places) - _match_points(plan), axis=1)
    matches: list[Match] = []
    while len(matches) < MATCHES and np.isfinite(distances).any():
        best = distances.argmin()
        matches.append(_match(city, places.centres_m[best], distances[best], window, sites))
        distances[window.overlaps(places.centres_m - places.centres_m[best])] = np.inf
    return matches


def _match(
    city: str, centre_m: Array, distance: float, window: SiteWindow, sites: SiteSurvey
) -> Match:
    network, plane = sites.survey.network, sites.plane
    centre = plane.to_degrees(centre_m[None])[0]
    is_near = great_circle_m(network.junctions, centre) < window.radius_m + _STREETS_ROUND_M
    lines = network.paths.take(np.flatnonzero(is_near[network.ends].any(axis=1))).lines()
    outline = shapely.transform(window.shape, lambda points: points + centre_m)
    view = shapely.Point(centre_m).buffer(window.radius_m + _SHOWN_ROUND_M)
    cut = shapely.clip_by_rect(shapely.transform(lines, plane.to_metres), *view.bounds)
    return Match(
        city,
        centre,
        float(distance),
        shapely.transform(outline, plane.to_degrees),
        shapely.transform(shapely.get_parts(cut), plane.to_degrees),
    )
