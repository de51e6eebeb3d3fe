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
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

import loky
from loky import cpu_count
from threadpoolctl import threadpool_limits

from streetdiff.errors import ServiceError
from streetdiff.progress import SILENT, Progress, stop_if_cancelled, tracked

Tag = TypeVar("Tag")

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_SECONDS_PER_NEW_WORKER = 1.5  # less work than this is done before a new one has its libraries
_SECONDS_PER_READY_WORKER = 0.05
_MOST_READY = 16  # work that can use more is worth new ones
_POLL_S = 0.2


class _Pool:
    """Worker processes. Forked ones start with this process's libraries already loaded."""

    def __init__(self, size: int, *, is_forked: bool = False) -> None:
        self.size = size
        context = multiprocessing.get_context("fork") if is_forked else None
        self.executor = loky.ProcessPoolExecutor(
            size, context=context, initializer=_begin, initargs=(os.getpid(),), env=_ONE_THREAD
        )
        # Python 3.12 warns of any thread at a fork. After imports alone there are only the idle
        # ones of OpenBLAS and of Arrow's allocator, and both libraries prepare for it.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "This process .* multi-threaded", DeprecationWarning)
            self.executor.submit(int)  # starts them all now

    def stop(self) -> None:
        if self.size:
            self.size = 0
            self.executor.shutdown(kill_workers=True)


_ready: _Pool | None = None


@contextmanager
def ready_workers(jobs: int | None) -> Iterator[None]:
    """On Linux, fork workers now that serve every step inside, at no cost in imports.

    Only for a process that has done nothing but import: a copy inherits the locks that other
    threads hold, and a library such as torch does not survive it once it has run.
    """
    global _ready
    size = Workers(jobs).count(_MOST_READY)
    _ready = _Pool(size, is_forked=True) if sys.platform == "linux" and size > 1 else None
    try:
        yield
    finally:
        dismiss_ready_workers()


def dismiss_ready_workers() -> None:
    """End the workers that are kept ready, to free their memory."""
    if _ready:
        _ready.stop()


@dataclass(frozen=True)
class Workers:
    """How a study's long steps are run, and who is told of them.

    Attributes:
        jobs: The most worker processes. By default one per core.
        progress: Follows each step, and may cancel it.
    """

    jobs: int | None = None
    progress: Progress = SILENT

    def count(self, tasks: int, seconds: float = math.inf, room_for: int | None = None) -> int:
        """As many workers as `jobs` asks for, and no more than the tasks' `seconds` repay."""
        cores: int = cpu_count()
        most = self.jobs or min(cores, room_for or cores)
        ready = min(_ready.size if _ready else 0, seconds / _SECONDS_PER_READY_WORKER)
        return math.ceil(min(most, tasks, max(ready, seconds / _SECONDS_PER_NEW_WORKER, 1)))

    def run(
        self,
        step: str,
        function: Callable[..., Any],
        tasks: Iterable[tuple[Tag, tuple[Any, ...]]],
        total: int,
        *,
        seconds: float = math.inf,
        room_for: int | None = None,
    ) -> Iterator[tuple[Tag, Any]]:
        """Each task's tag and result, as it finishes. Tasks are drawn only as workers need them.

        Args:
            step: What the user is told is being done.
            function: Is called with each task's arguments.
            tasks: A tag and the arguments, for each.
            total: How many tasks there are.
            seconds: About how long they would take one worker.
            room_for: No more processes than this may get a task, as a device's memory needs.
        """
        size = self.count(total, seconds, room_for)
        finished = (
            self._in_pool(function, iter(tasks), size, is_limit=room_for is not None)
            if size > 1
            else _in_this_process(function, tasks)
        )
        return tracked(finished, total, step, self.progress)

    def _in_pool(
        self,
        function: Callable[..., Any],
        waiting: Iterator[tuple[Tag, tuple[Any, ...]]],
        size: int,
        is_limit: bool,
    ) -> Iterator[tuple[Tag, Any]]:
        has_ready = _ready and (size == _ready.size or (size < _ready.size and not is_limit))
        pool = _ready if _ready and has_ready else _Pool(size)
        running: dict[futures.Future[Any], Tag] = {}
        try:
            while True:
                stop_if_cancelled(self.progress)
                for tag, arguments in islice(waiting, 2 * size - len(running)):
                    running[pool.executor.submit(function, *arguments)] = tag
                if not running:
                    return
                for future in futures.wait(running, _POLL_S, futures.FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()
        except futures.BrokenExecutor:
            raise ServiceError.of(
                "worker_killed",
                "A worker was killed, most likely for lack of memory.",
                "Run again with a lower {--jobs}: finished work is kept.",
            ) from None
        finally:
            if running or pool is not _ready:  # work that is left is killed
                pool.stop()


EVERY_CORE = Workers()


def _in_this_process(
    function: Callable[..., Any], tasks: Iterable[tuple[Tag, tuple[Any, ...]]]
) -> Iterator[tuple[Tag, Any]]:
    for tag, arguments in tasks:
        with threadpool_limits(1):  # as in a worker, so that sums round the same way
            outcome = function(*arguments)
        yield tag, outcome


def _begin(parent: int) -> None:
    """In a worker: use one thread, leave Ctrl-C to the parent, and stop when that is gone."""

    def stop_when_orphaned() -> None:
        while os.getppid() == parent:
            time.sleep(_POLL_S)
        os._exit(1)

    os.environ.update(_ONE_THREAD)  # for libraries that are yet to be loaded
    threadpool_limits(1)
    # loky takes a large city for a leak, and would fork a new worker from a process that has run.
    loky.process_executor._MAX_MEMORY_LEAK_SIZE = math.inf
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # elsewhere a launcher may stand between the two
        threading.Thread(target=stop_when_orphaned, daemon=True).start()
