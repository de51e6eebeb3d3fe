"""Why two cities differ: the plain properties that tell their held-out tiles apart.

Ten plain properties are tried one at a time. A threshold is chosen on each fold's training tiles,
and a property's evidence is its balanced accuracy on the held-out ones. The page shows up to four
with at least 0.6, with each city's median tile.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.descriptions.properties import PROPERTIES, Property
from streetdiff.inference.estimates import LEAST_ENTRIES, percentiles_of
from streetdiff.tiles.grid import CEDED

_THRESHOLDS = np.linspace(0.025, 0.975, 39)
_MOST_FOLDS = 10  # where each block is a fold, several are held out at a time
_MOST_DECIMALS = 1  # that are added to tell two values apart


def explain_values(
    values: list[Array],
    folds: list[Array],
    labels: Sequence[str],
    atlas_values: pd.DataFrame | None,
    properties: Mapping[str, Property] = PROPERTIES,
) -> pd.DataFrame:
    """From each city's properties, (tiles, properties), and its tiles' folds.

    `atlas_values` has a column per property, with the median tile of each city of an atlas.
    """
    order, evidence, medians = ranked_evidence(values, folds)
    reasons = pd.DataFrame(
        {
            "property": np.array(list(properties))[order],
            "evidence": evidence[order],
            "median_a": medians[0, order],
            "median_b": medians[1, order],
        }
    )
    among = pd.DataFrame(atlas_values, columns=list(properties), dtype=float)
    reasons[["percentile_a", "percentile_b"]] = [
        percentiles_of(
            np.array([row.median_a, row.median_b]),
            among[row.property].to_numpy(),
            least=LEAST_ENTRIES,
        )
        for row in reasons.itertuples()
    ]
    reasons.insert(
        4,
        "text",
        [_in_words(row, properties[str(row.property)], *labels) for row in reasons.itertuples()],
    )
    return reasons


def ranked_evidence(values: list[Array], folds: list[Array]) -> tuple[Array, Array, Array]:
    """The properties that both cities have, strongest first; and all evidence and medians."""
    kept = [fold != CEDED for fold in folds]
    values = [table[rows] for table, rows in zip(values, kept, strict=True)]
    folds = [np.where(fold < 0, fold, fold % _MOST_FOLDS) for fold in folds]
    evidence = _evidence(values, [fold[rows] for fold, rows in zip(folds, kept, strict=True)])
    tables = [pd.DataFrame(table) for table in values]
    a, b = medians = np.array([table.median() for table in tables])
    spread = np.sqrt(sum(table.var().to_numpy() for table in tables))
    effect = np.abs(a - b) / (spread + 1e-3 * np.abs(a + b) + 1e-9)
    order = np.lexsort((-effect, -evidence))
    return order[~np.isnan(effect[order])], evidence, medians


def contrast_in_words(
    measure: Property,
    medians: Iterable[float],
    labels: Iterable[str],
    remarks: Sequence[str] = ("", ""),
) -> str:
    """Two cities' median tiles in one property. A remark follows each city's name."""
    (median_a, median_b), (city_a, city_b) = medians, labels
    for more_decimals in range(_MOST_DECIMALS + 1):
        a, b = (measure.show(value, more_decimals) for value in (median_a, median_b))
        if a != b:
            return (
                f"{measure.title}: {a}{measure.unit} in {city_a}{remarks[0]} "
                f"against {b} in {city_b}{remarks[1]}"
            )
    both = f"{measure.show(median_a)}{measure.unit}"
    return f"{measure.title}: {both} in the median tile of both {city_a} and {city_b}"


def _in_words(reason: Any, measure: Property, *labels: str) -> str:
    medians = reason.median_a, reason.median_b
    if np.isnan(reason.percentile_a):
        return contrast_in_words(measure, medians, labels)
    remarks = (
        f" (percentile {reason.percentile_a:.0f} of the atlas's cities)",
        f" (percentile {reason.percentile_b:.0f})",
    )
    return contrast_in_words(measure, medians, labels, remarks)


def _evidence(values: list[Array], folds: list[Array]) -> Array:
    """Choose one threshold for each property on the training tiles, and try it on the rest."""
    hits = np.zeros((2, values[0].shape[1]))
    tested = np.zeros((2, 1))
    columns = np.arange(values[0].shape[1])
    for fold in np.unique(np.concatenate(folds)):
        if fold < 0:
            continue
        training = [
            np.sort(table[tile_folds != fold], axis=0)
            for table, tile_folds in zip(values, folds, strict=True)
        ]
        thresholds = np.concatenate([_quantiles(table) for table in training])
        thresholds = np.sort(thresholds, axis=0)
        thresholds = (thresholds[1:] + thresholds[:-1]) / 2
        above_a, above_b = (_mean_sides(table, thresholds) for table in training)
        best = np.abs(above_a - above_b).argmax(axis=0)
        direction = np.sign(above_a - above_b)[best, columns]
        for city, sign in enumerate((1, -1)):
            held = values[city][folds[city] == fold]
            hits[city] += (1 + sign * direction * _sides(held, thresholds[best, columns])).sum(
                axis=0
            ) / 2
            tested[city] += len(held)
    evidence: Array = (hits / np.maximum(tested, 1)).mean(axis=0)
    return evidence


def _quantiles(values: Array) -> Array:
    """(thresholds, properties) of sorted columns, passing over missing values, which are last."""
    known = np.isfinite(values).sum(axis=0)
    rows = (_THRESHOLDS[:, None] * known).astype(np.int64)
    return np.take_along_axis(values, rows, axis=0)


def _mean_sides(values: Array, thresholds: Array) -> Array:
    """The mean of `_sides` over sorted columns, at each threshold."""
    columns = zip(values.T, thresholds.T, strict=True)
    below = np.array([column.searchsorted(limits, "right") for column, limits in columns]).T
    known = (~np.isnan(values)).sum(axis=0)
    return np.where(np.isnan(thresholds), 0, known - 2 * below) / len(values)


def _sides(values: Array, thresholds: Array) -> Array:
    """1 above, -1 below, and 0 where a tile lacks the property."""
    sides: Array = (values > thresholds).astype(np.int8) - (values <= thresholds)
    return sides
