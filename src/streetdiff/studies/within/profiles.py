"""Each district against its city, on windows of one size, however small the district is.

Windows are laid evenly over the city's tiles: 16 to a tile, or 4 in a city of over 250 tiles. A
district has those that are centred in it or, if there is none, one in its middle. So a window is
always set against windows, whatever the district's size.

- A pattern's `share`: the share of the district's windows. A tile's own pattern is from the mean of
  four windows, so shares of tiles differ, by up to a tenth or more. `curvilinear` is empty where
  the source has no curves.
- The main `pattern`: the commonest. It is `fringe` only where that is over half.
- A property's `value`: the median of its windows, without fringe unless all are.
- `percentile`: the percentage of the city's windows, without fringe, that lie below that value.
- Departure: the mean gap of its ten percentiles from 50. The page lists districts by it, with small
  ones and fringe last.
- `own_share`: of the junctions that its windows see, the share that lie in it.

These describe, and are no tests. A large district holds more of the city's variety, so its
percentiles lie nearer 50. For a city that has only its tiles, the tiles stand for the windows.

The answer names the most distinctive district. That is by distance, with a test, where most
districts have rates. Otherwise it is by their profiles, without one. The findings name the
districts whose `own_share` is under a half.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from scipy import sparse
from scipy.spatial import KDTree

from streetdiff.arrays import Array, ratio
from streetdiff.cities.city import City, survey_of
from streetdiff.cities.described import tile_measures
from streetdiff.cities.districts import Districts
from streetdiff.descriptions.cover import membership
from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.descriptions.windows import clearance, window_centres, window_radius_m
from streetdiff.geometry.earth import on_sphere_m, unwrap
from streetdiff.inference.estimates import percentiles_of
from streetdiff.patterns.rules import CURVILINEAR, FRINGE, PATTERNS, pattern_of, without_fringe

_MOST_TILES_CLOSE = 250  # a city of up to so many has 16 windows to a tile, and a larger one 4


@dataclass(frozen=True)
class Profiles:
    """Tables with the column `district`."""

    support: pd.DataFrame  # a row each: its main pattern, and what its figures rest on
    patterns: pd.DataFrame  # and per pattern: `share`, `city_share`
    properties: pd.DataFrame  # and per property: `value`, `city_value`, `percentile`


@dataclass(frozen=True)
class _Windows:
    measures: pd.DataFrame  # a row per window, with its `pattern`
    is_of_city: Array  # (windows,) false for one that was laid for a small district alone
    of_district: sparse.csr_array  # (districts, windows)
    junctions: sparse.csr_array  # (windows, junctions)
    points: Array  # (junctions, 2)


def district_profiles(city: City, borders: Districts) -> Profiles:
    """A district's value is its median window's, and its percentile is among the city's windows."""
    shapes = np.array(list(borders.values()), object)
    windows = (
        _windows_by_district(city, shapes) if city.has_windows else _tiles_by_district(city, shapes)
    )
    measures = windows.measures
    # As (district, window), without windows that hold no street: those say nothing of a district.
    district, window = windows.of_district.nonzero()
    is_empty = (measures["junction_count"].to_numpy() == 0) & ~windows.is_of_city
    district, window = district[~is_empty[window]], window[~is_empty[window]]
    rows = measures.iloc[window].assign(district=district)
    of_city, numbers = measures[windows.is_of_city], pd.RangeIndex(len(shapes))

    mix = pd.crosstab(rows["district"].to_numpy(), rows["pattern"].to_numpy())
    mix = mix.reindex(index=numbers, columns=list(PATTERNS), fill_value=0)
    counts = mix.sum(axis=1)
    city_mix = of_city["pattern"].value_counts(normalize=True).reindex(list(PATTERNS), fill_value=0)
    names, is_fringe = list(PROPERTIES), rows["pattern"] == FRINGE
    is_all_fringe = is_fringe.groupby(rows["district"].to_numpy()).transform("all")
    values = rows[~is_fringe | is_all_fringe].groupby("district")[names].median().reindex(numbers)
    built_up = without_fringe(of_city)
    percentiles = [percentiles_of(values[n].to_numpy(), built_up[n].to_numpy()) for n in names]

    own = _holding(shapes, windows.points)
    seen = membership(district, window, windows.of_district.shape) @ windows.junctions
    support = pd.DataFrame(
        {
            "district": list(borders),
            "pattern": _main_pattern(mix).where(counts > 0).astype("str"),
            "junctions": np.diff(own.indptr).astype(np.int64),
            "windows": counts,
            "own_share": ratio(seen.multiply(own).sum(axis=1), seen.sum(axis=1)),
        }
    )
    patterns = _by_district(borders, "pattern", city_mix.rename("city_share")).assign(
        share=ratio(mix.to_numpy(), counts.to_numpy()[:, None]).ravel()
    )
    if measures["curved"].isna().all():  # a source of straight lines cannot show any
        patterns.loc[patterns["pattern"] == CURVILINEAR, ["share", "city_share"]] = np.nan
    return Profiles(
        support,
        patterns[["district", "pattern", "share", "city_share"]],
        _by_district(borders, "property", built_up[names].median().rename("city_value"))
        .assign(value=values.to_numpy(float).ravel(), percentile=np.transpose(percentiles).ravel())
        .loc[:, ["district", "property", "value", "city_value", "percentile"]],
    )


