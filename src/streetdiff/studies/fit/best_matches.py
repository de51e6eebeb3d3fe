"""The places in its own city that are most like a plan."""

from dataclasses import dataclass

import numpy as np
import shapely

from streetdiff.arrays import Array
from streetdiff.geometry.earth import great_circle_m
from streetdiff.studies.fit.site_windows import Places, Terrain, Window

MATCHES = 3
_STREETS_ROUND_M, _SHOWN_ROUND_M = 1000, 150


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
