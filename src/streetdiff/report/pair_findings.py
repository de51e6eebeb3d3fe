"""What the tests say about pairs, in plain words. Each claim rests on a column of the result."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import pandas as pd

from streetdiff.inference.likeness import on_common_ground
from streetdiff.inference.sides import MOST_COMMON_GROUND
from streetdiff.report import pattern_blocks
from streetdiff.report.pairs import has_distances, main_rates, measure_of, models_with_rates
from streetdiff.report.wording import (
    counted,
    figure_of,
    form_of,
    listed,
    number,
    spanning,
    with_interval,
)
from streetdiff.results.contrast import rates_by
from streetdiff.results.result import Result
from streetdiff.results.schema import AGREEMENT, CITIES, RATES

LEAST_EVIDENCE = 0.6
NO_PROOF = "That does not prove likeness."
UNTESTED_ORDER = "This result holds no test of their order. Run the study again for one."
_COMMON_GROUND = (
    "{a} and {b} have {common} of the smaller one's ground in common. They have {figure}, which "
    "sets that ground against itself, and is no measure of likeness between places."
)
_MOST_OVERLAPS = 5
_MOST_PAIRS = 4


def of_matrix(result: Result, noun: str = "place") -> Iterator[str]:
    """The findings where every city was set against every other."""
    rates = main_rates(result)
    apart = rates[~on_common_ground(rates)]
    if len(apart) == 1:
        yield verdict(result, apart.iloc[0])
    elif len(apart) and not has_distances(result):
        yield _span(apart)
    elif len(apart):
        yield _which_differ(apart)
        if apart["differs"].any():
            yield from _extremes(result, apart)
            yield from of_cities(result, noun)
    yield from common_ground(rates)
    yield from shared_streets(result)
    yield from which_model(result)


def verdict(result: Result, pair: pd.Series) -> str:
    """On the only pair of a study."""
    why = among_pairs(pair) + _reason(result, pair) if pair["differs"] else ""
    return account_of(result, pair) + why


def account_of(result: Result, pair: pd.Series) -> str:
    """Whether a pair can be told apart, and its rate or distance."""
    return _filled(_verdict_wording(result, pair["differs"], pair["distance_low"] > 0), pair)


def wordings_of(
    result: Result, model: str, rates: pd.DataFrame, is_ranked: bool
) -> tuple[list[str], list[int]]:
    """For the page's script, which fills in the figures: some wordings, and each row's number.

    A study may have half a million pairs, so their sentences cannot all be written out.
    """

    def wording(
        is_measured: bool,
        is_common: bool,
        differs: bool,
        is_apart: bool,
        has_distance: bool,
        has_rank: bool,
    ) -> str:
        if not is_measured:
            return "This pair could not be measured."
        text = _COMMON_GROUND if is_common else _verdict_wording(result, differs, is_apart)
        if len(result.models) > 1:
            text += f" That rate is by {model}."
        if has_distance and result.models:
            text += " Their distance is {distance}."
        if has_rank and is_ranked:
            text += " Their rank among {ranked} pairs is {rank}, where 1 is the most alike."
        return text

    cases = pd.MultiIndex.from_arrays(
        [
            rates[measure_of(result)].notna(),
            rates["common_ground"] > MOST_COMMON_GROUND,
            rates["differs"].eq(True),
            rates["distance_low"] > 0,
            rates["distance"].notna(),
            rates["rank_low"].notna(),
        ]
    )
    numbers, distinct = cases.factorize()
    return [wording(*case) for case in distinct], numbers.tolist()


def _verdict_wording(result: Result, differs: bool, has_distance_above_0: bool) -> str:
    figures = "they have {figure}."
    if result.models and not result.record.settings.evaluation.balanced:
        figures += " Always naming the larger would give {baseline}."
    if differs:
        return "{a} and {b} can be told apart: " + figures
    text = "No difference was found between {a} and {b}: " + f"{figures} {NO_PROOF}"
    if result.models and has_distance_above_0:
        text += " Their distance is above 0, which points to a difference that the model misses."
    return text


def _filled(wording: str, pair: Any) -> str:
    """As `sentences` in explorer.js fills it."""
    return wording.format(
        a=pair.city_a,
        b=pair.city_b,
        figure=figure_of(pair),
        baseline=number(pair.majority_baseline),
        common=f"{pair.common_ground:.0%}",
    )


def _span(rates: pd.DataFrame) -> str:
    low, high = rates.iloc[0], rates.iloc[-1]
    return (
        f"The {len(rates):,} rates run from {with_interval(low)}, for {_named(low)}, to "
        f"{with_interval(high)}, for {_named(high)}. {UNTESTED_ORDER}"
    )


def _which_differ(rates: pd.DataFrame) -> str:
    others = rates[~rates["differs"]]
    if others.empty:
        return f"All {len(rates):,} pairs can be told apart."
    if len(others) == len(rates):
        return f"No difference was found in any of the {len(rates):,} pairs. {NO_PROOF}"
    rest = f"between {_pairs(others)}" if len(others) <= _MOST_PAIRS else "in the others"
    return (
        f"{len(rates) - len(others):,} of the {len(rates):,} pairs can be told apart. "
        f"No difference was found {rest}."
    )


def _extremes(result: Result, rates: pd.DataFrame) -> Iterator[str]:
    last = rates["rank_high"].max()
    may_be_first, may_be_last = rates["rank_low"] == 1, rates["rank_high"] == last
    if (may_be_first & may_be_last).all():
        yield "No pair was found to differ more than another."
        return
    yield _extreme(rates[may_be_first], "most alike", "lowest")
    furthest = rates[may_be_last].iloc[::-1]
    reason = _reason(result, furthest.iloc[0]) if furthest["differs"].iloc[0] else ""
    yield _extreme(furthest, "least alike", "highest") + reason


def _extreme(contenders: pd.DataFrame, standing: str, end: str) -> str:
    """Of the pairs that may hold an end of the order, the likeliest first."""
    pair = contenders.iloc[0]
    if pair["rank_low"] == pair["rank_high"]:
        return f"{_named(pair)} are the {standing}, with {figure_of(pair)}.{among_pairs(pair)}"
    which = (
        f"It may be {_pairs(contenders, '; or ')}"
        if len(contenders) <= _MOST_PAIRS
        else f"Any of {len(contenders):,} may be"
    )
    return (
        f"No single pair is shown to be the {standing}. {which}. Of these, {_named(pair)} have "
        f"the {end} distance, with {figure_of(pair)}.{among_pairs(pair)}"
    )


def among_pairs(pair: pd.Series) -> str:
    """A sentence, after a space, that places a pair's distance in the atlas. Empty if it cannot."""
    percentile = pair["distance_percentile"]
    if pd.isna(percentile):
        return ""
    side, share = ("lower", 100 - percentile) if percentile < 50 else ("higher", percentile)
    return f" The pair's distance is {side} than that of {int(share)}% of the atlas's pairs."


