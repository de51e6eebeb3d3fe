"""How much of the variation between cities goes with a figure, where cities come in clusters.

The share is PERMANOVA's R² (Anderson 2001; McArdle and Anderson 2001). Cities of one country are
alike, so shuffling cities would find effects that are not there. The test turns the sign of whole
clusters instead, as the wild cluster bootstrap does (Cameron, Gelbach and Miller 2008).
"""

from collections.abc import Callable
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
from scipy.linalg import orth

from streetdiff.arrays import Array
from streetdiff.inference.estimates import Measurements
from streetdiff.inference.mantel import holm

LEVEL = 0.05
LEAST_BEARING = 3  # clusters that an effect must rest on
_LEAST_SPARE = 4  # cities beyond those that the fit uses up
_FLIPS = 9_999
_IN_CLUSTER = 0.5  # the working correlation between two cities of a cluster
_TINY = 1e-9


def least_clusters(tests: int = 1) -> int:
    """With fewer, no pattern of signs is rare enough for one of so many tests to pass."""
    return 1 + int(np.ceil(np.log2(tests / LEVEL)))


def with_verdicts(tests: pd.DataFrame) -> pd.DataFrame:
    """After `p`, Holm's `p_corrected` over all the rows, and whether each `is_clear`."""
    corrected, table = holm(tests["p"].to_numpy(float)), tests.copy()
    after_p = table.columns.get_loc("p") + 1
    table.insert(after_p, "p_corrected", corrected)
    table.insert(after_p + 1, "is_clear", corrected <= LEVEL)
    return table


def gram_of(distances: Array) -> Array:
    """Gower's products of the cities' centred vectors, from their squared distances."""
    centred = distances - distances.mean(axis=0)
    gram: Array = -(centred - centred.mean(axis=1, keepdims=True)) / 2
    return gram


