"""Paths from a list of edges between known nodes, as graphs and GMNS tables give them."""

from typing import Any

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array, norm, owner_of, pair_key
from streetdiff.errors import InputError
from streetdiff.geometry.paths import Paths
from streetdiff.notes import Option
from streetdiff.settings import Reading
from streetdiff.sources.formats.crs import to_degrees
from streetdiff.sources.formats.lines import check_extent


def refuse_line_options(reading: Reading, source: str) -> None:
    """Refuse the options that only a layer of lines can honour."""
    for name in ("layer", "direction_column", "tile_column"):
        if getattr(reading, name) is not None:
            raise InputError.of(
                "option_needs_lines",
                "{option} does not apply to {source}.",
                "Leave it out, or give the streets as a file of lines, such as a GeoPackage.",
                option=Option(name),
                source=source,
            )


def parse_lines(cells: pd.Series) -> Array:
    """One line, or None, from each cell of WKT, GeoJSON or Shapely geometry."""
    shapes = np.array([cell if isinstance(cell, shapely.Geometry) else None for cell in cells])
    is_text = np.array([isinstance(cell, str) and bool(cell.strip()) for cell in cells], bool)
    is_json = np.array([isinstance(cell, str) and "{" in cell for cell in cells], bool)
    try:
        for parse, rows in (
            (shapely.from_wkt, is_text & ~is_json),
            (shapely.from_geojson, is_json),
        ):
            shapes[rows] = parse(cells.to_numpy(object)[rows])
    except (shapely.errors.ShapelyError, NotImplementedError) as error:
        raise InputError(
            f"An edge's geometry is not WKT or GeoJSON ({error}). Export it again."
        ) from None
    in_parts = shapely.get_type_id(shapes) == shapely.GeometryType.MULTILINESTRING
    shapes[in_parts] = shapely.line_merge(shapes[in_parts], directed=True)
    shapes[shapely.get_num_points(shapes) < 2] = None
    return shapes


def paths_of_edges(nodes: Array, ends: Array, shapes: Array, crs: Any) -> Paths:
    """A path per edge, from its first node to its second. The first points are the nodes.

    The two directions of one street come out over the same points.
    """
    if not np.isfinite(nodes).all():
        raise InputError("Some nodes have no position. Fill in their coordinates.")
    lines = np.where(shapely.is_missing(shapes), shapely.linestrings(nodes[ends]), shapes)
    start = shapely.get_coordinates(shapely.get_point(lines, 0))
    backwards = norm(start - nodes[ends[:, 0]]) > norm(start - nodes[ends[:, 1]])
    lines[backwards] = shapely.reverse(lines[backwards])
    drawn = Paths.of_lines(lines)
    degrees = to_degrees(np.concatenate([nodes, drawn.points]), crs)
    check_extent(degrees)
    node_pair = np.unique(pair_key(ends), return_inverse=True)[1]
    bends = Paths(degrees[len(nodes) :], drawn.point_index, drawn.offsets)
    bends = bends.welded(node_pair[owner_of(drawn.offsets)])
    point = bends.point_index + len(nodes)
    point[drawn.offsets[:-1]], point[drawn.offsets[1:] - 1] = ends.T
    return Paths(np.concatenate([degrees[: len(nodes)], bends.points]), point, drawn.offsets)
