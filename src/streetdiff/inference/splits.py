"""Which tiles are held out together.

For a model that needs folds, blocks are dealt into folds of about equal size. The seed is made from
`--seed` and the tiles' outlines, rounded to a metre so that every processor gets the same.

Where two areas touch or overlap, that pair shares one set of blocks, and a block leaves both sides
at once. Otherwise a place could be in training on one side and in the test on the other. Joint fits
leave out the twins of their test tiles for the same reason.

Neighbouring windows share some streets. On one network, those of the other side do too, which
cancels out. Between two sources, only a side's own do, so made-up towns of one pattern read up to
0.52. Where two sources touch and their blocks have four tiles or fewer, the tiles beside a block
leave `morphology`'s fit with it, unless a side would lose over half of its tiles.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from streetdiff.arrays import Array
from streetdiff.cache import key_of
from streetdiff.geometry.earth import on_sphere_m
from streetdiff.inference.sides import Side, Split
from streetdiff.models.interface import Traits
from streetdiff.settings import Evaluation
from streetdiff.tiles.grid import CEDED, centres_of, deal_at_random, deal_blocks, same_ground

_SMALL_BLOCK_TILES = 4
_STEPS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])


def seed_from(sides: Sequence[Side], seed: int) -> int:
    """From the ground that the sides cover, in any order."""
    return int(key_of(sorted({side.ground for side in sides}), seed)[:8], 16)


def blocks_beside(sides: Sequence[Side], blocks: Sequence[Array]) -> list[Array]:
    """For each side, (4, tiles): the block to the east, west, north and south of a tile, or -1.

    Neighbouring windows share streets. On one network, those of the other side do too, which
    cancels out. Between two files that touch, only a side's own do, and with blocks of four tiles
    or fewer the parts of one city would read 0.55. Larger blocks get only -1.
    """
    block = np.concatenate(blocks)
    beside = np.full((len(_STEPS), len(block)), -1)
    largest = max(np.unique(one[one != -1], return_counts=True)[1].max() for one in blocks)
    if largest <= _SMALL_BLOCK_TILES:
        outlines = np.vstack([side.outlines for side in sides])
        centres, is_used = centres_of(outlines), block != -1
        next_door = centres + _STEPS[:, None] * (outlines[:, 2:] - outlines[:, :2])
        tree, reach_m = KDTree(on_sphere_m(centres[is_used])), sides[0].tile_size_m / 2
        tile = tree.query(on_sphere_m(next_door), distance_upper_bound=reach_m)[1]
        beside = np.append(block[is_used], -1)[tile]
    return np.split(beside, np.cumsum(list(map(len, blocks)))[:-1], axis=1)


def deal_folds(
    sides: Sequence[Side], blocks: Sequence[Array], evaluation: Evaluation, traits: Traits
) -> list[Split]:
    """One set of folds over all the sides."""
    rng = np.random.default_rng(seed_from(sides, evaluation.seed))
    if evaluation.split == "random":
        is_repeated = traits.paper_repeats or evaluation.all_folds
        share = evaluation.test_share or traits.paper_test_share
        folds = int(1 / share + 1e-9) if is_repeated else 1
        dealt = deal_at_random(_places(sides), share, folds, rng)
    else:
        folds = round(1 / (evaluation.test_share or 0.2))
        dealt = deal_blocks(blocks, folds, rng)
    return [Split(fold, block, folds) for fold, block in zip(dealt, blocks, strict=True)]


def block_by_block(blocks: Sequence[Array]) -> list[Split]:
    """Each block as a fold of its own."""
    names = np.unique(np.concatenate(blocks))
    return [Split(np.searchsorted(names, block), block, len(names)) for block in blocks]


def _places(sides: Sequence[Side]) -> list[Array]:
    """A number for each tile, which its twin on the other side shares."""
    places = [np.arange(len(sides[0].tiles))]
    for other in sides[1:]:
        numbers = len(places[0]) + np.arange(len(other.tiles))
        first, second = same_ground(sides[0].outlines, other.outlines)
        numbers[second] = first
        places.append(numbers)
    return places


def spread(split: Split, kept: Array, size: int) -> Split:
    """A split of some of a side's tiles, as one of them all. The rest were ceded to a neighbour."""
    fold, block = np.full(size, CEDED), np.full(size, -1)
    fold[kept], block[kept] = split.fold, split.block
    return Split(fold, block, split.folds)
