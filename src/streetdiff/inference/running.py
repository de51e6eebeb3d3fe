"""Get the output of every job: from the cache, this machine's cores, or a cluster."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache as remembered
from functools import partial
from importlib.metadata import version

from streetdiff import cache
from streetdiff.arrays import Array, digest
from streetdiff.inference.cluster import run_on_cluster
from streetdiff.inference.jobs import Job, run_jobs
from streetdiff.models.features import Features
from streetdiff.models.interface import traits_of
from streetdiff.progress import tracked
from streetdiff.workers import Workers

_LEAST_CHUNKS = 16  # so that a small study is shared evenly


def outputs_of(
    jobs: Sequence[Job],
    inputs: Mapping[str, Callable[[], Features]],
    workers: Workers,
    scheduler: str | None,
) -> Iterator[tuple[int, dict[str, Array]]]:
    """Each job's number and output. `inputs` says how to make the features under each key."""
    run = partial(_run_missing, jobs, inputs, workers, scheduler)
    return cache.fetch_or_compute_all("fits", list(map(_key, jobs)), run)


def _run_missing(
    jobs: Sequence[Job],
    inputs: Mapping[str, Callable[[], Features]],
    workers: Workers,
    scheduler: str | None,
    missing: list[int],
) -> Iterator[tuple[int, dict[str, Array]]]:
    features_of = remembered(lambda key: inputs[key]())
    seconds = {number: _seconds(jobs[number]) for number in missing}
    numbers = _chunks(seconds)
    chunks = [[jobs[number] for number in chunk] for chunk in numbers]
    if scheduler:
        on_cluster = run_on_cluster(scheduler, chunks, features_of, workers.progress)
        finished = tracked(on_cluster, len(chunks), "Training", workers.progress)
    else:
        tasks = (
            (at, (chunk, {key: features_of(key) for job in chunk for key in job.members}))
            for at, chunk in enumerate(chunks)
        )
        room_for = None if workers.jobs else _gpu_workers(chunks)
        finished = workers.run(
            "Training",
            run_jobs,
            tasks,
            len(chunks),
            seconds=sum(seconds.values()),
            room_for=room_for,
        )
    for at, outputs in finished:
        yield from zip(numbers[at], outputs, strict=True)


@remembered
def _versions(libraries: tuple[str, ...]) -> list[str]:
    return [version(name) for name in libraries]


def _key(job: Job) -> str | None:
    """None for a user's model: we cannot tell when its code has changed."""
    traits = traits_of(job.model)
    if not traits.is_cached:
        return None
    libraries = _versions(traits.libraries)
    return cache.key_for(libraries, job.model, job.members, digest(*job.roles), job.seeds)


def _seconds(job: Job) -> float:
    return sum(roles.shape[1] for roles in job.roles) / traits_of(job.model).tiles_per_second


def _chunks(seconds: Mapping[int, float]) -> list[list[int]]:
    """Up to a second of work to a chunk, so that little is lost to a kill or to messages."""
    full = min(1.0, sum(seconds.values()) / _LEAST_CHUNKS)
    chunks: list[list[int]] = []
    load = full
    for number, of_job in seconds.items():
        if load >= full:
            chunks.append([])
            load = 0
        chunks[-1].append(number)
        load += of_job
    return chunks


def _gpu_workers(chunks: list[list[Job]]) -> int | None:
    """How many workers the GPU has room for, or None where no GPU is used."""
    devices = {traits_of(job.model).device for chunk in chunks for job in chunk} - {"cpu"}
    if not devices:
        return None
    from streetdiff.models.gnn.hardware import choose_device, fits_at_once

    return fits_at_once(choose_device(devices.pop()))
