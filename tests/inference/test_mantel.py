"""Mantel's test and Holm's correction."""

from itertools import permutations

import numpy as np
import pytest
from known_parts import samples
from scipy import stats
from scipy.spatial.distance import pdist, squareform

import streetdiff as sd
from streetdiff.inference.mantel import holm, mantel


def test_mantel_is_the_exact_permutation_test():
    rng = np.random.default_rng(0)
    x, y = (squareform(pdist(rng.normal(size=(5, 2)))) for _ in range(2))
    every = [
        stats.spearmanr(squareform(x), squareform(y[np.ix_(o, o)])).statistic
        for o in permutations(range(5))
    ]
    assert mantel(x, y, 0, ranks=True) == pytest.approx(
        (every[0], np.mean(np.array(every) >= every[0] - 1e-12))
    )
    assert holm(np.array([0.04, np.nan, 0.01, 0.03])) == pytest.approx(
        [0.06, np.nan, 0.03, 0.06], nan_ok=True
    )


def test_random_indicators_are_rejected_a_twentieth_of_the_time():
    rates, rng = sd.compare(samples()).matrix.to_numpy(), np.random.default_rng(0)
    p = [
        mantel(rates, squareform(pdist(rng.normal(size=(7, 1)))), 0, ranks=True)[1]
        for _ in range(400)
    ]
    assert np.mean(np.array(p) <= 0.05) == pytest.approx(0.05, abs=0.03)
