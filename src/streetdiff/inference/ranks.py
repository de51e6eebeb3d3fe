"""What can be said of the order of many figures, allowing for the number of comparisons."""

import numpy as np

from streetdiff.arrays import Array
from streetdiff.inference.estimates import Figures, t_quantile

LEVEL = 0.025  # one-sided, so that a single test agrees with a 95% interval
MOST_PAIRED = 2000  # figures whose covariance is worth holding
_TIE = 1e-6


def discoveries(chances: Array) -> Array:
    """Which of some p-values stand, by the rule of Benjamini and Hochberg (1995). NaN does not."""
    ordered = np.sort(chances[~np.isnan(chances)])
    passing = ordered[ordered * len(ordered) <= LEVEL * np.arange(1, len(ordered) + 1)]
    return chances <= float(passing.max(initial=-1))


def rank_ranges(figures: Figures, covariance: Array | None = None) -> tuple[Array, Array]:
    """The lowest and the highest rank that each figure may have, at 95%. The least has rank 1.

    Each is tested against all the others, with Bonferroni's correction. Without a `covariance`,
    two differ only if their widened intervals are apart, which holds however they are tied.
    """
    value, count = figures.value, len(figures.value)
    critical = t_quantile(figures.freedom, 1 - LEVEL / max(count - 1, 1))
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
