"""What tests against indicators and groups add to any report. Without them it adds nothing."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from streetdiff.report.blocks import Block, Exhibit, Page, Report, Row, Section, Text
from streetdiff.report.charts import Axis, Plot, Range, Ranges, Series
from streetdiff.report.colours import BLUE, ORANGE, Key
from streetdiff.report.exhibits import chart_figure
from streetdiff.report.pairs import first_model, main_rates, measure_of, whole_range
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import form_of, listed
from streetdiff.results.result import Result
from streetdiff.results.schema import RATES
from streetdiff.studies.relate import (
    GROUP_MEANS,
    GROUP_TESTS,
    INDICATOR_TESTS,
    INDICATOR_VALUES,
    UNMATCHED,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PLOTS_IN_FIGURE, _MEANS_IN_FIGURE = 9, 40
_MOST_PLOTS, _MOST_GROUPINGS, _MOST_NAMED = 4, 4, 12
_TEST_COLUMNS = [
    Column("places", "Places tested"),
    Column("correlation", "Correlation"),
    Column("p", "p-value", "{:.2g}"),
    Column("p_corrected", "Corrected p-value", "{:.2g}"),
    Column("note", "Note"),
]


def with_tests(report: Report) -> Report:
    """Any question's report, and after each of its parts that of these tests."""

    def page(result: Result) -> Page:
        own = report.page(result)
        return replace(
            own,
            sections=[*sections(result), *own.sections],
            cautions=[*own.cautions, *filter(None, [" ".join(cautions(result))])],
        )

    return replace(
        report,
        findings=lambda result: [*report.findings(result), *findings(result)],
        summary=lambda result: [*summary(result), *report.summary(result)],
        exhibits=lambda result: [*report.exhibits(result), *exhibits(result)],
        methods=lambda result: [*report.methods(result), *methods(result)],
        page=page,
    )


def findings(result: Result) -> Iterator[str]:
    """Only the first model's rates are tested, so they are named whichever model is chosen."""
    figures = f"{measure_of(result)}s" + f" of {first_model(result)}" * _has_choice(result)
    for table, column, claim in (
        (INDICATOR_TESTS, "indicator", f"The {figures} are higher where places differ more in"),
        (GROUP_TESTS, "column", f"The {figures} are lower within groups than between them, by"),
    ):
        tested = table.of(result).dropna(subset="p")
        if len(clear := tested[tested["p_corrected"] <= 0.05]):
            most = "at most " * (len(clear) > 1)
            yield (
                f"{claim} {listed(clear[column].tolist())}. That is more than chance (a corrected "
                f"p-value of {most}{clear['p_corrected'].max():.2g}), but shows no cause."
            )
        elif len(tested):
            yield (
                f"No relation was found between the {figures} and "
                f"{listed(tested[column].tolist())}. With few places, one may be missed."
            )


def _has_choice(result: Result) -> bool:
    return len(result.models) > 1 and RATES.is_in(result)


def _by(result: Result) -> str:
    return f", by {first_model(result)}" if _has_choice(result) else ""


def cautions(result: Result) -> Iterator[str]:
    """What was left out of the tests, or could not be tested."""
    unmatched = UNMATCHED.of(result)
    for side, lonely in unmatched.groupby("only_in", sort=False)["name"]:
        yield f"Only in {side}, so left out of the tests: {listed(lonely.tolist(), _MOST_NAMED)}."
    for table, column in ((INDICATOR_TESTS, "indicator"), (GROUP_TESTS, "column")):
        tests = table.of(result)
        for note, untested in tests[tests["p"].isna()].groupby("note")[column]:
            yield f"Could not be tested ({note}): {listed(untested.tolist(), _MOST_NAMED)}."
        partial = tests[tests["p"].notna() & (tests["places"] < len(result.labels))]
        counts = zip(partial[column], partial["places"], strict=True)
        if names := [f"{name} ({count} of {len(result.labels)})" for name, count in counts]:
            yield f"Tested on only some places: {listed(names, _MOST_NAMED)}."


def sections(result: Result) -> Iterator[Section]:
    if INDICATOR_TESTS.is_in(result):
        yield Section("Do the streets go with your own figures?", list(_indicator_blocks(result)))
    if GROUP_TESTS.is_in(result):
        yield Section("Are places of one group more alike?", list(_group_blocks(result)))


def _whose(result: Result) -> Iterator[Block]:
    if _has_choice(result):
        yield Text(
            f"Only the rates of {first_model(result)} were tested, whichever model is chosen."
        )


def _indicator_blocks(result: Result) -> Iterator[Block]:
    yield Text(
        "If the streets go with a figure, pairs that differ more in it have higher "
        f"{measure_of(result)}s, and the dots rise to the right. Each dot is a pair of places."
    )
    yield from _whose(result)
    plots = _plots(result, _MOST_PLOTS)
    yield from (Row(plots[start : start + 2]) for start in range(0, len(plots), 2))
    yield _indicator_table(result)
    if len(UNMATCHED.of(result)) > _MOST_NAMED:
        yield _unmatched_table(result)


