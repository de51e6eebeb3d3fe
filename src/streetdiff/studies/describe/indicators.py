"""The classic indicators in tables, each with a name, a unit, a meaning and a standing."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import INDICATORS, number
from streetdiff.results.result import Result
from streetdiff.results.schema import CITIES
from streetdiff.studies.describe import PERCENTILES


class _Indicator(NamedTuple):
    name: str
    meaning: str


_WORDS = {
    "junctions": _Indicator("Junctions", "Counted as mapped, with the ends of dead ends."),
    "street_km": _Indicator("Length of streets", "All of them, each counted once."),
    "street_length_avg": _Indicator(
        "Mean street length", "From one junction to the next. Short streets make small blocks."
    ),
    "streets_per_node_avg": _Indicator(
        "Streets per junction", "4 in a perfect grid. Dead ends and T-junctions bring it down."
    ),
    "share_2_or_fewer": _Indicator(
        "Dead ends", "The share of junctions with one street or, rarely, two."
    ),
    "share_3_way": _Indicator(
        "T-junctions and forks", "The share of junctions with three streets."
    ),
    "share_4_way": _Indicator("Crossroads", "The share of junctions with four streets."),
    "share_5_or_more": _Indicator("Stars", "The share of junctions with five streets or more."),
    "circuity_avg": _Indicator(
        "Winding (circuity)",
        "The streets' length over the straight lines between their ends. 1 is dead straight.",
    ),
    "orientation_order": _Indicator(
        "Alignment (orientation order)",
        "1 if all streets follow one grid, and 0 if they run evenly in all directions.",
    ),
    "orientation_entropy": _Indicator(
        "Spread of directions (entropy)",
        "From 1.39 for one grid to 3.58 for all directions evenly.",
    ),
    "fractal_dimension": _Indicator(
        "Coverage (fractal dimension)", "1 for a lone road, and 2 where streets fill the ground."
    ),
    "k_avg": _Indicator(
        "Ways in and out of a junction", "A two-way street counts twice, and a one-way street once."
    ),
    "edge_length_avg": _Indicator(
        "Mean length by direction", "The mean street length, with two-way streets counted twice."
    ),
}
_FORMS = {"junctions": "{:,.0f}"} | {name: form for name, (_, form) in INDICATORS.items()}
_STANDINGS = {10: "very low", 30: "low", 70: "middling", 90: "high", np.inf: "very high"}
_MOST_COLUMNS = 4
_TITLE = "Indicators"


def indicator_tables(
    result: Result, most_columns: int = _MOST_COLUMNS, *, has_standings: bool = True
) -> list[Table]:
    """A row for each indicator or, of many cities, for each city. Unknown ones are left out."""
    values = (
        CITIES.of(result).set_index("city")[list(_WORDS)].astype(float).dropna(axis=1, how="all")
    )
    saved = PERCENTILES.of(result)
    percentiles = saved.pivot(index="city", columns="measure", values="percentile")
    percentiles = percentiles.reindex_like(values).astype(float)
    texts = values.apply(
        lambda of: of.combine(percentiles[of.name], _text_of(of.name, has_standings))
    )
    caption = "This result holds no other cities' figures, so it cannot say which are high."
    if percentiles.notna().any(axis=None):
        caption = (
            f"High and low are among the atlas's {saved['entries'].max():,} built-up areas, with "
            "the percentile in brackets. The top and bottom tenths are very high and very low, and "
            "the middle four tenths are middling. High is neither good nor bad."
        )
        if any(facts.area_kind != "urban" for facts in result.record.sources.values()):
            caption += " An area that takes in countryside tends to have longer streets."
    words = pd.DataFrame([_WORDS[name] for name in values], values.columns)
    name, meaning = Column("name", "Indicator"), Column("meaning", "What it means")
    if len(values) <= most_columns:
        rows, columns = _beside(words, values.T, texts.T, list(values.index))
        return [Table(_TITLE, rows, [name, *columns, meaning], caption)]
    rows, columns = _beside(values.index.to_frame(), values, texts, words["name"].tolist())
    return [
        Table(_TITLE, rows, [Column("city", "Place"), *columns], caption),
        Table("What they mean", words, [name, meaning]),
    ]


def _text_of(name: str, has_standing: bool) -> Callable[[float, float], str]:
    def text(value: float, percentile: float) -> str:
        shown = number(value, _FORMS[name])
        if np.isnan(percentile):
            return shown
        standing = next(word for top, word in _STANDINGS.items() if round(percentile) < top)
        return shown + f", {standing}" * has_standing + f" ({percentile:.0f})"

    return text


def _beside(
    rows: pd.DataFrame, values: pd.DataFrame, texts: pd.DataFrame, headings: list[str]
) -> tuple[pd.DataFrame, list[Column]]:
    """The rows with further columns, which sort and save by `values` and show `texts`."""
    columns = [Column(f"value {at}", one, shown=f"text {at}") for at, one in enumerate(headings)]
    added = (
        values.set_axis([column.name for column in columns], axis=1),
        texts.set_axis([column.shown for column in columns], axis=1),
    )
    return pd.concat([rows, *added], axis=1), columns
