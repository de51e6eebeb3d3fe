"""Contrasts, discoveries, ranks and groups, on figures whose truth and errors are planted."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import three_towns, town
from scipy import sparse, stats

import streetdiff as sd
from streetdiff.inference.claims import surviving_groups
from streetdiff.inference.estimates import (
    LEVEL,
    Estimates,
    Measurements,
    Terms,
    discoveries,
    pairs_by_city,
    rank_ranges,
    widened_to,
)

BLOCKS = 12


def drawn(truth, cities, rng, noise=0.1):
    """Each pair's figure is its truth plus the mean of a draw from each block of its two cities.

    Most of a block's draw is the same against every opponent.
    """
    pairs = np.array(list(combinations(range(cities), 2)))
    value, variance, terms = truth + np.zeros(len(pairs)), np.zeros(len(pairs)), []
    for rows, _ in pairs_by_city(pairs, cities):
        draws = rng.normal(0, noise, (BLOCKS, 1)) + rng.normal(0, noise / 3, (BLOCKS, len(rows)))
        value[rows] += draws.mean(axis=0)
        variance[rows] += stats.sem(draws) ** 2
        terms.append(Terms(rows, (draws - draws.mean(axis=0)) / np.sqrt(BLOCKS * (BLOCKS - 1))))
    return Estimates(value, np.sqrt(variance), np.full(len(pairs), 2 * BLOCKS - 2), pairs, terms)


@pytest.mark.parametrize(
    "weights", [[1, -1, 0, 0, 0, 0], [1, 0, 0, 0, 0, -1], [1 / 6] * 6], ids=str
)
def test_the_interval_of_a_difference_or_a_mean_holds_the_truth_in_95_of_100(weights):
    rng, column = np.random.default_rng(0), sparse.csr_array(np.array([weights], float).T)
    ends = np.array([drawn(0, 4, rng).combine(column).interval() for _ in range(400)])
    assert (ends.prod(axis=1) < 0).mean() == pytest.approx(0.95, abs=0.03)


def test_resamples_vary_as_the_covariance_says():
    rng = np.random.default_rng(0)
    estimates = drawn(0, 4, rng)
    covariance = estimates.covariance(sparse.eye_array(6, format="csr"))
    assert covariance.diagonal() == pytest.approx(estimates.error**2)
    resampled = np.cov(estimates.resampled(20_000, rng).T)
    assert resampled == pytest.approx(covariance, abs=0.04 * covariance.max())


@given(st.integers(0, 10**6), st.integers(1, 40))
def test_discoveries_are_scipys(seed, count):
    chances = np.random.default_rng(seed).random(count) ** 4
    expected = stats.false_discovery_control(chances) <= LEVEL
    assert discoveries(np.append(chances, np.nan)).tolist() == [*expected, False]


@pytest.mark.parametrize("covariance", [None, np.eye(5) * 0.01**2])
def test_rank_ranges_part_what_is_far_apart_and_nothing_else(covariance):
    figures = Measurements(np.array([0.5, 0.1, 0.51, 0.9, 0.49]), np.full(5, 0.01), np.full(5, 30))
    assert np.array(rank_ranges(figures, covariance)).tolist() == [[2, 1, 2, 5, 2], [4, 1, 4, 5, 4]]


def test_among_equals_an_extreme_is_seldom_named():
    rng, named = np.random.default_rng(0), 0
    for _ in range(200):
        estimates = drawn(0, 5, rng)
        low, high = rank_ranges(estimates, estimates.covariance(sparse.eye_array(10, format="csr")))
        named += (high == 1).any() or (low == 10).any()
    assert named <= 10


def test_a_range_is_widened_to_the_rank_by_the_headline():
    ranks = np.array([1, 2, 3])
    widened = widened_to((ranks, ranks), np.array([0.8, 0.7, np.nan]))
    assert np.array(widened).tolist() == [[1, 1, 3], [2, 2, 3]]


def test_planted_groups_survive_and_those_of_noise_do_not():
    rng, group = np.random.default_rng(0), np.array([1, 2, 1, 3, 2, 3])
    truth = np.array([0.1 if a == b else 0.6 for a, b in combinations(group, 2)])
    is_usable = np.ones(len(truth), bool)
    assert surviving_groups(drawn(truth, 6, rng), is_usable, 0).tolist() == group.tolist()
    found = [surviving_groups(drawn(0.5, 6, rng), is_usable, 0) for _ in range(40)]
    assert sum(groups is not None for groups in found) <= 3


@pytest.mark.parametrize("measure", ["rate", "distance"])
def test_a_study_finds_the_town_that_differs_and_no_more(measure):
    result = sd.compare(three_towns())
    assert result.rates["differs"].tolist() == [False, True, True]
    assert result.rates[["rank_low", "rank_high"]].to_numpy().tolist() == [[1, 1], [2, 3], [2, 3]]
    assert result.cities["street_group"].tolist() == [1, 1, 2]
    clear = result.contrast(("Fine", "Coarse"), ("Fine", "Twin"), measure=measure)
    assert clear.is_clear
    assert clear.difference == pytest.approx(np.diff(result.rates[measure])[0], abs=1e-6)
    assert not result.contrast(("Fine", "Coarse"), ("Twin", "Coarse"), measure=measure).is_clear


def test_draws_of_one_pattern_get_no_rank_and_no_group():
    result = sd.compare([*three_towns()[:2], town("Triplet", 40, seed=3)])
    assert not result.rates["differs"].any() and result.cities["street_group"].isna().all()
    assert result.rates[["rank_low", "rank_high"]].to_numpy().tolist() == [[1, 3]] * 3
