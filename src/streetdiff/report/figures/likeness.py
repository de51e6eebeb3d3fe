"""The cities placed by likeness, and linked where they are alike."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from streetdiff.arrays import Array
from streetdiff.inference.likeness import LINK_RATE, flat_map, lengths_of, order_of
from streetdiff.report.colours import BLUE, SERIES
from streetdiff.report.figures.style import (
    INK,
    MARKERS,
    Panel,
    name_points,
    short_apart,
    styled,
    width_in,
)
from streetdiff.report.pairs import has_distances
from streetdiff.results.result import Result
from streetdiff.results.schema import CITIES, RATES

_MOST_NAMED = 120


@styled
def likeness_map(result: Result, *, ax: Axes | None = None) -> Figure:
    """Cities at a low distance lie close together. Marks show the groups, if any survive.

    Args:
        result: Of `compare` or `within`, with three cities or more.
        ax: The axes to draw in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Example:
        >>> result = sd.compare(["sample:auckland", "sample:bucaramanga", "sample:liege"])
        >>> sd.figures.likeness_map(result).savefig("likeness-map.pdf")
    """
    RATES.require(result)
    points, shown = flat_map(lengths_of(RATES.of(result), result.labels))
    groups = CITIES.of(result)["street_group"]
    group = groups.fillna(1).to_numpy(int) - 1
    panel = Panel(ax, (5.6, 4.8), (0.02, 0.08, 0.96, 0.84))
    axes = panel.axes
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color="0.8")
    for number in np.unique(group):
        x, y = points[group == number].T
        axes.scatter(x, y, 22, SERIES[number], marker=MARKERS[number], label=f"Group {number + 1}")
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
    if group.any():
        panel.legend(loc="upper center", ncols=6, columnspacing=0.8, handletextpad=0.1)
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

    Example:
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
    strong.set(label=f"Rate at most {most_rate:.2f}", rasterized=size > 60)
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
