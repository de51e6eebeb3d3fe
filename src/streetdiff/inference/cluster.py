"""Run jobs on a Dask cluster. Every machine needs the same streetdiff, and no shared disk.

Your machine reads the sources and keeps the cache. Each city's features are sent once, and the run
survives a lost worker. A run waits for its first worker without limit. It stops once every worker
has been gone for two minutes, and keeps the finished work.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

from threadpoolctl import threadpool_limits

from streetdiff.arrays import Array
from streetdiff.cache import source_version
from streetdiff.errors import InputError, ServiceError, require_extra
from streetdiff.inference.jobs import Job, run_jobs
from streetdiff.models.features import Features
from streetdiff.notes import Note, warn
from streetdiff.progress import Progress, stop_if_cancelled
from streetdiff.workers import Tag

_CONNECT_S = 15
_IN_FLIGHT = 2000
_POLL_S = 1.0
_WITHOUT_WORKERS_S = 120  # time enough for Dask to restart one


class _Parcel:
    """Keeps Dask from searching a large argument for tasks, or converting it."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _receive(parcel: _Parcel) -> _Parcel:
    return parcel


def _begin(version: str) -> None:
    if version != source_version():
        raise ServiceError("A worker has another version of streetdiff. Install the same on all.")
    threadpool_limits(1)


def _call(version: str, task: _Parcel) -> Any:
    _begin(version)
    function, arguments = task.content
    return function(*arguments)


def _run(version: str, jobs: _Parcel, features: dict[str, _Parcel]) -> list[dict[str, Array]]:
    _begin(version)
    return run_jobs(jobs.content, {key: parcel.content for key, parcel in features.items()})


def _not_installed(where: str, error: ModuleNotFoundError) -> InputError:
    return InputError(
        f"{where} of the cluster lacks a package ({error}). Install the same streetdiff, "
        "with the same extras, for the scheduler and every worker, and restart them."
    )


def _check_installed(client: Any) -> None:
    """The scheduler unpacks the tasks that it hands on, so it imports streetdiff as well."""
    for where, run in (("The scheduler", client.run_on_scheduler), ("A worker", client.run)):
        try:
            run(source_version)
        except ModuleNotFoundError as error:
            raise _not_installed(where, error) from None


class _Finished:
    """Futures as they finish. Dask's own `as_completed` waits for ever once no worker is left."""

    def __init__(self, client: Any, progress: Progress) -> None:
        self._client, self._progress = client, progress
        self._futures: SimpleQueue[Any] = SimpleQueue()
        # The first workers may wait in a batch queue for hours, so that wait has no limit.
        self._had_workers = bool(client.nthreads())
        if not self._had_workers:
            warn(Note("no_workers_yet", "The cluster has no workers yet. Waiting for them."))

    def add(self, future: Any) -> None:
        future.add_done_callback(self._futures.put)

    def next(self) -> Any:
        last_seen = time.monotonic()
        while True:
            stop_if_cancelled(self._progress)
            with suppress(Empty):
                future = self._futures.get(timeout=_POLL_S)
                self._had_workers = True
                return future
            if self._client.nthreads():
                self._had_workers, last_seen = True, time.monotonic()
            elif self._had_workers and time.monotonic() - last_seen > _WITHOUT_WORKERS_S:
                raise ServiceError(
                    f"Every worker of the cluster has been gone for {_WITHOUT_WORKERS_S} s. "
                    "Start workers and run again: finished work is kept."
                )


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """A client of a cluster that has streetdiff. Its failures become errors with a remedy."""
    require_extra("cluster", "distributed")
    import distributed

    try:
        client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError.of(
            "no_scheduler",
            "No Dask scheduler answers at {address} ({error}).",
            "Check {--scheduler}.",
            address=address,
            error=error,
        ) from None
    with client:
        _check_installed(client)
        try:
            yield client
        except ModuleNotFoundError as error:  # on a worker that came later, or for a model
            raise _not_installed("A worker", error) from None
        except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise ServiceError(
                f"The cluster failed ({error}). Run again when it is back: finished work is kept."
            ) from None


def run_tasks_on_cluster(
    address: str,
    function: Callable[..., Any],
    tasks: Iterable[tuple[Tag, tuple[Any, ...]]],
    progress: Progress,
) -> Iterator[tuple[Tag, Any]]:
    """As `Workers.run`: each tag and result as it finishes, with tasks drawn as they are needed."""
    with _connected(address) as client:
        finished, waiting = _Finished(client, progress), iter(tasks)
        running: dict[str, Tag] = {}
        while True:
            room = 2 * max(sum(client.nthreads().values()), 1) - len(running)
            for tag, arguments in islice(waiting, max(room, 0)):
                task = _Parcel((function, arguments))
                future = client.submit(_call, source_version(), task, pure=False)
                running[future.key] = tag
                finished.add(future)
            if not running:
                return
            future = finished.next()
            yield running.pop(future.key), future.result()


def run_on_cluster(
    address: str,
    chunks: Sequence[Sequence[Job]],
    features_of: Callable[[str], Features],
    progress: Progress,
) -> Iterator[tuple[int, list[dict[str, Array]]]]:
    """Each chunk's number and outputs, as it finishes."""
    with _connected(address) as client:
        # A task, not `scatter`: the scheduler keeps it, and restores it when a worker dies.
        sent: dict[str, Any] = {}
        numbers: dict[str, int] = {}
        finished = _Finished(client, progress)
        waiting = enumerate(chunks)

        def submit(count: int) -> None:
            for number, jobs in islice(waiting, count):
                keys = {key for job in jobs for key in job.members}
                for key in keys - sent.keys():
                    sent[key] = client.submit(_receive, _Parcel(features_of(key)), pure=False)
                needed = {key: sent[key] for key in keys}
                future = client.submit(_run, source_version(), _Parcel(jobs), needed, pure=False)
                numbers[future.key] = number
                finished.add(future)

        submit(_IN_FLIGHT)
        while numbers:
            future = finished.next()
            yield numbers.pop(future.key), future.result()
            submit(1)
