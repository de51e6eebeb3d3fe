"""The report of `similar`: one city against its candidates."""

from collections.abc import Iterator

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
from streetdiff.report.parts.rates import main_rates
from streetdiff.report.parts.tables import MOST_ROWS, agreement_table, rates_table
from streetdiff.report.wording import (
    counted,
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
    table = table[~on_common_ground(table) & table["rate"].notna()]
    if table.empty:
        return
    first, tied = table.iloc[0], table["city"][table["tied_with_first"]].tolist()[1:]
    standing = "among the most alike" if tied else "the most alike"
    ties = f" {listed(tied)} cannot be ordered against it." if tied else ""
    yield (
        f"To {subject}, {first.city} is {standing} of "
        f"{counted(len(table), 'candidate')}, at {with_interval(first)}.{ties}"
    )
    if near := table["city"][table["near_yardstick"]].tolist():
        yield f"Near the yardstick, and so about as alike as its own two halves: {listed(near)}."


def tables(result: Result) -> dict[str, pd.DataFrame]:
    # With one model, the ranking already shows every rate.
    found = rates_table(result) if len(result.models) > 1 else {}
    found["Candidates, most alike first"] = result.tables["ranking"].head(MOST_ROWS)
    if "neighbourhoods" in result.tables:
        closest = result.tables["neighbourhoods"]
        heading = "Closest neighbourhoods, by descriptor distance (not a rate)"
        found[heading] = closest[closest["rank"] <= _NEIGHBOURHOODS].head(MOST_ROWS)
    return found | agreement_table(result)


def exhibits(result: Result) -> Iterator[Exhibit]:
    yield Exhibit("ranking", "answer", "The candidates' rates, with 95% intervals.", "ranking")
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
