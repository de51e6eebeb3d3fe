"""The tables of rates and distances, and of models against each other."""

import pandas as pd

from streetdiff.report.pairs import with_yardsticks
from streetdiff.report.wording import DISTANCE, MISSING, intervals, number
from streetdiff.results.result import Result

MOST_ROWS = 500
_EXTREMES = 20
_SCALE = "0.5 cannot be told apart, 1 always can"


def rates_table(result: Result) -> dict[str, pd.DataFrame]:
    """The main model's pairs and, where that leaves something unsaid, every model's rates."""
    if "distance" not in result.rates:
        return models_table(result)
    rates = result.rates[result.rates["model"] == result.main_model]
    rates = rates.sort_values("distance", kind="stable")
    title = (
        f"Non-isomorphism rates ({result.main_model}): {_SCALE}. Intervals are 95%"
        if result.models
        else "Distances, with 95% intervals: 0 is no difference"
    )
    if len(rates) > MOST_ROWS:
        title = f"The lowest and highest distances, of {len(rates):,} pairs in rates.csv"
        rates = _both_ends(rates.dropna(subset="distance"))
    table = rates[["city_a", "city_b"]].assign(**figure_columns(rates))
    if len(result.models) > 1 or (result.models and not _is_balanced(result)):
        return {title: table} | models_table(result)
    if result.models:
        table["yardsticks"] = _yardsticks(rates)
    return {title: table.assign(note=rates["note"])}


def figure_columns(rates: pd.DataFrame) -> dict[str, pd.Series]:
    """The rate and the distance, each with its interval, and the ranks that a row may have."""
    low, high = (rates[end].astype("string") for end in ("rank_low", "rank_high"))
    return {
        "rate": intervals(rates, "rate", "low", "high"),
        "distance": intervals(rates, "distance", "distance_low", "distance_high", DISTANCE),
        "rank": low.where(low == high, low + " to " + high).fillna(MISSING),
    }


def models_table(result: Result) -> dict[str, pd.DataFrame]:
    rates, title = result.rates, f"Non-isomorphism rates by model: {_SCALE}"
    if len(rates) > MOST_ROWS:
        title = f"The lowest and highest rates, of {len(rates):,} in rates.csv"
        rates = rates[rates["model"] == result.main_model].dropna(subset="rate")
        rates = _both_ends(rates.sort_values("rate"))
    table = rates[["city_a", "city_b", "model"]].assign(
        rate=intervals(rates, "rate", "low", "high"),
        yardsticks=_yardsticks(with_yardsticks(result, rates)),
    )
    if not _is_balanced(result):
        table = table.assign(
            majority=rates["majority_baseline"], balanced=rates["balanced_accuracy"]
        )
    return {title: table.assign(note=rates["note"])}


def _is_balanced(result: Result) -> bool:
    return result.record.settings.evaluation.balanced


def _both_ends(rates: pd.DataFrame) -> pd.DataFrame:
    rows = range(len(rates))
    return rates.iloc[sorted({*rows[:_EXTREMES], *rows[-_EXTREMES:]})]


def _yardsticks(rates: pd.DataFrame) -> pd.Series:
    both = rates[["yardstick_a", "yardstick_b"]]
    text = both["yardstick_a"].map(number) + ", " + both["yardstick_b"].map(number)
    return text.where(both.notna().any(axis=1), MISSING)


def agreement_table(result: Result) -> dict[str, pd.DataFrame]:
    """Empty unless several models rated enough pairs."""
    table = result.tables.get("agreement", pd.DataFrame())
    return {"Rank agreement between models, over pairs": table.head(MOST_ROWS)}
