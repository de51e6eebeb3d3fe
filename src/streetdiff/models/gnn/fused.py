"""EdgeConv's gathers and maxima as single passes over memory, for the processor.

NumPy has no bfloat16, so such values travel as int16: the upper half of a float32.
"""

from typing import Any

import numpy as np
import torch
from numba import njit, types
from numba.extending import overload

from streetdiff.arrays import Array
from streetdiff.models.gnn.batches import Batch

_kernel: Any = njit(cache=True, fastmath=True, nogil=True, error_model="numpy")


def _load(value: Any) -> Any:
    """The value as a float32. Numba compiles the overload below in its place."""


def _stored(value: Any, array: Any) -> Any:
    """The value in the array's type. Numba compiles the overload below in its place."""


@overload(_load, strict=False)  # type: ignore[untyped-decorator]
def _load_by_type(value: Any) -> Any:
    if value == types.int16:
        return lambda value: np.int32(np.int32(value) << 16).view(np.float32)
    return lambda value: value


@overload(_stored, strict=False)  # type: ignore[untyped-decorator]
def _stored_by_type(value: Any, array: Any) -> Any:
    if array.dtype == types.int16:
        return lambda value, array: np.int32(np.float32(value).view(np.int32) + 0x8000) >> 16
    return lambda value, array: value


@_kernel  # type: ignore[untyped-decorator]
def _gather(ends: Array, source: Array, offsets: Array, hidden: Array) -> None:
    for node in range(len(ends)):
        for edge in range(offsets[node], offsets[node + 1]):
            neighbour = source[edge]
            for k in range(hidden.shape[1]):
                value = _load(ends[node, 0, k]) + _load(ends[neighbour, 1, k])
                hidden[edge, k] = _stored(max(value, np.float32(0)), hidden)


@_kernel  # type: ignore[untyped-decorator]
def _maximum(messages: Array, offsets: Array, best: Array, choice: Array) -> None:
    for node in range(len(best)):
        first = offsets[node]
        for k in range(best.shape[1]):
            best[node, k], choice[node, k] = messages[first, k], 0
        for edge in range(first + 1, offsets[node + 1]):
            place = np.int32(edge - first)
            for k in range(best.shape[1]):
                new, old = _load(messages[edge, k]), _load(best[node, k])
                # Arithmetic instead of a branch, so that the loop is vectorised.
                choice[node, k] = max(choice[node, k], np.int32(place * (new > old)))
                best[node, k] = _stored(max(new, old), best)


@_kernel  # type: ignore[untyped-decorator]
def _winners(grad: Array, choice: Array, offsets: Array) -> tuple[Array, Array, Array]:
    """The edge, channel and value of each gradient that is not zero: about one entry in seven."""
    edges, channels = np.empty(grad.size + 1, np.uint32), np.empty(grad.size + 1, np.uint32)
    values, count = np.empty(grad.size + 1, np.float32), np.uint64(0)
    for node in range(len(grad)):
        first = offsets[node]
        for k in range(grad.shape[1]):
            value = _load(grad[node, k])
            edges[count], channels[count], values[count] = first + choice[node, k], k, value
            count += np.uint64(value != 0)
    return edges[:count], channels[:count], values[:count]


@_kernel  # type: ignore[untyped-decorator]
def _by_row(rows: Array, columns: Array, values: Array, size: int) -> tuple[Array, Array, Array]:
    """A counting sort into compressed rows."""
    offsets = np.zeros(size + 1, np.uint32)
    for row in rows:
        offsets[row + np.uint32(1)] += 1
    offsets = np.cumsum(offsets).astype(np.uint32)
    free, sorted_columns, sorted_values = (
        offsets.copy(),
        np.empty_like(columns),
        np.empty_like(values),
    )
    for at in range(len(rows)):
        place = free[rows[at]]
        sorted_columns[place], sorted_values[place] = columns[at], values[at]
        free[rows[at]] = place + 1
    return sorted_columns.view(np.int32), offsets.view(np.int32), sorted_values


@_kernel  # type: ignore[untyped-decorator]
def _ungather(grad: Array, hidden: Array, source: Array, offsets: Array, ends: Array) -> None:
    for node in range(len(ends)):
        for edge in range(offsets[node], offsets[node + 1]):
            for k in range(grad.shape[1]):
                grad[edge, k] *= hidden[edge, k] > 0
            for end, side in ((node, 0), (source[edge], 1)):
                for k in range(grad.shape[1]):
                    ends[end, side, k] += grad[edge, k]


def _sparse_product(matrix: tuple[Array, Array, Array], table: torch.Tensor) -> torch.Tensor:
    columns, offsets, values = map(torch.from_numpy, matrix)
    return torch.nn.functional.embedding_bag(
        columns,
        table.float(),
        offsets,
        mode="sum",
        per_sample_weights=values,
        include_last_offset=True,
    )


def _view(tensor: torch.Tensor) -> Array:
    plain = tensor.detach()
    return (plain.view(torch.int16) if plain.dtype == torch.bfloat16 else plain).numpy()


class FusedMessages(torch.autograd.Function):
    """max over neighbours j of weight @ relu(ends[i, 0] + ends[j, 1])."""

    @staticmethod
    def forward(ctx: Any, ends: torch.Tensor, weight: torch.Tensor, batch: Batch) -> torch.Tensor:
        graph = batch.source, batch.edge_offsets
        hidden = weight.new_empty(len(batch.source), ends.shape[2])
        _gather(_view(ends), *graph, _view(hidden))
        best = weight.new_empty(len(ends), len(weight))
        choice = np.empty(best.shape, np.int32)
        _maximum(_view(hidden @ weight.T), batch.edge_offsets, _view(best), choice)
        ctx.kept = choice, hidden, weight, graph
        return best

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        choice, hidden, weight, graph = ctx.kept
        edges, channels, values = _winners(_view(grads[0].contiguous()), choice, graph[1])
        by_hidden = _sparse_product(_by_row(edges, channels, values, len(hidden)), weight.detach())
        by_weight = _sparse_product(_by_row(channels, edges, values, len(weight)), hidden)
        by_ends = torch.zeros(len(choice), 2, hidden.shape[1])
        _ungather(_view(by_hidden), _view(hidden), *graph, _view(by_ends))
        return by_ends, by_weight, None
