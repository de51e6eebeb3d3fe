"""What `similar` found, in sentences."""

from collections.abc import Iterator

import pandas as pd

from streetdiff.inference.likeness import on_common_ground
from streetdiff.patterns.rules import PATTERNS
from streetdiff.report import pair_findings, pattern_blocks
from streetdiff.report.pairs import first_model, has_distances, main_rates
from streetdiff.report.places import in_city
from streetdiff.report.wording import WithRivals, distance_of, listed, with_interval
from streetdiff.results.contrast import rates_by
from streetdiff.results.result import Result
from streetdiff.studies.similar import NEIGHBOURHOODS, RANKING, sharing

NAMED_MATCHES = 3
_FAR = 90  # beyond this percentile of the entries' distances from their nearest, none is close
_MOST_RIVALS, _MOST_DISTRICTS = 3, 5  # that the findings name
_ALL = {2: "Both", 3: "All three", 4: "All four"}


def title(result: Result) -> str:
    return f"Cities with streets like those of {result.record.subject}"


def findings(result: Result) -> Iterator[str]:
    yield from list(_of_cities(result)) or ["No candidate could be measured."]
    yield from _neighbourhoods(result)
    yield from pair_findings.common_ground(main_rates(result))
    yield from pair_findings.shared_streets(result)


def is_of_atlas(result: Result) -> bool:
    """Whether the candidates are an atlas's entries, which have keys."""
    return bool(RANKING.of(result)["key"].notna().any())


def ranking_of(result: Result) -> pd.DataFrame:
    """Every candidate in order, with the rates and the ranks of the result's main model."""
    ranking = RANKING.of(result).assign(model=result.main_model)
    if not result.models or result.main_model == first_model(result):
        return ranking
    own = ranking[["city"]].merge(rates_by(result), "left", left_on="city", right_on="city_b")
    ranking = ranking.assign(**own[["rate", "low", "high", "rank_low", "rank_high"]])
    may_be_first = ranking["rank_low"].eq(1).fillna(ranking["tied_with_first"]).astype(bool)
    return ranking.assign(tied_with_first=may_be_first, near_yardstick=False)


def ranked(result: Result) -> pd.DataFrame:
    """The candidates in order, without those on the city's own ground."""
    ranking = ranking_of(result)
    return ranking[~on_common_ground(ranking)]


def named_matches(result: Result) -> list[str]:
    """Those that the answer names: the first few that may lead, and at most half of all."""
    ranking = ranked(result)
    count = min(NAMED_MATCHES, max(len(ranking) // 2, 1))
    first = ranking[ranking["city"].isin(main_rates(result)["city_b"])].head(count)
    return [*first["city"][:1], *first["city"][1:][first["tied_with_first"][1:]]]


def _of_cities(result: Result) -> Iterator[str]:
    ranking, subject, rates = ranked(result), result.record.subject, main_rates(result)
    measured = ranking[ranking["city"].isin(rates["city_b"])]
    if measured.empty:
        return
    ranking = ranking if is_of_atlas(result) else measured
    pair = rates[rates["city_b"] == measured["city"].iloc[0]].iloc[0]
    among = (
        f"the atlas's {len(ranking):,} places"
        if is_of_atlas(result)
        else f"the {len(ranking):,} candidates"
    )
    if len(ranking) == 1:
        yield pair_findings.verdict(result, pair)
    elif not has_distances(result):
        yield (
            f"Of {among}, {pair['city_b']} has the lowest rate with {subject}: "
            f"{with_interval(pair)}. {pair_findings.UNTESTED_ORDER}"
        )
    elif not rates["differs"][rates["city_b"].isin(measured["city"])].any():
        which = "first " * (len(ranking) > len(measured))
        yield (
            f"No difference was found between {subject} and any of the {which}{len(measured):,} "
            f"candidates, so their order means nothing. {pair_findings.NO_PROOF}"
        )
    else:
        yield _answer(result, ranking, among)
    yield from _in_common(result)
    if len(ranking) > 1 and has_distances(result):
        yield _closest(result, pair, is_picked=len(ranking) > len(measured))
        if near := measured["city"][measured["near_yardstick"]].tolist():
            yield (
                f"{listed(near)} {'are' if near[1:] else 'is'} about as like {subject} as its own "
                "halves are like each other."
            )


def _answer(result: Result, ranking: pd.DataFrame, among: str) -> str:
    subject, named = result.record.subject, named_matches(result)
    text = f"The streets of {subject} are most like those of {listed(named)}."
    percentile = ranking["nearest_percentile"].min()
    if percentile > _FAR and not RANKING.of(result)["near_yardstick"].any():
        text = (
            f"Nothing that was searched is close to {subject}: {int(percentile)}% of the atlas's "
            f"places have a nearer match. The nearest {'are' if named[1:] else 'is'} "
            f"{listed(named)}."
        )
    traits = sharing.shared_by(sharing.traits_among(result, [subject, *named]))
    if traits:
        text += f" {_ALL[len(named) + 1]} have {sharing.in_words(traits)}."
    if ranking["rank_high"].iloc[0] == 1:
        return f"{text} Among {among}, that lead is clear."
    contenders = ranking["city"][ranking["tied_with_first"]].tolist()
    rivals = [label for label in contenders if label not in named]
    if len(rivals) > _MOST_RIVALS:
        link = f"any of {len(contenders):,}"
        return WithRivals(
            f"{text} The ranking is uncertain: {link} of {among} may be the closest.", link
        )
    also = f": {listed(rivals, joint='or')} may be closer" if rivals else ""
    return f"{text} Among {among}, the order of the first is uncertain{also}."


def _in_common(result: Result) -> Iterator[str]:
    cities = [result.record.subject, *named_matches(result)]
    if (rows := sharing.traits_among(result, cities)).empty:
        return
    if not (traits := sharing.shared_by(rows)):
        yield (
            f"No one plain figure or pattern sets {listed(cities)} apart from the rest of the "
            "atlas. They are matched on all their measures together."
        )
        return
    has_pattern = any(trait.name in PATTERNS for trait in traits)
    yield " ".join(
        [
            f"Against the atlas's middling city, {_ALL[len(cities)].lower()} have "
            f"{listed([trait.in_figures for trait in traits])}.",
            *(pattern_blocks.limits(result, cities) if has_pattern else ()),
        ]
    )


def _closest(result: Result, pair: pd.Series, is_picked: bool) -> str:
    text = f"{pair['city_b']} comes first, at {distance_of(pair)}"
    text += ", which may read a little low for being the least of so many." if is_picked else "."
    if result.models:
        whose = f" by {result.main_model}" * (len(result.models) > 1)
        how = "The two can still be told apart" if pair["differs"] else "No difference was found"
        text += f" {how}, at a rate of {with_interval(pair)}{whose}."
    return text + pair_findings.among_pairs(pair)


def _neighbourhoods(result: Result) -> Iterator[str]:
    best = NEIGHBOURHOODS.of(result).query("rank == 1")
    for match in best.head(_MOST_DISTRICTS).itertuples():
        shared = sharing.in_words(sharing.of_district(result, match.district))
        yield (
            f"The closest neighbourhood to {match.district}: "
            f"{in_city(match.neighbourhood, match.city, match.country)}."
            + f" Both have {shared}."
            * bool(shared)
        )
    if len(best):
        more = f" The full report has all {len(best):,} districts." * (len(best) > _MOST_DISTRICTS)
        yield f"Other neighbourhoods may match as well: their order is not tested.{more}"
