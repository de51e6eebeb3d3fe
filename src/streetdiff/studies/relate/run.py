"""Test a result's rates against the user's indicators and groups."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from streetdiff.errors import InputError, checked, naming_keywords
from streetdiff.inference.likeness import on_common_ground
from streetdiff.keywords import FilePath
from streetdiff.progress import log
from streetdiff.results.contrast import estimates_of
from streetdiff.results.groups import group_column, group_names, listed_columns, saved_indicators
from streetdiff.results.result import Result, with_tables
from streetdiff.sources.city_table import ALIASES
from streetdiff.studies.relate.indicator_table import matched, read_indicators
from streetdiff.studies.relate.relations import group_tables, indicator_tests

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
    names = [checked("--group", name, str) for name in asked]
    rates = result.rates[result.rates["model"] == result.main_model]
    measure, matrix = ("rate", result.matrix) if result.models else ("distance", result.distances)
    if matrix.isna().any(axis=None) or on_common_ground(rates).any():
        raise InputError(
            f"These tests need a {measure} for every pair, and no two places on common ground. "
            "Use compare or within, on places that lie apart."
        )
    places = listed_columns(result.record)
    stale = _TABLES if indicators is not None else ("group_tests", "group_means")
    tables = {}
    if indicators is not None:
        table = read_indicators(indicators, result.labels)
        given, tables["unmatched"] = matched(table, result.labels, places)
        tables["indicator_columns"] = given.reset_index(drop=True)  # a row per label
    else:
        given = saved_indicators(result.record, result.tables)
    places = given.combine_first(places).reindex(result.labels)
    groups = [group_column(places, name) for name in names]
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
        groupings = {column: group_names(places[column]) for column in groups}
        estimates = estimates_of(result, rates, measure)
        tables |= group_tables(matrix, groupings, rates, estimates, measure, result.record.seed)
    return with_tables(result, tables, without=stale)
