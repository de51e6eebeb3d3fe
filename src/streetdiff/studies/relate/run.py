"""Test a result's rates against the user's indicators and groups."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.errors import InputError, checked
from streetdiff.inference.estimates import Estimates
from streetdiff.inference.likeness import on_common_ground
from streetdiff.inference.mantel import holm, mantel
from streetdiff.keywords import FilePath
from streetdiff.notes import Note, Option, warn
from streetdiff.results.contrast import (
    estimates_of,
    group_column,
    group_names,
    listed_columns,
    rates_by,
    saved_indicators,
)
from streetdiff.results.result import Result, with_tables
from streetdiff.results.schema import INDICATOR_COLUMNS, Schema
from streetdiff.sources.city_table import ALIASES
from streetdiff.studies.relate import (
    GROUP_MEANS,
    GROUP_TESTS,
    INDICATOR_TESTS,
    INDICATOR_VALUES,
    UNMATCHED,
)
from streetdiff.studies.relate.indicator_table import matched, read_indicators

_NOT_INDICATORS = {*ALIASES.values()}
_STALE = (INDICATOR_TESTS, INDICATOR_VALUES, UNMATCHED, GROUP_TESTS, GROUP_MEANS)

_LEAST_PLACES = 4


def relate(
    result: Result,
    indicators: FilePath | pd.DataFrame | None = None,
    *,
    group: str | Sequence[str] = (),
) -> Result:
    """Test the main model's rates against your own data about the places.

    A result of `distance_only` has its distances tested.

    Args:
        result: Of `compare` or `within`, with a rate for every pair.
        indicators: A table with a row per place, or the path of one or of a GIS file. Each column
            of numbers is tested.
        group: Columns whose groups are tested for lower rates within than between. They belong
            to `indicators`, to the table given last if there is none, or to the table of cities.

    Returns:
        A copy of the result, with the tables "indicator_tests" and "group_tests" as asked for.

    Raises:
        InputError: A pair has no rate, or the table does not fit the places.

    Example:
        >>> result = sd.open_result("europe")  # doctest: +SKIP
        >>> sd.relate(result, "gdp.csv", group="region").tables["group_tests"]  # doctest: +SKIP
    """
    checked("result", result, Result)
    asked = group if isinstance(group, Iterable) and not isinstance(group, str) else [group]
    names = [checked(Option("group"), name, str) for name in asked]
    rates = rates_by(result)
    measure, matrix = ("rate", result.matrix) if result.models else ("distance", result.distances)
    if matrix.isna().any(axis=None) or on_common_ground(rates).any():
        raise InputError(
            f"These tests need a {measure} for every pair, and no two places on common ground. "
            "Use compare or within, on places that lie apart."
        )
    places = listed_columns(result.record)
    stale = _STALE if indicators is not None else (GROUP_TESTS, GROUP_MEANS)
    tables = {}
    if indicators is not None:
        table = read_indicators(indicators, result.labels)
        given, tables[UNMATCHED] = matched(table, result.labels, places)
        tables[INDICATOR_COLUMNS] = given.reset_index(drop=True)  # a row per label
    else:
        given = saved_indicators(result)
    places = given.combine_first(places).reindex(result.labels)
    groups = [group_column(places, name) for name in names]
    if indicators is not None:
        others = given.drop(columns=[*groups, *_NOT_INDICATORS], errors="ignore")
        values = others.select_dtypes("number").replace([np.inf, -np.inf], np.nan)
        if unused := [name for name in others if name not in values]:
            warn(
                Note(
                    "not_numbers",
                    "Not numbers, so not tested: {names}.",
                    "They can serve as {--group}.",
                    names=", ".join(unused),
                )
            )
        if not len(values.columns) and not groups:
            raise InputError.of(
                "no_numbers",
                "The indicators have no column of numbers.",
                "Add one, or use {--group}.",
            )
        if len(values.columns):
            tables[INDICATOR_TESTS] = _indicator_tests(matrix, values, result.record.seed)
            by_place = values.rename_axis(index="city", columns="indicator").stack()
            tables[INDICATOR_VALUES] = by_place.reset_index(name="value")
    if groups:
        groupings = {column: group_names(places[column]) for column in groups}
        estimates = estimates_of(result, rates, measure)
        tables |= _group_tables(matrix, groupings, rates, estimates, measure, result.record.seed)
    return with_tables(result, tables, without=stale)


def _test(matrix: pd.DataFrame, values: pd.Series, seed: int) -> dict[str, Any]:
    """Numbers are compared by their difference, and names by whether they differ."""
    known = values.dropna().sort_index()  # so that the order of the cities changes no p-value
    rates, cells = matrix.loc[known.index, known.index].to_numpy(), known.to_numpy()
    is_number = pd.api.types.is_numeric_dtype(known)
    differences = np.abs(cells[:, None] - cells) if is_number else cells[:, None] != cells
    enough = len(known) >= _LEAST_PLACES
    correlation, p = (
        mantel(rates, differences, seed, ranks=is_number) if enough else (np.nan, np.nan)
    )
    note = (
        ""
        if np.isfinite(p)
        else "no variation to test"
        if enough
        else f"needs {_LEAST_PLACES} places"
    )
    return {"places": len(known), "correlation": correlation, "p": p, "note": note}


def _corrected(rows: list[dict[str, Any]]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    table.insert(len(table.columns) - 1, "p_corrected", holm(table["p"].to_numpy(float)))
    return table


def _indicator_tests(matrix: pd.DataFrame, values: pd.DataFrame, seed: int) -> pd.DataFrame:
    return _corrected(
        [{"indicator": name} | _test(matrix, cells, seed) for name, cells in values.items()]
    )


def _group_tables(
    matrix: pd.DataFrame,
    groupings: Mapping[str, pd.Series],
    rates: pd.DataFrame,
    estimates: Estimates,
    measure: str,
    seed: int,
) -> dict[Schema, pd.DataFrame]:
    """The test of each grouping, and the mean for each two of its groups, with 95% intervals.

    Args:
        matrix: The measure for each two cities.
        groupings: By column, the group of each city that has one.
        rates: The rows that `estimates` are of.
        estimates: Of the measure.
        measure: "rate" or "distance".
        seed: Of the permutations.
    """

    def means_of(pair: Array, group: Array, groups: int) -> Array:
        means = estimates.means(pair, group, groups)
        figures = np.column_stack([means.value, *means.interval()])
        return figures.clip(0, 1) if measure == "rate" else figures

    tests, tables = [], []
    for column, names in groupings.items():
        if missing := [label for label in matrix.index if label not in names.index]:
            warn(
                Note(
                    "no_group",
                    "No {column}, so left out of its test: {names}.",
                    column=column,
                    names="; ".join(missing),
                )
            )
        numbers, groups = pd.factorize(names)
        number = pd.Series(numbers, names.index)
        ends = np.column_stack([rates[end].map(number) for end in ("city_a", "city_b")])
        pair = np.flatnonzero(~np.isnan(ends).any(axis=1))
        first, second = np.sort(ends[pair].astype(int)).T
        headings = [side + end for side in ("within", "between") for end in ("", "_low", "_high")]
        sides = means_of(pair, (first != second).astype(int), 2).ravel()
        summary = {"column": column, **dict(zip(headings, sides, strict=True))}
        tests.append(summary | _test(matrix, names, seed))

        codes, of_pair, counts = np.unique(
            first * len(groups) + second, return_inverse=True, return_counts=True
        )
        a, b = np.divmod(codes, max(len(groups), 1))
        table = pd.DataFrame(
            {"column": column, "group_a": groups[a], "group_b": groups[b], "pairs": counts}
        )
        table[[f"mean_{measure}", "low", "high"]] = means_of(pair, of_pair, len(codes))
        tables.append(table)
    return {GROUP_TESTS: _corrected(tests), GROUP_MEANS: pd.concat(tables, ignore_index=True)}
