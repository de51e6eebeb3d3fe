"""The report of `similar`: one city against its candidates."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from streetdiff.analysis.likeness import on_common_ground
from streetdiff.report.kinds.kind import Kind
from streetdiff.report.parts import pair_findings
from streetdiff.report.parts.exhibits import (
    WORLD,
    Exhibit,
    classic_exhibits,
    pair_exhibits,
)
from streetdiff.report.parts.rates import main_rates, measure_of
from streetdiff.report.parts.tables import MOST_ROWS, agreement_table, figure_columns, models_table
from streetdiff.report.wording import (
    counted,
    figure_of,
    intervals,
    listed,
    with_interval,
)
from streetdiff.results.result import Result

_NEIGHBOURHOODS = 3  # shown for each district


def title(result: Result) -> str:
    return f"Cities with streets like those of {result.record.subject}"


def findings(result: Result) -> Iterator[str]:
    yield from _ranking(result)
    yield from pair_findings.common_ground(main_rates(result))
    yield from pair_findings.which_model(result)


def _ranking(result: Result) -> Iterator[str]:
    table, subject = result.tables["ranking"], result.record.subject
    table = table[~on_common_ground(table) & table[measure_of(result)].notna()]
    if table.empty:
        return
    first, rates = table.iloc[0], main_rates(result)
    among = f"Of {counted(len(table), 'candidate')}"
    if len(table) == 1:
        yield pair_findings.verdict(result, rates[rates["city_b"] == first.city].iloc[0])
    elif "rank_low" not in table:
        yield (
            f"{among}, {first.city} has the lowest rate with {subject}: {with_interval(first)}. "
            + pair_findings.UNTESTED_ORDER
        )
    elif not rates["differs"][rates["city_b"].isin(table["city"])].any():
        yield (
            f"No difference was found between {subject} and any of the {len(table):,} candidates, "
            f"so their order means nothing. {pair_findings.NO_PROOF}"
        )
    elif first["rank_high"] == 1:
        yield f"{among}, {first.city} is the most like {subject}, with {figure_of(first)}."
    else:
        contenders = table["city"][table["tied_with_first"]].tolist() or [first.city]
        yield (
            f"{among}, no one is shown to be the most like {subject}. It may be "
            f"{listed(contenders, joint='or')}. {first.city} has the lowest distance, with "
            f"{figure_of(first)}."
        )
    # In format 1, "near" meant only that an interval was wide enough.
    if "rank_low" in table and (near := table["city"][table["near_yardstick"]].tolist()):
        yield (
            f"Near the yardstick, and so about as like {subject} as its own halves are like each "
            f"other: {listed(near)}."
        )


def _candidates(ranking: pd.DataFrame) -> pd.DataFrame:
    if "distance" not in ranking:
        rates = intervals(ranking, "rate", "low", "high")
        return ranking[["city"]].assign(rate=rates, tiles=ranking["tiles"])
    figures = figure_columns(ranking)
    return (
        ranking[["city", "country"]]
        .fillna("")
        .assign(
            **{name: figures[name] for name in ("rank", "distance", "rate")},
            tiles=ranking["tiles"],
            near=np.where(ranking["near_yardstick"], "yes", ""),
        )
    )


def tables(result: Result) -> dict[str, pd.DataFrame]:
    ranking = result.tables["ranking"]
    order = "distance" if "distance" in ranking else "rate"
    found = {f"Candidates by {order}, with 95% intervals": _candidates(ranking.head(MOST_ROWS))}
    if len(result.models) > 1:
        found |= models_table(result)
    if "neighbourhoods" in result.tables:
        closest = result.tables["neighbourhoods"]
        heading = "Closest neighbourhoods, by descriptor distance (not a rate)"
        found[heading] = closest[closest["rank"] <= _NEIGHBOURHOODS].head(MOST_ROWS)
    return found | agreement_table(result)


def exhibits(result: Result) -> Iterator[Exhibit]:
    yield Exhibit("ranking", "answer", "The candidates in order, with 95% intervals.", "ranking")
    yield Exhibit(
        "closest-tiles",
        "answer",
        "Top row: tiles of the city. Below each: its three closest elsewhere, at one "
        "scale. closest_tiles.csv has every tile.",
        "closest_tiles",
    )
    yield from pair_exhibits(result)
    yield WORLD
    yield from classic_exhibits(result)


KIND = Kind(title, findings, tables, exhibits)
