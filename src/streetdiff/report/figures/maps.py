"""Maps of streets over coloured tiles."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from streetdiff.arrays import Array
from streetdiff.cities.city import OUTLINE, City
from streetdiff.errors import InputError
from streetdiff.report.figures.style import BLUE, GREY, INK, VERDICT_COLOURS, short, styled
from streetdiff.report.ground import boxes_km, flat_km, one_line, origin_of, streets_km
from streetdiff.report.selection import shown_cities
from streetdiff.results.result import Result
from streetdiff.tiles.blocks import LEAST_TILES

_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


def _squares(axes: Axes, outlines: Array, origin: Array, **style: Any) -> PolyCollection:
    boxes = boxes_km(outlines, origin)
    squares = PolyCollection(
        list(boxes[:, None, :2] + _CORNERS * boxes[:, None, 2:]), linewidth=0, **style
    )
    axes.add_collection(squares)
    return squares


def _finish(axes: Axes, cities: list[City], origin: Array, title: str) -> None:
    for city in cities:
        width = float(np.clip(2 / np.sqrt(1 + sum(len(own.tiles) for own in cities)), 0.15, 0.5))
        axes.plot(*one_line(streets_km(city, origin)), color=INK, linewidth=width, rasterized=True)
    axes.set(aspect="equal", title=title, yticks=[], xlabel="km")
    axes.spines["left"].set_visible(False)
    axes.autoscale_view()


@styled
def pair_map(result: Result, city_a: str, city_b: str, model: str | None = None) -> Figure:
    """Both cities by held-out score and, for a neural model, by junctions classified rightly."""
    model = model or result.main_model
    scores = [
        result.scores(own, other, model) for own, other in ((city_a, city_b), (city_b, city_a))
    ]
    if scores[0].empty:
        raise InputError(f"The result has no {model} rate for {city_a} and {city_b}. Compare them.")
    limit = max(pd.concat(scores)["score"].abs().quantile(0.9), 1e-3)
    rows = [("score", (-limit, limit), f"Held-out score ({model}): above 0, given to its own city")]
    if scores[0]["node_share"].notna().any():
        rows.append(("node_share", (0, 1), "Share of junctions classified rightly"))
    figure = Figure((7.2, 4.2 * len(rows)), layout="constrained")
    grid = figure.subplots(len(rows), 2, sharex=True, sharey=True, squeeze=False)
    cities = [result.city(label) for label in (city_a, city_b)]
    colours = VERDICT_COLOURS.with_extremes(bad=GREY)
    for panels, (column, span, title) in zip(grid, rows, strict=True):
        for axes, city, own in zip(panels, cities, scores, strict=True):
            origin = origin_of(city.outlines)
            squares = _squares(
                axes, city.outlines, origin, array=own[column].to_numpy(), cmap=colours, clim=span
            )
            _finish(axes, [city], origin, short(city.label))
        figure.colorbar(squares, ax=panels, location="bottom", shrink=0.6, aspect=35, label=title)
    return figure


@styled
def city_maps(result: Result) -> Figure:
    """Each city's streets, with the tiles that are used and those that are left out."""
    cities = [result.city(label) for label in shown_cities(result, 12)]
    columns = min(len(cities), 3)
    rows = -(-len(cities) // columns)
    figure = Figure((7.2, 7.2 / max(columns, 1.4) * rows + 0.5), layout="constrained")
    for number, city in enumerate(cities, 1):
        axes = figure.add_subplot(rows, columns, number)
        origin = np.array([city.facts.lon, city.facts.lat])
        _squares(axes, city.left_out, origin, color="0.9")
        _squares(axes, city.outlines, origin, color="#cfe6f5")
        # A small area has few tiles or none, so its picture needs the streets themselves.
        sketch = result.rows_of("sketches", city.label) if "sketches" in result.tables else []
        if city.network and len(city.tiles) < LEAST_TILES:
            sketch = city.network.paths.points[city.network.paths.segments()[0]]
        if len(sketch):
            lines = flat_km(np.asarray(sketch).reshape(-1, 2), origin).reshape(-1, 2, 2)
            axes.plot(*one_line(lines), color=INK, linewidth=0.5, rasterized=True)
        _finish(axes, [] if len(sketch) else [city], origin, short(city.label))
    keys = [Patch(color="#cfe6f5", label="Tiles used"), Patch(color="0.9", label="Left out")]
    figure.legend(handles=keys, loc="outside lower center", ncols=2)
    return figure


def _value_maps(
    table: pd.DataFrame, panels: list[tuple[str, str, list[City]]], size: tuple[float, float]
) -> Figure:
    figure = Figure(size, layout="constrained")
    outlines = table[OUTLINE].to_numpy(float)
    origin = origin_of(outlines)
    for axes, (column, title, cities) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True
    ):
        values = table[column].to_numpy(float)
        span = (
            np.nanmin(values) if column == "unusualness" else 0,
            np.nanmax(values, initial=0) or 1,
        )
        squares = _squares(axes, outlines, origin, array=values, cmap="Oranges", clim=span)
        squares.set_cmap(squares.get_cmap().with_extremes(bad=GREY))
        _finish(axes, cities, origin, "")
        figure.colorbar(squares, ax=axes, location="bottom", shrink=0.8, aspect=25, label=title)
    return figure


@styled
def unusual_map(result: Result) -> Figure:
    """How far each tile's description lies from its city's median tile."""
    districts = [result.city(label) for label in result.labels]
    table = result.tables["unusual"]
    figure = _value_maps(
        table, [("unusualness", "Distance from the median tile", districts)], (6, 6.4)
    )
    origin = origin_of(table[OUTLINE].to_numpy(float))
    for district in districts if len(districts) <= 12 else ():
        boxes = boxes_km(district.outlines, origin)
        ground = shapely.box(*boxes[:, :2].T, *(boxes[:, :2] + boxes[:, 2:]).T)
        for rim in shapely.get_rings(
            shapely.get_parts(shapely.union_all(shapely.buffer(ground, 0.01, quad_segs=1)))
        ):
            figure.axes[0].plot(*rim.xy, color=BLUE, linewidth=0.6)
        x, y = flat_km(origin_of(district.outlines), origin)
        frame = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1.5}
        figure.axes[0].text(x, y, short(district.label, 16), ha="center", va="center", bbox=frame)
    return figure


@styled
def change_map(result: Result) -> Figure:
    """Each tile's distance between its two descriptions, and its metres added and removed."""
    before, after = ([result.city(label)] for label in result.labels)
    panels = [
        ("distance", "Distance between descriptions", after),
        ("added_m", "Metres added", after),
        ("removed_m", "Metres removed", before),
    ]
    return _value_maps(result.tables["change"], panels, (10, 4.4))
