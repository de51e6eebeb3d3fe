"""Rates against epochs, and against an experiment's settings."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from streetdiff.report.figures.style import COLOURS, MARKERS, Panel, styled
from streetdiff.results.result import Result
from streetdiff.studies.experiment.run import AS_GIVEN

_NAMED_CHOICES = ("inputs", "clean", "seed")


def _look(result: Result, model: str) -> dict[str, Any]:
    number = result.models.index(model)
    return {
        "color": COLOURS[number % 7],
        "marker": MARKERS[(number + number // 7) % 7],
        "markersize": 3.5,
    }


@styled
def epochs(result: Result, *, ax: Axes | None = None) -> Figure:
    """The mean held-out rate after each epoch. Models without epochs are level lines.

    Parameters
    ----------
    result : Result
        With rates by a neural model, such as edgecnn.
    ax : matplotlib.axes.Axes, optional
        The axes to draw in. By default a new figure is made.

    Returns
    -------
    matplotlib.figure.Figure
        The new figure, or that of `ax`.

    Examples
    --------
    >>> result = sd.compare(["sample:auckland", "sample:liege"], model="edgecnn")
    >>> sd.figures.epochs(result).savefig("epochs.pdf")
    """
    panel = Panel(ax, (6, 3.4))
    axes = panel.axes
    axes.set(xlabel="Epoch", ylabel="Mean held-out rate")
    curves = result.tables["curves"].groupby(["model", "epoch"])["rate"].mean()
    for model, rate in result.rates.groupby("model", sort=False)["rate"].mean().items():
        if model in curves.index:
            axes.plot(curves[model].index, curves[model], label=model, **_look(result, model))
        else:
            axes.axhline(rate, linestyle="--", linewidth=1, label=model, **_look(result, model))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    panel.legend(loc="outside right upper")
    return panel.figure


@styled
def experiment(result: Result) -> Figure:
    """A panel for each setting that was varied. Dashed lines are the settings as given.

    Parameters
    ----------
    result : Result
        Of `experiment`.

    Returns
    -------
    matplotlib.figure.Figure
        A new figure.

    Examples
    --------
    >>> result = sd.experiment("sensitivity", ["sample:auckland", "sample:liege"])
    >>> sd.figures.experiment(result).savefig("experiment.pdf")
    """
    table = result.tables["experiment"]
    panels = [(name, "mean_rate") for name in table["setting"].unique() if name != AS_GIVEN]
    if result.record.experiment == "layers":
        panels.append(("layers", "roughness"))
    columns = min(max(len(panels), 1), 3 if len(panels) > 4 else 2)
    rows = max(-(-len(panels) // columns), 1)
    figure = Figure((7.2, 2.7 * rows + 0.4), layout="constrained")
    handles: dict[str, Any] = {}
    for number, (setting, measure) in enumerate(panels or [(AS_GIVEN, "mean_rate")], 1):
        first = figure.axes[0] if figure.axes and measure == "mean_rate" else None
        axes = figure.add_subplot(rows, columns, number, sharey=first)
        _panel(axes, result, table, setting, measure)
        handles |= dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True))
    figure.legend(handles=list(handles.values()), loc="outside upper center", ncols=5)
    return figure


def _panel(axes: Axes, result: Result, table: pd.DataFrame, setting: str, measure: str) -> None:
    rows = table[table["setting"] == setting]
    values = list(rows["value"].unique())
    line = "none" if setting in _NAMED_CHOICES or "," in setting else "-"
    for model, points in rows.groupby("model", sort=False):
        x = np.array([values.index(value) for value in points["value"]])
        axes.plot(x, points[measure], linestyle=line, label=model, **_look(result, model))
        for failed in x[points[measure].isna()]:
            axes.text(
                failed,
                0.03,
                "no rate",
                transform=axes.get_xaxis_transform(),
                ha="center",
                color="0.4",
            )
    for given in table[table["setting"] == AS_GIVEN].itertuples() if measure == "mean_rate" else ():
        if given.model in set(rows["model"]) or result.record.experiment != "tune":
            colour = _look(result, given.model)["color"]
            axes.axhline(
                given.mean_rate,
                color=colour,
                linestyle="--",
                linewidth=0.8,
                label=f"{given.model}, as given",
            )
    axes.set_xticks(range(len(values)), values, rotation=90 if sum(map(len, values)) > 36 else 0)
    title = "Mean rate" if measure == "mean_rate" else "Roughness (0: neighbours all alike)"
    axes.set(xlabel=setting.replace("_", " "), ylabel=title, xlim=(-0.5, len(values) - 0.5))
