"""What the tests say about pairs, in plain words. Each claim rests on a column of the result."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from typing import Any

import pandas as pd

from streetdiff.inference.explain import contrast_in_words
from streetdiff.inference.likeness import on_common_ground
from streetdiff.inference.sides import MOST_COMMON_GROUND
from streetdiff.report import pattern_blocks
from streetdiff.report.pairs import (
    has_distances,
    is_ordered,
    main_rates,
    may_be_distinctive,
    may_lead,
    measure_of,
    models_with_rates,
    small_places,
)
from streetdiff.report.wording import (
    DISTANCE,
    WithRivals,
    counted,
    distance_of,
    figure_of,
    listed,
    number,
    spanning,
    with_interval,
)
from streetdiff.results.contrast import rates_by
from streetdiff.results.result import Result
from streetdiff.results.schema import AGREEMENT, CITIES, RATES
from streetdiff.tiles.grid import FEW_TILES

LEAST_EVIDENCE = 0.6
NO_PROOF = "That does not prove likeness."
UNTESTED_ORDER = "This result holds no test of their order. Run the study again for one."
_COMMON_GROUND = (
    "{a} and {b} have {common} of the smaller one's ground in common. They have {figure}, which "
    "sets that ground against itself, and is no measure of likeness between places."
)
_NAMING, _CHANCE = "a program names the right place at", ", where a coin toss gives 0.50"
_MOST_OVERLAPS = 5
_NEARLY_ALL = 0.75  # of the pairs
_MOST_PAIRS, _MOST_RIVALS = 3, 2  # that a sentence names
_MOST_NAMED, _MOST_IN_GROUP = 4, 10  # places


def of_matrix(result: Result) -> Iterator[str]:
    """The findings where every city was set against every other."""
    rates = main_rates(result)
    apart = rates[~on_common_ground(rates)]
    yield from which_differ(result, apart)
    if len(apart) == 1 and apart["differs"].all():
        yield from filter(None, [reason(result, apart.iloc[0]).strip()])
    if is_ordered(result, apart):
        yield from extremes(result, apart, partial(reason, result))
        yield from most_distinctive(result, "place")
        yield from groups(result)
    yield from common_ground(rates)
    yield from shared_streets(result)


def which_differ(result: Result, rates: pd.DataFrame, where: str = "") -> Iterator[str]:
    """Which of these pairs can be told apart, and how often. `where` follows the word "pairs"."""
    if len(rates) == 1:
        yield account_of(result, rates.iloc[0]) + _whose(result)
    elif len(rates) and not has_distances(result):
        yield _span(rates) + _whose(result)
    elif len(rates):
        yield _count_of(result, rates, f"{len(rates):,} pairs{where}")


def _whose(result: Result) -> str:
    return f" The rates are by {result.main_model}." if len(result.models) > 1 else ""


def verdict(result: Result, pair: pd.Series) -> str:
    """On the only pair of a study."""
    why = reason(result, pair) if pair["differs"] else ""
    return account_of(result, pair) + _whose(result) + why


def account_of(result: Result, pair: pd.Series) -> str:
    """Whether a pair can be told apart, and its rate or distance."""
    is_small = not small_places(result).isdisjoint([pair["city_a"], pair["city_b"]])
    wording = _verdict_wording(result, pair["differs"], pair["distance_low"] > 0, is_small)
    return _filled(wording, pair)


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
        is_small: bool,
        has_distance: bool,
        has_rank: bool,
    ) -> str:
        if not is_measured:
            return "This pair could not be measured."
        text = (
            _COMMON_GROUND if is_common else _verdict_wording(result, differs, is_apart, is_small)
        )
        if len(result.models) > 1:
            text += f" That rate is by {model}."
        if has_distance and result.models:
            text += " Their distance is {distance}."
        if has_rank and is_ranked:
            text += " Among {ranked} pairs they may rank {rank}, where 1 is the most alike."
        return text

    cases = pd.MultiIndex.from_arrays(
        [
            rates[measure_of(result)].notna(),
            rates["common_ground"] > MOST_COMMON_GROUND,
            rates["differs"].eq(True),
            rates["distance_low"] > 0,
            rates[["city_a", "city_b"]].isin(small_places(result)).any(axis=1),
            rates["distance"].notna(),
            rates["rank_low"].notna(),
        ]
    )
    numbers, distinct = cases.factorize()
    return [wording(*case) for case in distinct], numbers.tolist()


def _verdict_wording(
    result: Result, differs: bool, has_distance_above_0: bool, is_small: bool
) -> str:
    figures = "they have {figure}."
    if _has_plain_rates(result):
        figures = f"shown one tile, {_NAMING} {{figure}}{_CHANCE}."
    elif result.models:
        figures += " Always naming the larger would give {baseline}."
    if is_small:
        figures += (
            f" With under {FEW_TILES} tiles on one side, that is less sure, and may read low."
        )
    if differs:
        return "{a} and {b} can be told apart by their streets: " + figures
    text = "No difference was found between {a} and {b}: " + f"{figures} {NO_PROOF}"
    if result.models and has_distance_above_0:
        text += " Their distance is above 0, which points to a difference that the model misses."
    return text


def _has_plain_rates(result: Result) -> bool:
    """Whether chance gives a rate of a half."""
    return bool(result.models) and result.record.settings.evaluation.balanced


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


def _count_of(result: Result, rates: pd.DataFrame, pairs: str) -> str:
    apart, others = rates[rates["differs"]], rates[~rates["differs"]]
    if apart.empty:
        return f"No difference was found in any of the {pairs}. {NO_PROOF}{_whose(result)}"
    share = f"{len(apart):,} of the" if len(others) else "All"
    text = f"{share} {pairs} can be told apart by their streets."
    if result.models:
        span = " to ".join(dict.fromkeys(map(number, [apart["rate"].min(), apart["rate"].max()])))
        whose = f" by {result.main_model}" * (len(result.models) > 1)
        chance = _CHANCE * _has_plain_rates(result)
        which = " of those" * bool(len(others))
        text += f" Shown one tile{which}, {_NAMING} a rate of {span}{whose}{chance}."
    if others.empty:
        return text
    rest = f"between {_pairs(others)}" if len(others) <= _MOST_PAIRS else "in the others"
    return f"{text} No difference was found {rest}."


def extremes(
    result: Result, rates: pd.DataFrame, why: Callable[[pd.Series], str] = lambda pair: ""
) -> Iterator[str]:
    """The most and the least alike of some pairs in order. `why` explains a pair's difference."""
    closest, furthest = may_lead(rates)
    if min(len(closest), len(furthest)) > _NEARLY_ALL * len(rates):
        link = "any pair" if len(closest) == len(furthest) == len(rates) else "most pairs"
        text = (
            f"{_named(closest.iloc[0])} look the most alike, and {_named(furthest.iloc[0])} the "
            f"least. That is uncertain: {link} may come first, or last."
        )
        yield WithRivals(text, link)
        return
    by_rate = rates.sort_values("rate", kind="stable")
    yield _extreme(result, closest, by_rate.iloc[0], ("most", "closer", "lowest"))
    leader = furthest.iloc[0]
    cause = why(leader) if leader["differs"] else ""
    yield _extreme(result, furthest, by_rate.iloc[-1], ("least", "further apart", "highest"), cause)


