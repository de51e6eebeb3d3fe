"""Keep labels apart by moving them aside. `words.js` does the same on the live map."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from streetdiff.arrays import Array

_WAYS = np.exp(1j * np.radians([90, 270, 0, 180, 45, 135, 315, 225, 20, 160, 340, 200]))


class Room:
    """A frame of some width and height, and the boxes that are taken in it, in any one unit."""

    def __init__(self, size: ArrayLike) -> None:
        self._size = np.asarray(size, float)
        self._centres, self._halves = np.empty((0, 2)), np.empty((0, 2))

    def take(self, centres: ArrayLike, half: ArrayLike) -> None:
        """Keep labels off boxes of this half width and height."""
        added = np.reshape(centres, (-1, 2))
        self._centres = np.vstack([self._centres, added])
        self._halves = np.vstack([self._halves, np.broadcast_to(half, added.shape)])

    def place(self, spot: ArrayLike, half: ArrayLike, gaps: Sequence[float]) -> Array | None:
        """Take the first free box in the frame: on the spot, or else at one of these gaps from it.

        Gives its centre, or None where there is none.
        """
        spot, half = np.asarray(spot, float), np.asarray(half, float)
        ways = np.column_stack([_WAYS.real, _WAYS.imag])
        moves = [np.zeros((1, 2)), *(ways * gap + ways * half for gap in gaps)]
        tried = np.clip(
            spot + np.vstack(moves), half, np.maximum(np.subtract(self._size, half), half)
        )
        is_apart = np.abs(tried[:, None] - self._centres) >= self._halves + half
        free = tried[is_apart.any(axis=2).all(axis=1)]
        if not len(free):
            return None
        self.take(free[0], half)
        return np.asarray(free[0])


def nearest_on(centre: Array, half: ArrayLike, spot: ArrayLike) -> Array:
    """The point of a label's box that is nearest to its spot, where a line to that starts."""
    return np.asarray(np.clip(spot, centre - half, centre + half))
