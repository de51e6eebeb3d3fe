"""The user's values for pairs of cities, such as errors of transfer, against the distances.

`--pairs` takes two columns of names, and any columns of numbers. The names' headings are `city_a`
and `city_b`, `source` and `target`, or `from` and `to`. A pair may be missing, or stand in both
directions. A city against itself is passed over. Names and numbers are read as in a table of
indicators.
"""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.errors import InputError, checked, some_of
from streetdiff.inference.effects import jackknife, least_clusters, with_verdicts
from streetdiff.notes import Note, Option, warn
from streetdiff.results.groupings import Clusters, clusters_in_words
from streetdiff.results.schema import Schema
from streetdiff.sources.tables import column_called, read_table, table_from_frame
from streetdiff.sources.tables.rows import check_spelling
from streetdiff.studies.common.draft import stacked
from streetdiff.studies.relate import PAIR_TESTS, PAIR_VALUES
from streetdiff.studies.relate.indicator_table import parsed_numbers, partners

ENDS = ["city_a", "city_b"]
_HEADINGS = (
    *(("city_a", "city_b"), ("source", "target"), ("from", "to"), ("origin", "destination")),
    *(("city1", "city2"), ("city_1", "city_2"), ("name_a", "name_b"), ("a", "b")),
    *(("source_city", "target_city"), ("train", "test")),
)
_MOST_NAMED = 20


def read_pairs(source: Any) -> pd.DataFrame:
    """A file or a pandas table, as `city_a`, `city_b` and its columns of numbers.

    Raises:
        InputError: It has no two columns of names, or no numbers that vary.
    """
    where: object = "The table of pairs"
    if isinstance(source, str | os.PathLike):
        firsts = [first for first, _ in _HEADINGS]
        table, where = read_table(Path(source).expanduser(), firsts, {}), source
    else:
        table = table_from_frame(checked(Option("pairs"), source, pd.DataFrame), {}, str(where))
    found = ([column_called(table.columns, [name]) for name in two] for two in _HEADINGS)
    if (ends := next((two for two in found if all(two)), None)) is None:
        raise InputError(
            f"{where} needs two columns of names. Call them city_a and city_b, or from and to."
        )
    check_spelling(table, where)
    others = table.drop(columns=ends)
    values = parsed_numbers(others, where, table.attrs.get("separator", "")).select_dtypes("number")
    if not (varies := values.nunique() > 1).any():
        raise InputError(f"{where} has no column of numbers that vary. Add the pairs' values.")
    return table[ends].set_axis(ENDS, axis=1).join(values.loc[:, varies])


def pair_tables(
    pairs: pd.DataFrame, distances: pd.DataFrame, clusters: Clusters
) -> dict[Schema, pd.DataFrame]:
    """Each column's rank correlation with the distances, and the rows that it rests on.

    A pair may stand in both directions, and a city against itself is passed over.
    """
    names = {name: name for name in pd.unique(pairs[ENDS].to_numpy().ravel()) if name}
    found = partners(names, {label: label for label in distances.index})
    label_of = {name: label for label, name in found.items()}
    ends = pairs[ENDS].apply(lambda end: end.map(label_of)).dropna()
    ends = ends[ends["city_a"] != ends["city_b"]]
    if ends.empty:
        raise InputError(
            f"No row of the table of pairs ({some_of(list(names), 3)}) names two of the study's "
            f"places. Use their labels: {some_of(list(distances.index), 10)}."
        )
    if strangers := [name for name in names if name not in label_of]:
        statement = "Only in the table of pairs, so left out of its test: {names}."
        warn(Note("unmatched_names", statement, names=some_of(strangers, _MOST_NAMED)))
    a, b = (distances.index.get_indexer(ends[end]) for end in ENDS)
    ends["distance"] = distances.to_numpy()[a, b]
    values = pairs.drop(columns=ENDS).loc[ends.index]
    rows = {name: ends.assign(value=cells).dropna() for name, cells in values.items()}
    tests = pd.DataFrame([{"name": name} | _test(its, clusters) for name, its in rows.items()])

    listed = stacked(rows, "name")
    return {
        PAIR_TESTS: with_verdicts(tests),
        PAIR_VALUES: listed[["name", *ENDS, "value", "distance"]],
    }


def _test(rows: pd.DataFrame, clusters: Clusters) -> dict[str, Any]:
    """Pairs share cities, so the error comes from leaving out all the pairs of each cluster."""
    ends, cities = pd.factorize(rows[ENDS].to_numpy().ravel())
    cluster, ranks = clusters.numbers(pd.Index(cities)), rows[["distance", "value"]].rank()

    def fisher_z(is_used: Array) -> float:
        correlation = ranks[is_used[ends.reshape(-1, 2)].all(axis=1)].corr().iloc[0, 1]
        return float(np.arctanh(correlation * (1 - 1e-9)))

    z, count, note = jackknife(fisher_z, cluster), len(np.unique(cluster)), ""
    low, high = np.tanh(z.interval())[:, 0]
    p_value = 2 * min(above := z.p_value_above(0)[0], 1 - above) if z.error[0] else 0.0
    if count < (least := least_clusters()):
        note = f"a test needs {least} {clusters_in_words(clusters.by)}, and it has {count}"
    elif np.isnan(z.error[0]):
        note = "nearly all its pairs share one place, or one value"
    test = {"low": low, "high": high, "p": p_value}
    figures = {"correlation": np.tanh(z.value[0])} | (dict.fromkeys(test, np.nan) if note else test)
    return figures | {"pairs": len(rows), "clusters": count, "note": note}
