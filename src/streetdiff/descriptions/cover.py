"""Which junctions, streets and city blocks each window covers."""

from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from streetdiff.arrays import Array, norm, owner_of, ratio
from streetdiff.descriptions.shape import Shape
from streetdiff.tiles.container import Tiles

_TILE_DISC = 1.13  # times the radius of the largest disc in a tile


def membership(window: Array, member: Array, size: tuple[int, int]) -> sparse.csr_array:
    """(windows, members), 1 for each pair that is listed."""
    return sparse.csr_array((np.ones(len(window), np.float32), (window, member)), shape=size)


class Cover:
    """A window holds some junctions, all their streets, and the blocks that those enclose.

    Windows may overlap. `junctions`, `streets` and `faces` are sparse, with a row per window, so
    that one product sums any value over all windows.
    """

    def __init__(self, shape: Shape, junctions: sparse.csr_array, area_km2: float) -> None:
        self.shape, self.junctions, self.area_km2 = shape, junctions, area_km2
        self.size: int = junctions.shape[0]

    @classmethod
    def of_tiles(cls, tiles: Tiles, *, disc: bool, area_km2: float = 1.0) -> Self:
        """Each tile by itself. Only a `disc` of a square tile has no direction of its own."""
        tile = tiles.junction_tile
        reach_m = _TILE_DISC * tiles.radius_m[tile] if disc else np.inf
        inside = np.flatnonzero(norm(tiles.xy) <= reach_m)
        junctions = membership(tile[inside], inside, (len(tiles), len(tile)))
        return cls(Shape.of_tiles(tiles), junctions, area_km2)

    @cached_property
    def streets(self) -> sparse.csr_array:
        """Those that touch a window's junctions."""
        ends = self.shape.ends
        street = np.arange(len(ends)).repeat(2)
        held = self.junctions @ membership(
            ends.ravel(), street, (len(self.shape.degree), len(ends))
        )
        held.data[:] = 1
        return held

    @cached_property
    def faces(self) -> sparse.csr_array:
        """The city blocks whose whole rim a window holds."""
        faces = self.shape.faces
        street, face = faces.rim
        held = self.streets @ membership(street, face, (len(self.shape.ends), len(faces.area_m2)))
        held.data = (held.data == faces.junctions[held.indices]).astype(np.float32)
        held.eliminate_zeros()
        return held

    @cached_property
    def street_pairs(self) -> tuple[Array, Array]:
        """Each window with each of its streets."""
        return owner_of(self.streets.indptr), self.streets.indices

    @cached_property
    def length_m(self) -> Array:
        """Of all the streets of each window."""
        total: Array = self.streets @ self.shape.length_m
        return total

    def harmonic(self, order: int) -> Array:
        """The mean of exp(i · order · bearing) in each window, weighted by length."""
        angle = (order * self.shape.bearing).astype(np.float32)
        cosine, sine = (self.streets @ (self.shape.length_m * f(angle)) for f in (np.cos, np.sin))
        mean: Array = (cosine + 1j * sine) / np.maximum(self.length_m, 1)
        return mean

    @cached_property
    def off_axis_deg(self) -> Array:
        """For each of `street_pairs`, how far the street turns from the window's main grid."""
        window, street = self.street_pairs
        main_axis = np.angle(self.harmonic(4)) / 4
        return off_square(np.degrees(self.shape.bearing[street] - main_axis[window]))


def mean_over(members: sparse.csr_array, values: Array, weights: Array | None = None) -> Array:
    """The mean of some members' values in each window, and NaN for one that has none."""
    weights = np.ones(len(values)) if weights is None else weights.astype(float)
    return ratio(members @ (values * weights), members @ weights)


def off_square(angle_deg: Array) -> Array:
    """The distance from the nearest multiple of 90 degrees."""
    departure: Array = np.abs(angle_deg - 90 * np.rint(angle_deg / 90))
    return departure
