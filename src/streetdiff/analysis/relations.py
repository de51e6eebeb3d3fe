"""Do places that differ more in their streets differ more in the user's indicators, or by group?"""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd

from streetdiff.analysis.indicator_table import matched, read_indicators
from streetdiff.analysis.likeness import likeness_matrix
from streetdiff.analysis.mantel import holm, mantel
from streetdiff.errors import InputError
from streetdiff.progress import log
from streetdiff.results.result import Result
from streetdiff.sources.city_table import ALIASES
from streetdiff.tables import column_called, is_blank

_NOT_INDICATORS = {*ALIASES.values()}
_LEAST_PLACES = 4
_TABLES = ("indicator_tests", "indicator_values", "group_tests", "group_means", "unmatched")


def relate(result: Result, indicators: Any = None, *, group: str | Sequence[str] = ()) -> Result:
    """The result with tests of its main model's rates against a table with a row per place.

    A `group` is a column of that table, of the one that was given last if there is none, or of
    the table of cities that the study was given.
    """
    matrix = likeness_matrix(result)
    if matrix.isna().any(axis=None):
        raise InputError(
            "These tests need a rate for every pair, and no two places on common ground. "
            "Use compare or within, on places that lie apart."
        )
    places = pd.DataFrame(
        {label: facts["attributes"] for label, facts in result.run["sources"].items()}
    ).T
    places = places.reindex(result.labels)
    stale = _TABLES if indicators is not None else ("group_tests", "group_means")
    result = result.with_tables()
    result.tables = {name: table for name, table in result.tables.items() if name not in stale}
    if indicators is not None:
        given, result.tables["unmatched"] = matched(read_indicators(indicators), result.labels)
        result.tables["indicator_columns"] = given.reset_index(drop=True)  # a row per label
    else:
        given = _saved_indicators(result)
    places = given.combine_first(places).reindex(result.labels)
    groups = [
        _group_column(places, name) for name in ([group] if isinstance(group, str) else group)
    ]
    if indicators is not None:
        others = given.drop(columns=[*groups, *_NOT_INDICATORS], errors="ignore")
        values = others.select_dtypes("number").replace([np.inf, -np.inf], np.nan)
        if unused := [name for name in others if name not in values]:
            log.warning(
                f"Not numbers, so not tested: {', '.join(unused)}. They can serve as --group."
            )
        if not len(values.columns) and not groups:
            raise InputError("The indicators have no column of numbers. Add one, or use --group.")
        if len(values.columns):
            result.tables["indicator_tests"] = _indicator_tests(matrix, values, result.run["seed"])
            by_place = values.rename_axis(index="city", columns="indicator").stack()
            result.tables["indicator_values"] = by_place.reset_index(name="value")
    if groups:
        result.tables |= _group_tables(
            matrix, places[list(dict.fromkeys(groups))], result.run["seed"]
        )
    return result


def _saved_indicators(result: Result) -> pd.DataFrame:
    if "indicator_columns" in result.tables:
        return (
            result.tables["indicator_columns"]
            .reindex(range(len(result.labels)))
            .set_axis(result.labels)
        )
    if "indicator_values" in result.tables:  # a result of 0.1 has only the numbers
        values = result.tables["indicator_values"]
        return values.pivot(index="city", columns="indicator", values="value")
    return pd.DataFrame(index=result.labels)


def _group_column(places: pd.DataFrame, name: str) -> str:
    column = column_called(places.columns, [ALIASES.get(name.lower(), name)])
    if column is None:
        known = ", ".join(places.columns) or "none"
        raise InputError(
            f"No column {name!r} for --group. The columns of --cities and --indicators: {known}."
        )
    return column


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
        [{"indicator": name} | _test(matrix, own, seed) for name, own in values.items()]
    )


def _group_tables(matrix: pd.DataFrame, places: pd.DataFrame, seed: int) -> dict[str, pd.DataFrame]:
    tests, means = [], []
    for column, cells in places.items():
        text = cells.dropna().map(lambda cell: f"{cell:g}" if isinstance(cell, float) else cell)
        is_named = [not is_blank(cell) or cell == "NA" for cell in text]  # NA is North America
        text = text[is_named].astype(object)
        names = text.groupby(text.str.casefold()).transform("first").astype(object)
        if missing := [label for label in matrix.index if label not in names.index]:
            log.warning(f"No {column}, so left out of its test: {'; '.join(missing)}.")
        first, second = np.triu_indices(len(names), 1)
        rate = pd.Series(matrix.loc[names.index, names.index].to_numpy()[first, second])
        a, b = names.to_numpy()[first], names.to_numpy()[second]
        summary = {"column": column, "within": rate[a == b].mean(), "between": rate[a != b].mean()}
        tests.append(summary | _test(matrix, names, seed))
        for one, other in combinations_with_replacement(names.unique(), 2):
            if len(own := rate[(a == one) & (b == other) | (a == other) & (b == one)]):
                means.append((column, one, other, len(own), own.mean()))
    columns = ["column", "group_a", "group_b", "pairs", "mean_rate"]
    return {"group_tests": _corrected(tests), "group_means": pd.DataFrame(means, columns=columns)}
