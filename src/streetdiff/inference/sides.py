"""The sides of a pair: where they touch or overlap, and the halves that give a yardstick.

Where the areas of two places overlap, and their centres are at least 1 km apart, each shared tile
goes to the nearer centre, for that pair. Other overlaps stay: nested districts, two files, or one
city under two labels. The findings then give the share of common ground, and over 5% the pair is
left out of mean rates, groups and the most alike, and comes last in `similar`.

A city's yardstick is the mean of its east-west and north-south rates, split at the median tile. It
needs 30 tiles. Each model has its own, except neural ones, for which the report states whose it
shows.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from streetdiff.arrays import Array, digest
from streetdiff.cities.city import City
from streetdiff.cities.described import windows_of
from streetdiff.descriptions.description import SHAPE, Description
from streetdiff.geometry.earth import Box, great_circle_m, unwrap
from streetdiff.tiles.container import AbsentTiles, Tiles
from streetdiff.tiles.grid import LEAST_TILES, block_side_km, blocks_of, centres_of, same_ground
from streetdiff.workers import EVERY_CORE, Workers

Pair: TypeAlias = tuple[int, int]
SAME_PLACE_M = 1000  # centres this close are one place under two names
# With more common ground than this, a low rate shows the overlap and not a likeness.
MOST_COMMON_GROUND = 0.05
TOO_LITTLE_GROUND = f"the two overlap, and one has under {LEAST_TILES} tiles nearer its own centre"
_TOUCHING_M = 100


@dataclass(frozen=True)
class Split:
    fold: Array  # (tiles,) the fold in which each is tested, UNTESTED or CEDED
    block: Array  # (tiles,)
    folds: int


@dataclass(frozen=True)
class Side:
    """One side of a pair: a city, or a part of one."""

    tiles: Tiles
    windows: Array  # (tiles, grids, columns) as `windows_of` gives them
    outlines: Array
    tile_size_m: float
    block_km: float  # a part has that of the whole
    network: str = ""  # names the network that its windows lie on; empty if tiles stand for them
    centre: Array | None = None  # of the place that was asked for; None for a file or a district
    description: Description = SHAPE  # of its windows

    @property
    def has_streets(self) -> bool:
        return not isinstance(self.tiles, AbsentTiles)

    @cached_property
    def block(self) -> Array:
        """Each tile's block, as against any side that lies elsewhere."""
        return blocks_of([centres_of(self.outlines)], self.block_km)[0]

    @cached_property
    def tiles_digest(self) -> str:
        return digest(*vars(self.tiles).values())

    @cached_property
    def windows_digest(self) -> str:
        return digest(self.windows)

    @cached_property
    def ground(self) -> str:
        """Names the tiles' places to a metre, so that no processor rounds it differently."""
        return digest(np.rint(self.outlines * 1e5).astype(np.int64))

    @property
    def order(self) -> tuple[str, int, str]:
        """Sorts sides by content, so that their labels and their order change nothing."""
        if not self.has_streets:
            return self.ground, 0, self.windows_digest
        return self.ground, len(self.tiles.ends), self.tiles_digest

    def take(self, rows: Array) -> "Side":
        """Only these tiles. A part is no place that was asked for, so it has no centre."""
        tiles, windows, outlines = self.tiles[rows], self.windows[rows], self.outlines[rows]
        return replace(self, tiles=tiles, windows=windows, outlines=outlines, centre=None)


def sides_of(
    cities: Sequence[City],
    grids: int,
    workers: Workers = EVERY_CORE,
    description: Description = SHAPE,
    *,
    on_windows: bool = True,
) -> list[Side]:
    """The cities of one study, all described alike."""
    on_windows = on_windows and all(city.has_windows for city in cities)
    described = windows_of(cities, grids, workers, description, on_windows=on_windows)
    return [
        Side(
            city.tiles,
            windows,
            city.outlines,
            city.tiling.tile_size,
            city.block_km,
            _network_name(city) if on_windows else "",
            None if city.facts.centre is None else np.array(city.facts.centre),
            description,
        )
        for city, windows in zip(cities, described, strict=True)
    ]


