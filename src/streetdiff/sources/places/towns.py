"""GeoNames' towns, by name and by country. scripts/town_tables.py writes the two tables."""

import re
from dataclasses import dataclass, fields
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from streetdiff.arrays import Array
from streetdiff.geometry.earth import great_circle_m
from streetdiff.sources.places.spelling import fold, variants

TOWNS_FILE = Path(__file__).with_name("tables") / "towns.parquet"
NAMES_FILE = TOWNS_FILE.with_name("town_names.parquet")  # folded `name`, in order, and `town` row
STEPS_PER_DEGREE = 100_000
CITY, TOWN = 15_000, 1_000  # the least population of GeoNames' short list and of its long one
SAME_PLACE_M = 15_000
_PEOPLE_PER_KM2 = 4_000  # turns a metropolis's population into the reach of its districts
_DISTRICT_SHARE = 1 / 3  # a neighbour with more of a metropolis's population is a city too
# What people leave out: Newcastle (upon Tyne), Frankfurt (am Main), New York (City).
_SUFFIX = re.compile(r" (upon|on|under|am|an der|im|sur|aan) .*| city$")


@dataclass(frozen=True)
class Place:
    """A point on Earth with a name. `country` is an ISO code, `region` GeoNames' admin1 code."""

    name: str
    lat: float
    lon: float
    country: str = ""
    region: str = ""
    population: int = 0

    @property
    def point(self) -> Array:
        """Longitude and latitude."""
        return np.array([self.lon, self.lat])

    def __str__(self) -> str:
        state = f", {self.region}" if self.country == "US" else ""
        return (
            f"{self.name}{state}, {self.country} "
            f"(population {self.population:,}, at {self.lat:.4f},{self.lon:.4f})"
        )


@cache
def listed(least_population: int) -> pd.DataFrame:
    """The list CITY or the list TOWN: the fields of a `Place`, `other_names` and `is_section`.

    Its index is the row in the list TOWN.
    """
    if least_population >= CITY:
        return listed(TOWN).loc[lambda table: table["is_city"]]
    with pq.ParquetFile(TOWNS_FILE) as file:
        table = file.read().to_pandas()
    table[["lat", "lon"]] /= STEPS_PER_DEGREE
    return table


def places_of(rows: pd.DataFrame) -> list[Place]:
    """The places that rows of a list describe."""
    columns = (rows[field.name].tolist() for field in fields(Place))
    return [Place(*values) for values in zip(*columns, strict=True)]


def usual_names(name: str) -> set[str]:
    """A town's folded name, in full and as people shorten it."""
    return {fold(name), _SUFFIX.sub("", fold(name.partition(" (")[0]))}


def city_names() -> set[str]:
    """Every folded name in the list CITY."""
    cities = [("town", "in", listed(CITY).index.tolist())]
    return set(pq.read_table(NAMES_FILE, filters=cities)["name"].to_pylist())


def named(name: str, least_population: int) -> list[Place]:
    """The towns with this folded name in any language, by country."""
    namesakes = _namesakes(name)
    rows = namesakes[namesakes["is_city"]] if least_population >= CITY else namesakes
    return list(dict.fromkeys(places_of(rows)))


@lru_cache(256)
def _namesakes(name: str) -> pd.DataFrame:
    found = pq.read_table(NAMES_FILE, filters=[("name", "in", sorted(variants(name)))])
    return listed(TOWN).take(found["town"].to_numpy()).sort_values("country", kind="stable")


def starting_with(start: str) -> list[Place]:
    """The cities whose usual name starts with this folded text."""
    return places_of(listed(CITY)[_folded_city_names().str.startswith(start)])


@cache
def _folded_city_names() -> pd.Series:
    return listed(CITY)["name"].map(fold)


def by_prominence(rows: pd.DataFrame) -> list[Place]:
    """The places of these rows of a list, the best known first."""
    # A district or suburb can be listed with more people than its city, but has fewer names.
    prominence = rows["population"] * np.sqrt(1.0 + rows["other_names"])
    return places_of(rows.iloc[np.argsort(-prominence.to_numpy(), kind="stable")])


def cities_of(country: str, least_population: int) -> list[Place]:
    """A country's cities, largest first, without the districts and suburbs of others."""
    table = listed(CITY if least_population >= CITY else TOWN)
    is_large = table["population"] >= least_population
    candidates = table[(table["country"] == country) & is_large & ~table["is_section"]]
    places = by_prominence(candidates)
    points = np.array([place.point for place in places])
    populations = np.array([place.population for place in places])
    regions = np.array([place.region for place in places])
    is_absorbed = np.zeros(len(places), dtype=bool)
    cities = []
    for index, place in enumerate(places):
        if is_absorbed[index]:
            continue
        cities.append(place)
        distance_m = great_circle_m(points, place.point)
        reach_m = 1000 * np.sqrt(place.population / _PEOPLE_PER_KM2 / np.pi)
        is_minor = (regions == place.region) & (populations < place.population * _DISTRICT_SHARE)
        is_absorbed |= (distance_m <= SAME_PLACE_M) | (is_minor & (distance_m <= reach_m))
    return sorted(cities, key=lambda city: -city.population)
