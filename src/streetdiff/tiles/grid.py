"""One grid for the whole globe, so that areas that overlap share their tiles, and its blocks.

It has bands of 48 km that each have their own columns. Tiles are square within 1.5% up to 70° of
latitude.

Blocks are 2 km squares up to 100 tiles, 3 km up to 200, and 4 km beyond or for tiles that come cut.
They grow with tiles over 1 km, and shrink until a city has four. A district keeps its city's
blocks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from streetdiff.arrays import Array
from streetdiff.geometry.earth import latitude_at, metres_per_degree, northing_m, unwrap

OUTLINE = ["west", "south", "east", "north"]

_BAND_M = 48_000
_NESTING = 12  # blocks of 2, 3 or 4 tiles fit a band and a parallel exactly

UNTESTED = -1
CEDED = -2  # to a neighbouring place, and so neither trained on nor tested
LEAST_TILES = 15  # on each side of a rate
FEW_TILES = 40  # with fewer, a rate is less sure and reads low
_LEAST_BLOCKS = 4


@dataclass(frozen=True)
class Grid:
    """Squares of `size_m`, in rows along parallels. Bands of 48 km each have their own columns.

    With `degrees`, 1000 m stands for the paper's 0.01 degrees. Cells are (column, row).
    """

    size_m: float = 1000.0
    degrees: bool = False
    offset: float = 0.0

    def _columns(self, row: Array) -> Array:
        """How many cells go round the globe in each row."""
        if self.degrees:
            return np.full(len(row), round(360e5 / self.size_m))
        band_rows = _NESTING * max(round(_BAND_M / _NESTING / self.size_m), 1)
        bands, band = np.unique(row // band_rows, return_inverse=True)
        lat = latitude_at((bands + 0.5) * band_rows * self.size_m)
        dozens = 360 * metres_per_degree(lat)[:, 0] / self.size_m / _NESTING
        columns: Array = (_NESTING * np.maximum(dozens.round(), 1))[band]
        return columns

    def position(self, points: Array) -> Array:
        """Columns and rows with their fractions."""
        north = points[:, 1] * 1e5 if self.degrees else northing_m(points[:, 1])
        row = (north / self.size_m - self.offset).round(7)
        columns = self._columns(np.floor(row))
        column = ((points[:, 0] + 180) / 360 * columns - self.offset).round(7) % columns
        return np.column_stack([column, row])

    def cell_of(self, points: Array) -> Array:
        """One integer for the cell of each point, rising to the east and then to the north."""
        column, row = np.floor(self.position(points)).astype(np.int64).T
        cell: Array = row << 32 | column
        return cell

    def outlines(self, cells: Array) -> Array:
        """West, south, east and north of each cell."""
        column, row = cells & 0xFFFFFFFF, cells >> 32
        sides = np.array([0, 1]) + self.offset
        lon = (column[:, None] + sides) / self._columns(row)[:, None] * 360 - 180
        north = (row[:, None] + sides) * self.size_m
        lat = north / 1e5 if self.degrees else latitude_at(north)
        return np.column_stack([lon[:, 0], lat[:, 0], lon[:, 1], lat[:, 1]])


def cell_names(cells: Array) -> Array:
    return np.array([f"r{cell >> 32}c{cell & 0xFFFFFFFF}" for cell in cells.tolist()], str)


def centres_of(outlines: Array) -> Array:
    centres: Array = (outlines[:, :2] + outlines[:, 2:]) / 2
    return centres


def sides_m(outlines: Array) -> Array:
    """Width and height, (tiles, 2)."""
    sides: Array = outlines[:, 2:] - outlines[:, :2]
    return sides * metres_per_degree(centres_of(outlines)[:, 1])


def block_side_km(tiles: int, tile_size_m: float, precut: bool) -> float:
    side = 4 if precut or tiles > 200 else 3 if tiles > 100 else 2
    return side * max(tile_size_m / 1000, 1)


def blocks_at(centres: Array, side_km: float) -> Array:
    """One integer for the square block that each point lies in."""
    column, row = np.floor(Grid().position(centres) / side_km).astype(np.int64).T
    block: Array = row << 32 | column
    return block


def blocks_of(centres: Sequence[Array], side_km: float) -> list[Array]:
    """Blocks for each set of tiles, halved until every set has four."""
    for side in side_km / 2.0 ** np.arange(8):
        blocks = [blocks_at(points, side) for points in centres]
        if all(len(np.unique(block)) >= _LEAST_BLOCKS for block in blocks):
            break
    return blocks


def deal_blocks(blocks: Sequence[Array], folds: int, rng: np.random.Generator) -> list[Array]:
    """A fold for each tile, so that each set's folds are about equal. A block has one fold."""
    names = np.unique(np.concatenate(blocks))
    places = [np.searchsorted(names, of_set) for of_set in blocks]
    shares = np.column_stack(
        [np.bincount(of_set, minlength=len(names)) / len(of_set) for of_set in places]
    )
    order = rng.permutation(len(names))
    largest_first = order[np.argsort(-shares[order].sum(axis=1), kind="stable")]
    load = rng.random((folds, len(blocks))) * 1e-9
    fold = np.zeros(len(names), np.int8)
    for block in largest_first:
        fold[block] = np.argmin(load @ shares[block])
        load[fold[block]] += shares[block]
    return [fold[of_set] for of_set in places]


def deal_at_random(
    places: Sequence[Array], test_share: float, repeats: int, rng: np.random.Generator
) -> list[Array]:
    """Disjoint random test sets that each hold `test_share` of the places. A place has one fold."""
    names = np.unique(np.concatenate(places))
    rank = (rng.permutation(len(names)) + 0.5) / len(names)
    fold = np.floor(rank / test_share).astype(np.int8)
    fold[fold >= repeats] = UNTESTED
    return [fold[np.searchsorted(names, of_set)] for of_set in places]


def same_ground(outlines: Array, others: Array, margin_m: float = 0) -> Array:
    """The one rule for tiles that cover the same ground. Gives their rows, as (2, pairs).

    Two do if they overlap by more than a tenth of a side, so neighbours on one grid do not.
    `outlines` are first grown by the margin.
    """
    if not len(outlines):
        return np.zeros((2, 0), np.int64)

    def cores(tiles: Array, margin_m: float) -> Array:
        centres = centres_of(tiles)
        half = 0.9 * (tiles[:, 2:] - centres) + margin_m / metres_per_degree(centres[:, 1])
        centres = unwrap(centres, outlines[0, 0])
        return np.hstack([centres - half, centres + half])

    ours, theirs = cores(outlines, margin_m), cores(others, 0)
    low, high = ours[:, :2].min(axis=0), ours[:, 2:].max(axis=0)
    near = np.flatnonzero(((theirs[:, :2] <= high) & (theirs[:, 2:] >= low)).all(axis=1))
    row, other = shapely.STRtree(shapely.box(*theirs[near].T)).query(shapely.box(*ours.T))
    return np.array([row, near[other]])


def lies_on(tiles: Array, ground: Array, margin_m: float = 0) -> Array:
    """Marks those of some outlines that have the `same_ground` as any of some others."""
    return np.isin(np.arange(len(tiles)), same_ground(ground, tiles, margin_m)[1])
