"""The tables of rates, and of models against each other."""

import pandas as pd

from streetdiff.report.wording import number
from streetdiff.results.result import Result

MOST_ROWS = 500
_EXTREMES = 20


def rates_table(result: Result) -> dict[str, pd.DataFrame]:
    rates, title = result.rates, "Non-isomorphism rates: 0.5 cannot be told apart, 1 always can"
    if len(rates) > MOST_ROWS:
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


def agreement_table(result: Result) -> dict[str, pd.DataFrame]:
    """Empty unless several models rated enough pairs."""
    table = result.tables.get("agreement", pd.DataFrame())
    return {"Rank agreement between models, over pairs": table.head(MOST_ROWS)}
