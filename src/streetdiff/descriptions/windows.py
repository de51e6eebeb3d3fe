"""Windows: discs with the area of a tile, laid over a whole network."""

import numpy as np
from scipy.spatial import KDTree

from streetdiff.arrays import Array
from streetdiff.descriptions.cover import Cover, membership
from streetdiff.descriptions.shape import Shape
from streetdiff.geometry.earth import mercator, on_sphere_m
from streetdiff.network.chains import distinct_links
from streetdiff.network.container import Network
from streetdiff.tiles.grid import centres_of

_LEAST_JUNCTIONS = 10  # of a window, as a tile needs ten streets


def grid_shifts(grids: int) -> Array:
    """Positions of the grid, (grids, 2), in tiles east and north. They spread evenly round 0."""
    side = int(np.sqrt(grids))
    number = np.arange(grids)
    if side**2 == grids:
        return (np.column_stack([number % side, number // side]) + 0.5) / side - 0.5
    stride = next(step for step in range(side, grids) if np.gcd(step, grids) == 1)
    return (np.column_stack([number, number * stride % grids]) + 0.5) / grids - 0.5


def window_centres(outlines: Array, grids: int) -> Array:
    """(tiles, grids, 2) in degrees. Each tile holds one centre from each position of the grid."""
    sides = outlines[:, 2:] - outlines[:, :2]
    centres: Array = centres_of(outlines)[:, None] + grid_shifts(grids) * sides[:, None]
    return centres


def window_radius_m(tile_size_m: float) -> float:
    """Of the disc with a tile's area: 564 m for 1 km."""
    return float(tile_size_m / np.sqrt(np.pi))


def enough_junctions(junctions: Array, is_eligible: Array) -> Array:
    """Which eligible windows, (tiles, grids), are not nearly empty, or are their tile's fullest."""
    junctions = np.where(is_eligible, junctions, -1)
    is_enough: Array = junctions >= junctions.max(axis=1, keepdims=True).clip(max=_LEAST_JUNCTIONS)
    return is_enough


class Fabric:
    """A cleaned network with its streets drawn straight, over which windows can be laid.

    Attributes:
        shape: Its geometry. Streets that join the same two junctions count once.
        link: For each street of the network, its street in `shape`, or -1 for a loop.
    """

    def __init__(self, network: Network) -> None:
        is_open = np.not_equal(*network.ends.T)
        links, link = distinct_links(network.ends[is_open])
        self.link = np.full(len(is_open), -1)
        self.link[is_open] = link
        xy, scale_m = mercator(network.junctions)
        self.shape = Shape(xy, links, network.street_count, scale_m)
        self._junctions = KDTree(on_sphere_m(network.junctions), balanced_tree=False)

    def junctions_round(self, centres: Array, tile_size_m: float) -> Array:
        """How many junctions the windows round some points hold."""
        places, radius_m = on_sphere_m(centres), window_radius_m(tile_size_m)
        return np.asarray(self._junctions.query_ball_point(places, radius_m, return_length=True))

    def cover(self, centres: Array, tile_size_m: float) -> Cover:
        """Windows with the area of such a tile, round points in degrees."""
        near = KDTree(on_sphere_m(centres)).sparse_distance_matrix(
            self._junctions, window_radius_m(tile_size_m), output_type="ndarray"
        )
        junctions = membership(near["i"], near["j"], (len(centres), self._junctions.n))
        return Cover(self.shape, junctions, (tile_size_m / 1000) ** 2)
