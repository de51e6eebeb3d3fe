"""A small picture for each city: its classic indicators, its bearings, and where it lies."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from streetdiff.arrays import Array
from streetdiff.cities.city import City
from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.inference.likeness import scaled_indicators
from streetdiff.network.indicators import NINE
from streetdiff.report.colours import BLUE, ORANGE
from streetdiff.report.figures.style import GUIDE, INK, Panel, name_points, styled
from streetdiff.report.pairs import shown_cities
from streetdiff.report.wording import INDICATORS, short_apart
from streetdiff.results.result import Result
from streetdiff.results.schema import CITIES
from streetdiff.sources.places.gazetteer import city_points
from streetdiff.tiles.container import Tiles

_PITCH = np.array([2.7, -3.1])
_TILE_PITCH = np.array([1.12, -1.4])
_CELL_IN = 1.2
_KEY_IN = 0.9


def _compass(degrees: Array) -> Array:
    return np.stack([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))], axis=-1)


def _small_charts(
    titles: Sequence[str], ax: Axes | None, footer_in: float = 0
) -> tuple[Figure, Axes, Array]:
    """One pair of axes for all, since polar axes are slow: a circle of radius 1 for each title."""
    columns = min(len(titles), 4 if len(titles) <= 8 else 6)
    rows = -(-len(titles) // columns)
    width, height = max(columns, 4) * _CELL_IN, rows * _CELL_IN * 1.15 + footer_in
    panel = Panel(ax, (width, height), (0, footer_in / height, 1, 1 - footer_in / height))
    axes = panel.axes
    axes.set_aspect("equal")
    axes.set(xlim=(-1.35, columns * _PITCH[0] - 1.35), ylim=(rows * _PITCH[1] + 1.75, 1.75))
    axes.set_axis_off()
    centres = np.array([_PITCH * divmod(number, columns)[::-1] for number in range(len(titles))])
    for centre, title in zip(centres, short_apart(titles, 18), strict=True):
        axes.plot(*(centre + _compass(np.arange(0, 361, 5))).T, color=GUIDE, linewidth=0.5)
        axes.text(centre[0], centre[1] + 1.35, title, ha="center", va="bottom", size=7.5)
    return panel.figure, axes, centres


@styled
def radar(result: Result, *, ax: Axes | None = None) -> Figure:
    """The paper's nine indicators, or those of them that every city has.

    Args:
        result: Of any command. At most 30 of its cities are drawn.
        ax: The axes to draw in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Examples:
        >>> result = sd.describe(["sample:auckland", "sample:bucaramanga", "sample:liege"])
        >>> sd.figures.radar(result).savefig("radar.pdf")
    """
    if len(CITIES.of(result)) > 2:
        scaled, scale = (
            0.1 + 0.9 * scaled_indicators(CITIES.of(result)),
            "from the lowest city to the highest",
        )
    else:
        nine = CITIES.of(result).set_index("city")[list(NINE)].dropna(axis=1)
        scaled, scale = (nine / nine.max()).fillna(0), "from zero to the highest city"
    shown = shown_cities(result, 30)
    figure, axes, centres = _small_charts(shown, ax, footer_in=_KEY_IN)
    spokes = _compass(np.arange(scaled.shape[1]) * 360 / scaled.shape[1])
    for centre, values in zip(centres, scaled.loc[shown].to_numpy(), strict=True):
        axes.fill(
            *(centre + spokes * values[:, None]).T,
            facecolor=f"{BLUE}55",
            edgecolor=BLUE,
            linewidth=0.8,
        )
    # The key is placed by shares of the width and by inches: at the foot, or below given axes.
    across, foot = (figure.transFigure, 0.0) if ax is None else (axes.transAxes, -_KEY_IN)

    def write_key(share: float, up_in: float, text: str, **style: Any) -> None:
        raised = across + ScaledTranslation(0, foot + up_in, figure.dpi_scale_trans)
        axes.text(share, 0, text, transform=raised, size=7, **style)

    for number, (name, spoke) in enumerate(zip(scaled, spokes, strict=True)):
        for x, y in centres + 1.17 * spoke:
            axes.text(
                x,
                y,
                str(number + 1),
                ha="center",
                va="center",
                size=7,
                color="0.35",
            )
        column, row = divmod(number, 5)
        write_key(0.06 + 0.47 * column, 0.74 - 0.125 * row, f"{number + 1}  {INDICATORS[name][0]}")
    write_key(0.06, 0.06, f"Each runs {scale}.", color="0.35")
    return figure


def rose_petals(bearings: Sequence[int]) -> Array:
    """(36, 3 corners, 2) within the unit circle. Area stands for the count, and north is up."""
    radius = np.sqrt(np.array(bearings) / max(*bearings, 1))
    rim = _compass(np.arange(36)[:, None] * 10 + np.array([-5, 5])) * radius[:, None, None]
    return np.concatenate([np.zeros((36, 1, 2)), rim], axis=1)


@styled
def roses(result: Result, *, ax: Axes | None = None) -> Figure:
    """The compass bearings of each city's streets.

    Args:
        result: Of any command. At most 30 of its cities are drawn.
        ax: The axes to draw in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Examples:
        >>> result = sd.describe(["sample:auckland", "sample:bucaramanga", "sample:liege"])
        >>> sd.figures.roses(result).savefig("roses.pdf")
    """
    shown = shown_cities(result, 30)
    figure, axes, centres = _small_charts(shown, ax)
    for centre, label in zip(centres, shown, strict=True):
        petals = centre + rose_petals(result.record.sources[label].bearings)
        axes.add_collection(
            PolyCollection(list(petals), facecolor=BLUE, edgecolor="white", linewidth=0.2)
        )
        axes.text(centre[0], centre[1] + 1.15, "N", ha="center", va="center", size=7, color="0.35")
    return figure


def _median_tile(city: City) -> Tiles:
    """The tile whose plain properties rank nearest the middle."""
    ranks = city.table[list(PROPERTIES)].rank(pct=True).fillna(0)
    return city.tiles[np.array([((ranks - 0.5) ** 2).sum(axis=1).argmin()])]


@styled
def world(result: Result) -> Figure:
    """Where the cities lie, over the world's towns, and a middling tile of each.

    Args:
        result: Of any command. At most 30 of its cities are named. Those with streets have a tile.

    Returns:
        A new figure.

    Examples:
        >>> result = sd.describe(["sample:auckland", "sample:bucaramanga", "sample:liege"])
        >>> sd.figures.world(result).savefig("world.pdf")
    """
    shown = shown_cities(result, 30)
    cities = [city for city in map(result.city, shown) if len(city.tiles) and city.has_streets]
    columns = int(np.clip(len(cities), 5, 8))
    tiles_in = -(-len(cities) // columns) * 7.2 / columns * 1.25
    height = 3.1 + tiles_in
    figure = Figure((7.2, height))
    axes = figure.add_axes(
        (0, tiles_in / height, 1, 3.1 / height), xlim=(-180, 180), ylim=(-68, 87)
    )
    axes.set_axis_off()
    axes.plot(
        *city_points().T, ".", color="0.72", markersize=1.4, markeredgewidth=0, rasterized=True
    )
    places = CITIES.of(result).set_index("city")[["lon", "lat"]]
    axes.scatter(places["lon"], places["lat"], 12, ORANGE, zorder=3)
    name_points(axes, places.loc[shown].to_numpy(), shown)
    if cities:
        titles = short_apart([city.label for city in cities], 14)
        below = figure.add_axes((0, 0, 1, tiles_in / height))
        _draw_tiles(
            below,
            [_median_tile(city) for city in cities],
            titles,
            min(columns, len(cities)),
        )
    return figure


def _draw_tiles(axes: Axes, tiles: Sequence[Tiles], titles: Sequence[str], columns: int) -> None:
    """Single tiles as the graphs that models see, all at one scale."""
    side_m = 2 * max(float(np.abs(tile.xy).max()) for tile in tiles)
    frame = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]) / 2
    for number, (tile, title) in enumerate(zip(tiles, titles, strict=True)):
        centre = _TILE_PITCH * divmod(number, columns)[::-1]
        axes.plot(*(centre + frame).T, color=GUIDE, linewidth=0.5)
        lines = centre + tile.xy[tile.edges] / side_m
        axes.add_collection(LineCollection(lines, color=INK, linewidth=0.5, rasterized=True))
        axes.text(centre[0], centre[1] + 0.54, title, ha="center", va="bottom", size=7)
    width, height = _TILE_PITCH * (columns, -(-len(tiles) // columns))
    axes.set(xlim=(-0.56, width - 0.56), ylim=(height + 0.8, 0.8), aspect="equal")
    axes.set_axis_off()
