"""The existing places that are most like a plan: in its city, and in the atlas.

They are the three closest places in the city, and the closest tile in each of up to three cities of
the atlas. A tile is shown by its pattern and figures, or with `--streets` by its streets. A plan
has no close match in its city (`is_unmatched`) if nine in ten of the city's places have a closer
one there.

A match in the atlas is a whole tile, whatever the site's size, and larger pieces match more
closely. So its `distance` cannot be set against one in the city, though both are on one scale. The
search needs a city that was read and cleaned as the atlas's were.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array
from streetdiff.atlases.reader import Atlas, open_atlas
from streetdiff.cities.city import City
from streetdiff.geometry.earth import Plane
from streetdiff.studies.common.match_views import country_of, streets_inside, tiles_round
from streetdiff.studies.fit.site_windows import SitePlaces
from streetdiff.studies.fit.standing import Reference
from streetdiff.studies.fit.streets import Streets
from streetdiff.tiles.grid import OUTLINE, centres_of, lies_on

MATCHES = 3
_OWN_GROUND_M = 1000  # beyond a city's tiles, where a site may lie
_TILES_OF_AN_ENTRY = 12
_SHOWN_ROUND_M = 150
_KEPT = 32


@dataclass(frozen=True)
class Match:
    """Its shapes are Shapely's, in degrees."""

    city: str
    country: str | None
    centre: Array
    distance: float
    outline: shapely.Geometry
    streets: Array


def matches_in_city(
    plan: SitePlaces,
    reference: Reference,
    is_apart: Array,
    outline: shapely.Geometry,
    streets: Streets,
    plane: Plane,
    city: str,
    country: str | None,
) -> list[Match]:
    """The closest of the places `is_apart` that do not overlap, with the site's outline on each."""
    places = reference.places
    distances = np.linalg.norm(places.match_points - plan.match_points, axis=1)
    distances[~is_apart] = np.inf
    matches: list[Match] = []
    while len(matches) < MATCHES and np.isfinite(distances).any():
        centre_m, distance = places.centres_m[distances.argmin()], float(distances.min())
        moved = shapely.affinity.translate(outline, *(centre_m - plan.centres_m[0]))
        view = moved.envelope.buffer(_SHOWN_ROUND_M, join_style="mitre")
        lines = shapely.clip_by_rect(
            streets.paths.take(streets.is_near(view, 0)).lines(), *view.bounds
        )
        shapes = (shapely.transform(one, plane.to_degrees) for one in (moved, lines))
        centre = plane.to_degrees(centre_m[None])[0]
        matches.append(Match(city, country, centre, distance, *shapes))
        distances[reference.window.overlaps(places.centres_m - centre_m)] = np.inf
    return matches


def tile_match(city: City, outline: Array, distance: float) -> Match:
    """A tile of another city, with its streets if the city has them."""
    lines = streets_inside(city, outline[None])["line"] if city.networks else []
    centre, box = centres_of(outline[None])[0], shapely.box(*outline)
    return Match(city.label, country_of(city), centre, distance, box, np.array(lines, object))


class AtlasTiles:
    """The tiles of an atlas that lie off a city's ground.

    Attributes:
        world: A few tiles of each city of the packaged atlas, as points of the distance.
    """

    def __init__(self, atlas: Atlas, city: City) -> None:
        self._atlas = atlas
        table, described = _tiles_of(atlas)
        outlines = table[OUTLINE].to_numpy(float)
        is_off = ~lies_on(outlines, city.given_outlines)
        self._entry, self._outlines = table["entry"].to_numpy()[is_off], outlines[is_off]
        self._points = atlas.description.match_points(described[is_off])
        self._half_squares = np.vecdot(self._points, self._points) / 2
        self.entry, self.tiles_round = (
            lru_cache(_KEPT)(atlas.city),
            lru_cache(_KEPT)(self._tiles_round),
        )

        if atlas.identity != (packaged := open_atlas()).identity:
            table, described = _tiles_of(packaged)
        is_kept = ~lies_on(table[OUTLINE].to_numpy(float), city.given_outlines, _OWN_GROUND_M)
        entries = table[is_kept].groupby("entry")["entry"]
        stride = np.ceil(entries.transform("size") / _TILES_OF_AN_ENTRY)
        sample = described[is_kept][entries.cumcount() % stride == 0]
        self.world = packaged.description.distance_points(sample)

    def closest(self, plan: SitePlaces) -> list[tuple[int, tuple[float, ...], float]]:
        """The first three entries, each with its closest tile's outline and distance."""
        nearness = self._points @ plan.match_points[0] - self._half_squares
        found: list[tuple[int, tuple[float, ...], float]] = []
        while len(found) < MATCHES and np.isfinite(nearness).any():
            tile = nearness.argmax()
            distance = float(np.linalg.norm(self._points[tile] - plan.match_points[0]))
            found.append((int(self._entry[tile]), tuple(self._outlines[tile].tolist()), distance))
            nearness[self._entry == self._entry[tile]] = -np.inf
        return found

    def _tiles_round(self, entry: int, outline: tuple[float, ...]) -> pd.DataFrame:
        return tiles_round(self.entry(entry), np.array(outline))


def _tiles_of(atlas: Atlas) -> tuple[pd.DataFrame, Array]:
    tables, described = zip(*atlas.tile_chunks(), strict=True)
    return pd.concat(tables, ignore_index=True), np.vstack(described)
