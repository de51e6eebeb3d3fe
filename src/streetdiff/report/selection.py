"""Which cities and pairs a report shows, when it cannot show them all."""

import pandas as pd

from streetdiff.report.kinds import kind_of
from streetdiff.report.parts.rates import asked_pairs, main_rates
from streetdiff.results.result import Result

MOST_CITIES = 30
_EXTREME_PAIRS = 5


def page_pairs(result: Result) -> list[tuple[str, str]]:
    """Those asked for, and then all others or, in a large study, the extremes."""
    if not result.models or not kind_of(result).has_pairs(result):
        return []
    rates = main_rates(result)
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
