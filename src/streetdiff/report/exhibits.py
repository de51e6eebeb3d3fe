"""Figure files: how blocks become figures, and those that several questions have.

`figures/` holds Matplotlib's figures as SVG and 300 dpi PNG, by the main model. `sd.figures` draws
any other from a saved result.

- `compare`, and `within` with rates: `matrix` and `likeness-map` or, of two places, the pair's map.
- Each other question: its own maps or charts.
- `--pair`: the pair's map.
- A neural model: `epochs`.
- Tests between cities: `effects`, `indicators`, `groups`, `pair-values` and, for two groupings,
  `matrix-by-group-N` and `likeness-map-by-group-N`.
- Tests of districts: `equity` and `equity-maps`.
- `describe`, the replication, and `--protocol paper`: also `radar`, `roses`, `cosine` and
  `spearman`.
- `--protocol paper`: also `world` and `network`.

A PNG needs an installed font for labels in scripts such as Japanese. The small charts show 30
cities at most.
"""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from streetdiff.inference.likeness import classic_similarities, scaled_indicators
from streetdiff.report.blocks import Exhibit
from streetdiff.report.charts import Axis, Matrix, Plot, Ranges, Series
from streetdiff.report.colours import SERIES, round_ticks
from streetdiff.report.explorer import verdict_maps
from streetdiff.report.maps import Map, SideBySide
from streetdiff.report.pairs import asked_pairs, has_distances, main_rates
from streetdiff.results.result import Result
from streetdiff.results.schema import CITIES, CURVES, RATES

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def map_figure(
    result: Result, *groups: Map | SideBySide, columns: int = 1, ax: "Axes | None" = None
) -> "Figure":
    """Maps of the page as a figure, in full rows of so many groups."""
    from streetdiff.report.figures.maps import draw_maps

    return draw_maps(result, groups, columns, ax)


def chart_figure(
    *charts: Plot | Ranges | Matrix, columns: int = 2, ax: "Axes | None" = None
) -> "Figure":
    """Charts of the page as a figure, in rows of so many."""
    from streetdiff.report.figures.charts import draw_charts

    return draw_charts(charts, columns, ax)


def drawn(module: str, function: str, **options: str) -> Callable[[Result], "Figure"]:
    """A figure of `report.figures`, which is imported only where it is drawn."""
    name = f"streetdiff.report.figures.{module}"
    return lambda result: getattr(import_module(name), function)(result, **options)


WORLD = Exhibit(
    "world",
    drawn("cities", "world"),
    "Where the cities lie, and a middling tile of each. Towns from GeoNames (CC BY 4.0).",
)


def matrix_exhibits(result: Result) -> Iterator[Exhibit]:
    """Of three places or more, their matrix and their map. Of two, the pair's maps."""
    rates = main_rates(result)
    if len(result.labels) > 2 and len(rates):
        yield Exhibit("matrix", drawn("likeness", "matrix"))
        caption = (
            "A rough sketch of the distances. A flat picture cannot keep them all, so some pairs "
            "look nearer or further than they are: go by the figures. The axes have no meaning."
        )
        # Without distances it is drawn from one model's rates.
        shown = caption if has_distances(result) else ""
        yield Exhibit("likeness-map", drawn("likeness", "likeness_map"), shown)
    elif result.models and len(rates) and not asked_pairs(result):
        yield _pair_exhibit(result, *result.labels)


def pair_exhibits(result: Result) -> Iterator[Exhibit]:
    """Training curves where a model has them, and maps of the pairs that were asked for."""
    if CURVES.is_in(result):
        caption = (
            "The rate on unseen tiles after each round of training (epoch). The last is reported."
        )
        yield Exhibit("epochs", epochs, caption)
    for pair in asked_pairs(result):
        yield _pair_exhibit(result, *pair)


def _pair_exhibit(result: Result, city_a: str, city_b: str) -> Exhibit:
    name = f"pair-{result.labels.index(city_a) + 1}-{result.labels.index(city_b) + 1}"
    return Exhibit(name, partial(pair_map, city_a=city_a, city_b=city_b))


def paper_exhibits(result: Result) -> Iterator[Exhibit]:
    """The paper's other figures, for a study under its protocol."""
    if result.record.options.get("protocol") != "paper":
        return
    if len(result.labels) > 2 and result.models and RATES.is_in(result):
        yield Exhibit("network", drawn("likeness", "network"))
    yield WORLD
    yield from classic_exhibits(result)


def classic_exhibits(result: Result) -> Iterator[Exhibit]:
    """Those figures of the classic indicators that there are enough cities and values for."""
    if scaled_indicators(CITIES.of(result)).shape[1] >= 3:
        caption = "The classic indicators. Two of the nine need to know which streets are one-way."
        yield Exhibit("radar", drawn("cities", "radar"), caption)
        yield Exhibit("roses", drawn("cities", "roses"), "The compass bearings of the streets.")
    if classic_similarities(CITIES.of(result)):
        caption = "Cosine similarity of the scaled indicators. Pale is alike, as with rates."
        yield Exhibit("cosine", drawn("likeness", "cosine"), caption)
        caption = "Spearman's correlation of the scaled indicators."
        yield Exhibit("spearman", drawn("likeness", "spearman"), caption)


def pair_map(result: Result, city_a: str, city_b: str, model: str | None = None) -> "Figure":
    """Both cities by how often each tile was recognised and, for a neural model, each junction.

    Args:
        result: With a rate for the pair.
        city_a: One of `result.labels`.
        city_b: Another.
        model: One of `result.models`. By default the first that has rates.

    Returns:
        A new figure.

    Examples:
        >>> result = sd.compare(["sample:auckland", "sample:liege"])
        >>> sd.figures.pair_map(result, "Auckland", "Liège").savefig("pair-map.pdf")
    """
    RATES.require(result)
    return map_figure(result, *verdict_maps(result, city_a, city_b, model or result.main_model))


def epochs(result: Result, *, ax: "Axes | None" = None) -> "Figure":
    """The mean held-out rate after each epoch. Models without epochs are level lines.

    Args:
        result: With rates by a neural model, such as edgecnn.
        ax: The axes to draw in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Examples:
        >>> result = sd.compare(["sample:auckland", "sample:liege"], model="edgecnn")
        >>> sd.figures.epochs(result).savefig("epochs.pdf")
    """
    CURVES.require(result)
    curves = CURVES.of(result).groupby(["model", "epoch"])["rate"].mean()
    last, series = curves.index.get_level_values("epoch").max(), []
    means = RATES.of(result).groupby("model", sort=False)["rate"].mean()
    for (model, rate), colour in zip(means.items(), cycle(SERIES)):
        if model in curves.index:
            series.append(Series(model, curves[model].index, curves[model], colour, has_line=True))
        else:
            series.append(
                Series(model, [1, last], [rate, rate], colour, True, False, is_dashed=True)
            )
    across = Axis("Epoch", sorted({1, *np.ceil(round_ticks([1, last])).clip(1)}))
    up = Axis.over("Mean held-out rate", [*curves, *means])
    return chart_figure(Plot("The rate after each epoch", series, across, up), ax=ax)
