"""The tiles that stand out in a city, apart from each other."""

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.cities.city import OUTLINE, City
from streetdiff.cities.described import tile_measures
from streetdiff.descriptions.closest import tile_points
from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.geometry.earth import great_circle_m
from streetdiff.patterns.rules import FRINGE
from streetdiff.sources.places.nearest import place_names
from streetdiff.studies.within.profiles import percentile_among, without_fringe
from streetdiff.tiles.grid import centres_of

_APART = 1.7  # tile sides between centres, so that two places do not even touch at a corner
_UNUSUAL_PLACES = 5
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


def unusual_tables(city: City, district: Array, grids: int) -> dict[str, pd.DataFrame]:
    """Every tile with its distance from the median tile, and the most unusual well-filled ones.

    Args:
        city: The whole city.
        district: (tiles,) the name of each tile's district, or None.
        grids: Positions of the grid to average over.
    """
    (measures,), (points,) = tile_measures([city]), tile_points([city], grids)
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
    rows = highest_apart(candidates, city.centres, city.tiling.tile_size, _UNUSUAL_PLACES)
    places = with_position(tiles.iloc[rows]).reset_index(drop=True)
    places.insert(0, "rank", np.arange(1, len(rows) + 1))
    return {
        "unusual": tiles.join(city.table[list(PROPERTIES)]),
        "unusual_places": places.join(_plainest_property(measures.iloc[rows], built_up)),
    }


def _plainest_property(places: pd.DataFrame, city: pd.DataFrame) -> pd.DataFrame:
    """For each place, the property that lies furthest from the city's median, for its spread."""
    names = list(PROPERTIES)
    median, values = city[names].median().to_numpy(), places[names].to_numpy(float)
    percentile = np.transpose(
        [percentile_among(places[name].to_numpy(), city[name].to_numpy()) for name in names]
    )
    # The most unusual places often hold the end of several properties. Deviations settle that.
    deviations = np.abs(values - median) / (city[names].std(ddof=0).to_numpy() + 1e-9)
    standing = np.nan_to_num(np.abs(percentile - 50) + deviations)
    row, best = np.arange(len(places)), standing.argmax(axis=1)
    return pd.DataFrame(
        {
            "property": pd.array(np.array(names)[best], "str"),
            "value": values[row, best],
            "city_value": median[best],
        }
    )
