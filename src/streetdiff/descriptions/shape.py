"""The geometry of straight streets: lengths, angles at junctions, and the city blocks between."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from streetdiff.arrays import Array, components, group_sum, norm, offsets_of
from streetdiff.tiles.container import Tiles


@dataclass(frozen=True)
class Faces:
    """City blocks: the areas that streets enclose. Each array has a value per face."""

    area_m2: Array
    compactness: Array  # 1 for a circle
    elongation: Array  # 0 for a square, towards 1 for a strip
    corners: Array
    junctions: Array
    rim: Array  # (2, n) a street and the face that it borders
    right_of_arm: Array  # (arms,) the face on each arm's right, or -1 for the outside


class Shape:
    """An arm is a street as seen from one end. Arms are sorted anticlockwise round junctions."""

    def __init__(self, xy: Array, ends: Array, street_count: Array, scale_m: Array) -> None:
        """Junctions lie at `xy` on a conformal map, where one unit at each is `scale_m` long."""
        self._xy, self._scale_m = xy, scale_m
        self.ends = ends
        self.street_count = street_count.astype(np.int64)
        step = xy[ends[:, 1]] - xy[ends[:, 0]]
        self.length_m = np.maximum(norm(step) * scale_m[ends[:, 0]], 0.1)
        self.bearing = np.arctan2(step[:, 1], step[:, 0])

        heading = np.column_stack([self.bearing, self.bearing + np.pi]).ravel() % (2 * np.pi)
        order = np.argsort(8.0 * ends.ravel() + heading, kind="stable")
        self.arm_junction, self.arm_street = ends.ravel()[order], order // 2
        self.arm_heading = heading[order]
        self.degree = np.bincount(self.arm_junction, minlength=len(xy))
        self.first_arm = offsets_of(self.degree)[:-1]
        arm_of_end = np.empty_like(order)
        arm_of_end[order] = np.arange(len(order))
        self.far_arm = arm_of_end[order ^ 1]  # the same street from its other end
        first = self.first_arm[self.arm_junction]
        place = np.arange(len(order)) - first
        self.next_arm = first + (place + 1) % self.degree[self.arm_junction]
        self.angle_deg = np.degrees(self.arm_heading[self.next_arm] - self.arm_heading) % 360
        # Angles mean little where a street is missing, as when it leaves the tile.
        self.is_whole = self.degree == self.street_count

    @classmethod
    def of_tiles(cls, tiles: Tiles) -> Self:
        """Each tile by itself, without the streets that leave it."""
        return cls(tiles.xy.astype(float), tiles.edges, tiles.street_count, np.ones(len(tiles.xy)))

    @property
    def block_share(self) -> Array:
        """Each junction's share of city blocks, by Euler's formula. A sum counts parts too."""
        return self.street_count / 2 - 1

    def arms_of(self, degree: int) -> Array:
        """The arms of whole junctions of that degree, (junctions, degree)."""
        arms: Array = self.first_arm[self.is_whole & (self.degree == degree), None]
        return arms + np.arange(degree)

    @cached_property
    def faces(self) -> Faces:
        """Found by walking round, always taking the next street."""
        arms = np.arange(len(self.far_arm))
        face = components(len(arms), np.column_stack([arms, self.next_arm[self.far_arm]]))
        size = int(face.max(initial=-1)) + 1
        corner = self.arm_junction[np.unique(face, return_index=True)[1]]
        origin = self._xy[corner][face]
        start = self._xy[self.arm_junction] - origin
        end = self._xy[self.arm_junction[self.far_arm]] - origin
        area = group_sum(face, end[:, 0] * start[:, 1] - start[:, 0] * end[:, 1], size) / 2
        area_m2 = area * self._scale_m[corner] ** 2
        on_rim = face != face[self.far_arm]  # a dead end inside a block is no part of its rim
        length_m = self.length_m[self.arm_street] * on_rim
        rim_m = np.maximum(group_sum(face, length_m, size), 1)
        axis = [group_sum(face, length_m * f(2 * self.arm_heading), size) for f in (np.cos, np.sin)]
        turns = on_rim & (np.abs(self.angle_deg[self.far_arm] - 180) > 30)
        inner = area_m2 > 1  # the outside is traced the other way round
        borders = on_rim & inner[face]
        right_of_arm = np.where(inner, np.cumsum(inner) - 1, -1)[face]
        return Faces(
            area_m2[inner],
            (4 * np.pi * area_m2 / rim_m**2)[inner],
            (np.hypot(*axis) / rim_m)[inner],
            group_sum(face, turns, size)[inner],
            group_sum(face, on_rim, size)[inner],
            np.stack([self.arm_street[borders], right_of_arm[borders]]),
            right_of_arm,
        )
