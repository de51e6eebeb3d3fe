"""The three graph kernels, each as a linear support vector machine on its feature map.

The maps are exact, and at unit length. C (0.001 to 1,000) is chosen on a quarter of the training
tiles, or a ninth under `paper`.

- `wl`: the histogram of one round's Weisfeiler-Lehman labels, from equal start labels. The round (1
  to 5) is chosen with C.
- `sp`: the histogram of hop distances.
- `rw`: walk counts 1'Aᵏ1 · λ^(k/2), with λ = 0.05 and k up to 40.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from streetdiff.arrays import Array, find, group_sum, owner_of
from streetdiff.models.features import Encoder
from streetdiff.models.interface import Traits, class_weights, two_scores
from streetdiff.models.svm import Machine, Solver
from streetdiff.settings import Settings
from streetdiff.tiles.container import Tiles

WL_ROUNDS = 5
ROUND_SHIFT = 58  # a column holds its round above this bit, and its label's hash below
WALK_DECAY = 0.05  # the sum converges where spectral radii stay under 1 / sqrt(decay) = 4.5
WALK_STEPS = 40
_MOST_HOPS = 1 << 16

_COSTS = (1, 10, 0.1, 100, 0.01, 1000, 0.001)  # the earlier wins a tie
_ROUNDS = (2, 1, 3, 4, 5)
_SHIFT = np.int64(ROUND_SHIFT)


def _adjacency(tiles: Tiles) -> sparse.csr_array:
    edges, size = tiles.edges, len(tiles.xy)
    arcs = (edges.ravel(), edges[:, ::-1].ravel())
    return sparse.csr_array((np.ones(edges.size), arcs), shape=(size, size))


def _mix(values: Array) -> Array:
    """SplitMix64's finaliser, which spreads 64-bit integers evenly."""
    values = (values ^ values >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> 27) * np.uint64(0x94D049BB133111EB)
    mixed: Array = values ^ values >> 31
    return mixed


def wl_histograms(tiles: Tiles) -> sparse.csr_array:
    """How often each Weisfeiler-Lehman label of rounds 0 to 5 occurs. Shervashidze et al. (2011).

    A label is a hash of its neighbourhood, so it is the same in every city and every study.
    """
    adjacency = _adjacency(tiles)
    labels = [np.ones(len(tiles.xy), np.uint64)]
    for _ in range(WL_ROUNDS):
        around = np.add.reduceat(_mix(labels[-1])[adjacency.indices], adjacency.indptr[:-1])
        labels.append(_mix(around + _mix(~labels[-1])))
    hashes = (np.column_stack(labels) >> 64 - ROUND_SHIFT).astype(np.int64)
    columns = hashes | np.arange(WL_ROUNDS + 1) << ROUND_SHIFT
    histograms = sparse.csr_array(
        (np.ones(columns.size), columns.ravel(), tiles.junction_offsets * (WL_ROUNDS + 1)),
        shape=(len(tiles), WL_ROUNDS + 1 << ROUND_SHIFT),
    )
    histograms.sum_duplicates()
    return histograms


def hop_histograms(tiles: Tiles) -> sparse.csr_array:
    """How many ordered pairs lie 1, 2, ... streets apart. Borgwardt and Kriegel (2005)."""
    sizes = np.diff(tiles.junction_offsets)
    found = []
    for first in range(0, sizes.max(), 64):  # 64 searches a tile at once, one in each bit
        rows = np.flatnonzero(sizes > first)
        found += [
            (counts, rows, np.full(len(rows), hop)) for hop, counts in _spread(tiles[rows], first)
        ]
    counts, rows, hops = map(np.concatenate, zip(*found, strict=True))
    reached = counts > 0
    cells = rows[reached], hops[reached]
    return sparse.csr_array((counts[reached], cells), (len(tiles), _MOST_HOPS), float)


def _spread(tiles: Tiles, first: int) -> Iterator[tuple[int, Array]]:
    """Breadth-first search from 64 junctions of each tile: how many pairs each hop adds."""
    adjacency, starts = _adjacency(tiles), tiles.junction_offsets[:-1]
    bit = np.arange(len(tiles.xy)) - starts[tiles.junction_tile] - first
    seen = ((bit >= 0) & (bit < 64)).astype(np.uint64) << (bit % 64).astype(np.uint64)
    for hop in range(_MOST_HOPS):
        new = np.bitwise_or.reduceat(seen[adjacency.indices], adjacency.indptr[:-1]) & ~seen
        if not new.any():
            return
        seen |= new
        yield hop, np.add.reduceat(np.bitwise_count(new), starts, dtype=np.int64)


