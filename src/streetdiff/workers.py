"""Run tasks on this machine's cores. Workers never outlive the run."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from itertools import islice
from typing import Any, TypeVar

from loky import ProcessPoolExecutor, cpu_count
from threadpoolctl import threadpool_limits

from streetdiff.errors import ServiceError

Tag = TypeVar("Tag")
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


def worker_count(jobs: int | None, tasks: int, room_for: int | None = None) -> int:
    """As many workers as `jobs` asks for, and never more than the tasks.

    By default there is one per core, or `room_for` where a device's memory holds fewer.
    """
    if jobs is None:
        cores: int = cpu_count()
        jobs = min(cores, room_for or cores)
    return min(jobs, tasks)


def run_tasks(
    function: Callable[..., Any], tasks: Iterable[tuple[Tag, tuple[Any, ...]]], workers: int
) -> Iterator[tuple[Tag, Any]]:
    """Each task's tag and result, as it finishes. Tasks are drawn only as workers need them."""
    if workers <= 1:
        for tag, arguments in tasks:
            with threadpool_limits(1):  # as in a worker, so that sums round the same way
                outcome = function(*arguments)
            yield tag, outcome
        return
    pool = ProcessPoolExecutor(
        workers, initializer=_watch, initargs=(os.getpid(),), env=_ONE_THREAD
    )
    waiting = iter(tasks)
    running: dict[Future[Any], Tag] = {}
    try:
        while True:
            for tag, arguments in islice(waiting, 2 * workers - len(running)):
                running[pool.submit(function, *arguments)] = tag
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    except BrokenExecutor:
        raise ServiceError(
            "A worker was killed, most likely for lack of memory. "
            "Run again with a lower --jobs: finished work is kept."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


def _watch(parent: int) -> None:
    """Leave Ctrl-C to the parent, and stop when the parent is gone."""

    def stop_when_orphaned() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # elsewhere a launcher may stand between the two
        threading.Thread(target=stop_when_orphaned, daemon=True).start()
