"""The geometry of tiles' streets: lengths, angles at junctions, and the city blocks between."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streetdiff.arrays import Array, components, group_sum, norm, offsets_of
from streetdiff.tiles.container import Tiles


@dataclass(frozen=True)
class Faces:
    """City blocks: the areas that streets enclose."""

    tile: Array
    area_m2: Array
    compactness: Array  # 1 for a circle
    elongation: Array  # 0 for a square, towards 1 for a strip
    corners: Array
    junctions: Array


class Shape:
    """An arm is a street as seen from one end. Arms are sorted anticlockwise round junctions."""

    def __init__(self, tiles: Tiles, reach: float = np.inf) -> None:
        """Of the streets within `reach` times the radius of each tile's disc."""
        self.size = len(tiles)
        self.tile = tiles.junction_tile
        self.xy = tiles.xy.astype(np.float64)
        self.street_count = tiles.street_count.astype(np.int64)
        self.inside = norm(self.xy) <= reach * tiles.radius_m[self.tile]
        edges = tiles.edges
        self.ends = edges[self.inside[edges].all(axis=1)]
        self.street_tile = self.tile[self.ends[:, 0]]
        step = self.xy[self.ends[:, 1]] - self.xy[self.ends[:, 0]]
        self.length_m = np.maximum(norm(step), 0.1)
        self.bearing = np.arctan2(step[:, 1], step[:, 0])

        heading = np.column_stack([self.bearing, self.bearing + np.pi]).ravel() % (2 * np.pi)
        order = np.lexsort((heading, self.ends.ravel()))
        self.arm_junction, self.arm_street = self.ends.ravel()[order], order // 2
        self.arm_heading = heading[order]
        self.arm_tile = self.tile[self.arm_junction]
        self.degree = np.bincount(self.arm_junction, minlength=len(self.xy))
        self.first_arm = offsets_of(self.degree)[:-1]
        self.far_arm = np.argsort(order)[order ^ 1]  # the same street from its other end
        first = self.first_arm[self.arm_junction]
        place = np.arange(len(order)) - first
        self.next_arm = first + (place + 1) % self.degree[self.arm_junction]
        self.angle_deg = np.degrees(self.arm_heading[self.next_arm] - self.arm_heading) % 360
        # Angles mean little where a street is missing because it leaves the tile.
        self.is_whole = self.degree == self.street_count

    def arms_of(self, degree: int) -> Array:
        """The arms of whole junctions of that degree, (junctions, degree)."""
        arms: Array = self.first_arm[self.is_whole & (self.degree == degree), None]
        return arms + np.arange(degree)

    def harmonic(self, order: int) -> Array:
        """The mean of exp(i · order · bearing) in each tile, weighted by length."""
        wave = self.length_m * np.exp(1j * order * self.bearing)
        parts = [group_sum(self.street_tile, part, self.size) for part in (wave.real, wave.imag)]
        total_m = group_sum(self.street_tile, self.length_m, self.size)
        mean: Array = (parts[0] + 1j * parts[1]) / np.maximum(total_m, 1)
        return mean

    @cached_property
    def faces(self) -> Faces:
        arms = np.arange(len(self.far_arm))
        face = components(len(arms), np.column_stack([arms, self.next_arm[self.far_arm]]))
        size = int(face.max(initial=-1)) + 1
        start, end = self.xy[self.arm_junction], self.xy[self.arm_junction[self.far_arm]]
        area = group_sum(face, end[:, 0] * start[:, 1] - start[:, 0] * end[:, 1], size) / 2
        on_rim = face != face[self.far_arm]  # a dead end inside a block is no part of its rim
        length_m = self.length_m[self.arm_street] * on_rim
        rim_m = np.maximum(group_sum(face, length_m, size), 1)
        axis = [group_sum(face, length_m * f(2 * self.arm_heading), size) for f in (np.cos, np.sin)]
        turns = on_rim & (np.abs(self.angle_deg[self.far_arm] - 180) > 30)
        tile = np.zeros(size, np.int64)
        tile[face] = self.arm_tile
        inner = area > 1  # the outside of a tile is traced the other way round
        return Faces(
            tile[inner],
            area[inner],
            (4 * np.pi * area / rim_m**2)[inner],
            (np.hypot(*axis) / rim_m)[inner],
            group_sum(face, turns, size)[inner],
            group_sum(face, on_rim, size)[inner],
        )
