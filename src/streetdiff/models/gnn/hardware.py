"""Choose the device and the precision."""

import torch

from streetdiff.errors import InputError


def choose_device(asked: str) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if asked == "auto":  # Apple's GPU is left to those who ask: tiles are too small to fill it
        asked = "cuda" if present["cuda"] else "cpu"
    if not present[asked]:
        raise InputError(f"torch finds no {asked} device on this machine. Use --device cpu.")
    return torch.device(asked)


def choose_dtype(asked: str, device: torch.device) -> torch.dtype:
    """bfloat16 is faster only where the processor has instructions for it."""
    if asked == "auto":
        from llvmlite.binding import get_host_cpu_features

        is_native = device.type == "cpu" and get_host_cpu_features().get("avx512bf16", False)
        asked = "bfloat16" if is_native else "float32"
    return torch.bfloat16 if asked == "bfloat16" else torch.float32
