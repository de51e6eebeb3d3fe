"""Figures of how alike the cities are: as matrices, placed by likeness, and linked."""

from itertools import cycle
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy.cluster import hierarchy

from streetdiff.arrays import Array
from streetdiff.errors import InputError
from streetdiff.inference.likeness import (
    LINK_RATE,
    classic_similarities,
    flat_map,
    lengths_of,
    order_of,
    tree_of,
)
from streetdiff.report.colours import BLUE, SERIES, Key, ink_on
from streetdiff.report.figures.style import (
    INK,
    MARKERS,
    RATE_COLOURS,
    Box,
    Panel,
    draw_key,
    name_points,
    styled,
    width_in,
)
from streetdiff.report.maps import ByCategory
from streetdiff.report.pairs import coloured_groups, has_distances
from streetdiff.report.wording import short, short_apart
from streetdiff.results.result import Result
from streetdiff.results.schema import CITIES, RATES

_MOST_NAMED_ROWS = 80

_MOST_NAMED = 120
_KEYS_IN_ROW = 3


@styled
def matrix(
    result: Result, model: str | None = None, *, group: str | None = None, ax: Axes | None = None
) -> Figure:
    """The rate of every pair, or without rates its distance, with alike cities side by side.

    Args:
        result: Of `compare` or `within`.
        model: One of `result.models`. By default the first that has rates.
        group: A column of your tables. Its groups are put together, and marked in a strip.
        ax: The axes to draw in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Examples:
        >>> result = sd.compare(["sample:auckland", "sample:bucaramanga", "sample:liege"])
        >>> sd.figures.matrix(result).savefig("matrix.pdf")
    """
    if not result.models and model is None:
        table, title = result.distances, "Distance"
        span = (0.0, max(float(table.max(axis=None)), 0.01))
    else:
        model = model or result.main_model
        table, span, title = result.matrix_of(model), (0.5, 1), f"Non-isomorphism rate ({model})"
    lengths = lengths_of(RATES.of(result), result.labels, model)
    groups = None if group is None else coloured_groups(result, group)
    return _clustered(table, lengths, span, title, 30, ax, groups)


@styled
def cosine(result: Result, *, ax: Axes | None = None) -> Figure:
    """Cosine similarity of the cities' scaled indicators.

    Args:
        result: Of any command, with three cities or more.
        ax: The axes to draw in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Examples:
        >>> result = sd.describe(["sample:auckland", "sample:bucaramanga", "sample:liege"])
        >>> sd.figures.cosine(result).savefig("cosine.pdf")
    """
    return _classic(result, "cosine", (1, 0), "Cosine similarity", ax)


@styled
def spearman(result: Result, *, ax: Axes | None = None) -> Figure:
    """Spearman's correlation of the cities' scaled indicators.

    Args:
        result: Of any command, with three cities or more.
        ax: The axes to draw in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Examples:
        >>> result = sd.describe(["sample:auckland", "sample:bucaramanga", "sample:liege"])
        >>> sd.figures.spearman(result).savefig("spearman.pdf")
    """
    return _classic(result, "spearman", (1, -1), "Spearman's correlation", ax)


def _classic(
    result: Result, name: str, span: tuple[float, float], title: str, ax: Axes | None
) -> Figure:
    similarity = classic_similarities(CITIES.of(result)).get(name)
    if similarity is None:
        raise InputError("Indicators are scaled across cities, so this figure needs three or more.")
    return _clustered(
        similarity, 1 - similarity.fillna(0).to_numpy().clip(max=1), span, title, 12, ax
    )


