"""Why two cities differ: the plain properties that tell their held-out tiles apart."""

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.tiles.blocks import CEDED
from streetdiff.tiles.properties import PROPERTIES

_THRESHOLDS = np.linspace(0.025, 0.975, 39)
_MOST_FOLDS = 10  # where each block is a fold, several are held out at a time


def explain_values(values: list[Array], folds: list[Array]) -> pd.DataFrame:
    """From each city's properties, (tiles, properties), and its tiles' folds."""
    kept = [fold != CEDED for fold in folds]
    values = [table[rows] for table, rows in zip(values, kept, strict=True)]
    folds = [np.where(fold < 0, fold, fold % _MOST_FOLDS) for fold in folds]
    evidence = _evidence(values, [fold[rows] for fold, rows in zip(folds, kept, strict=True)])
    typical = [pd.DataFrame(table).median().to_numpy() for table in values]
    spread = np.sqrt(sum(pd.DataFrame(table).var().to_numpy() for table in values))
    reasons = pd.DataFrame(
        {
            "property": list(PROPERTIES),
            "evidence": evidence,
            "median_a": typical[0],
            "median_b": typical[1],
            "effect": np.abs(typical[0] - typical[1])
            / (spread + 1e-3 * (typical[0] + typical[1]) + 1e-9),
        }
    ).dropna()
    reasons["text"] = [
        f"{measure.title}: {measure.show(a)}{measure.unit} against {measure.show(b)}"
        for measure, a, b in zip(
            map(PROPERTIES.__getitem__, reasons["property"]),
            reasons["median_a"],
            reasons["median_b"],
            strict=True,
        )
    ]
    ranked = reasons.sort_values(["evidence", "effect"], ascending=False, ignore_index=True)
    return ranked.drop(columns="effect")


def _evidence(values: list[Array], folds: list[Array]) -> Array:
    """Choose one threshold for each property on the training tiles, and try it on the rest."""
    hits = np.zeros((2, len(PROPERTIES)))
    tested = np.zeros((2, 1))
    columns = np.arange(len(PROPERTIES))
    for fold in np.unique(np.concatenate(folds)):
        if fold < 0:
            continue
        training = [
            table[tile_folds != fold] for table, tile_folds in zip(values, folds, strict=True)
        ]
        thresholds = np.concatenate([_quantiles(table) for table in training])
        thresholds = np.sort(thresholds, axis=0)
        thresholds = (thresholds[1:] + thresholds[:-1]) / 2
        above_a, above_b = (_sides(table[:, None], thresholds).mean(axis=0) for table in training)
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
    """(thresholds, properties), passing over missing values, which sort last."""
    known = np.isfinite(values).sum(axis=0)
    rows = (_THRESHOLDS[:, None] * known).astype(np.int64)
    return np.take_along_axis(np.sort(values, axis=0), rows, axis=0)


def _sides(values: Array, thresholds: Array) -> Array:
    """1 above, -1 below, and 0 where a tile lacks the property."""
    sides: Array = (values > thresholds).astype(np.int8) - (values <= thresholds)
    return sides