def _main_pattern(mix: pd.DataFrame) -> pd.Series:
    """The commonest. Fringe is no pattern, so it is named only where it is most of the ground."""
    is_built_up = 2 * mix[FRINGE] <= mix.sum(axis=1)
    return mix.drop(columns=FRINGE).idxmax(axis=1).where(is_built_up, FRINGE)


def _by_district(borders: Districts, column: str, of_city: pd.Series) -> pd.DataFrame:
    districts = pd.DataFrame({"district": list(borders)})
    return districts.merge(of_city.rename_axis(column).reset_index(), how="cross")


def _windows_by_district(city: City, shapes: Array) -> _Windows:
    """Evenly over the city's tiles, and in the middle of each district that holds none of those."""
    size_m, survey = city.tiling.tile_size, survey_of(city)
    grids = 16 if len(city.tiles) <= _MOST_TILES_CLOSE else 4
    centres = window_centres(city.outlines, grids).reshape(-1, 2)
    is_clear = clearance(centres, survey.edge, size_m) >= 1
    centres = centres[is_clear] if is_clear.any() else centres
    district, window = _holding(shapes, centres).nonzero()
    lacking, middles = _middles(shapes, district)
    district = np.append(district, lacking)
    window = np.append(window, len(centres) + np.arange(len(lacking)))
    every = np.vstack([centres, middles])
    cover = survey.discs(every, size_m)
    measures = survey.measure(every, size_m, cover)
    return _Windows(
        pd.DataFrame(measures | {"pattern": pattern_of(measures)}),
        np.arange(len(every)) < len(centres),
        membership(district, window, (len(shapes), len(every))),
        cover.junctions,
        survey.network.junctions,
    )


def _tiles_by_district(city: City, shapes: Array) -> _Windows:
    """Without a whole network, tiles stand for windows, and a small district takes the nearest."""
    district, tile = _holding(shapes, city.centres).nonzero()
    lacking, middles = _middles(shapes, district)
    gap_m, nearest = KDTree(on_sphere_m(city.centres)).query(on_sphere_m(middles))
    is_on_it = gap_m <= np.sqrt(2) * window_radius_m(city.tiling.tile_size)
    district, tile = np.append(district, lacking[is_on_it]), np.append(tile, nearest[is_on_it])
    size = len(city.tiles), len(city.points)
    return _Windows(
        tile_measures([city])[0],
        np.ones(len(city.tiles), bool),
        membership(district, tile, (len(shapes), len(city.tiles))),
        membership(city.tiles.junction_tile, np.arange(len(city.points)), size),
        city.points,
    )


def _middles(shapes: Array, served: Array) -> tuple[Array, Array]:
    """The districts that are not among `served`, and a point inside each."""
    lacking = np.setdiff1d(np.flatnonzero(~shapely.is_empty(shapes)), served)
    return lacking, shapely.get_coordinates(shapely.point_on_surface(shapes[lacking]))


def _holding(shapes: Array, points: Array) -> sparse.csr_array:
    """(shapes, points), also across the 180th meridian."""
    near_lon = points[0, 0]
    tree = shapely.STRtree(shapely.points(unwrap(points, near_lon)))
    moved = shapely.transform(shapes, lambda corners: unwrap(corners, near_lon))
    shape, point = tree.query(moved, "intersects")
    return membership(shape, point, (len(shapes), len(points)))
