"""The default model: kernel ridge regression on each tile's description."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.linalg import lapack

from streetdiff.arrays import Array
from streetdiff.encoders.description import DESCRIPTION, describe_tiles
from streetdiff.errors import FitError
from streetdiff.models.interface import class_weights, two_scores
from streetdiff.models.traits import Traits
from streetdiff.settings import Settings
from streetdiff.tiles.container import Tiles

_GAMMA = 0.5  # over the number of columns
_RIDGE = 0.3
_LEAST_SPREAD = 0.02


@dataclass(frozen=True)
class Morphology:
    name: ClassVar[str] = "morphology"
    traits: ClassVar[Traits] = Traits(DESCRIPTION, is_cached=True, tiles_per_second=25_000)
    balanced: bool = True
    most_exact: int = 7000  # training tiles; up to here a good approximation costs as much
    rank: int = 2500

    def encode(self, tiles: Tiles) -> Array:
        return describe_tiles(tiles)

    def fit(self, features: Array, labels: Array, seed: int) -> "_Ridge":
        weight = class_weights(labels, self.balanced).astype(np.float32)
        mean = weight @ features / np.float32(len(labels))
        centred = features - mean
        spread = np.sqrt(weight @ centred**2 / np.float32(len(labels)) + _LEAST_SPREAD**2)
        scale = np.float32(np.sqrt(_GAMMA / features.shape[1])) / spread
        points = centred * scale
        target = (2 * labels - 1).astype(np.float32)
        if len(labels) <= self.most_exact:
            anchors = points
            dual, left_out = _exact(points, target, weight)
        else:
            chance = weight.astype(float) / weight.sum(dtype=float)
            anchors = np.random.default_rng(seed).choice(points, self.rank, False, chance)
            dual, left_out = _fixed_rank(points, anchors, target, weight)
        # Midway between the classes, so that a small city is not outvoted by a large one.
        midway = (left_out[labels == 0].mean() + left_out[labels == 1].mean()) / 2
        return _Ridge(mean, scale, anchors, dual, float(midway) * self.balanced)


def make(name: str, settings: Settings) -> Morphology:
    """The default model."""
    return Morphology(settings.evaluation.balanced)


@dataclass(frozen=True)
class _Ridge:
    mean: Array
    scale: Array
    anchors: Array
    dual: Array
    threshold: float

    def score(self, features: Array) -> Array:
        points = (features - self.mean) * self.scale
        margin = _kernel(points, self.anchors) @ self.dual - self.threshold
        return two_scores(margin.round(3))  # what is left of identical cities is rounding noise


def _kernel(points: Array, anchors: Array) -> Array:
    exponent = (2 * points) @ anchors.T
    exponent -= (points**2).sum(axis=1)[:, None]
    exponent -= (anchors**2).sum(axis=1)
    kernel: Array = np.exp(exponent, out=exponent)
    return kernel


def _inverse_root(matrix: Array, ridge: Array | float) -> Array:
    """R with R'R = inverse(matrix + ridge · I). It overwrites the matrix."""
    matrix.flat[:: len(matrix) + 1] += ridge
    factor, invert = lapack.get_lapack_funcs(("potrf", "trtri"), (matrix,))
    lower, failure = factor(matrix.T, lower=True, overwrite_a=True)
    if failure:
        raise FitError("morphology's kernel could not be factored")
    root: Array = invert(lower, lower=True, overwrite_c=True)[0]
    return root


def _exact(points: Array, target: Array, weight: Array) -> tuple[Array, Array]:
    """The dual weights, and each tile's score from a fit without it."""
    root = _inverse_root(_kernel(points, points), _RIDGE / weight)
    dual = root.T @ (root @ target)
    return dual, target - dual / np.einsum("ij,ij->j", root, root)


def _fixed_rank(points: Array, anchors: Array, target: Array, weight: Array) -> tuple[Array, Array]:
    """The same through Nyström's features, in time that is linear in the tiles."""
    whiten = _inverse_root(_kernel(anchors, anchors), 1e-3)
    features = _kernel(points, anchors) @ whiten.T
    weighted = features * np.sqrt(weight)[:, None]
    root = _inverse_root(weighted.T @ weighted, _RIDGE)
    coefficients = root.T @ (root @ (features.T @ (weight * target)))
    leverage = ((weighted @ root.T) ** 2).sum(axis=1)
    left_out = (features @ coefficients - leverage * target) / (1 - leverage)
    return whiten.T @ coefficients, left_out
