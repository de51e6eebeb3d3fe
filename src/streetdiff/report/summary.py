"""The tables that answer a command, for the terminal, the page and notebooks."""

import pandas as pd

from streetdiff.report.wording import INDICATORS, as_text, number
from streetdiff.results.result import Result

_MOST_ROWS = 500
_EXTREMES = 20
_TITLES = {
    "ranking": "Candidates, most alike first",
    "neighbourhoods": "Closest neighbourhoods, by descriptor distance (not a rate)",
    "experiment": "Mean rate over the pairs, by setting",
    "agreement": "Rank agreement between models, over pairs",
    "indicator_tests": "Rates against differences in indicators (Mantel test, Holm's correction)",
    "group_tests": "Mean rates within and between groups (Mantel test, Holm's correction)",
    "group_means": "Mean rates by group",
    "unmatched": "Names that did not match, and were left out of the tests",
}


def summary_tables(result: Result) -> dict[str, pd.DataFrame]:
    """Cells as text, by title."""
    found = {}
    if "change" in result.tables:
        found["The tiles that changed most"] = _most_changed(result.tables["change"])
    if "rates" in result.tables and (result.record.command != "similar" or len(result.models) > 1):
        found |= _rates(result)
    if result.record.command == "describe":
        found["Classic indicators"] = _indicators(result.cities)
    for name, title in _TITLES.items():
        table = result.tables.get(name, pd.DataFrame())
        table = table[table["rank"] <= 3] if name == "neighbourhoods" and len(table) else table
        found[title] = table.head(_MOST_ROWS)
    shown = {title: as_text(_without_empty_columns(table)) for title, table in found.items()}
    return {title: table for title, table in shown.items() if len(table)}


def _without_empty_columns(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, ~(table.isna() | (table == "")).all()]


def _rates(result: Result) -> dict[str, pd.DataFrame]:
    rates, title = result.rates, "Non-isomorphism rates: 0.5 cannot be told apart, 1 always can"
    if len(rates) > _MOST_ROWS:
        first = rates[rates["model"] == result.main_model].sort_values("rate")
        rates = first.iloc[
            sorted({*range(len(first))[:_EXTREMES], *range(len(first))[-_EXTREMES:]})
        ]
        title = f"The most and least alike pairs, of {len(result.rates):,} rates in rates.csv"
    yardstick = result.cities.set_index("city")["yardstick"].map(number)
    table = rates[["city_a", "city_b", "model", "rate"]].assign(
        interval=rates["low"].map(number) + " to " + rates["high"].map(number),
        tiles=rates["tiles_a"].astype(str) + ", " + rates["tiles_b"].astype(str),
        yardsticks=rates["city_a"].map(yardstick) + ", " + rates["city_b"].map(yardstick),
    )
    if not result.record.settings.evaluation.balanced:
        table = table.assign(
            majority=rates["majority_baseline"], balanced=rates["balanced_accuracy"]
        )
    return {title: table.assign(note=rates["note"])}


def _most_changed(change: pd.DataFrame) -> pd.DataFrame:
    moved = change["added_m"] + change["removed_m"]
    most = change.loc[moved[moved > 0].nlargest(10).index]
    centres = {"lat": (most["south"] + most["north"]) / 2, "lon": (most["west"] + most["east"]) / 2}
    return most.assign(**centres)[
        ["tile", "lat", "lon", "present", "distance", "added_m", "removed_m"]
    ]


def _indicators(cities: pd.DataFrame) -> pd.DataFrame:
    table = as_text(cities[["city", "tiles", "junctions", "streets", *INDICATORS]])
    if len(table) > 8:
        return table
    across = table.set_index("city").T.rename_axis(index=" ", columns=None)
    return across.reset_index()
