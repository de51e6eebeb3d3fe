"""Pack tiles once, and cut batches from them by index."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from streetdiff.arrays import Array, offsets_of, owner_of, take_rows
from streetdiff.tiles.container import Tiles


@dataclass(frozen=True)
class Batch:
    x: torch.Tensor  # (nodes, 2)
    source: Array  # (edges,) each street both ways, sorted by target
    edge_offsets: Array  # (nodes + 1,)
    node_offsets: Array  # (tiles + 1,)

    @cached_property
    def edge_index(self) -> torch.Tensor:
        pairs = np.stack([self.source, owner_of(self.edge_offsets)])
        return torch.from_numpy(pairs).to(self.x.device)

    def mean_by_tile(self, values: torch.Tensor) -> torch.Tensor:
        tile = torch.from_numpy(owner_of(self.node_offsets)).to(values.device)
        counts = torch.from_numpy(np.diff(self.node_offsets)).to(values.device)
        sums = values.new_zeros(len(counts), values.shape[1]).index_add(0, tile, values)
        return sums / counts[:, None]


class Packed:
    def __init__(self, tiles: Tiles, inputs: str, device: torch.device) -> None:
        edges = tiles.edges
        target, source = edges.ravel(), edges[:, ::-1].ravel()
        order = np.argsort(target, kind="stable")
        self._step = (source - target)[order]  # the same in any batch
        self._degree = np.bincount(target, minlength=len(tiles.xy))
        self._node_offsets = tiles.junction_offsets
        self._edge_offsets = 2 * tiles.street_offsets
        x = tiles.unit_xy()
        if inputs == "constant":
            x = np.ones_like(x)
        elif inputs == "degree":
            x = np.column_stack([self._degree / 4, self._degree == 1])
        both_ways_up = np.concatenate([x, x if inputs in ("constant", "degree") else 1 - x])
        self._x = torch.tensor(both_ways_up, dtype=torch.float32, device=device)

    def batch(self, rows: Array, upside_down: Array | None = None) -> Batch:
        """Turning a tile half round keeps every length and bearing, and gives a second example."""
        nodes, node_offsets = take_rows(self._node_offsets, rows)
        edges, _ = take_rows(self._edge_offsets, rows)
        edge_offsets = offsets_of(self._degree[nodes])
        source = owner_of(edge_offsets) + self._step[edges]
        if upside_down is not None:
            nodes += len(self._degree) * upside_down[owner_of(node_offsets)]
        x = self._x[torch.from_numpy(nodes).to(self._x.device)]
        return Batch(x, source, edge_offsets, node_offsets)

    def batches(self, size: int) -> list[Batch]:
        count = len(self._node_offsets) - 1
        return [self.batch(np.arange(at, min(at + size, count))) for at in range(0, count, size)]
