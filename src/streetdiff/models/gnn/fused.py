"""EdgeConv's gathers and maxima as single passes over memory, for the processor.

NumPy has no bfloat16, so such values travel as int16: the upper half of a float32.
"""

from typing import Any

import numpy as np
import torch
from numba import njit, types
from numba.extending import overload

from streetdiff.arrays import Array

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
def _gather(own: Array, other: Array, source: Array, offsets: Array, hidden: Array) -> None:
    for node in range(len(own)):
        for edge in range(offsets[node], offsets[node + 1]):
            centre, neighbour, out = own[node], other[source[edge]], hidden[edge]
            for k in range(len(out)):
                out[k] = _stored(max(_load(centre[k]) + _load(neighbour[k]), np.float32(0)), out)


@_kernel  # type: ignore[untyped-decorator]
def _ungather(
    grad: Array, hidden: Array, source: Array, offsets: Array, own: Array, other: Array
) -> None:
    for node in range(len(own)):
        for edge in range(offsets[node], offsets[node + 1]):
            centre, neighbour, given, active = own[node], other[source[edge]], grad[edge], hidden[edge]
            for k in range(len(given)):
                passed = _load(given[k]) * np.float32(active[k] > 0)
                centre[k] += passed
                neighbour[k] += passed


@_kernel  # type: ignore[untyped-decorator]
def _maximum(messages: Array, offsets: Array, best: Array, choice: Array) -> None:
    for node in range(len(best)):
        top, chosen = best[node], choice[node]
        for k in range(len(top)):
            top[k], chosen[k] = messages[offsets[node], k], 0
        for place in range(1, offsets[node + 1] - offsets[node]):
            message, mark = messages[offsets[node] + place], np.int16(place)
            for k in range(len(top)):
                new, old, was = message[k], top[k], chosen[k]
                wins = _load(new) > _load(old)
                top[k] = new if wins else old
                chosen[k] = mark if wins else was


@_kernel  # type: ignore[untyped-decorator]
def _unmaximum(grad: Array, choice: Array, offsets: Array, messages: Array) -> None:
    for node in range(len(grad)):
        given, chosen = grad[node], choice[node]
        for place in range(offsets[node + 1] - offsets[node]):
            out, mark = messages[offsets[node] + place], np.int16(place)
            for k in range(len(out)):
                out[k] = given[k] * (chosen[k] == mark)


def _view(tensor: torch.Tensor) -> Array:
    plain = tensor.detach()
    return (plain.view(torch.int16) if plain.dtype == torch.bfloat16 else plain).numpy()


class FusedMessages(torch.autograd.Function):
    """max over neighbours j of weight @ relu(own[i] + other[j]), in the weight's precision."""

    @staticmethod
    def forward(
        ctx: Any, own: torch.Tensor, other: torch.Tensor, weight: torch.Tensor, *graph: Array
    ) -> torch.Tensor:
        source, offsets = graph
        hidden = weight.new_empty(len(source), own.shape[1])
        _gather(_view(own), _view(other), source, offsets, _view(hidden))
        best = weight.new_empty(len(own), len(weight))
        choice = np.empty(best.shape, np.int16)
        _maximum(_view(hidden @ weight.T), offsets, _view(best), choice)
        ctx.kept = hidden, weight, choice, graph
        return best

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        hidden, weight, choice, (source, offsets) = ctx.kept
        by_edge = weight.new_empty(len(source), len(weight))
        _unmaximum(_view(grads[0].contiguous()), choice, offsets, _view(by_edge))
        own, other = torch.zeros(2, len(choice), hidden.shape[1])
        _ungather(_view(by_edge @ weight), _view(hidden), source, offsets, _view(own), _view(other))
        return own, other, by_edge.T @ hidden, None, None
