"""How much of a window or a tile lies near a street."""

import numpy as np
from scipy.spatial import KDTree

from streetdiff.arrays import Array, norm, offsets_of, owner_of
from streetdiff.geometry.earth import metres_per_degree, on_sphere_m
from streetdiff.network.container import Network
from streetdiff.tiles.container import Tiles

_NEAR_M, _STEP_M, _PROBES = 100, 60, 32
_TILE_CORE = 0.8  # of a tile's width: near its edge, it has lost the streets that leave it


class ServedGround:
    """The ground within 100 m of a network's streets."""

    def __init__(self, network: Network) -> None:
        self._along = KDTree(on_sphere_m(network.points_every(_STEP_M)[0]), balanced_tree=False)

    def share_of(self, centres: Array, radius_m: float) -> Array:
        """The share that it takes of each disc round some points in degrees."""
        offsets = radius_m * _probes() / metres_per_degree(centres[:, 1])[:, None]
        return _share_near(self._along, on_sphere_m(centres[:, None] + offsets))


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
