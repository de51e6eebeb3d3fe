"""Maps that shade each tile by a column of a table."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from streetdiff.arrays import Array
from streetdiff.cities.city import OUTLINE, City, ground_of
from streetdiff.patterns.rules import FRINGE
from streetdiff.report.figures.maps import draw_squares, draw_streets
from streetdiff.report.figures.style import BLUE, GREY, INK, ORANGE, Panel, short, styled
from streetdiff.report.ground import flat_km, is_compared, origin_of
from streetdiff.results.result import Result
from streetdiff.studies.resemble.scores import ALIKE

_MOST_NAMED_DISTRICTS = 30


def draw_lines(axes: Axes, shapes: Array, origin: Array, **style: Any) -> None:
    """Line strings in degrees, as one line with gaps, which Matplotlib draws far faster."""
    parts = shapely.get_parts(np.array(shapes))  # Shapely 2.1 cannot take pandas' read-only arrays
    points, line = shapely.get_coordinates(parts, return_index=True)
    gaps = np.flatnonzero(np.diff(line)) + 1
    axes.plot(*np.insert(flat_km(points, origin), gaps, np.nan, axis=0).T, **style)


def _shade(
    axes: Axes, outlines: Array, values: Array, span: tuple[float, float], title: str
) -> Any:
    """A tile without a value is grey. Gives the colour bar."""
    squares = draw_squares(axes, outlines, origin_of(outlines), array=values, cmap="Oranges")
    squares.set(cmap=squares.get_cmap().with_extremes(bad=GREY), clim=span, alpha=0.8)
    style: dict[str, Any] = {"location": "bottom", "shrink": 0.8, "aspect": 25, "label": title}
    return axes.figure.colorbar(squares, ax=axes, **style)


def _highest(values: Array) -> float:
    return float(np.nanmax(values, initial=0) or 1)


def _draw_network(axes: Axes, cities: list[City], origin: Array, colour: str = INK) -> None:
    """The whole network of one city or its districts or, in format 1, their tiles' streets."""
    networks = cities[0].networks
    if networks is not None:
        lines = (cities[0].network or networks.cleaned()).paths.lines()
        width = float(np.clip(25 / np.sqrt(len(lines) + 1), 0.15, 0.5))
        draw_lines(axes, lines, origin, color=colour, linewidth=width, rasterized=True)
    draw_streets(axes, [] if networks else cities, origin, "")


def _number(axes: Axes, places: pd.DataFrame, origin: Array) -> None:
    frame = {"boxstyle": "circle,pad=0.2", "facecolor": "white", "edgecolor": INK}
    points = flat_km(places[["lon", "lat"]].to_numpy(float), origin)
    for rank, (x, y) in zip(places["rank"], points, strict=True):
        axes.text(x, y, str(rank), ha="center", va="center", weight="bold", bbox=frame, zorder=5)


def _draw_districts(axes: Axes, borders: dict[str, Any], origin: Array) -> None:
    shapes = {name: shape for name, shape in borders.items() if not shape.is_empty}
    rings = shapely.get_rings(shapely.get_parts(list(shapes.values())))
    draw_lines(axes, rings, origin, color=BLUE, linewidth=1, scalex=False, scaley=False)
    frame = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1.5}
    for name, shape in shapes.items() if len(shapes) <= _MOST_NAMED_DISTRICTS else ():
        x, y = flat_km(shapely.get_coordinates(shape.point_on_surface()), origin)[0]
        axes.text(x, y, short(name, 16), ha="center", color=BLUE, bbox=frame, clip_on=True)


@styled
def unusual_map(result: Result, *, ax: Axes | None = None) -> Figure:
    """How far each tile's description lies from its city's median tile.

    Parameters
    ----------
    result : Result
        Of `within`. Fringe is grey, and the most unusual places are numbered.
    ax : matplotlib.axes.Axes, optional
        The axes to draw in. By default a new figure is made.

    Returns
    -------
    matplotlib.figure.Figure
        The new figure, or that of `ax`.

    Examples
    --------
    >>> result = sd.within("sample:liege")
    >>> sd.figures.unusual_map(result).savefig("unusual-map.pdf")
    """
    table, panel = result.tables["unusual"], Panel(ax, (6, 6.4))
    outlines, values = table[OUTLINE].to_numpy(float), table["unusualness"].to_numpy(float)
    origin = origin_of(outlines)
    if "districts" in result.tables:
        districts, values = (
            result.tables["districts"],
            np.where(table["pattern"] == FRINGE, np.nan, values),
        )
        borders = dict(
            zip(districts["district"], shapely.from_wkb(districts["geometry"]), strict=True)
        )
        has_network = result.record.sources[result.labels[0]].network_file
        cities = [result.city(label) for label in result.labels[: 1 if has_network else None]]
        _number(panel.axes, result.tables["unusual_places"], origin)
    else:  # format 1
        cities = [result.city(label) for label in result.labels]
        borders = {city.label: ground_of(city.outlines) for city in cities}
    span = np.nanmin(values, initial=_highest(values)), _highest(values)
    _shade(panel.axes, outlines, values, span, "Distance from the median tile")
    _draw_network(panel.axes, cities, origin)
    _draw_districts(panel.axes, borders, origin)
    return panel.figure


