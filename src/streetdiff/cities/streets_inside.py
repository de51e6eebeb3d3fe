"""A city's cleaned streets inside some outlines, with their shapes, for a picture."""

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array
from streetdiff.cities.city import City, cleaned_network
from streetdiff.geometry.earth import unwrap
from streetdiff.geometry.paths import Paths


def streets_inside(city: City, outlines: Array) -> pd.DataFrame:
    """A row per `line`, cut at the edge of its `outline` (a row number), with its `highway`."""
    network = cleaned_network(city)
    paths, near_lon = network.paths, outlines[0, 0]
    paths = Paths(unwrap(paths.points, near_lon), paths.point_index, paths.offsets)
    corners = unwrap(outlines.reshape(-1, 2, 2), near_lon)
    points = paths.points[paths.point_index]
    low, high = (end.reduceat(points, paths.offsets[:-1]) for end in (np.minimum, np.maximum))
    classes = network.attributes.get("highway")
    parts = []
    for number, (south_west, north_east) in enumerate(corners):
        near = np.flatnonzero(((low < north_east) & (high > south_west)).all(axis=1))
        cut = shapely.clip_by_rect(paths.take(near).lines(), *south_west, *north_east)
        lines, street = shapely.get_parts(cut, return_index=True)
        highway = [None] * len(lines) if classes is None else classes[near[street]]
        parts.append(
            pd.DataFrame({"outline": number, "line": lines, "highway": pd.array(highway, "str")})
        )
    return pd.concat(parts, ignore_index=True)
