"""Figures for pairs of cities with their errors by block, and what can be said of their order.

Pairs that share a city share its blocks, so their errors are tied. Adding up each block's terms
before squaring them gives the error of any weighted sum: a difference, or a group's mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import stdtr, stdtrit

from streetdiff.arrays import Array, ratio

LEAST_ENTRIES = 10  # of an atlas: with fewer, a percentile says nothing

_CITIES_AT_ONCE = 100

LEVEL = 0.025  # one-sided, so that a single test agrees with a 95% interval
MOST_PAIRED = 2000  # figures whose covariance is worth holding
_TIE = 1e-6


class Terms(NamedTuple):
    """One city's part in the errors of its pairs."""

    pairs: Array  # (n,) their rows
    by_block: Array  # (blocks, n) their squares sum to the variance that this city brings


@dataclass(frozen=True)
class Measurements:
    """Some figures with their standard errors, and the degrees of freedom of those."""

    value: Array
    error: Array
    degrees_of_freedom: Array

    def interval(self) -> tuple[Array, Array]:
        """The low and high ends, at 95%."""
        half = t_quantile(self.degrees_of_freedom, 0.975) * self.error
        return self.value - half, self.value + half

    def p_value_above(self, mark: Array | float) -> Array:
        """The one-sided p-value of each figure, were its true value `mark`."""
        p_value: Array = stdtr(self.degrees_of_freedom, ratio(mark - self.value, self.error, 0))
        return p_value


def t_quantile(degrees_of_freedom: Array, level: float) -> Array:
    """Student's, with the degrees of freedom rounded down to a tenth, so that few are needed."""
    distinct, place = np.unique(np.floor(degrees_of_freedom * 10 + 1e-6) / 10, return_inverse=True)
    quantile: Array = stdtrit(distinct, level)[place].reshape(np.shape(degrees_of_freedom))
    return quantile


def satterthwaite(variances: Array, degrees_by_part: Array) -> Array:
    """Satterthwaite's degrees of freedom for a sum of variances, which run along the first axis."""
    spread = (variances**2 / np.maximum(degrees_by_part, 1)).sum(axis=0)
    return np.maximum(ratio(variances.sum(axis=0) ** 2, spread, 1), 1)


@dataclass(frozen=True)
class Estimates(Measurements):
    """A figure for each pair, which is NaN where the pair has none."""

    pairs: Array  # (pairs, 2) the numbers of their cities
    terms: Sequence[Terms]  # for each city

    @cached_property
    def _unshared(self) -> Array:
        """The variance that the terms do not account for, taken to be each pair's own."""
        shared = np.zeros(len(self.value))
        for rows, by_block in self.terms:
            shared[rows] += (by_block**2).sum(axis=0)
        unshared: Array = np.nan_to_num(np.maximum(self.error**2 - shared, 0))
        return unshared

    def combine(self, weights: sparse.csr_array) -> Measurements:
        """Weighted sums of the pairs' figures. `weights` is (pairs, sums)."""
        variances = np.zeros((len(self.terms), weights.shape[1]))
        for city, (rows, by_block) in enumerate(self.terms):
            of_city = weights[rows]
            variances[city] = ((by_block @ of_city) ** 2).sum(axis=0)
            variances[city] += self._unshared[rows] / 2 @ of_city.power(2)
        degrees_by_part = np.array([[len(terms.by_block) - 1] for terms in self.terms])
        error = np.sqrt(variances.sum(axis=0))
        return Measurements(self.value @ weights, error, satterthwaite(variances, degrees_by_part))

    def means(self, pair: Array, group: Array, groups: int) -> Measurements:
        """The mean of each group of pairs, where `pair[i]` is in `group[i]`. NaN if it has none."""
        weights = self.mean_weights(pair, group, groups)
        means = self.combine(weights)
        value = np.where(weights.count_nonzero(axis=0), means.value, np.nan)
        return Measurements(value, means.error, means.degrees_of_freedom)

    def mean_weights(self, pair: Array, group: Array, groups: int) -> sparse.csr_array:
        """The weights that `means` combines with."""
        is_known = ~np.isnan(self.value[pair])
        pair, group = pair[is_known], group[is_known]
        shares = 1 / np.bincount(group, minlength=groups)[group]
        return sparse.csr_array((shares, (pair, group)), shape=(len(self.value), groups))

    def covariance(self, weights: sparse.csr_array) -> Array:
        """Between the sums that `combine` gives, (sums, sums)."""
        covariance: Array = (weights.T @ sparse.diags_array(self._unshared) @ weights).toarray()
        for start in range(0, len(self.terms), _CITIES_AT_ONCE):
            some = self.terms[start : start + _CITIES_AT_ONCE]
            combined = np.vstack([by_block @ weights[rows] for rows, by_block in some])
            covariance += combined.T @ combined
        return covariance

    def resampled(self, count: int, rng: np.random.Generator) -> Array:
        """The figures after drawing each city's blocks with replacement, (count, pairs).

        To first order: a block that is drawn twice adds its terms once more.
        """
        values = rng.standard_normal((count, len(self.value)), np.float32)
        values *= np.sqrt(self._unshared)
        values += self.value
        for rows, by_block in self.terms:
            blocks = len(by_block)
            drawn = rng.multinomial(blocks, np.full(blocks, 1 / blocks), count)
            values[:, rows] += (drawn - 1).astype(np.float32) @ by_block
        return values


