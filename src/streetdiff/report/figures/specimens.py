"""Single tiles side by side, all at one scale."""

from collections.abc import Sequence
from itertools import chain
from textwrap import fill
from typing import TypeAlias

import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from streetdiff.arrays import Array
from streetdiff.cities.city import City
from streetdiff.cities.streets_inside import streets_inside
from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.errors import InputError
from streetdiff.geometry.earth import offset_m
from streetdiff.report.figures.style import (
    GREY,
    INK,
    ORANGE,
    Panel,
    name_points,
    short_apart,
    styled,
)
from streetdiff.report.figures.tiles import draw_figures
from streetdiff.report.ground import one_line
from streetdiff.report.pairs import shown_cities
from streetdiff.results.result import Result
from streetdiff.sources.places.gazetteer import city_points
from streetdiff.studies.similar.page import shown_tiles
from streetdiff.tiles.container import Tiles

# Segments in metres from the tile's centre, (segments, 2 ends, 2), or else its row of figures.
Specimen: TypeAlias = Array | pd.DataFrame
_FRAME = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]) / 2
_PITCH, _LINE = np.array([1.12, -1.4]), 0.1


def _straight(tile: Tiles) -> Array:
    lines: Array = tile.xy[tile.edges]
    return lines


def _pitch(titles: Sequence[str]) -> Array:
    """From one tile to the next, in their sides, with room for the tallest title."""
    pitch: Array = _PITCH - (0, _LINE * max(title.count("\n") for title in titles))
    return pitch


