"""Rates and their intervals, from verdicts whose sums can be done by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from streetdiff.inference.rates import calibrated_interval, error_factor, rate_of
from streetdiff.inference.sides import Split
from streetdiff.inference.trials import PairScores, Verdicts
from streetdiff.settings import Evaluation


def row_of(*hits, model="morphology", **evaluation):
    """Each side's verdicts are in blocks of ten."""
    sides = tuple(
        Verdicts(Split(np.zeros(len(hit)), np.arange(len(hit)) // 10, 1), 2.0 * hit - 1, 1.0 * hit)
        for hit in hits
    )
    return rate_of(PairScores(sides, model, "pair"), Evaluation(**evaluation))


@pytest.mark.parametrize("model", ["morphology", "wl"])
def test_the_block_interval_by_hand(model):
    a = np.concatenate([np.arange(10) < hits for hits in (10, 6, 8, 8)])
    b = np.concatenate([np.arange(10) < hits for hits in (9, 5, 7, 7, 7)])
    row = row_of(a, b, model=model)
    variances = np.array([4 / 3 * 8 / 40**2, 5 / 4 * 8 / 50**2]) / 4
    error, freedom = np.sqrt(variances.sum()), variances.sum() ** 2 / (variances**2 / [3, 4]).sum()
    assert row["rate"] == pytest.approx(0.75)
    for end in (row["low"], row["high"]):
        reach = stats.t.ppf(0.975, freedom) * error_factor(model, end) * error
        assert abs(end - 0.75) == pytest.approx(reach)
    t_value = 0.25 / (error_factor(model, 0.5) * error)
    assert row["p_value"] == pytest.approx(stats.t.sf(t_value, freedom))


@given(st.floats(0, 1), st.floats(1e-4, 2), st.sampled_from(["morphology", "wl"]))
def test_an_interval_holds_its_rate_and_stays_between_0_and_1(rate, half_width, model):
    low, high = calibrated_interval(model, rate, half_width)
    assert 0 <= low <= rate <= high <= 1 and low < high


def test_a_rate_of_one_keeps_an_interval_and_a_low_one_is_not_clipped():
    assert row_of(np.ones(100), np.ones(100))["low"] < 0.99
    assert row_of(np.arange(100) < 30, np.arange(100) < 40)["rate"] == pytest.approx(0.35)


def test_a_rate_that_is_surely_under_a_half_is_not_given():
    row = row_of(np.arange(100) % 10 < 3, np.arange(100) % 10 < 1)
    assert row["shares_streets"] and np.isnan([row["rate"], row["low"], row["high"]]).all()


def test_the_papers_score_is_plain_accuracy_with_wilsons_interval():
    row = row_of(np.arange(60) < 54, np.arange(20) < 10, split="random", balanced=False)
    interval = stats.binomtest(64, 80).proportion_ci(method="wilson")
    assert [
        row[key] for key in ("rate", "low", "high", "majority_baseline", "balanced_accuracy")
    ] == pytest.approx([0.8, *interval, 0.75, 0.7])


def test_guessing_the_larger_city_is_no_evidence():
    row = row_of(np.ones(900), np.zeros(100), split="random", balanced=False)
    assert (row["rate"], row["p_value"]) == pytest.approx((0.9, 0.5))
