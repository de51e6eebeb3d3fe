"""PyTorch Geometric's EdgeConv with a two-layer perceptron, rearranged for speed."""

from typing import Any

import torch
from torch import nn

from streetdiff.models.gnn.batches import Batch
from streetdiff.models.gnn.fused import FusedMessages


class EdgeConv(nn.Module):
    """max over neighbours j of second(relu(first([x_i, x_j - x_i]))). Wang et al. (2019).

    The first map is linear, so it is applied once per node instead of once per edge.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first = nn.Linear(2 * inputs, outputs)
        self.second = nn.Linear(outputs, outputs)

    def forward(self, x: torch.Tensor, batch: Batch, dtype: torch.dtype) -> torch.Tensor:
        on_self_then_difference = torch.cat(self.first.weight.chunk(2, dim=1))
        # Coordinates arrive as float32 and stay so here: their differences are small.
        mapped = nn.functional.linear(x, on_self_then_difference.to(x.dtype)).view(len(x), 2, -1)
        messages: Any = FusedMessages.apply if x.device.type == "cpu" else portable_messages
        best: torch.Tensor = messages(mapped, self.first.bias, self.second.weight.to(dtype), batch)
        return best.add_(self.second.bias.to(dtype))


def portable_messages(
    mapped: torch.Tensor, bias: torch.Tensor, weight: torch.Tensor, batch: Batch
) -> torch.Tensor:
    """What `FusedMessages` computes, in operations that every device has."""
    source, target = batch.edge_index
    from_node = mapped[:, 0] - mapped[:, 1] + bias
    messages = (from_node[target] + mapped[source, 1]).relu().to(weight.dtype) @ weight.T
    best = messages.new_zeros(len(mapped), len(weight))
    index = target[:, None].expand_as(messages)
    return best.scatter_reduce(0, index, messages, "amax", include_self=False).clone()
