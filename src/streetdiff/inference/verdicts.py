"""What held-out fits said of each tile."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from streetdiff.arrays import Array
from streetdiff.inference.sides import Split


@dataclass(slots=True)
class Verdicts:
    """How one side's tiles fared against the other side. A tile that was never tested has NaN."""

    split: Split
    margin: Array  # (tiles,) positive for a right verdict; the mean over a tile's windows
    hit: Array  # (tiles,) the share of its windows with a right verdict
    node_share: Array | None = None  # (tiles,) of junctions with a right verdict
    epoch_hits: Array | None = None  # (epochs,)

    @classmethod
    def awaited(cls, split: Split) -> Self:
        margin, hit = np.full((2, len(split.fold)), np.nan, np.float32)
        return cls(split, margin, hit)


@dataclass(slots=True)
class PairScores:
    sides: tuple[Verdicts, Verdicts]
    model: str
    training: str
    failure: str = ""
    common_ground: float = 0.0  # the share of a side that is also on the other
    roughness: list[float] = field(default_factory=list)
