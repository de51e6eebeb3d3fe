"""What `similar` found, in sentences."""

from collections.abc import Iterator

import pandas as pd

from streetdiff.inference.likeness import on_common_ground
from streetdiff.report import pair_findings
from streetdiff.report.pairs import has_distances, main_rates
from streetdiff.report.wording import (
    counted,
    figure_of,
    listed,
    with_interval,
)
from streetdiff.results.result import Result
from streetdiff.studies.similar import NEIGHBOURHOODS, RANKING

_FAR = 90  # beyond this percentile of the entries' distances from their nearest, none is close
_MOST_NAMED = 8
_MOST_DISTRICTS = 5  # in the findings


def title(result: Result) -> str:
    return f"Cities with streets like those of {result.record.subject}"


def findings(result: Result) -> Iterator[str]:
    if is_of_atlas(result):
        yield from _nothing_close(result)
    yield from _ranking(result)
    yield from _neighbourhoods(result)
    yield from pair_findings.common_ground(main_rates(result))
    yield from pair_findings.shared_streets(result)
    yield from pair_findings.which_model(result)


def lead(result: Result) -> str:
    """Without figures, where that claims no more than the first finding, or else that finding."""
    ranking, subject, rates = ranked(result), result.record.subject, main_rates(result)
    is_tested = has_distances(result) and len(ranking) > 1
    is_far = is_of_atlas(result) and any(_nothing_close(result))
    if not is_tested or is_far or not rates["differs"][~on_common_ground(rates)].any():
        return next(findings(result), "No candidate could be measured.")
    first = ranking.iloc[0]
    among = f"Of {len(ranking):,} {'places in the atlas' if is_of_atlas(result) else 'candidates'}"
    if first["rank_high"] == 1:
        return f"{among}, the streets of {first.city} are the most like those of {subject}."
    rivals = int(ranking["tied_with_first"].iloc[1:].sum())
    return (
        f"{among}, the streets of {first.city} come closest to those of {subject}, but its lead "
        f"over {counted(rivals, 'other') if rivals else 'the next'} is too small to be sure of."
    )


def is_of_atlas(result: Result) -> bool:
    """Whether the candidates are an atlas's entries, which have keys."""
    return bool(RANKING.of(result)["key"].notna().any())


def ranked(result: Result) -> pd.DataFrame:
    """The candidates in order, without those on the city's own ground."""
    ranking = RANKING.of(result)
    return ranking[~on_common_ground(ranking)]


def _nothing_close(result: Result) -> Iterator[str]:
    ranking = RANKING.of(result)
    ranking = ranking[~on_common_ground(ranking)]
    percentile = ranking["nearest_percentile"].min()
    if percentile > _FAR and not ranking["near_yardstick"].any():
        yield (
            f"Nothing that was searched is close to {result.record.subject}: {int(percentile)}% "
            "of the atlas's entries have a nearer match than its nearest."
        )


def _neighbourhoods(result: Result) -> Iterator[str]:
    table = NEIGHBOURHOODS.of(result)
    if len(table):
        best = table[table["rank"] == 1]
        matches = (
            "for " + best["district"] + ", " + best["neighbourhood"] + " (" + best["city"] + ")"
        )
        more = "; and others in the table" if len(best) > _MOST_DISTRICTS else ""
        yield (
            "The closest neighbourhoods found, which no test puts before the next: "
            f"{'; '.join(matches.head(_MOST_DISTRICTS))}{more}."
        )


def _ranking(result: Result) -> Iterator[str]:
    ranking, subject = RANKING.of(result), result.record.subject
    ranking, rates = ranking[~on_common_ground(ranking)], main_rates(result)
    table = ranking[ranking["city"].isin(rates["city_b"])]
    if table.empty:
        return
    ranking = ranking if is_of_atlas(result) else table
    first = table.iloc[0]
    context = pair_findings.among_pairs(rates[rates["city_b"] == first.city].iloc[0])
    is_picked = len(ranking) > len(table)
    among = f"Of {len(ranking):,} {'entries of the atlas' if is_of_atlas(result) else 'candidates'}"
    if len(ranking) == 1:
        yield pair_findings.verdict(result, rates[rates["city_b"] == first.city].iloc[0])
    elif not has_distances(result):
        yield (
            f"{among}, {first.city} has the lowest rate with {subject}: {with_interval(first)}. "
            + pair_findings.UNTESTED_ORDER
        )
    elif not rates["differs"][rates["city_b"].isin(table["city"])].any():
        yield (
            f"No difference was found between {subject} and any of the "
            f"{'first ' * is_picked}{len(table):,} candidates, so their order means nothing. "
            f"{pair_findings.NO_PROOF}"
        )
    elif first["rank_high"] == 1:
        yield f"{among}, {first.city} is the most like {subject}, with {figure_of(first)}.{context}"
    else:
        contenders = ranking["city"][ranking["tied_with_first"]].tolist() or [first.city]
        which = (
            f"It may be {_listed(contenders, 'or')}"
            if len(contenders) <= _MOST_NAMED
            else f"Any of {len(contenders):,} may be"
        )
        yield (
            f"{among}, none is shown to be the most like {subject}. {which}. "
            f"{first.city} has the lowest distance, with {figure_of(first)}.{context}"
        )
    if is_picked:
        yield (
            f"The first {len(table)} were picked for their low distances, so their figures may "
            f"read a little low. Their ranks allow for all {len(ranking):,}."
        )
    # Where the order was not tested, "near" means only that an interval was wide enough.
    if has_distances(result) and (near := table["city"][table["near_yardstick"]].tolist()):
        yield (
            f"Near the yardstick, and so about as like {subject} as its own halves are like each "
            f"other: {_listed(near, 'and')}."
        )


def _listed(labels: list[str], joint: str) -> str:
    """The label of a part of a city has a comma of its own."""
    if any("," in label for label in labels):
        return f"; {joint} ".join(labels)
    return listed(labels, joint=joint)
