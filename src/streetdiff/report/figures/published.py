"""A study's rates beside the paper's."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from streetdiff.errors import InputError
from streetdiff.report.figures.style import BLUE, GREY, RATE_COLOURS, draw_key, styled
from streetdiff.results.result import Result
from streetdiff.studies.replication.page import by_region, matrices, of_model, region_keys


@styled
def replication(result: Result) -> Figure:
    """Each pair's rate against the published one, each city's two means, and both matrices.

    Parameters
    ----------
    result : Result
        Of the experiment "replication". Its first model is drawn.

    Returns
    -------
    matplotlib.figure.Figure
        A new figure.

    Examples
    --------
    >>> result = sd.experiment("replication", ["atlas:zurich", "atlas:dubai", "atlas:hong-kong"])
    >>> sd.figures.replication(result).savefig("replication.pdf")
    """
    if "replication" not in result.tables:
        raise InputError("The result has no published rates. Give one of the replication.")
    figure = Figure((7.2, 7.6))
    _draw_pairs(figure.add_axes((0.09, 0.57, 0.4, 0.38)), result)
    _draw_cities(figure.add_axes((0.65, 0.57, 0.33, 0.38)), result)
    for left, (title, table) in zip((0.13, 0.57), matrices(result).items(), strict=True):
        axes, count = figure.add_axes((left, 0.09, 0.41, 0.388)), len(table)
        colours = RATE_COLOURS.with_extremes(bad="0.92")
        mesh = axes.pcolormesh(table.to_numpy(), cmap=colours, vmin=0.5, vmax=1)
        axes.set(title=title, ylim=(count, 0))
        axes.set_axis_off()
    for row, name in enumerate(table.index):
        figure.axes[2].text(-0.01 * count, row + 0.5, name, ha="right", va="center", size=6.5)
    draw_key(figure, mesh, (0.35, 0.055, 0.4, 0.013), "Rate. Columns are in the order of rows", 5)
    return figure


def _draw_pairs(axes: Axes, result: Result) -> None:
    pairs = of_model(result, "replication_pairs")
    low = min(0.5, pairs["rate"].min())
    axes.plot([low, 1], [low, 1], color=GREY, linestyle="--", linewidth=1)
    axes.plot(pairs["published_rate"], pairs["rate"], "o", color=BLUE, markersize=2.5)
    axes.set(title="Each pair", xlabel="Rate in the paper", ylabel=f"Rate by {result.main_model}")


def _draw_cities(axes: Axes, result: Result) -> None:
    cities = by_region(result)
    rows, colours = np.arange(len(cities)), cities["colour"].tolist()
    axes.hlines(rows, cities["published_mean_rate"], cities["mean_rate"], colours, linewidth=0.8)
    axes.scatter(cities["published_mean_rate"], rows, 14, "white", edgecolors=colours, zorder=3)
    axes.scatter(cities["mean_rate"], rows, 14, colours, zorder=3)
    axes.set_yticks(rows, cities["name"], size=6.5)
    axes.set(xlabel="Mean rate (hollow: the paper)", ylim=(len(rows), -1))
    keys = [Patch(color=key.colour, label=key.label) for key in region_keys(cities)]
    axes.legend(handles=keys, loc="lower center", bbox_to_anchor=(0.45, 1), ncols=2, fontsize=7)
