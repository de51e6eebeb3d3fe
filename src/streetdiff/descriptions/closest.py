"""The tiles and neighbourhoods that are most like some given ones, in an atlas or in cities.

Places come in batches, so that an atlas of any size is searched in bounded memory:

    closest(description.match_points(described), atlas.tile_places(), count=3)
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from streetdiff.arrays import Array, block_sums
from streetdiff.geometry.earth import unwrap
from streetdiff.sources.places.nearest import place_names
from streetdiff.tiles.grid import OUTLINE, blocks_at, centres_of, lies_on

_SQUARE_SIDE, _LEAST_TILES = 3, 4  # of a neighbourhood, in tiles
_MOST_DISTANCES = 4_000_000  # held at a time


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


@dataclass(frozen=True)
class Places:
    """A batch of tiles or neighbourhoods."""

    table: pd.DataFrame  # a row for each: `entry`, the number of its city, and its outline
    points: Array  # (places, columns) as `Description.match_points` gives them

    def take(self, chosen: Array) -> "Places":
        return Places(self.table[chosen], self.points[chosen])

    def off(self, ground: Array) -> "Places":
        """Without those that lie on the tiles with these outlines."""
        return self.take(~lies_on(self.table[OUTLINE].to_numpy(float), ground))

    @property
    def centres(self) -> Array:
        return centres_of(self.table[OUTLINE].to_numpy(float))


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
        points: (n, columns) as `Description.match_points` gives them.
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
