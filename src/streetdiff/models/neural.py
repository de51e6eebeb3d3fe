"""The paper's six graph neural networks. torch is imported only when one is fitted.

`edgecnn`, `gin`, `graphsage`, `film`, `gat` (v2, with four heads) and `gcn` use PyTorch Geometric's
layers; `edgecnn` uses a faster arrangement of the same function. Node inputs are the two
coordinates, scaled to [0, 1] in each tile, so these models see a grid's compass direction but not
its scale. Node outputs are averaged. The last layer has at least 30 outputs, since with 2 it learns
nothing.

The recipes differ in three ways:

- `plain` starts from PyTorch's defaults. `conditioned` has He weights, centred inputs and a small
  last layer. Its first layer weighs differences between neighbours by 10 and positions by 0.1.
  `gin` and `gcn` cannot take differences, so their inputs are moved far from the origin, where sums
  count neighbours, and their layers are standardised on a sample.
- `plain` takes a tile at a time. `conditioned` takes 4, 8 from 500 training tiles and 16 from
  2,000, and turns half of them by 180°.
- Under `plain`, Adam has a constant rate and a weight decay of 0.0005. Under `conditioned` it has
  one cycle and no decay. The rate, or its peak, is 0.002, and 0.001 under `plain` or the paper's
  protocol.

Dropout is 0.1. Where classes are not weighted, `conditioned` adds the log of each city's share of
the training tiles to its scores, so that it need not learn which city is the larger.

The held-out rate after each epoch is kept for the report, and the last epoch is always the one
reported. A fit that ends with constant scores starts again, up to three times, and then has no
rate. One that gives nearly every tile the same verdict is flagged.

With joint training, a pair's verdict is the larger of its two scores, and its rate depends a little
on the other cities. A seed gives the same result on one machine; another processor may round
differently.

Roughness measures over-smoothing: the mean squared difference between neighbouring junctions'
scores, over twice their variance. It is 1 for unrelated neighbours and 0 when they are all alike.

On a GPU, up to eight worker processes share the device, one for each 2 GiB that is free.
"""

from dataclasses import dataclass, field, replace

from streetdiff.arrays import Array
from streetdiff.models.features import GRAPHS, TURNED_GRAPHS, Encoder, Features
from streetdiff.models.interface import Fitted, Traits
from streetdiff.settings import Learning, Settings
from streetdiff.tiles.container import Tiles

_OPTIONS = frozenset(
    ("layers", "width", "epochs", "learning_rate", "recipe", "training", "inputs", "device")
)


@dataclass(frozen=True)
class Neural:
    name: str
    learning: Learning = field(default_factory=Learning)
    balanced: bool = True

    @property
    def traits(self) -> Traits:
        return Traits(
            self._encoder,
            is_cached=True,
            libraries=("torch", "torch_geometric", "numba"),
            extra="gnn",
            options=_OPTIONS | {"precision"} if self.name == "edgecnn" else _OPTIONS,
            many_classes=True,
            tiles_per_second=10,
            device=self.learning.device,
        )

    @property
    def _encoder(self) -> Encoder:
        return TURNED_GRAPHS if self.learning.inputs == "turned" else GRAPHS

    def encode(self, tiles: Tiles) -> Features:
        return self._encoder.encode(tiles)

    def fit(self, features: Tiles, labels: Array, seed: int) -> Fitted:
        from streetdiff.models.gnn.training import train

        return train(self.name, self.learning, features, labels, self.balanced, seed)


def make(name: str, settings: Settings) -> Neural:
    """The network of that name."""
    return Neural(name, replace(settings.learning, rounds=None), settings.evaluation.balanced)