def common_ground(rates: pd.DataFrame) -> Iterator[str]:
    common = rates[on_common_ground(rates)]
    for row in common.head(_MOST_OVERLAPS).itertuples():
        yield _filled(_COMMON_GROUND, row)
    if len(common) > _MOST_OVERLAPS:
        yield f"So do {counted(len(common) - _MOST_OVERLAPS, 'more pair')}."


def shared_streets(result: Result) -> Iterator[str]:
    """On the pairs that have no rate because one side holds a copy of the other's streets."""
    rates = rates_by(result)
    shared = rates[rates["shares_streets"]]
    for row in shared.head(_MOST_OVERLAPS).itertuples():
        yield (
            f"{_named(row)} share streets, so they have no rate. The model named the wrong one "
            "clearly more often than chance would, as it does when one is a copy of the other."
        )
    if len(shared) > _MOST_OVERLAPS:
        yield f"So do {counted(len(shared) - _MOST_OVERLAPS, 'more pair')}."


def which_model(result: Result) -> Iterator[str]:
    if len(result.models) > 1:
        yield f"These rates are those of {result.main_model}. The other models' are in a table."


def _named(pair: Any) -> str:
    return f"{pair.city_a} and {pair.city_b}"


def _pairs(rates: pd.DataFrame, between: str = "; or between ") -> str:
    return between.join(map(_named, rates.itertuples()))