def _extreme(
    result: Result,
    contenders: pd.DataFrame,
    by_rate: pd.Series,
    words: tuple[str, str, str],
    cause: str = "",
) -> str:
    """Of the pairs that may hold an end of the order, and the one that holds it by its rate."""
    pair, rivals = contenders.iloc[0], contenders.iloc[1:]
    standing, beyond, end = words
    figure = f"at {distance_of(pair)}"
    link = f"{len(rivals):,} other pairs" * (len(rivals) > _MOST_RIVALS)
    if pair["rank_low"] == pair["rank_high"]:
        text = f"{_named(pair)} are clearly the {standing} alike, {figure}."
    else:
        others = link or _pairs(rivals, ", or ") or "another pair"
        text = f"{_named(pair)} look the {standing} alike, {figure}, but {others} may be {beyond}."
    if result.models and number(by_rate["rate"]) != number(pair["rate"]):
        text += (
            f" Their rate is {pair['rate']:.2f}, and the {end} is {by_rate['rate']:.2f}, for "
            f"{_named(by_rate)}."
        )
    return WithRivals(text + (cause or among_pairs(pair)), link)


def among_pairs(pair: pd.Series) -> str:
    """A sentence, after a space, that places a pair's distance in the atlas. Empty if it cannot.

    A distance that may be 0 is too rough for that.
    """
    percentile = pair["distance_percentile"]
    if pd.isna(percentile) or not pair["distance_low"] > 0:
        return ""
    side, share = ("smaller", 100 - percentile) if percentile < 50 else ("larger", percentile)
    return f" Their distance is {side} than that of {int(share)}% of the atlas's pairs."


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


def _named(pair: Any) -> str:
    return f"{pair.city_a} and {pair.city_b}"


def _pairs(rates: pd.DataFrame, between: str = "; or between ") -> str:
    return between.join(map(_named, rates.itertuples()))


def reason(result: Result, pair: pd.Series) -> str:
    """Sentences, after a space, on how a pair differs. Empty if nothing is shown to."""
    lead = pattern_blocks.of_pair(result, pair["city_a"], pair["city_b"])
    if measure_of(result) != "rate":  # the evidence is held out as the scores were
        return lead
    best = result.explain(pair["city_a"], pair["city_b"]).iloc[0]
    if best["evidence"] < LEAST_EVIDENCE:
        return lead
    measure = result.record.properties[best["property"]]
    plainest = contrast_in_words(
        measure, best[["median_a", "median_b"]], pair[["city_a", "city_b"]]
    )
    return f"{lead} Their plainest difference is in {plainest}."


def most_distinctive(
    result: Result, noun: str, why: Callable[[str], str] = lambda label: ""
) -> Iterator[str]:
    """The place with the highest mean distance from the others. `why` explains a place."""
    if (contenders := may_be_distinctive(result)).empty:
        return
    first, rivals = contenders.iloc[0], contenders["city"].iloc[1:].tolist()
    ends = first[["mean_distance", "mean_distance_low", "mean_distance_high"]].tolist()
    figure = f"at a mean distance of {spanning(ends, DISTANCE)} from the others"
    if first["distinctive_rank_high"] == 1:
        text = f"{first['city']} is clearly the most distinctive {noun}, {figure}."
        yield text + why(first["city"])
        return
    link = f"{len(rivals):,} others" * (len(rivals) > _MOST_NAMED)
    link = "any of the others" if len(contenders) == len(result.labels) else link
    others = link or listed(rivals or ["another"], joint="or")
    text = f"{first['city']} looks the most distinctive {noun}, {figure}"
    yield WithRivals(f"{text}, but {others} may be more so.{why(first['city'])}", link)


def groups(result: Result) -> Iterator[str]:
    members = CITIES.of(result).groupby("street_group")["city"].agg(list)
    if len(members):
        named = " ".join(
            f"({at}) {listed(labels, _MOST_IN_GROUP)}." for at, labels in members.items()
        )
        yield f"They fall into {len(members)} groups, which survive resampling: {named}"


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
