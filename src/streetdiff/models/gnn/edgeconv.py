"""PyTorch Geometric's EdgeConv with a two-layer perceptron, rearranged for speed."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numba import njit
from torch import nn

from streetdiff.arrays import Array
from streetdiff.models.gnn.batches import Batch

_inlined: Any = njit(inline="always")
_STRETCH = 64  # nodes whose edges stay in the processor's cache together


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
        is_fused = x.device.type == "cpu" and dtype == torch.float32
        messages: Any = FusedMessages.apply if is_fused else portable_messages
        best: torch.Tensor = messages(mapped, self.first.bias, self.second.weight.to(dtype), batch)
        return best.add_(self.second.bias.to(dtype))


def portable_messages(
    mapped: torch.Tensor, bias: torch.Tensor, weight: torch.Tensor, batch: Batch
) -> torch.Tensor:
    """What `FusedMessages` computes, in operations that every device and precision has."""
    source, target = batch.edge_index
    from_node = mapped[:, 0] - mapped[:, 1] + bias
    messages = (from_node[target] + mapped[source, 1]).relu().to(weight.dtype) @ weight.T
    best = messages.new_zeros(len(mapped), len(weight))
    index = target[:, None].expand_as(messages)
    return best.scatter_reduce(0, index, messages, "amax", include_self=False).clone()


def _kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the machine code where Numba has a folder to write to."""
    options = {"fastmath": True, "nogil": True, "error_model": "numpy"}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # a read-only install, and no home
        return njit(**options)(function)


@_kernel
def _gather(mapped: Array, bias: Array, source: Array, offsets: Array, hidden: Array) -> None:
    from_node = np.empty_like(bias)
    for node in range(len(mapped)):
        for k in range(len(from_node)):
            from_node[k] = mapped[node, 0, k] - mapped[node, 1, k] + bias[k]
        for edge in range(offsets[node], offsets[node + 1]):
            neighbour = source[edge]
            for k in range(len(from_node)):
                value = from_node[k] + mapped[neighbour, 1, k]
                hidden[edge, k] = max(value, np.float32(0))


@_kernel
def _maximum(messages: Array, offsets: Array, best: Array, choice: Array) -> None:
    for node in range(len(best)):
        first = offsets[node]
        for k in range(best.shape[1]):
            best[node, k], choice[node, k] = messages[first, k], 0
        for edge in range(first + 1, offsets[node + 1]):
            place = np.int32(edge - first)
            for k in range(best.shape[1]):
                new, old = messages[edge, k], best[node, k]
                # Arithmetic instead of a branch, so that the loop is vectorised.
                choice[node, k] = max(choice[node, k], np.int32(place * (new > old)))
                best[node, k] = max(new, old)


@_inlined  # type: ignore[untyped-decorator]
def _add_rows(sums: Array, table: Array, rows: Array, scales: Array, count: int) -> None:
    """sums += scales[:count] @ table[rows[:count]], four rows to a pass, padded with zeros."""
    for spare in range(count, count + 3):
        rows[spare], scales[spare] = rows[0], 0
    for i in range(0, count, 4):
        a, b, c, d = rows[i], rows[i + 1], rows[i + 2], rows[i + 3]
        p, q, r, s = scales[i], scales[i + 1], scales[i + 2], scales[i + 3]
        for k in range(len(sums)):
            sums[k] += p * table[a, k] + q * table[b, k] + r * table[c, k] + s * table[d, k]


@_kernel
def _by_weight(grad: Array, choice: Array, offsets: Array, hidden: Array) -> Array:
    """Only an edge that won the maximum has a gradient, and about half of those are zero."""
    nodes, width = grad.shape
    sums = np.zeros((width, width), np.float32)
    edges, scales = np.zeros(_STRETCH + 4, np.uint32), np.zeros(_STRETCH + 4, np.float32)
    for start in range(0, nodes, _STRETCH):
        for k in range(width):
            count = np.uint64(0)
            for node in range(np.uint64(start), np.uint64(min(start + _STRETCH, nodes))):
                edges[count], scales[count] = offsets[node] + choice[node, k], grad[node, k]
                count += np.uint64(grad[node, k] != 0)
            _add_rows(sums[k], hidden, edges, scales, np.int64(count))
    return sums


@_kernel
def _by_mapped(
    grad: Array, choice: Array, source: Array, offsets: Array, hidden: Array, weight: Array
) -> Array:
    """List the channels that each of a node's edges won, then pass them back along that edge."""
    nodes, width = grad.shape
    sums, by_edge = np.zeros((nodes, 2, width), np.float32), np.zeros(width, np.float32)
    most = np.diff(offsets).max()
    channels, scales = (
        np.zeros((most, width + 4), np.uint32),
        np.zeros((most, width + 4), np.float32),
    )
    counts = np.zeros(most, np.uint32)
    for node in range(nodes):
        counts[:] = 0
        for k in range(width):
            winner = np.uint32(choice[node, k])
            count = counts[winner]
            channels[winner, count], scales[winner, count] = k, grad[node, k]
            counts[winner] = count + np.uint32(grad[node, k] != 0)
        for place in range(offsets[node + 1] - offsets[node]):
            edge = offsets[node] + place
            _add_rows(by_edge, weight, channels[place], scales[place], np.int64(counts[place]))
            for k in range(width):
                by_edge[k] *= hidden[edge, k] > 0
            neighbour = source[edge]
            for k in range(width):
                sums[node, 0, k] += by_edge[k]
            for k in range(width):
                sums[neighbour, 1, k] += by_edge[k]
                by_edge[k] = 0
        for k in range(width):
            sums[node, 1, k] -= sums[node, 0, k]
    return sums


def _view(tensor: torch.Tensor) -> Array:
    return tensor.detach().numpy()


class FusedMessages(torch.autograd.Function):
    """max over neighbours j of weight @ relu(m[i, 0] + m[j, 1] - m[i, 1] + bias), m for mapped."""

    @staticmethod
    def forward(
        ctx: Any, mapped: torch.Tensor, bias: torch.Tensor, weight: torch.Tensor, batch: Batch
    ) -> torch.Tensor:
        graph = batch.source, batch.edge_offsets
        hidden = weight.new_empty(len(batch.source), len(weight))
        _gather(_view(mapped), _view(bias), *graph, _view(hidden))
        best = weight.new_empty(len(mapped), len(weight))
        choice = np.empty(best.shape, np.int32)
        messages = torch.nn.functional.linear(hidden, weight)
        _maximum(_view(messages), batch.edge_offsets, _view(best), choice)
        ctx.kept = choice, hidden, weight, graph
        return best

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        choice, *tables, (source, offsets) = ctx.kept
        grad, hidden, weight = (_view(t.contiguous()) for t in (grads[0], *tables))
        by_mapped = torch.from_numpy(_by_mapped(grad, choice, source, offsets, hidden, weight))
        by_weight = torch.from_numpy(_by_weight(grad, choice, offsets, hidden))
        return by_mapped, by_mapped[:, 0].sum(dim=0), by_weight, None
