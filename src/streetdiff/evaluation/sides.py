"""One side of a pair, as the evaluation sees it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streetdiff.arrays import Array, digest
from streetdiff.cities.city import City
from streetdiff.tiles.container import Tiles


@dataclass(frozen=True)
class Split:
    fold: Array  # (tiles,) the fold in which each is tested, UNTESTED or CEDED
    block: Array  # (tiles,)
    folds: int


@dataclass(frozen=True)
class Side:
    """One side of a pair: a city, or a part of one."""

    tiles: Tiles
    outlines: Array
    tile_size_m: float
    centre: Array | None = None  # of the place that was asked for; None for a file or a district

    @classmethod
    def of(cls, city: City) -> "Side":
        centre = city.facts.centre
        point = None if centre is None else np.array(centre)
        return cls(city.tiles, city.outlines, city.tiling.tile_size, centre=point)

    @cached_property
    def digest(self) -> str:
        return digest(*vars(self.tiles).values())

    def take(self, rows: Array) -> "Side":
        return Side(self.tiles[rows], self.outlines[rows], self.tile_size_m)