def _plots(result: Result, most: int) -> list[Plot]:
    tests, measure, rates = INDICATOR_TESTS.of(result), measure_of(result), main_rates(result)
    values = INDICATOR_VALUES.of(result).pivot(index="city", columns="indicator", values="value")
    up = Axis.over(
        f"{measure.capitalize()} of the pair{_by(result)}", whole_range(rates[measure], measure)
    )
    plots = []
    for test in tests.dropna(subset="p").nsmallest(most, "p").itertuples():
        a, b = (rates[end].map(values[test.indicator]).to_numpy() for end in ("city_a", "city_b"))
        gaps = np.abs(a - b)
        across = Axis.over(f"Difference in {test.indicator}", [0, *gaps], "{:,.10g}")
        verdict = "A relation was found" if test.p_corrected <= 0.05 else "No relation was found"
        caption = (
            f"{verdict}: a correlation of {test.correlation:.2f}, with a corrected p-value of "
            f"{test.p_corrected:.2g}."
        )
        plots.append(Plot(test.indicator, [Series("", gaps, rates[measure])], across, up, caption))
    return plots


def _indicator_table(result: Result) -> Table:
    columns = [Column("indicator", "Figure"), *_TEST_COLUMNS]
    return Table(f"The test of each figure{_by(result)}", INDICATOR_TESTS.of(result), columns)


def _unmatched_table(result: Result) -> Table:
    columns = [Column("name", "Name"), Column("only_in", "Only in")]
    title = "Names that did not match, and were left out of the tests"
    return Table(title, UNMATCHED.of(result), columns)


def _group_blocks(result: Result) -> Iterator[Block]:
    form = form_of(measure_of(result))
    yield from _whose(result)
    rows = [
        Range.of(f"{test['column']}: {label}", figures, form, colour=colour)
        for _, test in GROUP_TESTS.of(result).head(_MOST_GROUPINGS).iterrows()
        for side, label, colour in (("within", "same", BLUE), ("between", "different", ORANGE))
        for figures in [test[[side, f"{side}_low", f"{side}_high"]].astype(float).tolist()]
    ]
    yield _means_chart(result, rows)
    yield from _group_tables(result)


def _means_chart(result: Result, rows: list[Range]) -> Ranges:
    measure = measure_of(result)
    figures = pd.Series([figure for row in rows for figure in (row.low, row.value, row.high)])
    return Ranges(
        f"The mean {measure} of pairs within a group, and between groups{_by(result)}",
        rows,
        Axis.over(f"Mean {measure}", whole_range(figures, measure)),
        "Lower is more alike."
        + " Lines are 95% intervals." * any(pd.notna(row.low) for row in rows),
        keys=[Key("Both of the same group", BLUE), Key("Of different groups", ORANGE)],
    )


def _group_tables(result: Result) -> Iterator[Table]:
    measure, form = measure_of(result), form_of(measure_of(result))
    sides = [
        Column(side, f"Mean {measure} {side} groups", form, (f"{side}_low", f"{side}_high"))
        for side in ("within", "between")
    ]
    grouping = Column("column", "Grouped by")
    yield Table(
        f"The test of each grouping{_by(result)}",
        GROUP_TESTS.of(result),
        [grouping, *sides, *_TEST_COLUMNS],
    )
    columns = [Column("group_a", "One group"), Column("group_b", "And"), Column("pairs", "Pairs")]
    mean = Column(f"mean_{measure}", f"Mean {measure}", form, ("low", "high"))
    yield Table(f"Each two groups{_by(result)}", GROUP_MEANS.of(result), [grouping, *columns, mean])


def methods(result: Result) -> Iterator[str]:
    if not (INDICATOR_TESTS.is_in(result) or GROUP_TESTS.is_in(result)):
        return
    measure = measure_of(result)
    yield (
        f"The {measure}s were tested against the places' own data by a one-sided Mantel test, "
        "which shuffles the places up to 9,999 times: for a number, on Spearman's correlation with "
        "each pair's absolute difference, and for a grouping, on Pearson's with whether a pair's "
        "groups differ. Holm's correction was applied over the numbers, and over the groupings."
    )


def summary(result: Result) -> list[Table]:
    return [_indicator_table(result), *_group_tables(result), _unmatched_table(result)]


def exhibits(result: Result) -> Iterator[Exhibit]:
    if INDICATOR_TESTS.of(result)["p"].notna().any():
        yield Exhibit("indicators", indicator_tests)
    if len(GROUP_MEANS.of(result)):
        yield Exhibit("groups", groups)


def indicator_tests(result: Result) -> "Figure":
    """Each pair's rate against its difference in an indicator.

    Args:
        result: Of `relate`. The nine indicators with the lowest p are drawn.

    Returns:
        A new figure.

    Example:
        >>> result = sd.relate(sd.open_result("study"), "cities.csv")
        >>> sd.figures.indicator_tests(result).savefig("indicator-tests.pdf")
    """
    INDICATOR_TESTS.require(result)
    return chart_figure(*_plots(result, _PLOTS_IN_FIGURE))


def groups(result: Result, *, ax: "Axes | None" = None) -> "Figure":
    """Mean rates within groups and between them, with 95% intervals.

    Args:
        result: Of `relate`, with a `group`. At most 40 means are drawn.
        ax: The axes to draw in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Example:
        >>> result = sd.relate(sd.open_result("study"), "cities.csv", group="region")
        >>> sd.figures.groups(result).savefig("groups.pdf")
    """
    GROUP_MEANS.require(result)
    mean, form = f"mean_{measure_of(result)}", form_of(measure_of(result))
    table = GROUP_MEANS.of(result).sort_values(["column", mean]).head(_MEANS_IN_FIGURE)
    rows = [
        Range.of(
            f"{row.column}: {row.group_a}" + f" and {row.group_b}" * (row.group_a != row.group_b),
            [getattr(row, mean), row.low, row.high],
            form,
            colour=BLUE if row.group_a == row.group_b else ORANGE,
        )
        for row in table.itertuples()
    ]
    return chart_figure(_means_chart(result, rows), ax=ax)
