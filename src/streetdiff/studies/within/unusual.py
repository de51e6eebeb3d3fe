"""The tiles that lie furthest from their city's median tile.

A tile's `unusualness` is its descriptor distance from the median of the tiles that are not fringe.
The places are the furthest such tiles that do not touch each other. A tile that is partly park or
field stands out for that alone, so they must be well filled, if any is: 80% of the ground lies
within 100 m of a street. Each is given with the plain property in which its own streets lie nearest
to an end of the range of the city's tiles, and its `percentile` among them.
"""

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.cities.city import City
from streetdiff.cities.described import tile_measures
from streetdiff.cities.standouts import highest_apart, is_well_filled, named_tiles, with_position
from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.inference.estimates import percentiles_of
from streetdiff.patterns.rules import FRINGE, without_fringe
from streetdiff.results.schema import Schema
from streetdiff.studies.within import UNUSUAL_PLACES, UNUSUAL_TILES

_MOST_PLACES = 5


def unusual_tables(city: City, points: Array, district: Array) -> dict[Schema, pd.DataFrame]:
    """Every tile with its distance from the median tile, and the most unusual well-filled ones.

    Args:
        city: The whole city.
        points: Its tiles, as `Study.tile_points` gives them.
        district: (tiles,) the name of each tile's district, or None.
    """
    (measures,) = tile_measures([city])
    built_up = without_fringe(measures)
    unusualness = np.linalg.norm(points - np.median(points[built_up.index], axis=0), axis=1)
    tiles = named_tiles(city, measures).assign(
        district=pd.array(district, "str"), unusualness=unusualness.astype(float)
    )
    is_candidate = (measures["pattern"] != FRINGE).to_numpy() & (
        unusualness > np.median(unusualness[built_up.index])
    )
    if (is_candidate & is_well_filled(measures)).any():
        is_candidate &= is_well_filled(measures)
    candidates = np.where(is_candidate, unusualness, np.nan)
    rows = highest_apart(candidates, city.centres, city.tiling.tile_size, _MOST_PLACES)
    places = with_position(tiles.iloc[rows]).reset_index(drop=True)
    places.insert(0, "rank", np.arange(1, len(rows) + 1))
    tiles = tiles.join(city.table[list(PROPERTIES)])
    return {UNUSUAL_TILES: tiles, UNUSUAL_PLACES: with_plainest_property(places, tiles)}


def with_plainest_property(places: pd.DataFrame, tiles: pd.DataFrame) -> pd.DataFrame:
    """Each place with the property that lies furthest from the city's median, for its spread.

    The figures are those of the tiles' own streets, as their cards give them.
    """
    names, city = list(PROPERTIES), without_fringe(tiles)
    values = tiles.set_index("tile").loc[places["tile"], names].to_numpy(float)
    median = city[names].median().to_numpy()
    percentile = np.transpose(
        [
            percentiles_of(own, city[name].to_numpy())
            for name, own in zip(names, values.T, strict=True)
        ]
    )
    # The most unusual places often hold the end of several properties. Deviations settle that.
    deviations = np.abs(values - median) / (city[names].std(ddof=0).to_numpy() + 1e-9)
    standing = np.nan_to_num(np.abs(percentile - 50) + deviations)
    row, best = np.arange(len(places)), standing.argmax(axis=1)
    return places.assign(
        property=pd.array(np.array(names)[best], "str"),
        value=values[row, best],
        city_value=median[best],
        percentile=percentile[row, best],
    )
