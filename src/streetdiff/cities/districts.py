"""Divide a city's tiles among districts: the user's polygons, or a centre and four sectors.

The automatic centre is the fifth of the tiles that lie nearest to a point. That is the place that
you named. For a file, it is a town among its streets: the one that its label names, or else the
best known that has 500 people for each km² of the tiles. Without one, it is the densest ground. A
note gives the point.

A tile belongs to the polygon that holds its centre. Districts are named by a column such as `name`
or `NOMBRE`, or else by codes or ids.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from streetdiff.arrays import Array, distinct, find, norm, offsets_of, take_rows
from streetdiff.cities.build import measure_area
from streetdiff.cities.city import City
from streetdiff.cities.facts import AreaMeasures
from streetdiff.cities.town import town_of
from streetdiff.errors import InputError
from streetdiff.geometry.earth import (
    great_circle_m,
    metres_per_degree,
    middle,
    offset_m,
    on_sphere_m,
    unwrap,
)
from streetdiff.geometry.paths import Paths
from streetdiff.network.container import Network
from streetdiff.notes import Note
from streetdiff.sources.boundary import holds, read_polygons
from streetdiff.sources.city_table import check_city_count
from streetdiff.sources.places.spelling import fold
from streetdiff.sources.request import checked_label
from streetdiff.sources.tables import column_called

Districts = dict[str, shapely.Geometry]

_QUARTERS = ("North", "East", "South", "West")
SECTORS = ("Centre", *_QUARTERS)
_CENTRE_SHARE = 0.2  # of the tiles
_DENSITY_RADIUS_M = 1_500
_AS_DENSE = 0.9  # of the peak: in an even grid the peak itself is chance

_PLAIN_HEADINGS = ("name", "district_name", "district", "neighbourhood", "neighborhood")
_NAME_HEADING = re.compile(
    r"name|nombre|naam|navn|namn|nimi|nazwa|nazev|naziv|denom|libelle|label|назва|наимен|имя|名|이름"
    r"|\b(nm|nam|nama|nume|nev|ad|adi|ten)\b|\bnom"
)
_ID_HEADING = re.compile(r"id\b|\b(cod|num|no\b|nr\b|distr|ward|zone)")


def read_districts(source: Any, column: str | None) -> Districts:
    """Polygons by name. Rows that share a name are one district."""
    frame = read_polygons(source)
    names = district_names(pd.DataFrame(frame.drop(columns=frame.geometry.name)), column)
    check_city_count(len(set(names)))
    return by_name(frame.geometry, names)


def by_name(polygons: pd.Series, names: Sequence[str]) -> Districts:
    """The polygons of each name as one."""
    parts = polygons.groupby(np.array(names), sort=False)
    return {str(name): shapely.union_all(its.to_numpy()) for name, its in parts}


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
            measures = AreaMeasures(unknown, [0] * 36, lat, lon)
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


def in_sectors(city: City, points: Array) -> dict[str, Array]:
    """Which points lie in the centre, and in each sector."""
    centre, _ = centre_of(city)
    offset = offset_m(points, centre)
    central = norm(offset) <= _centre_radius_m(city, centre)
    sector = np.round(np.arctan2(*offset.T) / (np.pi / 2)) % 4
    return {"Centre": central} | {
        name: ~central & (sector == k) for k, name in enumerate(_QUARTERS)
    }


def _centre_radius_m(city: City, centre: Array) -> float:
    return float(np.quantile(norm(offset_m(city.centres, centre)), _CENTRE_SHARE))


def sector_borders(city: City) -> dict[str, shapely.Geometry]:
    """The same districts as polygons in degrees, which end at the hull of the city's tiles."""
    centre, _ = centre_of(city)
    corners = offset_m(city.outlines[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 2), centre)
    hull, far_m = shapely.convex_hull(shapely.multipoints(corners)), 2 * norm(corners).max()
    disc = shapely.Point(0, 0).buffer(_centre_radius_m(city, centre) + 1, quad_segs=64)
    diagonals = far_m * np.array([(-1, 1), (1, 1), (1, -1), (-1, -1), (-1, 1)])
    flat = {"Centre": disc} | {
        name: shapely.Polygon([(0, 0), *diagonals[k : k + 2]]) - disc
        for k, name in enumerate(_QUARTERS)
    }
    scale_m = metres_per_degree(centre[1])
    return {
        name: shapely.transform(shape & hull, lambda xy: centre + xy / scale_m)
        for name, shape in flat.items()
    }


