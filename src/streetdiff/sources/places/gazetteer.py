"""Find places by name or by position, offline, in GeoNames' list of towns.

With `--min-population`, `--osm` or other candidates, `similar --country` takes a country's cities
and leaves out districts and suburbs:

- places that GeoNames marks as a section of a town;
- places within 15 km of a more prominent one, judged by population and by how many names it has;
- around a metropolis, places in the same region with under a third of its population. The reach
  grows with the population, and is 26 km for New York.

GeoNames has errors of population and region, so read the list of cities in the result. To choose
them yourself, pass a table with `--cities`.
"""

from functools import cache

import numpy as np

from streetdiff.arrays import Array
from streetdiff.errors import InputError
from streetdiff.geometry.earth import great_circle_m
from streetdiff.notes import Note
from streetdiff.sources.places import towns
from streetdiff.sources.places.countries import UK_NATIONS, country_code
from streetdiff.sources.places.search import find_place
from streetdiff.sources.places.spelling import fold, squeeze
from streetdiff.sources.places.towns import CITY, Place

__all__ = [
    "Place",
    "cities_named",
    "city_points",
    "country_code",
    "find_place",
    "fold",
    "nearest_city",
    "places_in",
    "points_named",
    "whereabouts",
]


def places_in(country: str, least_population: int) -> list[Place]:
    """A country's cities, largest first, without the districts and suburbs of others."""
    code = country_code(country)
    if code is None:
        raise InputError(f"Unknown country {country!r}. Give its two-letter code, such as PT.")
    nation = UK_NATIONS.get(squeeze(country))
    cities = towns.cities_of(code, least_population)
    return [city for city in cities if nation in (None, city.region)]


@cache
def city_points() -> Array:
    """The longitude and latitude of every city, one row each."""
    return np.asarray(towns.listed(CITY)[["lon", "lat"]])


def cities_named(name: str) -> list[Place]:
    """Every city of this name, whatever follows a comma."""
    return towns.named(fold(name.split(",")[0]), CITY)


def points_named(name: str) -> Array:
    """The longitude and latitude of each of `cities_named`."""
    return np.array([place.point for place in cities_named(name)]).reshape(-1, 2)


def nearest_city(point: Array) -> tuple[Place, float]:
    """The nearest city to a point, and its distance in km."""
    distance_m = great_circle_m(city_points(), point)
    (city,) = towns.places_of(towns.listed(CITY).iloc[[distance_m.argmin()]])
    return city, float(distance_m.min() / 1000)


def whereabouts(point: Array) -> Note:
    """Where a point lies, and where it would lie with latitude and longitude swapped."""
    lon, lat = point
    city, distance_km = nearest_city(point)
    note = Note(
        "whereabouts",
        "{lat:g},{lon:g} lies {distance_km:,.0f} km from {city}, {country}.",
        lat=lat,
        lon=lon,
        distance_km=distance_km,
        city=city.name,
        country=city.country,
    )
    if abs(lon) <= 90:
        other, swapped_km = nearest_city(point[::-1])
        if swapped_km < min(distance_km, 30):
            return note.followed_by(
                f"Are latitude and longitude swapped? {lon:g},{lat:g} is in or near "
                f"{other.name}, {other.country}."
            )
    return note
