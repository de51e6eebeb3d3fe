"""How unusual a plan is among the places round it and in its city, and which are most like it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from streetdiff.arrays import Array, norm
from streetdiff.atlases.reader import open_atlas
from streetdiff.cities.city import OUTLINE, City
from streetdiff.descriptions.closest import distances_between, mean_of_least
from streetdiff.descriptions.description import distance_points
from streetdiff.descriptions.windows import clearance
from streetdiff.geometry.earth import great_circle_m, on_sphere_m
from streetdiff.studies.fit.site_windows import Places, Terrain, Window, lattice
from streetdiff.tiles.grid import centres_of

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

    places: Places
    percentile: float  # NaN with too few places
    separate: int  # about how many of the places could be laid without overlap
    usual_match: float  # nine in ten places have a match this close. NaN with too few


def world_points(city: City) -> Array:
    """A few tiles of each city of the packaged atlas, off this city's ground, as points."""
    own, points = KDTree(on_sphere_m(city.given_centres)), []
    for table, descriptions in open_atlas().tile_chunks():
        gap_m = own.query(on_sphere_m(centres_of(table[OUTLINE].to_numpy(float))))[0]
        is_kept = gap_m > 1000 + city.tiling.tile_size
        entries = table[is_kept].groupby("entry")["entry"]
        stride = np.ceil(entries.transform("size") / _TILES_OF_AN_ENTRY)
        points.append(distance_points(descriptions[is_kept][entries.cumcount() % stride == 0]))
    return np.concatenate(points)


def standings(
    plan: Places, window: Window, city: City, terrain: Terrain, world: Array
) -> tuple[Standing, Standing, float]:
    """In the surroundings and in the city, with the reach of the surroundings in metres.

    No place overlaps the site, or is nearly empty.
    """
    centre_m, size_m = plan.centres_m[0], city.tiling.tile_size
    tiles_m, given_m = map(terrain.plane.to_metres, (city.centres, city.given_centres))
    edge = city.networks.edge() if city.networks else np.zeros((0, 2))

    def built_places(tiles_m: Array, step_m: float, reach_m: float) -> Array:
        is_in_reach = norm(tiles_m - centre_m) <= reach_m + size_m
        centres_m = lattice(centre_m, step_m, tiles_m[is_in_reach], size_m)
        centres_m = centres_m[norm(centres_m - centre_m) <= reach_m]
        is_used = terrain.is_built(window, centres_m) & ~window.overlaps(centres_m - centre_m)
        if len(edge):
            is_used &= clearance(terrain.plane.to_degrees(centres_m), edge, window.side_m) >= 1
        used: Array = centres_m[is_used]
        return used

    least_reach_m = max(_LEAST_REACH_M, _REACH_SIDES * window.side_m)
    near_step_m = max(_STEP_SIDES * window.side_m, least_reach_m / 12)
    for reach_m in least_reach_m * np.array(_WIDENINGS):  # a green field has few built neighbours
        if len(near := built_places(given_m, near_step_m, reach_m)) >= _ENOUGH_PLACES:
            break
    far_step_m = max(_STEP_SIDES * window.side_m, size_m * np.sqrt(len(tiles_m) / _MOST_PLACES))
    far = built_places(tiles_m, far_step_m, np.inf)
    places = terrain.describe(window, np.concatenate([near, far]))
    is_near = np.arange(len(places)) < len(near)
    return (
        _standing(plan, places.take(is_near), window, near_step_m, world),
        _standing(plan, places.take(~is_near), window, far_step_m, world),
        float(reach_m),
    )


def _standing(
    plan: Places, places: Places, window: Window, step_m: float, world: Array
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
    closest = distances[1:][np.isfinite(scores[1:])].min(axis=1)
    usual_match = float(np.quantile(closest, 0.9))
    return Standing(places, percentile_of(scores[0], others), separate, usual_match)


def percentile_of(value: float, others: Array) -> float:
    """The share of the others that are lower, in per cent. Ties count half."""
    others = others[~np.isnan(others)]
    if np.isnan(value) or not len(others):
        return np.nan
    is_tied = np.isclose(others, value, rtol=1e-3, atol=1e-3)
    return float(100 * np.where(is_tied, 0.5, others < value).mean())


def property_table(plan: Places, near: Places, city: Places) -> pd.DataFrame:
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
            percentile_of(value[column], values.to_numpy())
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
    plan: Places, places: Places, window: Window, terrain: Terrain, city: str
) -> list[Match]:
    """The closest places that do not overlap one another."""
    distances = np.linalg.norm(places.points - plan.points, axis=1)
    matches: list[Match] = []
    while len(matches) < MATCHES and np.isfinite(distances).any():
        best = distances.argmin()
        matches.append(_match(city, places.centres_m[best], distances[best], window, terrain))
        distances[window.overlaps(places.centres_m - places.centres_m[best])] = np.inf
    return matches


def _match(city: str, centre_m: Array, distance: float, window: Window, terrain: Terrain) -> Match:
    network, plane = terrain.network, terrain.plane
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
