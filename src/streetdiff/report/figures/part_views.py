"""The parts of one city side by side: districts' profiles, and the parts that resemble others."""

import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from streetdiff.arrays import Array
from streetdiff.cities.city import OUTLINE
from streetdiff.cities.streets_inside import streets_inside
from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.report.figures.style import BLUE, INK, VERDICT_COLOURS, Panel, short, styled
from streetdiff.report.figures.tiles import draw_figures
from streetdiff.report.figures.value_maps import draw_lines
from streetdiff.report.ground import boxes_km, origin_of
from streetdiff.results.result import Result
from streetdiff.studies.within.district_blocks import LEAST_OWN_SHARE

_MOST_DISTRICTS, _PLACES_IN_ROW = 40, 3


@styled
def district_profiles(result: Result, *, ax: Axes | None = None) -> Figure:
    """Each district's percentile in each plain property, among the places of its city.

    Parameters
    ----------
    result : Result
        Of `within`. At most 40 districts are drawn, those with the most junctions.
    ax : matplotlib.axes.Axes, optional
        The axes to draw in. By default a new figure is made.

    Returns
    -------
    matplotlib.figure.Figure
        The new figure, or that of `ax`.

    Examples
    --------
    >>> result = sd.within("sample:liege")
    >>> sd.figures.district_profiles(result).savefig("district-profiles.pdf")
    """
    districts = result.tables["districts"].nlargest(_MOST_DISTRICTS, "junctions").sort_index()
    table = result.tables["district_properties"].pivot_table(
        "percentile", "district", "property", dropna=False
    )
    values = table.reindex(index=districts["district"], columns=list(PROPERTIES)).to_numpy(float)
    panel = Panel(ax, (6.4, 1.8 + 0.26 * len(values)))
    axes, is_small = panel.axes, districts["own_share"] < LEAST_OWN_SHARE
    axes.imshow(values, cmap=VERDICT_COLOURS.reversed(), vmin=0, vmax=100, aspect="auto")
    for row, column in np.argwhere(~np.isnan(values)):
        axes.text(column, row, f"{values[row, column]:.0f}", ha="center", va="center", color=INK)
    titles = [shown.title for shown in PROPERTIES.values()]
    axes.set_xticks(range(len(titles)), titles, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(values)), districts["district"].map(short) + is_small.map(_mark))
    if is_small.any():
        axes.set_xlabel("* rests mostly on the streets round it")
    return panel.figure


def _mark(is_small: bool) -> str:
    return " *" if is_small else ""


@styled
def best_parts(result: Result) -> Figure:
    """The tiles with the highest scores, above the most typical places of the targets.

    Parameters
    ----------
    result : Result
        Of `resemble`.

    Returns
    -------
    matplotlib.figure.Figure
        A new figure.

    Examples
    --------
    >>> result = sd.resemble("sample:auckland", ["atlas:chicago", "atlas:memphis"])
    >>> sd.figures.best_parts(result).savefig("best-parts.pdf")
    """
    figure = Figure((7.2, 5.6), layout="constrained")
    upper, lower = figure.subplots(2, _PLACES_IN_ROW)
    for axes in (*upper, *lower):
        axes.set_axis_off()
    city, own = result.city(result.labels[0]), result.rows_of("tiles", result.labels[0])
    for axes, (_, part) in zip(upper, result.tables["best_parts"].iterrows(), strict=False):
        verdict = "" if part["looks_alike"] else ", not alike"
        tile = own[own["tile"] == part["tile"]]
        outline = tile[OUTLINE].to_numpy(float)
        if city.networks:
            _draw_tile(axes, streets_inside(city, outline)["line"].to_numpy(), outline[0], INK)
        else:
            _draw_bare_tile(axes, tile)
        axes.set_title(f"{part['rank']}. {short(part['place'])}\n{_caption(part)}{verdict}")
    for axes, (_, place) in zip(lower, result.tables["typical_places"].iterrows(), strict=False):
        streets = shapely.from_wkb([place["geometry"]])
        if streets[0].is_empty and (tiles := result.tables.get("match_tiles")) is not None:
            _draw_bare_tile(axes, tiles[tiles["is_match"] & (tiles["city"] == place["target"])])
        else:
            _draw_tile(axes, streets, place[OUTLINE].to_numpy(float), BLUE)
        axes.set_title(f"{short(place['target'])}\n{_caption(place)}")
    return figure


def _draw_bare_tile(axes: Axes, tile: pd.DataFrame) -> None:
    draw_figures(axes, tile, (0.5, 0.5), 1)
    axes.set_aspect("equal")


def _caption(tile: pd.Series) -> str:
    return f"{tile['pattern']}, score {int(tile['score'])}"


def _draw_tile(axes: Axes, lines: Array, outline: Array, colour: str) -> None:
    origin = origin_of(outline[None])
    draw_lines(axes, lines, origin, color=colour, linewidth=0.8)
    west, south, width, height = boxes_km(outline[None], origin)[0]
    axes.set(aspect="equal", xlim=(west, west + width), ylim=(south, south + height))
