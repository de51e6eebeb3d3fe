"""Slight bends, against GEOS."""

import numpy as np
import pytest
import shapely

from streetdiff.arrays import offsets_of
from streetdiff.geometry.paths import Paths
from streetdiff.geometry.straighten import marked_bends


@pytest.mark.parametrize("tolerance_m", [0.5, 3, 40])
def test_the_points_that_are_kept_are_those_of_shapely(tolerance_m):
    rng = np.random.default_rng(0)
    offsets = offsets_of(rng.integers(2, 40, 300))
    points = rng.normal(1, 5, (offsets[-1], 2)).cumsum(axis=0)
    paths = Paths(points, np.arange(len(points)), offsets)
    expected = shapely.simplify(paths.lines(), tolerance_m, preserve_topology=False)
    kept = points[marked_bends(paths, tolerance_m)]
    np.testing.assert_array_equal(kept, shapely.get_coordinates(expected))
