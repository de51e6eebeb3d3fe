"""The entries of an atlas that a city is ranked against, and what the atlas lacks for it."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from streetdiff.arrays import Array
from streetdiff.atlases.reader import Atlas
from streetdiff.cities.city import OUTLINE, City
from streetdiff.descriptions.closest import Places
from streetdiff.errors import InputError
from streetdiff.geometry.earth import great_circle_m, on_sphere_m
from streetdiff.inference.meetings import MOST_COMMON_GROUND
from streetdiff.sources.atlas_names import PREFIX
from streetdiff.sources.places.countries import continent_of, country_code, country_name
from streetdiff.sources.places.nearest import nearest_places
from streetdiff.tiles.grid import centres_of

_SAME_TILE = 0.75  # of a side: the next tile's centre is further, and that of a moved grid is not
_OWN_TOWN_KM = 30
FROM_THE_GAZETTEER = "To download the country's own cities instead, add --min-population 100000."


def entries_in(atlas: Atlas, country: str | None) -> pd.DataFrame:
    """The entries of a country, or all, under their rows in the atlas."""
    if country is None:
        return atlas.entries
    if (code := country_code(country)) is None:
        raise InputError(f"Unknown country {country!r}. Give its two-letter code, such as PT.")
    entries = atlas.entries[atlas.entries["country"] == code]
    if entries.empty:
        raise InputError(
            f"The atlas has no entry in {country_name(code)}. Drop --country. {FROM_THE_GAZETTEER}"
        )
    return entries


def labels_of(entries: pd.DataFrame, subject: str) -> pd.Series:
    """The titles, with the key where another city has the same."""
    titles = entries["title"]
    is_shared = titles.duplicated(keep=False) | (titles == subject)
    return titles.mask(is_shared, titles + f" ({PREFIX}" + entries["key"] + ")")


def on_own_ground(atlas: Atlas, entries: pd.DataFrame, city: City) -> Array:
    """Marks the entries that have too much ground in common with the city to show a likeness."""
    boxes = entries[OUTLINE].to_numpy(float)
    middles = centres_of(boxes)
    reach_m = great_circle_m(middles, boxes[:, :2]) + 2 * city.tiling.tile_size
    is_own: Array = KDTree(on_sphere_m(city.centres)).query(on_sphere_m(middles))[0] < reach_m
    for at in np.flatnonzero(is_own):
        centres = atlas.city(entries.index[at]).centres
        smaller = min(len(centres), len(city.tiles))
        is_own[at] = _lies_on(city, centres).sum() > MOST_COMMON_GROUND * smaller
    return is_own


def off_own_ground(batches: Iterable[Places], city: City) -> Iterator[Places]:
    """Without the few tiles that a neighbouring entry shares with the city."""
    return (batch.take(~_lies_on(city, batch.centres)) for batch in batches)


def _lies_on(city: City, centres: Array) -> Array:
    reach_m = _SAME_TILE * city.tiling.tile_size
    tree = KDTree(on_sphere_m(city.given_centres))
    gap_m: Array = tree.query(on_sphere_m(centres), distance_upper_bound=reach_m)[0]
    return gap_m < reach_m


def home_of(city: City) -> str | None:
    """The country of the place asked for or, since the gazetteer is slow, of the nearest town."""
    if city.request and city.request.place and city.request.place.country:
        return city.request.place.country
    town = nearest_places(np.array([[city.facts.lon, city.facts.lat]])).iloc[0]
    return str(town["country"]) if town["km"] < _OWN_TOWN_KM else None


def what_it_lacks(entries: pd.DataFrame, home: str | None) -> str:
    """How little of the world the candidates are. `home` is the city's country, if that counts."""
    countries, parts = entries["country"].unique(), entries["is_part"].sum()
    where = country_name(countries[0]) if len(countries) == 1 else f"{len(countries)} countries"
    text = f"The atlas is not every city. It has {len(entries):,} to rank here, in {where}."
    if home:
        continent = continent_of(home)
        at_home, nearby = (
            f"{count:,}" if count else "none"
            for count in (sum(entries["country"] == home), sum(entries["continent"] == continent))
        )
        text += f" Of these it has {at_home} in {country_name(home)}, and {nearby} in {continent}."
    if parts:
        text += f" For {parts:,} it has only a part of the city, as the label says."
    return text
