"""Each district's profile against its city, in sentences, charts and tables."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.patterns.rules import FRINGE, PATTERNS
from streetdiff.report.blocks import Block
from streetdiff.report.charts import Matrix, Shares
from streetdiff.report.colours import DIVERGING, Scale
from streetdiff.report.pattern_blocks import PATTERN_KEYS
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import capitalised, counted, listed
from streetdiff.results.result import Result
from streetdiff.results.schema import RATES, Schema
from streetdiff.studies.within import DISTRICT_PATTERNS, DISTRICT_PROPERTIES, DISTRICTS

LEAST_OWN_SHARE = 0.5  # under it, a district's figures say more of its surroundings than of it
_STANDS_OUT = 40  # percentiles from the median
_MOST_NAMED, _MOST_CHARTED = 3, 40
_DISTRICT = Column("district", "District")
_PERCENTILES = Scale([0, 10, 30, 70, 90, 100], ("Low for the city", "High"), "{:.0f}", DIVERGING)


def against_city(row: Any, of_city: str) -> str:
    """A row's `property`, with its `value` and its `city_value`."""
    shown = PROPERTIES[row.property]
    decimals = int(shown.show(row.value) == shown.show(row.city_value))
    value, usual = (shown.show(figure, decimals) for figure in (row.value, row.city_value))
    return f"{shown.title}: {value}{shown.unit}, against {usual} in the city's middling {of_city}"


def in_short(rows: pd.DataFrame) -> list[str]:
    """As `against_city`, for a table's cells."""

    def text(row: Any) -> str:
        shown = PROPERTIES[row.property]
        return f"{shown.title} {shown.show(row.value)} (city {shown.show(row.city_value)})"

    return ["" if pd.isna(row.value) else text(row) for row in rows.itertuples()]


def _profiles(result: Result) -> pd.DataFrame:
    """The districts, with their main pattern's `share` and the property furthest from the city."""
    properties = DISTRICT_PROPERTIES.of(result).dropna(subset="percentile")
    properties = properties.assign(gap=(properties["percentile"] - 50).abs())
    furthest = properties.loc[properties.groupby("district")["gap"].idxmax()]
    districts = DISTRICTS.of(result).merge(furthest, "left", "district")
    return districts.merge(DISTRICT_PATTERNS.of(result), "left", ["district", "pattern"])


def findings(result: Result) -> Iterator[str]:
    districts = _profiles(result)
    is_own = districts["own_share"] >= LEAST_OWN_SHARE
    if len(counts := districts["pattern"].value_counts()):
        kinds = [f"{pattern} in {count:,}" for pattern, count in counts.items()]
        of_all = counted(int(counts.sum()), "district")
        yield f"Of {of_all}, the commonest street pattern is {listed(kinds)}."
    stands_out = is_own & (districts["gap"] >= _STANDS_OUT) & (districts["pattern"] != FRINGE)
    for row in districts[stands_out].nlargest(_MOST_NAMED, "gap").itertuples():
        side = "higher" if row.percentile > 50 else "lower"
        yield (
            f"{row.district} departs most from the city in {against_city(row, 'place')}. "
            f"That is {side} than in {int(50 + row.gap)}% of the city's places."
        )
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
    wide = table.pivot(index="district", columns=column, values=values)
    return wide.reindex(index=table["district"].unique(), columns=table[column].unique())


def _whole_city(result: Result) -> str:
    return f"All of {result.record.subject}"


def charts(result: Result) -> tuple[Shares, Matrix]:
    """The mix and the percentiles of the districts that have streets or, of many, the largest."""
    measured = DISTRICTS.of(result).query("windows > 0")
    shown = measured.nlargest(_MOST_CHARTED, "junctions").sort_index()
    is_small = shown["own_share"] < LEAST_OWN_SHARE
    names = shown["district"].where(~is_small, shown["district"] + " *").tolist()
    remark = " * rests mostly on the streets round it." * bool(is_small.any())
    if len(shown) < len(measured):
        remark += f" These are the {len(shown)} with the most junctions. The tables have all."

    def rows(schema: Schema, column: str, values: str) -> pd.DataFrame:
        return _wide(result, schema, column, values).loc[shown["district"]].set_axis(names)

    of_city = _wide(result, DISTRICT_PATTERNS, "pattern", "city_share").head(1)
    mixes = [of_city.set_axis([_whole_city(result)]), rows(DISTRICT_PATTERNS, "pattern", "share")]
    percentiles = rows(DISTRICT_PROPERTIES, "property", "percentile")
    of_pairs = " A pair's shares are of whole tiles, and differ a little." * (RATES.is_in(result))
    return (
        Shares(
            "The share of each district's ground, by street pattern",
            pd.concat(mixes),
            PATTERN_KEYS,
            f"Ground without a tile is not counted.{of_pairs}{remark}",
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
    districts = _profiles(result)
    columns = [
        _DISTRICT,
        Column("pattern", "Main street pattern"),
        Column("share", "Its share of the ground", "{:.0%}"),
        Column("furthest", "Furthest from the city"),
        Column("percentile", "Percentile", "{:.0f}"),
        Column("junctions", "Junctions"),
        Column("tiles", "Tiles"),
        Column("own_share", "Share of the streets measured that are its own", "{:.0%}"),
    ]
    return Table("The districts", districts.assign(furthest=in_short(districts)), columns)


def tables(result: Result) -> list[Block]:
    """Every district's figures, with the city's above them."""

    def with_city(schema: Schema, column: str, values: str) -> pd.DataFrame:
        of_city = _wide(result, schema, column, f"city_{values}").head(1)
        rows = [of_city.set_axis([_whole_city(result)]), _wide(result, schema, column, values)]
        return pd.concat(rows).reset_index(names="district")

    return [
        overview(result),
        Table(
            "Each district's streets in plain figures",
            with_city(DISTRICT_PROPERTIES, "property", "value"),
            [_DISTRICT]
            + [
                Column(name, capitalised(shown.title), shown.show)
                for name, shown in PROPERTIES.items()
            ],
            "Each is the median over the district's places.",
        ),
        Table(
            "Each district's street patterns",
            with_city(DISTRICT_PATTERNS, "pattern", "share"),
            [_DISTRICT, *(Column(name, capitalised(name), "{:.0%}") for name in PATTERNS)],
        ),
    ]
