"""Which tiles are held out together."""

from collections.abc import Sequence

import numpy as np

from streetdiff.arrays import Array
from streetdiff.cache import key_of
from streetdiff.evaluation.ground import twins
from streetdiff.evaluation.sides import Side, Split
from streetdiff.models.traits import Traits
from streetdiff.settings import Evaluation
from streetdiff.tiles import blocks
from streetdiff.tiles.grid import centres_of

_LEAST_BLOCKS = 5


def seed_from(*parts: object) -> int:
    return int(key_of(*parts)[:8], 16)


def split_together(sides: Sequence[Side], evaluation: Evaluation, traits: Traits) -> list[Split]:
    """One set of folds over all the sides, from their own content and the seed."""
    rng = np.random.default_rng(seed_from(sorted({side.digest for side in sides}), evaluation.seed))
    if evaluation.split == "random":
        is_repeated = traits.paper_repeats or evaluation.all_folds
        share = evaluation.test_share or traits.paper_test_share
        folds = int(1 / share + 1e-9) if is_repeated else 1
        places = _places(sides)
        dealt = blocks.deal_at_random(places, share, folds, rng)
    else:
        folds = round(1 / (evaluation.test_share or 0.2))
        places = blocks_together(sides)
        dealt = blocks.deal_blocks(places, folds, rng)
    return [Split(fold, place, folds) for fold, place in zip(dealt, places, strict=True)]


def blocks_together(sides: Sequence[Side]) -> list[Array]:
    """Each tile's block, of one size for all these sides."""
    centres = [centres_of(side.outlines) for side in sides]
    is_precut = bool(np.isinf(sides[0].tiles.radius_m).any())
    side_km = blocks.block_side_km(max(map(len, centres)), sides[0].tile_size_m, is_precut)
    return blocks.blocks_of(centres, side_km, _LEAST_BLOCKS)


def _places(sides: Sequence[Side]) -> list[Array]:
    """A number for each tile, which its twin on the other side shares."""
    places = [np.arange(len(sides[0].tiles))]
    for other in sides[1:]:
        numbers = len(places[0]) + np.arange(len(other.tiles))
        first, second = twins(sides[0], other)
        numbers[second] = first
        places.append(numbers)
    return places


def spread(split: Split, kept: Array, size: int) -> Split:
    """A split of some of a side's tiles, as one of them all. The rest were ceded to a neighbour."""
    fold, block = np.full(size, blocks.CEDED, np.int8), np.full(size, -1)
    fold[kept], block[kept] = split.fold, split.block
    return Split(fold, block, split.folds)
