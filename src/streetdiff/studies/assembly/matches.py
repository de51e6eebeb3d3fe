"""The tables of `similar` that give a city's tiles and districts their closest places elsewhere."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
import shapely

from streetdiff.analysis.closest import Places, closest, grouped, squares
from streetdiff.arrays import Array
from streetdiff.cities.city import OUTLINE, City
from streetdiff.cities.districts.polygons import Districts, divide
from streetdiff.cities.streets_inside import streets_inside
from streetdiff.errors import InputError

_CLOSEST_TILES, _CLOSEST_NEIGHBOURHOODS = 3, 10
_SHOWN_TILES = 12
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
    found = closest(points, batches, _CLOSEST_TILES)
    if found.empty:
        raise InputError("The candidates have no tile off the city's own ground. Choose others.")
    own = subject.table["tile"].to_numpy()[found["point"]]
    return found.assign(closest_tile=found["tile"], tile=own).join(names, on="entry")


def closest_neighbourhoods(
    means: Mapping[str, Array], batches: Iterable[Places], names: pd.DataFrame
) -> pd.DataFrame:
    """For each district, from the mean of its tiles' points."""
    found = closest(
        np.array(list(means.values())), batches if means else (), _CLOSEST_NEIGHBOURHOODS
    )
    if found.empty:
        raise InputError("No district holds tiles to compare. Check that they cover the city.")
    return found.join(names, on="entry").assign(
        district=np.array(list(means))[found["point"]],
        neighbourhood=found.get("neighbourhood", found["place"]).fillna(found["place"]),
        distance_not_a_rate=found["distance"],
    )


def as_saved(found: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """The tables without the columns that only led to them."""
    columns = {"closest_tiles": _TILE_COLUMNS, "neighbourhoods": _NEIGHBOURHOOD_COLUMNS}
    return {name: table[columns[name]] for name, table in found.items()}


def match_streets(
    subject: City, found: Mapping[str, pd.DataFrame], city_of: Callable[[int], City]
) -> pd.DataFrame:
    """The streets of each district's best match, and of a dozen tiles', from dense to sparse."""
    by_density = subject.table.sort_values("junction_count", ascending=False)["tile"].to_numpy()
    shown = by_density[(np.linspace(0.05, 0.7, _SHOWN_TILES) * len(by_density)).astype(int)]
    tiles = found["closest_tiles"]
    best = pd.concat([tiles[tiles["tile"].isin(shown)], found.get("neighbourhoods")])
    best = best[best["rank"] == 1].reindex(columns=["district", "tile", "city", "entry", *OUTLINE])
    parts = []
    for entry, matches in best.groupby("entry"):
        lines = streets_inside(city_of(entry), matches[OUTLINE].to_numpy(float))
        whose = matches[["district", "tile", "city"]].iloc[lines["outline"]].astype("str")
        geometry = shapely.to_wkb(lines["line"].to_numpy())
        parts.append(whose.assign(highway=lines["highway"].array, geometry=geometry))
    return pd.concat(parts, ignore_index=True)
