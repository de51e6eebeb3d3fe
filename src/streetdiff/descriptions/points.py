"""Tiles as points, whose distances say how much their streets differ. Those are not rates."""

import math
from collections.abc import Sequence

import numpy as np

from streetdiff.arrays import Array
from streetdiff.cities.city import City
from streetdiff.cities.described import windows_of
from streetdiff.descriptions.description import mean_of_windows, rate_points
from streetdiff.descriptions.numbers import describe_tiles

_TO_DEVIATIONS = math.sqrt(2)  # the scale puts two windows of the world about 1 apart


def points_of(descriptions: Array) -> Array:
    """Descriptions, (..., columns), on the scale of `tile_points`."""
    return rate_points(descriptions) * _TO_DEVIATIONS


def tile_points(cities: Sequence[City], grids: int) -> list[Array]:
    """The mean of each tile's windows, (tiles, columns).

    A distance is the root mean square of the differences, in the world's standard deviations.
    """
    return [points_of(mean_of_windows(windows)) for windows in windows_of(cities, grids)]


def distances_between(points: Array, others: Array) -> Array:
    """(points, others) the distance of each from each."""
    squares = points @ others.T
    squares *= -2
    squares += np.vecdot(points, points)[:, None]
    squares += np.vecdot(others, others)
    distances: Array = np.sqrt(squares.clip(0, out=squares), out=squares)
    return distances


def mean_of_least(distances: Array, count: int) -> Array:
    """The mean of so many of the least in each row."""
    mean: Array = np.partition(distances, count - 1)[:, :count].mean(axis=1)
    return mean


def whole_tile_points(city: City) -> Array:
    """As `tile_points`, from each tile's own streets, so that a change next door moves none."""
    area_km2 = (city.tiling.tile_size / 1000) ** 2
    return points_of(describe_tiles(city.tiles, disc=False, area_km2=area_km2))