def _reason(result: Result, pair: pd.Series) -> str:
    lead = pattern_blocks.of_pair(result, pair["city_a"], pair["city_b"])
    if measure_of(result) != "rate":  # the evidence is held out as the scores were
        return lead
    best = result.explain(pair["city_a"], pair["city_b"]).iloc[0]
    is_plain = best["evidence"] >= LEAST_EVIDENCE
    return f"{lead} Their plainest difference is in {best['text']}." if is_plain else lead


def of_cities(result: Result, noun: str) -> Iterator[str]:
    cities = CITIES.of(result)
    if cities["distinctive_rank_low"].isna().all():
        return
    measure = "rate" if cities["mean_rate"].notna().any() else "distance"
    yield _most_distinctive(cities, measure, noun)
    groups = cities.groupby("street_group")["city"].agg(list)
    if len(groups):
        members = "; ".join(
            f"({number}) {listed(labels, len(labels))}" for number, labels in groups.items()
        )
        yield f"{len(groups)} groups survive resampling the blocks: {members}."


def _most_distinctive(cities: pd.DataFrame, measure: str, noun: str) -> str:
    contenders = cities[cities["distinctive_rank_low"] == 1]
    contenders = contenders.sort_values("mean_distance", ascending=False, kind="stable")
    first = contenders.iloc[0]
    if first["distinctive_rank_high"] == 1:
        mean = first[[f"mean_{measure}{part}" for part in ("", "_low", "_high")]].tolist()
        return (
            f"The most distinctive is {first['city']}, with a mean {measure} of "
            f"{spanning(mean, form_of(measure))} against the others."
        )
    finding = f"No single {noun} is shown to be the most distinctive."
    if len(contenders) == len(cities):
        return finding
    return f"{finding} It may be {listed(contenders['city'].tolist(), joint='or')}."


def agreement_sentences(result: Result) -> list[str]:
    """Whether the models agree: on which pairs differ, and on their order."""
    models = models_with_rates(result)
    if len(models) < 2:
        return []
    rates = RATES.of(result).dropna(subset="rate")
    rates = rates.assign(differs=rates["differs"].astype(float))
    verdicts = rates.pivot(index=["city_a", "city_b"], columns="model", values="differs").dropna()
    same = int((verdicts.nunique(axis=1) == 1).sum())
    who = f"The {'two' if len(models) == 2 else len(models)} models"
    if len(verdicts) < 2:
        how = "agree" if same else "do not agree"
        return [f"{who} {how} on whether the places can be told apart."] * len(verdicts)
    share = "all" if same == len(verdicts) else f"{same:,} of"
    text = f"{who} agree on whether a pair can be told apart for {share} {len(verdicts):,} pairs."
    table = AGREEMENT.of(result)
    correlations = table["spearman"].dropna()
    if len(correlations) == len(list(combinations(models, 2))):
        least = correlations.min()
        how = (
            "much the same" if least >= 0.8 else "partly the same" if least >= 0.4 else "different"
        )
        text += (
            f" Their rates put the pairs in {how} order{'s' * (how == 'different')}, with a "
            f"correlation of {'at least ' * (len(correlations) > 1)}{least:.2f}."
        )
        if len(verdicts) < 10:
            text += " Over so few pairs, that figure is rough."
    return [text]
