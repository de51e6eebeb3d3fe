"""Do places that differ more in their streets differ more in the user's indicators, or by group?"""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd

from streetdiff.analysis.mantel import holm, mantel
from streetdiff.progress import log
from streetdiff.tables import is_blank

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


def group_tables(matrix: pd.DataFrame, places: pd.DataFrame, seed: int) -> dict[str, pd.DataFrame]:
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
            if len(pair_rates := rate[(a == one) & (b == other) | (a == other) & (b == one)]):
                means.append((column, one, other, len(pair_rates), pair_rates.mean()))
    columns = ["column", "group_a", "group_b", "pairs", "mean_rate"]
    return {"group_tests": _corrected(tests), "group_means": pd.DataFrame(means, columns=columns)}
