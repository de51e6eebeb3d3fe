"""Run tasks on this machine's cores. Workers never outlive the run."""

import math
import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

import loky
from loky import cpu_count
from threadpoolctl import threadpool_limits

from streetdiff.errors import ServiceError

Tag = TypeVar("Tag")
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_SECONDS_PER_NEW_WORKER = 1.5  # less work than this is done before a new one has its libraries
_SECONDS_PER_FORKED_WORKER = 0.05
_MOST_FORKED = 16  # work that can use more is worth new ones
# Elsewhere forking is unsafe, and an earlier Python can hang on a pool whose workers were killed.
_CAN_FORK = sys.platform == "linux" and sys.version_info >= (3, 11, 5)


class _Forked:
    """Copies of this process, which have its libraries loaded and serve every step of a run."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.pool = futures.ProcessPoolExecutor(
            size, multiprocessing.get_context("fork"), _start_forked, (os.getpid(),)
        )
        # Python 3.12 warns of any thread. After imports alone there are only the idle ones of
        # OpenBLAS and of Arrow's allocator, and both libraries prepare for a fork.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "This process .* multi-threaded", DeprecationWarning)
            self.pool.submit(int)  # forks them all now

    def stop(self) -> None:
        self.size = 0
        for process in multiprocessing.active_children():
            process.kill()
        self.pool.shutdown(cancel_futures=True)


_forked: _Forked | None = None


@contextmanager
def forked_workers(jobs: int | None) -> Iterator[None]:
    """Have workers ready for each `run_tasks` inside, at no cost in imports.

    Only for a process that has done nothing but import: a copy inherits the locks that other
    threads hold, and a library such as torch does not survive it once it has run.
    """
    global _forked
    size = worker_count(jobs, _MOST_FORKED)
    _forked = _Forked(size) if _CAN_FORK and size > 1 else None
    try:
        yield
    finally:
        dismiss_forked()


def dismiss_forked() -> None:
    """End the workers that are kept ready, to free their memory."""
    global _forked
    if _forked:
        _forked.stop()
    _forked = None


def worker_count(
    jobs: int | None, tasks: int, room_for: int | None = None, *, seconds: float = math.inf
) -> int:
    """As many workers as `jobs` asks for, and no more than the tasks and their `seconds` repay.

    By default there is one per core, or `room_for` where a device's memory holds fewer.
    """
    if jobs is None:
        cores: int = cpu_count()
        jobs = min(cores, room_for or cores)
    ready = min(_forked.size if _forked else 0, seconds / _SECONDS_PER_FORKED_WORKER)
    return math.ceil(min(jobs, tasks, max(ready, seconds / _SECONDS_PER_NEW_WORKER, 1)))


def run_tasks(
    function: Callable[..., Any],
    tasks: Iterable[tuple[Tag, tuple[Any, ...]]],
    workers: int,
    *,
    is_limit: bool = False,
) -> Iterator[tuple[Tag, Any]]:
    """Each task's tag and result, as it finishes. Tasks are drawn only as workers need them.

    With `is_limit`, no more than `workers` processes ever get a task, as a device's memory needs.
    """
    if workers <= 1:
        for tag, arguments in tasks:
            with threadpool_limits(1):  # as in a worker, so that sums round the same way
                outcome = function(*arguments)
            yield tag, outcome
        return
    waiting = iter(tasks)
    running: dict[futures.Future[Any], Tag] = {}
    try:
        with _pool(workers, is_limit) as pool:
            while True:
                for tag, arguments in islice(waiting, 2 * workers - len(running)):
                    running[pool.submit(function, *arguments)] = tag
                if not running:
                    return
                for future in futures.wait(running, return_when=futures.FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()
    except futures.BrokenExecutor:
        raise ServiceError(
            "A worker was killed, most likely for lack of memory. "
            "Run again with a lower --jobs: finished work is kept."
        ) from None


@contextmanager
def _pool(workers: int, is_limit: bool) -> Iterator[futures.Executor]:
    """Work that is left when this ends early is killed."""
    forked = _forked
    if forked and (workers == forked.size or (workers < forked.size and not is_limit)):
        try:
            yield forked.pool
        except BaseException:
            forked.stop()
            raise
        return
    pool = loky.ProcessPoolExecutor(
        workers, initializer=_watch, initargs=(os.getpid(),), env=_ONE_THREAD
    )
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _start_forked(parent: int) -> None:
    _watch(parent)
    os.environ.update(_ONE_THREAD)  # for libraries that are yet to be loaded
    threadpool_limits(1)


def _watch(parent: int) -> None:
    """Leave Ctrl-C to the parent, and stop when the parent is gone."""

    def stop_when_orphaned() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # elsewhere a launcher may stand between the two
        threading.Thread(target=stop_when_orphaned, daemon=True).start()
