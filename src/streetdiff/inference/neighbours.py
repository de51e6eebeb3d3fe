"""Rank correlations over districts, where neighbours are alike and so count for less."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import pdist
from scipy.special import stdtr, stdtrit

from streetdiff.arrays import Array, ratio
from streetdiff.geometry.earth import on_sphere_m

LEAST_DISTRICTS = 8
_GROWTH = 1.5  # each class of distance has so many times the pairs of the one before


class Neighbours:
    """Every two places, in classes of the distance between them.

    Args:
        points: (places, 2) in degrees.
    """

    def __init__(self, points: Array) -> None:
        size = self._size = len(points)
        gaps_m = pdist(on_sphere_m(points))
        counts = size * np.cumsum(_GROWTH ** np.arange(40))
        edges_m = np.sort(gaps_m)[counts[counts < len(gaps_m)].astype(int)]
        first, second = np.triu_indices(size, 1)
        rows = np.searchsorted(edges_m, gaps_m) * size + first
        shape = (len(edges_m) + 1) * size, size
        self._pairs = sparse.csr_array((np.ones(len(rows)), (rows, second)), shape)

    def correlations(self, values: Array, measures: Array) -> pd.DataFrame:
        """Spearman's correlation of some values with each measure, and its test.

        This is the modified t-test of Clifford, Richardson and Hémon (1989), which Dutilleul (1993)
        refines: the variance of a correlation between unrelated maps follows from their two
        correlograms, and gives the number of independent places that they are worth.

        Args:
            values: (places,) with NaN where unknown.
            measures: (places, measures), likewise.

        Returns:
            A row per measure: `correlation`, the `districts` that have both, how many they are
            worth as `effective_districts`, and a two-sided `p`. With under eight districts, or
            nothing that varies, the last two are NaN.
        """
        is_known = ~np.isnan(measures) & ~np.isnan(values)[:, None]
        x, y = (
            _unit_ranks(np.where(is_known, side, np.nan)) for side in (values[:, None], measures)
        )
        count = is_known.sum(axis=0)
        correlation = np.where(x.any(axis=0) & y.any(axis=0), (x * y).sum(axis=0), np.nan)
        pairs, of_x, of_y = map(self._products, (is_known.astype(float), x, y))
        variance = ratio(np.ones(len(count)), count) + 2 * ratio(of_x * of_y, pairs, 0).sum(axis=0)
        effective = np.clip(1 + 1 / np.maximum(variance, 1e-9), 3, count)
        effective[(count < LEAST_DISTRICTS) | np.isnan(correlation)] = np.nan
        t = correlation * np.sqrt((effective - 2) / np.maximum(1 - correlation**2, 1e-12))
        columns = {"correlation": correlation.clip(-1, 1), "districts": count}
        p = 2 * stdtr(effective - 2, -np.abs(t))
        return pd.DataFrame(columns | {"effective_districts": effective, "p": p})

    def _products(self, columns: Array) -> Array:
        """(classes, columns) the product of a pair's two values, summed over each class."""
        of_others = (self._pairs @ columns).reshape(-1, self._size, columns.shape[1])
        products: Array = (of_others * columns).sum(axis=1)
        return products


def _unit_ranks(columns: Array) -> Array:
    """Centred and of length 1, with 0 where unknown. Rounding errors do not break a tie."""
    ranks = pd.DataFrame(columns.astype(np.float32)).rank()
    centred = (ranks - ranks.mean()).fillna(0).to_numpy()
    return ratio(centred, np.linalg.norm(centred, axis=0), 0)


def correlation_interval(correlation: Array, effective: Array, level: Array) -> tuple[Array, Array]:
    """On Fisher's scale. It leaves out 0 just where the test's p-value is under `level`."""
    t = stdtrit(effective - 2, 1 - level / 2)
    half = np.arcsinh(t / np.sqrt(effective - 2))
    z = np.arctanh(correlation * (1 - 1e-12))
    return np.minimum(np.tanh(z - half), correlation), np.maximum(np.tanh(z + half), correlation)
