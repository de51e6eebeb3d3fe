"""Run jobs on a Dask cluster. Workers need the same streetdiff, and no shared disk."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from threadpoolctl import threadpool_limits

from streetdiff.arrays import Array
from streetdiff.cache import source_version
from streetdiff.errors import InputError, ServiceError, require_extra
from streetdiff.models.interface import Features
from streetdiff.progress import log
from streetdiff.study.fitting import Job, run_jobs

_CONNECT_S = 15
_IN_FLIGHT = 2000


class _Parcel:
    """Keeps Dask from searching a large argument for tasks, or converting it."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _receive(parcel: _Parcel) -> _Parcel:
    return parcel


def _run(version: str, jobs: _Parcel, features: dict[str, _Parcel]) -> list[dict[str, Array]]:
    if version != source_version():
        raise ServiceError("A worker has another version of streetdiff. Install the same on all.")
    threadpool_limits(1)
    return run_jobs(jobs.content, {key: parcel.content for key, parcel in features.items()})


def run_on_cluster(
    address: str, chunks: Sequence[Sequence[Job]], features_of: Callable[[str], Features]
) -> Iterator[tuple[int, list[dict[str, Array]]]]:
    """Each chunk's number and outputs, as it finishes."""
    require_extra("cluster", "distributed")
    import distributed

    try:
        client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Check --scheduler."
        ) from None
    with client:
        if not client.nthreads():
            log.warning("The cluster has no workers yet. Waiting for them.")
        # A task, not `scatter`: the scheduler keeps it, and restores it when a worker dies.
        sent: dict[str, Any] = {}
        numbers: dict[str, int] = {}
        finished = distributed.as_completed(loop=client.loop)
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
        try:
            for future in finished:
                yield numbers.pop(future.key), future.result()
                submit(1)
        except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise ServiceError(
                f"The cluster failed ({error}). Run again when it is back: finished work is kept."
            ) from None
