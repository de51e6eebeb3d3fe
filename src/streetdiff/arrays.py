"""Idioms for ragged arrays: many rows of different lengths, stored flat with offsets."""

import hashlib
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def offsets_of(counts: Array) -> Array:
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def owner_of(offsets: Array) -> Array:
    """The row that each flat element belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def take_rows(offsets: Array, rows: Array) -> tuple[Array, Array]:
    """The flat positions of the chosen rows, and the offsets of those rows once gathered."""
    starts = offsets[:-1][rows]
    counts = offsets[1:][rows] - starts
    return flat_ranges(starts, counts), offsets_of(counts)


def flat_ranges(starts: Array, counts: Array) -> Array:
    """So many successive integers from each start, one run after another."""
    offsets = offsets_of(counts)
    flat: Array = np.repeat(starts - offsets[:-1], counts)
    flat += np.arange(len(flat))
    return flat


def group_sum(group: Array, values: Array | None, size: int) -> Array:
    return np.bincount(group, values, size).astype(np.float64, copy=False)


def block_sums(block: Array, rows: Array) -> Array:
    """The sum of the rows in each block, in the order of the blocks' names."""
    order = np.argsort(block, kind="stable")
    sums: Array = np.add.reduceat(rows[order], np.flatnonzero(starts_of_runs(block[order])))
    return sums


def ratio(top: Array, bottom: Array, empty: float = np.nan) -> Array:
    """top / bottom, with `empty` where the bottom is zero."""
    out = np.full(np.broadcast_shapes(top.shape, bottom.shape), empty, float)
    np.divide(top, bottom, out=out, where=bottom != 0)
    return out


def group_mean(group: Array, values: Array, size: int, empty: float = np.nan) -> Array:
    return ratio(group_sum(group, values, size), group_sum(group, None, size), empty)


def group_argmin(group: Array, values: Array) -> Array:
    """The position of the least value in each group that occurs. The earliest wins a tie."""
    names, group = np.unique(group, return_inverse=True)
    least, first = np.full(len(names), np.inf), np.full(len(names), len(group))
    np.fmin.at(least, group, values.astype(float))
    candidates = np.flatnonzero((values == least[group]) | (least == np.inf)[group])
    np.minimum.at(first, group[candidates], candidates)
    return first


def starts_of_runs(values: Array) -> Array:
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def distinct(values: Array) -> Array:
    """As `np.unique`, whose hash table is ten times slower for many different integers."""
    ordered = np.sort(values, axis=None)
    found: Array = ordered[starts_of_runs(ordered)]
    return found


def find(ids: Array, sorted_ids: Array) -> Array:
    """The position of each id among `sorted_ids`, or -1."""
    if not len(sorted_ids):
        return np.full(len(ids), -1)
    position = np.minimum(np.searchsorted(sorted_ids, ids), len(sorted_ids) - 1)
    return np.where(sorted_ids[position] == ids, position, -1)


def renumbered(numbers: Array, is_kept: Array) -> Array:
    """Each of `numbers` counted among the kept items only. -1 for any other item, and for -1."""
    new: Array = np.append(np.where(is_kept, np.cumsum(is_kept) - 1, -1), -1)[numbers]
    return new


def pair_key(pairs: Array) -> Array:
    """One integer for each unordered pair of indices."""
    first, second = pairs.astype(np.int64).T
    key: Array = np.minimum(first, second) << 32 | np.maximum(first, second)
    return key


def norm(vectors: Array) -> Array:
    lengths: Array = np.sqrt(vectors[..., 0] ** 2 + vectors[..., 1] ** 2)
    return lengths


def components(size: int, links: Array) -> Array:
    """The connected component of each of `size` nodes, numbered in order of first node."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(links), bool), tuple(links.T)), shape=(size, size))
    labels: Array = connected_components(graph, directed=False)[1]
    return labels


def under_prefix(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Any]:
    """The arrays whose names start with the prefix, by the rest of their names."""
    return {
        name.removeprefix(prefix): values
        for name, values in arrays.items()
        if name.startswith(prefix)
    }


def digest(*arrays: Array) -> str:
    hasher = hashlib.sha256()
    for given in arrays:
        array = given.astype(str) if given.dtype == object else given  # whose bytes are addresses
        hasher.update(f"{array.dtype}{array.shape}".encode())
        hasher.update(array.tobytes())
    return hasher.hexdigest()
