"""Street patterns on the map, and an example of each."""

from textwrap import fill

import numpy as np
import pandas as pd
import shapely
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from streetdiff.arrays import Array
from streetdiff.cities.city import OUTLINE, City
from streetdiff.cities.described import has_windows
from streetdiff.cities.streets_inside import streets_inside
from streetdiff.errors import InputError
from streetdiff.geometry.earth import offset_m
from streetdiff.patterns.rules import PATTERNS
from streetdiff.report.colours import PATTERN_COLOURS
from streetdiff.report.figures.maps import draw_squares, draw_streets
from streetdiff.report.figures.style import INK, short, styled
from streetdiff.report.figures.tiles import draw_figures
from streetdiff.report.ground import one_line, origin_of
from streetdiff.report.pairs import lacks_drawing, shown_cities
from streetdiff.results.result import Result

_MOST_MAPS, _EXAMPLES_IN_A_ROW = 12, 4
_MOST_WITH_STREETS = 2  # on smaller maps they would hide the colours


def _mixes(result: Result) -> pd.DataFrame:
    if "patterns" not in result.tables:
        raise InputError("A result of format 1 has no patterns. Run it again from its folder.")
    if result.tables["patterns"].empty:
        raise InputError("No city has a tile, so there are no patterns. Give a larger area.")
    return result.tables["patterns"]


@styled
def pattern_map(result: Result) -> Figure:
    """Each city's tiles in the colours of their patterns. One or two cities show their streets.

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
    >>> sd.figures.pattern_map(result).savefig("pattern-map.pdf")
    """
    with_tiles = _mixes(result)["city"].unique().tolist()
    labels = [label for label in shown_cities(result, _MOST_MAPS) if label in with_tiles]
    labels = labels or with_tiles[:_MOST_MAPS]
    columns = min(len(labels), 3)
    rows = -(-len(labels) // columns)
    figure = Figure((7.2, 7.2 / max(columns, 1.4) * rows + 0.7), layout="constrained")
    for number, label in enumerate(labels, 1):
        axes, tiles = figure.add_subplot(rows, columns, number), result.rows_of("tiles", label)
        outlines, colours = tiles[OUTLINE].to_numpy(float), tiles["pattern"].map(PATTERN_COLOURS)
        origin = origin_of(outlines)
        draw_squares(axes, outlines, origin, facecolors=colours.tolist(), rasterized=True)
        with_streets = [result.city(label)] if len(labels) <= _MOST_WITH_STREETS else []
        draw_streets(axes, with_streets, origin, short(label))
    keys = [Patch(color=colour, label=name) for name, colour in PATTERN_COLOURS.items()]
    figure.legend(handles=keys, loc="outside lower center", ncols=4)
    return figure


@styled
def pattern_examples(result: Result, city: str | None = None) -> Figure:
    """A typical tile of each pattern that occurs, in a frame of the pattern's colour.

    Parameters
    ----------
    result : Result
        Of any command.
    city : str, optional
        One of `result.labels`. By default each example is of the city with most of its pattern.

    Returns
    -------
    matplotlib.figure.Figure
        A new figure.

    Examples
    --------
    >>> result = sd.describe(["sample:auckland", "sample:bucaramanga", "sample:liege"])
    >>> sd.figures.pattern_examples(result).savefig("pattern-examples.pdf")
    """
    examples = _mixes(result).merge(result.tables["pattern_examples"])
    if city is not None:
        if result.rows_of("tiles", city).empty:
            raise InputError(f"{city} has no tile, so it has no patterns. Choose another city.")
        examples = examples[examples["city"] == city]
    has_streets = np.array([not lacks_drawing(result, label) for label in examples["city"]])
    best = (examples["share"] + has_streets).groupby(examples["pattern"]).idxmax()
    examples = examples.loc[best].set_index("pattern")
    names = [name for name in PATTERNS if name in examples.index]
    cities = {label: result.city(label) for label in examples["city"].unique()}
    columns = min(len(names), _EXAMPLES_IN_A_ROW)
    rows = -(-len(names) // columns)
    figure = Figure((1.8 * columns, 2.6 * rows))
    for number, name in enumerate(names):
        row, column = divmod(number, columns)
        axes = figure.add_axes(
            ((column + 0.04) / columns, 1 - (row + 0.74) / rows, 0.92 / columns, 0.64 / rows)
        )
        label, tile, place = examples.loc[name, ["city", "tile", "place"]]
        reach_m = cities[label].tiling.tile_size / 2
        if lacks_drawing(result, label):
            tiles = result.rows_of("tiles", label)
            draw_figures(axes, tiles[tiles["tile"] == tile], (0, 0), 2 * reach_m)
        else:
            lines = _streets_m(cities[label], tile)
            reach_m = max(reach_m, np.abs(lines).max(initial=0))
            axes.plot(*one_line(lines), color=INK, linewidth=0.6)
        span = (-reach_m, reach_m)
        axes.set(xlim=span, ylim=span, aspect="equal", xticks=[], yticks=[])
        axes.set_title(name, weight="bold", pad=4)
        axes.set_xlabel(f"{fill(PATTERNS[name], 31)}\n{short(label)}\n{short(place)}", size=7)
        axes.spines[:].set(visible=True, color=PATTERN_COLOURS[name], linewidth=2.5)
    return figure


def _streets_m(city: City, tile: str) -> Array:
    """Segments in metres from the tile's centre, (segments, 2 ends, 2), with any shapes."""
    row = np.flatnonzero(city.table["tile"] == tile)
    if not has_windows(city):
        own = city.tiles[row]
        straight: Array = own.xy[own.edges]
        return straight
    lines = streets_inside(city, city.outlines[row])["line"].to_numpy()
    points, line = shapely.get_coordinates(lines, return_index=True)
    starts = np.flatnonzero(line[1:] == line[:-1])
    segments: Array = offset_m(points, city.centres[row[0]])[np.column_stack([starts, starts + 1])]
    return segments
