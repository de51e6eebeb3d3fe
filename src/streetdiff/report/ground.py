"""Tiles and streets on a flat map in kilometres, as the figures and the page draw them."""

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.cities.city import City
from streetdiff.geometry.earth import metres_per_degree, middle, offset_m
from streetdiff.tiles.grid import centres_of


def flat_km(points: Array, origin: Array) -> Array:
    return offset_m(points, origin) / 1000


def origin_of(outlines: Array) -> Array:
    return middle(centres_of(outlines))


def boxes_km(outlines: Array, origin: Array) -> Array:
    """West, south, width and height of each tile."""
    sides = (outlines[:, 2:] - outlines[:, :2]) * metres_per_degree(origin[1]) / 1000
    return np.hstack([flat_km(outlines[:, :2], origin), sides])


def streets_km(city: City, origin: Array) -> Array:
    """(streets, 2 ends, 2)"""
    if not city.has_streets:
        return np.zeros((0, 2, 2))
    lines: Array = flat_km(city.points, origin)[city.tiles.edges]
    return lines


def is_compared(change: pd.DataFrame) -> pd.Series:
    """Which tiles of a table of change both dates cover. In format 1, all were compared."""
    return change.reindex(columns=["compared"], fill_value=True)["compared"]


def one_line(lines: Array) -> Array:
    """Many straight lines as x and y with gaps, which matplotlib draws far faster."""
    return np.concatenate([lines, np.full((len(lines), 1, 2), np.nan)], axis=1).reshape(-1, 2).T