def pairs_by_city(pairs: Array, cities: int) -> list[tuple[Array, Array]]:
    """For each city, the rows of its pairs and its opponent in each."""
    ends = pairs.ravel()
    order = np.argsort(ends, kind="stable")
    cuts = np.cumsum(np.bincount(ends, minlength=cities))[:-1]
    return [(places // 2, ends[places ^ 1]) for places in np.split(order, cuts)]


def discoveries(p_values: Array, level: float = LEVEL) -> Array:
    """Which of some p-values stand, by the rule of Benjamini and Hochberg (1995). NaN does not."""
    ordered = np.sort(p_values[~np.isnan(p_values)])
    passing = ordered[ordered * len(ordered) <= level * np.arange(1, len(ordered) + 1)]
    return p_values <= float(passing.max(initial=-1))


def rank_ranges(figures: Measurements, covariance: Array | None = None) -> tuple[Array, Array]:
    """The lowest and the highest rank that each figure may have, at 95%. The least has rank 1.

    Each is tested against all the others, with Bonferroni's correction. Without a `covariance`,
    two differ only if their widened intervals are apart, which holds however they are tied.
    """
    value, count = figures.value, len(figures.value)
    critical = t_quantile(figures.degrees_of_freedom, 1 - LEVEL / max(count - 1, 1))
    if covariance is None:
        reach = critical * figures.error + _TIE
        lows, highs = value - reach, value + reach
        surely_less = np.searchsorted(np.sort(highs), lows)
        surely_more = count - np.searchsorted(np.sort(lows), highs, side="right")
        return surely_less + 1, count - surely_more
    variance = covariance.diagonal()
    gap_variance = np.maximum(variance[:, None] + variance - 2 * covariance, 0)
    # Each figure's critical value counts by its share of the variance (Cochran and Cox).
    share = variance + _TIE**2
    gap_critical = np.add.outer(critical * share, critical * share) / np.add.outer(share, share)
    is_above = value[:, None] - value > gap_critical * np.sqrt(gap_variance) + _TIE
    return is_above.sum(axis=1) + 1, count - is_above.sum(axis=0)


def widened_to(ranges: tuple[Array, Array], headline: Array) -> tuple[Array, Array]:
    """Ranges that also hold each rank by another figure, so that no claim contradicts that one."""
    ordered = np.sort(headline)
    is_known = ~np.isnan(headline)
    first, last = (
        np.searchsorted(ordered, headline) + 1,
        np.searchsorted(ordered, headline, "right"),
    )
    low, high = ranges
    return (
        np.where(is_known, np.minimum(low, first), low),
        np.where(is_known, np.maximum(high, last), high),
    )


def percentiles_of(
    values: ArrayLike, among: ArrayLike, *, least: int = 1, tie: float = 1e-9
) -> Array:
    """The percentage of `among` that lies below each value, where a tie counts half.

    NaN for a missing value, and for all if under `least` of `among` are known. Figures are tied
    if they differ by at most `tie` times one more than the value's size.
    """
    values, among = np.asarray(values, float), np.asarray(among, float)
    known = np.sort(among[~np.isnan(among)])
    if len(known) < least:
        return np.full(values.shape, np.nan)
    slack = tie * (1 + np.abs(values))
    below = np.searchsorted(known, values - slack) + np.searchsorted(known, values + slack, "right")
    return np.where(np.isnan(values), np.nan, 50 * below / len(known))
