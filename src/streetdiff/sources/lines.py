"""Streets from a table of lines: a GIS layer or a GeoDataFrame."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from streetdiff import limits
from streetdiff.arrays import Array, owner_of
from streetdiff.earth import Box, great_circle_m
from streetdiff.errors import InputError
from streetdiff.settings import Reading
from streetdiff.sources import filters, overture
from streetdiff.sources.crs import to_degrees
from streetdiff.sources.noding import join_touching
from streetdiff.sources.raw import OPENSTREETMAP, Paths, RawStreets, ways_of

OWN_LINES = "lines of another source"


def read_lines(frame: gpd.GeoDataFrame, reading: Reading) -> RawStreets:
    tags = pd.DataFrame(frame.drop(columns=frame.geometry.name)).reset_index()
    names = _tile_names(tags, reading.tile_column)
    tags = tags.rename(columns=lambda name: str(name).lower())
    tags = tags.loc[:, ~tags.columns.duplicated()]
    keep, direction, kind = _classify(tags, reading.network)
    lines, row = line_parts(frame.geometry.to_numpy())
    if not len(lines):
        raise InputError("It holds no lines. Give the file or --layer with the streets.")
    lines, row, left_out = lines[keep[row]], row[keep[row]], int((~keep[row]).sum())
    if not len(lines):
        raise InputError(f"It has no {reading.network} streets. Try --network all.")
    paths = Paths.of_lines(lines)
    paths = replace(paths, points=to_degrees(paths.points, reading.crs or frame.crs))
    check_extent(paths.points)
    tile = None if names is None else names[row]
    if tile is not None:
        paths = paths.welded(np.unique(tile, return_inverse=True)[1][owner_of(paths.offsets)])
    elif {"u", "v"} <= set(tags) or kind == overture.KIND:  # their junctions are exact already
        paths = paths.welded()
    else:
        paths = join_touching(paths.welded())
    notes = []
    if left_out:
        notes.append(f"{left_out:,} lines are not {reading.network} streets and were left out.")
    if kind == OWN_LINES and not reading.where and tile is None:
        length_km = great_circle_m(*paths.points[paths.segments()[0].T]).sum() / 1000
        notes.append(
            f"All {length_km:,.0f} km of lines were taken as streets. "
            "If some are paths or rails, filter them with --where."
        )
    ways = None if direction is None else ways_of(direction[row])
    return RawStreets(paths, ways, kind, notes=tuple(notes), tile=tile)


def check_extent(points: Array) -> None:
    extent_km = Box.of(points).sides_km.max()
    if extent_km > limits.FILE_EXTENT_KM:
        raise InputError(
            f"The streets span {extent_km:,.0f} km, and the limit is {limits.FILE_EXTENT_KM:,}. "
            "Check --crs, remove stray lines, or export one city."
        )


def line_parts(geometries: Array) -> tuple[Array, Array]:
    """Every single line among the geometries, and the row that it is in."""
    parts, row = geometries, np.arange(len(geometries))
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, whole = shapely.get_parts(parts, return_index=True)
        row = row[whole]
    is_line = shapely.get_num_points(parts) > 1
    return parts[is_line], row[is_line]


def _classify(tags: pd.DataFrame, network: str) -> tuple[Array, Array | None, str]:
    """The rows to keep, their directions, and the kind of source."""
    if overture.is_overture(tags):
        return overture.wanted(tags, network), overture.direction(tags, network), overture.KIND
    direction = filters.column_direction(tags, network)
    for column in ("highway", "fclass"):  # Geofabrik's Shapefiles use the second
        if column in tags and filters.has_osm_classes(tags[column]):
            keep = filters.wanted_rows(tags.assign(highway=tags[column]), network)
            return keep, direction, OPENSTREETMAP
    return np.ones(len(tags), bool), direction, OWN_LINES


def _tile_names(tags: pd.DataFrame, column: str | None) -> Array | None:
    if column is None:
        return None
    if column not in tags:
        known = ", ".join(map(str, tags.columns[1:])) or "none"
        raise InputError(f"It has no column {column!r} for --tile-column. Its columns: {known}.")
    if tags[column].isna().any():
        raise InputError(f"Some lines have no {column!r}. Give each a tile, or use --where.")
    return np.array(tags[column].astype(str).tolist())
