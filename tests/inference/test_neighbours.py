"""Correlations over districts whose neighbours are alike."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr

from streetdiff.inference.neighbours import Neighbours, correlation_interval

POINTS = np.random.default_rng(0).random((77, 2)) * 0.2


def fields(count, seed, range_deg=0.03):
    covariance = np.exp(-cdist(POINTS, POINTS, "sqeuclidean") / (2 * range_deg**2))
    rng = np.random.default_rng(seed)
    return rng.multivariate_normal(np.zeros(77), covariance, count, method="eigh")


def related(values, measures):
    return Neighbours(POINTS).correlations(values, measures.T)


def test_without_likeness_between_neighbours_it_is_spearmans_test():
    values, *measures = np.random.default_rng(1).normal(size=(21, 77))
    values[:5] = measures[0][70:] = np.nan
    table = related(values, np.array(measures))
    expected = np.array([spearmanr(values, one, nan_policy="omit") for one in measures], float)
    assert table["correlation"].to_numpy() == pytest.approx(expected[:, 0])
    assert table["p"].to_numpy() == pytest.approx(expected[:, 1], abs=0.03)
    assert table["districts"][:2].tolist() == [65, 72]


def test_unrelated_smooth_fields_are_seldom_found_where_the_plain_test_finds_many():
    values, measures = fields(20, 2), fields(20, 3)
    found = np.mean([related(one, measures)["p"] <= 0.05 for one in values])
    plainly = np.mean(spearmanr(values, measures, axis=1).pvalue[:20, 20:] <= 0.05)
    assert found <= 0.08 and plainly > 0.25


def test_a_planted_correlation_is_found_and_the_interval_agrees_with_the_test():
    measure = fields(1, 4)[0] + np.random.default_rng(4).normal(size=77)
    noise = np.random.default_rng(5).normal(size=(100, 77))
    table = related(measure, 0.5 * measure / measure.std() + 0.75**0.5 * noise)
    low, high = correlation_interval(table["correlation"], table["effective_districts"], 0.01)
    assert (table["p"] <= 0.01).mean() >= 0.8
    assert ((low > 0) == (table["p"] <= 0.01)).all() and (high > table["correlation"]).all()
