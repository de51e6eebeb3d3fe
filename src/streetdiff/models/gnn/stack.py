"""One stack of layers for all six architectures, with starting weights from which each learns.

What tells cities apart lies in the small differences between neighbouring nodes, which default
weights drown in the nodes' positions. Only the start changes, and the origin of the coordinates.
"""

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

_ON_DIFFERENCES = 10.0
_ON_POSITIONS = 0.1
_LAST_LAYER = 0.1
# Sums over neighbours have no differences. Far from the origin they count the neighbours instead.
_FAR_ORIGIN = -4.0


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


@torch.no_grad()
def condition(stack: Stack, architecture: str, has_coordinates: bool, sample: Batch) -> None:
    for name, values in stack.convs.named_parameters():
        if name.endswith("bias"):
            values.zero_()
        elif name.endswith("weight"):
            nn.init.kaiming_normal_(values, nonlinearity="relu")
    stack.origin = _FAR_ORIGIN if architecture in ("gin", "gcn") else 0.5
    if architecture == "film":
        for conv in stack.convs:
            _unmodulate(conv)
    if has_coordinates and architecture in _FIRST_LAYERS:
        _FIRST_LAYERS[architecture](*stack.convs[:2])
    if architecture in ("gin", "gcn"):
        _standardise(stack, sample)
    for name, values in stack.convs[-1].named_parameters():
        if name.startswith(_OUTPUT_MAPS[architecture]):
            values *= _LAST_LAYER


def _edgecnn(first: Any, *_: Any) -> None:
    first.first.weight[:, :2] *= _ON_POSITIONS
    first.first.weight[:, 2:] *= _ON_DIFFERENCES


def _graphsage(first: Any, *_: Any) -> None:
    first.lin_l.weight *= _ON_DIFFERENCES
    first.lin_r.weight.mul_(_ON_POSITIONS).sub_(first.lin_l.weight)


def _unmodulate(conv: Any) -> None:
    """FiLM's scales start near 1 and its shifts near 0."""
    for film in (conv.films[0], conv.film_skip):
        film.weight *= 0.1
    conv.films[0].bias[conv.out_channels :] = 1


def _film(first: Any, *_: Any) -> None:
    first.lins[0].weight *= _ON_DIFFERENCES
    first.films[0].weight[first.out_channels :] = 0
    first.films[0].weight[: first.out_channels] -= first.lins[0].weight


def _gat(first: Any, second: Any = None) -> None:
    """Each head leans towards neighbours in its own direction; the next layer compares heads."""
    heads, width = first.heads, first.out_channels
    first.lin_l.weight.copy_(first.lin_l.weight[:width].repeat(heads, 1))
    first.lin_r.weight.copy_(-first.lin_l.weight)
    first.att.normal_(0, 3 * _ON_DIFFERENCES / width**0.5)
    if second is not None and heads > 1:
        first.bias.fill_(1)
        weight = second.lin_l.weight.view(-1, heads, width)
        weight.sub_(weight.mean(dim=1, keepdim=True)).mul_(_ON_DIFFERENCES)
        second.lin_r.weight.copy_(-second.lin_l.weight)


def _standardise(stack: Stack, sample: Batch) -> None:
    """Scale each map so that its outputs on a sample of training tiles have mean 0 and spread 1."""

    def rescale(module: Any, _: Any, output: torch.Tensor) -> torch.Tensor:
        mean, spread = output.mean(dim=0), output.std(dim=0).clamp(min=1e-2)
        getattr(module, "lin", module).weight.div_(spread[:, None])
        module.bias.copy_(-mean / spread)
        return (output - mean) / spread

    maps = [
        part for conv in stack.convs for part in (conv.nn.lins if hasattr(conv, "nn") else [conv])
    ]
    hooks = [part.register_forward_hook(rescale) for part in maps]
    stack.eval()(sample)
    for hook in hooks:
        hook.remove()


_FIRST_LAYERS: dict[str, Any] = {
    "edgecnn": _edgecnn,
    "graphsage": _graphsage,
    "film": _film,
    "gat": _gat,
}
_OUTPUT_MAPS = {
    "edgecnn": "second",
    "gin": "nn.lins.1",
    "graphsage": "lin",
    "film": "lin",
    "gat": "lin_l",
    "gcn": ("lin", "bias"),
}
