"""Rates held against something else: one city, an indicator, or a grouping."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from streetdiff.report.figures.style import BLUE, ORANGE, Panel, short, styled
from streetdiff.report.pairs import main_rates, measure_of, whole_range
from streetdiff.results.result import Result

_MOST_ROWS = 40
_MOST_PANELS = 9


@styled
def ranking(result: Result, *, ax: Axes | None = None) -> Figure:
    """The candidates by their distance from the city, with 95% intervals. Format 1 has rates.

    Parameters
    ----------
    result : Result
        Of `similar`. The first 40 candidates that have an interval are drawn.
    ax : matplotlib.axes.Axes, optional
        The axes to draw in. By default a new figure is made.

    Returns
    -------
    matplotlib.figure.Figure
        The new figure, or that of `ax`.

    Examples
    --------
    >>> result = sd.similar("sample:auckland", ["sample:bucaramanga", "sample:liege"])
    >>> sd.figures.ranking(result).savefig("ranking.pdf")
    """
    table = result.tables["ranking"]
    measure, prefix = ("distance", "distance_") if "distance" in table else ("rate", "")
    table = table.dropna(subset=f"{prefix}low").head(_MOST_ROWS)
    panel = Panel(ax, (6, 1 + 0.22 * len(table)))
    axes = panel.axes
    axes.set(xlabel=f"{measure.title()} to {short(result.record.subject)} (lower is more alike)")
    rows = np.arange(len(table))
    axes.hlines(rows, table[f"{prefix}low"], table[f"{prefix}high"], color=BLUE, linewidth=1)
    axes.plot(table[measure], rows, "o", color=BLUE, markersize=4)
    axes.axvline(
        0.5 if measure == "rate" else 0, color=ORANGE, linestyle="--", label="No difference"
    )
    panel.legend(loc="outside upper right")
    axes.set_yticks(rows, list(map(short, table["city"])))
    axes.set_ylim(len(table) - 0.5, -0.5)
    return panel.figure


@styled
def indicator_tests(result: Result) -> Figure:
    """Each pair's rate against its difference in an indicator.

    Parameters
    ----------
    result : Result
        Of `relate`. The nine indicators with the lowest p are drawn.

    Returns
    -------
    matplotlib.figure.Figure
        A new figure.

    Examples
    --------
    >>> result = sd.relate(sd.open_result("study"), "cities.csv")
    >>> sd.figures.indicator_tests(result).savefig("indicator-tests.pdf")
    """
    tests = result.tables["indicator_tests"].dropna().sort_values("p").head(_MOST_PANELS)
    values = result.tables["indicator_values"].pivot(
        index="city", columns="indicator", values="value"
    )
    rates, measure = main_rates(result), measure_of(result)
    columns = int(np.clip(len(tests), 1, 3))
    rows = max(-(-len(tests) // columns), 1)
    figure = Figure((max(2.5 * columns, 3.5), 2.6 * rows), layout="constrained")
    for number, test in enumerate(tests.itertuples(), 1):
        a, b = (values[test.indicator][rates[side]].to_numpy() for side in ("city_a", "city_b"))
        axes = figure.add_subplot(rows, columns, number, ylabel=measure.title())
        axes.plot(
            np.abs(a - b), rates[measure], ".", color=BLUE, alpha=0.6, rasterized=len(rates) > 500
        )
        axes.set_xlabel(f"Difference in {short(test.indicator, 20)}")
        axes.set_title(f"ρ = {test.correlation:.2f}, corrected p = {test.p_corrected:.2g}")
        axes.locator_params(axis="x", nbins=4)
        axes.update_datalim([(0, end) for end in whole_range(rates[measure], measure)])
        axes.autoscale_view()
    return figure


@styled
def groups(result: Result, *, ax: Axes | None = None) -> Figure:
    """Mean rates within groups and between them, with 95% intervals.

    Parameters
    ----------
    result : Result
        Of `relate`, with a `group`. At most 40 means are drawn.
    ax : matplotlib.axes.Axes, optional
        The axes to draw in. By default a new figure is made.

    Returns
    -------
    matplotlib.figure.Figure
        The new figure, or that of `ax`.

    Examples
    --------
    >>> result = sd.relate(sd.open_result("study"), "cities.csv", group="region")
    >>> sd.figures.groups(result).savefig("groups.pdf")
    """
    mean = f"mean_{measure_of(result)}"
    table = result.tables["group_means"].sort_values(["column", mean]).head(_MOST_ROWS)
    panel = Panel(ax, (6.4, 1 + 0.22 * len(table)))
    axes = panel.axes
    axes.set(xlabel=f"Mean {measure_of(result)}", ylim=(len(table) - 0.5, -0.5))
    if "low" in table:  # format 1 has no intervals
        axes.hlines(range(len(table)), table["low"], table["high"], color="0.5", linewidth=1)
    is_within = (table["group_a"] == table["group_b"]).to_numpy()
    for chosen, colour, marker, name in (
        (is_within, BLUE, "o", "Within"),
        (~is_within, ORANGE, "s", "Between"),
    ):
        axes.plot(table[mean][chosen], np.flatnonzero(chosen), marker, color=colour, label=name)
    names = [
        f"{short(row.column, 14)}: {short(row.group_a, 18)}"
        + (f" and {short(row.group_b, 18)}" if row.group_a != row.group_b else "")
        for row in table.itertuples()
    ]
    axes.set_yticks(range(len(table)), names)
    axes.grid(axis="y", color="0.93")
    panel.legend(loc="outside upper right", ncols=2)
    return panel.figure
