"""The pairs of a study on the page: the matrix, the extremes, and the tables."""

import numpy as np
import pandas as pd

from streetdiff.inference.likeness import (
    lengths_of,
    mean_rates,
    on_common_ground,
    order_of,
    rate_matrix,
)
from streetdiff.report.blocks import Block, ByModel
from streetdiff.report.charts import Axis, Matrix, Range, Ranges
from streetdiff.report.colours import COOL, Scale
from streetdiff.report.pairs import (
    MOST_CITIES,
    in_order,
    main_rates,
    measure_of,
    models_with_rates,
)
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import DISTANCE, RATE, form_of, rank_ranges_of
from streetdiff.results.contrast import rates_by
from streetdiff.results.result import Result
from streetdiff.results.schema import AGREEMENT, CITIES, RATES

_ENDS = ("Hard to tell apart", "Easy to tell apart")
RATE_SCALE = Scale(np.linspace(0.5, 1, 11).round(2).tolist(), _ENDS, RATE, COOL)
_EXTREMES = 5
_PAIR = ("city_a", "city_b")
_PAIR_COLUMNS = [Column("city_a", "First place"), Column("city_b", "Second place")]


def overview() -> Block:
    """All pairs as a matrix or, of too many cities, the first and the last."""
    return ByModel(lambda seen: [_matrix(seen) if len(seen.labels) <= MOST_CITIES else _ends(seen)])


def _of_model(result: Result) -> str:
    return f", by {result.main_model}" if len(result.models) > 1 else ""


def _matrix(result: Result) -> Matrix:
    measure, rates = measure_of(result), main_rates(result)
    values = rate_matrix(rates[~on_common_ground(rates)], result.labels, measure)
    order = order_of(lengths_of(RATES.of(result), result.labels))
    values = values.mask(np.eye(len(values), dtype=bool)).iloc[order, order]
    scale = RATE_SCALE
    if measure == "distance":
        scale = Scale.over([0, *rates[measure].clip(0)], ("Alike", "Different"), DISTANCE, COOL)
    caption = "Places that are alike stand near each other, as far as one order allows."
    if values.isna().sum(axis=None) > len(values):
        caption += " A pair is blank if it was not measured, or covers the same ground."
    return Matrix(f"The {measure} of each pair{_of_model(result)}", values, scale, caption, True)


def _ends(result: Result) -> Ranges:
    measure, rates = measure_of(result), main_rates(result)
    rates = rates[~on_common_ground(rates)]
    count = len(rates)
    ends = rates.iloc[sorted({*range(count)[:_EXTREMES], *range(count)[-_EXTREMES:]})]
    names = ["rate", "low", "high"]
    names = names if measure == "rate" else ["distance", "distance_low", "distance_high"]
    figures = ends[names].to_numpy(float)
    rows = [
        Range.of(f"{a} and {b}", row, form_of(measure), pair=(a, b))
        for (a, b), row in zip(ends[list(_PAIR)].to_numpy(), figures.tolist(), strict=True)
    ]
    held = [0.5, 1] if measure == "rate" else [0]
    return Ranges(
        f"The first and the last of {count:,} pairs, from alike to different{_of_model(result)}",
        rows,
        Axis.over(measure.capitalize(), [*held, *figures.ravel()]),
        "Lines are 95% intervals. Among so many pairs, others may truly lie at either end.",
    )


def pair_summary(result: Result) -> list[Table]:
    """The main model's pairs and places, and any other models' rates. Empty without pairs."""
    if not RATES.is_in(result):
        return []
    places = cities_table(result).only("city", "tiles", "mean_rate", "yardstick")
    pairs = pairs_table(result).without("differs", "yardstick_a", "yardstick_b")
    return [pairs, *[places] * bool(result.models), *models_blocks(result)]


def pair_tables() -> Block:
    """Every pair and every place, by the chosen model."""
    return ByModel(lambda seen: [pairs_table(seen), cities_table(seen)])


