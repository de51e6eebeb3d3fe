"""What a model is, and what it declares about itself. A user's needs only `Model` and `Fitted`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from scipy import sparse

from streetdiff.arrays import Array
from streetdiff.descriptions.description import Description
from streetdiff.models.features import Encoder, Features
from streetdiff.tiles.container import Tiles

__all__ = ["Features", "Fitted", "Model", "Traced", "class_weights", "join_features", "two_scores"]


class Fitted(Protocol):
    """What `Model.fit` returns.

    Examples:
        >>> class Nearest:
        ...     def __init__(self, means):
        ...         self.means = means
        ...
        ...     def score(self, features):
        ...         return -abs(features - self.means)
    """

    def score(self, features: Features) -> Array:
        """Score tiles that the fit has not seen.

        Args:
            features: Some rows of what `Model.encode` gave.

        Returns:
            An array of shape (tiles, classes). A tile goes to the class with the higher score.

        Examples:
            >>> Nearest(np.array([10, 50])).score(np.array([[20]]))
            array([[-10, -30]])
        """


@runtime_checkable
class Model(Protocol):
    """Any object with `name`, `encode` and `fit` can be given as `model=`. It need not inherit.

    Examples:
        >>> class Junctions:
        ...     name = "junctions"
        ...
        ...     def encode(self, tiles):
        ...         return np.bincount(tiles.junction_tile)[:, None]
        ...
        ...     def fit(self, features, labels, seed):
        ...         self.means = np.array([features[labels == label].mean() for label in (0, 1)])
        ...         return self
        ...
        ...     def score(self, features):
        ...         return -abs(features - self.means)
        >>> sd.compare(["sample:auckland", "sample:bucaramanga"], model=Junctions()).models
        ['junctions']
    """

    @property
    def name(self) -> str:
        """What the column `model` of the rates calls it."""

    def encode(self, tiles: Tiles) -> Features:
        """Describe each tile by itself. Whatever learns from several tiles belongs in `fit`.

        Args:
            tiles: Those of one city.

        Returns:
            A row per tile: an array, a sparse matrix, or the tiles themselves.

        Examples:
            >>> counts = Junctions().encode(sd.load("sample:auckland").tiles)
        """

    def fit(self, features: Features, labels: Array, seed: int) -> Fitted:
        """Train afresh. Each fit of your own model gets a copy of it, and one pair of cities.

        Args:
            features: The training tiles' rows of what `encode` gave.
            labels: The city of each row: 0, 1, ...
            seed: For whatever is random in the fit.

        Returns:
            An object with `score`, which may be the model itself.

        Examples:
            >>> Junctions().fit(np.array([[10], [50]]), np.array([0, 1]), seed=0).means
            array([10., 50.])
        """


@runtime_checkable
class Traced(Protocol):
    """A fitted model that can also show its training and its junctions."""

    def epoch_scores(self, features: Features) -> Array:
        """(epochs, tiles, classes)"""

    def node_scores(self, features: Features) -> Array:
        """(junctions, classes)"""


class ClosedForm(Protocol):
    """A model of two classes that holds out every block in turn without fitting again."""

    def held_out(
        self, features: Features, labels: Array, blocks: Array, beside: Array | None = None
    ) -> Array:
        """(tiles, grids) margins for the second class, and NaN for a window that is not used.

        `beside`, (n, tiles), names other blocks that a tile must not train for, or is -1.
        """


@runtime_checkable
class Windowed(Protocol):
    """A fitted model of two classes that gives a verdict on each window of a tile."""

    def window_margins(self, features: Features) -> Array:
        """(tiles, grids), as `ClosedForm.held_out` gives them."""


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


@dataclass(frozen=True)
class Traits:
    """The defaults are those of a user's own model.

    Attributes:
        encoder: Makes its features, which models with the same encoder share. None where only
            the model's own `encode` is known.
        is_cached: Whether the model's repr and streetdiff's version decide its fits.
        libraries: Other distributions whose versions its fits depend on.
        extra: The extra that installs those.
        options: The options of `Learning` and `Evaluation` that it alone acts on.
        on_windows: Whether a study gives it described windows in place of encoded tiles.
        description: Of those windows, where it is not the study's own. No atlas stores it.
        closed_form: Whether it is `ClosedForm`, and so needs no folds.
        many_classes: Whether one fit can tell more than two cities apart.
        tiles_per_second: About how many tiles it cross-validates in a second.
        device: Where it is asked to train, if it can use a GPU.
        paper_test_share: The share of tiles that the paper held out for it.
        paper_repeats: Whether the paper repeated that until every tile was tested.
    """

    encoder: Encoder | None = None
    is_cached: bool = False
    libraries: tuple[str, ...] = ()
    extra: str | None = None
    options: frozenset[str] = frozenset()
    on_windows: bool = False
    description: Description | None = None
    closed_form: bool = False
    many_classes: bool = False
    tiles_per_second: int = 5_000
    device: str = "cpu"
    paper_test_share: float = 0.2
    paper_repeats: bool = False

    @property
    def is_slow(self) -> bool:
        """Whether each single fit is worth a worker, and a cache entry, of its own."""
        return self.tiles_per_second < 100


def traits_of(model: object) -> Traits:
    """A model's declared traits or, where it declares none, the defaults."""
    declared = getattr(model, "traits", None)
    return declared if isinstance(declared, Traits) else Traits()
