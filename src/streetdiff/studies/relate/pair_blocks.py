"""The user's data against the figures of pairs: charts and tables that describe, and one test."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from streetdiff.inference.effects import LEVEL
from streetdiff.report.blocks import Block, Exhibit, Row
from streetdiff.report.charts import Axis, Plot, Range, Ranges, Series
from streetdiff.report.colours import BLUE, ORANGE, Key
from streetdiff.report.exhibits import chart_figure
from streetdiff.report.pairs import first_model, main_rates, measure_of, whole_range
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import counted, form_of, spanning
from streetdiff.results.result import Result
from streetdiff.results.schema import RATES
from streetdiff.studies.relate import (
    GROUP_MEANS,
    GROUP_TESTS,
    INDICATOR_TESTS,
    INDICATOR_VALUES,
    PAIR_TESTS,
    PAIR_VALUES,
    UNMATCHED,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

CORRELATION = "{:z.2f}"
CORRECTED = Column("p_corrected", "Corrected p-value", "{:.2g}")
_PLOTS_IN_FIGURE, _MEANS_IN_FIGURE = 9, 40
_TEST_COLUMNS = [
    Column("places", "Places tested"),
    Column("correlation", "Correlation over pairs"),
    Column("p", "p-value", "{:.2g}"),
    CORRECTED,
    Column("note", "Note"),
]
_DESCRIBES = "Pairs of neighbours, or of one country, count here too, so go by the p-value."


def _has_choice(result: Result) -> bool:
    return len(result.models) > 1 and RATES.is_in(result)


def _by(result: Result) -> str:
    return f", by {first_model(result)}" if _has_choice(result) else ""


def tables(result: Result) -> list[Table]:
    """Of the figures and the groups by pairs, and of the names that did not match."""
    return [_indicator_table(result), *_group_tables(result), _unmatched_table(result)]


def _indicator_table(result: Result) -> Table:
    columns = [Column("indicator", "Figure"), *_TEST_COLUMNS]
    return Table(
        f"Each figure over pairs{_by(result)}", INDICATOR_TESTS.of(result), columns, _DESCRIBES
    )


def _unmatched_table(result: Result) -> Table:
    columns = [Column("name", "Name"), Column("only_in", "Only in")]
    title = "Names that did not match, and were left out of the tests"
    return Table(title, UNMATCHED.of(result), columns)


def _group_tables(result: Result) -> Iterator[Table]:
    measure, form = measure_of(result), form_of(measure_of(result))
    sides = [
        Column(side, f"Mean {measure} {side} groups", form, (f"{side}_low", f"{side}_high"))
        for side in ("within", "between")
    ]
    grouping = Column("column", "Grouped by")
    yield Table(
        f"Each grouping over pairs{_by(result)}",
        GROUP_TESTS.of(result),
        [grouping, *sides, *_TEST_COLUMNS],
        _DESCRIBES,
    )
    columns = [Column("group_a", "One group"), Column("group_b", "And"), Column("pairs", "Pairs")]
    mean = Column(f"mean_{measure}", f"Mean {measure}", form, ("low", "high"))
    yield Table(f"Each two groups{_by(result)}", GROUP_MEANS.of(result), [grouping, *columns, mean])


def value_findings(result: Result) -> Iterator[str]:
    """On the user's values for pairs."""
    return map(_of_values, PAIR_TESTS.of(result).itertuples())


def _of_values(test: Any) -> str:
    pairs = counted(test.pairs, "pair")
    if np.isnan(test.p):
        return f"The relation of {test.name} to the distance cannot be tested: {test.note}."
    size = f"a correlation of {spanning([test.correlation, test.low, test.high], CORRELATION)}"
    if not test.is_clear:
        return f"No relation was found between {test.name} and the distance: {size}, over {pairs}."
    way = "higher" if test.correlation > 0 else "lower"
    return f"Where streets differ more, {test.name} is {way}: {size}, over {pairs}."


