"""The tables of `similar` that give a city's tiles and districts their closest places elsewhere.

Each tile gets its three closest tiles elsewhere. `--districts` ranks neighbourhoods elsewhere for
each of your sectors, or for each polygon of `--districts FILE`. A neighbourhood is a square of 3 by
3 tiles, or a polygon of that file where it covers a candidate that you named. The ranking is by
descriptor distance, which is not a rate.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array
from streetdiff.cities.city import City
from streetdiff.cities.districts import Districts, divide
from streetdiff.descriptions.closest import Places, closest, grouped, squares
from streetdiff.errors import InputError
from streetdiff.results.schema import Schema
from streetdiff.sources.boundary import holds
from streetdiff.studies.common.match_views import (
    part_inside,
    streets_inside,
    tiles_round,
    with_drawings,
)
from streetdiff.studies.common.study import Study
from streetdiff.studies.similar import CLOSEST_TILES, MATCH_STREETS, MATCH_TILES, NEIGHBOURHOODS
from streetdiff.tiles.grid import OUTLINE, centres_of

_TILES_EACH, _NEIGHBOURHOODS_EACH = 3, 10
_SHOWN_TILES = 12
_FETCHED_TILES, _FETCHED_DISTRICTS = 4, 8  # as many as the page draws
_TILE_COLUMNS = [
    "tile",
    "rank",
    "city",
    "closest_tile",
    "distance",
    "country",
    "place",
    "lat",
    "lon",
]
_NEIGHBOURHOOD_COLUMNS = [
    *("district", "rank", "city", "neighbourhood", "lat", "lon", "tiles", "distance_not_a_rate"),
    *("country", "place"),
]


def tiles_of(cities: Sequence[City], points: Sequence[Array]) -> list[Places]:
    """A batch for each city, whose number is the `entry`."""
    return [
        Places(city.table[["tile", *OUTLINE]].assign(entry=number), of_city)
        for number, (city, of_city) in enumerate(zip(cities, points, strict=True))
    ]


def neighbourhoods_of(city: City, tiles: Places, polygons: Districts | None) -> list[Places]:
    """The file's districts where it covers this city too, or else squares of 3 by 3 tiles."""
    named = []
    for name, rows in divide(city, polygons or {}).items():
        if len(rows):
            whole = grouped(Places(tiles.table.iloc[rows], tiles.points[rows]), rows * 0)
            named.append(Places(whole.table.assign(neighbourhood=name), whole.points))
    return named or [squares(tiles, city.tiling.tile_size)]


def closest_tiles(
    subject: City, points: Array, batches: Iterable[Places], names: pd.DataFrame
) -> pd.DataFrame:
    """`names` has each entry's `city` and `country`, by its number."""
    found = closest(points, batches, _TILES_EACH)
    if found.empty:
        raise InputError("The candidates have no tile off the city's own ground. Choose others.")
    own = subject.table["tile"].to_numpy()[found["point"]]
    return found.assign(closest_tile=found["tile"], tile=own).join(names, on="entry")


def closest_neighbourhoods(
    means: Mapping[str, Array], batches: Iterable[Places], names: pd.DataFrame
) -> pd.DataFrame:
    """For each district, from the mean of its tiles' points."""
    found = closest(np.array(list(means.values())), batches if means else (), _NEIGHBOURHOODS_EACH)
    if found.empty:
        raise InputError("No district holds tiles to compare. Check that they cover the city.")
    return found.join(names, on="entry").assign(
        district=np.array(list(means))[found["point"]],
        neighbourhood=found.get("neighbourhood", found["place"]).fillna(found["place"]),
        distance_not_a_rate=found["distance"],
    )


def as_saved(found: Mapping[Schema, pd.DataFrame]) -> dict[Schema, pd.DataFrame]:
    """The tables without the columns that only led to them."""
    columns = {CLOSEST_TILES: _TILE_COLUMNS, NEIGHBOURHOODS: _NEIGHBOURHOOD_COLUMNS}
    return {name: table[columns[name]] for name, table in found.items()}


def views(
    study: Study,
    found: Mapping[Schema, pd.DataFrame],
    city_of: Callable[[int], City],
    polygons: Districts | None,
    *,
    has_drawings: bool,
) -> dict[Schema, pd.DataFrame]:
    """For the matches that are shown: "match_tiles" and, where there are any, "match_streets".

    A neighbourhood may be one of the `polygons`. With `has_drawings`, missing streets are fetched.
    """
    best = _shown_matches(study.cities[0], found, has_drawings)
    networks = {city.label: city.networks for city in study.cities}
    cities = {}
    for entry, label in best[["entry", "city"]].drop_duplicates().to_numpy():
        city = city_of(entry)
        cities[entry] = replace(city, label=label, networks=city.networks or networks.get(label))
    outlines = best[OUTLINE].to_numpy(float)
    places = list(zip(map(cities.__getitem__, best["entry"]), outlines, strict=True))
    parts = [part_inside(*place) for place in places]
    parts = with_drawings(study, parts) if has_drawings else parts
    tiles, streets = [], []
    for place, part, match in zip(places, parts, best.itertuples(), strict=True):
        around = tiles_of_match(*place, (polygons or {}).get(match.neighbourhood))
        tiles.append(around.assign(district=match.district, own_tile=match.tile))
        if part.networks:
            lines = streets_inside(part, place[1][None])
            whose = {"district": match.district, "tile": match.tile, "city": match.city}
            drawn = {
                "highway": lines["highway"],
                "geometry": shapely.to_wkb(lines["line"].to_numpy()),
            }
            streets.append(pd.DataFrame(whose | drawn).astype(dict.fromkeys(whose, "str")))
    by_name = {MATCH_TILES: tiles, MATCH_STREETS: streets}
    tables = {name: pd.concat(rows, ignore_index=True) for name, rows in by_name.items() if rows}
    tables[MATCH_TILES] = tables[MATCH_TILES].astype({"district": "str", "own_tile": "str"})
    return tables


def tiles_of_match(city: City, outline: Array, polygon: shapely.Geometry | None) -> pd.DataFrame:
    """As `tiles_round`. A match that is a district has only the tiles inside its `polygon`."""
    around = tiles_round(city, outline)
    if polygon:
        is_inside = holds(polygon, centres_of(around[OUTLINE].to_numpy(float)))
        around["is_match"] = is_inside if is_inside.any() else around["is_match"]
    return around


def _shown_matches(
    subject: City, found: Mapping[Schema, pd.DataFrame], is_few: bool
) -> pd.DataFrame:
    """The best match of each district, and of some tiles, from dense to sparse."""
    count = _FETCHED_TILES if is_few else _SHOWN_TILES
    by_density = subject.table.sort_values("junction_count", ascending=False)["tile"].to_numpy()
    shown = by_density[(np.linspace(0.05, 0.7, count) * len(by_density)).astype(int)]
    tiles = found[CLOSEST_TILES]
    best = [tiles[tiles["tile"].isin(shown) & (tiles["rank"] == 1)]]
    if NEIGHBOURHOODS in found:
        of_districts = found[NEIGHBOURHOODS].query("rank == 1")
        best.append(of_districts.head(_FETCHED_DISTRICTS) if is_few else of_districts)
    columns = ["district", "tile", "city", "entry", "neighbourhood", *OUTLINE]
    return pd.concat(best).reindex(columns=columns)
