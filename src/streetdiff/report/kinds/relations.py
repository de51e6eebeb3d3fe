"""What tests against indicators and groups add to any report. Without them it adds nothing."""

from collections.abc import Iterator

import pandas as pd

from streetdiff.report.parts.exhibits import (
    Exhibit,
)
from streetdiff.report.parts.rates import measure_of
from streetdiff.report.parts.tables import MOST_ROWS
from streetdiff.report.wording import (
    form_of,
    intervals,
    listed,
)
from streetdiff.results.result import Result

_TITLES = {
    "indicator_tests": "The {}s against differences in indicators (Mantel test, Holm's correction)",
    "group_tests": "Mean {}s within and between groups (Mantel test, Holm's correction)",
    "group_means": "Mean {}s by group",
    "unmatched": "Names that did not match, and were left out of the tests",
}


def findings(result: Result) -> Iterator[str]:
    measure = measure_of(result)
    for name, column, claim in (
        ("indicator_tests", "indicator", "Places that differ more in their streets differ more in"),
        (
            "group_tests",
            "column",
            f"{measure.title()}s are lower within groups than between them, by",
        ),
    ):
        if name in result.tables and len(tested := result.tables[name].dropna(subset="p")):
            clear = tested[column][tested["p_corrected"] <= 0.05].tolist()
            yield (
                f"{claim} {listed(clear)} (corrected p at most 0.05). That shows no cause."
                if clear
                else (
                    f"No relation was found between the {measure}s and "
                    f"{listed(tested[column].tolist())}. With few places, one may be missed."
                )
            )


def tables(result: Result) -> dict[str, pd.DataFrame]:
    measure = measure_of(result)
    return {
        title.format(measure): _with_intervals(result.tables[name].head(MOST_ROWS), measure)
        for name, title in _TITLES.items()
        if name in result.tables
    }


def _with_intervals(table: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Each mean and its interval in one column. Format 1 has no intervals."""
    for mean, prefix in (("within", "within_"), ("between", "between_"), (f"mean_{measure}", "")):
        low, high = f"{prefix}low", f"{prefix}high"
        if low in table:
            text = intervals(table, mean, low, high, form_of(measure))
            table = table.drop(columns=[low, high]).assign(**{mean: text})
    return table


def exhibits(result: Result) -> Iterator[Exhibit]:
    if "indicator_tests" in result.tables and len(result.tables["indicator_tests"].dropna()):
        yield Exhibit("indicators", "answer", "Each dot is a pair of places.", "indicator_tests")
    if "group_means" in result.tables and len(result.tables["group_means"]):
        caption = f"Mean {measure_of(result)}s within and between groups."
        yield Exhibit("groups", "answer", caption, "groups")
