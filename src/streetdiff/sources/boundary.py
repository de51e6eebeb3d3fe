"""Read polygons: a city's boundary, or its districts."""

import os
from pathlib import Path
from typing import Any

import geopandas as gpd
import shapely

from streetdiff.arrays import Array
from streetdiff.earth import unwrap
from streetdiff.errors import InputError
from streetdiff.sources.crs import to_degrees
from streetdiff.sources.layers import read_layer


def read_polygons(source: Any) -> gpd.GeoDataFrame:
    """Valid polygons in degrees, from a path, a GeoDataFrame or a Shapely geometry."""
    name = "The boundary"
    if isinstance(source, str | os.PathLike):
        name, source = str(source), read_layer(Path(source).expanduser(), "Polygon")
    elif isinstance(source, shapely.Geometry):
        source = gpd.GeoDataFrame(geometry=[source], crs=4326)
    elif isinstance(source, gpd.GeoSeries):
        source = gpd.GeoDataFrame(geometry=source)
    frame = source[shapely.area(shapely.envelope(source.geometry.to_numpy())) > 0]
    frame = frame[shapely.get_dimensions(frame.geometry.to_numpy()) == 2]
    if frame.empty:
        raise InputError(f"{name} holds no polygons. Give a file with the area's outline.")

    def reproject(points: Array) -> Array:
        try:
            degrees = to_degrees(points, frame.crs)
        except InputError:
            raise InputError(
                f"{name} has a missing or wrong coordinate system. Set it in a GIS and save again."
            ) from None
        return unwrap(degrees, degrees[0, 0])

    polygons = shapely.transform(frame.geometry.to_numpy(), reproject)
    valid = shapely.make_valid(polygons, method="structure")
    return gpd.GeoDataFrame(frame.drop(columns=frame.geometry.name), geometry=valid, crs=4326)


def holds(polygon: shapely.Geometry, points: Array) -> Array:
    """Which points lie in a polygon, also across the 180th meridian."""
    shapely.prepare(polygon)
    inside: Array = shapely.intersects_xy(polygon, *unwrap(points, polygon.bounds[0]).T)
    return inside
