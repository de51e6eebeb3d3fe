"""Test a result's rates against the user's indicators and groups."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from streetdiff.analysis.indicator_table import matched, read_indicators
from streetdiff.analysis.relations import group_tables, indicator_tests
from streetdiff.errors import InputError, checked, naming_keywords
from streetdiff.keywords import FilePath
from streetdiff.progress import log
from streetdiff.results.result import Result, with_tables
from streetdiff.sources.city_table import ALIASES
from streetdiff.tables import column_called

_NOT_INDICATORS = {*ALIASES.values()}
_TABLES = ("indicator_tests", "indicator_values", "group_tests", "group_means", "unmatched")


@naming_keywords
def relate(
    result: Result,
    indicators: FilePath | pd.DataFrame | None = None,
    *,
    group: str | Sequence[str] = (),
) -> Result:
    """Test the main model's rates against your own data about the places.

    Args:
        result: Of `compare` or `within`, with a rate for every pair.
        indicators: A table with a row per place, or its path. Each column of numbers is tested.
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
    names = [checked("--group", name, str) for name in asked]
    matrix = result.likeness_matrix
    if matrix.isna().any(axis=None):
        raise InputError(
            "These tests need a rate for every pair, and no two places on common ground. "
            "Use compare or within, on places that lie apart."
        )
    places = pd.DataFrame(
        {label: facts.attributes for label, facts in result.record.sources.items()}
    ).T
    places = places.reindex(result.labels)
    stale = _TABLES if indicators is not None else ("group_tests", "group_means")
    tables = {}
    if indicators is not None:
        given, tables["unmatched"] = matched(read_indicators(indicators), result.labels, places)
        tables["indicator_columns"] = given.reset_index(drop=True)  # a row per label
    else:
        given = _saved_indicators(result)
    places = given.combine_first(places).reindex(result.labels)
    groups = [_group_column(places, name) for name in names]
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
            tables["indicator_tests"] = indicator_tests(matrix, values, result.record.seed)
            by_place = values.rename_axis(index="city", columns="indicator").stack()
            tables["indicator_values"] = by_place.reset_index(name="value")
    if groups:
        tables |= group_tables(matrix, places[list(dict.fromkeys(groups))], result.record.seed)
    return with_tables(result, tables, without=stale)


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
