"""The likeness map, from distances whose geometry is known."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

from streetdiff.inference.likeness import flat_map, lengths_of


def pairs_of(labels, **columns):
    pairs = pd.DataFrame(combinations(labels, 2), columns=["city_a", "city_b"])
    usual = {"model": "m", "distance": np.nan, "common_ground": 0.0, "shares_streets": False}
    return pairs.assign(**usual | columns)


@pytest.mark.parametrize("seed", range(5))
def test_squared_lengths_in_a_plane_are_drawn_as_that_plane(seed):
    lengths = pdist(np.random.default_rng(seed).normal(size=(6, 2)))
    rates = pairs_of("ABCDEF", rate=np.nan, distance=lengths**2)
    points, shown = flat_map(lengths_of(rates, list("ABCDEF")))
    assert pdist(points) == pytest.approx(lengths) and shown == pytest.approx(1)


def test_a_negative_distance_has_no_length_and_common_ground_counts_as_average():
    rates = pairs_of("ABC", rate=0.7, distance=[-0.02, 0.1, 0], common_ground=[0, 0, 0.9])
    assert squareform(lengths_of(rates, list("ABC"))) ** 2 == pytest.approx([0, 0.1, 0.04])


def test_without_distances_the_rates_give_the_lengths():
    rates = pairs_of("ABC", rate=[0.4, 0.75, 1])
    assert squareform(lengths_of(rates, list("ABC"))) == pytest.approx([0, 0.5, 1])
