"""Which cities and pairs a report shows, when it cannot show them all."""

import pandas as pd

from streetdiff.inference.likeness import on_common_ground
from streetdiff.report.pairs import asked_pairs, main_rates
from streetdiff.results.result import Result

MOST_CITIES = 30
_EXTREME_PAIRS = 5


def page_pairs(result: Result) -> list[tuple[str, str]]:
    """Those asked for, and then all others or, in a large study, the extremes."""
    if "rates" not in result.tables:
        return []
    rates = main_rates(result)
    if len(result.labels) > MOST_CITIES:
        rates = pd.concat([rates.head(_EXTREME_PAIRS), rates.tail(_EXTREME_PAIRS)])
    return list(
        dict.fromkeys(
            [*asked_pairs(result)[::-1], *zip(rates["city_a"], rates["city_b"], strict=True)]
        )
    )


def first_pair(result: Result) -> tuple[str, str]:
    """The one that was asked for last, or else the first in order of likeness."""
    if asked := asked_pairs(result):
        return asked[-1]
    rates = main_rates(result)
    first = pd.concat(
        [rates[~on_common_ground(rates)].head(1), rates.head(1), result.rates.head(1)]
    )
    return first["city_a"].iloc[0], first["city_b"].iloc[0]


def shown_cities(result: Result, most: int) -> list[str]:
    """All cities or, of too many, those of the page's pairs first."""
    labels = result.labels
    if len(labels) <= most:
        return labels
    return list(
        dict.fromkeys([*(label for pair in page_pairs(result) for label in pair), *labels])
    )[:most]


def lacks_drawing(result: Result, label: str) -> bool:
    """Whether a city is an entry of an atlas whose streets the result does not hold."""
    facts = result.record.sources[label]
    return bool(facts.described_as and not facts.network_file)
