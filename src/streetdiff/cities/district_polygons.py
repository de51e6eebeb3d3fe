"""Divide a city's tiles among districts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array, distinct, find, offsets_of, take_rows
from streetdiff.cities.city import City
from streetdiff.cities.district_names import district_names
from streetdiff.cities.facts import Measures
from streetdiff.cities.measure import measure_area
from streetdiff.cities.sectors import in_sectors
from streetdiff.geometry.earth import middle, unwrap
from streetdiff.geometry.paths import Paths
from streetdiff.network.container import Network
from streetdiff.sources.boundary import holds, read_polygons
from streetdiff.sources.city_table import check_city_count

Districts = dict[str, shapely.Geometry]


def read_districts(source: Any, column: str | None) -> Districts:
    """Polygons by name. Rows that share a name are one district."""
    frame = read_polygons(source)
    names = district_names(pd.DataFrame(frame.drop(columns=frame.geometry.name)), column)
    check_city_count(len(set(names)))
    parts = frame.geometry.groupby(np.array(names), sort=False)
    return {str(name): shapely.union_all(polygons.to_numpy()) for name, polygons in parts}


def divide(city: City, districts: Districts | None) -> dict[str, Array]:
    """The tiles of each district, by their centres. By default a centre and four sectors."""
    inside = members(city, districts, city.centres)
    return {name: np.flatnonzero(tiles) for name, tiles in inside.items()}


def members(city: City, districts: Districts | None, points: Array) -> dict[str, Array]:
    """Which points lie in each district."""
    if districts is None:
        return in_sectors(city, points)
    return {name: holds(polygon, points) for name, polygon in districts.items()}


def as_cities(city: City, districts: Districts | None, names: Sequence[str]) -> list[City]:
    """The named districts as cities, with their own indicators where the network is at hand."""
    inside = members(city, districts, city.given_centres)
    by_tile = None if city.network is None else NetworkByTile(city.network, city.outlines)
    kind = "an automatic sector" if districts is None else "a district"
    cities = []
    for name in names:
        has_tile, has_left_out = np.split(inside[name], [len(city.tiles)])
        rows = np.flatnonzero(has_tile)
        part = city.take(rows)
        if by_tile is None:
            lon, lat = middle(part.centres).round(6).tolist()
            unknown = dict.fromkeys(city.facts.indicators)
            measures = Measures(unknown, [0] * 36, lat, lon)
        else:
            measures = measure_area(by_tile.network_of(rows))
        part = part.with_facts(
            **vars(measures), area=f"{kind} of {city.label}", notes=[], attributes={}, centre=None
        )
        cities.append(replace(part, label=name, left_out=city.left_out[has_left_out]))
    return cities


class NetworkByTile:
    """A network indexed once, so that a part of it costs only as much as that part's size."""

    def __init__(self, network: Network, outlines: Array) -> None:
        self._network = network
        near_lon = outlines[0, 0]
        boxes = shapely.box(*unwrap(outlines.reshape(-1, 2), near_lon).reshape(-1, 4).T)
        junctions = shapely.points(unwrap(network.junctions, near_lon))
        junction, tile = shapely.STRtree(boxes).query(junctions)
        self._junctions = junction[np.argsort(tile)]
        self._junction_offsets = offsets_of(np.bincount(tile, minlength=len(outlines)))
        starts = network.ends[:, 0]
        self._streets = np.argsort(starts)
        self._street_offsets = offsets_of(np.bincount(starts, minlength=len(junctions)))

    def network_of(self, tiles: Array) -> Network:
        """As `Network.within` gives it for the junctions of these tiles."""
        whole = self._network
        junctions = distinct(self._junctions[take_rows(self._junction_offsets, tiles)[0]])
        streets = np.sort(self._streets[take_rows(self._street_offsets, junctions)[0]])
        streets = streets[find(whole.ends[streets, 1], junctions) >= 0]
        paths = whole.paths.take(streets)
        used = np.union1d(junctions, paths.point_index)  # junctions are numbered before bends
        return Network(
            Paths(paths.points[used], np.searchsorted(used, paths.point_index), paths.offsets),
            whole.street_count[junctions],
            whole.length_m[streets],
            whole.straight_m[streets],
            None if whole.directions is None else whole.directions[streets],
            whole.attributes.take(streets),
        )
