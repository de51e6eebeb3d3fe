"""A city's access for each junction, and from that for its tiles and its districts.

A junction within 800 m of the data's edge has neither figure. That edge is found from the streets,
so a beach with many dead ends can pass for it, and a stretch of a real cut can be missed. Give
streets that reach 1 km beyond your districts.

A district's figures are of the junctions inside it, however small it is, and of those junctions'
streets. Routes may leave it. Borders often run along streets, so a junction counts by the share of
a ring of 20 m that lies inside. Those within 200 m of the data's edge do not count.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import shapely
from scipy import sparse
from scipy.spatial import KDTree

from streetdiff import cache
from streetdiff.arrays import Array
from streetdiff.cities.city import City, cleaned_network, survey_of
from streetdiff.descriptions.cover import Cover, mean_over
from streetdiff.descriptions.properties import ACCESS, DISTRICT_MEASURES, plain_properties
from streetdiff.geometry.earth import middle, offset_m, on_sphere_m
from streetdiff.network.access import WALK_M, Walks, motorways
from streetdiff.network.packed import PackedNetworks
from streetdiff.tiles.grid import Grid
from streetdiff.workers import EVERY_CORE, Workers

_BYTES_PER_SECOND = 700_000  # of packed networks
_CUT_WITHIN_M = 200  # of the data's edge, where a dead end may be a street that was cut
_PROBES_M = 20 * np.exp(2j * np.pi * (np.arange(8) + 0.5) / 8).view(float).reshape(-1, 2)


def has_access(city: City) -> bool:
    """Whether it has a whole network, which a route needs."""
    return city.has_streets and city.has_windows


def junction_access(
    cities: Sequence[City], workers: Workers = EVERY_CORE
) -> dict[City, pd.DataFrame]:
    """For each city that `has_access`, a row per junction of its cleaned network.

    A row has the junction's `Access`, and whether it `is_counted`. One that has only motorways is
    not, nor one at the data's edge. Within a walk of that edge a junction has no access, since the
    streets that it would reach are missing.
    """
    networks = {city: city.networks for city in cities if city.networks and has_access(city)}
    distinct = list(dict.fromkeys(networks.values()))  # the districts of a city share theirs

    def compute(missing: list[int]) -> Iterator[tuple[int, dict[str, Array]]]:
        tasks = ((number, (distinct[number],)) for number in missing)
        seconds = sum(len(distinct[number].content) for number in missing) / _BYTES_PER_SECOND
        return workers.run("Walking the streets", _measured, tasks, len(missing), seconds=seconds)

    keys = [cache.key_for("access", packed.file_name) for packed in distinct]
    found = {
        distinct[n]: arrays for n, arrays in cache.fetch_or_compute_all("features", keys, compute)
    }
    return {city: pd.DataFrame(found[packed]) for city, packed in networks.items()}


def _measured(networks: PackedNetworks) -> dict[str, Array]:
    network = networks.cleaned()
    walks = Walks(network, motorways(network, networks.mapped()))
    to_edge_m = KDTree(on_sphere_m(networks.edge())).query(
        on_sphere_m(network.junctions), distance_upper_bound=WALK_M
    )[0]
    clear = np.flatnonzero(to_edge_m >= WALK_M)
    access = pd.DataFrame(vars(walks.access(clear)), clear).reindex(range(len(to_edge_m)))
    is_counted = walks.is_on_foot & (to_edge_m > _CUT_WITHIN_M)
    return {name: access[name].to_numpy() for name in ACCESS} | {"is_counted": is_counted}


def in_tiles(city: City, access: pd.DataFrame) -> pd.DataFrame:
    """The `Access` of the junctions that lie in the city's tiles, with the tile's row as index."""
    grid = Grid(city.tiling.tile_size, city.tiling.degrees, city.tiling.grid_offset)
    cells = pd.Index(grid.cell_of(city.centres))
    tile = cells.get_indexer(grid.cell_of(cleaned_network(city).junctions))
    return access[list(ACCESS)].set_axis(tile)[tile >= 0]


def tile_means(city: City, by_tile: pd.DataFrame) -> pd.DataFrame:
    """A row per tile, with the means over its junctions, from what `in_tiles` gives."""
    return by_tile.groupby(level=0).mean().reindex(range(len(city.tiles)))


def district_measures(city: City, access: pd.DataFrame, shapes: Array) -> pd.DataFrame:
    """A row for each polygon, with `DISTRICT_MEASURES` of its own junctions and their streets.

    Routes may leave it. Borders often run along streets, so a junction counts by the share of a
    ring of 20 m round it that lies inside: a half on a border, and a quarter at a corner.
    """
    survey = survey_of(city)
    counted = access["is_counted"].to_numpy()
    shares = _shares_inside(shapes, survey.network.junctions, np.flatnonzero(counted))
    measures = plain_properties(Cover(survey.shape, shares, 1.0))
    for name, values in access[list(ACCESS)].items():
        measures[name] = mean_over(shares, values.fillna(0).to_numpy(), values.notna().to_numpy())
    return pd.DataFrame(measures)[list(DISTRICT_MEASURES)]


def _shares_inside(shapes: Array, junctions: Array, counted: Array) -> sparse.csr_array:
    origin = middle(junctions)
    xy = offset_m(junctions[counted], origin)
    flat = shapely.transform(shapes, lambda corners: offset_m(corners, origin))
    shapely.prepare(flat)
    shape, near = shapely.STRtree(shapely.points(xy)).query(flat, "dwithin", _PROBES_M.max() + 2)
    share = np.mean([shapely.contains_xy(flat[shape], xy[near] + step) for step in _PROBES_M], 0)
    is_in = share > 0
    pairs = shape[is_in], counted[near[is_in]]
    return sparse.csr_array((share[is_in], pairs), (len(shapes), len(junctions)))
