"""`Tiles`: many small graphs packed in flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from streetdiff.arrays import Array, offsets_of, owner_of, take_rows
from streetdiff.errors import InputError, require_extra


@dataclass(frozen=True)
class Tiles:
    """Connected, undirected, simple graphs. A street is the straight line between two junctions.

    `len` counts the tiles, and a slice or an array of numbers selects some.

    Attributes:
        xy: (junctions, 2) metres east and north of the tile's centre.
        street_count: (junctions,) also counts the streets that leave the tile.

    Examples:
        >>> tiles = sd.load("sample:auckland").tiles
        >>> len(tiles[:5])
        5
    """

    xy: Array  # (junctions, 2) float32 metres east and north of the tile's centre
    street_count: Array  # (junctions,) in the whole network, so also streets that leave the tile
    ends: Array  # (streets, 2) junctions, numbered from 0 in each tile
    junction_offsets: Array  # (tiles + 1,)
    street_offsets: Array  # (tiles + 1,)
    radius_m: Array  # (tiles,) of the largest disc in the tile; infinite if its shape is unknown

    def __len__(self) -> int:
        return len(self.radius_m)

    @property
    def junction_tile(self) -> Array:
        """(junctions,) the number of each junction's tile."""
        return owner_of(self.junction_offsets)

    @property
    def street_tile(self) -> Array:
        """(streets,) the number of each street's tile."""
        return owner_of(self.street_offsets)

    @property
    def edges(self) -> Array:
        """The streets' ends, numbered across all tiles."""
        edges: Array = self.ends + self.junction_offsets[self.street_tile, None]
        return edges

    def __getitem__(self, rows: Array | slice) -> "Tiles":
        chosen = np.arange(len(self))[rows]
        junctions, junction_offsets = take_rows(self.junction_offsets, chosen)
        streets, street_offsets = take_rows(self.street_offsets, chosen)
        return Tiles(
            self.xy[junctions],
            self.street_count[junctions],
            self.ends[streets],
            junction_offsets,
            street_offsets,
            self.radius_m[chosen],
        )

    @classmethod
    def join(cls, parts: Sequence["Tiles"]) -> Self:
        """Several sets of tiles as one.

        Args:
            parts: At least one.

        Returns:
            Their tiles, in order.

        Examples:
            >>> len(sd.Tiles.join([tiles[:5], tiles[:2]]))
            7
        """
        return cls(
            np.concatenate([part.xy for part in parts]),
            np.concatenate([part.street_count for part in parts]),
            np.concatenate([part.ends for part in parts]),
            offsets_of(np.concatenate([np.diff(part.junction_offsets) for part in parts])),
            offsets_of(np.concatenate([np.diff(part.street_offsets) for part in parts])),
            np.concatenate([part.radius_m for part in parts]),
        )

    def unit_xy(self) -> Array:
        """Coordinates scaled to [0, 1] in each tile, which are the paper's node features.

        Returns:
            An array of shape (junctions, 2).

        Examples:
            >>> float(tiles.unit_xy().max())
            1.0
        """
        starts, tile = self.junction_offsets[:-1], self.junction_tile
        low, high = np.minimum.reduceat(self.xy, starts), np.maximum.reduceat(self.xy, starts)
        scaled: Array = (self.xy - low[tile]) / np.maximum(high - low, 1e-3)[tile]
        return scaled

    def to_pyg(self) -> list[Any]:
        """The tiles for PyTorch Geometric. Needs the gnn extra.

        Returns:
            A `Data` per tile: `x` scaled to [0, 1], and `pos` in metres.

        Examples:
            >>> graphs = tiles.to_pyg()  # doctest: +SKIP
        """
        require_extra("gnn", "torch", "torch_geometric")
        import torch
        from torch_geometric.data import Data

        return [
            Data(
                x=torch.tensor(tile.unit_xy()),
                pos=torch.tensor(tile.xy),
                edge_index=torch.tensor(np.concatenate([tile.edges, tile.edges[:, ::-1]]).T),
            )
            for tile in (self[row : row + 1] for row in range(len(self)))
        ]


class AbsentTiles(Tiles):
    """The tiles of a city without streets. They can be counted and selected, and no more.

    Empty graphs would pass for real ones, and give a model plausible nonsense.
    """

    def __init__(self, count: int) -> None:
        object.__setattr__(self, "radius_m", np.zeros(count))

    def __repr__(self) -> str:
        return f"<{len(self):,} tiles without streets>"

    def __getitem__(self, rows: Array | slice) -> Tiles:
        return AbsentTiles(len(self.radius_m[rows]))

    def __getattr__(self, name: str) -> Any:
        if name not in (field.name for field in fields(Tiles)):
            raise AttributeError(name)
        raise InputError(
            "This city is from an atlas of figures, and has no streets. "
            "Load it with streets=True, or give its source."
        )
