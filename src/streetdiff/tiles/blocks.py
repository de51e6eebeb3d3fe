"""Group tiles into spatial blocks, and deal blocks into folds."""

from collections.abc import Sequence

import numpy as np

from streetdiff.arrays import Array
from streetdiff.tiles.grid import Grid

UNTESTED = -1
CEDED = -2  # to a neighbouring place, and so neither trained on nor tested
LEAST_TILES = 15  # on each side of a rate
_LEAST_BLOCKS = 4


def block_side_km(tiles: int, tile_size_m: float, precut: bool) -> float:
    side = 4 if precut or tiles > 200 else 3 if tiles > 100 else 2
    return side * max(tile_size_m / 1000, 1)


def blocks_at(centres: Array, side_km: float) -> Array:
    """One integer for the square block that each point lies in."""
    column, row = np.floor(Grid().position(centres) / side_km).astype(np.int64).T
    block: Array = row << 32 | column
    return block


def blocks_of(centres: Sequence[Array], side_km: float) -> list[Array]:
    """Blocks for each set of tiles, halved until every set has four."""
    for side in side_km / 2.0 ** np.arange(8):
        blocks = [blocks_at(points, side) for points in centres]
        if all(len(np.unique(block)) >= _LEAST_BLOCKS for block in blocks):
            break
    return blocks


def deal_blocks(blocks: Sequence[Array], folds: int, rng: np.random.Generator) -> list[Array]:
    """A fold for each tile, so that each set's folds are about equal. A block has one fold."""
    names = np.unique(np.concatenate(blocks))
    places = [np.searchsorted(names, of_set) for of_set in blocks]
    shares = np.column_stack(
        [np.bincount(of_set, minlength=len(names)) / len(of_set) for of_set in places]
    )
    order = rng.permutation(len(names))
    largest_first = order[np.argsort(-shares[order].sum(axis=1), kind="stable")]
    load = rng.random((folds, len(blocks))) * 1e-9
    fold = np.zeros(len(names), np.int8)
    for block in largest_first:
        fold[block] = np.argmin(load @ shares[block])
        load[fold[block]] += shares[block]
    return [fold[of_set] for of_set in places]


def deal_at_random(
    places: Sequence[Array], test_share: float, repeats: int, rng: np.random.Generator
) -> list[Array]:
    """Disjoint random test sets that each hold `test_share` of the places. A place has one fold."""
    names = np.unique(np.concatenate(places))
    rank = (rng.permutation(len(names)) + 0.5) / len(names)
    fold = np.floor(rank / test_share).astype(np.int8)
    fold[fold >= repeats] = UNTESTED
    return [fold[np.searchsorted(names, of_set)] for of_set in places]
