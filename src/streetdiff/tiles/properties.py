"""Properties of a tile in everyday units, for saying why two cities differ."""

from dataclasses import dataclass

import numpy as np

from streetdiff.arrays import Array, group_mean, group_sum
from streetdiff.tiles.container import Tiles
from streetdiff.tiles.shape import Shape


@dataclass(frozen=True)
class Property:
    title: str
    unit: str  # follows the first of two values: "24% of junctions against 5%"
    suffix: str = "%"
    factor: float = 100

    def show(self, value: float) -> str:
        shown = value * self.factor
        return f"{shown:,.{1 if self.suffix != '%' and shown < 10 else 0}f}{self.suffix}"


PROPERTIES = {
    "dead_ends": Property("dead ends", " of junctions"),
    "t_junctions": Property("T-junctions", " of junctions"),
    "crossroads": Property("crossroads", " of junctions"),
    "block_size_ha": Property("block size", "", " ha", 1),
    "street_length_m": Property("street length", " between junctions", " m", 1),
    "junction_count": Property("junctions", " in a tile", "", 1),
    "right_angles": Property("right angles", " of corners"),
    "grid_alignment": Property("streets on one grid", " of their length"),
    "long_blocks": Property("long, narrow blocks", " of blocks"),
    "length_variety": Property("variety of street lengths", " of the mean length"),
}


def tile_properties(tiles: Tiles) -> dict[str, Array]:
    shape, size = Shape(tiles), len(tiles)
    count, faces, length_m = shape.street_count, shape.faces, shape.length_m
    is_corner = (shape.degree[shape.arm_junction] > 1) & (np.abs(shape.angle_deg - 180) > 30)
    is_right = np.abs(shape.angle_deg % 180 - 90) < 5
    off_axis = 4 * shape.bearing - np.angle(shape.harmonic(4))[shape.street_tile]
    on_grid = np.cos(off_axis) > np.cos(np.radians(4 * 5))
    mean_m = group_mean(shape.street_tile, length_m, size)
    variance = group_mean(shape.street_tile, (length_m - mean_m[shape.street_tile]) ** 2, size)
    values = (
        *(group_mean(shape.tile, kind, size) for kind in (count == 1, count == 3, count >= 4)),
        np.exp(group_mean(faces.tile, np.log(faces.area_m2 / 1e4), size)),
        mean_m,
        group_sum(shape.tile, None, size),
        group_mean(shape.arm_tile[is_corner], is_right[is_corner], size),
        group_mean(shape.street_tile, length_m * on_grid, size) / mean_m,
        group_mean(faces.tile, faces.elongation > 0.4, size),
        np.sqrt(variance) / mean_m,
    )
    return dict(zip(PROPERTIES, values, strict=True))
