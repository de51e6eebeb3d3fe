"""Read polygons: a city's boundary, or its districts."""

import os
import re
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import shapely

from streetdiff.arrays import Array
from streetdiff.errors import InputError
from streetdiff.geometry.earth import unwrap
from streetdiff.notes import Note, about, warn
from streetdiff.sources.formats.crs import SWAPPED_AXES, to_degrees
from streetdiff.sources.formats.layer_choice import POLYGONS
from streetdiff.sources.formats.layers import ENCODING_REMEDY, GARBLED, read_layers


def split_layer(source: str | os.PathLike[str]) -> tuple[Path, tuple[str, ...]]:
    """The file and any layer in FILE, FILE:LAYER or QGIS's FILE|layername=LAYER."""
    text = os.path.expanduser(source)  # noqa: PTH111 (never raises)
    if not os.path.exists(text):  # noqa: PTH110 (never raises)
        for mark in reversed(list(re.finditer(r"\|layername=|:", text))):
            if Path(text[: mark.start()]).suffix and os.path.exists(text[: mark.start()]):  # noqa: PTH110
                return Path(text[: mark.start()]), (text[mark.end() :],)
    return Path(text), ()


def _read_file(source: str | os.PathLike[str]) -> gpd.GeoDataFrame:
    path, layers = split_layer(source)
    frame = read_layers(path, POLYGONS, layers)
    if garbled := frame.attrs.get(GARBLED, []):
        statement = "{path}: {columns} cannot name anything, being in an unknown encoding."
        columns = ", ".join(garbled)
        warn(Note("unknown_encoding", statement, ENCODING_REMEDY, path=path, columns=columns))
    return frame.drop(columns=garbled)


def read_polygons(source: Any) -> gpd.GeoDataFrame:
    """Valid polygons in degrees, from a path, a GeoDataFrame or a Shapely geometry.

    A path may name a layer, as in "city.gpkg:districts".
    """
    return polygons_and_blanks(source)[0]


def polygons_and_blanks(source: Any) -> tuple[gpd.GeoDataFrame, pd.DataFrame]:
    """As `read_polygons`, and the columns of the rows that have no shape at all."""
    name = "The boundary"
    if isinstance(source, str | os.PathLike):
        name, source = str(source), _read_file(source)
    elif isinstance(source, shapely.Geometry):
        source = gpd.GeoDataFrame(geometry=[source], crs=4326)
    elif isinstance(source, gpd.GeoSeries):
        source = gpd.GeoDataFrame(geometry=source)
    is_shapeless = source.geometry.isna() | source.geometry.is_empty
    frame = source[shapely.area(shapely.envelope(source.geometry.to_numpy())) > 0]
    frame = frame[shapely.get_dimensions(frame.geometry.to_numpy()) == 2]
    if frame.empty:
        raise InputError(f"{name} holds no polygons. Give a file with the area's outline.")

    def reproject(points: Array) -> Array:
        try:
            degrees = to_degrees(points, frame.crs)
        except InputError as error:
            if error.note.code == SWAPPED_AXES:
                remedy = (
                    "If so, swap x and y in a GIS. "
                    "If not, save it in a projected coordinate system, such as EPSG:3857."
                )
                raise InputError(about(name, error.note.with_remedy(remedy))) from None
            raise InputError(
                f"{name} has a missing or wrong coordinate system. Set it in a GIS and save again."
            ) from None
        return unwrap(degrees, degrees[0, 0])

    polygons = shapely.transform(frame.geometry.to_numpy(), reproject)
    valid = shapely.make_valid(polygons, method="structure")
    found = gpd.GeoDataFrame(frame.drop(columns=frame.geometry.name), geometry=valid, crs=4326)
    return found, pd.DataFrame(source[is_shapeless].drop(columns=frame.geometry.name))


def holds(polygon: shapely.Geometry, points: Array) -> Array:
    """Which points lie in a polygon, also across the 180th meridian."""
    shapely.prepare(polygon)
    inside: Array = shapely.intersects_xy(polygon, *unwrap(points, polygon.bounds[0]).T)
    return inside
