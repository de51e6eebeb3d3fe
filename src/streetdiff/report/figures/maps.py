"""Maps of streets over coloured tiles."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from streetdiff.arrays import Array
from streetdiff.cities.city import City
from streetdiff.errors import InputError
from streetdiff.report.colours import round_ticks
from streetdiff.report.figures.style import GREY, INK, VERDICT_COLOURS, draw_key, short, styled
from streetdiff.report.ground import boxes_km, flat_km, one_line, origin_of, streets_km
from streetdiff.report.pairs import shown_cities
from streetdiff.results.result import Result
from streetdiff.tiles.grid import LEAST_TILES

_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
_PAIR_ROW_IN = 4.3


def draw_squares(axes: Axes, outlines: Array, origin: Array, **style: Any) -> PolyCollection:
    boxes = boxes_km(outlines, origin)
    squares = PolyCollection(
        list(boxes[:, None, :2] + _CORNERS * boxes[:, None, 2:]), linewidth=0, **style
    )
    axes.add_collection(squares)
    return squares


def _draw_lines(axes: Axes, cities: list[City], origin: Array) -> None:
    for city in cities:
        width = float(
            np.clip(2 / np.sqrt(1 + sum(len(other.tiles) for other in cities)), 0.15, 0.5)
        )
        axes.plot(*one_line(streets_km(city, origin)), color=INK, linewidth=width, rasterized=True)


def draw_streets(axes: Axes, cities: list[City], origin: Array, title: str) -> None:
    _draw_lines(axes, cities, origin)
    axes.set(aspect="equal", title=title, yticks=[], xlabel="km")
    axes.spines["left"].set_visible(False)
    axes.autoscale_view()


@styled
def pair_map(result: Result, city_a: str, city_b: str, model: str | None = None) -> Figure:
    """Both cities by held-out score and, for a neural model, by junctions classified rightly.

    Parameters
    ----------
    result : Result
        With a rate for the pair.
    city_a, city_b : str
        Two of `result.labels`.
    model : str, optional
        One of `result.models`. By default the first that has rates.

    Returns
    -------
    matplotlib.figure.Figure
        A new figure.

    Examples
    --------
    >>> result = sd.compare(["sample:auckland", "sample:liege"])
    >>> sd.figures.pair_map(result, "Auckland", "Liège").savefig("pair-map.pdf")
    """
    model = model or result.main_model
    scores = [
        result.scores(city, other, model) for city, other in ((city_a, city_b), (city_b, city_a))
    ]
    if scores[0].empty:
        raise InputError(f"The result has no {model} rate for {city_a} and {city_b}. Compare them.")
    limit = max(pd.concat(scores)["score"].abs().quantile(0.9), 1e-3)
    rows = [("score", (-limit, limit), f"Held-out score ({model}): above 0, given to its own city")]
    if scores[0]["node_share"].notna().any():
        rows.append(("node_share", (0, 1), "Share of junctions classified rightly"))
    height = _PAIR_ROW_IN * len(rows)
    figure = Figure((7.2, height))
    cities = [result.city(label) for label in (city_a, city_b)]
    origins = [origin_of(city.outlines) for city in cities]
    reach_km = 1.02 * max(
        np.abs(flat_km(city.outlines.reshape(-1, 2), origin)).max()
        for city, origin in zip(cities, origins, strict=True)
    )
    colours = VERDICT_COLOURS.with_extremes(bad=GREY)
    for row, (column, span, title) in enumerate(rows, 1):
        foot_in = height - row * _PAIR_ROW_IN
        for side, (city, origin, held_out) in enumerate(zip(cities, origins, scores, strict=True)):
            box = ((0.1 + 3.6 * side) / 7.2, (foot_in + 0.65) / height, 3.4 / 7.2, 3.4 / height)
            axes = figure.add_axes(box, xlim=(-reach_km, reach_km), ylim=(-reach_km, reach_km))
            values = held_out[column].to_numpy()
            squares = draw_squares(
                axes, city.outlines, origin, array=values, cmap=colours, clim=span, rasterized=True
            )
            _draw_lines(axes, [city], origin)
            axes.set_axis_off()
            axes.text(0, reach_km * 1.03, short(city.label), ha="center", size=9)
            _draw_ruler(axes, reach_km)
        draw_key(figure, squares, (0.25, (foot_in + 0.42) / height, 0.5, 0.1 / height), title, 4)
    return figure


def _draw_ruler(axes: Axes, reach_km: float) -> None:
    length_km, start = round_ticks([0, 2 * reach_km])[1], -0.98 * reach_km
    axes.plot([start, start + length_km], [start, start], color=INK, linewidth=1)
    axes.text(start + length_km / 2, 0.97 * start, f"{length_km:g} km", ha="center", size=7)


@styled
def city_maps(result: Result) -> Figure:
    """Each city's streets, with the tiles that are used and those that are left out.

    Parameters
    ----------
    result : Result
        Of any command. At most 12 of its cities are drawn.

    Returns
    -------
    matplotlib.figure.Figure
        A new figure.

    Examples
    --------
    >>> result = sd.describe(["sample:auckland", "sample:bucaramanga", "sample:liege"])
    >>> sd.figures.city_maps(result).savefig("city-maps.pdf")
    """
    cities = [result.city(label) for label in shown_cities(result, 12)]
    columns = min(len(cities), 3)
    rows = -(-len(cities) // columns)
    figure = Figure((7.2, 7.2 / max(columns, 1.4) * rows + 0.5), layout="compressed")
    sketches = result.tables.get("sketches", pd.DataFrame(columns=["city"]))
    for number, city in enumerate(cities, 1):
        axes = figure.add_subplot(rows, columns, number)
        origin = np.array([city.facts.lon, city.facts.lat])
        draw_squares(axes, city.left_out, origin, color="0.9")
        draw_squares(axes, city.outlines, origin, color="#cfe6f5")
        # A small area has few tiles or none, so its picture needs the streets themselves.
        # Format 1 has no network, and kept a sketch for this.
        sketch = sketches[sketches["city"] == city.label].drop(columns="city")
        if city.network and len(city.tiles) < LEAST_TILES:
            sketch = city.network.paths.points[city.network.paths.segments()[0]]
        if len(sketch):
            lines = flat_km(np.asarray(sketch).reshape(-1, 2), origin).reshape(-1, 2, 2)
            axes.plot(*one_line(lines), color=INK, linewidth=0.5, rasterized=True)
        draw_streets(axes, [] if len(sketch) else [city], origin, short(city.label))
    keys = [Patch(color="#cfe6f5", label="Tiles used"), Patch(color="0.9", label="Left out")]
    figure.legend(handles=keys, loc="outside lower center", ncols=2)
    return figure
