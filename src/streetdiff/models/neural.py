"""The paper's six graph neural networks. torch is imported only when one is fitted."""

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
