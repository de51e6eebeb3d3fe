"""Name points after the nearest of GeoNames' places of 1,000 people or more."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from streetdiff.arrays import Array
from streetdiff.geometry.earth import bearing_deg, great_circle_m, on_sphere_m
from streetdiff.sources.places.towns import TOWN, Place, by_prominence, listed

_IN_THE_PLACE_KM = 1
_DIRECTIONS = np.array(
    ["north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"]
)


@cache
def _towns() -> tuple[pd.DataFrame, Array, KDTree]:
    table = listed(TOWN)
    points = table[["lon", "lat"]].to_numpy()
    tree = KDTree(on_sphere_m(points), leafsize=256, balanced_tree=False, compact_nodes=False)
    return table[["name", "country", "population"]], points, tree


def _nearest(points: Array) -> tuple[Array, Array]:
    """For each point, the row of the nearest town, and the kilometres from there."""
    _, towns, tree = _towns()
    rows = tree.query(on_sphere_m(points))[1]
    return rows, great_circle_m(towns[rows], points) / 1000


def nearest_places(points: Array) -> pd.DataFrame:
    """For each point, a place's `name` and `country`, and the `km` from there."""
    names, _, _ = _towns()
    nearest, km = _nearest(points)
    return names.take(nearest)[["name", "country"]].reset_index(drop=True).assign(km=km)


def places_near(point: Array, radius_m: float) -> pd.DataFrame:
    """The `name`, `lon` and `lat` of each place within that reach, the largest first."""
    names, towns, tree = _towns()
    rows = np.array(tree.query_ball_point(on_sphere_m(point[None])[0], radius_m), np.int64)
    places = names.take(rows).assign(lon=towns[rows, 0], lat=towns[rows, 1])
    return places.sort_values(["population", "name"], ascending=[False, True])


def towns_near(point: Array, radius_m: float, least_population: float) -> list[Place]:
    """The places within that reach that have so many people, the best known first."""
    rows = listed(TOWN).loc[places_near(point, radius_m).index]
    return by_prominence(rows[rows["population"] >= least_population])


def place_names(points: Array) -> Array:
    """Where each longitude and latitude lies, as "Ans" or "3 km north-east of Ans"."""
    names, towns, _ = _towns()
    nearest, km = _nearest(points)
    name = names["name"].array.take(nearest).to_numpy(object)
    eighth = np.rint(bearing_deg(towns[nearest], points) / 45).astype(np.int64) % 8
    away = km.round().astype(int).astype(str).astype(object) + " km " + _DIRECTIONS[eighth]
    return np.asarray(np.where(km <= _IN_THE_PLACE_KM, name, away + " of " + name), object)
