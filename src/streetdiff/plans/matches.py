"""The existing places that are most like a plan, in its city and in an atlas."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import shapely

from streetdiff.analysis import closest
from streetdiff.analysis.descriptors import points_of
from streetdiff.arrays import Array
from streetdiff.atlases.reader import Atlas
from streetdiff.cities.city import OUTLINE
from streetdiff.geometry.earth import Plane, great_circle_m
from streetdiff.plans.places import Places, Terrain, Window, lattice
from streetdiff.tiles.grid import centres_of

MATCHES = 3
_SHORTLISTED_TILES, _SHORTLISTED_CITIES = 60, 5
_STREETS_ROUND_M, _SHOWN_ROUND_M = 1000, 150


@dataclass(frozen=True)
class Match:
    """Its shapes are Shapely's, in degrees."""

    city: str
    centre: Array
    distance: float
    outline: shapely.Geometry
    streets: Array


def best_matches(
    plan: Places, places: Places, window: Window, terrain: Terrain, city: str, count: int = MATCHES
) -> list[Match]:
    """The closest places that do not overlap one another."""
    distances = np.linalg.norm(places.points - plan.points, axis=1)
    matches: list[Match] = []
    while len(matches) < count and np.isfinite(distances).any():
        best = distances.argmin()
        matches.append(_match(city, places.centres_m[best], distances[best], window, terrain))
        distances[window.overlaps(places.centres_m - places.centres_m[best])] = np.inf
    return matches


def atlas_matches(
    plan: Places, window: Window, atlas: Atlas, tiles: Iterable[closest.Places]
) -> list[Match]:
    """The atlas's tiles give a short list, where the site's own window is then laid."""
    listed = closest.closest(points_of(plan.descriptions), tiles, _SHORTLISTED_TILES)
    size_m, matches = atlas.tiling.tile_size, []
    for entry in [] if listed.empty else listed["entry"].unique()[:_SHORTLISTED_CITIES]:
        centres = centres_of(listed.loc[listed["entry"] == entry, OUTLINE].to_numpy(float))
        city = atlas.city(entry)
        assert city.networks is not None
        network = city.networks.cleaned()
        gap_m = great_circle_m(network.junctions[:, None], centres).min(axis=1)
        near = network.within(gap_m < window.radius_m + size_m + _STREETS_ROUND_M)
        terrain = Terrain(near, Plane(centres))
        tiles_m = terrain.plane.to_metres(centres)
        centres_m = lattice(tiles_m[0], min(window.side_m, size_m) / 3, tiles_m, size_m)
        places = terrain.describe(window, centres_m[terrain.is_built(window, centres_m)])
        matches += best_matches(plan, places, window, terrain, city.label, 1)
    return sorted(matches, key=lambda match: match.distance)[:MATCHES]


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
