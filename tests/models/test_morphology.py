from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import grid_city, town
from sklearn.kernel_ridge import KernelRidge

import streetdiff as sd
from streetdiff.encoders.description import describe_tiles
from streetdiff.models import morphology


@given(st.floats(0, 6.3), st.sampled_from([1, -1]))
def test_the_description_ignores_rotation_and_mirroring(angle, mirror):
    tiles = town("Closed", 20, spacing=200, dead_ends=0.6).tiles[10:16]
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) * [1, mirror]
    assert describe_tiles(replace(tiles, xy=tiles.xy @ turn)) == pytest.approx(
        describe_tiles(tiles), abs=1e-3
    )


def test_properties_of_a_plain_grid():
    tile = sd.load(grid_city(km=4, spacing=100, jitter=0), size=2).table.iloc[0]
    assert tile["block_size_ha"] == pytest.approx(1, abs=0.01)
    assert tile["street_length_m"] == pytest.approx(100, abs=0.5)
    assert tile[["crossroads", "right_angles", "grid_alignment"]].tolist() == pytest.approx(
        [1, 1, 1]
    )
    assert tile[["dead_ends", "long_blocks"]].tolist() == [0, 0]


def test_ridge_and_its_left_out_scores_are_scikit_learns():
    rng = np.random.default_rng(0)
    points, target, weight = (
        rng.normal(0, 0.3, (30, 4)),
        rng.choice([-1.0, 1.0], 30),
        rng.uniform(0.5, 2, 30),
    )
    reference = KernelRidge(alpha=morphology._RIDGE, kernel="rbf", gamma=1)
    others = ~np.eye(30, dtype=bool)
    expected = [
        reference.fit(points[o], target[o], weight[o]).predict(points[~o])[0] for o in others
    ]
    dual, left_out = morphology._exact(points, target, weight)
    assert dual == pytest.approx(reference.fit(points, target, weight).dual_coef_)
    assert left_out == pytest.approx(expected)
    assert morphology._fixed_rank(points, points, target, weight)[1] == pytest.approx(
        expected, abs=0.02
    )


@pytest.mark.parametrize("rank", [1000, 100])
def test_a_small_class_is_not_outvoted(rank):
    """Two normal clouds 2 apart: the best balanced accuracy is Φ(1) = 0.84, on both sides alike."""
    rng = np.random.default_rng(0)

    def clouds(*sizes):
        labels = np.repeat([0, 1], sizes)
        return (rng.normal(size=(len(labels), 4)) + labels[:, None]).astype(np.float32), labels

    fitted = morphology.Morphology(most_exact=rank, rank=rank).fit(*clouds(60, 600), 0)
    features, labels = clouds(2000, 2000)
    recalls = np.bincount(labels, fitted.score(features).argmax(axis=1) == labels) / 2000
    assert recalls == pytest.approx([0.84, 0.84], abs=0.09)
