"""The tiles that stand out in a city, apart from each other."""

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.cities.city import City
from streetdiff.geometry.earth import great_circle_m
from streetdiff.patterns.rules import FRINGE
from streetdiff.sources.places.nearest import place_names
from streetdiff.tiles.grid import OUTLINE, centres_of

_APART = 1.7  # tile sides between centres, so that two places do not even touch at a corner
_WELL_FILLED = 0.8  # of the ground lies near a street: halfway from fringe to all of it


def highest_apart(values: Array, centres: Array, tile_size_m: float, count: int) -> Array:
    """The tiles of the highest values, each apart from those before it. NaN is never chosen."""
    left = np.array(values, float)
    chosen: list[np.intp] = []
    while len(chosen) < count and not np.isnan(left).all():
        chosen.append(np.nanargmax(left))
        left[great_circle_m(centres, centres[chosen[-1]]) < _APART * tile_size_m] = np.nan
    return np.array(chosen, np.int64)


def is_well_filled(measures: pd.DataFrame) -> Array:
    """Which tiles can stand as examples. One that is half park or field stands out for that."""
    return np.asarray((measures["pattern"] != FRINGE) & (measures["served"] >= _WELL_FILLED))


def named_tiles(city: City, measures: pd.DataFrame) -> pd.DataFrame:
    """Each tile's name, outline, pattern, grain and place."""
    return city.table[["tile", *OUTLINE]].assign(
        pattern=measures["pattern"].array,
        grain=measures["grain"].array,
        place=pd.array(place_names(city.centres), "str"),
    )


def with_position(tiles: pd.DataFrame) -> pd.DataFrame:
    """With `lat` and `lon` in place of the outline."""
    lon, lat = centres_of(tiles[OUTLINE].to_numpy(float)).round(5).T
    return tiles.drop(columns=OUTLINE).assign(lat=lat, lon=lon)


def numbered(tiles: pd.DataFrame) -> pd.DataFrame:
    """Tiles in their order, with `rank`, `place`, `lat` and `lon`."""
    centres = centres_of(tiles[OUTLINE].to_numpy(float))
    return tiles.assign(
        rank=range(1, len(tiles) + 1),
        place=list(place_names(centres)) if len(tiles) else [],
        lat=centres[:, 1],
        lon=centres[:, 0],
    )
