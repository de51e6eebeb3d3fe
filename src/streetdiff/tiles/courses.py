"""What only the streets' true shapes show: how they bend, and how they leave their junctions."""

import numpy as np
from scipy.spatial import KDTree

from streetdiff.arrays import Array, group_sum, norm, offsets_of, owner_of, ratio
from streetdiff.geometry.earth import mercator, metres_per_degree, on_sphere_m
from streetdiff.network.container import Network
from streetdiff.tiles.container import Tiles
from streetdiff.tiles.cover import Cover

_CURVED_DEG = 25  # in all, along one street
_CORNER_DEG = 50  # a sharper bend is a corner, which a grid has too
_SQUARE_WITHIN_DEG = 10
_LONGEST_M = 400  # so that one country road does not outweigh a neighbourhood
_SERVED_M, _STEP_M, _PROBES = 100, 60, 32


class Courses:
    """The shapes of a network's streets, ready to be summed over windows."""

    def __init__(self, network: Network, link: Array) -> None:
        """`link` is that of the network's `Fabric`."""
        xy, scale_m = mercator(network.paths.points)
        segments, street = network.paths.segments()
        step = xy[segments[:, 1]] - xy[segments[:, 0]]
        heading, streets = np.arctan2(step[:, 1], step[:, 0]), len(network.paths)
        goes_on = street[1:] == street[:-1]
        turn_deg = np.abs((np.degrees(np.diff(heading)[goes_on]) + 180) % 360 - 180)
        bend_deg = group_sum(street[1:][goes_on], turn_deg * (turn_deg < _CORNER_DEG), streets)
        length_m = group_sum(street, norm(step) * scale_m[segments[:, 0]], streets)
        weight, links = np.minimum(length_m, _LONGEST_M), link.max(initial=-1) + 1
        self._weight, self._curved = (
            group_sum(link[link >= 0], values[link >= 0], links)
            for values in (weight, weight * (bend_deg > _CURVED_DEG))
        )
        first = offsets_of(np.bincount(street, minlength=streets))
        leaving = np.concatenate([heading[first[:-1]], heading[first[1:] - 1] + np.pi])
        self._corners, self._square_corners = _corners(network, leaving % (2 * np.pi))
        self._along = KDTree(on_sphere_m(network.points_every(_STEP_M)[0]), balanced_tree=False)

    def curved(self, cover: Cover) -> Array:
        """The share of each window's length in streets that curve."""
        return ratio(cover.streets @ self._curved, cover.streets @ self._weight, 0)

    def square(self, cover: Cover) -> Array:
        """The share of each window's corners that are right angles where the streets meet."""
        return ratio(cover.junctions @ self._square_corners, cover.junctions @ self._corners, 0)

    def served(self, centres: Array, radius_m: float) -> Array:
        """The share of each disc that lies within 100 m of a street."""
        offsets_m = radius_m * _probes()
        probes = centres[:, None] + offsets_m / metres_per_degree(centres[:, 1])[:, None]
        gap_m = self._along.query(on_sphere_m(probes), distance_upper_bound=_SERVED_M)[0]
        share: Array = np.isfinite(gap_m).mean(axis=1)
        return share


def square_when_straight(cover: Cover) -> Array:
    """As `Courses.square`, for streets whose shapes are not known."""
    shape = cover.shape
    corners, square = (
        cover.junctions @ (count * shape.is_whole)
        for count in _count_corners(shape.arm_junction, shape.angle_deg, shape.degree)
    )
    return ratio(square, corners, 0)


def served_in_tiles(tiles: Tiles) -> tuple[Array, Array]:
    """As `Courses.served` for each tile by itself, and its area in km².

    A tile that came cut has no known outline, so the box round its junctions stands for it.
    """
    reach_m = np.zeros((len(tiles), 2))
    np.maximum.at(reach_m, tiles.junction_tile, np.abs(tiles.xy))
    reach_m = np.where(np.isfinite(tiles.radius_m)[:, None], tiles.radius_m[:, None], reach_m)
    apart_m = 3 * (np.abs(tiles.xy).max(initial=0) + reach_m.max(initial=0) + _SERVED_M)
    in_a_row = np.arange(len(tiles))[:, None] * [apart_m, 0]
    start, end = (tiles.xy + in_a_row[tiles.junction_tile])[tiles.edges.T]
    steps = np.ceil(norm(end - start) / _STEP_M).astype(np.int64)
    street = owner_of(offsets_of(steps))
    along = (np.arange(len(street)) - offsets_of(steps)[street] + 0.5) / steps[street]
    streets = KDTree(start[street] + along[:, None] * (end - start)[street], balanced_tree=False)
    probes = in_a_row[:, None] + reach_m[:, None] * _probes()
    gap_m = streets.query(probes, distance_upper_bound=_SERVED_M)[0]
    return np.isfinite(gap_m).mean(axis=1), (2 * reach_m.clip(_SERVED_M)).prod(axis=1) / 1e6


def _probes() -> Array:
    """Points that spread evenly over the unit disc."""
    number = np.arange(_PROBES)
    spiral = np.sqrt((number + 0.5) / _PROBES) * np.exp(1j * number * np.pi * (3 - np.sqrt(5)))
    return np.column_stack([spiral.real, spiral.imag])


def _corners(network: Network, leaving: Array) -> tuple[Array, Array]:
    """How many corners each junction has, and how many of them are square."""
    junction, size = network.ends.T.ravel(), len(network.junctions)
    order = np.argsort(8.0 * junction + leaving, kind="stable")
    junction, leaving = junction[order], leaving[order]
    degree = np.bincount(junction, minlength=size)
    first = offsets_of(degree)[junction]
    following = first + (np.arange(len(junction)) - first + 1) % degree[junction]
    angle_deg = np.degrees(leaving[following] - leaving) % 360
    return _count_corners(junction, angle_deg, degree)


def _count_corners(junction: Array, angle_deg: Array, degree: Array) -> tuple[Array, Array]:
    size = len(degree)
    is_corner = (degree[junction] > 1) & (np.abs(angle_deg - 180) > 30)
    is_square = is_corner & (np.abs(angle_deg % 180 - 90) < _SQUARE_WITHIN_DEG)
    return group_sum(junction, is_corner, size), group_sum(junction, is_square, size)
