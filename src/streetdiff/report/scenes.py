"""A `Map` worked out in metres, for the page's script and for Matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array
from streetdiff.geometry.earth import offset_m
from streetdiff.patterns.rules import NO_GRAIN, PATTERNS
from streetdiff.report.backdrops import Backdrop, Backdrops
from streetdiff.report.colours import NO_VALUE
from streetdiff.report.maps import Areas, Lines, Map
from streetdiff.report.strokes import Parcels, Strokes, as_shapes
from streetdiff.report.wording import MISSING, capitalised
from streetdiff.results.result import Result
from streetdiff.results.schema import TILES
from streetdiff.sources.places.nearest import place_names
from streetdiff.tiles.grid import OUTLINE, centres_of

_LEAST_SPAN_M = 300
_MARGIN = 1.06
_LAYER_STEP_M = 0.5


@dataclass(frozen=True)
class Scene:
    map: Map
    backdrop: Backdrop
    tiles: pd.DataFrame
    boxes: Array  # (tiles, 4)
    layers: Sequence[tuple[Lines | Areas, Strokes]]
    names: Sequence[tuple[str, float, float]]  # of the areas
    centre: Array
    span: Array  # the width and height that must be seen


def at_one_scale(scenes: Sequence[Scene]) -> list[Scene]:
    span = np.max([scene.span for scene in scenes], axis=0)
    return [replace(scene, span=span) for scene in scenes]


class Scenes:
    def __init__(self, result: Result, parcels: Parcels) -> None:
        self._result, self._parcels = result, parcels
        self._backdrops = Backdrops(result)
        self._packed = cache(lambda backdrop: backdrop.packed(parcels))
        self._tile_parcels: dict[tuple[str, ...], str] = {}

    def of(self, shown: Map) -> Scene:
        tiles = self._tiles_of(shown)
        backdrop = (
            self._backdrops.of_cities(shown.cities)
            if shown.streets is None
            else self._backdrops.of_streets(shown.streets, shown.view, tiles)
        )
        boxes = backdrop.box_m(tiles[OUTLINE])
        layers = [
            (layer, Strokes.of_shapes(layer.shapes, backdrop.origin).thinned(_LAYER_STEP_M / 2))
            for layer in shown.layers
        ]
        names = [name for areas in shown.areas for name in _names_of(areas, backdrop.origin)]
        seen = boxes if shown.view is None else backdrop.box_m(shown.view)
        points = seen.reshape(-1, 2) if len(seen) else np.vstack([backdrop.streets.xy, [0, 0]])
        low, high = points.min(axis=0), points.max(axis=0)
        centre, span = (low + high) / 2, np.maximum(high - low, _LEAST_SPAN_M) * _MARGIN
        return Scene(shown, backdrop, tiles, boxes, layers, names, centre, span)

    def data_of(self, scene: Scene) -> dict[str, Any]:
        """For the page's script: its span, which maps beside each other share, and the rest."""
        shown, backdrop, tiles = scene.map, scene.backdrop, scene.tiles
        data = {
            "title": shown.title,
            "ground": self._packed(backdrop),
            "centre": scene.centre.round().tolist(),
            "tiles": self._tiles_parcel(shown, tiles, scene.boxes),
            "shades": [_shade(shade, len(tiles)) for shade in shown.shades],
            "layers": [self._layer(layer, strokes) for layer, strokes in scene.layers],
            "names": scene.names,
            "places": [
                {"title": place.title, "text": place.text, "box": box}
                for place in shown.places
                for box in backdrop.box_m(place.outline).round().tolist()
            ],
            "hasFaintStreets": shown.has_faint_streets,
        }
        return {"parcel": self._parcels.of_json(data), "span": scene.span.round().tolist()}

    def _tiles_of(self, shown: Map) -> pd.DataFrame:
        every = TILES.of(self._result)
        parts = [TILES.of(self._result, label) for label in shown.cities]
        own = pd.concat(parts, ignore_index=True) if parts else every.head(0)
        if shown.tiles is None:
            return own
        given = shown.tiles.reindex(columns=["tile", *OUTLINE]).reset_index(drop=True)
        known = own.drop(columns=OUTLINE).drop_duplicates("tile").astype({"tile": object})
        tiles = given.astype({"tile": object}).merge(known, how="left", on="tile")
        said = shown.tiles.columns.intersection(known.columns.drop("tile"))
        return tiles.assign(**{name: shown.tiles[name].array for name in said})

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
        words = tiles[["tile", "city", "pattern", "grain"]].astype(object).fillna("")
        return {
            "ids": [name or str(row) for row, name in enumerate(words["tile"].astype(str))],
            "boxes": boxes.round().astype(int).tolist(),
            "places": list(places),
            "cities": words["city"].tolist(),
            "patterns": list(map(_pattern_in_words, words["pattern"], words["grain"])),
            "figures": list(figures.items()),
        }

    def _layer(self, layer: Lines | Areas, strokes: Strokes) -> dict[str, Any]:
        look = (
            {"width": layer.width_px, "isDashed": layer.is_dashed}
            if isinstance(layer, Lines)
            else {"width": 2, "isFilled": layer.is_filled, "isArea": True}
        )
        parcel = self._parcels.of_integers(strokes.packed(_LAYER_STEP_M))
        return {"strokes": parcel, "colour": layer.colour, **look}


def _shade(shade: Any, tiles: int) -> dict[str, Any]:
    steps = shade.steps.tolist()
    if len(steps) != tiles:
        raise ValueError(f"{shade.title!r} has {len(steps)} values for {tiles} tiles.")
    colours = [*shade.colours, NO_VALUE]
    return {"title": shade.title, "colours": colours, "steps": steps, "texts": shade.texts}


def _names_of(areas: Areas, origin: Array) -> list[tuple[str, float, float]]:
    if areas.names is None:
        return []
    inside = shapely.point_on_surface(as_shapes(areas.shapes))
    points, rows = shapely.get_coordinates(inside, return_index=True)
    names, spots = list(areas.names), offset_m(points, origin).round().tolist()
    return [(str(names[row]), x, y) for row, (x, y) in zip(rows, spots, strict=True)]


def _pattern_in_words(pattern: str, grain: str) -> str:
    if pattern not in PATTERNS:
        return ""
    text = f"{capitalised(pattern)}: {PATTERNS[pattern]}."
    return (
        text
        if grain in ("", NO_GRAIN)
        else f"{text} The streets in and round it have a {grain} grain."
    )
