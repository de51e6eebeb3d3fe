"""A `Map` worked out in metres, for the page's script and for Matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array, offsets_of
from streetdiff.descriptions.attributes import HIGHWAY, LOCAL, UNKNOWN, levels_of
from streetdiff.geometry.earth import metres_per_degree, middle, offset_m
from streetdiff.geometry.paths import Paths
from streetdiff.patterns.rules import PATTERNS
from streetdiff.report.colours import NO_VALUE
from streetdiff.report.maps import Areas, Lines, Map
from streetdiff.report.strokes import Parcels, Strokes, as_shapes
from streetdiff.report.wording import MISSING, capitalised
from streetdiff.results.result import Result, streets_to_draw
from streetdiff.results.schema import CITIES, TILES
from streetdiff.sources.attributes import Attributes
from streetdiff.sources.places.nearest import place_names, places_near
from streetdiff.tiles.grid import OUTLINE, centres_of

# The more streets a page draws, the coarser their steps: up to so many streets, so many metres.
_STEPS_M = ((400_000, 1), (800_000, 2), (1_400_000, 4), (np.inf, 8))
_TOWN_CELL_M = 1500
_MOST_CITIES = 30  # whose streets one page is likely to draw

_LEAST_SPAN_M = 300
_MARGIN = 1.06
_LAYER_STEP_M, _RING_STEP_M = 0.5, 2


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


@dataclass(frozen=True)
class Scene:
    map: Map
    backdrop: Backdrop
    tiles: pd.DataFrame
    boxes: Array  # (tiles, 4)
    layers: Sequence[tuple[Lines | Areas, Strokes]]
    names: Sequence[tuple[str, float, float, bool]]  # of areas, top first, and if set off
    centre: Array
    span: Array  # the width and height that must be seen
    rings: Strokes | None  # of the map's `shapes`, with the number of each one's tile as its name


def at_one_scale(scenes: Sequence[Scene]) -> list[Scene]:
    span = np.max([scene.span for scene in scenes], axis=0)
    return [replace(scene, span=span) for scene in scenes]


class Scenes:
    def __init__(self, result: Result, parcels: Parcels) -> None:
        self._result, self._parcels = result, parcels
        self._backdrops = Backdrops(result)
        self._packed = cache(lambda backdrop: backdrop.packed(parcels))
        self._own_tiles = cache(partial(_tiles_of_cities, result))
        self._tiles_by_name = cache(
            lambda labels: self._own_tiles(labels).drop_duplicates("tile").set_index("tile")
        )
        self._tile_parcels: dict[tuple[str, ...], str] = {}

    def of(self, shown: Map) -> Scene:
        tiles = self._tiles_of(shown)
        backdrop = (
            self._backdrops.of_cities(shown.cities)
            if shown.streets is None
            else self._backdrops.of_streets(shown.streets, shown.view, tiles)
        )
        boxes = backdrop.box_m(tiles[OUTLINE])
        layers = [(layer, _strokes_of(layer, backdrop.origin)) for layer in shown.layers]
        names = [name for areas in shown.areas[::-1] for name in _names_of(areas, backdrop.origin)]
        seen = boxes if shown.view is None else backdrop.box_m(shown.view)
        points = seen.reshape(-1, 2) if len(seen) else np.vstack([backdrop.streets.xy, [0, 0]])
        low, high = points.min(axis=0), points.max(axis=0)
        centre, span = (low + high) / 2, np.maximum(high - low, _LEAST_SPAN_M) * _MARGIN
        rings = None
        if shown.shapes is not None:
            rings = Strokes.of_shapes(shown.shapes, backdrop.origin, names=np.arange(len(tiles)))
            rings = rings.thinned(_RING_STEP_M)
        return Scene(shown, backdrop, tiles, boxes, layers, names, centre, span, rings)

    def data_of(self, scene: Scene) -> dict[str, Any]:
        """For the page's script: its span, which maps beside each other share, and the rest."""
        shown, backdrop, tiles = scene.map, scene.backdrop, scene.tiles
        data = {
            "title": shown.title,
            "ground": self._packed(backdrop),
            "centre": scene.centre.round().tolist(),
            "tiles": self._tiles_parcel(shown, tiles, scene.boxes),
            "rings": scene.rings and self._parcels.of_integers(scene.rings.packed(_RING_STEP_M)),
            "shades": [_shade(shade, len(tiles)) for shade in shown.shades],
            "layers": [self._layer(layer, strokes) for layer, strokes in scene.layers],
            "names": scene.names,
            "places": [
                {"title": place.title, "text": place.text, "box": box}
                for place in shown.places
                for box in backdrop.box_m(place.outline).round().tolist()
            ],
            "hasFaintStreets": shown.has_faint_streets,
            "namesStreets": shown.names_streets,
        }
        return {"parcel": self._parcels.of_json(data), "span": scene.span.round().tolist()}

    def _tiles_of(self, shown: Map) -> pd.DataFrame:
        if shown.tiles is None:
            return self._own_tiles(tuple(shown.cities))
        known = self._tiles_by_name(tuple(shown.cities))
        given = {name: values.array for name, values in shown.tiles.items()}
        names = given.get("tile", np.full(len(shown.tiles), None))
        tiles = known.reindex(pd.Index(names, object, name="tile")).reset_index()
        return tiles.assign(**{name: given[name] for name in known if name in given})

    def _tiles_parcel(self, shown: Map, tiles: pd.DataFrame, boxes: Array) -> str:
        if shown.tiles is not None or shown.streets is not None:
            data = self._tile_data(tiles, boxes)
            data["figures"][:0] = [(title, list(texts)) for title, texts in shown.figures.items()]
            return self._parcels.of_json(data)
        if (key := tuple(shown.cities)) not in self._tile_parcels:
            self._tile_parcels[key] = self._parcels.of_json(self._tile_data(tiles, boxes))
        return self._tile_parcels[key]

    def _tile_data(self, tiles: pd.DataFrame, boxes: Array) -> dict[str, Any]:
        """What the card of each tile says, as text."""
        has_places = tiles["place"].notna().all()
        centres = centres_of(tiles[OUTLINE].to_numpy(float))
        places = tiles["place"] if has_places else place_names(centres) if len(tiles) else []
        figures = {
            capitalised(measure.title): [
                MISSING if value != value else f"{measure.show(value)}{measure.unit}"
                for value in tiles[name].astype(float).tolist()
            ]
            for name, measure in self._result.record.properties.items()
        }
        words = tiles[["tile", "city", "pattern"]].astype(object).fillna("")
        return {
            "ids": [name or str(row) for row, name in enumerate(words["tile"].astype(str))],
            "boxes": boxes.round().astype(int).tolist(),
            "places": list(places),
            "cities": words["city"].tolist(),
            "patterns": list(map(_pattern_in_words, words["pattern"])),
            "figures": list(figures.items()),
        }

    def _layer(self, layer: Lines | Areas, strokes: Strokes) -> dict[str, Any]:
        look = (
            {
                "width": layer.width_px,
                "isDashed": layer.is_dashed,
                "names": layer.names and ["", *layer.names],
            }
            if isinstance(layer, Lines)
            else {
                "width": 3.5 if layer.colour and layer.names else 2,
                "isFilled": layer.is_filled,
                "isArea": True,
            }
        )
        parcel = self._parcels.of_integers(strokes.packed(_LAYER_STEP_M))
        return {"strokes": parcel, "colour": layer.colour, **look}


