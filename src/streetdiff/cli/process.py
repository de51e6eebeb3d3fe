"""What a command may do to start quickly when the process is its own, and a library may not."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

_is_own = False


def take_over() -> None:
    """Say that this process runs one command and then ends."""
    global _is_own
    _is_own = True
    # The workers fill the cores, and BLAS's idle threads would spin on them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()  # importing makes no garbage, and looking for some takes a fifth of its time


@contextmanager
def ready_to_work(jobs: int | None = 1) -> Iterator[None]:
    """Enter once the library is imported, and before any work."""
    if not _is_own:
        yield
        return
    from streetdiff.workers import ready_workers

    gc.freeze()  # so that neither a worker nor the exit goes through the libraries' objects
    gc.enable()
    with ready_workers(jobs):
        yield
