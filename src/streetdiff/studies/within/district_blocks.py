"""Each district's profile against its city, in sentences, charts and tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from streetdiff.descriptions.properties import DISTRICT_MEASURES, PROPERTIES
from streetdiff.patterns.mixes import SHAPES
from streetdiff.patterns.rules import CURVILINEAR, FRINGE, PATTERNS
from streetdiff.report.access_blocks import measure_columns
from streetdiff.report.blocks import Block, PairExplorer
from streetdiff.report.charts import Matrix, Shares
from streetdiff.report.colours import DIVERGING, Scale
from streetdiff.report.pattern_blocks import PATTERN_KEYS
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import capitalised, counted, listed
from streetdiff.results.result import Result
from streetdiff.results.schema import DISTRICTS, PATTERN_SHARES, Schema
from streetdiff.studies.within import DISTRICT_PATTERNS, DISTRICT_PROPERTIES

LEAST_OWN_SHARE = 0.5  # under it, a district's figures say more of its surroundings than of it
_MOST_NAMED, _MOST_CHARTED = 3, 50
_DISTRICT = Column("district", "District")
_PERCENTILES = Scale([0, 10, 30, 70, 90, 100], ("Low for the city", "High"), "{:.0f}", DIVERGING)


def against_city(row: Any) -> str:
    """A district's `property`, with its `value` and its `city_value`."""
    shown = PROPERTIES[row.property]
    value, usual = shown.show_apart(row.value, row.city_value)
    return f"{shown.title}: {value}{shown.unit}, against {usual} in the city's middling place"


def _in_short(rows: pd.DataFrame) -> list[str]:
    """As `against_city`, for a table's cells."""

    def text(row: Any) -> str:
        shown = PROPERTIES[row.property]
        return f"{shown.title} {shown.show(row.value)} (city {shown.show(row.city_value)})"

    return ["" if pd.isna(row.value) else text(row) for row in rows.itertuples()]


def profiles(result: Result) -> pd.DataFrame:
    """The districts, with their main pattern's `share` and the property furthest from the city.

    Those that depart most from the city come first, if their figures are their own and built up.
    """
    properties = DISTRICT_PROPERTIES.of(result).dropna(subset="percentile")
    gaps = (properties["percentile"] - 50).abs().groupby(properties["district"])
    furthest = properties.assign(departure=gaps.transform("mean")).loc[gaps.idxmax()]
    districts = DISTRICTS.of(result).merge(furthest, "left", "district")
    districts = districts.merge(DISTRICT_PATTERNS.of(result), "left", ["district", "pattern"])
    districts["is_ranked"] = (districts["own_share"] >= LEAST_OWN_SHARE) & (
        districts["pattern"] != FRINGE
    )
    return districts.sort_values(["is_ranked", "departure"], ascending=False, kind="stable")


def leaders(result: Result) -> Iterator[str]:
    """The district that departs most from the city, and the next."""
    districts = profiles(result).query("is_ranked and departure > 0")
    if len(districts) == 1:
        first = next(districts.itertuples())
        yield f"{first.district} differs from the city most plainly in {against_city(first)}."
    elif len(districts):
        first, *others = districts.head(_MOST_NAMED).itertuples()
        yield (
            f"{first.district} departs most from {result.record.subject} as a whole, above all in "
            f"{against_city(first)}. Next {'come' if others[1:] else 'comes'} "
            f"{listed([row.district for row in others])}. That order is not tested."
        )


def findings(result: Result) -> Iterator[str]:
    districts = profiles(result)
    is_own = districts["own_share"] >= LEAST_OWN_SHARE
    if len(counts := districts["pattern"].value_counts()):
        kinds = [f"{pattern} in {count:,}" for pattern, count in counts.items()]
        of_all = counted(int(counts.sum()), "district")
        if len(counts) > 1:
            yield f"Of {of_all}, the commonest street pattern is {listed(kinds)}."
        else:
            yield f"The commonest street pattern is {counts.index[0]} in every district."
    has_windows = districts["windows"] > 0
    if small := districts["district"][has_windows & ~is_own].tolist():
        yield (
            f"The figures of {counted(len(small), 'small district')} rest mostly on the streets "
            f"round {'it' if len(small) == 1 else 'them'}: {listed(small)}."
        )
    if empty := districts["district"][~has_windows].tolist():
        yield f"No streets of {result.record.subject} lie in or next to {listed(empty)}."