def walk_counts(tiles: Tiles) -> Array:
    """The number of walks of each length k, 1'A^k 1, times decay^(k/2). Gärtner et al. (2003)."""
    adjacency, tile = _adjacency(tiles) * np.sqrt(WALK_DECAY), tiles.junction_tile
    walks, counts = np.ones(len(tile)), []
    for _ in range(WALK_STEPS + 1):
        counts.append(group_sum(tile, walks, len(tiles)))
        walks = adjacency @ walks
    return np.column_stack(counts)


def _sparse_walk_counts(tiles: Tiles) -> sparse.csr_array:
    return sparse.csr_array(walk_counts(tiles))


FEATURE_MAPS = {
    "wl": Encoder("wl", wl_histograms),
    "sp": Encoder("sp", hop_histograms),
    "rw": Encoder("rw", _sparse_walk_counts),
}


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
            FEATURE_MAPS[self.name],
            is_cached=True,
            options=frozenset(["rounds"] if self.name == "wl" else []),
            tiles_per_second=1_000,
            paper_test_share=0.1,
            paper_repeats=True,
        )

    def encode(self, tiles: Tiles) -> sparse.csr_array:
        return FEATURE_MAPS[self.name].encode(tiles)

    def fit(self, features: sparse.csr_array, labels: Array, seed: int) -> "_Line":
        held = _validation_tiles(labels, self.validation_share, np.random.default_rng(seed))
        weight, validation_weight = np.zeros((2, len(labels)))
        for weights, rows in ((weight, ~held), (validation_weight, held)):
            weights[rows] = class_weights(labels[rows], self.balanced)
        rounds = (0,) if self.name != "wl" else (self.rounds,) if self.rounds else _ROUNDS
        most_hits = -1.0
        for tried in rounds:
            table, in_round = _normalised(features, tried)
            solver = Solver(table, 2.0 * labels - 1)
            path = _machine_by_cost(solver, weight)
            for cost in _COSTS:
                hits = round(validation_weight @ ((path[cost].scores > 0) == labels), 9)
                if hits > most_hits:
                    most_hits, best = hits, (tried, in_round, solver, cost, path[cost])
        chosen, columns, solver, cost, machine = best
        if self.refit:
            machine = solver.fit(cost * class_weights(labels, self.balanced), machine)
        return _Line(chosen, columns, *solver.line(machine))


def _machine_by_cost(solver: Solver, weight: Array) -> dict[float, Machine]:
    machines, machine = {}, None
    for cost in sorted(_COSTS):
        machines[cost] = machine = solver.fit(cost * weight, machine)
    return machines


def make(name: str, settings: Settings) -> Kernel:
    """The kernel of that name. With a random split, it is validated as in the paper."""
    balanced, rounds = settings.evaluation.balanced, settings.learning.rounds
    if settings.evaluation.split == "random":
        return Kernel(name, balanced, rounds, validation_share=1 / 9, refit=False)
    return Kernel(name, balanced, rounds)


@dataclass(frozen=True)
class _Line:
    round: int
    columns: Array
    weights: Array
    intercept: float

    def score(self, features: sparse.csr_array) -> Array:
        table, columns = _normalised(features, self.round)
        # A label that no training tile had has no weight.
        margin = table @ np.append(self.weights, 0)[find(columns, self.columns)] + self.intercept
        return two_scores(margin.round(9))


def _validation_tiles(labels: Array, share: float, rng: np.random.Generator) -> Array:
    held = np.zeros(len(labels), bool)
    for label in (0, 1):
        rows = rng.permutation(np.flatnonzero(labels == label))
        held[rows[: max(round(share * len(rows)), 1)]] = True
    return held


def _normalised(features: sparse.csr_array, chosen: int) -> tuple[sparse.csr_array, Array]:
    """One round's histograms at unit length, and which of the features' columns they have."""
    in_round = np.flatnonzero(features.indices >> _SHIFT == chosen)
    offsets, counts = np.searchsorted(in_round, features.indptr), features.data[in_round]
    row, rows = owner_of(offsets), features.shape[0]
    values = counts / np.sqrt(group_sum(row, counts**2, rows))[row]
    columns, place = np.unique(features.indices[in_round], return_inverse=True)
    parts = values, place.astype(np.int32), offsets.astype(np.int32)  # as liblinear needs them
    return sparse.csr_array(parts, shape=(rows, len(columns))), columns