class Design:
    """A figure or a grouping of some cities, with what the controls account for taken out.

    Args:
        columns: (cities, n) a figure, or a column of 0 and 1 for each group.
        controls: (cities, m) likewise. A constant is added.
        cluster: (cities,) a number for each city's cluster.
        seed: Of the signs, where there are too many clusters to try them all.
    """

    def __init__(self, columns: Array, controls: Array, cluster: Array, seed: int = 0) -> None:
        self._given, self._seed = (columns, controls), seed
        self._cluster = pd.factorize(cluster)[0]
        self.clusters = int(self._cluster.max(initial=-1)) + 1
        self._controls = orth(_standardised(np.column_stack([controls, np.ones(len(cluster))])))
        left, sizes, _ = np.linalg.svd(self.residuals(_standardised(columns)), full_matrices=False)
        self._basis = left[:, sizes > 1e-6]  # orthonormal, and at right angles to the controls

    def residuals(self, values: Array) -> Array:
        """What the controls leave of some columns."""
        left: Array = values - self._controls @ (self._controls.T @ values)
        return left

    @property
    def varies(self) -> bool:
        """Whether anything of it is left after the controls."""
        return bool(self._basis.shape[1])

    @property
    def has_spare_cities(self) -> bool:
        used: int = self._controls.shape[1] + self._basis.shape[1]
        return len(self._cluster) - used >= _LEAST_SPARE

    @property
    def bearing_clusters(self) -> float:
        """How many equal clusters its variation amounts to. A label of one country has about 1."""
        leverage = np.bincount(self._cluster, (self._basis**2).sum(axis=1))
        return float(leverage.sum() ** 2 / (leverage**2).sum())

    def share(self, gram: Array) -> float:
        """Of all the variation, that which goes with it beyond the controls."""
        explained = (self._basis * (gram @ self._basis)).sum()
        total = gram.trace() - gram.mean() * len(gram)
        return float(np.clip(explained / total, 0, 1)) if total > _TINY else 0.0

    def p_value(self, gram: Array) -> float:
        """Each cluster's residuals keep or turn their sign, and are fitted again."""
        return _p_value(self._statistics(*self._sums_of_squares(gram)))

    def correlation(self, values: Array) -> float:
        """Of some values with it, after the controls. It has a sign only for a single figure."""
        left, (columns, _) = self.residuals(values), self._given
        if (size := np.linalg.norm(left)) <= _TINY * np.linalg.norm(values):
            return np.nan
        sign = np.sign(left @ columns[:, 0]) if columns.shape[1] == 1 else 1
        return float(sign * np.linalg.norm(left @ self._basis) / size)

    def interval(self, gram: Array) -> tuple[float, float, float]:
        """The 95% interval of the share among all such cities, and the share that chance gives.

        A sample's share is too high by about that, so the interval lies round the share less it.
        It is a jackknife's over clusters, on the root, whose error varies less. It is widened to
        hold the share.

        Near 0 a jackknife errs wide. There the low end follows from the test: the effect's length
        is at least that of its estimate, less the longest that chance gives in 19 of 20 cases.
        So the interval leaves out 0 where the test finds an effect, and only there.
        """
        columns, controls = self._given

        def root_of(rows: Array) -> float:
            design = Design(columns[rows], controls[rows], self._cluster[rows])
            return float(np.sqrt(design.share(gram[np.ix_(rows, rows)])))

        explained, noise = self._sums_of_squares(gram)
        share, chance = self.share(gram), max(explained.mean(), 0)
        low, high = np.ravel(jackknife(root_of, self._cluster).interval()).clip(0) ** 2 - chance
        statistic = self._statistics(explained, noise)
        if _p_value(statistic) > LEVEL:
            low = 0
        else:
            critical = np.quantile(statistic, 1 - LEVEL, method="inverted_cdf")
            low = max(low, share * (1 - np.sqrt(max(critical / statistic[0], 0))) ** 2)
        return float(low), float(np.clip(high, share, 1)), float(chance)

    def _statistics(self, explained: Array, noise: Array) -> Array:
        """The explained sum of squares, over its cluster-robust estimate were there no effect.

        Turned residuals lose a part to the controls, so it is set against its expectation under
        the same signs.
        """
        return np.asarray(explained / np.maximum(noise, _TINY) / self._expected_statistic)

    @cached_property
    def _weights(self) -> tuple[Array, Array]:
        """What each product of two cities' residuals counts for, in the two sums of squares."""
        hat = self._basis @ self._basis.T
        in_clusters = hat * np.equal.outer(self._cluster, self._cluster)
        return hat, self.residuals(self.residuals(in_clusters).T)

    @cached_property
    def _expected_statistic(self) -> Array:
        covariance = _IN_CLUSTER * np.equal.outer(self._cluster, self._cluster)
        np.fill_diagonal(covariance, 1)
        explained, noise = np.maximum(self._sums_of_squares(covariance), _TINY)
        return np.asarray(explained / noise)

    def _sums_of_squares(self, gram: Array) -> list[Array]:
        """Under each pattern of signs. They are quadratic in those, so no fit is repeated."""
        left = self.residuals(self.residuals(gram).T) / max(gram.trace(), _TINY)
        members = np.eye(self.clusters)[self._cluster]
        by_cluster = (members.T @ (weights * left) @ members for weights in self._weights)
        return [np.vecdot(self._signs @ products, self._signs) for products in by_cluster]

    @cached_property
    def _signs(self) -> Array:
        """(flips, clusters). The first row keeps them all."""
        if 2 ** (self.clusters - 1) <= _FLIPS:  # turning all of them changes nothing
            return np.array([(1.0, *rest) for rest in product((1, -1), repeat=self.clusters - 1)])
        signs = np.random.default_rng(self._seed).choice([1.0, -1.0], (_FLIPS + 1, self.clusters))
        signs[0] = 1
        return signs


def _p_value(statistic: Array) -> float:
    """The share of the patterns of signs that reach the first one's statistic."""
    return float(np.mean(statistic >= statistic[0] - _TINY * abs(statistic[0])))


def _standardised(columns: Array) -> Array:
    """Each of length 1, so that no unit decides which are told apart."""
    scaled: Array = columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-300)
    return scaled


def jackknife(figure_of: Callable[[Array], Array | float], cluster: Array) -> Measurements:
    """Some figures with their errors over clusters. `figure_of` is told which cities to use.

    The error is NaN for a figure that cannot be had without one of the clusters.
    """
    value = np.atleast_1d(figure_of(np.ones(len(cluster), bool)))
    without = np.array([np.atleast_1d(figure_of(cluster != one)) for one in np.unique(cluster)])
    if (degrees := len(without) - 1) < 1:
        return Measurements(value, value * np.nan, np.ones(len(value)))
    return Measurements(value, np.sqrt(degrees * without.var(axis=0)), np.full(len(value), degrees))


def clusters_spanned(group: pd.Series | Array, cluster: Array) -> pd.Series:
    """By group, in how many clusters its cities lie."""
    return pd.Series(cluster).groupby(np.asarray(group)).nunique()


def jackknife_of_groups(
    figure_of: Callable[[Array], Array | float], cluster: Array, fewest: Array
) -> Measurements:
    """As `jackknife`, for figures of groups. With under three clusters, one has no error.

    `fewest` has, for each figure, the number of clusters of the narrowest group that it rests on.
    """
    found = jackknife(figure_of, cluster)
    error = np.where(fewest >= LEAST_BEARING, found.error, np.nan)
    return Measurements(found.value, error, np.maximum(fewest - 1, 1))
