"""Exact feature maps of three kernels on unlabelled graphs: their dot products are the kernels."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from streetdiff.arrays import Array, group_sum
from streetdiff.models.features import Encoder
from streetdiff.tiles.container import Tiles

WL_ROUNDS = 5
ROUND_SHIFT = 58  # a column holds its round above this bit, and its label's hash below
WALK_DECAY = 0.05  # the sum converges where spectral radii stay under 1 / sqrt(decay) = 4.5
WALK_STEPS = 40
_MOST_HOPS = 1 << 16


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
