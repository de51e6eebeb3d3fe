"""Street centrelines through neatnet. It takes minutes a city, so the answer is cached."""

import warnings
from dataclasses import replace
from importlib.metadata import version

import geopandas as gpd
import shapely

from streetdiff import cache
from streetdiff.arrays import digest
from streetdiff.errors import InputError
from streetdiff.geometry.earth import Plane
from streetdiff.geometry.paths import Paths
from streetdiff.sources.formats.lines import line_parts


def centerlines(paths: Paths, plane: Plane) -> Paths:
    """Both the paths and their centrelines are in the plane's metres."""
    content = digest(paths.points[paths.point_index], paths.offsets)
    key = cache.key_of(cache.code_version(), version("neatnet"), content)
    stored = cache.fetch("centerlines", key)
    if stored is None:
        stored = vars(_neatify(paths, plane))
        cache.store("centerlines", key, stored)
    drawn = Paths(**stored)
    welded = replace(drawn, points=plane.to_degrees(drawn.points)).welded()
    return replace(welded, points=plane.to_metres(welded.points))


def _neatify(paths: Paths, plane: Plane) -> Paths:
    import neatnet

    streets = gpd.GeoDataFrame(geometry=paths.lines(), crs=plane.projection.crs)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # it remarks on each spot that it leaves as it is
            neat = neatnet.neatify(streets)
    except (ValueError, KeyError, IndexError, shapely.errors.ShapelyError) as error:
        raise InputError.of(
            "neatnet_failed",
            "neatnet failed on these streets ({cause}).",
            "Use {--clean:merge}.",
            cause=error,
        ) from None
    return Paths.of_lines(line_parts(neat.geometry.to_numpy())[0])
