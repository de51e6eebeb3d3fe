"""The report of `fit`: proposed layouts in their place."""

from collections.abc import Iterator

import pandas as pd

from streetdiff.report.exhibits import Exhibit
from streetdiff.report.outline import Kind, never
from streetdiff.report.wording import MISSING, capitalised, counted, listed
from streetdiff.results.result import Result
from streetdiff.studies.fit.findings import (
    CONNECTIONS,
    NOT_BAD,
    TITLES,
    details,
    lead,
    percentile_text,
    shown,
    standing,
    state,
)
from streetdiff.studies.fit.page import methods, page


def title(result: Result) -> str:
    plans = result.tables["fit"]["plan"].tolist()
    named = listed(plans) if len(plans) <= 3 else f"{len(plans)} plans"
    return f"How {named} would fit in {result.record.subject}"


def findings(result: Result) -> Iterator[str]:
    plans = result.tables["fit"]
    for plan in plans.itertuples():
        yield from standing(result, plan)
        if len(plans) == 1:  # several are set side by side in tables
            yield from details(result, plan)
    yield (
        f"{NOT_BAD}. These figures say how far a layout is from what is there, and not whether "
        "either is good to live in."
    )


def tables(result: Result) -> dict[str, pd.DataFrame]:
    matches = result.tables["plan_matches"].drop(columns="among").fillna({"country": ""})
    return {
        "The plans": _side_by_side(result.tables["fit"]),
        "Properties, with the middling place round each plan in brackets": _properties(result),
        "Connections, before and after": _before_and_after(result),
        "The most similar existing places": matches.rename(columns=str.capitalize).rename(
            columns={"Lat": "lat", "Lon": "lon"}
        ),
    }


def _side_by_side(fit: pd.DataFrame) -> pd.DataFrame:
    def percentiles(name: str) -> list[str]:
        rows = zip(fit[f"percentile_{name}"], fit[f"places_{name}"], strict=True)
        return [f"{percentile_text(value)} ({counted(count, 'place')})" for value, count in rows]

    rows = {
        "Percentile in the surroundings": percentiles("surroundings"),
        "Percentile in the city": percentiles("city"),
        "Pattern": fit["pattern"],
        "Pattern of the surroundings": fit["pattern_surroundings"].fillna(MISSING),
        "Grain": fit["grain"],
        "Grain of the surroundings": fit["grain_surroundings"].fillna(MISSING),
        "Site": fit["area_ha"].map("{:,.0f} ha".format),
        "Streets": fit["street_km"].map("{:,.1f} km".format),
        "Streets replaced": fit["replaced_km"].map("{:,.1f} km".format),
        "Joins to existing streets": fit["joins"].map("{:,}".format),
    }
    return _by_plan({name: list(cells) for name, cells in rows.items()}, fit)


def _properties(result: Result) -> pd.DataFrame:
    rows: dict[str, list[str]] = {capitalised(title): [] for title in TITLES.values()}
    for row in result.tables["plan_properties"].itertuples():
        cell = f"{shown(row.property, row.value)} ({shown(row.property, row.surroundings)})"
        rows[capitalised(TITLES[row.property])].append(cell)
    return _by_plan(rows, result.tables["fit"])


def _before_and_after(result: Result) -> pd.DataFrame:
    rows: dict[str, list[str]] = {}
    for row in result.tables["plan_connections"].itertuples():
        cell = f"{state(row.measure, row.before)} to {state(row.measure, row.after)}"
        rows.setdefault(CONNECTIONS[row.measure][0], []).append(cell)
    return _by_plan(rows, result.tables["fit"])


def _by_plan(rows: dict[str, list[str]], fit: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        [[name, *cells] for name, cells in rows.items()], columns=[" ", *fit["plan"]]
    )


def exhibits(result: Result) -> Iterator[Exhibit]:
    caption = "Each plan in its surroundings, and its closest matches, at one scale."
    yield Exhibit("plans", "files", caption, "plan_map")


KIND = Kind(title, findings, tables, exhibits, page, is_trained=never, lead=lead, methods=methods)
