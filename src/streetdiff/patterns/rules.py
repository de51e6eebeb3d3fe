"""The street pattern and the grain of a window, by the plain rules of docs/patterns.md."""

from collections.abc import Mapping

import numpy as np

from streetdiff.arrays import Array, group_sum, ratio
from streetdiff.descriptions.courses import Courses, ServedGround, served_in_tiles
from streetdiff.descriptions.cover import Cover
from streetdiff.descriptions.properties import ON_GRID_DEG, plain_properties
from streetdiff.descriptions.windows import Fabric, window_radius_m
from streetdiff.network.container import Network
from streetdiff.tiles.container import Tiles

_LEAST_JUNCTIONS_PER_KM2 = 20
_LARGE_BLOCKS_PER_KM2 = (5, 20)  # of 20 ha down to 5 ha
_LEAST_SERVED = 0.7  # a grid of 400 m has 0.75

FRINGE, CURVILINEAR, NO_GRAIN = "fringe", "curvilinear", "none"
PATTERNS = {
    "gridiron": "a regular grid, mostly of crossroads",
    "staggered grid": "one grid, mostly of T-junctions",
    "patchwork": "square corners, in grids that face different ways",
    "web": "well joined streets that meet at all angles",
    CURVILINEAR: "curving streets and loops that mostly meet squarely",
    "comb": "dead ends set square to their streets",
    "branching": "dead ends that branch at all angles",
    FRINGE: "too few streets to have a pattern",
}
GRAINS = {"fine": 1.5, "medium": 3.0, "coarse": np.inf}  # up to so many hectares to a city block
OF_GROUND = ("served", "junctions_per_km2", "city_blocks_per_km2")  # the rest are of shape
_LONGEST_M = 300
_MIDDLE = 0.7  # of a tile's width, and so half of its area


def is_built_up(measures: Mapping[str, Array]) -> Array:
    """Which windows or tiles have 20 junctions to the km², or `has_large_blocks`."""
    is_dense: Array = measures["junctions_per_km2"] >= _LEAST_JUNCTIONS_PER_KM2
    return is_dense | has_large_blocks(measures)


def has_large_blocks(measures: Mapping[str, Array]) -> Array:
    """Where streets close round city blocks of 5 to 20 ha, and 70% of the ground is near one.

    Country lanes can have as many junctions, but they enclose little or leave wide fields.
    """
    least, most = _LARGE_BLOCKS_PER_KM2
    blocks = measures["city_blocks_per_km2"]
    is_large: Array = (least <= blocks) & (blocks <= most) & (measures["served"] >= _LEAST_SERVED)
    return is_large


class Survey:
    """Measures windows of one cleaned network, wherever they are laid."""

    def __init__(self, network: Network) -> None:
        self.fabric = Fabric(network)
        self._courses, self._served = Courses(network), ServedGround(network)

    def measure(self, centres: Array, tile_size_m: float) -> dict[str, Array]:
        """The plain properties of the windows round some points, and what the rules ask of them."""
        cover = self.fabric.cover(centres, tile_size_m)
        return _of_straight_streets(cover, cover.area_km2) | {
            "served": self._served.share_of(centres, window_radius_m(tile_size_m)),
            "curved": self._courses.curved(cover),
            "square_corners": self._courses.square(cover),
        }


def measure_tiles(tiles: Tiles) -> dict[str, Array]:
    """As `Survey.measure`, where there is only each tile's own streets, drawn straight."""
    served, area_km2 = served_in_tiles(tiles)
    unknown = np.full(len(tiles), np.nan)
    measures = _of_straight_streets(Cover.of_tiles(tiles, disc=False), area_km2)
    measures |= _junction_kinds(tiles)
    return measures | {"served": served, "curved": unknown, "square_corners": unknown}


def _junction_kinds(tiles: Tiles) -> dict[str, Array]:
    """A tile that came cut has lost the streets that left it, so only its middle is counted."""
    tile, reach_m = tiles.junction_tile, np.zeros((len(tiles), 2))
    np.maximum.at(reach_m, tile, np.abs(tiles.xy))
    is_counted = np.isfinite(tiles.radius_m[tile])
    is_counted |= (np.abs(tiles.xy) < _MIDDLE * reach_m[tile]).all(axis=1)
    dead_ends, crossroads, junctions = (
        group_sum(tile, is_counted & kind, len(tiles))
        for kind in (tiles.street_count == 1, tiles.street_count >= 4, True)
    )
    return {
        "dead_ends": ratio(dead_ends, junctions, 0),
        "crossing": ratio(crossroads, junctions - dead_ends, 0),
    }


def _of_straight_streets(cover: Cover, area_km2: float | Array) -> dict[str, Array]:
    properties = plain_properties(cover)
    window, street = cover.street_pairs
    weight = np.minimum(cover.shape.length_m, _LONGEST_M)
    on_grid = group_sum(window, weight[street] * (cover.off_axis_deg < ON_GRID_DEG), cover.size)
    city_blocks = cover.junctions @ cover.shape.block_share
    return properties | {
        "junctions_per_km2": properties["junction_count"] / area_km2,
        "city_blocks_per_km2": city_blocks.clip(0) / area_km2,
        "on_one_grid": ratio(on_grid, cover.streets @ weight, 0),
        "crossing": ratio(properties["crossroads"], 1 - properties["dead_ends"], 0),
    }


def pattern_of(measures: Mapping[str, Array]) -> Array:
    """The name of the first rule that each window meets. Only one rule needs streets' shapes."""
    is_closed = measures["dead_ends"] > 0.3
    is_one_grid, is_crossing = measures["on_one_grid"] > 0.65, measures["crossing"] > 0.5
    curved, square = measures["curved"], measures["square_corners"]
    # Country lanes and interchanges wind too, but leave ground unserved.
    is_winding = (curved > 0.4) & (square > 0.4) & (measures["served"] > 0.9)
    is_curving = is_winding | ((curved > 0.3) & (square > 0.7))
    rules = {
        FRINGE: ~is_built_up(measures),
        CURVILINEAR: is_curving & ~is_one_grid & ~is_crossing,
        "comb": is_closed & (measures["right_angles"] > 0.45),
        "branching": is_closed,
        "gridiron": is_one_grid & is_crossing,
        "staggered grid": is_one_grid,
        "patchwork": measures["right_angles"] > 0.5,
    }
    return np.select(list(rules.values()), list(rules), "web")


def grain_of(measures: Mapping[str, Array]) -> Array:
    """By the served ground to each city block. A tree of streets is coarse. A fringe has none."""
    size_ha = ratio(100 * measures["served"], measures["city_blocks_per_km2"], np.inf)
    grain = np.select([size_ha < most for most in GRAINS.values()], list(GRAINS), "coarse")
    return np.where(is_built_up(measures), grain, NO_GRAIN)
