"""PyTorch Geometric's EdgeConv with a two-layer perceptron, rearranged for speed."""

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
        on_self, on_difference = self.first.weight.chunk(2, dim=1)
        # Coordinates arrive as float32 and stay so here: their differences are small.
        own = torch.addmm(self.first.bias.to(x.dtype), x, (on_self - on_difference).to(x.dtype).T)
        other = x @ on_difference.to(x.dtype).T
        messages = fused_messages if x.device.type == "cpu" else portable_messages
        return messages(own, other, self.second.weight.to(dtype), batch) + self.second.bias.to(dtype)


def fused_messages(
    own: torch.Tensor, other: torch.Tensor, weight: torch.Tensor, batch: Batch
) -> torch.Tensor:
    best: torch.Tensor = FusedMessages.apply(own, other, weight, batch.source, batch.edge_offsets)  # type: ignore[no-untyped-call]
    return best


def portable_messages(
    own: torch.Tensor, other: torch.Tensor, weight: torch.Tensor, batch: Batch
) -> torch.Tensor:
    source, target = batch.edge_index
    messages = (own[target] + other[source]).relu().to(weight.dtype) @ weight.T
    best = messages.new_zeros(len(own), len(weight))
    index = target[:, None].expand_as(messages)
    return best.scatter_reduce(0, index, messages, "amax", include_self=False)
