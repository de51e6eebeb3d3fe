"""A GPU's memory, by stand-ins for torch's calls, and Numba with nowhere to write."""

import numpy as np
import pytest
import torch
from made_up import three_towns

from streetdiff.errors import ServiceError
from streetdiff.models.gnn import edgeconv, training
from streetdiff.models.gnn.hardware import explaining_full_gpu, fits_at_once
from streetdiff.models.neural import Neural
from streetdiff.notes import Option


@pytest.mark.parametrize(("free_gib", "fits"), [(0.5, 1), (4, 2), (11, 5), (80, 8)])
def test_fits_on_a_gpu_follow_its_free_memory(monkeypatch, free_gib, fits):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (int(free_gib * 2**30), 80 * 2**30))
    assert fits_at_once(torch.device("cuda")) == fits


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB"),
        RuntimeError("CUDA error: out of memory"),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    ],
)
def test_a_full_gpu_is_explained(monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(training, "Packed", fail)
    tiles = three_towns()[0].tiles
    with pytest.raises(ServiceError) as full:
        Neural("edgecnn").fit(tiles, np.arange(len(tiles)) % 2, 0)
    assert full.value.note.options == [Option("jobs", "1"), Option("device", "cpu")]


def test_other_errors_pass_unchanged():
    with pytest.raises(RuntimeError, match="shapes"), explaining_full_gpu():
        raise RuntimeError("shapes differ")


def test_a_kernel_compiles_where_numba_has_no_cache_folder():
    # Numba finds no folder for a function without a file, as for one in a read-only install.
    double = eval(compile("lambda x: 2 * x", "/nowhere/kernel.py", "eval"))
    assert edgeconv._kernel(double)(21) == 42
