"""A city's halves. Its yardstick is the mean of its east-west and north-south rates."""

from collections.abc import Sequence

import numpy as np

from streetdiff.arrays import Array
from streetdiff.geometry.earth import unwrap
from streetdiff.inference.meetings import Pair
from streetdiff.inference.sides import Side
from streetdiff.tiles.blocks import LEAST_TILES
from streetdiff.tiles.grid import centres_of


def halves_of(outlines: Array, axis: int) -> list[Array]:
    """Split at the median tile: west and east for axis 0, south and north for 1."""
    centres = unwrap(centres_of(outlines), outlines[0, 0])
    order = np.lexsort((centres[:, 1 - axis], centres[:, axis]))
    return [np.sort(half) for half in np.array_split(order, 2)]


def halves_of_all(sides: Sequence[Side]) -> tuple[list[Side], list[Pair], Array]:
    """Halves of the sides that are large enough, their pairs, and the side that each pair is of."""
    large = [number for number, side in enumerate(sides) if len(side.tiles) >= 2 * LEAST_TILES]
    halves = [
        sides[number].take(rows)
        for number in large
        for axis in (0, 1)
        for rows in halves_of(sides[number].outlines, axis)
    ]
    pairs = [(at, at + 1) for at in range(0, len(halves), 2)]
    return halves, pairs, np.repeat(large, 2).astype(np.int64)
