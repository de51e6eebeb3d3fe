"""Do places that differ more in their streets differ more in the user's indicators, or by group?"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.inference.estimates import Estimates
from streetdiff.inference.mantel import holm, mantel
from streetdiff.progress import log

_LEAST_PLACES = 4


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


def indicator_tests(matrix: pd.DataFrame, values: pd.DataFrame, seed: int) -> pd.DataFrame:
    return _corrected(
        [{"indicator": name} | _test(matrix, cells, seed) for name, cells in values.items()]
    )


def group_tables(
    matrix: pd.DataFrame,
    groupings: Mapping[str, pd.Series],
    rates: pd.DataFrame,
    estimates: Estimates,
    measure: str,
    seed: int,
) -> dict[str, pd.DataFrame]:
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
            log.warning(f"No {column}, so left out of its test: {'; '.join(missing)}.")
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
    return {"group_tests": _corrected(tests), "group_means": pd.concat(tables, ignore_index=True)}
