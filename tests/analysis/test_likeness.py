"""Groups of cities, from distances whose groups are known."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from streetdiff.analysis.likeness import groups_of


@pytest.mark.parametrize("seed", range(10))
def test_planted_groups_are_found(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(2, 7)
    planted = rng.permutation(np.arange(count).repeat(rng.integers(2, 5, count)))
    points = 0.6 * np.eye(count)[planted] + rng.uniform(0, 0.02, (len(planted), count))
    found = groups_of(squareform(pdist(points)))
    assert ((found[:, None] == found) == (planted[:, None] == planted)).all()


@pytest.mark.parametrize("size", [2, 3, 8])
@pytest.mark.parametrize("apart", [0, 1])
def test_cities_equally_far_apart_are_one_group(size, apart):
    assert groups_of(apart * (1 - np.eye(size))).tolist() == [0] * size


@pytest.mark.parametrize(("near", "count"), [(0.84, 2), (0.86, 1)])
def test_a_group_needs_a_silhouette_of_a_tenth(near, count):
    """The pair's two cities score 1 - near each, and the lone one 0: a mean of 0.1 at 0.85."""
    assert len(set(groups_of(squareform([near, 1, 1])))) == count
