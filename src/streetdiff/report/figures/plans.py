"""Plans in their surroundings."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from streetdiff.arrays import Array
from streetdiff.cities.city import OUTLINE
from streetdiff.errors import InputError
from streetdiff.geometry.paths import Paths
from streetdiff.report.figures.style import BLUE, INK, ORANGE, short, styled
from streetdiff.report.figures.tiles import draw_figures
from streetdiff.report.ground import flat_km, one_line
from streetdiff.results.result import Result
from streetdiff.tiles.grid import sides_m

_STYLES: dict[str, dict[str, Any]] = {
    "existing": {"color": "0.55", "linewidth": 0.5, "label": "Existing streets"},
    "replaced": {"color": ORANGE, "linewidth": 0.6, "label": "Replaced"},
    "streets": {"color": BLUE, "linewidth": 1.1, "label": "The plan"},
    "outline": {"color": INK, "linewidth": 0.3, "label": "Site"},
}
_MATCH_STYLES = {
    "match_streets": {"color": INK, "linewidth": 0.6},
    "match_outline": _STYLES["outline"],
}
_MARGIN_KM = 0.3


@styled
def plan_map(result: Result) -> Figure:
    """A row for each plan: in its surroundings, and its closest matches in the city and the atlas.

    Parameters
    ----------
    result : Result
        Of `fit`.

    Returns
    -------
    matplotlib.figure.Figure
        A new figure.

    Examples
    --------
    >>> city = sd.load("sample:auckland")
    >>> plan = city.network.to_geopandas().clip((174.735, -36.89, 174.745, -36.88))
    >>> sd.figures.plan_map(sd.fit(plan, city)).savefig("plan-map.pdf")
    """
    if "fit" not in result.tables:
        raise InputError("The result has no plans. Give one that fit made.")
    plans = result.tables["fit"]
    figure = Figure((7.2, 2.8 * len(plans) + 0.6), layout="compressed")
    grid = figure.subplots(len(plans), 3, squeeze=False, sharex="row", sharey="row")
    for (first, *others), plan in zip(grid, plans.itertuples(), strict=True):
        shapes, matches = (
            result.tables[name][result.tables[name]["plan"] == plan.plan]
            for name in ("plan_shapes", "plan_matches")
        )
        origin = np.array([plan.lon, plan.lat])
        _draw_plan(first, shapes, origin)
        first.set(aspect="equal", title=short(plan.plan), yticks=[], xlabel="km")
        for axes, among in zip(others, ("city", "atlas"), strict=True):
            axes.set_aspect("equal")
            axes.set_axis_off()
            for match in matches[matches["among"] == among].head(1).itertuples():
                own = shapes[(shapes["among"] == among) & (shapes["rank"] == 1)]
                for part, style in _MATCH_STYLES.items():
                    _draw(axes, _segments(own, part), np.array([match.lon, match.lat]), style)
                if among == "atlas" and not len(_segments(own, "match_streets")):
                    _draw_bare_match(axes, result.tables["match_tiles"], plan.plan)
                axes.set_title(f"Match: {short(match.city, 22)}\n{short(match.place)}")
    keys = [Line2D([], [], **style) for style in _STYLES.values()]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys))
    return figure


def _draw_bare_match(axes: Axes, tiles: pd.DataFrame, plan: str) -> None:
    tile = tiles[tiles["is_match"] & (tiles["plan"] == plan) & (tiles["rank"] == 1)]
    draw_figures(axes, tile, (0, 0), sides_m(tile[OUTLINE].to_numpy(float)).max() / 1000)


def _draw_plan(axes: Axes, shapes: pd.DataFrame, origin: Array) -> None:
    rim = _segments(shapes, "outline")
    reach_km = np.abs(flat_km(rim, origin)).max() + _MARGIN_KM
    for part, style in _STYLES.items():
        _draw(axes, _segments(shapes, part), origin, style)
    axes.set(xlim=(-reach_km, reach_km), ylim=(-reach_km, reach_km))
    axes.spines["left"].set_visible(False)


def _segments(shapes: pd.DataFrame, part: str) -> Array:
    """(segments, 2 ends, 2) in degrees."""
    whole = shapely.from_wkb(shapes["geometry"][shapes["part"] == part].to_numpy(object))
    paths = Paths.of_lines(shapely.get_parts(whole))
    segments: Array = paths.points[paths.segments()[0]]
    return segments


def _draw(axes: Axes, segments: Array, origin: Array, style: dict[str, Any]) -> None:
    axes.plot(*one_line(flat_km(segments, origin)), **style)
