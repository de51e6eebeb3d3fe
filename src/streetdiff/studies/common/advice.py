"""What to do about a city with too few tiles. A remedy is given only where it would work."""

import numpy as np

from streetdiff.cities.city import City
from streetdiff.errors import InputError
from streetdiff.geometry.paths import Paths
from streetdiff.network.container import Network
from streetdiff.tiles.cut import LEAST_STREETS, cut
from streetdiff.tiles.grid import Grid

_SMALLER_SIZES_M = (3000, 2000, 1500, 1000, 750, 600, 500, 400, 300, 250, 200, 150)


def too_few_tiles(city: City, least_tiles: int) -> InputError:
    """The refusal of a city that has fewer tiles than a rate needs."""
    remedies = []
    if city.request and len(city.tiles) + city.facts.tiles_outside_built_up >= least_tiles:
        remedies.append("--all-tiles")
    if city.request and not city.facts.precut and (size_m := tile_size_for(city, least_tiles)):
        remedies.append(f"--tile-size {size_m}")
    advice = f"Use {' or '.join(remedies)}, or give" if remedies else "Give"
    which = f"with {LEAST_STREETS} or more streets"
    if city.facts.tiles_outside_built_up:
        which = f"{'' if city.facts.keeps_countryside else 'built up and '}clear of the data's edge"
    return InputError(
        f"Too few tiles: {len(city.tiles)} {which}, and a rate needs "
        f"{least_tiles}. {advice} more ground. The command describe takes an area of any size."
    )


def tile_size_for(city: City, least_tiles: int) -> int | None:
    """The largest round size at which the streets of the city's tiles alone make enough tiles."""
    edges, tiling = city.tiles.edges, city.tiling
    if not len(edges):
        return None
    streets = Network.of_streets(Paths(city.points, edges.ravel(), 2 * np.arange(len(edges) + 1)))
    for size_m in (size for size in _SMALLER_SIZES_M if size < tiling.tile_size):
        grid = Grid(size_m, tiling.degrees, tiling.grid_offset)
        cells, cell = np.unique(grid.cell_of(streets.junctions), return_inverse=True)
        # With some to spare, since an area's edge falls differently among smaller tiles.
        if len(cut(streets, cell, grid.outlines(cells)).tiles) >= 1.3 * least_tiles:
            return size_m
    return None