def _tiles_of_cities(result: Result, labels: tuple[str, ...]) -> pd.DataFrame:
    parts = [TILES.of(result, label) for label in labels]
    return pd.concat(parts, ignore_index=True) if parts else TILES.of(result).head(0)


def _shade(shade: Any, tiles: int) -> dict[str, Any]:
    steps = shade.steps.tolist()
    if len(steps) != tiles:
        raise ValueError(f"{shade.title!r} has {len(steps)} values for {tiles} tiles.")
    colours = [*shade.colours, NO_VALUE]
    return {"title": shade.title, "colours": colours, "steps": steps, "texts": shade.texts}


def _strokes_of(layer: Lines | Areas, origin: Array) -> Strokes:
    """A named line's `name` is one more than its position in the layer."""
    is_named = isinstance(layer, Lines) and layer.names is not None
    names = np.arange(1, np.size(layer.shapes) + 1) if is_named else None
    return Strokes.of_shapes(layer.shapes, origin, names=names).thinned(_LAYER_STEP_M / 2)


def _names_of(areas: Areas, origin: Array) -> list[tuple[str, float, float, bool]]:
    if areas.names is None:
        return []
    inside = shapely.point_on_surface(as_shapes(areas.shapes))
    points, rows = shapely.get_coordinates(inside, return_index=True)
    names, spots = list(areas.names), offset_m(points, origin).round().tolist()
    return [
        (str(names[row]), x, y, bool(areas.colour)) for row, (x, y) in zip(rows, spots, strict=True)
    ]


def _pattern_in_words(pattern: str) -> str:
    return f"{capitalised(pattern)}: {PATTERNS[pattern]}." if pattern in PATTERNS else ""
