"""Clustered matrices with their dendrograms."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.cluster import hierarchy

from streetdiff.analysis.likeness import classic_similarities, distances, tree_of
from streetdiff.arrays import Array
from streetdiff.errors import InputError
from streetdiff.report.figures.style import INK, RATE_COLOURS, short, styled, width_in
from streetdiff.results.result import Result

_MOST_NAMED = 80


@styled
def matrix(result: Result, model: str | None = None) -> Figure:
    """The rate of every pair, with alike cities side by side."""
    model = model or result.main_model
    rates = result.matrix_of(model)
    return _clustered(rates, distances(rates), (0.5, 1), f"Non-isomorphism rate ({model})", 30)


@styled
def cosine(result: Result) -> Figure:
    """Cosine similarity of the cities' scaled indicators."""
    return _classic(result, "cosine", (1, 0), "Cosine similarity")


@styled
def spearman(result: Result) -> Figure:
    """Spearman's correlation of the cities' scaled indicators."""
    return _classic(result, "spearman", (1, -1), "Spearman's correlation")


def _classic(result: Result, name: str, span: tuple[float, float], title: str) -> Figure:
    similarity = classic_similarities(result.cities).get(name)
    if similarity is None:
        raise InputError("Indicators are scaled across cities, so this figure needs three or more.")
    return _clustered(similarity, 1 - similarity.fillna(0).to_numpy().clip(max=1), span, title, 12)


def _clustered(
    table: pd.DataFrame, distance: Array, span: tuple[float, float], title: str, most_numbered: int
) -> Figure:
    """`span` runs from alike to different, so that pale always means alike."""
    size = len(table)
    tree = hierarchy.dendrogram(tree_of(distance), no_plot=True)
    values = table.to_numpy()[np.ix_(tree["leaves"], tree["leaves"])]
    values = np.where(np.eye(size), np.nan, values)
    labels = [short(table.index[leaf]) for leaf in tree["leaves"]] if size <= _MOST_NAMED else []
    side = float(np.clip(0.4 * size, 2.2, 7.5))
    points = min(8, side / size * 72 * 0.85)
    margin = max((width_in(label, points) for label in labels), default=0) + 0.2
    branch, bar = 0.6, 0.6
    width, height = branch + side + margin + 0.1, bar + margin + side + branch + 0.1
    figure = Figure((width, height))

    def axes_at(left: float, bottom: float, across: float, up: float) -> Axes:
        return figure.add_axes((left / width, bottom / height, across / width, up / height))

    axes = axes_at(branch + 0.05, bar + margin, side, side)
    colours = RATE_COLOURS if span[0] < span[1] else RATE_COLOURS.reversed()
    mesh = axes.pcolormesh(
        values, cmap=colours.with_extremes(bad="0.92"), vmin=min(span), vmax=max(span)
    )
    mesh.set_rasterized(size > 30)
    ticks = np.arange(len(labels)) + 0.5
    axes.set_xticks(ticks, labels, rotation=90, size=points)
    axes.set_yticks(ticks, labels, size=points)
    axes.yaxis.tick_right()
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    for row, column in np.argwhere(np.isfinite(values)) if size <= most_numbered else ():
        value = values[row, column]
        colour = "white" if (value - span[0]) / (span[1] - span[0]) > 0.55 else INK
        size_pt = min(8, side / size * 72 * 0.34)
        axes.text(
            column + 0.5,
            row + 0.5,
            f"{value:.2f}",
            ha="center",
            va="center",
            color=colour,
            size=size_pt,
        )

    branches = np.stack([np.array(tree["icoord"]) / 10, tree["dcoord"]], axis=-1)
    tallest = max(branches[..., 1].max(), 1e-6) * 1.03
    above, beside = (
        axes_at(branch + 0.05, bar + margin + side, side, branch),
        axes_at(0.05, bar + margin, branch, side),
    )
    above.set(xlim=(0, size), ylim=(0, tallest))
    beside.set(xlim=(tallest, 0), ylim=(size, 0))
    for own, lines in ((above, branches), (beside, branches[..., ::-1])):
        own.add_collection(LineCollection(list(lines), color=INK, linewidth=0.6), autolim=False)
        own.set_axis_off()
    figure.colorbar(
        mesh,
        axes_at(branch + 0.05, 0.42, min(side, 3), 0.1),
        orientation="horizontal",
        label=title,
        ticks=np.linspace(min(span), max(span), 6 if span[0] < span[1] else 5),
    )
    return figure