def _clustered(
    table: pd.DataFrame,
    distance: Array,
    span: tuple[float, float],
    title: str,
    most_numbered: int,
    ax: Axes | None,
    groups: ByCategory | None = None,
) -> Figure:
    """`span` runs from alike to different, so that pale always means alike."""
    size = len(table)
    tree = hierarchy.dendrogram(tree_of(distance), no_plot=True)
    order = np.array(tree["leaves"])
    if groups is not None:
        order = order[np.argsort(groups.steps[order], kind="stable")]
    values = table.to_numpy()[np.ix_(order, order)]
    values = np.where(np.eye(size), np.nan, values)
    labels = short_apart(table.index[order]) if size <= _MOST_NAMED_ROWS else []
    side = float(np.clip(0.4 * size, 2.2, 7.5))
    points = min(8, side / size * 72 * 0.85)
    margin = max((width_in(label, points) for label in labels), default=0) + 0.2
    branch, bar = 0.6 if groups is None else 0.2, 0.6
    keys_in = 0 if groups is None else 0.25 + 0.18 * ceil(len(groups.keys) / _KEYS_IN_ROW)
    width, height = branch + side + margin + 0.1, bar + margin + side + branch + keys_in + 0.1

    def box(left: float, bottom: float, across: float, up: float) -> Box:
        return left / width, bottom / height, across / width, up / height

    panel = Panel(ax, (width, height), box(branch + 0.05, bar + margin, side, side))
    figure, axes = panel.figure, panel.axes
    colours = RATE_COLOURS if span[0] < span[1] else RATE_COLOURS.reversed()
    mesh = axes.pcolormesh(
        values, cmap=colours.with_extremes(bad="0.92"), vmin=min(span), vmax=max(span)
    )
    mesh.set_rasterized(size > 30)
    axes.invert_yaxis()
    steps = 5 if span[0] < span[1] else 4
    if panel.is_given:  # real ticks and a real colour bar, which the caller's layout knows
        ticks = np.arange(len(labels)) + 0.5
        axes.set_xticks(ticks, labels, rotation=90, size=points)
        axes.set_yticks(ticks, labels, size=points)
        axes.yaxis.tick_right()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        marks = np.linspace(min(span), max(span), steps + 1)
        figure.colorbar(
            mesh, ax=axes, orientation="horizontal", label=title, format="{x:.2f}", ticks=marks
        )
    else:
        axes.set_axis_off()
        beyond = size * (1 + 0.05 / side)
        for at, label in enumerate(labels):
            axes.text(at + 0.5, beyond, label, size=points, rotation=90, ha="center", va="top")
            axes.text(beyond, at + 0.5, label, size=points, va="center")
        draw_key(figure, mesh, box(branch + 0.05, 0.42, min(side, 3), 0.1), title, steps)
    for row, column in np.argwhere(np.isfinite(values)) if size <= most_numbered else ():
        value = values[row, column]
        red, green, blue, _ = mesh.cmap(mesh.norm(value))
        colour = ink_on(to_hex((red, green, blue)))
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
    if groups is not None:
        _draw_strips(panel, groups, order, size * 0.15 / side)
        return figure

    branches = np.stack([np.array(tree["icoord"]) / 10, tree["dcoord"]], axis=-1)
    tallest = max(branches[..., 1].max(), 1e-6) * 1.03
    branches[..., 1] *= -size * (0.12 if panel.is_given else branch / side) / tallest
    lines = LineCollection([*branches, *branches[..., ::-1]], color=INK, linewidth=0.6)
    lines.set_clip_on(False)  # they stand above and beside the matrix
    axes.add_collection(lines, autolim=False)
    return figure


def _draw_strips(panel: Panel, groups: ByCategory, order: Array, width: float) -> None:
    """Above the matrix and beside it, with their legend."""
    colours, axes = np.array(groups.colours)[groups.steps[order]], panel.axes
    across = np.array([(0, -1.2), (1, -1.2), (1, -0.2), (0, -0.2)]) * [1, width]
    cells = across + np.arange(len(order))[:, None, None] * [1, 0]
    strips = PolyCollection([*cells, *cells[..., ::-1]], facecolors=[*colours] * 2, linewidth=0)
    strips.set_clip_on(False)
    axes.add_collection(strips, autolim=False)
    keys = [Patch(color=key.colour, label=short(key.label)) for key in groups.keys]
    above = (0.5, 1 + 1.2 * width / len(order))
    title = short(groups.title)
    axes.legend(
        handles=keys,
        title=title,
        ncols=_KEYS_IN_ROW,
        loc="lower center",
        bbox_to_anchor=above,
        fontsize=7,
    )