def sectors_note(city: City) -> Note:
    """Says that the districts are automatic, and where their centre is."""
    (lon, lat), reason = centre_of(city)
    return Note(
        "automatic_sectors",
        "The districts are automatic sectors, not those of {city} itself. Centre is the 20% of "
        "tiles nearest to {lat:.4f},{lon:.4f} ({reason}).",
        "For real districts, give {--districts:FILE}.",
        city=city.label,
        lat=lat,
        lon=lon,
        reason=reason,
    )


def centre_of(city: City) -> tuple[Array, str]:
    """The place asked for, the town that is known among its streets, or its densest ground."""
    if city.request and city.request.place:
        return city.request.place.point, "the place asked for"
    if town := town_of(city):
        return town.point, f"the centre of {town.name}, in GeoNames"
    return _densest_ground(city), "where the junctions are densest"


def _densest_ground(city: City) -> Array:
    """The middle of the tiles round the peak that are nearly as dense as it is."""
    places = on_sphere_m(city.centres)
    if city.has_streets:
        junctions = KDTree(on_sphere_m(city.points), balanced_tree=False)
        density = junctions.query_ball_point(places, _DENSITY_RADIUS_M, return_length=True)
    else:
        counts = city.table["junction_count"].to_numpy()
        near = KDTree(places).query_ball_point(places, _DENSITY_RADIUS_M)
        density = np.array([counts[tiles].sum() for tiles in near])
    dense = city.centres[density >= _AS_DENSE * density.max()]
    centre: Array = unwrap(dense[great_circle_m(dense, middle(dense)).argmin()], 0)
    return centre


def district_names(table: pd.DataFrame, column: str | None) -> list[str]:
    """A label for each row: from `column` or, without it, from the column that best names them."""
    if column is not None and column not in table:
        known = ", ".join(map(str, table.columns)) or "none"
        raise InputError(f"The districts have no column {column!r}. Their columns: {known}.")
    column = column or naming_column(table)
    cells = pd.Series(None, table.index) if column is None else table[column].convert_dtypes()
    names = [
        "" if pd.isna(cell) or not str(cell).strip() else checked_label(cell) for cell in cells
    ]
    taken = {fold(name) for name in names}
    return [name or _spare_name(f"District {row}", taken) for row, name in enumerate(names, 1)]


def _spare_name(name: str, taken: set[str]) -> str:
    return _spare_name(f"{name} (unnamed)", taken) if fold(name) in taken else name


def naming_column(table: pd.DataFrame) -> str | None:
    """The column that best names the rows: words before codes, and "name" before other headings."""
    texts = table.select_dtypes(["str", "object", "category"]).astype("str")
    words = [name for name, cells in texts.items() if _are_words(cells) and cells.nunique() > 1]
    named = [name for name in words if _NAME_HEADING.search(fold(str(name)))]
    ids = [
        name
        for name, cells in table.convert_dtypes().select_dtypes("integer").items()
        if _ID_HEADING.search(fold(str(name)))
    ]
    choices = [
        column_called(map(str, words), _PLAIN_HEADINGS),
        # A column for the larger unit, such as the city's name, has fewer values.
        max(named, key=lambda name: texts[name].nunique(), default=None),
        column_called(table.columns, _PLAIN_HEADINGS[:1]),
        *(name for name in words if texts[name].is_unique),
        column_called(table.columns, _PLAIN_HEADINGS),
        *(name for name in texts if texts[name].is_unique),
        *(name for name in ids if table[name].is_unique),
    ]
    return next((str(name) for name in choices if name is not None), None)


def _are_words(cells: pd.Series) -> bool:
    """Codes such as "011" and "E05009317" are mostly digits."""
    text = "".join(cells.dropna())
    return sum(map(str.isalpha, text)) > 2 * sum(map(str.isdigit, text))
