"""The pool of worker processes."""

import os
import subprocess
import sys
import time

import pytest

from streetdiff import workers
from streetdiff.errors import ServiceError

UNGUARDED_SCRIPT = """
import os
import psutil
from streetdiff.workers import Workers

class Doubler:
    def __call__(self, number):
        return 2 * number, os.getpid()

outcomes = dict(Workers(2).run("", Doubler(), ((n, (n,)) for n in range(6)), 6))
assert [outcomes[n][0] for n in range(6)] == [0, 2, 4, 6, 8, 10]
assert not any(psutil.pid_exists(pid) for _, pid in outcomes.values())
print("done")
"""


@pytest.mark.parametrize(
    ("jobs", "tasks", "room_for", "expected"),
    [
        (None, 30, None, 16),
        (None, 5, None, 5),
        (None, 30, 3, 3),
        (None, 30, 64, 16),
        (20, 30, 3, 20),
    ],
)
def test_workers_on_sixteen_cores(monkeypatch, jobs, tasks, room_for, expected):
    monkeypatch.setattr(workers, "cpu_count", lambda: 16)
    assert workers.Workers(jobs).count(tasks, room_for=room_for) == expected


def test_an_unguarded_script_with_its_own_class_runs_once_and_exits_without_pgrep(tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    run = subprocess.run(
        [sys.executable, tmp_path / "script.py"],
        env=os.environ | {"PATH": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, "done\n", "")


def test_a_killed_worker_is_explained():
    with pytest.raises(ServiceError, match="lower `jobs`"):
        list(workers.Workers(2).run("", os._exit, [(0, (1,)), (1, (1,))], 2))


FORKING_SCRIPT = """
import multiprocessing
import os
import psutil
from streetdiff import workers
from streetdiff.errors import ServiceError

def pids(count, **options):
    done = workers.Workers(count).run("", os.getpid, [(0, ())] * 8, 8, **options)
    return {pid for _, pid in done}

with workers.ready_workers(3):
    forked = {child.pid for child in multiprocessing.active_children()}
    assert len(forked) == 3 == workers.Workers(3).count(8, seconds=0.5)
    assert pids(3) | pids(2) <= forked
    assert not pids(2, room_for=2) & forked
    try:
        list(workers.Workers(2).run("", os._exit, [(0, (1,)), (1, (1,))], 2))
    except ServiceError:
        assert not any(map(psutil.pid_exists, forked))
        print("explained")
    assert workers.Workers(3).count(8, seconds=0.5) == 1
"""


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux only")
def test_forked_workers_serve_every_step_and_die_together():
    run = subprocess.run(
        [sys.executable, "-c", FORKING_SCRIPT], capture_output=True, text=True, timeout=120
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, "explained\n", "")


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux only")
def test_forking_beside_the_libraries_idle_threads_gives_no_warning():
    script = """
import os, warnings
import pyarrow
from streetdiff import workers

def fork_as_from_python_3_12(fork=os.fork):
    warnings.warn("This process (pid=1) is multi-threaded, use of fork()", DeprecationWarning)
    return fork()

os.fork = fork_as_from_python_3_12
with workers.ready_workers(2):
    pass
"""
    run = subprocess.run(
        [sys.executable, "-W", "default", "-c", script], capture_output=True, text=True, timeout=120
    )
    assert (run.returncode, run.stderr) == (0, "")


def test_a_worker_that_grows_with_its_work_is_not_replaced():
    def grow():
        sys.kept = getattr(sys, "kept", b"") + b"x" * 120_000_000
        time.sleep(0.4)  # loky looks at a worker's memory once a second
        return os.getpid()

    outcomes = workers.Workers(2).run("", grow, ((n, ()) for n in range(10)), 10)
    assert len({pid for _, pid in outcomes}) == 2
