"""What tests against indicators and groups add to any report. Without them it adds nothing."""

from collections.abc import Iterator

import pandas as pd

from streetdiff.report.parts.exhibits import (
    Exhibit,
)
from streetdiff.report.parts.tables import MOST_ROWS
from streetdiff.report.wording import (
    listed,
)
from streetdiff.results.result import Result

_TITLES = {
    "indicator_tests": "Rates against differences in indicators (Mantel test, Holm's correction)",
    "group_tests": "Mean rates within and between groups (Mantel test, Holm's correction)",
    "group_means": "Mean rates by group",
    "unmatched": "Names that did not match, and were left out of the tests",
}


def findings(result: Result) -> Iterator[str]:
    for name, column, claim in (
        ("indicator_tests", "indicator", "Places that differ more in their streets differ more in"),
        ("group_tests", "column", "Rates are lower within groups than between them, by"),
    ):
        if name in result.tables and len(tested := result.tables[name].dropna(subset="p")):
            clear = tested[column][tested["p_corrected"] <= 0.05].tolist()
            yield (
                f"{claim} {listed(clear)} (corrected p at most 0.05). That shows no cause."
                if clear
                else (
                    "No relation was found between the rates and "
                    f"{listed(tested[column].tolist())}. With few places, one may be missed."
                )
            )


def tables(result: Result) -> dict[str, pd.DataFrame]:
    return {
        title: result.tables[name].head(MOST_ROWS)
        for name, title in _TITLES.items()
        if name in result.tables
    }


def exhibits(result: Result) -> Iterator[Exhibit]:
    if "indicator_tests" in result.tables and len(result.tables["indicator_tests"].dropna()):
        yield Exhibit("indicators", "answer", "Each dot is a pair of places.", "indicator_tests")
    if "group_means" in result.tables and len(result.tables["group_means"]):
        yield Exhibit("groups", "answer", "Mean rates within and between groups.", "groups")
