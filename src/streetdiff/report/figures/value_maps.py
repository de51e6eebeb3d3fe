"""Maps that shade each tile by a column of a table."""

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from streetdiff.arrays import Array
from streetdiff.cities.city import OUTLINE, City
from streetdiff.report.figures.maps import draw_squares, draw_streets
from streetdiff.report.figures.panel import Panel
from streetdiff.report.figures.style import BLUE, GREY, short, styled
from streetdiff.report.ground import boxes_km, flat_km, is_compared, origin_of
from streetdiff.results.result import Result


def _shade(
    axes: Axes, outlines: Array, values: Array, lowest: float, title: str, cities: list[City]
) -> None:
    """A tile without a value is grey."""
    origin, span = origin_of(outlines), (lowest, np.nanmax(values, initial=0) or 1)
    squares = draw_squares(axes, outlines, origin, array=values, cmap="Oranges", clim=span)
    squares.set_cmap(squares.get_cmap().with_extremes(bad=GREY))
    draw_streets(axes, cities, origin, "")
    axes.figure.colorbar(squares, ax=axes, location="bottom", shrink=0.8, aspect=25, label=title)


@styled
def unusual_map(result: Result, *, ax: Axes | None = None) -> Figure:
    """How far each tile's description lies from its city's median tile.

    Parameters
    ----------
    result : Result
        Of `within`.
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
    districts = [result.city(label) for label in result.labels]
    table = result.tables["unusual"]
    outlines, values = table[OUTLINE].to_numpy(float), table["unusualness"].to_numpy(float)
    panel = Panel(ax, (6, 6.4))
    _shade(
        panel.axes, outlines, values, np.nanmin(values), "Distance from the median tile", districts
    )
    origin = origin_of(outlines)
    for district in districts if len(districts) <= 12 else ():
        boxes = boxes_km(district.outlines, origin)
        ground = shapely.box(*boxes[:, :2].T, *(boxes[:, :2] + boxes[:, 2:]).T)
        for rim in shapely.get_rings(
            shapely.get_parts(shapely.union_all(shapely.buffer(ground, 0.01, quad_segs=1)))
        ):
            panel.axes.plot(*rim.xy, color=BLUE, linewidth=0.6)
        x, y = flat_km(origin_of(district.outlines), origin)
        frame = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1.5}
        panel.axes.text(x, y, short(district.label, 16), ha="center", va="center", bbox=frame)
    return panel.figure


@styled
def change_map(result: Result) -> Figure:
    """Each tile's distance between its two descriptions, and its metres added and removed.

    Parameters
    ----------
    result : Result
        Of `change`. A tile is grey where it has no value or was not compared.

    Returns
    -------
    matplotlib.figure.Figure
        A new figure.

    Examples
    --------
    >>> result = sd.change("2015.gpkg", "2025.gpkg")
    >>> sd.figures.change_map(result).savefig("change-map.pdf")
    """
    before, after = ([result.city(label)] for label in result.labels)
    panels = [
        ("distance", "Distance between descriptions", after),
        ("added_m", "Metres added", after),
        ("removed_m", "Metres removed", before),
    ]
    table = result.tables["change"]
    figure = Figure((10, 4.4), layout="constrained")
    for axes, (column, title, cities) in zip(figure.subplots(1, len(panels)), panels, strict=True):
        values = table[column].where(is_compared(table)).to_numpy(float)
        _shade(axes, table[OUTLINE].to_numpy(float), values, 0, title, cities)
    return figure
