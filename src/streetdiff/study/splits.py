"""Which tiles are held out together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from streetdiff.arrays import Array, digest
from streetdiff.cache import key_of
from streetdiff.earth import Box, unwrap
from streetdiff.settings import Evaluation
from streetdiff.study.city import City
from streetdiff.tiles import blocks
from streetdiff.tiles.container import Tiles
from streetdiff.tiles.grid import centres_of

_LEAST_BLOCKS = 5


@dataclass(frozen=True)
class Split:
    fold: Array  # (tiles,) the fold in which each is tested, or UNTESTED
    block: Array  # (tiles,)
    folds: int


@dataclass(frozen=True)
class Side:
    """One side of a pair: a city, or a part of one."""

    tiles: Tiles
    outlines: Array
    tile_size_m: float
    split: Split | None = None  # fixed beforehand, for checks that need particular folds

    @classmethod
    def of(cls, city: City) -> "Side":
        return cls(city.tiles, city.outlines, city.tiling.tile_size)

    @cached_property
    def digest(self) -> str:
        return digest(*vars(self.tiles).values())

    def take(self, rows: Array) -> "Side":
        return Side(self.tiles[rows], self.outlines[rows], self.tile_size_m)


def seed_from(*parts: object) -> int:
    return int(key_of(*parts)[:8], 16)


def split_together(sides: Sequence[Side], evaluation: Evaluation, is_kernel: bool) -> list[Split]:
    """One set of folds over all the sides, from their own content and the seed."""
    if all(side.split for side in sides):
        return [side.split for side in sides if side.split]
    rng = np.random.default_rng(seed_from(sorted({side.digest for side in sides}), evaluation.seed))
    centres = [centres_of(side.outlines) for side in sides]
    if evaluation.split == "random":
        is_repeated = is_kernel or evaluation.all_folds
        share = evaluation.test_share or (0.1 if is_kernel else 0.2)
        folds = int(1 / share + 1e-9) if is_repeated else 1
        places = _places(sides)
        dealt = blocks.deal_at_random(places, share, folds, rng)
    else:
        folds = round(1 / (evaluation.test_share or 0.2))
        is_precut = bool(np.isinf(sides[0].tiles.radius_m).any())
        side_km = blocks.block_side_km(max(map(len, centres)), sides[0].tile_size_m, is_precut)
        places = blocks.blocks_of(centres, side_km, _LEAST_BLOCKS)
        dealt = blocks.deal_blocks(places, folds, rng)
    return [Split(fold, place, folds) for fold, place in zip(dealt, places, strict=True)]


def _places(sides: Sequence[Side]) -> list[Array]:
    """A number for each tile, which its twin on the other side shares."""
    places = [np.arange(len(sides[0].tiles))]
    for other in sides[1:]:
        own = len(places[0]) + np.arange(len(other.tiles))
        first, second = twins(sides[0], other)
        own[second] = first
        places.append(own)
    return places


def twins(one: Side, other: Side) -> Array:
    """The tiles of two sides that cover the same ground, as (2, pairs)."""

    def cores(outlines: Array) -> Array:
        centres = centres_of(outlines)
        half = 0.9 * (outlines[:, 2:] - centres)
        centres = unwrap(centres, one.outlines[0, 0])
        boxes: Array = shapely.box(*(centres - half).T, *(centres + half).T)
        return boxes

    found: Array = shapely.STRtree(cores(other.outlines)).query(cores(one.outlines))
    return found


def overlaps(
    sides: Sequence[Side], pairs: Sequence[tuple[int, int]]
) -> dict[tuple[int, int], Array]:
    """The twin tiles of each pair that has any."""
    boxes = [Box.of(side.outlines.reshape(-1, 2)) for side in sides]
    near = [(a, b) for a, b in pairs if boxes[a].meets(boxes[b])]
    found = {(a, b): twins(sides[a], sides[b]) for a, b in near}
    return {pair: tiles for pair, tiles in found.items() if tiles.size}
