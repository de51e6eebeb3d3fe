"""What a model is. A user's own model needs no more than `Model` and `Fitted`."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from scipy import sparse

from streetdiff.arrays import Array
from streetdiff.encoders.features import Features
from streetdiff.tiles.container import Tiles

__all__ = ["Features", "Fitted", "Model", "Traced", "class_weights", "join_features", "two_scores"]


class Fitted(Protocol):
    def score(self, features: Features) -> Array:
        """(tiles, classes). A tile is given to the class with the higher score."""


@runtime_checkable
class Model(Protocol):
    @property
    def name(self) -> str: ...

    def encode(self, tiles: Tiles) -> Features:
        """Describe each tile by itself. Whatever learns from several tiles belongs in `fit`."""

    def fit(self, features: Features, labels: Array, seed: int) -> Fitted:
        """Train afresh on labels 0, 1, ... The model itself must not change."""


@runtime_checkable
class Traced(Protocol):
    """A fitted model that can also show its training and its junctions."""

    def epoch_scores(self, features: Features) -> Array:
        """(epochs, tiles, classes)"""

    def node_scores(self, features: Features) -> Array:
        """(junctions, classes)"""


def join_features(parts: Sequence[Features]) -> Features:
    if isinstance(parts[0], Tiles):
        return Tiles.join(parts)
    return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.concatenate(parts)


def class_weights(labels: Array, balanced: bool) -> Array:
    """A weight per tile, with mean 1. When balanced, every class weighs the same in all."""
    counts = np.bincount(labels)
    return len(labels) / (len(counts) * counts[labels]) if balanced else np.ones(len(labels))


def two_scores(margin: Array) -> Array:
    """Scores for two classes, from the margin in favour of the second."""
    return np.column_stack([-margin / 2, margin / 2])