@styled
def likeness_map(result: Result, *, group: str | None = None, ax: Axes | None = None) -> Figure:
    """Cities at a low distance lie close together. Marks show the groups, if any survive.

    Args:
        result: Of `compare` or `within`, with three cities or more.
        group: A column of your tables, whose groups the marks then show.
        ax: The axes to draw in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Examples:
        >>> result = sd.compare(["sample:auckland", "sample:bucaramanga", "sample:liege"])
        >>> sd.figures.likeness_map(result).savefig("likeness-map.pdf")
    """
    RATES.require(result)
    points, shown = flat_map(lengths_of(RATES.of(result), result.labels))
    names = "Group " + CITIES.of(result)["street_group"].fillna(1).astype(int).astype(str)
    keys = list(map(Key, sorted(set(names)), SERIES))
    groups = ByCategory("", names, keys) if group is None else coloured_groups(result, group)
    panel = Panel(ax, (5.6, 4.8), (0.02, 0.08, 0.96, 0.84))
    axes = panel.axes
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color="0.8")
    for (step, key), marker in zip(enumerate(groups.keys), cycle(MARKERS)):
        x, y = points[groups.steps == step].T
        axes.scatter(x, y, 22, key.colour, marker=marker, label=short(key.label))
    middle = (points.max(axis=0) + points.min(axis=0)) / 2
    shape = np.array(axes.bbox.size) / panel.figure.dpi
    reach = max((np.ptp(points, axis=0) / shape).max(), 0.01) * 0.65 * shape
    axes.set(
        xlim=middle[0] + reach[0] * np.array([-1, 1]), ylim=middle[1] + reach[1] * np.array([-1, 1])
    )
    if panel.is_given:
        axes.set_aspect("equal")  # the caller's layout may still reshape the axes
    length = "√distance" if has_distances(result) else "2 × rate − 1"
    axes.set_xlabel(f"Classical scaling of {length}. Two dimensions show {shown:.0%} of it.")
    if len(groups.keys) > 1:
        panel.legend(
            loc="upper center",
            ncols=6 if group is None else 4,
            columnspacing=0.8,
            handletextpad=0.1,
        )
    name_points(axes, points, result.labels[:_MOST_NAMED])
    return panel.figure


def _arcs(chords: Array) -> list[Array]:
    """Bent towards the centre, so that links between neighbours do not hide on the rim."""
    along = np.linspace(0, 1, 17)[:, None]
    return [
        (1 - along) ** 2 * a + along * (1 - along) * 0.4 * (a + b) + along**2 * b for a, b in chords
    ]


@styled
def network(result: Result, most_rate: float = LINK_RATE, *, ax: Axes | None = None) -> Figure:
    """Cities on a circle, linked where their rate is at most `most_rate`.

    Args:
        result: Of `compare` or `within`.
        most_rate: The highest rate that is a link. A city without one is joined to its most alike.
        ax: The axes to draw in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Examples:
        >>> result = sd.compare(["sample:auckland", "sample:bucaramanga", "sample:liege"])
        >>> sd.figures.network(result).savefig("network.pdf")
    """
    matrix = result.matrix
    order = order_of(lengths_of(RATES.of(result), result.labels))
    rates, size = matrix.to_numpy()[np.ix_(order, order)], len(order)
    rates = np.where(np.eye(size) + np.isnan(rates), np.inf, rates)
    angle = 2 * np.pi * np.arange(size) / size
    points = np.column_stack([np.cos(angle), np.sin(angle)])
    labels = short_apart(matrix.index[order]) if size <= _MOST_NAMED else []
    radius_in, text_pt = (1.2, 8) if size <= 12 else (2.0, min(8, 700 / size))
    reach = 1.1 + max((width_in(label, text_pt) for label in labels), default=0) / radius_in
    side = 2 * reach * radius_in
    panel = Panel(ax, (side, side + 0.4), (0, 0.4 / (side + 0.4), 1, side / (side + 0.4)))
    axes = panel.axes
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    axes.set_axis_off()
    links = np.argwhere(np.triu(rates <= most_rate))
    alone = np.flatnonzero(rates.min(axis=1) > most_rate)
    nearest = np.unique(np.sort(np.column_stack([alone, rates[alone].argmin(axis=1)])), axis=0)
    strong = LineCollection(
        _arcs(points[links]), color=BLUE, linewidth=min(1.4, 40 / size), alpha=0.7
    )
    strong.set(label=f"Rate by {result.main_model} at most {most_rate:.2f}", rasterized=size > 60)
    weak = LineCollection(_arcs(points[nearest]), color="0.35", linewidth=0.9, linestyle=":")
    weak.set_label("Otherwise, its most alike")
    for lines in (strong, weak):
        axes.add_collection(lines, autolim=False)
    axes.plot(*points.T, "o", markersize=min(4.5, 30 / size**0.5), color=INK, scalex=False)
    for (x, y), degrees, label in zip(1.05 * points, np.degrees(angle), labels, strict=False):
        align, turn = ("left", degrees) if x >= 0 else ("right", degrees + 180)
        axes.text(
            x, y, label, size=text_pt, ha=align, va="center", rotation=turn, rotation_mode="anchor"
        )
    panel.legend(loc="lower center", ncols=2)
    return panel.figure
