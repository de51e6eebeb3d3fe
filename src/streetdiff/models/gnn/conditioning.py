"""Starting weights from which each architecture can learn.

What tells cities apart lies in the small differences between neighbouring nodes, which default
weights drown in the nodes' positions. Only the start changes, and the origin of the coordinates.
"""

from typing import Any

import torch
from torch import nn

from streetdiff.models.gnn.batches import Batch
from streetdiff.models.gnn.stack import Stack

_ON_DIFFERENCES = 10.0
_ON_POSITIONS = 0.1
_LAST_LAYER = 0.1
# Sums over neighbours have no differences. Far from the origin they count the neighbours instead.
_FAR_ORIGIN = -4.0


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
