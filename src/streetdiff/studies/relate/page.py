"""What tests against indicators and groups add to any report. Without them it adds nothing."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from streetdiff.report.blocks import Block, Row, Section, Text
from streetdiff.report.charts import Axis, Plot, Range, Ranges, Series
from streetdiff.report.colours import BLUE, ORANGE, Key
from streetdiff.report.exhibits import Exhibit
from streetdiff.report.pairs import main_rates, measure_of, whole_range
from streetdiff.report.rate_tables import MOST_ROWS
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import form_of, intervals, listed
from streetdiff.results.result import Result

_TITLES = {
    "indicator_tests": "The {}s against differences in indicators (Mantel test, Holm's correction)",
    "group_tests": "Mean {}s within and between groups (Mantel test, Holm's correction)",
    "group_means": "Mean {}s by group",
    "unmatched": "Names that did not match, and were left out of the tests",
}
_MOST_PLOTS, _MOST_GROUPINGS, _MOST_NAMED = 4, 4, 12
_TEST_COLUMNS = [
    Column("places", "Places tested"),
    Column("correlation", "Correlation"),
    Column("p", "p-value", "{:.2g}"),
    Column("p_corrected", "Corrected p-value", "{:.2g}"),
    Column("note", "Note"),
]


def findings(result: Result) -> Iterator[str]:
    measure = measure_of(result)
    whose = f" These tests are of {result.main_model}'s rates." if _has_choice(result) else ""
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
                f"{claim} {listed(clear)} (corrected p-value at most 0.05). That shows no cause."
                if clear
                else (
                    f"No relation was found between the {measure}s and "
                    f"{listed(tested[column].tolist())}. With few places, one may be missed."
                )
            ) + whose


def _has_choice(result: Result) -> bool:
    return len(result.models) > 1 and "rates" in result.tables


def cautions(result: Result) -> Iterator[str]:
    """What was left out of the tests, or could not be tested."""
    unmatched = result.tables.get("unmatched", pd.DataFrame(columns=["name", "only_in"]))
    for side, lonely in unmatched.groupby("only_in", sort=False)["name"]:
        yield f"Only in {side}, so left out of the tests: {listed(lonely.tolist(), _MOST_NAMED)}."
    for name, column in (("indicator_tests", "indicator"), ("group_tests", "column")):
        tests = result.tables.get(name, pd.DataFrame(columns=[column, "p", "note", "places"]))
        for note, untested in tests[tests["p"].isna()].groupby("note")[column]:
            yield f"Could not be tested ({note}): {listed(untested.tolist(), _MOST_NAMED)}."
        partial = tests[tests["p"].notna() & (tests["places"] < len(result.labels))]
        counts = zip(partial[column], partial["places"], strict=True)
        if names := [f"{name} ({count} of {len(result.labels)})" for name, count in counts]:
            yield f"Tested on only some places: {listed(names, _MOST_NAMED)}."


def sections(result: Result) -> Iterator[Section]:
    if "indicator_tests" in result.tables:
        yield Section("Do the streets go with your own figures?", list(_indicator_blocks(result)))
    if "group_tests" in result.tables:
        yield Section("Are places of one group more alike?", list(_group_blocks(result)))


def _whose(result: Result) -> Iterator[Block]:
    if _has_choice(result):
        yield Text(f"Only the rates of {result.main_model} were tested, whichever model is chosen.")


def _indicator_blocks(result: Result) -> Iterator[Block]:
    tests, measure, rates = result.tables["indicator_tests"], measure_of(result), main_rates(result)
    yield Text(
        f"If the streets go with a figure, pairs that differ more in it have higher {measure}s, "
        "and the dots rise to the right. Each dot is a pair of places."
    )
    yield from _whose(result)
    values = result.tables["indicator_values"].pivot(
        index="city", columns="indicator", values="value"
    )
    up = Axis.over(f"{measure.capitalize()} of the pair", whole_range(rates[measure], measure))
    plots = []
    for test in tests.dropna(subset="p").nsmallest(_MOST_PLOTS, "p").itertuples():
        a, b = (rates[end].map(values[test.indicator]).to_numpy() for end in ("city_a", "city_b"))
        gaps = np.abs(a - b)
        across = Axis.over(f"Difference in {test.indicator}", [0, *gaps], "{:,.10g}")
        verdict = "A relation was found" if test.p_corrected <= 0.05 else "No relation was found"
        caption = (
            f"{verdict}: a correlation of {test.correlation:.2f}, with a corrected p-value of "
            f"{test.p_corrected:.2g}."
        )
        plots.append(Plot(test.indicator, [Series("", gaps, rates[measure])], across, up, caption))
    yield from (Row(plots[start : start + 2]) for start in range(0, len(plots), 2))
    yield Table("The test of each figure", tests, [Column("indicator", "Figure"), *_TEST_COLUMNS])
    if len(unmatched := result.tables.get("unmatched", ())) > _MOST_NAMED:
        columns = [Column("name", "Name"), Column("only_in", "Only in")]
        yield Table(_TITLES["unmatched"], unmatched, columns)


def _group_blocks(result: Result) -> Iterator[Block]:
    tests, means = result.tables["group_tests"], result.tables["group_means"]
    measure, form = measure_of(result), form_of(measure_of(result))
    yield from _whose(result)
    rows = [
        Range.of(f"{test['column']}: {label}", figures, form, colour=colour)
        for _, test in tests.head(_MOST_GROUPINGS).iterrows()
        for side, label, colour in (("within", "same", BLUE), ("between", "different", ORANGE))
        for figures in [test.reindex([side, f"{side}_low", f"{side}_high"]).astype(float).tolist()]
    ]
    figures = pd.Series([figure for row in rows for figure in (row.low, row.value, row.high)])
    yield Ranges(
        f"The mean {measure} of pairs within a group, and between groups",
        rows,
        Axis.over(f"Mean {measure}", whole_range(figures, measure)),
        "Lower is more alike." + " Lines are 95% intervals." * ("within_low" in tests),
        keys=[Key("Both of the same group", BLUE), Key("Of different groups", ORANGE)],
    )
    sides = [
        Column(side, f"Mean {measure} {side} groups", form, (f"{side}_low", f"{side}_high"))
        for side in ("within", "between")
    ]
    grouping = Column("column", "Grouped by")
    yield Table("The test of each grouping", tests, [grouping, *sides, *_TEST_COLUMNS])
    columns = [Column("group_a", "One group"), Column("group_b", "And"), Column("pairs", "Pairs")]
    mean = Column(f"mean_{measure}", f"Mean {measure}", form, ("low", "high"))
    yield Table("Each two groups", means, [grouping, *columns, mean])


def methods(result: Result) -> Iterator[str]:
    if not {"indicator_tests", "group_tests"} & set(result.tables):
        return
    measure = measure_of(result)
    yield (
        f"The {measure}s were tested against the places' own data by a one-sided Mantel test, "
        "which shuffles the places up to 9,999 times: for a number, on Spearman's correlation with "
        "each pair's absolute difference, and for a grouping, on Pearson's with whether a pair's "
        "groups differ. Holm's correction was applied over the numbers, and over the groupings."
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
        yield Exhibit("indicators", "files", "", "indicator_tests")
    if "group_means" in result.tables and len(result.tables["group_means"]):
        yield Exhibit("groups", "files", "", "groups")