@styled
def resemblance_map(result: Result, *, ax: Axes | None = None) -> Figure:
    """How much each tile looks like the targets, from 0 to 100.

    Parameters
    ----------
    result : Result
        Of `resemble`. Fringe is grey, and the parts that are most alike are numbered.
    ax : matplotlib.axes.Axes, optional
        The axes to draw in. By default a new figure is made.

    Returns
    -------
    matplotlib.figure.Figure
        The new figure, or that of `ax`.

    Examples
    --------
    >>> result = sd.resemble("sample:auckland", ["atlas:chicago", "atlas:memphis"])
    >>> sd.figures.resemblance_map(result).savefig("resemblance-map.pdf")
    """
    table, best = result.tables["resemblance"], result.tables["best_parts"]
    outlines, panel = table[OUTLINE].to_numpy(float), Panel(ax, (6, 6.4))
    title = f"Score: the targets' own places average 50, and alike starts at {ALIKE}"
    bar = _shade(panel.axes, outlines, table["score"].to_numpy(float), (0, 100), title)
    bar.set_ticks([0, ALIKE, 50, 75, 100])
    _draw_network(panel.axes, [result.city(result.labels[0])], origin_of(outlines))
    _number(panel.axes, best[best["looks_alike"]], origin_of(outlines))
    return panel.figure


@styled
def changed_streets(result: Result, *, ax: Axes | None = None) -> Figure:
    """The added and the removed streets, over the latest network.

    Parameters
    ----------
    result : Result
        Of `change`. With several steps, later additions are darker.
    ax : matplotlib.axes.Axes, optional
        The axes to draw in. By default a new figure is made.

    Returns
    -------
    matplotlib.figure.Figure
        The new figure, or that of `ax`.

    Examples
    --------
    >>> result = sd.change("2015.gpkg", "2025.gpkg")
    >>> sd.figures.changed_streets(result).savefig("changed-streets.pdf")
    """
    streets, steps = result.tables["changed_streets"], result.tables["steps"]
    panel, origin = Panel(ax, (6.4, 6.8)), origin_of(result.tables["change"][OUTLINE].to_numpy())
    lines, is_added = shapely.from_wkb(streets["geometry"]), streets["change"] == "added"
    _draw_network(panel.axes, [result.city(result.labels[-1])], origin, "0.65")
    layers = [("Removed", ~is_added, ORANGE)] + [
        (f"Added by {short(row.after)}", is_added & (streets["step"] == row.step), colour)
        for row, colour in zip(steps.itertuples(), _blues(len(steps)), strict=True)
    ]
    for label, rows, colour in layers:
        style = {"color": colour, "linewidth": 0.9, "label": label, "rasterized": True}
        draw_lines(panel.axes, lines[rows], origin, **style)
    panel.legend(loc="outside lower center", ncols=3)
    return panel.figure


def _blues(count: int) -> list[Any]:
    return [BLUE] if count == 1 else list(colormaps["GnBu"](np.linspace(0.55, 1, count)))


@styled
def change_map(result: Result) -> Figure:
    """Each tile's distance between its two descriptions, and its metres added and removed.

    Parameters
    ----------
    result : Result
        Of `change`. A tile is grey where it has no value or was not compared. With several
        steps, each map shows their sum.

    Returns
    -------
    matplotlib.figure.Figure
        A new figure.

    Examples
    --------
    >>> result = sd.change("2015.gpkg", "2025.gpkg")
    >>> sd.figures.change_map(result).savefig("change-map.pdf")
    """
    before, after = ([result.city(label)] for label in (result.labels[0], result.labels[-1]))
    panels = [
        ("distance", "Distance between descriptions", after),
        ("added_m", "Metres added", after),
        ("removed_m", "Metres removed", before),
    ]
    table = result.tables["change"]
    by_tile = [table["tile"]]
    outlines = table[OUTLINE].groupby(by_tile, sort=False).first().to_numpy(float)
    figure = Figure((10, 4.4), layout="constrained")
    for axes, (column, title, cities) in zip(figure.subplots(1, len(panels)), panels, strict=True):
        known = table[column].where(is_compared(table))
        values = known.groupby(by_tile, sort=False).sum(min_count=1).to_numpy(float)
        _shade(axes, outlines, values, (0, _highest(values)), title)
        draw_streets(axes, cities, origin_of(outlines), "")
    return figure
