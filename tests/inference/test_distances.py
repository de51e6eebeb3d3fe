"""The distance against a double sum over windows, with the exact kernel."""

from functools import cache

import numpy as np
import pytest
from made_up import three_towns, town
from scipy.spatial.distance import cdist

import streetdiff as sd
from streetdiff.descriptions.description import SHAPE
from streetdiff.inference.distances import Profile, distance_estimates
from streetdiff.inference.sides import sides_of


@cache
def sides():
    return sides_of(three_towns(), 4)


def exact_kernel(one, other):
    """The mean over each two tiles' windows."""
    points = [
        SHAPE.distance_points(side.windows).reshape(4 * len(side.tiles), -1)
        for side in (one, other)
    ]
    kernel = np.exp(-cdist(*points, "sqeuclidean"))
    return np.nanmean(kernel.reshape(len(one.tiles), 4, len(other.tiles), 4), axis=(1, 3))


def product_kernel(one, other):
    return SHAPE.embed(one.windows).astype(float) @ SHAPE.embed(other.windows).T


def double_sum(one, other, kernel, without=None):
    """Block names differ between the towns, so `without` drops a block of one of them."""

    def likeness(a, b):
        rows, columns = a.block != without, b.block != without
        values = kernel(a, b)[np.ix_(rows, columns)]
        centred = values - values.mean(axis=0) - values.mean(axis=1)[:, None] + values.mean()
        is_same_block = a.block[rows, None] == b.block[columns]
        return values.mean() - centred[is_same_block].sum() / (~is_same_block).sum()

    return likeness(one, one) + likeness(other, other) - 2 * likeness(one, other)


@pytest.mark.parametrize("pair", [(0, 1), (0, 2), (1, 2)])
def test_the_distance_is_the_double_sum(pair):
    (found,) = distance_estimates(sides(), [pair], {}).value
    one, other = (sides()[at] for at in pair)
    assert found == pytest.approx(double_sum(one, other, product_kernel), abs=1e-5)
    assert found == pytest.approx(double_sum(one, other, exact_kernel), rel=0.08, abs=0.002)


def test_with_blocks_of_one_size_the_likeness_is_the_mean_across_blocks():
    side, block = sides()[0].take(np.arange(30)), np.arange(30) // 5
    expected = product_kernel(side, side)[block[:, None] != block].mean()
    assert Profile.of(side.windows, block).likeness_within == pytest.approx(expected, abs=1e-6)


def test_its_error_is_the_jackknifes():
    one, _, other = sides()
    kernels = {(id(a), id(b)): product_kernel(a, b) for a in (one, other) for b in (one, other)}
    variance = 0
    for side in (one, other):
        names = np.unique(side.block)
        without = [double_sum(one, other, lambda a, b: kernels[id(a), id(b)], n) for n in names]
        variance += (len(names) - 1) * np.var(without)
    (error,) = distance_estimates([one, other], [(0, 1)], {}).error
    assert error == pytest.approx(np.sqrt(variance), rel=1e-3)


def test_a_copy_lies_at_no_distance_and_does_not_differ():
    city = town("Fine", 10)
    row = sd.compare({"a": city, "b": city}, distance_only=True).rates.iloc[0]
    assert row["distance"] == pytest.approx(0, abs=1e-9) and not row["differs"]


def test_the_distance_needs_no_fit_and_ignores_the_other_cities():
    three = sd.compare(three_towns()).distances
    two = sd.compare(three_towns()[:0:-1], distance_only=True).distances
    assert two.loc["Twin", "Coarse"] == pytest.approx(three.loc["Twin", "Coarse"], abs=1e-6)
