"""A permutation test between two matrices of pairs. Pairs share cities, so cities are shuffled."""

import math
from itertools import permutations

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from streetdiff.arrays import Array

_SHUFFLES = 9_999
_MOST_CELLS = 10**8  # with hundreds of cities, fewer shuffles


def mantel(rates: Array, differences: Array, seed: int, *, ranks: bool) -> tuple[float, float]:
    """The correlation over pairs, and how often shuffled cities reach it. Mantel (1967)."""
    size = len(rates)
    x, y = (squareform(matrix, checks=False).astype(float) for matrix in (rates, differences))
    if size < 3 or not np.ptp(x) or not np.ptp(y):
        return np.nan, np.nan
    x, y = (_unit(pd.Series(side).rank().to_numpy() if ranks else side) for side in (x, y))
    if math.factorial(size) <= _SHUFFLES:
        orders = np.array(list(permutations(range(size))))
    else:
        count = min(_SHUFFLES, max(_MOST_CELLS // len(x), 999))
        orders = np.tile(np.arange(size), (count + 1, 1))
        orders[1:] = np.random.default_rng(seed).permuted(orders[1:], axis=1)
    square, (first, second) = squareform(y), np.triu_indices(size, 1)
    batches = np.array_split(orders, max(len(orders) * len(x) // 10**6, 1))
    shuffled = np.concatenate([square[batch[:, first], batch[:, second]] @ x for batch in batches])
    return float(x @ y), float((shuffled >= x @ y - 1e-12).mean())


def _unit(values: Array) -> Array:
    centred = values - values.mean()
    unit: Array = centred / np.linalg.norm(centred)
    return unit


def holm(p_values: Array) -> Array:
    """Holm's correction for the number of tests. A missing value is no test."""
    order = np.argsort(p_values)[: np.isfinite(p_values).sum()]
    corrected = np.full(len(p_values), np.nan)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1)
