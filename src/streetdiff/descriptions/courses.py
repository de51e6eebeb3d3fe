"""What only the streets' true shapes show: bends, corners, and the ground that they serve."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from streetdiff.arrays import Array, group_sum, norm, offsets_of, owner_of, ratio
from streetdiff.descriptions.cover import Cover
from streetdiff.descriptions.numbers import DRAWN_WITHIN_M
from streetdiff.geometry.earth import mercator, metres_per_degree, on_sphere_m
from streetdiff.geometry.paths import Paths
from streetdiff.geometry.straighten import marked_bends
from streetdiff.network.container import Network
from streetdiff.tiles.container import Tiles

_CURVED_DEG = 15  # in all, along one street, without the bends that drawing could explain
_LEAST_BEND_DEG, _CORNER_DEG = 1, 50  # a sharper bend is a corner, which a grid has too
_SQUARE_WITHIN_DEG = 15
_LONGEST_M = 250  # so that one country road does not outweigh a neighbourhood
_SHAPED_BENDS, _SHAPED_SHARE = 3, 0.003  # straight lines that meet end to end give fewer

_NEAR_M, _STEP_M, _PROBES = 100, 60, 32
_LEAF = 32
_TILE_CORE = 0.8  # of a tile's width: near its edge, it has lost the streets that leave it


class Courses:
    """The shapes of a network's streets, ready to be summed over windows.

    Attributes:
        has_shapes: False where the source draws its streets straight, from junction to junction.
    """

    def __init__(self, network: Network) -> None:
        xy, scale_m = mercator(network.paths.points)
        drawn = replace(network.paths, points=xy * np.median(scale_m))
        streets, street = len(drawn), owner_of(drawn.offsets)
        turn_deg = _turns_deg(drawn)
        is_gentle = turn_deg < _CORNER_DEG
        bends = group_sum(street, is_gentle & (turn_deg > _LEAST_BEND_DEG), streets)
        self.has_shapes = bool((bends >= _SHAPED_BENDS).sum() > _SHAPED_SHARE * streets)

        is_kept = marked_bends(drawn, DRAWN_WITHIN_M)
        steady = drawn.with_steps(is_kept)
        curve_deg = group_sum(street[is_kept], _turns_deg(steady) * is_gentle[is_kept], streets)
        is_curved, length_m = curve_deg > _CURVED_DEG, network.length_m
        weight = np.minimum(length_m, _LONGEST_M)
        self._weight, self._curved = (
            group_sum(network.ends.ravel(), values.repeat(2), len(network.junctions))
            for values in (weight, weight * is_curved)
        )
        heading = _headings(steady)
        leaving = np.append(heading[steady.offsets[:-1]], heading[steady.offsets[1:] - 2] + np.pi)
        self._corners, self._square_corners = _corners(network, leaving % (2 * np.pi))

    def curved(self, cover: Cover) -> Array:
        """The share of each window's length in streets that curve. NaN without shapes."""
        if not self.has_shapes:
            return np.full(cover.size, np.nan)
        return ratio(cover.junctions @ self._curved, cover.junctions @ self._weight, 0)

    def square(self, cover: Cover) -> Array:
        """The share of each window's corners that are near square just where the streets meet."""
        return ratio(cover.junctions @ self._square_corners, cover.junctions @ self._corners, 0)


def _headings(paths: Paths) -> Array:
    """(steps - 1,) from each step to the next. That from the end of a path means nothing."""
    step = np.diff(paths.points.take(paths.point_index, axis=0), axis=0)
    heading: Array = np.arctan2(step[:, 1], step[:, 0])
    return heading


def _turns_deg(paths: Paths) -> Array:
    """(steps,) how far the paths turn at each of their points, and 0 at their ends."""
    turn_deg = np.zeros(len(paths.point_index))
    turn_deg[1:-1] = np.abs((np.degrees(np.diff(_headings(paths))) + 180) % 360 - 180)
    turn_deg[paths.offsets[:-1]] = turn_deg[paths.offsets[1:] - 1] = 0
    return turn_deg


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


class ServedGround:
    """The ground within 100 m of a network's streets."""

    def __init__(self, network: Network) -> None:
        along = on_sphere_m(network.points_every(_STEP_M)[0])
        self._along = KDTree(along, _LEAF, compact_nodes=False, balanced_tree=False)

    def share_of(self, centres: Array, radius_m: float) -> Array:
        """The share that it takes of each disc round some points in degrees."""
        offsets = radius_m * _probes() / metres_per_degree(centres[:, 1])[:, None]
        return self.share_at(centres[:, None] + offsets)

    def share_at(self, probes: Array) -> Array:
        """The share that it takes of each window's probes, (windows, probes, 2) in degrees."""
        return _share_near(self._along, on_sphere_m(probes))


def served_in_tiles(tiles: Tiles) -> tuple[Array, Array]:
    """The same share for each tile by itself, and the tile's area in km².

    A tile that came cut has no known outline, so the box round its junctions stands for it.
    """
    reach_m = np.zeros((len(tiles), 2))
    np.maximum.at(reach_m, tiles.junction_tile, np.abs(tiles.xy))
    apart_m = 4 * (reach_m.max(initial=0) + _NEAR_M)
    reach_m = np.where(np.isfinite(tiles.radius_m)[:, None], tiles.radius_m[:, None], reach_m)
    in_a_row = np.arange(len(tiles))[:, None] * [apart_m + reach_m.max(initial=0), 0]
    start, end = (tiles.xy + in_a_row[tiles.junction_tile])[tiles.edges.T]
    steps = np.ceil(norm(end - start) / _STEP_M).astype(np.int64)
    street = owner_of(offsets_of(steps))
    along = (np.arange(len(street)) - offsets_of(steps)[street] + 0.5) / steps[street]
    streets = KDTree(start[street] + along[:, None] * (end - start)[street], balanced_tree=False)
    probes = in_a_row[:, None] + _TILE_CORE * reach_m[:, None] * _probes()
    return _share_near(streets, probes), (2 * reach_m.clip(_NEAR_M)).prod(axis=1) / 1e6


def _share_near(streets: KDTree, probes: Array) -> Array:
    share: Array = np.isfinite(streets.query(probes, distance_upper_bound=_NEAR_M)[0]).mean(axis=1)
    return share


def _probes() -> Array:
    """Points that spread evenly over the unit disc."""
    number = np.arange(_PROBES)
    spiral = np.sqrt((number + 0.5) / _PROBES) * np.exp(1j * number * np.pi * (3 - np.sqrt(5)))
    return np.column_stack([spiral.real, spiral.imag])