def _wide(result: Result, schema: Schema, column: str, values: str) -> pd.DataFrame:
    """A long table of districts, as a row for each in their order."""
    table = schema.of(result)
    if schema is DISTRICT_PATTERNS and (PATTERN_SHARES.of(result)["basis"] != SHAPES).all():
        table.loc[table["pattern"] == CURVILINEAR, values] = np.nan  # format 2 has 0 for unknown
    wide = table.pivot(index="district", columns=column, values=values)
    return wide.reindex(index=table["district"].unique(), columns=table[column].unique())


def explorer(result: Result) -> PairExplorer:
    """With the districts' profiles, so that a pair shows no other figures for them."""
    return PairExplorer(
        patterns=_wide(result, DISTRICT_PATTERNS, "pattern", "share"),
        medians=_wide(result, DISTRICT_PROPERTIES, "property", "value"),
    )


def _whole_city(result: Result) -> str:
    return f"All of {result.record.subject}"


def charts(result: Result) -> tuple[Shares, Matrix]:
    """The mix and the percentiles of the districts that have streets or, of many, the first."""
    measured = profiles(result).query("windows > 0")
    shown = measured.head(_MOST_CHARTED)
    is_small = shown["own_share"] < LEAST_OWN_SHARE
    names = shown["district"].where(~is_small, shown["district"] + " *").tolist()
    remark = " * rests mostly on the streets round it." * bool(is_small.any())
    if len(shown) < len(measured):
        remark += f" These {len(shown)} depart most from the city. The tables have all."

    def rows(schema: Schema, column: str, values: str) -> pd.DataFrame:
        return _wide(result, schema, column, values).loc[shown["district"]].set_axis(names)

    of_city = _wide(result, DISTRICT_PATTERNS, "pattern", "city_share").head(1)
    mixes = [of_city.set_axis([_whole_city(result)]), rows(DISTRICT_PATTERNS, "pattern", "share")]
    percentiles = rows(DISTRICT_PROPERTIES, "property", "percentile")
    is_straight = mixes[0][CURVILINEAR].isna().all()
    on_curves = " The source shows no curves, so curvilinear streets count as others." * bool(
        is_straight
    )
    return (
        Shares(
            "The share of each district's ground, by street pattern",
            pd.concat(mixes),
            PATTERN_KEYS,
            "Patterns are read here in many discs of a tile's area, so their shares differ from "
            f"those of whole tiles. Ground without a tile is not counted.{on_curves}{remark}",
        ),
        Matrix(
            "Each district's percentile among the places of its city",
            percentiles.rename(columns=lambda name: capitalised(PROPERTIES[name].title)),
            _PERCENTILES,
            "90 under dead ends means a larger share of them than in 90% of the city's places. "
            f"Large districts lie nearer 50. These figures describe, and are no test.{remark}",
        ),
    )


def overview(result: Result) -> Table:
    """A row for each district: its main pattern, what sets it apart, and what that rests on."""
    districts = profiles(result)
    columns = [
        _DISTRICT,
        Column("pattern", "Main street pattern"),
        Column("share", "Its share of the ground", "{:.0%}"),
        Column("furthest", "Furthest from the city"),
        Column("percentile", "Its percentile", "{:.0f}"),
        Column("departure", "Departure", "{:.0f}"),
        Column("junctions", "Junctions"),
        Column("tiles", "Tiles"),
        Column("own_share", "Share of the streets measured that are its own", "{:.0%}"),
    ]
    return Table(
        "The districts, by their departure from the city",
        districts.assign(furthest=_in_short(districts)),
        columns,
    )


def own_streets(result: Result) -> Table:
    """Each district's measures, from the streets inside it alone."""
    return Table(
        "Each district's own streets",
        DISTRICTS.of(result).dropna(subset="dead_ends"),
        [_DISTRICT, *measure_columns(DISTRICT_MEASURES)],
        "These are over all its junctions, however small it is. Its profile is of its middling "
        "place, which also sees the streets round it.",
    )


def tables(result: Result) -> list[Block]:
    """Every district's figures, with the city's above them."""

    def with_city(schema: Schema, column: str, values: str) -> pd.DataFrame:
        of_city = _wide(result, schema, column, f"city_{values}").head(1)
        rows = [of_city.set_axis([_whole_city(result)]), _wide(result, schema, column, values)]
        return pd.concat(rows).reset_index(names="district")

    return [
        overview(result),
        Table(
            "Each district's middling place in plain figures",
            with_city(DISTRICT_PROPERTIES, "property", "value"),
            [_DISTRICT, *measure_columns(PROPERTIES)],
            "Each is the median over the district's places.",
        ),
        Table(
            "Each district's street patterns",
            with_city(DISTRICT_PATTERNS, "pattern", "share"),
            [_DISTRICT, *(Column(name, capitalised(name), "{:.0%}") for name in PATTERNS)],
        ),
    ]