def value_table(result: Result) -> Table:
    columns = [
        Column("name", "Your value"),
        Column("correlation", "Correlation (95% interval)", CORRELATION, ("low", "high")),
        CORRECTED,
        Column("pairs", "Pairs"),
        Column("note", "Note"),
    ]
    return Table("Your values for pairs, against the distance", PAIR_TESTS.of(result), columns)


def value_blocks(result: Result) -> Iterator[Block]:
    if PAIR_TESTS.is_in(result):
        yield from (Row(_value_plots(result)), value_table(result))


def _value_plots(result: Result) -> list[Plot]:
    return [
        Plot(
            str(name),
            [Series("", rows["distance"], rows["value"])],
            Axis.over("Distance of the pair", [0, *rows["distance"]]),
            Axis.over(str(name), rows["value"], "{:,.10g}"),
            "Each dot is a row of your table.",
        )
        for name, rows in PAIR_VALUES.of(result).groupby("name", sort=False)
    ][:2]


def exhibits(result: Result) -> Iterator[Exhibit]:
    if INDICATOR_TESTS.of(result)["correlation"].notna().any():
        yield Exhibit("indicators", indicator_tests)
    if len(GROUP_MEANS.of(result)):
        yield Exhibit("groups", groups)
    if len(PAIR_VALUES.of(result)):
        yield Exhibit("pair-values", lambda result: chart_figure(*_value_plots(result)))


def _plots(result: Result) -> list[Plot]:
    tests, measure, rates = INDICATOR_TESTS.of(result), measure_of(result), main_rates(result)
    values = INDICATOR_VALUES.of(result).pivot(index="city", columns="indicator", values="value")
    up = Axis.over(
        f"{measure.capitalize()} of the pair{_by(result)}", whole_range(rates[measure], measure)
    )
    plots, drawn = [], tests.dropna(subset="correlation").sort_values("p", kind="stable")
    for test in drawn.head(_PLOTS_IN_FIGURE).itertuples():
        a, b = (rates[end].map(values[test.indicator]).to_numpy() for end in ("city_a", "city_b"))
        gaps = np.abs(a - b)
        across = Axis.over(f"Difference in {test.indicator}", [0, *gaps], "{:,.10g}")
        verdict = "A relation was found" if test.p_corrected <= LEVEL else "No relation was found"
        verdict = f"{verdict}, with a corrected p-value of {test.p_corrected:.2g}."
        caption = "It cannot be tested." if np.isnan(test.p) else verdict
        plots.append(Plot(test.indicator, [Series("", gaps, rates[measure])], across, up, caption))
    return plots


def _means_chart(result: Result, rows: list[Range]) -> Ranges:
    measure = measure_of(result)
    figures = pd.Series([figure for row in rows for figure in (row.low, row.value, row.high)])
    return Ranges(
        f"The mean {measure} of pairs within a group, and between groups{_by(result)}",
        rows,
        Axis.over(f"Mean {measure}", whole_range(figures, measure)),
        "Lower is more alike. Pairs of one country count."
        + " Lines are 95% intervals." * any(pd.notna(row.low) for row in rows),
        keys=[Key("Both of the same group", BLUE), Key("Of different groups", ORANGE)],
    )


def indicator_tests(result: Result) -> "Figure":
    """Each pair's rate against its difference in an indicator.

    Args:
        result: Of `relate`. The nine indicators with the lowest p are drawn.

    Returns:
        A new figure.

    Examples:
        >>> result = sd.relate(sd.open_result("study"), "cities.csv")
        >>> sd.figures.indicator_tests(result).savefig("indicator-tests.pdf")
    """
    INDICATOR_TESTS.require(result)
    return chart_figure(*_plots(result))


def groups(result: Result, *, ax: "Axes | None" = None) -> "Figure":
    """Mean rates within groups and between them, with 95% intervals.

    Args:
        result: Of `relate`, with a `group`. At most 40 means are drawn.
        ax: The axes to draw in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Examples:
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
