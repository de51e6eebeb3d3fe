"""One side of a pair, as the evaluation sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streetdiff.arrays import Array, digest
from streetdiff.cities.city import City
from streetdiff.cities.described import has_windows, windows_of
from streetdiff.tiles.blocks import blocks_of
from streetdiff.tiles.container import AbsentTiles, Tiles
from streetdiff.tiles.grid import centres_of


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
        return Side(
            self.tiles[rows],
            self.windows[rows],
            self.outlines[rows],
            self.tile_size_m,
            self.block_km,
            self.network,
        )


def sides_of(
    cities: Sequence[City], grids: int, jobs: int | None = None, *, on_windows: bool = True
) -> list[Side]:
    """The cities of one study, all described alike."""
    on_windows = on_windows and all(map(has_windows, cities))
    described = windows_of(cities, grids, jobs, on_windows=on_windows)
    return [
        Side(
            city.tiles,
            windows,
            city.outlines,
            city.tiling.tile_size,
            city.block_km,
            _network_name(city) if on_windows else "",
            None if city.facts.centre is None else np.array(city.facts.centre),
        )
        for city, windows in zip(cities, described, strict=True)
    ]


def _network_name(city: City) -> str:
    return city.networks.file_name if city.networks and city.has_streets else city.facts.source
