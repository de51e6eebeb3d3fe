"""What only the streets' true shapes show: how they bend, and how they leave their junctions."""

import numpy as np

from streetdiff.arrays import Array, group_sum, norm, offsets_of, ratio
from streetdiff.geometry.earth import mercator
from streetdiff.network.container import Network
from streetdiff.tiles.cover import Cover

_CURVED_DEG = 20  # in all, along one street
_CURVED_DETOUR = 1.005  # that of an arc of 20°, which a street traced with a shaky hand lacks
_LEAST_BEND_DEG, _CORNER_DEG = 1, 50  # a sharper bend is a corner, which a grid has too
_SQUARE_WITHIN_DEG = 15
_LONGEST_M = 250  # so that one country road does not outweigh a neighbourhood
_SHAPED_BENDS, _SHAPED_SHARE = 3, 0.003  # straight lines that meet end to end give fewer


class Courses:
    """The shapes of a network's streets, ready to be summed over windows.

    Attributes:
        has_shapes: False where the source draws its streets straight, from junction to junction.
    """

    def __init__(self, network: Network) -> None:
        xy, scale_m = mercator(network.paths.points)
        segments, street = network.paths.segments()
        step = xy[segments[:, 1]] - xy[segments[:, 0]]
        heading, streets = np.arctan2(step[:, 1], step[:, 0]), len(network.paths)
        turn_deg = np.abs((np.degrees(np.diff(heading)) + 180) % 360 - 180)
        is_bend = (street[1:] == street[:-1]) & (turn_deg < _CORNER_DEG)
        bends = group_sum(street[1:], is_bend & (turn_deg > _LEAST_BEND_DEG), streets)
        self.has_shapes = bool((bends >= _SHAPED_BENDS).sum() > _SHAPED_SHARE * streets)

        length_m = group_sum(street, norm(step) * scale_m[segments[:, 0]], streets)
        start, end = network.ends.T
        is_curved = (group_sum(street[1:], turn_deg * is_bend, streets) > _CURVED_DEG) & (
            length_m > _CURVED_DETOUR * norm(xy[end] - xy[start]) * scale_m[start]
        )
        weight = np.minimum(length_m, _LONGEST_M)
        self._weight, self._curved = (
            group_sum(network.ends.ravel(), values.repeat(2), len(network.junctions))
            for values in (weight, weight * is_curved)
        )
        first = offsets_of(np.bincount(street, minlength=streets))
        leaving = np.concatenate([heading[first[:-1]], heading[first[1:] - 1] + np.pi])
        self._corners, self._square_corners = _corners(network, leaving % (2 * np.pi))

    def curved(self, cover: Cover) -> Array:
        """The share of each window's length in streets that curve. NaN without shapes."""
        if not self.has_shapes:
            return np.full(cover.size, np.nan)
        return ratio(cover.junctions @ self._curved, cover.junctions @ self._weight, 0)

    def square(self, cover: Cover) -> Array:
        """The share of each window's corners that are near square just where the streets meet."""
        return ratio(cover.junctions @ self._square_corners, cover.junctions @ self._corners, 0)


def _corners(network: Network, leaving: Array) -> tuple[Array, Array]:
    """How many corners each junction has, and how many of them are square."""
    junction, size = network.ends.T.ravel(), len(network.junctions)
    order = np.argsort(8.0 * junction + leaving, kind="stable")
    junction, leaving = junction[order], leaving[order]
    degree = np.bincount(junction, minlength=size)
    first = offsets_of(degree)[junction]
    following = first + (np.arange(len(junction)) - first + 1) % degree[junction]
    angle_deg = np.degrees(leaving[following] - leaving) % 360
    is_corner = (degree[junction] > 1) & (np.abs(angle_deg - 180) > 30)
    is_square = is_corner & (np.abs(angle_deg % 180 - 90) < _SQUARE_WITHIN_DEG)
    return group_sum(junction, is_corner, size), group_sum(junction, is_square, size)