def pairs_table(result: Result) -> Table:
    """Every pair by the main model. Its rows open the explorer."""
    rates = in_order(result, rates_by(result))
    is_measured = rates[measure_of(result)].notna()
    rates = rates.assign(differs=rates["differs"].astype(object).where(is_measured))
    columns = [
        *_PAIR_COLUMNS,
        Column("rate", "Rate (95% interval)", RATE, ("low", "high")),
        Column("differs", "Told apart"),
        Column("distance", "Distance (95% interval)", DISTANCE, ("distance_low", "distance_high")),
    ]
    if len(rates) > 1:
        rates["rank"] = rank_ranges_of(rates)
        ranks = ("rank_low", "rank_high")
        columns.append(Column("rank_low", "Rank (1 is most alike)", None, ranks, "rank"))
    columns += [
        Column("yardstick_a", "Yardstick of the first", RATE),
        Column("yardstick_b", "Yardstick of the second", RATE),
    ]
    if result.models and not result.record.settings.evaluation.balanced:
        columns += [
            Column("majority_baseline", "Rate of always naming the larger", RATE),
            Column("balanced_accuracy", "Rate with both counted equally", RATE),
        ]
    if on_common_ground(rates).any():
        columns.append(Column("common_ground", "Ground in common", "{:.0%}"))
    columns.append(Column("note", "Note"))
    return Table(f"The figures of each pair{_of_model(result)}", rates, columns, pair=_PAIR)


def models_blocks(result: Result) -> list[Table]:
    """The models' rates side by side, and how well their orders agree. Empty for one model."""
    models = models_with_rates(result)
    if len(models) < 2:
        return []
    wide = main_rates(result)[list(_PAIR)]
    columns = list(_PAIR_COLUMNS)
    for number, model in enumerate(models):
        names = {name: f"{name} {number}" for name in ("rate", "low", "high")}
        own = rates_by(result, model)[[*_PAIR, *names]]
        wide = wide.merge(own.rename(columns=names), "left", list(_PAIR))
        interval = (names["low"], names["high"])
        columns.append(Column(names["rate"], f"Rate by {model} (95% interval)", RATE, interval))
    return [
        Table("Each model's rate for each pair", wide, columns, pair=_PAIR),
        agreement_table(result),
    ]


def agreement_table(result: Result) -> Table:
    """Empty unless several models rated enough pairs."""
    columns = [
        Column("model_a", "One model"),
        Column("model_b", "Another"),
        Column("spearman", "Correlation of their orders (Spearman's)"),
    ]
    return Table("Do the models put the pairs in the same order?", AGREEMENT.of(result), columns)


def cities_table(result: Result) -> Table:
    """Each place's means over its pairs, by the main model."""
    cities, rates = CITIES.of(result), main_rates(result)
    if result.models and cities["mean_rate"].isna().all():  # only the first model's are saved
        matrix = rate_matrix(rates[~on_common_ground(rates)], result.labels)
        cities = cities.assign(mean_rate=mean_rates(matrix).to_numpy())
    sides = [rates.set_index(f"city_{end}")[f"yardstick_{end}"] for end in "ab"]
    cities = cities.assign(yardstick=cities["city"].map(pd.concat(sides).groupby(level=0).first()))
    columns = [
        Column("city", "Place"),
        Column("tiles", "Tiles"),
        *(
            Column(name, heading, form, (f"{name}_low", f"{name}_high"))
            for name, heading, form in (
                ("mean_rate", "Mean rate against the others", RATE),
                ("mean_distance", "Mean distance from the others", DISTANCE),
            )
        ),
        Column("yardstick", "Yardstick", RATE),
        Column("street_group", "Group"),
    ]
    caption = "Ranges in brackets are 95% intervals."
    return Table(f"Each place{_of_model(result)}", cities, columns, caption)
