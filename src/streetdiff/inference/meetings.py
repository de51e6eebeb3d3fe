"""Sides of a pair that touch or overlap."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import TypeAlias

import numpy as np
import shapely

from streetdiff.arrays import Array
from streetdiff.geometry.earth import Box, great_circle_m, unwrap
from streetdiff.inference.sides import Side
from streetdiff.tiles.blocks import LEAST_TILES, block_side_km, blocks_of
from streetdiff.tiles.grid import centres_of

Pair: TypeAlias = tuple[int, int]
SAME_PLACE_M = 1000  # centres this close are one place under two names
# With more common ground than this, a low rate shows the overlap and not a likeness.
MOST_COMMON_GROUND = 0.05
TOO_LITTLE_GROUND = f"the two overlap, and one has under {LEAST_TILES} tiles nearer its own centre"
_TOUCHING_M = 100


@dataclass(frozen=True)
class Meeting:
    """Neighbouring places share out their common tiles. Other sides keep them."""

    twins: Array  # (2, n) the tiles that cover the same ground
    kept: Sequence[Array]  # the tiles that each side keeps
    blocks: Sequence[Array]  # of those tiles, from one set of squares for both sides
    common_ground: float  # the share of a side that stays on the other too, where it is larger
    failure: str = ""


def meetings(sides: Sequence[Side], pairs: Sequence[Pair]) -> dict[Pair, Meeting]:
    """For each pair whose sides lie against or among each other."""
    if not pairs:
        return {}
    boxes = [Box.of(side.outlines.reshape(-1, 2)).grown(_TOUCHING_M) for side in sides]
    one, other = np.array([astuple(box) for box in boxes])[np.array(pairs).T]
    is_level = (one[:, 1] <= other[:, 3]) & (other[:, 1] <= one[:, 3])
    return {
        (a, b): _meeting(sides[a], sides[b])
        for a, b in map(pairs.__getitem__, np.flatnonzero(is_level).tolist())
        if boxes[a].meets(boxes[b])
    }


def _meeting(one: Side, other: Side) -> Meeting:
    twin_tiles = twins(one, other)
    sizes = len(one.outlines), len(other.outlines)
    shared = [len(np.unique(rows)) for rows in twin_tiles]
    kept, failure = _shared_out(one, other, twin_tiles), ""
    common_ground = 0.0 if kept else max(np.divide(shared, sizes))
    if kept and min(map(len, kept)) < LEAST_TILES:
        kept, failure = None, TOO_LITTLE_GROUND
    kept = kept or [np.arange(size) for size in sizes]
    # Two halves of a city are as alike over a block's length as the whole city is.
    of_both_km = block_side_km(sum(sizes) - min(shared), one.tile_size_m, precut=False)
    centres = [
        centres_of(side.outlines[rows]) for side, rows in zip((one, other), kept, strict=True)
    ]
    blocks = blocks_of(centres, max(of_both_km, one.block_km, other.block_km))
    return Meeting(twin_tiles, kept, blocks, float(common_ground), failure)


def twins(one: Side, other: Side) -> Array:
    """The tiles of two sides that cover the same ground, as (2, pairs)."""

    def cores(outlines: Array) -> Array:
        centres = centres_of(outlines)
        half = 0.9 * (outlines[:, 2:] - centres)
        centres = unwrap(centres, one.outlines[0, 0])
        boxes: Array = shapely.box(*(centres - half).T, *(centres + half).T)
        return boxes

    pairs: Array = shapely.STRtree(cores(other.outlines)).query(cores(one.outlines))
    return pairs


def _shared_out(one: Side, other: Side, twin_tiles: Array) -> list[Array] | None:
    """The tiles that each of two neighbouring places keeps: a shared one goes to the nearer.

    None where the sides are not known to be different places.
    """
    if one.centre is None or other.centre is None:
        return None
    if great_circle_m(one.centre, other.centre) < SAME_PLACE_M:
        return None
    shared = centres_of(one.outlines[twin_tiles[0]])
    goes_to_one = great_circle_m(shared, one.centre) < great_circle_m(shared, other.centre)
    return [
        np.setdiff1d(np.arange(len(one.outlines)), twin_tiles[0, ~goes_to_one]),
        np.setdiff1d(np.arange(len(other.outlines)), twin_tiles[1, goes_to_one]),
    ]
