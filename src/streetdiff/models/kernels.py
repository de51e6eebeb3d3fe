"""The three graph kernels, each as a linear support vector machine on its feature map."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from streetdiff.arrays import Array, group_sum, owner_of
from streetdiff.models import feature_maps
from streetdiff.models.interface import class_weights, two_scores
from streetdiff.models.traits import Traits
from streetdiff.settings import Settings
from streetdiff.tiles.container import Tiles

_COSTS = (1, 10, 0.1, 100, 0.01, 1000, 0.001)  # the earlier wins a tie
_ROUNDS = (2, 1, 3, 4, 5)
_SHIFT = np.int64(feature_maps.ROUND_SHIFT)


@dataclass(frozen=True)
class Kernel:
    name: str
    balanced: bool = True
    rounds: int | None = None  # of `wl`; None searches them
    validation_share: float = 0.25
    refit: bool = True  # on the validation tiles too, once they have chosen

    @property
    def traits(self) -> Traits:
        return Traits(
            feature_maps.FEATURE_MAPS[self.name],
            is_cached=True,
            options=frozenset(["rounds"] if self.name == "wl" else []),
            tiles_per_second=1_000,
            paper_test_share=0.1,
            paper_repeats=True,
        )

    def encode(self, tiles: Tiles) -> sparse.csr_array:
        return feature_maps.FEATURE_MAPS[self.name].encode(tiles)

    def fit(self, features: sparse.csr_array, labels: Array, seed: int) -> "_Machine":
        held = _validation_tiles(labels, self.validation_share, np.random.default_rng(seed))
        weight = class_weights(labels[held], self.balanced)
        rounds = (0,) if self.name != "wl" else (self.rounds,) if self.rounds else _ROUNDS
        trials = []
        for chosen in rounds:
            columns = np.unique(features.indices[features.indices >> _SHIFT == chosen])
            table = _normalised(features, chosen, columns)
            trained_on, validated_on = table[~held], table[held]
            for cost in _COSTS:
                line = self._separate(trained_on, labels[~held], cost)
                hits = (validated_on @ line[0] + line[1] > 0) == labels[held]
                trials.append((round(weight @ hits, 9), chosen, columns, table, cost, line))
        _, chosen, columns, table, cost, line = max(trials, key=lambda trial: trial[0])
        return _Machine(
            chosen, columns, *(self._separate(table, labels, cost) if self.refit else line)
        )

    def _separate(self, table: sparse.csr_array, labels: Array, cost: float) -> tuple[Array, float]:
        from sklearn import config_context
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVC

        # The primal solver draws no random numbers, and is quick at every cost.
        # At its default tolerance, another processor's rounding can choose another cost.
        machine = LinearSVC(C=cost, dual=False, tol=1e-5)
        with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
            warnings.simplefilter("ignore", ConvergenceWarning)  # validation judges such a fit
            machine.fit(table, labels, class_weights(labels, self.balanced))
        return machine.coef_[0], machine.intercept_[0]


def make(name: str, settings: Settings) -> Kernel:
    """The kernel of that name. With a random split, it is validated as in the paper."""
    balanced, rounds = settings.evaluation.balanced, settings.learning.rounds
    if settings.evaluation.split == "random":
        return Kernel(name, balanced, rounds, validation_share=1 / 9, refit=False)
    return Kernel(name, balanced, rounds)


@dataclass(frozen=True)
class _Machine:
    round: int
    columns: Array
    weights: Array
    intercept: float

    def score(self, features: sparse.csr_array) -> Array:
        margin = _normalised(features, self.round, self.columns) @ self.weights + self.intercept
        return two_scores(margin.round(9))


def _validation_tiles(labels: Array, share: float, rng: np.random.Generator) -> Array:
    held = np.zeros(len(labels), bool)
    for label in (0, 1):
        rows = rng.permutation(np.flatnonzero(labels == label))
        held[rows[: max(round(share * len(rows)), 1)]] = True
    return held


def _normalised(features: sparse.csr_array, chosen: int, columns: Array) -> sparse.csr_array:
    """One round's histograms at unit length, in the given columns."""
    in_round = features.indices >> _SHIFT == chosen
    row, column = owner_of(features.indptr)[in_round], features.indices[in_round]
    counts = features.data[in_round]
    values = counts / np.sqrt(group_sum(row, counts**2, features.shape[0]))[row]
    place = np.searchsorted(columns, column).clip(max=len(columns) - 1)
    known = columns[place] == column
    cells = (row[known].astype(np.int32), place[known].astype(np.int32))
    return sparse.csr_array((values[known], cells), shape=(features.shape[0], len(columns)))
