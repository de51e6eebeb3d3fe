"""One stack of layers for all six architectures."""

from itertools import pairwise
from typing import Any

import torch
from torch import nn

from streetdiff.models.gnn.batches import Batch
from streetdiff.models.gnn.edgeconv import EdgeConv
from streetdiff.settings import Learning

DROPOUT = 0.1
HEADS = 4
# The last convolution is as wide as the output, and learns nothing when only 2 wide.
_LEAST_OUTPUTS = 30
_MASK_POOL = 1 << 20


def _convolution(architecture: str, inputs: int, outputs: int, last: bool) -> nn.Module:
    if architecture == "edgecnn":
        return EdgeConv(inputs, outputs)
    from torch_geometric import nn as pyg

    layer: nn.Module
    match architecture:
        case "gin":
            layer = pyg.GINConv(pyg.MLP([inputs, outputs, outputs], norm=None))
        case "graphsage":
            layer = pyg.SAGEConv(inputs, outputs)
        case "film":
            layer = pyg.FiLMConv(inputs, outputs, act=None if last else nn.ReLU())
        case "gat" if last or outputs % HEADS:
            layer = pyg.GATv2Conv(inputs, outputs)
        case "gat":
            layer = pyg.GATv2Conv(inputs, outputs // HEADS, HEADS)
        case _:
            layer = pyg.GCNConv(inputs, outputs)
    return layer


class Stack(nn.Module):
    def __init__(self, architecture: str, learning: Learning, classes: int) -> None:
        super().__init__()
        widths = [2, *[learning.width] * (learning.layers - 1), max(classes, _LEAST_OUTPUTS)]
        self.convs: Any = nn.ModuleList(
            _convolution(architecture, *sizes, last=depth == learning.layers)
            for depth, sizes in enumerate(pairwise(widths), 1)
        )
        self.between = nn.ModuleList(
            nn.BatchNorm1d(width) if architecture == "film" else nn.ReLU() for width in widths[1:-1]
        )
        self.origin = 0.0  # subtracted from the inputs
        self.outputs = widths[-1]
        self.prior: torch.Tensor | float = 0.0  # added to the outputs
        self.dtype = torch.float32
        self._masks = torch.empty(0)

    def forward(self, batch: Batch) -> torch.Tensor:
        """Outputs for each node."""
        x = batch.x - self.origin
        for depth, conv in enumerate(self.convs):
            if depth:
                x = self._drop(self.between[depth - 1](x))
            is_own = isinstance(conv, EdgeConv)
            x = conv(x, batch, self.dtype) if is_own else conv(x, batch.edge_index)
        return x.float() + self.prior

    def _drop(self, x: torch.Tensor) -> torch.Tensor:
        """Dropout by a random stretch of one long mask: drawing each afresh is the slowest step."""
        if not self.training:
            return x
        if len(self._masks) < 2 * x.numel():
            ones = x.new_ones(max(4 * x.numel(), _MASK_POOL))
            self._masks = nn.functional.dropout(ones, DROPOUT)
        start = int(torch.randint(len(self._masks) - x.numel(), ()))
        return x * self._masks[start : start + x.numel()].view_as(x)
