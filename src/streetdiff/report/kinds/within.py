"""The report of `within`: one city's districts against the city, and against each other."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from streetdiff.report.kinds.kind import Kind
from streetdiff.report.parts import pair_findings
from streetdiff.report.parts.exhibits import (
    Exhibit,
    classic_exhibits,
    matrix_exhibits,
    pair_exhibits,
)
from streetdiff.report.parts.tables import MOST_ROWS, agreement_table, rates_table
from streetdiff.report.wording import MISSING, counted, listed, number
from streetdiff.results.result import Result
from streetdiff.tiles.patterns import FRINGE
from streetdiff.tiles.properties import PROPERTIES

LEAST_OWN_SHARE = 0.5  # under it, a district's figures say more of its surroundings than of it
_STANDS_OUT = 40  # percentiles from the median
_MOST_NAMED = 3


def title(result: Result) -> str:
    return f"The districts of {result.record.subject}"


def has_rates(result: Result) -> bool:
    """Small districts have profiles, but too few tiles for rates."""
    return "rates" in result.tables


def has_profiles(result: Result) -> bool:
    """False for a result of format 1."""
    return "districts" in result.tables


def findings(result: Result) -> Iterator[str]:
    if has_profiles(result):
        yield from _unusual_places(result)
        yield from _profiles(result)
    if has_rates(result):
        yield from pair_findings.of_matrix(result)


def _against_city(row: Any) -> str:
    shown = PROPERTIES[row.property]
    value, of_city = shown.show(row.value), shown.show(row.city_value)
    return f"{shown.title}: {value}{shown.unit} there, and {of_city} in the city's middling place"


def _unusual_places(result: Result) -> Iterator[str]:
    for top in result.tables["unusual_places"].head(1).itertuples():
        district = "" if pd.isna(top.district) else f", in {top.district}"
        yield (
            f"The place least like the rest of {result.record.subject} lies at {top.lat:.3f},"
            f"{top.lon:.3f} ({top.place}){district}. Its pattern is {top.pattern}, and its "
            f"plainest difference is in {_against_city(top)}. Every city has such a place, and "
            "unusual is not bad."
        )


def _furthest_properties(result: Result) -> pd.DataFrame:
    """The districts, each with the property whose percentile is furthest from 50."""
    properties = result.tables["district_properties"].dropna(subset="percentile")
    properties = properties.assign(gap=(properties["percentile"] - 50).abs())
    furthest = properties.loc[properties.groupby("district")["gap"].idxmax()]
    return result.tables["districts"].merge(furthest, how="left", on="district")


def _profiles(result: Result) -> Iterator[str]:
    districts = _furthest_properties(result)
    is_own = districts["own_share"] >= LEAST_OWN_SHARE
    stands_out = is_own & (districts["gap"] >= _STANDS_OUT) & (districts["pattern"] != FRINGE)
    for row in districts[stands_out].nlargest(_MOST_NAMED, "gap").itertuples():
        side = "above" if row.percentile > 50 else "below"
        yield (
            f"{row.district} is furthest from the city in {_against_city(row)}. "
            f"That is {side} {int(50 + row.gap)}% of the city's places."
        )
    has_windows = districts["windows"] > 0
    if small := districts["district"][has_windows & ~is_own].tolist():
        yield (
            f"The figures of {counted(len(small), 'district')} rest mostly on the streets round "
            f"{'it' if len(small) == 1 else 'them'}: {listed(small)}."
        )
    if empty := districts["district"][~has_windows].tolist():
        yield f"No streets of {result.record.subject} lie in or next to {listed(empty)}."
    if not len(result.tables["unusual_places"]):
        yield f"{result.record.subject} has too few tiles with a pattern to name an unusual place."


def tables(result: Result) -> dict[str, pd.DataFrame]:
    found = {}
    if has_profiles(result):
        found["Each district against its city"] = _district_table(result)
        found["The most unusual places, without fringe"] = _places_table(result)
    return found | rates_table(result) | agreement_table(result) if has_rates(result) else found


def _shown(rows: pd.DataFrame) -> list[str]:
    def text(row: Any) -> str:
        shown = PROPERTIES[row.property]
        return f"{shown.title} {shown.show(row.value)} (city {shown.show(row.city_value)})"

    return [MISSING if pd.isna(row.value) else text(row) for row in rows.itertuples()]


def _district_table(result: Result) -> pd.DataFrame:
    districts = _furthest_properties(result).head(MOST_ROWS)
    shares = districts.merge(result.tables["district_patterns"], "left", ["district", "pattern"])
    share = shares["share"].map(lambda value: number(value, " {:.0%}"))
    return pd.DataFrame(
        {
            "district": districts["district"],
            "main pattern": (districts["pattern"] + share).fillna(MISSING),
            "furthest from the city": _shown(districts),
            "percentile": districts["percentile"].map(lambda value: number(value, "{:.0f}")),
            "junctions": districts["junctions"],
            "rests on its own streets": districts["own_share"].map(lambda v: number(v, "{:.0%}")),
        }
    )


def _places_table(result: Result) -> pd.DataFrame:
    places = result.tables["unusual_places"].fillna({"district": MISSING})
    columns = ["rank", "place", "district", "lat", "lon", "pattern"]
    return places[columns].assign(**{"plainest difference": _shown(places)})


def exhibits(result: Result) -> Iterator[Exhibit]:
    caption = "How unusual each tile is for its own city. " + (
        "Numbers mark the most unusual places. Grey is fringe, with too few streets for a pattern."
        if has_profiles(result)
        else "Sparse tiles tend to stand out."
    )
    yield Exhibit("unusual", "answer", caption, "unusual_map")
    if has_profiles(result):
        caption = "Each district's percentile among the city's places: 50 is the city's median."
        yield Exhibit("district-profiles", "answer", caption, "district_profiles")
    if has_rates(result):
        yield from matrix_exhibits(result)
        yield from pair_exhibits(result)
    yield from classic_exhibits(result)


KIND = Kind(title, findings, tables, exhibits, is_trained=has_rates)
