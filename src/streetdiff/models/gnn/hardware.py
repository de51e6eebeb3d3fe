"""Choose the device and the precision, and keep within the device's memory."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from streetdiff.errors import InputError, ServiceError

_MOST_FITS_PER_GPU = 8
_BYTES_PER_FIT = 2 * 2**30  # an allowance for a process's GPU context, its tiles and its weights
# Only torch's own allocator has an error class. The driver and cuBLAS raise a plain RuntimeError.
_OUT_OF_MEMORY = ("out of memory", "CUBLAS_STATUS_ALLOC_FAILED")


def choose_device(asked: str) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if asked == "auto":  # Apple's GPU is left to those who ask: tiles are too small to fill it
        asked = "cuda" if present["cuda"] else "cpu"
    if not present[asked]:
        raise InputError.of(
            "no_device",
            "torch finds no {asked} device on this machine.",
            "Use {--device:cpu}.",
            asked=asked,
        )
    return torch.device(asked)


@contextmanager
def explaining_full_gpu() -> Iterator[None]:
    """Turn a GPU's lack of memory into a ServiceError: a FitError would be cached as the result."""
    try:
        yield
    except RuntimeError as error:
        if not any(sign in str(error) for sign in _OUT_OF_MEMORY):
            raise
        raise ServiceError.of(
            "gpu_full",
            "The GPU's memory ran out.",
            "Run again with {--jobs:1}, and finished work is kept. If that is not enough, use "
            "{--device:cpu}.",
        ) from None


@explaining_full_gpu()
def fits_at_once(device: torch.device) -> int | None:
    """How many fits share a GPU, which one small fit cannot fill. None for the processor."""
    if device.type == "cpu":
        return None
    if device.type == "cuda":
        free_bytes, _ = torch.cuda.mem_get_info()
    else:
        free_bytes = torch.mps.recommended_max_memory()
    return max(1, min(_MOST_FITS_PER_GPU, free_bytes // _BYTES_PER_FIT))
