"""The pretrained encoder: two small graph networks on the arms of junctions, run in NumPy.

An arm is a street as seen from one end. It starts from 20 inputs: its length, the number of streets
at either end, and on each side its angle and its city block. Three residual layers of 64 then mix
it with the arms beside it and the one at its far end, so that it knows the streets up to three
junctions away. A network's 96 outputs are averaged over a window's arms and over both mirror
images. So rotation, mirroring and position change nothing.

Their roots join the description, on a scale that is learned as that one's is. They weigh 0.9, and
the description 0.4. What varies most within cities is shrunk a little. The joined fit is sharper,
so the directions in which each of 60 kinds of window moves with an error of 2 m are shrunk too.

`scripts/learn_encoder.py` trained each network's 69,000 weights to name the district, of about 20
tiles, that a window lies in. It also had to give the same outputs when junctions got up to 4 m of
error, the second network more strictly. The 206 cities of their training are nearly all in the
atlas. None is a sample, or within 40 km of one of the paper's 30.
"""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np
from scipy import sparse

from streetdiff.arrays import Array, offsets_of
from streetdiff.descriptions.arms import Arms
from streetdiff.descriptions.cover import Cover
from streetdiff.descriptions.description import Description
from streetdiff.descriptions.numbers import shape_numbers

WEIGHTS_FILE = Path(__file__).parents[1] / "data" / "encoder.npz"
FLOOR = 1e-3  # under the square root, which would otherwise magnify a rare output's noise

_ARMS_AT_ONCE = 1024  # so that a step's arrays stay in the processor's cache


@dataclass(frozen=True)
class Weights:
    """One network. Each matrix is (from, to), and those of the residual layers are stacked."""

    first: Array
    first_bias: Array
    gather: Array
    gather_bias: Array
    update: Array
    last: Array
    last_bias: Array

    def outputs(self, arms: Arms) -> Array:
        """(arms, outputs)"""
        state = _rectified(arms.inputs @ self.first, self.first_bias)
        for gather, bias, update in zip(self.gather, self.gather_bias, self.update, strict=True):
            before = state.copy()
            for start in range(0, len(state), _ARMS_AT_ONCE):
                rows = slice(start, start + _ARMS_AT_ONCE)
                around = before.take(arms.neighbours[rows], axis=0).reshape(-1, len(gather))
                state[rows] += _rectified(around @ gather, bias) @ update
        return _rectified(state @ self.last, self.last_bias)


def arms_of_junctions(degree: Array) -> sparse.csr_array:
    """(junctions, arms), 1 for each junction's own, in a `Shape`'s order."""
    arms = int(degree.sum())
    parts = np.ones(arms, np.float32), np.arange(arms), offsets_of(degree)
    return sparse.csr_array(parts, shape=(len(degree), arms))


def encoded_numbers(cover: Cover, file: Path = WEIGHTS_FILE) -> dict[str, Array]:
    """The `shape_numbers`, and then the outputs of the encoder in a file, with a row per window."""
    columns = _roots_of_means(cover, _networks_in(file)).T
    return shape_numbers(cover) | {f"learned_{at}": column for at, column in enumerate(columns, 1)}


ENCODED = Description("encoded", encoded_numbers, WEIGHTS_FILE.with_name("encoder_scale.npz"))


@cache
def _networks_in(file: Path) -> list[Weights]:
    with np.load(file) as stored:
        stacks = [stored[field.name] for field in fields(Weights)]
    return [Weights(*arrays) for arrays in zip(*stacks, strict=True)]


def _roots_of_means(cover: Cover, networks: list[Weights]) -> Array:
    """(windows, outputs of all the networks)"""
    arms, degree = Arms.of(cover.shape), cover.shape.degree
    views, own_arms = (arms, arms.mirrored()), arms_of_junctions(degree)
    by_junction = [sum(own_arms @ network.outputs(view) for view in views) for network in networks]
    counts = len(views) * np.maximum(cover.junctions @ degree, 1)
    roots: Array = np.sqrt(cover.junctions @ np.hstack(by_junction) / counts[:, None] + FLOOR)
    return roots


def _rectified(sums: Array, bias: Array) -> Array:
    sums += bias
    positive: Array = np.maximum(sums, 0, out=sums)
    return positive
