"""Who gets which streets: each of the user's figures against each measure of the districts.

- `correlation`: Spearman's, over districts. Each counts the same, whatever its weight.
- `p`, `effective_districts`: from the modified t-test of Clifford, Richardson and Hémon (1989). The
  two maps' correlograms give the number of independent districts that they are worth. It needs
  eight districts.
- `low`, `high`, `is_clear`: the intervals of dead ends, detour and reach hold together at 95%, and
  those of the other eight at 99% (Bonferroni). A relation is clear where its interval leaves out 0.
- With several columns: the intervals widen to hold the false discovery rate over the columns
  (Benjamini and Yekutieli 2005).
- `lowest_fifth`, `highest_fifth`: the measure's mean over the fifth of the people whose districts
  have the lowest values, and the highest. They are not tested.
- Worst off in both: in the worse two fifths of your figure, and of the mean percentile in dead
  ends, detour and reach.

A `--group` of districts is tested in the same way: each group of four or more against the rest.

The page speaks of "poorer" districts where the heading plainly names income, wages, poverty or
deprivation. For any other heading it says "lower", and lists both ends.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array
from streetdiff.descriptions.properties import DISTRICT_MEASURES
from streetdiff.errors import InputError
from streetdiff.inference.effects import LEVEL
from streetdiff.inference.estimates import discoveries
from streetdiff.inference.neighbours import LEAST_DISTRICTS, Neighbours, correlation_interval
from streetdiff.results.schema import Schema
from streetdiff.studies.common.draft import stacked
from streetdiff.studies.relate import CONNECTION, EQUITY, EQUITY_DISTRICTS
from streetdiff.studies.relate.columns import Columns

_OTHERS_LEVEL = 0.01
_FIFTH = 0.2
_LEAST_IN_GROUP = 4  # districts
_ORDER = [
    *("by", "measure", "correlation", "low", "high", "is_clear", "lowest_fifth", "highest_fifth"),
    *("p", "p_corrected", "districts", "effective_districts", "note"),
]
# Bonferroni's: the measures of connection share one level, and the others a stricter one.
_TESTS_COUNTED = np.array(
    [
        len(CONNECTION)
        if name in CONNECTION
        else (len(DISTRICT_MEASURES) - len(CONNECTION)) * LEVEL / _OTHERS_LEVEL
        for name in DISTRICT_MEASURES
    ]
)


def equity_tables(
    districts: pd.DataFrame, columns: Columns
) -> tuple[dict[Schema, pd.DataFrame], pd.DataFrame]:
    """The tables of equity, and for each figure and grouping one test over all the measures.

    Args:
        districts: By name, each one's `geometry`, `junctions` and `DISTRICT_MEASURES`.
        columns: The user's.

    Raises:
        InputError: No district has streets and people, or a column is mostly empty.
    """
    weights, has_streets = columns.weights, districts["dead_ends"].notna()
    reasons = np.select(
        [~has_streets & (districts["junctions"] > 0), ~has_streets, weights.isna(), weights == 0],
        ["only motorways, or streets at the data's edge", "no streets", "no weight", "no people"],
        "",
    )
    columns.check_filled(districts.index[has_streets & (weights != 0)])
    if not len(used := districts[reasons == ""]):
        raise InputError.of(
            "no_people_on_streets",
            "No district has both streets and people.",
            "Check {--weight}, and that the districts are those of this city.",
        )
    centres = shapely.centroid(shapely.from_wkb(used["geometry"].to_numpy(object)))
    neighbours, measures = (
        Neighbours(shapely.get_coordinates(centres)),
        used[list(DISTRICT_MEASURES)],
    )

    def tested(values: pd.Series) -> pd.DataFrame:
        table = neighbours.correlations(
            values[used.index].to_numpy(float), measures.to_numpy(float)
        )
        return table.assign(measure=measures.columns, p_corrected=table["p"] * _TESTS_COUNTED)

    by_figure = {name: tested(values) for name, values in columns.values.items()}
    by_group = {name: _of_groups(cells, tested) for name, cells in columns.groups.items()}
    tests, stretch = _across_columns(by_figure | by_group)
    if not by_figure:
        return {}, tests
    equity, rows = {}, {}
    for name, values in columns.values.items():
        fifths = [_outer_fifths(values, weights, cells) for _, cells in measures.items()]
        equity[name] = _with_claims(by_figure[name], stretch).join(pd.DataFrame(fifths))
        left_out = np.where((reasons == "") & values.isna(), "no value", reasons)
        rows[name] = _standings(values, weights, measures, left_out)
    return {EQUITY: stacked(equity, "by")[_ORDER], EQUITY_DISTRICTS: stacked(rows, "by")}, tests


def _of_groups(cells: pd.Series, tested: Callable[[pd.Series], pd.DataFrame]) -> pd.DataFrame:
    """Each group against all the others. Of two, the second says nothing more."""
    groups = cells.value_counts().loc[lambda sizes: sizes >= _LEAST_IN_GROUP].index
    groups = groups[: 1 if cells.nunique() == 2 else None]
    members = [(cells == group).astype(float).where(cells.notna()) for group in groups]
    table = pd.concat(map(tested, members or [cells.notna().where(cells.notna())]))
    return table.assign(p_corrected=table["p_corrected"] * max(len(members), 1))


def _across_columns(tables: dict[str, pd.DataFrame]) -> tuple[pd.DataFrame, float]:
    """A test for each column, and the factor by which the columns' number stretches p-values.

    Over several columns the false discovery rate is held (Benjamini and Hochberg 1995), and the
    intervals widen to match (Benjamini and Yekutieli 2005).
    """
    tests = pd.DataFrame(
        {
            "name": name,
            "places": table["districts"].max(),
            "p": best.p_corrected,
            "measure": best.measure,
        }
        for name, table in tables.items()
        for best in table.sort_values("p_corrected").head(1).itertuples()
    )
    tested = tests["p"].count()
    found = discoveries(tests["p"].to_numpy(), LEVEL).sum()
    stretch = max(tested, 1) / max(found, 1)
    notes = np.where(tests["p"].notna(), "", _obstacles(tests["places"]))
    corrected = (tests["p"] * stretch).clip(upper=1)
    return tests.assign(p=tests["p"].clip(upper=1), p_corrected=corrected, note=notes), stretch


def _obstacles(districts: pd.Series) -> Array:
    too_few = f"a test needs {LEAST_DISTRICTS} districts"
    return np.where(districts < LEAST_DISTRICTS, too_few, "it varies too little")


def _with_claims(table: pd.DataFrame, stretch: float) -> pd.DataFrame:
    correlation, effective = table[["correlation", "effective_districts"]].to_numpy().T
    low, high = correlation_interval(correlation, effective, LEVEL / stretch / _TESTS_COUNTED)
    corrected = (table["p_corrected"] * stretch).clip(upper=1)
    notes = np.where(corrected.notna(), "", _obstacles(table["districts"]))
    return table.assign(
        low=low, high=high, p_corrected=corrected, is_clear=corrected <= LEVEL, note=notes
    )


def _outer_fifths(values: pd.Series, weights: pd.Series, measure: pd.Series) -> dict[str, float]:
    """A measure's mean over the fifth of the weight that has the lowest values, and the highest.

    A district that straddles a fifth's end counts in part, and tied districts count alike.
    """
    rows = pd.DataFrame({"weight": weights, "total": weights * measure}).dropna()
    tied = rows.groupby(values).sum()  # in rising order
    if len(tied) < 2:
        return {"lowest_fifth": np.nan, "highest_fifth": np.nan}
    weight, total = np.insert(tied.cumsum().to_numpy(), 0, 0, axis=0).T
    low, high = np.interp(np.array([_FIFTH, 1 - _FIFTH]) * weight[-1], weight, total)
    fifth = _FIFTH * weight[-1]
    return {"lowest_fifth": low / fifth, "highest_fifth": (total[-1] - high) / fifth}


def _standings(
    values: pd.Series, weights: pd.Series, measures: pd.DataFrame, left_out: Array
) -> pd.DataFrame:
    """Each district's percentile in a figure, and in the mean of those of its connections."""
    weight = weights[left_out == ""]
    signed = (measures[list(CONNECTION)] * CONNECTION).loc[weight.index]
    connection = signed.apply(_percentiles, weights=weight).mean(axis=1)
    columns = {
        "value": values,
        "weight": weights,
        "percentile": _percentiles(values[weight.index], weight),
        "connection": _percentiles(connection, weight),
    }
    table = pd.DataFrame(columns, values.index).assign(left_out=left_out)
    return table.reset_index(names="district")


def _percentiles(values: pd.Series, weights: pd.Series) -> pd.Series:
    """The percentage of the weight that has a lower value, where a tie counts half."""
    tied = weights.groupby(values).sum()
    return values.map(100 * (tied.cumsum() - tied / 2) / tied.sum()).astype(float)
