"""Ground that two sides of a pair have in common."""

from collections.abc import Sequence

import numpy as np
import shapely

from streetdiff.arrays import Array
from streetdiff.evaluation.sides import Side
from streetdiff.geometry.earth import Box, great_circle_m, unwrap
from streetdiff.tiles.grid import centres_of

SAME_PLACE_M = 1000  # centres this close are one place under two names
# With more common ground than this, a low rate shows the overlap and not a likeness.
MOST_COMMON_GROUND = 0.05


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


def overlaps(
    sides: Sequence[Side], pairs: Sequence[tuple[int, int]]
) -> dict[tuple[int, int], Array]:
    """The twin tiles of each pair that has any."""
    boxes = [Box.of(side.outlines.reshape(-1, 2)) for side in sides]
    near = [(a, b) for a, b in pairs if boxes[a].meets(boxes[b])]
    twins_of = {(a, b): twins(sides[a], sides[b]) for a, b in near}
    return {pair: tiles for pair, tiles in twins_of.items() if tiles.size}


def common_share(one: Side, other: Side, twin_tiles: Array) -> float:
    """The share of a side's tiles that the other also covers, for the side where it is larger."""
    sizes = len(one.outlines), len(other.outlines)
    return max(len(np.unique(rows)) / size for rows, size in zip(twin_tiles, sizes, strict=True))


def share_out(one: Side, other: Side, twin_tiles: Array) -> list[Array] | None:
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
