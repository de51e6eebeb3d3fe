"""Properties of a tile in everyday units, for saying why two cities differ."""

from dataclasses import dataclass

import numpy as np

from streetdiff.arrays import Array, group_sum, ratio
from streetdiff.descriptions.cover import Cover, mean_over
from streetdiff.tiles.container import Tiles

# Wide enough that moving every junction by 2 m takes hardly any out.
_RIGHT_WITHIN_DEG, ON_GRID_DEG = 10, 7.5


@dataclass(frozen=True)
class Property:
    title: str
    unit: str  # follows the first of two values: "24% of junctions in Porto against 5% in Braga"
    suffix: str = "%"
    factor: float = 100
    decimals: int | None = None  # by default one under 10, and none for a share

    def show(self, value: float, more_decimals: int = 0) -> str:
        shown = value * self.factor
        decimals = (self.decimals or (self.suffix != "%" and shown < 10)) + more_decimals
        return f"{shown:,.{decimals}f}{self.suffix}"

    def show_apart(self, one: float, other: float) -> tuple[str, str]:
        """Two values, with one more decimal if they would otherwise read the same."""
        more = int(self.show(one) == self.show(other))
        return self.show(one, more), self.show(other, more)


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


ACCESS = {
    "detour": Property("detour", " times the straight line", "", 1, decimals=2),
    "reach_km": Property("reach", " of street within an 800 m walk", " km", 1, decimals=1),
}
# Of ground of any size and shape, so without the count of junctions.
DISTRICT_MEASURES = {"dead_ends": PROPERTIES["dead_ends"], **ACCESS} | {
    name: shown for name, shown in PROPERTIES.items() if name != "junction_count"
}


def tile_properties(tiles: Tiles) -> dict[str, Array]:
    """The properties of each tile's own streets."""
    return plain_properties(Cover.of_tiles(tiles, disc=False))


def plain_properties(cover: Cover) -> dict[str, Array]:
    """Each of `PROPERTIES` for each window. NaN where it has nothing to measure it on."""
    shape, size = cover.shape, cover.size
    count, faces, length_m = shape.street_count, shape.faces, shape.length_m
    is_corner = (shape.degree[shape.arm_junction] > 1) & (np.abs(shape.angle_deg - 180) > 30)
    is_right = is_corner & (np.abs(shape.angle_deg % 180 - 90) < _RIGHT_WITHIN_DEG)
    corners, right_angles = (
        cover.junctions @ group_sum(shape.arm_junction, chosen, len(count))
        for chosen in (is_corner, is_right)
    )
    window, street = cover.street_pairs
    on_grid_m = group_sum(window, length_m[street] * (cover.off_axis_deg < ON_GRID_DEG), size)
    mean_m = mean_over(cover.streets, length_m)
    variance = np.maximum(mean_over(cover.streets, length_m**2) - mean_m**2, 0)
    values = (
        *(mean_over(cover.junctions, kind) for kind in (count == 1, count == 3, count >= 4)),
        np.exp(mean_over(cover.faces, np.log(faces.area_m2 / 1e4))),
        mean_m,
        cover.junctions @ np.ones(len(count)),
        ratio(right_angles, corners),
        ratio(on_grid_m, cover.length_m),
        mean_over(cover.faces, faces.elongation > 0.4),
        np.sqrt(variance) / mean_m,
    )
    return dict(zip(PROPERTIES, values, strict=True))
