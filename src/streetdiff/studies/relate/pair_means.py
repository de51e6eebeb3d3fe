"""The tables of tests by pairs. Their p-values are those of the effects, or of the districts.

The `correlation` of `indicator_tests.csv` and `group_tests.csv` is over pairs, and only describes:
Spearman's between the rate and the difference in a figure, or Pearson's with whether two groups
differ.

The means of groups, and `contrast --group`, are over all pairs, those of one country included.
Their intervals are a jackknife's over countries, and a group needs three. So is the interval of
`--pairs`, on Spearman's correlation with the distance, which needs six.
"""

from functools import partial

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.inference.effects import clusters_spanned, jackknife_of_groups
from streetdiff.notes import Note, warn
from streetdiff.results.contrast import pair_means
from streetdiff.results.groupings import Clusters
from streetdiff.results.schema import Schema
from streetdiff.studies.relate import GROUP_MEANS, GROUP_TESTS, INDICATOR_TESTS, INDICATOR_VALUES
from streetdiff.studies.relate.columns import Columns

_OF_THE_TEST = ["p", "p_corrected", "note"]


def tables_by_pairs(
    matrix: pd.DataFrame, measure: str, columns: Columns, tests: pd.DataFrame, clusters: Clusters
) -> dict[Schema, pd.DataFrame]:
    """
    Args:
        matrix: The measure for each two places that have one.
        measure: "rate" or "distance".
        columns: What was tested.
        tests: A row for each of those, with its `name`, `places`, `p`, `p_corrected` and `note`,
            and for districts the `measure` that goes with it most.
        clusters: Of the places. The intervals of means are over these.
    """
    by_name, tables = tests.set_index("name"), {}

    def test_of(name: str, cells: pd.Series) -> dict[str, object]:
        correlation = _correlation(matrix, cells.reindex(matrix.index).dropna())
        test = by_name.loc[name]
        return {"places": test["places"], "correlation": correlation, **test[_OF_THE_TEST]}

    if len(columns.values.columns):
        rows = [
            {"indicator": name} | test_of(name, cells) for name, cells in columns.values.items()
        ]
        by_place = columns.values.rename_axis(index="city", columns="indicator").stack()
        tables[INDICATOR_TESTS] = pd.DataFrame(rows)
        tables[INDICATOR_VALUES] = by_place.reset_index(name="value")
    rows, means = [], []
    for name, cells in columns.groups.items():
        if len(missing := cells.index[cells.isna()]):
            statement = "No {column}, so left out of its test: {names}."
            warn(Note("no_group", statement, column=name, names="; ".join(missing)))
        sides, table = _group_means(matrix, measure, cells.reindex(matrix.index).dropna(), clusters)
        plainest = by_name.loc[name].filter(["measure"]).to_dict()
        rows.append({"column": name} | sides | test_of(name, cells) | plainest)
        means.append(table.assign(column=name)[["column", *table]])
    if rows:
        tables |= {
            GROUP_TESTS: pd.DataFrame(rows),
            GROUP_MEANS: pd.concat(means, ignore_index=True),
        }
    return tables


def _correlation(matrix: pd.DataFrame, cells: pd.Series) -> float:
    """Over pairs: Spearman's with a figure's difference, or Pearson's with that groups differ."""
    is_number, values = pd.api.types.is_numeric_dtype(cells), cells.to_numpy()
    differences = np.abs(values[:, None] - values) if is_number else values[:, None] != values
    squares = matrix.loc[cells.index, cells.index].to_numpy(), differences
    pairs = pd.DataFrame(
        np.transpose([one[np.triu_indices(len(cells), 1)] for one in squares]), dtype=float
    )
    return float(pairs.corr("spearman" if is_number else "pearson").iloc[0, 1])


def _group_means(
    matrix: pd.DataFrame, measure: str, cells: pd.Series, clusters: Clusters
) -> tuple[dict[str, float], pd.DataFrame]:
    """The means within and between groups, and that for each two groups, with 95% intervals."""
    group, groups = pd.factorize(cells)
    values, cluster = matrix.loc[cells.index, cells.index].to_numpy(), clusters.numbers(cells.index)
    spans = clusters_spanned(group, cluster).to_numpy()

    def means(kinds: Array, fewest: Array) -> Array:
        """(kinds, 3). `fewest` is the number of clusters that each rests on."""
        found = jackknife_of_groups(
            partial(pair_means, values, kinds, len(fewest)), cluster, fewest
        )
        figures = np.column_stack([found.value, *found.interval()])
        return figures.clip(0, 1) if measure == "rate" else figures

    is_between = (group[:, None] != group).astype(int)
    both = means(is_between, np.full(2, len(np.unique(cluster)))).ravel()
    headings = [side + end for side in ("within", "between") for end in ("", "_low", "_high")]
    codes = np.minimum.outer(group, group) * len(groups) + np.maximum.outer(group, group)
    found, counts = np.unique(codes[np.triu_indices(len(group), 1)], return_counts=True)
    a, b = np.divmod(found, max(len(groups), 1))
    table = pd.DataFrame({"group_a": groups[a], "group_b": groups[b], "pairs": counts})
    kinds = np.searchsorted(found, codes)
    table[[f"mean_{measure}", "low", "high"]] = means(kinds, np.minimum(spans[a], spans[b]))
    return dict(zip(headings, both, strict=True)), table
