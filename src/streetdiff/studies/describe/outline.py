"""The report of `describe`: street patterns and classic indicators, and no rates."""

from collections.abc import Iterator

import pandas as pd

from streetdiff.report import pattern_findings
from streetdiff.report.exhibits import WORLD, Exhibit, classic_exhibits
from streetdiff.report.outline import Kind, never
from streetdiff.report.wording import (
    INDICATORS,
    as_text,
    counted,
    streets_of,
)
from streetdiff.results.result import Result
from streetdiff.studies.describe.indicators import NAMES
from streetdiff.studies.describe.page import lead, page

_MOST_COLUMNS = 8


def title(result: Result) -> str:
    return streets_of(result.labels)


def findings(result: Result) -> Iterator[str]:
    yield from pattern_findings.of_mixes(result)
    yield from pattern_findings.limits(result, result.labels)
    yield (
        f"{counted(int(result.cities['tiles'].sum()), 'tile')} and "
        f"{result.cities['street_km'].sum():,.0f} km of streets were measured."
    )


def tables(result: Result) -> dict[str, pd.DataFrame]:
    """A column for each city or, of many cities, a row. Named as on the page, where known."""
    names = {"tiles": "Tiles", "streets": "Streets"} | NAMES
    table = as_text(result.cities[["city", *names]].dropna(axis=1, how="all"))
    title = "Classic indicators"
    percentiles = result.tables.get("percentiles", pd.DataFrame({"percentile": []}))
    if percentiles["percentile"].notna().any():
        title += ", and in brackets their percentiles among the atlas's built-up areas"
        by_city = percentiles.pivot(index="city", columns="measure", values="percentile")
        for name in by_city.columns.intersection(list(INDICATORS)).intersection(table.columns):
            shown = table["city"].map(by_city[name]).map(" ({:.0f})".format, na_action="ignore")
            table[name] += shown.astype("str").fillna("")
    table = table.rename(columns=names)
    if len(table) <= _MOST_COLUMNS:
        table = table.set_index("city").T.rename_axis(index=" ", columns=None).reset_index()
    return pattern_findings.mix_table(result) | {title: table}


def exhibits(result: Result) -> Iterator[Exhibit]:
    yield from pattern_findings.pattern_exhibits(result)
    yield Exhibit("cities", "files", "The tiles and their streets.", "city_maps")
    yield WORLD
    yield from classic_exhibits(result)


KIND = Kind(title, findings, tables, exhibits, is_trained=never, page=page, lead=lead)
