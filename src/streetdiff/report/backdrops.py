"""What lies under every map: the streets and the names of places, packed once for each city."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array, offsets_of
from streetdiff.descriptions.attributes import HIGHWAY, LOCAL, UNKNOWN, levels_of
from streetdiff.geometry.earth import metres_per_degree, middle, offset_m
from streetdiff.geometry.paths import Paths
from streetdiff.report.strokes import Parcels, Strokes, as_shapes
from streetdiff.results.result import Result, streets_to_draw
from streetdiff.results.schema import CITIES, TILES
from streetdiff.sources.attributes import Attributes
from streetdiff.sources.places.nearest import places_near
from streetdiff.tiles.grid import OUTLINE, centres_of

# The more streets a page draws, the coarser their steps: up to so many streets, so many metres.
_STEPS_M = ((400_000, 1), (800_000, 2), (1_400_000, 4), (np.inf, 8))
_TOWN_CELL_M = 1500
_MOST_CITIES = 30  # whose streets one page is likely to draw


@dataclass(frozen=True, eq=False)
class Backdrop:
    origin: Array  # longitude and latitude of the map's (0, 0)
    streets: Strokes
    towns: list[tuple[str, int, int]]  # a name, and where it lies
    street_names: list[str]
    step_m: float  # to which the page stores its streets

    def box_m(self, outlines: Any) -> Array:
        """West, south, east and north in degrees, as (boxes, 4) in metres."""
        corners = np.asarray(outlines, float).reshape(-1, 2, 2)
        return offset_m(corners, self.origin).reshape(-1, 4)

    def packed(self, parcels: Parcels) -> dict[str, Any]:
        """For the page's script."""
        return {
            "origin": self.origin.tolist(),
            "metresPerDegree": metres_per_degree(self.origin[1]).tolist(),
            "streets": parcels.of_integers(self.streets.packed(self.step_m)),
            "names": parcels.of_json({"streets": self.street_names, "towns": self.towns}),
        }


class Backdrops:
    def __init__(self, result: Result) -> None:
        self._result = result
        self._by_files: dict[tuple[str, ...], Backdrop] = {}
        networks = {self._key(label): label for label in result.labels}
        streets = CITIES.of(result).set_index("city")["streets"][list(networks.values())]
        expected = streets.mean() * min(len(streets), _MOST_CITIES)
        self._step_m = next(step for most, step in _STEPS_M if not expected > most)

    def _key(self, label: str) -> str:
        """The districts of a city share its network."""
        return self._result.record.sources[label].network_file or f"tiles of {label}"

    def of_cities(self, labels: Sequence[str]) -> Backdrop:
        distinct = {self._key(label): label for label in labels}
        if (key := tuple(distinct)) not in self._by_files:
            facts = self._result.record.sources[labels[0]]
            streets = [streets_to_draw(self._result, label) for label in distinct.values()]
            origin = np.array([facts.lon, facts.lat])
            tiles = [TILES.of(self._result, label) for label in distinct.values()]
            joined = _joined(streets, origin)
            self._by_files[key] = self._backdrop(origin, *joined, self._step_m, pd.concat(tiles))
        return self._by_files[key]

    def of_streets(
        self, streets: pd.DataFrame, near: Sequence[float] | None, tiles: pd.DataFrame
    ) -> Backdrop:
        """From a table of lines. `near` is an outline, for when there are none."""
        shapes = as_shapes(streets["geometry"])
        points = shapely.get_coordinates(shapes) if near is None else np.reshape(near, (2, 2))
        origin = middle(points)
        classes = streets.get(HIGHWAY, pd.Series("", streets.index)).astype(object).fillna("")
        strokes = Strokes.of_shapes(shapes, origin, _weights(classes.to_numpy()))
        return self._backdrop(origin, strokes, [""], 1, tiles)

    def _backdrop(
        self, origin: Array, streets: Strokes, names: list[str], step_m: float, tiles: pd.DataFrame
    ) -> Backdrop:
        streets = streets.thinned(0.6 * step_m)
        drawn = streets.xy
        starts = drawn[streets.offsets[:-1]]
        if not len(drawn):
            drawn = starts = offset_m(centres_of(tiles[OUTLINE].to_numpy(float)), origin)
        reach_m = float(np.abs(drawn).max(initial=500))
        places = places_near(origin, 1.5 * reach_m)
        spots = offset_m(places[["lon", "lat"]].to_numpy(), origin).round().astype(int)
        is_on_map = np.isin(_cells(spots), _cells(starts))
        named = zip(places["name"][is_on_map], spots[is_on_map].tolist(), strict=True)
        towns = [(name, x, y) for name, (x, y) in named]
        return Backdrop(origin, streets, towns, names, step_m)


def _cells(xy: Array) -> Array:
    """A town is named only where its cell has something drawn, or it would float on nothing."""
    column, row = np.floor(xy / _TOWN_CELL_M).astype(np.int64).T
    return np.asarray(column * 2**32 + row)


def _weights(classes: Array) -> Array:
    codes, distinct = pd.factorize(classes)
    levels = levels_of(distinct)
    return np.asarray(np.where(levels == UNKNOWN, LOCAL, levels)[codes])


def _joined(parts: Sequence[tuple[Paths, Attributes]], origin: Array) -> tuple[Strokes, list[str]]:
    def coded(name: str) -> tuple[Array, list[str]]:
        """Each street's position in a list of texts, which starts with ""."""
        codes, texts = [], [""]
        for paths, values in parts:
            own = values.texts.get(name)
            absent = np.zeros(len(paths), int)
            codes.append(absent if own is None else values.columns[name].astype(int) + len(texts))
            texts += [] if own is None else list(own)
        position, distinct = pd.factorize(np.array(texts, object))
        return position[np.concatenate(codes)], list(distinct)

    name, names = coded("name")
    road, classes = coded(HIGHWAY)
    xy = np.concatenate([offset_m(paths.points, origin)[paths.point_index] for paths, _ in parts])
    offsets = offsets_of(np.concatenate([np.diff(paths.offsets) for paths, _ in parts]))
    return Strokes(xy, offsets, _weights(np.array(classes, object))[road], name), names
