"""Test a result's streets against the user's indicators, groups and values for pairs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from streetdiff.errors import checked, some_of
from streetdiff.inference.likeness import rate_matrix
from streetdiff.keywords import FilePath
from streetdiff.notes import Note, warn
from streetdiff.results.contrast import rates_by
from streetdiff.results.groupings import (
    CITY,
    Clusters,
    clusters_of,
    listed_columns,
    saved_indicators,
)
from streetdiff.results.result import Result, with_tables
from streetdiff.results.schema import DISTRICTS, RATES, Schema
from streetdiff.studies.relate import EFFECTS, OF_COLUMNS
from streetdiff.studies.relate.columns import Asked, Columns
from streetdiff.studies.relate.effects import Effects, distances_apart, effect_table
from streetdiff.studies.relate.equity import equity_tables
from streetdiff.studies.relate.pair_means import tables_by_pairs
from streetdiff.studies.relate.pair_table import pair_tables, read_pairs
from streetdiff.studies.relate.traits import trait_tables

BETWEEN_CITIES = "tests between cities, as in compare"
_OF_DISTRICTS = "districts, as in within"


def relate(
    result: Result,
    indicators: FilePath | pd.DataFrame | None = None,
    *,
    group: str | Sequence[str] = (),
    control: str | Sequence[str] = (),
    cluster_by: str | None = None,
    by: str | Sequence[str] = (),
    weight: str | None = None,
    pairs: FilePath | pd.DataFrame | None = None,
) -> Result:
    """Test the streets of a result against your own data about its places.

    Between cities, each column gets the share of the variation in their streets that goes with
    it. Between the districts of one city, it gets its signed relation with each plain measure.
    No such test shows a cause.

    Columns belong to `indicators` or to the study's table of cities. Without `indicators`, the
    table given last serves, and so does each option of its tests that is not given anew.

    Args:
        result: Of `compare` or `within`.
        indicators: A table with a row per place, or the path of one or of a GIS file. Each column
            of numbers is tested, by its ranks, unless it has another use.
        group: Columns of groups to test.
        control: Between cities, columns to allow for. "geography" is built in: the continent, and
            a trend with position.
        cluster_by: Between cities, what counts as one witness: "country", which is the default,
            "nearby", a column, or "city" if the cities are known to be independent.
        by: For districts, the only columns to test, such as income.
        weight: For districts, the column of their populations, by which fifths are counted.
        pairs: A table with two names in each row, as `city_a` and `city_b` or `source` and
            `target`. Each column of numbers is tested against the distances.

    Returns:
        A copy of the result. Between cities it has "effects", "effect_traits" and
        "effect_examples", and for districts "equity" and "equity_districts". Both have
        "indicator_tests" and "group_tests" as asked for, and `pairs` gives "pair_tests".

    Raises:
        InputError: A pair has no figure, or a table or a column does not fit.

    Examples:
        >>> result = sd.open_result("europe")  # doctest: +SKIP
        >>> tested = sd.relate(result, "gdp.csv", control="geography")  # doctest: +SKIP
        >>> tested.tables["effects"][["name", "share", "is_clear"]]  # doctest: +SKIP
    """
    checked("result", result, Result)
    asked = Asked.of(group=group, control=control, cluster_by=cluster_by, by=by, weight=weight)
    has_districts = DISTRICTS.is_in(result)
    if has_districts:
        asked.refuse("control", "cluster_by", where=BETWEEN_CITIES)
    else:
        asked.refuse("by", "weight", where=_OF_DISTRICTS)
    is_of_pairs_alone = pairs is not None and asked == Asked(cluster_by=asked.cluster_by)
    if indicators is not None or (asked and not is_of_pairs_alone):
        kept = saved_indicators(result).dropna(how="all") if indicators is None else pd.DataFrame()
        asked = asked.after(result) if indicators is None else asked
        if has_districts:
            listed = DISTRICTS.of(result).set_index("district")[[]].rename_axis(None)
            result = with_equity(result, Columns.of(asked, listed, indicators, kept))
        else:
            columns = Columns.of(asked, listed_columns(result.record), indicators, kept)
            result = with_tables(result, _between_cities(result, columns), without=OF_COLUMNS)
    if pairs is None:
        return result
    tables = pair_tables(read_pairs(pairs), _distances(result), clusters_of(result, cluster_by))
    return with_tables(result, tables)


def _distances(result: Result) -> pd.DataFrame:
    distances = distances_apart(rates_by(result), result.labels)
    if left_out := [label for label in result.labels if label not in distances]:
        statement = "On common ground with another place, so left out of the tests: {names}."
        warn(Note("overlap_left_out", statement, names=some_of(left_out, 10)))
    return distances


def _between_cities(result: Result, columns: Columns) -> dict[Schema, pd.DataFrame]:
    distances, effects = _distances(result), Effects(result.record, columns)
    tested = list(effects.among(distances.index))
    table = effect_table(tested, distances)
    effects.advise(table)
    return {
        EFFECTS: table,
        **trait_tables(result, tested, set(table["name"][table["is_clear"]])),
        **_by_pairs(result, distances.index, columns, table, effects.clusters),
        **columns.tables,
    }


def with_equity(result: Result, columns: Columns) -> Result:
    """A result of `within` with the tests of some columns about its districts."""
    districts = DISTRICTS.of(result).set_index("district").rename_axis(None)
    if districts["dead_ends"].notna().any():
        tables, tests = equity_tables(districts, columns)
    else:
        given = columns.values.join(columns.groups).count().rename_axis("name")
        note = "this result lacks the districts' own measures, so run it from the city's streets"
        tables = {}
        tests = given.reset_index(name="places").assign(p=np.nan, p_corrected=np.nan, note=note)
    rated = districts.index.intersection(result.labels) if RATES.is_in(result) else pd.Index([])
    clusters = Clusters(pd.Series(result.record.subject, districts.index), CITY)
    tables |= _by_pairs(result, rated, columns, tests, clusters)
    return with_tables(result, {**tables, **columns.tables}, without=OF_COLUMNS)


def _by_pairs(
    result: Result, labels: pd.Index, columns: Columns, tests: pd.DataFrame, clusters: Clusters
) -> dict[Schema, pd.DataFrame]:
    measure = "rate" if result.models else "distance"
    matrix = pd.DataFrame()
    if len(labels):
        matrix = rate_matrix(rates_by(result), result.labels, measure).loc[labels, labels]
    return tables_by_pairs(matrix, measure, columns, tests, clusters)