def _network_name(city: City) -> str:
    return city.networks.file_name if city.networks and city.has_streets else city.facts.source


@dataclass(frozen=True)
class Meeting:
    """Neighbouring places share out their common tiles. Other sides keep them."""

    twins: Array  # (2, n) the tiles that cover the same ground
    kept: Sequence[Array]  # the tiles that each side keeps
    blocks: Sequence[Array]  # of those tiles, from one set of squares for both sides
    common_ground: float  # the share of a side that stays on the other too, where it is larger
    failure: str = ""


def meetings(sides: Sequence[Side], pairs: Sequence[Pair]) -> dict[Pair, Meeting]:
    """For each pair whose sides lie against or among each other."""
    if not pairs:
        return {}
    boxes = [Box.of(side.outlines.reshape(-1, 2)).grown(_TOUCHING_M) for side in sides]
    one, other = np.array([astuple(box) for box in boxes])[np.array(pairs).T]
    is_level = (one[:, 1] <= other[:, 3]) & (other[:, 1] <= one[:, 3])
    return {
        (a, b): _meeting(sides[a], sides[b])
        for a, b in map(pairs.__getitem__, np.flatnonzero(is_level).tolist())
        if boxes[a].meets(boxes[b])
    }


def _meeting(one: Side, other: Side) -> Meeting:
    twin_tiles = same_ground(one.outlines, other.outlines)
    sizes = len(one.outlines), len(other.outlines)
    shared = [len(np.unique(rows)) for rows in twin_tiles]
    kept, failure = _shared_out(one, other, twin_tiles), ""
    common_ground = 0.0 if kept else max(np.divide(shared, sizes))
    if kept and min(map(len, kept)) < LEAST_TILES:
        kept, failure = None, TOO_LITTLE_GROUND
    kept = kept or [np.arange(size) for size in sizes]
    # Two halves of a city are as alike over a block's length as the whole city is.
    of_both_km = block_side_km(sum(sizes) - min(shared), one.tile_size_m, precut=False)
    centres = [
        centres_of(side.outlines[rows]) for side, rows in zip((one, other), kept, strict=True)
    ]
    blocks = blocks_of(centres, max(of_both_km, one.block_km, other.block_km))
    return Meeting(twin_tiles, kept, blocks, float(common_ground), failure)


def _shared_out(one: Side, other: Side, twin_tiles: Array) -> list[Array] | None:
    """The tiles that each of two neighbouring places keeps: a shared one goes to the nearer.

    None where the sides are not known to be different places.
    """
    if one.centre is None or other.centre is None:
        return None
    if great_circle_m(one.centre, other.centre) < SAME_PLACE_M:
        return None
    shared = centres_of(one.outlines[twin_tiles[0]])
    goes_to_one = great_circle_m(shared, one.centre) < great_circle_m(shared, other.centre)
    return [
        np.setdiff1d(np.arange(len(one.outlines)), twin_tiles[0, ~goes_to_one]),
        np.setdiff1d(np.arange(len(other.outlines)), twin_tiles[1, goes_to_one]),
    ]


def halves_of(outlines: Array, axis: int) -> list[Array]:
    """Split at the median tile: west and east for axis 0, south and north for 1."""
    centres = unwrap(centres_of(outlines), outlines[0, 0])
    order = np.lexsort((centres[:, 1 - axis], centres[:, axis]))
    return [np.sort(half) for half in np.array_split(order, 2)]


def halves_of_all(sides: Sequence[Side]) -> tuple[list[Side], list[Pair], Array]:
    """Halves of the sides that are large enough, their pairs, and the side that each pair is of."""
    large = [number for number, side in enumerate(sides) if len(side.tiles) >= 2 * LEAST_TILES]
    halves = [
        sides[number].take(rows)
        for number in large
        for axis in (0, 1)
        for rows in halves_of(sides[number].outlines, axis)
    ]
    pairs = [(at, at + 1) for at in range(0, len(halves), 2)]
    return halves, pairs, np.repeat(large, 2).astype(np.int64)
