"""The street pattern and the grain of a window, by the plain rules of docs/patterns.md."""

from collections.abc import Mapping

import numpy as np

from streetdiff.arrays import Array, group_sum, ratio
from streetdiff.network.container import Network
from streetdiff.tiles.container import Tiles
from streetdiff.tiles.courses import Courses, served_in_tiles, square_when_straight
from streetdiff.tiles.cover import Cover
from streetdiff.tiles.properties import plain_properties
from streetdiff.tiles.windows import Fabric, window_radius_m

FRINGE = "fringe"
PATTERNS = {
    "gridiron": "a regular grid, mostly of crossroads",
    "staggered grid": "one grid, mostly of T-junctions",
    "patchwork": "square corners, in grids that face different ways",
    "web": "well joined streets that meet at all angles",
    "curvilinear": "curving streets and loops that meet squarely",
    "comb": "dead ends set square to their streets",
    "branching": "dead ends that branch at all angles",
    FRINGE: "too few streets to have a pattern",
}
GRAINS = {"fine": 0.75, "medium": 1.5, "coarse": np.inf}  # blocks of up to so many hectares
_ON_GRID_DEG, _LONGEST_M = 7.5, 300


class Survey:
    """Measures windows of one cleaned network, wherever they are laid."""

    def __init__(self, network: Network) -> None:
        self.fabric = Fabric(network)
        self._courses = Courses(network, self.fabric.link)

    def measure(self, centres: Array, tile_size_m: float) -> dict[str, Array]:
        """The plain properties of the windows round some points, and what the rules ask of them."""
        cover = self.fabric.cover(centres, tile_size_m)
        return _of_straight_streets(cover) | {
            "served": self._courses.served(centres, window_radius_m(tile_size_m)),
            "curved": self._courses.curved(cover),
            "square_corners": self._courses.square(cover),
        }


def measure_tiles(tiles: Tiles) -> dict[str, Array]:
    """As `Survey.measure`, where there is only each tile's own streets, drawn straight."""
    cover = Cover.of_tiles(tiles, disc=False)
    served, area_km2 = served_in_tiles(tiles)
    measures = _of_straight_streets(cover)
    return measures | {
        "junctions_per_km2": measures["junction_count"] / area_km2,
        "served": served,
        "curved": np.full(len(tiles), np.nan),
        "square_corners": square_when_straight(cover),
    }


def _of_straight_streets(cover: Cover) -> dict[str, Array]:
    properties = plain_properties(cover)
    window, street = cover.street_pairs
    weight = np.minimum(cover.shape.length_m, _LONGEST_M)
    on_grid = group_sum(window, weight[street] * (cover.off_axis_deg < _ON_GRID_DEG), cover.size)
    return properties | {
        "junctions_per_km2": properties["junction_count"] / cover.area_km2,
        "on_one_grid": ratio(on_grid, cover.streets @ weight, 0),
        "crossing": ratio(properties["crossroads"], 1 - properties["dead_ends"], 0),
    }


def pattern_of(measures: Mapping[str, Array]) -> Array:
    """The name of the first rule that each window meets."""
    is_square, is_closed = measures["square_corners"] > 0.6, measures["dead_ends"] > 0.25
    is_one_grid = measures["on_one_grid"] > 0.65
    rules = {
        FRINGE: (measures["served"] < 0.5) | (measures["junctions_per_km2"] < 15),
        "curvilinear": (measures["curved"] > 0.3) & is_square & (measures["on_one_grid"] < 0.55),
        "comb": is_closed & is_square,
        "branching": is_closed,
        "gridiron": is_one_grid & (measures["crossing"] > 0.5),
        "staggered grid": is_one_grid,
        "patchwork": is_square,
    }
    return np.select(list(rules.values()), list(rules), "web")


def grain_of(measures: Mapping[str, Array]) -> Array:
    """By the size of each window's blocks. One that encloses none is coarse."""
    size_ha = measures["block_size_ha"]
    return np.select([size_ha < most for most in GRAINS.values()], list(GRAINS), "coarse")
