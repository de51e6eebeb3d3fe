"""The tiles and neighbourhoods that are most like some given ones, in an atlas or in cities.

Places come in batches, so that an atlas of any size is searched in bounded memory:

    closest(points_of(descriptions), atlas_tiles(atlas), count=3)
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from streetdiff.arrays import Array, block_sums
from streetdiff.atlases.reader import Atlas
from streetdiff.cities.city import OUTLINE, City
from streetdiff.cities.described import windows_of
from streetdiff.descriptions.description import mean_of_windows, rate_points
from streetdiff.descriptions.numbers import describe_tiles
from streetdiff.geometry.earth import unwrap
from streetdiff.sources.places.nearest import place_names
from streetdiff.tiles.grid import blocks_at, centres_of

_TO_DEVIATIONS = math.sqrt(2)  # the scale puts two windows of the world about 1 apart

_SQUARE_SIDE, _LEAST_TILES = 3, 4  # of a neighbourhood, in tiles
_MOST_DISTANCES = 4_000_000  # held at a time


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


@dataclass(frozen=True)
class Places:
    """A batch of tiles or neighbourhoods."""

    table: pd.DataFrame  # a row for each: `entry`, the number of its city, and its outline
    points: Array  # (places, columns) as `points_of` gives them

    def take(self, chosen: Array) -> "Places":
        return Places(self.table[chosen], self.points[chosen])

    @property
    def centres(self) -> Array:
        return centres_of(self.table[OUTLINE].to_numpy(float))


def atlas_tiles(atlas: Atlas, entries: Array | None = None) -> Iterator[Places]:
    """The tiles of these entries, or of all. Each has its `tile`."""
    for table, descriptions in atlas.tile_chunks():
        is_kept = np.full(len(table), True) if entries is None else np.isin(table["entry"], entries)
        if is_kept.any():
            yield Places(table[is_kept], points_of(descriptions[is_kept]))


def grouped(tiles: Places, group: Array) -> Places:
    """Each group of an entry's tiles as one place, in order of group, with its count of `tiles`."""
    table = tiles.table.groupby(group).agg(
        entry=("entry", "first"),
        **{side: (side, "min") for side in OUTLINE[:2]},
        **{side: (side, "max") for side in OUTLINE[2:]},
        tiles=("entry", "size"),
    )
    return Places(table, block_sums(group, tiles.points) / table[["tiles"]].to_numpy(np.float32))


def squares(tiles: Places, tile_size_m: float) -> Places:
    """Neighbourhoods: the squares of 3 by 3 tiles that have at least four of these."""
    block = blocks_at(tiles.centres, _SQUARE_SIDE * tile_size_m / 1000)
    found = grouped(tiles, tiles.table.groupby(["entry", block]).ngroup().to_numpy())
    return found.take(found.table["tiles"].to_numpy() >= _LEAST_TILES)


def closest(points: Array, batches: Iterable[Places], count: int) -> pd.DataFrame:
    """The closest places to each of some points.

    Args:
        points: (n, columns) as `points_of` gives them.
        batches: The places to choose from.
        count: How many to find for each point.

    Returns:
        Rows of the batches' tables, in order of `point` (from 0) and `rank` (from 1), with the
        `distance` of descriptions, `lat`, `lon`, and the `place` in words.
    """
    best = pd.DataFrame()
    for batch in (batch for batch in batches if len(batch.points)):
        found = pd.concat([best, *_closest_in(batch, points, count)], ignore_index=True)
        best = found.sort_values(["point", "distance"]).groupby("point").head(count)
    if best.empty:
        return best
    centres = unwrap(centres_of(best[OUTLINE].to_numpy(float)), 0)
    return best.reset_index(drop=True).assign(
        rank=lambda table: table.groupby("point").cumcount() + 1,
        lat=centres[:, 1].round(4),
        lon=centres[:, 0].round(4),
        place=place_names(centres),
    )


def _closest_in(batch: Places, points: Array, count: int) -> Iterator[pd.DataFrame]:
    count, step = min(count, len(batch.points)), max(_MOST_DISTANCES // len(batch.points), 1)
    half_squares = np.vecdot(batch.points, batch.points) / 2
    for start in range(0, len(points), step):
        some = points[start : start + step]
        rows = np.argpartition(half_squares - some @ batch.points.T, count - 1)[:, :count]
        rows.sort()
        distance = np.linalg.norm(batch.points[rows] - some[:, None], axis=2)
        yield batch.table.iloc[rows.ravel()].assign(
            point=start + np.arange(len(some)).repeat(count),
            distance=distance.ravel().astype(float),
        )
