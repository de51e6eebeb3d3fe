"""The rates and pairs that a report is about."""

import pandas as pd

from streetdiff.results.result import Result


def measure_of(result: Result) -> str:
    """The headline figure of a pair."""
    return "rate" if result.models else "distance"


def main_rates(result: Result) -> pd.DataFrame:
    """The main model's pairs, the most alike first: by distance or, in format 1, by rate."""
    rates = result.rates[result.rates["model"] == result.main_model]
    rates = rates.dropna(subset=measure_of(result))
    return rates.sort_values("distance" if "distance" in rates else "rate", kind="stable")


def with_yardsticks(result: Result, rates: pd.DataFrame) -> pd.DataFrame:
    """Rows of the rates with `yardstick_a` and `yardstick_b`, each by the row's own model."""
    if "yardstick_a" in rates:
        return rates
    yardstick = result.cities.set_index("city").reindex(columns=["yardstick"])["yardstick"]
    is_its_model = rates["model"] == result.record.yardstick_model  # format 1 kept only one's
    return rates.assign(
        yardstick_a=rates["city_a"].map(yardstick).where(is_its_model),
        yardstick_b=rates["city_b"].map(yardstick).where(is_its_model),
    )


def asked_pairs(result: Result) -> list[tuple[str, str]]:
    return [(a, b) for a, b in result.record.pairs]
