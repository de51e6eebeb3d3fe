"""Divide a city's tiles among districts."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array, norm
from streetdiff.earth import middle, offset_m, unwrap
from streetdiff.errors import InputError
from streetdiff.sources.boundary import holds, read_polygons
from streetdiff.sources.city_table import check_city_count
from streetdiff.sources.request import checked_label
from streetdiff.study.city import City
from streetdiff.study.measure import measure_area
from streetdiff.tables import column_called
from streetdiff.tiles.grid import centres_of

Districts = dict[str, shapely.Geometry]
_SECTORS = ("North", "East", "South", "West")
_NAME_COLUMNS = ("name", "district", "district_name", "neighbourhood", "neighborhood")


def read_districts(source: Any, column: str | None) -> Districts:
    """Polygons by name. Rows that share a name are one district."""
    frame = read_polygons(source)
    table = pd.DataFrame(frame.drop(columns=frame.geometry.name))
    if column is not None and column not in table:
        known = ", ".join(map(str, table.columns)) or "none"
        raise InputError(f"The districts have no column {column!r}. Their columns: {known}.")
    unique_texts = [name for name, cells in table.select_dtypes("str").items() if cells.is_unique]
    column = column or column_called(table.columns, _NAME_COLUMNS) or next(iter(unique_texts), None)
    cells = table[column] if column else pd.Series(None, table.index)
    names = [
        f"District {row}" if pd.isna(cell) or not str(cell).strip() else checked_label(cell)
        for row, cell in enumerate(cells, 1)
    ]
    check_city_count(len(set(names)))
    parts = frame.geometry.groupby(np.array(names), sort=False)
    return {str(name): shapely.union_all(own.to_numpy()) for name, own in parts}


def divide(city: City, districts: Districts | None) -> dict[str, Array]:
    """The tiles of each district, by their centres. By default a centre and four sectors."""
    return {
        name: np.flatnonzero(own) for name, own in _members(city, districts, city.centres).items()
    }


def _members(city: City, districts: Districts | None, points: Array) -> dict[str, Array]:
    if districts is not None:
        return {name: holds(polygon, points) for name, polygon in districts.items()}
    place = city.request and city.request.place
    centre = place.point if place else middle(city.points)
    offset = offset_m(points, centre)
    central = norm(offset) <= np.quantile(norm(offset_m(city.centres, centre)), 0.2)
    sector = np.round(np.arctan2(*offset.T) / (np.pi / 2)) % 4
    return {"Centre": central} | {name: ~central & (sector == k) for k, name in enumerate(_SECTORS)}


def district_of(city: City, name: str, districts: Districts | None) -> City:
    """A district as a city of its own, with its own indicators where the network is at hand."""
    own = districts and {name: districts[name]}
    part = city.take(divide(city, own)[name])
    lon, lat = middle(part.centres).round(6).tolist()
    facts = {
        "indicators": dict.fromkeys(city.facts["indicators"]),
        "bearings": [0] * 36,
        "lat": lat,
        "lon": lon,
    }
    if city.network is not None:
        junctions = shapely.points(unwrap(city.network.junctions, part.outlines[0, 0]))
        boxes = shapely.box(
            *unwrap(part.outlines.reshape(-1, 2), part.outlines[0, 0]).reshape(-1, 4).T
        )
        inside = shapely.STRtree(boxes).query(junctions)[0]
        facts = measure_area(city.network.within(np.isin(np.arange(len(junctions)), inside)))
    facts |= {"area": f"a district of {city.label}", "notes": [], "attributes": {}}
    left_out = city.left_out[_members(city, own, centres_of(city.left_out))[name]]
    return replace(part, label=name, left_out=left_out, facts=city.facts | facts, network=None)
