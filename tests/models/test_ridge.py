"""The closed forms against scikit-learn, which is fitted again for every block and every row."""

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from streetdiff.models import ridge


def made_up_rows(count=24, seed=0):
    """Points, targets, weights, and blocks of several sizes that hold both classes."""
    rng = np.random.default_rng(seed)
    target = rng.permutation(np.where(np.arange(count) < count // 3, -1, 1))
    points = rng.normal(0, 0.4, (count, 4)) + 0.15 * target[:, None]
    floats = (points, target, rng.uniform(0.5, 2, count))
    return *(array.astype(np.float32) for array in floats), rng.integers(6, size=count) * 7


def refitted(points, target, weight, others):
    model = KernelRidge(alpha=ridge.RIDGE, kernel="rbf", gamma=1)
    return model.fit(points.astype(float), target, weight).predict(others.astype(float))


def midway(points, target, weight):
    left_out = np.array(
        [
            refitted(points[rest], target[rest], weight[rest], points[~rest])[0]
            for rest in ~np.eye(len(target), dtype=bool)
        ]
    )
    return (left_out[target < 0].mean() + left_out[target > 0].mean()) / 2


@pytest.mark.parametrize("seed", [0, 1])
def test_held_out_scores_and_thresholds_are_those_of_refits(seed):
    points, target, weight, block = made_up_rows(seed=seed)
    scores, thresholds = ridge.held_out(points, target, weight, block)
    for name in np.unique(block):
        inside = block == name
        rest = points[~inside], target[~inside], weight[~inside]
        assert scores[inside] == pytest.approx(refitted(*rest, points[inside]), abs=1e-4)
        assert thresholds[inside] == pytest.approx(midway(*rest), abs=1e-4)


@pytest.mark.parametrize(("rank", "tolerance"), [(None, 1e-4), (3000, 0.03)])
def test_rows_beside_a_block_leave_with_it_unless_half_of_a_class_would(rank, tolerance):
    points, target, weight, _ = made_up_rows(60)
    block, beside = np.arange(60) // 4, np.full((2, 60), -1)
    beside[0, 4:10], beside[1, 8:12] = 0, 0  # one row is named twice
    beside[0, 12:] = 1
    scores, thresholds = ridge.held_out(points, target, weight, block, rank, beside)
    for inside, withheld in ((block == 0, block <= 2), (block == 1, block == 1)):
        rest = points[~withheld], target[~withheld], weight[~withheld]
        assert scores[inside] == pytest.approx(refitted(*rest, points[inside]), abs=tolerance)
        assert thresholds[inside] == pytest.approx(midway(*rest), abs=tolerance)


def test_a_whole_fit_is_scikit_learns():
    points, target, weight, _ = made_up_rows()
    fit, others = ridge.fit(points, target, weight), made_up_rows(seed=5)[0]
    assert fit.predict(others) == pytest.approx(refitted(points, target, weight, others), abs=1e-4)
    assert fit.threshold == pytest.approx(midway(points, target, weight), abs=1e-4)


@pytest.mark.parametrize("rank", [None, 10])
def test_a_blocks_labels_change_neither_its_scores_nor_its_threshold(rank):
    points, target, weight, block = made_up_rows()
    found = ridge.held_out(points, target, weight, block, rank)
    for name in np.unique(block):
        inside = block == name
        flipped = ridge.held_out(points, np.where(inside, -target, target), weight, block, rank)
        assert flipped[:, inside] == pytest.approx(found[:, inside], abs=1e-4)
        assert flipped[:, ~inside] != pytest.approx(found[:, ~inside], abs=1e-4)


def test_the_fixed_rank_at_full_rank_is_exact():
    points, target, weight, block = made_up_rows(300)
    block, rank = np.arange(300) // 5, 3000  # enough marks to fall on every row
    exact, at_rank = (ridge.held_out(points, target, weight, block, r) for r in (None, rank))
    assert at_rank == pytest.approx(exact, abs=0.01)
    exact, at_rank = (ridge.fit(points, target, weight, r) for r in (None, rank))
    assert at_rank.predict(points) == pytest.approx(exact.predict(points), abs=0.01)
    assert at_rank.threshold == pytest.approx(exact.threshold, abs=0.001)


@pytest.mark.parametrize("rank", [None, 100])
def test_a_small_class_is_not_outvoted(rank):
    """Two normal clouds 2 apart: the best balanced accuracy is Φ(1) = 0.84, on both sides alike."""
    rng = np.random.default_rng(0)

    def clouds(*sizes):
        labels = np.repeat([0, 1], sizes)
        points = (rng.normal(size=(len(labels), 4)) + labels[:, None]) / np.sqrt(10)
        return points.astype(np.float32), labels

    points, labels = clouds(60, 600)
    weight = (330 / np.bincount(labels)[labels]).astype(np.float32)
    fit = ridge.fit(points, (2 * labels - 1).astype(np.float32), weight, rank)
    points, labels = clouds(2000, 2000)
    recalls = np.bincount(labels, (fit.predict(points) > fit.threshold) == labels) / 2000
    assert recalls == pytest.approx([0.84, 0.84], abs=0.09)
