"""Streets from a table of lines: a GIS layer or a GeoDataFrame."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from streetdiff import limits
from streetdiff.arrays import Array, owner_of
from streetdiff.errors import InputError
from streetdiff.geometry.earth import Box, great_circle_m
from streetdiff.geometry.noding import join_lines
from streetdiff.geometry.paths import Paths
from streetdiff.notes import Note
from streetdiff.settings import Reading
from streetdiff.sources.formats.crs import parse_crs, to_degrees
from streetdiff.sources.raw import OPENSTREETMAP, RawStreets, directions_of
from streetdiff.sources.tags import filters, overture
from streetdiff.sources.tags.cell_text import as_text
from streetdiff.sources.tags.levels import end_levels
from streetdiff.sources.tags.table import (
    MAPS,
    OSM_IDS,
    OTHER_SOURCE,
    Tags,
    tags_of,
    with_plain_names,
)
from streetdiff.sources.tags.unknown_classes import table_classes_note
from streetdiff.sources.tags.values import table_attributes

_TILE = "tile name"


def read_lines(frame: gpd.GeoDataFrame, reading: Reading) -> RawStreets:
    """The streets among the rows. The caller has applied `reading.layer` and `reading.where`."""
    # Points outnumber lines in some exports, and their classes would hide those of the streets.
    frame = frame[shapely.get_dimensions(frame.geometry.to_numpy()) > 0]
    if not len(line_parts(frame.geometry.to_numpy())[0]):
        raise InputError.of(
            "no_lines", "It holds no lines.", "Give the file or {--layer} with the streets."
        )
    table, shapes = _table_of(frame, reading.tile_column), frame.geometry.to_numpy()
    crs = reading.crs or frame.crs
    if overture.is_overture(table):
        in_degrees = crs is None or parse_crs(crs).is_geographic
        table, shapes = overture.cut_at_rules(table, shapes, in_degrees)
    tags = tags_of(table, reading.network, direction_column=reading.direction_column)
    lines, row = line_parts(_with_rings(shapes, table, tags))
    keep = filters.wanted_lines(tags, reading.network, reading.where)[row]
    if not keep.any():
        raise InputError(no_streets_message(tags, reading.network, "It"))
    left_out = row[~keep][~table.index[row[~keep]].duplicated()]  # one part for each source row
    remedy = "To choose the lines yourself, use {--where}." if tags.is_translated else ""
    notes = filters.left_out_note(tags, left_out, reading.network, "lines", remedy)
    lines, row = lines[keep], row[keep]
    paths = Paths.of_lines(lines)
    paths = replace(paths, points=to_degrees(paths.points, crs))
    check_extent(paths.points)
    tile = np.array(table[_TILE].tolist())[row] if reading.tile_column else None
    if tile is not None:
        paths = paths.welded(np.unique(tile, return_inverse=True)[1][owner_of(paths.offsets)])
    elif _is_noded(table, tags):
        paths = paths.welded()
    else:
        levels = end_levels(tags)[row]
        exact = tags.kind != OTHER_SOURCE
        paths, joining_notes = join_lines(paths, exact=exact, levels=levels)
        notes += joining_notes
    if tags.kind == OTHER_SOURCE and not (tags.is_translated or reading.where) and tile is None:
        length_km = great_circle_m(*paths.points[paths.segments()[0].T]).sum() / 1000
        notes += (
            Note(
                "all_lines_taken",
                "All {length_km:,.0f} km of lines were taken as streets, as no column was found "
                "that tells paths from streets.",
                "To choose among them, use {--where}.",
                length_km=length_km,
            ),
        )
    notes += table_classes_note(tags, paths, row, reading.network, reading.where)
    direction = filters.direction(tags, reading.network)[row]
    directions = directions_of(direction) if tags.has_directions else None
    attributes, attribute_notes = table_attributes(
        table, tags, row, reading.attribute, has_lists={"u", "v"} <= set(table)
    )
    notes += attribute_notes
    return RawStreets(paths, directions, tags.kind, notes=notes, tile=tile, attributes=attributes)


def no_streets_message(tags: Tags, network: str, subject: str) -> Note:
    """The refusal when the filter leaves nothing. It offers --network all only if that helps."""
    if filters.wanted_lines(tags, "all").any() and network != "all":
        statement, remedy = "{subject} has no {network} streets.", "Try {--network:all}."
    else:
        statement = "{subject} has no streets or paths, only other lines."
        remedy = "Give a file with the streets."
    return Note("no_streets", statement, remedy, subject=subject, network=network)


def _is_noded(table: pd.DataFrame, tags: Tags) -> bool:
    """Whether the lines come from a source with nodes, so that only shared vertices join them."""
    is_export = tags.kind == OPENSTREETMAP and any(name in table for name in (*OSM_IDS, *MAPS))
    return is_export or tags.kind == overture.KIND or {"u", "v"} <= set(table)


def _table_of(frame: gpd.GeoDataFrame, tile_column: str | None) -> pd.DataFrame:
    table = pd.DataFrame(frame.drop(columns=frame.geometry.name))
    table = table.reset_index(allow_duplicates=True)
    table = table.loc[:, ~table.columns.duplicated(keep="last")]
    if tile_column is not None:
        table[_TILE] = _tile_names(table, tile_column)
    return with_plain_names(table)


def _with_rings(shapes: Array, table: pd.DataFrame, tags: Tags) -> Array:
    """Exporters make polygons of closed ways, such as roundabouts. Those become lines again."""
    if tags.kind != OPENSTREETMAP:
        return shapes
    is_single = (shapely.get_dimensions(shapes) == 2) & (shapely.get_num_geometries(shapes) == 1)
    if not is_single.any():
        return shapes
    part = shapely.get_geometry(shapes, 0)
    is_way = is_single & (shapely.get_type_id(part) == shapely.GeometryType.POLYGON)
    is_way &= (tags("highway") != "").to_numpy(bool) & (shapely.get_num_interior_rings(part) == 0)
    for column in {"feature_id", "element", "element_type", "osm_type", "@id", "id"} & set(table):
        is_way[is_way] = ~as_text(table[column][is_way]).str.startswith("relation").to_numpy(bool)
    return np.where(is_way, shapely.boundary(np.where(is_way, part, None)), shapes)


def check_extent(points: Array) -> None:
    extent_km = Box.of(points).sides_km.max()
    if extent_km > limits.FILE_EXTENT_KM:
        raise InputError.of(
            "too_wide",
            "The streets span {extent_km:,.0f} km, and the limit is {most_km:,}.",
            "Check {--crs}, remove stray lines, or export one city.",
            extent_km=extent_km,
            most_km=limits.FILE_EXTENT_KM,
        )


def line_parts(geometries: Array) -> tuple[Array, Array]:
    """Every single line among the geometries, and the row that it is in."""
    parts, row = geometries, np.arange(len(geometries))
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, whole = shapely.get_parts(parts, return_index=True)
        row = row[whole]
    is_line = shapely.get_num_points(parts) > 1
    return parts[is_line], row[is_line]


def _tile_names(table: pd.DataFrame, column: str) -> Array:
    if column not in table:
        raise InputError.of(
            "no_tile_column",
            "It has no column {column!r} for {--tile-column}.",
            "Its columns: {columns}.",
            column=column,
            columns=", ".join(map(str, table.columns[1:])) or "none",
        )
    if table[column].isna().any():
        raise InputError.of(
            "lines_without_tile",
            "Some lines have no {column!r}.",
            "Give each a tile, or use {--where}.",
            column=column,
        )
    return np.array(table[column].astype(str).tolist())