def _draw_tiles(axes: Axes, tiles: Sequence[Specimen], titles: Sequence[str], columns: int) -> None:
    drawn = [tile for tile in tiles if not isinstance(tile, pd.DataFrame)]
    side_m = max((2 * float(np.abs(tile).max(initial=0)) for tile in drawn), default=1)
    pitch = _pitch(titles)
    top = -pitch[1] - 0.6
    for number, (tile, title) in enumerate(zip(tiles, titles, strict=True)):
        centre = pitch * divmod(number, columns)[::-1]
        axes.plot(*(centre + _FRAME).T, color=GREY, linewidth=0.5)
        if isinstance(tile, pd.DataFrame):
            draw_figures(axes, tile, centre.tolist(), 1)
        else:
            axes.plot(*one_line(centre + tile / side_m), color=INK, linewidth=0.5)
        axes.text(centre[0], centre[1] + 0.54, title, ha="center", va="bottom", size=7)
    rows = -(-len(tiles) // columns)
    axes.set(
        xlim=(-0.56, columns * pitch[0] - 0.56), ylim=(rows * pitch[1] + top, top), aspect="equal"
    )
    axes.set_axis_off()


def _median_tile(city: City) -> Tiles:
    """The tile whose plain properties rank nearest the middle."""
    ranks = city.table[list(PROPERTIES)].rank(pct=True).fillna(0)
    return city.tiles[np.array([((ranks - 0.5) ** 2).sum(axis=1).argmin()])]


@styled
def world(result: Result) -> Figure:
    """Where the cities lie, over the world's towns, and a middling tile of each.

    Parameters
    ----------
    result : Result
        Of any command. At most 30 of its cities are named. Those with streets have a tile.

    Returns
    -------
    matplotlib.figure.Figure
        A new figure.

    Examples
    --------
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
    places = result.cities.set_index("city")[["lon", "lat"]]
    axes.scatter(places["lon"], places["lat"], 12, ORANGE, zorder=3)
    name_points(axes, places.loc[shown].to_numpy(), shown)
    if cities:
        titles = short_apart([city.label for city in cities], 14)
        below = figure.add_axes((0, 0, 1, tiles_in / height))
        _draw_tiles(
            below,
            [_straight(_median_tile(city)) for city in cities],
            titles,
            min(columns, len(cities)),
        )
    return figure


@styled
def closest_tiles(result: Result, count: int = 6, *, ax: Axes | None = None) -> Figure:
    """Tiles of the city, from dense to sparse, each above its closest tiles elsewhere.

    Parameters
    ----------
    result : Result
        Of `similar`. A search of the atlas keeps only the best match, of up to twelve tiles. A tile
        without streets shows its pattern and figures.
    count : int, default 6
        How many tiles of the city to show.
    ax : matplotlib.axes.Axes, optional
        The axes to draw in. By default a new figure is made.

    Returns
    -------
    matplotlib.figure.Figure
        The new figure, or that of `ax`.

    Examples
    --------
    >>> result = sd.similar("sample:auckland", ["sample:bucaramanga", "sample:liege"])
    >>> sd.figures.closest_tiles(result).savefig("closest-tiles.pdf")
    """
    if result.record.command != "similar":
        raise InputError("The result has no closest tiles. Give one that similar made.")
    cells = _atlas_matches if shown_tiles(result) else _candidate_matches
    rows = cells(result, count)
    titles, tiles = zip(*chain.from_iterable(rows), strict=True)
    columns = len(rows[0])
    height = _pitch(titles)[1] / -_PITCH[0]
    panel = Panel(ax, (7.2, 7.2 / columns * height * len(rows)), (0, 0, 1, 1))
    _draw_tiles(panel.axes, tiles, titles, columns)
    return panel.figure


def _title(label: str) -> str:
    """The label of a part of a city takes up to three lines."""
    return fill(label, 19, max_lines=3, placeholder="…")


def _candidate_matches(result: Result, count: int) -> list[list[tuple[str, Specimen]]]:
    """Rows of titles and segments: the city's own tiles, and then their matches by rank."""
    table = result.tables["closest_tiles"]
    cities = {label: result.city(label) for label in {result.record.subject, *table["city"]}}
    subject = cities[result.record.subject]
    by_density = subject.table.sort_values("junction_count", ascending=False)["tile"].to_numpy()
    chosen = by_density[(np.linspace(0.05, 0.7, count) * len(by_density)).astype(int)]
    rows = [[(subject.label, name) for name in chosen]]
    for _, ranked in table.groupby("rank"):
        rows.append(
            ranked.set_index("tile").loc[chosen, ["city", "closest_tile"]].to_numpy().tolist()
        )

    def cell(label: str, name: str) -> tuple[str, Specimen]:
        city = cities[label]
        return _title(label), _straight(city.tiles[(city.table["tile"] == name).to_numpy()])

    return [[cell(*pair) for pair in row] for row in rows]


def _atlas_matches(result: Result, count: int) -> list[list[tuple[str, Specimen]]]:
    subject = result.city(result.record.subject)
    best = result.tables["closest_tiles"].query("rank == 1").set_index("tile")
    stored = result.tables.get("match_streets", pd.DataFrame({"tile": [], "geometry": []}))
    shown = result.rows_of("tiles", subject.label)
    shown = shown[shown["tile"].isin(shown_tiles(result))]
    shown = shown.sort_values("junction_count", ascending=False)
    shown = shown.iloc[np.unique(np.linspace(0, len(shown) - 1, count).round().astype(int))]
    streets = streets_inside(subject, subject.outlines[shown.index]) if subject.networks else None
    own: list[tuple[str, Specimen]] = []
    matches: list[tuple[str, Specimen]] = []
    for number, (row, name) in enumerate(shown["tile"].items()):
        specimen: Specimen = shown.loc[[row]]
        if streets is not None:
            lines = streets["line"][streets["outline"] == number].to_numpy()
            specimen = _segments(lines, subject.centres[row])
        own.append((_title(subject.label), specimen))
        match = best.loc[name]
        lines = shapely.from_wkb(stored["geometry"][stored["tile"] == name].to_numpy(object))
        specimen = _segments(lines, match[["lon", "lat"]].to_numpy(float))
        if not len(lines) and (tiles := result.tables.get("match_tiles")) is not None:
            specimen = tiles[tiles["is_match"] & (tiles["own_tile"] == name)]
        matches.append((_title(match["city"]), specimen))
    return [own, matches]


def _segments(lines: Array, centre: Array) -> Array:
    points, line = shapely.get_coordinates(lines, return_index=True)
    starts = np.flatnonzero(line[1:] == line[:-1])
    segments: Array = offset_m(points, centre)[np.column_stack([starts, starts + 1])]
    return segments
