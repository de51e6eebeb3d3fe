"""The rates, pairs and cities that a report is about."""

import pandas as pd

from streetdiff.inference.likeness import on_common_ground
from streetdiff.notes import Note
from streetdiff.report.colours import GREY, SERIES, Key
from streetdiff.report.maps import ByCategory
from streetdiff.results.contrast import rates_by
from streetdiff.results.groupings import groups_in
from streetdiff.results.result import Result, with_tables
from streetdiff.results.schema import CITIES, RATES
from streetdiff.tiles.grid import FEW_TILES

_NOTES_ON_RATES = ("rate_misses_local_change", "districts_without_rates")

MOST_CITIES = 30
_EXTREME_PAIRS = 5


def measure_of(result: Result) -> str:
    """The headline figure of a pair."""
    return "rate" if result.models else "distance"


def has_distances(result: Result) -> bool:
    """Without them, pairs have no ranks, and no test allows for their number."""
    return bool(RATES.of(result)["distance"].notna().any())


def ordering_measure(result: Result) -> str:
    """The figure by which pairs are put in order."""
    return "distance" if has_distances(result) else "rate"


def is_ordered(result: Result, rates: pd.DataFrame) -> bool:
    """Whether these pairs have an order that was tested, and that is more than chance."""
    return len(rates) > 1 and has_distances(result) and bool(rates["differs"].any())


def in_order(result: Result, rates: pd.DataFrame) -> pd.DataFrame:
    """Some of a result's pairs, the most alike first."""
    return rates.sort_values(ordering_measure(result), kind="stable")


def main_rates(result: Result) -> pd.DataFrame:
    """The main model's pairs that were measured, the most alike first."""
    return in_order(result, rates_by(result).dropna(subset=measure_of(result)))


def models_with_rates(result: Result) -> list[str]:
    with_rates = set(RATES.of(result).dropna(subset="rate")["model"].unique())
    return [model for model in result.models if model in with_rates]


def first_model(result: Result) -> str:
    """That of the saved tests and rankings, whichever model the result is seen by."""
    return next(iter(models_with_rates(result)), "")


def seen_by(result: Result, model: str) -> Result:
    """The result with this as its main model. The mean rates of another are dropped."""
    if model == result.main_model:
        return result
    rates = result.rates.sort_values("model", key=lambda names: names != model, kind="stable")
    means = ["mean_rate", "mean_rate_low", "mean_rate_high"]
    cities = result.cities.drop(columns=means, errors="ignore")
    return with_tables(result, {RATES: rates, CITIES: cities})


def whole_range(figures: pd.Series, measure: str) -> list[float]:
    """What an axis of these must span, so that a small difference does not look large."""
    known = figures.dropna().tolist()
    return [min([0.5, *known]), 1] if measure == "rate" else [min([0, *known]), max([0, *known])]


def asked_pairs(result: Result) -> list[tuple[str, str]]:
    return [(a, b) for a, b in result.record.pairs]


def notes_on_rates(result: Result) -> list[Note]:
    """The saved notes that concern only the pairs, for a page whose answer is something else."""
    return [note for note in result.record.notes if note.code in _NOTES_ON_RATES]


def page_pairs(result: Result) -> list[tuple[str, str]]:
    """Those asked for, and then all others or, in a large study, the extremes."""
    if not RATES.is_in(result):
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
        [rates[~on_common_ground(rates)].head(1), rates.head(1), RATES.of(result).head(1)]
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


def small_places(result: Result) -> set[str]:
    """Those with so few tiles that their rates are less sure."""
    cities = CITIES.of(result)
    return set(cities["city"][cities["tiles"] < FEW_TILES]) if result.models else set()


def may_lead(rates: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Of pairs in order: those that may be the most alike, and the least, the likeliest first."""
    may_be_last = rates["rank_high"] == rates["rank_high"].max()
    return rates[rates["rank_low"] == 1], rates[may_be_last].iloc[::-1]


def may_be_distinctive(result: Result) -> pd.DataFrame:
    """The places that may lie furthest from the others. The likeliest is first."""
    cities = CITIES.of(result)
    contenders = cities[cities["distinctive_rank_low"] == 1]
    return contenders.sort_values("mean_distance", ascending=False, kind="stable")


def coloured_groups(result: Result, column: str) -> ByCategory:
    """Each place's group in a column of the user's. The largest have colours, and the rest grey."""
    names = groups_in(result, column)
    sizes = names.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    keys = list(map(Key, sizes.index, SERIES[:-1]))
    shown = names.where(names.isin([key.label for key in keys])).reindex(result.labels)
    rest = "Other, or none" if len(sizes) > len(keys) else "Not given"
    keys += [Key(rest, GREY)] * bool(shown.isna().any())
    return ByCategory(str(names.name), shown.fillna(rest), keys)
