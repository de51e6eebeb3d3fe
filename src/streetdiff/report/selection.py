"""Which cities and pairs a report shows, when it cannot show them all."""

import pandas as pd

from streetdiff.results.result import Result

MOST_CITIES = 30
_EXTREME_PAIRS = 5


def first_rates(result: Result) -> pd.DataFrame:
    """The rates of the main model, from the most alike pair to the least."""
    rates = result.rates.dropna(subset="rate")
    return rates[rates["model"] == result.main_model].sort_values("rate", kind="stable")


def has_matrix(result: Result) -> bool:
    return "rates" in result.tables and result.record.command != "similar"


def asked_pairs(result: Result) -> list[tuple[str, str]]:
    return [(a, b) for a, b in result.record.pairs]


def page_pairs(result: Result) -> list[tuple[str, str]]:
    """Those asked for, and then all others or, in a large study, the extremes."""
    if "rates" not in result.tables:
        return []
    rates = first_rates(result)
    if len(result.labels) > MOST_CITIES:
        rates = pd.concat([rates.head(_EXTREME_PAIRS), rates.tail(_EXTREME_PAIRS)])
    return list(
        dict.fromkeys(
            [*asked_pairs(result)[::-1], *zip(rates["city_a"], rates["city_b"], strict=True)]
        )
    )


def shown_cities(result: Result, most: int) -> list[str]:
    """All cities or, of too many, those of the page's pairs first."""
    labels = result.labels
    if len(labels) <= most:
        return labels
    return list(
        dict.fromkeys([*(label for pair in page_pairs(result) for label in pair), *labels])
    )[:most]
