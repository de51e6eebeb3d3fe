"""Places like a site: windows of its own size and shape, laid anywhere on a network."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from streetdiff.arrays import Array, group_sum, norm
from streetdiff.descriptions.cover import Cover, membership
from streetdiff.descriptions.description import distance_points, mean_of_windows
from streetdiff.descriptions.numbers import describe_windows
from streetdiff.descriptions.properties import plain_properties
from streetdiff.descriptions.windows import Fabric
from streetdiff.geometry.earth import Plane
from streetdiff.network.container import Network
from streetdiff.patterns.rules import is_built_up
from streetdiff.studies.fit.site import probes_in

LEAST_JUNCTIONS = 3
# A site's edge often runs along streets, and that of a place does not. Over these four positions,
# a junction on the edge counts half.
_SHIFTS_M = 20.0 * np.array([(1, 0.5), (-0.5, 1), (-1, -0.5), (0.5, -1)])
_SERVED_M, _LEAST_SERVED, _PROBES = 100, 0.75, 32
_SHARED = 0.05  # of their ground: two places with more in common overlap


class Window:
    """A site's outline, moved so that its centre is at 0."""

    def __init__(self, outline: shapely.Geometry) -> None:
        centre = shapely.get_coordinates(outline.centroid)
        self.shape = shapely.transform(outline, lambda points: points - centre)
        shapely.prepare(self.shape)
        self.side_m = float(np.sqrt(outline.area))  # of the square with its area
        self.radius_m = float(norm(shapely.get_coordinates(self.shape)).max())
        self.probes = probes_in(self.shape, _PROBES)

    def holds(self, offsets_m: Array) -> Array:
        inside: Array = shapely.contains_xy(self.shape, offsets_m[..., 0], offsets_m[..., 1])
        return inside

    def overlaps(self, offsets_m: Array) -> Array:
        """Whether two such windows share ground, when their centres are so far apart, (..., 2)."""
        is_near = norm(offsets_m) < 2 * self.radius_m
        # Places lie on a lattice, so few offsets are distinct.
        distinct, which = np.unique(offsets_m[is_near].round() @ [1, 1j], return_inverse=True)
        steps = np.column_stack([distinct.real, distinct.imag])
        shared = self.holds(steps[:, None] + probes_in(self.shape, 4 * _PROBES)).mean(axis=1)
        is_near[is_near] = (shared > _SHARED)[which]
        return is_near


@dataclass(frozen=True)
class Places:
    """Described windows. Each is the mean over four positions."""

    centres_m: Array  # (places, 2)
    descriptions: Array  # (places, columns)
    properties: pd.DataFrame

    def __len__(self) -> int:
        return len(self.descriptions)

    @cached_property
    def points(self) -> Array:
        """On the scale of the distance between cities."""
        return distance_points(self.descriptions)

    def take(self, rows: Array) -> "Places":
        return Places(self.centres_m[rows], self.descriptions[rows], self.properties.iloc[rows])


class Terrain:
    """A cleaned network on a flat map, where windows of any shape can be laid."""

    def __init__(self, network: Network, plane: Plane) -> None:
        self.network, self.plane = network, plane
        self._junctions = KDTree(plane.to_metres(network.junctions), balanced_tree=False)
        self._shape = Fabric(network).shape

    @cached_property
    def _along_streets(self) -> KDTree:
        points = self.plane.to_metres(self.network.points_every(_SERVED_M / 2)[0])
        return KDTree(points, balanced_tree=False)

    def is_built(self, window: Window, centres_m: Array) -> Array:
        """Marks the built-up places that have streets over most of their ground, as a plan has."""
        probes = centres_m[:, None] + window.probes
        gap_m = self._along_streets.query(probes, distance_upper_bound=_SERVED_M)[0]
        served = np.isfinite(gap_m).mean(axis=1)
        place, junction = self._held(window, centres_m)
        junctions, blocks = (
            group_sum(place, values, len(centres_m))
            for values in (None, self._shape.block_share[junction])
        )
        km2 = window.shape.area / 1e6
        density = {"junctions_per_km2": junctions / km2, "city_blocks_per_km2": blocks / km2}
        is_filled: Array = (served >= _LEAST_SERVED) & (junctions >= LEAST_JUNCTIONS)
        return is_filled & is_built_up(density | {"served": served})

    def describe(self, window: Window, centres_m: Array) -> Places:
        shifted = (centres_m[:, None] + _SHIFTS_M).reshape(-1, 2)
        junctions = membership(*self._held(window, shifted), (len(shifted), self._junctions.n))
        cover = Cover(self._shape, junctions, window.shape.area / 1e6)

        def by_place(values: Array) -> Array:
            return mean_of_windows(values.reshape(-1, len(_SHIFTS_M), *values.shape[1:]))

        properties = {name: by_place(values) for name, values in plain_properties(cover).items()}
        return Places(centres_m, by_place(describe_windows(cover)), pd.DataFrame(properties))

    def _held(self, window: Window, centres_m: Array) -> tuple[Array, Array]:
        """Each window with each of its junctions."""
        near = KDTree(centres_m).sparse_distance_matrix(
            self._junctions, window.radius_m, output_type="ndarray"
        )
        near = near[window.holds(self._junctions.data[near["j"]] - centres_m[near["i"]])]
        return near["i"], near["j"]


def lattice(origin_m: Array, step_m: float, tiles_m: Array, tile_size_m: float) -> Array:
    """The points of a square lattice that lie in the tiles with these centres."""
    reach = int(np.ceil(tile_size_m / 2 / step_m))
    axis = np.arange(-reach, reach + 1)
    around = (axis[:, None] + 1j * axis).ravel()
    cells = np.unique((np.rint((tiles_m - origin_m) / step_m) @ [1, 1j])[:, None] + around)
    points = origin_m + step_m * np.column_stack([cells.real, cells.imag])
    inside: Array = points[KDTree(tiles_m).query(points, p=np.inf)[0] <= 0.505 * tile_size_m]
    return inside
