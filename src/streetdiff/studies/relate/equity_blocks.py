"""Who gets which streets, in maps, charts and tables."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import shapely

from streetdiff.descriptions.properties import DISTRICT_MEASURES
from streetdiff.report.access_blocks import measure_columns
from streetdiff.report.blocks import Block, Exhibit
from streetdiff.report.charts import Axis, Plot, Range, Ranges, Series
from streetdiff.report.colours import BLUE, DIVERGING, GREY, ORANGE, Key
from streetdiff.report.exhibits import chart_figure, map_figure
from streetdiff.report.maps import ByCategory, Map, SideBySide
from streetdiff.report.strokes import as_shapes
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import MISSING, capitalised
from streetdiff.results.groupings import saved_option
from streetdiff.results.result import Result
from streetdiff.results.schema import DISTRICTS
from streetdiff.studies.relate import CONNECTION, EQUITY, EQUITY_DISTRICTS
from streetdiff.studies.relate.equity_findings import Relation, fifth_of, relations, wealth_of
from streetdiff.studies.relate.pair_blocks import CORRECTED, CORRELATION
from streetdiff.tiles.grid import OUTLINE

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_OF_CONNECTION = {name: DISTRICT_MEASURES[name] for name in CONNECTION}
_DISTRICT = Column("district", "District")


def _districts(result: Result, relation: Relation) -> pd.DataFrame:
    """With their shapes and measures."""
    return relation.districts.join(DISTRICTS.of(result).set_index("district"))


def _value_text(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:,.6g}"


def maps(result: Result, relation: Relation) -> SideBySide:
    """The districts by the figure and by their connections, in the same colours."""
    rows = _districts(result, relation).dropna(subset="dead_ends")
    shapes, is_wealth = as_shapes(rows["geometry"]), bool(wealth_of(relation.by))
    tiles = pd.DataFrame(shapely.bounds(shapes), columns=OUTLINE)
    tiles = tiles.assign(place=rows.index.array, city=result.record.subject)
    figures = {relation.by: rows["value"].map(_value_text, na_action="ignore")} | {
        capitalised(shown.title): rows[name].map(shown.show, na_action="ignore") + shown.unit
        for name, shown in _OF_CONNECTION.items()
        if rows[name].notna().any()
    }
    cards = {title: texts.fillna(MISSING).tolist() for title, texts in figures.items()}
    low, high = ("Worst", "Best") if is_wealth else ("Lowest", "Highest")
    labels = [f"{low} fifth", "Second", "Middle", "Fourth", f"{high} fifth"]

    def one(title: str, percentiles: pd.Series) -> Map:
        fifths = pd.cut(percentiles, range(0, 101, 20), labels=labels)
        keys = list(map(Key, labels, DIVERGING))
        shade = ByCategory(f"Fifths {fifth_of(result)}", fifths, keys, "Left out")
        return Map(
            title,
            result.labels[:1],
            [shade],
            tiles,
            shapes=shapes,
            figures=cards,
            has_faint_streets=True,
            names_streets=False,
        )

    return SideBySide(
        f"{relation.by} and the streets, district by district",
        [
            one(relation.by, relation.standing(relation.sign).loc[rows.index]),
            one("How well the streets connect", rows["connection"]),
        ],
        f"A district that is orange on both is {'poor' if is_wealth else f'low in {relation.by}'} "
        "and poorly connected, by its dead ends, detour and reach together.",
        moves_together=True,
    )


def scatter(result: Result, relation: Relation) -> Plot:
    """Against the measure of connection that goes with it most."""
    name = relation.of_connection.index[0]
    shown, rows = DISTRICT_MEASURES[name], _districts(result, relation).query("left_out == ''")
    is_worst = rows.index.isin(relation.worst_off(relation.sign).index) & bool(
        wealth_of(relation.by)
    )
    kinds = [
        ("Other districts" * bool(is_worst.any()), BLUE, ~is_worst),
        ("Worst off in both", ORANGE, is_worst),
    ]
    return Plot(
        f"{capitalised(shown.title)} against {relation.by}",
        [
            Series(label, rows["value"][chosen], rows[name][chosen] * shown.factor, colour)
            for label, colour, chosen in kinds
            if chosen.any()
        ],
        Axis.over(relation.by, rows["value"], "{:,.10g}"),
        Axis.over(capitalised(shown.title), rows[name] * shown.factor, "{:g}" + shown.suffix),
        "Each dot is a district. Of the three measures of connection, this goes with it most.",
    )


def correlations(relation: Relation) -> Ranges:
    """With each measure."""
    return Ranges(
        f"The correlation of each plain figure with {relation.by}",
        [
            Range.of(title, [row.correlation, row.low, row.high], CORRELATION, colour=colour)
            for row in relation.tests.itertuples()
            for title in [capitalised(DISTRICT_MEASURES[row.Index].title)]
            for colour in [BLUE if row.is_clear else GREY]
        ],
        Axis("Spearman's correlation", [-1, -0.5, 0, 0.5, 1]),
        f"Above 0, the figure rises with {relation.by}. The intervals allow for likeness between "
        "neighbours, and for the number of tests.",
        mark=0,
        keys=[Key("Found", BLUE), Key("May be chance", GREY)],
    )


def worst_off(result: Result, relation: Relation) -> Iterator[Table]:
    """One list or, where the heading does not say which end is worse off, one for either end."""
    titles = {relation.sign: "The districts that are worst off in both"}
    if not wealth_of(relation.by):
        ends = {1: "low", -1: "high"}
        titles = {
            sign: f"Poorly connected districts that are {end} in {relation.by}"
            for sign, end in ends.items()
        }
    weights = [Column("weight", name, _value_text) for name in saved_option(result, "weight")]
    columns = [_DISTRICT, Column("value", relation.by, _value_text), *weights]
    for sign, title in titles.items():
        rows = _districts(result, relation).loc[relation.worst_off(sign).index]
        yield Table(
            title,
            rows.reset_index(),
            [*columns, *measure_columns(_OF_CONNECTION)],
            f"They lie in the outer two fifths of each, {fifth_of(result)}, the furthest first. "
            "There are some even where the two have no relation.",
        )


def blocks(result: Result, relation: Relation) -> list[Block]:
    """All on one figure."""
    charts = scatter(result, relation), correlations(relation)
    return [maps(result, relation), *charts, *worst_off(result, relation)]


def table(result: Result) -> Table:
    """Every test."""
    rows = pd.concat([one.tests for one in relations(result)]).reset_index()
    shown = rows["measure"].map(DISTRICT_MEASURES)
    rows["title"] = [capitalised(one.title) for one in shown]
    for end in ("lowest", "highest"):
        fifths = zip(shown, rows[f"{end}_fifth"], strict=True)
        rows[end] = [MISSING if np.isnan(value) else one.show(value) for one, value in fifths]
    columns = [
        Column("by", "Your figure"),
        Column("title", "Streets"),
        Column("correlation", "Correlation (interval)", CORRELATION, ("low", "high")),
        Column("is_clear", "Found"),
        Column("lowest_fifth", "Lowest fifth", shown="lowest"),
        Column("highest_fifth", "Highest fifth", shown="highest"),
        CORRECTED,
        Column("districts", "Districts"),
        Column("effective_districts", "Worth so many independent ones", "{:,.0f}"),
        Column("note", "Why it cannot be tested"),
    ]
    return Table(f"Each relation, with fifths {fifth_of(result)}", rows, columns)


def left_out(result: Result) -> Table:
    rows = EQUITY_DISTRICTS.of(result).query("left_out != ''")
    columns = [_DISTRICT, Column("by", "Your figure"), Column("left_out", "It has")]
    return Table("Districts that were left out of the tests", rows, columns)


def methods(result: Result) -> Iterator[str]:
    if EQUITY.is_in(result):
        yield (
            "Each relation is Spearman's correlation over districts, which all count the same. Its "
            "test and interval allow for likeness between neighbours, by the modified t-test of "
            "Clifford, Richardson and Hémon (1989). The intervals of dead ends, detour and reach "
            "hold together at 95%, and those of the other figures at 99% (Bonferroni). Over "
            "several of your figures, the false discovery rate is held at those levels. Fifths "
            f"are {fifth_of(result)}, and their means are not tested."
        )


def exhibits(result: Result) -> Iterator[Exhibit]:
    if EQUITY.is_in(result):
        yield from (Exhibit("equity", equity), Exhibit("equity-maps", equity_maps))


def equity(result: Result, *, ax: "Axes | None" = None) -> "Figure":
    """The districts' first figure against their streets: a scatter, and each correlation.

    Args:
        result: Of `within`, with `by` or `indicators`.
        ax: The axes to draw the scatter in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Examples:
        >>> result = sd.within("town.gpkg", districts="wards.gpkg", by="income")  # doctest: +SKIP
        >>> sd.figures.equity(result).savefig("equity.pdf")  # doctest: +SKIP
    """
    EQUITY.require(result)
    first = relations(result)[0]
    return chart_figure(scatter(result, first), correlations(first), columns=1, ax=ax)


def equity_maps(result: Result, *, ax: "Axes | None" = None) -> "Figure":
    """The districts in fifths, by their first figure and by how well their streets connect.

    Args:
        result: Of `within`, with `by` or `indicators`.
        ax: The axes to draw in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Examples:
        >>> result = sd.within("town.gpkg", districts="wards.gpkg", by="income")  # doctest: +SKIP
        >>> sd.figures.equity_maps(result).savefig("equity-maps.pdf")  # doctest: +SKIP
    """
    EQUITY.require(result)
    return map_figure(result, maps(result, relations(result)[0]), ax=ax)
