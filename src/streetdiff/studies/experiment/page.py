"""The page of `experiment`: the mean rate under each setting, and which findings survive."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from streetdiff.inference.claims import CONTRADICTED, HOLDS
from streetdiff.report import pair_blocks
from streetdiff.report.blocks import Block, Exhibit, Page, Report, Section
from streetdiff.report.charts import Axis, Plot, Range, Ranges, Series
from streetdiff.report.colours import BLUE, GREY, SERIES
from streetdiff.report.exhibits import chart_figure
from streetdiff.report.pairs import whole_range
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import RATE, capitalised, listed, number
from streetdiff.results.result import Result
from streetdiff.studies.experiment import AS_GIVEN, EXPERIMENT_RATES, MEAN_RATES, SURVIVAL
from streetdiff.studies.experiment.findings import (
    findings,
    in_words,
    lead,
    listed_in_words,
    name_of,
    title,
)
from streetdiff.studies.experiment.survival import NOT_SHOWN

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CURVES = {"learning-curve": "training_tiles", "layers": "layers"}
_MOST_ROWS = 40
_ROUGHNESS = (
    "How much neighbouring junctions differ inside the neural network. Near 0, its layers have "
    "smoothed them all alike."
)


def page(result: Result) -> Page:
    table = MEAN_RATES.of(result)
    models = table["model"].unique().tolist()
    charts: list[Block] = [_by_setting(table, model, _MOST_ROWS) for model in models]
    answer, others = charts[:1], charts[1:]
    if setting := _curve_setting(result):
        answer = [_curve(table, setting, "mean_rate")]
        others = charts
    has_roughness = _has_roughness(result)
    sections = [
        Section("Which findings hold?", [_survival(result)]),
        Section("Setting by setting", others),
        Section("Over-smoothing", [_curve(table, "layers", "roughness")] if has_roughness else []),
        Section("All the figures", [_means(table), _pairs(result)], is_folded=True),
    ]
    return Page(answer, sections, terms={"roughness": _ROUGHNESS})


def _curve_setting(result: Result) -> str | None:
    """The setting whose values make a curve, if the experiment has one."""
    table, setting = MEAN_RATES.of(result), _CURVES.get(result.record.experiment)
    return setting if table["value"][table["setting"] == setting].nunique() > 1 else None


def _has_roughness(result: Result) -> bool:
    has_values = bool(MEAN_RATES.of(result)["roughness"].notna().any())
    return result.record.experiment == "layers" and has_values


def methods(result: Result) -> Iterator[str]:
    settings = MEAN_RATES.of(result)["setting"]
    names = dict.fromkeys(", ".join(settings[settings != AS_GIVEN]).split(", "))
    if varied := [name_of(name).lower() for name in names if name]:
        yield f"The study was repeated with other values of: {listed(varied, 99)}."
    yield "A setting's mean rate is the plain mean over the pairs that have a rate."
    if SURVIVAL.is_in(result):
        yield (
            "A finding holds under a setting if the same tests support it there, is contradicted "
            "if they support its opposite, and otherwise is no longer shown."
        )


def _settings(table: pd.DataFrame) -> list[str]:
    return [capitalised(in_words(*row)) for row in table[["setting", "value"]].to_numpy()]


def _by_setting(table: pd.DataFrame, model: str, most: int) -> Ranges:
    rows = table[table["model"] == model]
    is_given, has_pairs = rows["setting"] == AS_GIVEN, bool(rows["pairs"].max() > 1)
    rows, more = pd.concat([rows[is_given], rows[~is_given]]).head(most), len(rows) - most
    ranges = [
        Range(
            label,
            row.mean_rate,
            number(row.mean_rate) if row.pairs else "no rate",
            row.lowest if has_pairs else np.nan,
            row.highest if has_pairs else np.nan,
            colour=GREY if row.setting == AS_GIVEN else BLUE,
        )
        for label, row in zip(_settings(rows), rows.itertuples(), strict=True)
    ]
    given = rows["mean_rate"][rows["setting"] == AS_GIVEN].dropna()
    caption = [
        "Lines run from the lowest pair to the highest, and are no margin of error." * has_pairs,
        "The dashed line is the rate with the settings as given." * len(given),
        f"The table of all figures has {more:,} more." * (more > 0),
    ]
    return Ranges(
        f"The {'mean ' * has_pairs}rate of {model}, by setting",
        ranges,
        Axis.over("Rate", whole_range(rows["lowest"], "rate")),
        " ".join(filter(None, caption)),
        given.iloc[0] if len(given) else None,
    )


def _curve(table: pd.DataFrame, setting: str, measure: str) -> Plot:
    """The values stand evenly apart, since tiles double from one to the next."""
    rows, is_rate = table[table["setting"] == setting], measure == "mean_rate"
    values = pd.Index(rows["value"].unique())
    series = []
    for at, (model, own) in enumerate(table.groupby("model", sort=False)):
        colour, points = SERIES[at % len(SERIES)], own[own["setting"] == setting]
        if points[measure].notna().any():
            x = values.get_indexer(points["value"])
            series.append(Series(model, x, points[measure], colour, has_line=True))
        for rate in own["mean_rate"][own["setting"] == AS_GIVEN].dropna() if is_rate else ():
            how = "with all tiles" if setting == "training_tiles" else "as given"
            level = ([0, len(values) - 1], [rate, rate])
            series.append(Series(f"{model}, {how}", *level, colour, True, False, is_dashed=True))
    figures = table[measure]
    title = "Mean rate" if is_rate else "Roughness"
    return Plot(
        f"{title}, by the {name_of(setting).lower()}",
        series,
        Axis(name_of(setting), range(len(values)), names=values.tolist()),
        Axis.over(title, whole_range(figures, "rate" if is_rate else measure)),
    )


def _survival(result: Result) -> Table:
    title = "Each finding, and under how many other settings it holds"
    claims = SURVIVAL.of(result)
    claims = claims.sort_values([CONTRADICTED, NOT_SHOWN], ascending=False, kind="stable")
    under = {
        name: claims[name].fillna("").map(listed_in_words)
        for name in (f"{NOT_SHOWN}_under", f"{CONTRADICTED}_under")
    }
    columns = [
        Column("claim", "Finding"),
        *[Column("model", "Model")] * (len(result.models) > 1),
        Column(HOLDS, "Holds"),
        Column(NOT_SHOWN, "No longer shown"),
        Column(CONTRADICTED, "Contradicted"),
        Column(f"{NOT_SHOWN}_under", "No longer shown with"),
        Column(f"{CONTRADICTED}_under", "Contradicted with"),
    ]
    caption = "The least steady come first. One that is no longer shown may still be true."
    return Table(title, claims.assign(**under), columns, caption)


def _means(table: pd.DataFrame) -> Table:
    columns = [
        Column("words", "Setting"),
        Column("model", "Model"),
        Column("mean_rate", "Mean rate", RATE),
        Column("lowest", "Lowest pair", RATE),
        Column("highest", "Highest pair", RATE),
        Column("mean_shift", "Mean change of a pair's rate", "{:.3f}"),
        Column("pairs", "Pairs"),
        *[Column("failed", "Pairs without a rate")] * bool(table["failed"].any()),
        Column("roughness", "Roughness"),
    ]
    return Table("Each setting", table.assign(words=_settings(table)), columns)


def _pairs(result: Result) -> Table:
    rates = EXPERIMENT_RATES.of(result)
    columns = [
        Column("words", "Setting"),
        Column("model", "Model"),
        Column("city_a", "First place"),
        Column("city_b", "Second place"),
        Column("rate", "Rate (95% interval)", RATE, ("low", "high")),
        Column("note", "Note"),
    ]
    return Table("Each pair under each setting", rates.assign(words=_settings(rates)), columns)


def summary(result: Result) -> Iterator[Table]:
    yield _means(MEAN_RATES.of(result))
    claims = _survival(result).without(HOLDS, f"{NOT_SHOWN}_under", f"{CONTRADICTED}_under")
    is_shaky = claims.rows[NOT_SHOWN] + claims.rows[CONTRADICTED] > 0
    title = "Findings that do not always hold, and under how many settings"
    yield replace(claims, title=title, rows=claims.rows[is_shaky])
    yield pair_blocks.agreement_table(result)


def exhibits(result: Result) -> Iterator[Exhibit]:
    yield Exhibit("experiment", experiment)


def experiment(result: Result) -> "Figure":
    """The mean rate under each setting. Dashed lines are the settings as given.

    Args:
        result: Of `experiment`.

    Returns:
        A new figure.

    Examples:
        >>> result = sd.experiment("sensitivity", ["sample:auckland", "sample:liege"])
        >>> sd.figures.experiment(result).savefig("experiment.pdf")
    """
    MEAN_RATES.require(result)
    table, setting = MEAN_RATES.of(result), _curve_setting(result)
    if setting is None:
        models = table["model"].unique()
        return chart_figure(*(_by_setting(table, model, len(table)) for model in models), columns=1)
    measures = ["mean_rate", *["roughness"] * _has_roughness(result)]
    return chart_figure(*(_curve(table, setting, measure) for measure in measures))


REPORT = Report(title, findings, summary, exhibits, page, lead, methods, is_trained=lambda _: True)
