"""The rates and pairs that a report is about."""

import pandas as pd

from streetdiff.results.result import Result


def main_rates(result: Result) -> pd.DataFrame:
    """The rates of the main model, from the most alike pair to the least."""
    rates = result.rates.dropna(subset="rate")
    return rates[rates["model"] == result.main_model].sort_values("rate", kind="stable")


def asked_pairs(result: Result) -> list[tuple[str, str]]:
    return [(a, b) for a, b in result.record.pairs]
