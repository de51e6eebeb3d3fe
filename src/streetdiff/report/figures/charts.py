"""Draw the page's charts with Matplotlib."""

from collections.abc import Sequence
from textwrap import fill
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from streetdiff.report.charts import Axis, Matrix, Plot, Ranges
from streetdiff.report.colours import ink_on
from streetdiff.report.figures.style import INK, Panel, styled
from streetdiff.report.wording import short, short_apart

Chart: TypeAlias = Plot | Ranges | Matrix

_WIDTH_IN, _PLOT_IN, _ROW_IN = 7.2, 3.0, 0.2
_KEYS_PT = 30  # between a title and its axes, where a legend stands there
_MOST_NUMBERED = 12  # columns of a matrix


@styled
def draw_charts(charts: Sequence[Chart], columns: int = 2, ax: Axes | None = None) -> Figure:
    """The charts in rows of so many. `ax` takes the first."""
    rows = [charts[start : start + columns] for start in range(0, len(charts), columns)]
    heights_in = [max(map(_height_in, row)) for row in rows] or [_PLOT_IN]
    if ax is not None or len(charts) == 1:
        panel = Panel(ax, (_WIDTH_IN, heights_in[0]))
        _draw(panel.axes, charts[0], letters=90)
        return panel.figure
    figure = Figure((_WIDTH_IN, sum(heights_in)), layout="constrained")
    grid = figure.add_gridspec(len(heights_in), columns, height_ratios=heights_in)
    for number, chart in enumerate(charts):
        _draw(figure.add_subplot(grid[divmod(number, columns)]), chart, letters=80 // columns)
    return figure


def _height_in(chart: Chart) -> float:
    if isinstance(chart, Plot):
        return _PLOT_IN
    if isinstance(chart, Ranges):
        return 1.4 + _ROW_IN * len(chart.rows)
    return 1.8 + (_ROW_IN if chart.values.shape[1] <= _MOST_NUMBERED else 0.1) * len(chart.values)


def _draw(axes: Axes, chart: Chart, letters: int) -> None:
    has_keys = isinstance(chart, Ranges) and chart.keys
    axes.set_title(fill(chart.title, letters), pad=_KEYS_PT if has_keys else None)
    match chart:
        case Plot():
            _draw_plot(axes, chart)
        case Ranges():
            _draw_ranges(axes, chart)
        case Matrix():
            _draw_matrix(axes, chart)
    if chart.caption:
        axes.set_xlabel(f"{axes.get_xlabel()}\n{fill(chart.caption, letters)}".strip())


def _set_axis(axes: Axes, which: str, axis: Axis) -> None:
    low, high = axis.ticks[0], axis.ticks[-1]
    margin = 0.03 * (high - low) or 0.5
    labels = [text for _, text in axis.labels]
    axes.set(
        **{f"{which}label": short(axis.title, 44), f"{which}lim": (low - margin, high + margin)}
    )
    axes.set(**{f"{which}ticks": axis.ticks, f"{which}ticklabels": labels})


def _draw_plot(axes: Axes, plot: Plot) -> None:
    for series in plot.series:
        axes.plot(
            series.x,
            series.y,
            color=series.colour,
            label=series.label,
            linestyle="--" if series.is_dashed else "-" if series.has_line else "none",
            linewidth=1,
            marker="o" if series.has_dots else "none",
            markersize=3,
            rasterized=np.size(series.x) > 500,
        )
    _set_axis(axes, "x", plot.x)
    _set_axis(axes, "y", plot.y)
    if any(series.label for series in plot.series):
        axes.legend(fontsize=7)


def _draw_ranges(axes: Axes, ranges: Ranges) -> None:
    figures = np.reshape([(row.value, row.low, row.high) for row in ranges.rows], (-1, 3))
    rows, colours = np.arange(len(figures)), [row.colour for row in ranges.rows]
    axes.hlines(rows, figures[:, 1], figures[:, 2], colours, linewidth=1)
    axes.scatter(figures[:, 0], rows, 16, colours, zorder=3)
    if ranges.mark is not None:
        axes.axvline(ranges.mark, color=INK, linestyle="--", linewidth=0.8)
    _set_axis(axes, "x", ranges.axis)
    axes.set_yticks(rows, short_apart([row.label for row in ranges.rows], 44))
    axes.set_ylim(max(len(rows), 1) - 0.5, -0.5)
    if ranges.keys:
        keys = [Patch(color=key.colour, label=key.label) for key in ranges.keys]
        axes.legend(handles=keys, fontsize=7, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))


def _draw_matrix(axes: Axes, matrix: Matrix) -> None:
    values, steps, scale = matrix.values, matrix.steps, matrix.scale
    palette = ListedColormap(scale.colours).with_extremes(bad="0.92")
    image = axes.imshow(
        np.ma.masked_less(steps, 0), palette, vmin=-0.5, vmax=palette.N - 0.5, aspect="auto"
    )
    is_numbered = values.shape[1] <= _MOST_NUMBERED
    for row, column in np.argwhere(steps >= 0) if is_numbered else ():
        text, colour = scale.form.format(values.iat[row, column]), scale.colours[steps[row, column]]
        axes.text(column, row, text, ha="center", va="center", color=ink_on(colour), size=7)
    if not is_numbered:
        bar = axes.figure.colorbar(image, ax=axes, shrink=0.6)
        bar.set_ticks([edge - 0.5 for edge in range(palette.N + 1)], labels=scale.edge_labels)
    size = 8 if is_numbered else 6
    axes.set_yticks(range(len(values)), short_apart(values.index), size=size)
    turned: dict[str, Any] = {"rotation": 35, "ha": "right"} if is_numbered else {"rotation": 90}
    axes.set_xticks(range(values.shape[1]), short_apart(values.columns), size=size, **turned)
