"""The pairs of a study on the page: the matrix, the extremes, and the tables."""

from dataclasses import replace

import numpy as np
import pandas as pd

from streetdiff.inference.likeness import (
    lengths_of,
    mean_rates,
    on_common_ground,
    order_of,
    rate_matrix,
)
from streetdiff.report.blocks import Block, ByModel, Section
from streetdiff.report.charts import Axis, Matrix, Range, Ranges
from streetdiff.report.colours import COOL, Scale
from streetdiff.report.pairs import (
    MOST_CITIES,
    has_distances,
    in_order,
    is_ordered,
    main_rates,
    may_be_distinctive,
    may_lead,
    measure_of,
    models_with_rates,
    ordering_measure,
    small_places,
)
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import DISTANCE, ON_SMALL_PLACES, RATE, form_of
from streetdiff.results.contrast import rates_by
from streetdiff.results.result import Result
from streetdiff.results.schema import AGREEMENT, CITIES, RATES

_ENDS = ("Hard to tell apart", "Easy to tell apart")
RATE_SCALE = Scale(np.linspace(0.5, 1, 11).round(2).tolist(), _ENDS, RATE, COOL)
_EXTREMES = 5
_MOST_IN_BRIEF = 15  # cities, whose matrix fits one sheet
_PAIR = ("city_a", "city_b")


def overview(is_brief: bool = False) -> Block:
    """All pairs as a matrix or, of too many cities, the first and the last."""
    most = _MOST_IN_BRIEF if is_brief else MOST_CITIES
    return ByModel(lambda seen: [_matrix(seen) if len(seen.labels) <= most else _ends(seen)])


def of_model(result: Result) -> str:
    """To end a title with, where there are several models."""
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
    if measure == "rate" and has_distances(result):
        caption += " Pairs are ranked by their distance, so the order of the rates may differ."
    if small := small_places(result):
        caption += f" {ON_SMALL_PLACES}"
    title = f"The {measure} of each pair{of_model(result)}"
    return Matrix(title, values, scale, caption, opens_pairs=True, small=small)


def _ends(result: Result) -> Ranges:
    """By the figure that ranks them."""
    measure, rates = ordering_measure(result), main_rates(result)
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
        f"The first and the last of {count:,} pairs, from alike to different"
        + of_model(result) * (measure == "rate"),
        rows,
        Axis.over(measure.capitalize(), [*held, *figures.ravel()]),
        "Lines are 95% intervals. Among so many pairs, others may truly lie at either end.",
    )


def pair_summary(result: Result) -> list[Table]:
    """Any several models' rates, and the main model's pairs and places. Empty without pairs."""
    if not RATES.is_in(result):
        return []
    places = cities_table(result).only("city", "tiles", "mean_rate", "yardstick")
    pairs = pairs_table(result).without("differs", "yardstick_a", "yardstick_b")
    return [*models_blocks(result), pairs, *[places] * bool(result.models)]


def rivals_section() -> Section:
    """For each finding that names a leader, the others that may lead."""
    return Section("Which others may lead?", [ByModel(_rivals)], is_folded=True, has_rivals=True)


def _rivals(result: Result) -> list[Table]:
    pairs = pairs_table(result).only("city_a", "city_b", "distance", "rate", "rank", "model")
    ranked = pairs.rows.dropna(subset="rank")
    if not is_ordered(result, ranked):
        return []
    places = cities_table(result).only("city", "mean_distance")
    titles = ("pairs that may be the most alike", "pairs that may be the least alike")
    tables = [
        *((pairs, title, rows) for title, rows in zip(titles, may_lead(ranked), strict=True)),
        (places, "places that may be the most distinctive", may_be_distinctive(result)),
    ]
    return [
        replace(table, title=f"The {len(rows):,} {title}", rows=rows)
        for table, title, rows in tables
        if len(rows) > 1
    ]


def with_ranks(rows: pd.DataFrame, is_ranked: pd.Series) -> tuple[pd.DataFrame, Column]:
    """Rows in order with their `rank`, and its column, which has the range that the data allow."""
    ends = ("rank_low", "rank_high")
    column = Column("rank", "Rank (1 is most alike)", "{:,.0f}", ends)
    return rows.assign(rank=is_ranked.cumsum().astype("Int64").where(is_ranked)), column


def model_column(result: Result) -> list[Column]:
    """So that a saved table says whose rates it has."""
    return [Column("model", "Model", is_shown=False)] if result.models else []


def _pair_columns(result: Result) -> list[Column]:
    small = small_places(result)
    return [
        Column("city_a", "First place", small=small),
        Column("city_b", "Second place", small=small),
    ]


def pair_tables() -> Block:
    """Every pair and every place, by the chosen model."""
    return ByModel(lambda seen: [pairs_table(seen), cities_table(seen)])


def pairs_table(result: Result) -> Table:
    """Every pair by the main model. Its rows open the explorer."""
    rates = in_order(result, rates_by(result))
    is_measured = rates[measure_of(result)].notna()
    rates = rates.assign(differs=rates["differs"].astype(object).where(is_measured))
    rates, rank = with_ranks(rates, rates["rank_low"].notna())
    columns = [
        *_pair_columns(result),
        *model_column(result),
        Column("rate", "Rate (95% interval)", RATE, ("low", "high")),
        Column("differs", "Told apart"),
        Column("distance", "Distance (95% interval)", DISTANCE, ("distance_low", "distance_high")),
    ]
    if len(rates) > 1:
        columns.append(rank)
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
    return Table(f"The figures of each pair{of_model(result)}", rates, columns, pair=_PAIR)


def models_blocks(result: Result) -> list[Table]:
    """The models' rates side by side, and how well their orders agree. Empty for one model."""
    models = models_with_rates(result)
    if len(models) < 2:
        return []
    wide = main_rates(result)[list(_PAIR)]
    columns = _pair_columns(result)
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
        Column("city", "Place", small=small_places(result)),
        *model_column(result),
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
    return Table(
        f"Each place{of_model(result)}", cities.assign(model=result.main_model), columns, caption
    )
