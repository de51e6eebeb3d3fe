"""The paper's six graph neural networks. torch is imported only when one is fitted."""

from dataclasses import dataclass, field, replace

import numpy as np

from streetdiff.arrays import Array, group_sum
from streetdiff.models.interface import Fitted
from streetdiff.settings import Learning
from streetdiff.tiles.container import Tiles

ARCHITECTURES = ("edgecnn", "gin", "graphsage", "film", "gat", "gcn")


@dataclass(frozen=True)
class Neural:
    name: str
    learning: Learning = field(default_factory=Learning)
    balanced: bool = True

    def encode(self, tiles: Tiles) -> Tiles:
        return _turned(tiles) if self.learning.inputs == "turned" else tiles

    def fit(self, features: Tiles, labels: Array, seed: int) -> Fitted:
        from streetdiff.models.gnn.training import train

        return train(self.name, self.learning, features, labels, self.balanced, seed)


def _turned(tiles: Tiles) -> Tiles:
    """Each tile by an arbitrary angle that follows from its own coordinates."""
    tile = tiles.junction_tile
    angle = group_sum(tile, np.abs(tiles.xy).sum(axis=1), len(tiles)) % (2 * np.pi)
    turned = (tiles.xy[:, 0] + 1j * tiles.xy[:, 1]) * np.exp(1j * angle[tile])
    return replace(tiles, xy=np.column_stack([turned.real, turned.imag]).astype(np.float32))
