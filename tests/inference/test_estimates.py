"""The one rule for percentiles."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import percentileofscore

from streetdiff.inference.estimates import percentiles_of

SMALL = st.lists(st.integers(-5, 5), min_size=1, max_size=12)


@given(SMALL, SMALL)
def test_percentiles_are_scipys_with_ties_counting_half(values, among):
    expected = percentileofscore(among, values, kind="mean")
    assert percentiles_of(values, [*among, np.nan]) == pytest.approx(expected)


def test_rounding_breaks_no_tie():
    assert percentiles_of(0.1 + 0.2, [0.3]) == 50


def test_a_missing_value_or_too_few_others_give_no_percentile():
    assert np.isnan(percentiles_of([np.nan, 1], [0, 2])).tolist() == [True, False]
    assert np.isnan(percentiles_of([1], [0, 2, np.nan], least=3)).all()
