"""A real scheduler and two worker processes on loopback."""

import os
import subprocess
import sys

import distributed
import pytest
from made_up import three_towns

import streetdiff as sd

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")


class Killer(sd.Progress):
    """Ends a worker as soon as the first fits are done."""

    def __init__(self, worker):
        self.worker, self.steps_after = worker, 0

    def show(self, step, done, total):
        if step == "Training" and done:
            self.steps_after += self.worker.poll() is not None
            self.worker.kill()
            self.worker.wait()


def test_a_cluster_that_loses_a_worker_gives_the_same_rates(tmp_path, monkeypatch):
    expected = sd.compare(three_towns(), model=["morphology", "sp"]).rates
    monkeypatch.setenv("STREETDIFF_CACHE", str(tmp_path / "client"))
    monkeypatch.setattr(
        "streetdiff.inference.running._chunks", lambda seconds: [[n] for n in seconds]
    )
    cluster = distributed.LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )
    command = [
        sys.executable,
        "-m",
        "distributed.cli.dask_worker",
        cluster.scheduler_address,
        "--no-nanny",
        "--no-dashboard",
        "--nthreads=1",
        "--host=127.0.0.1",
    ]
    elsewhere = os.environ | {"STREETDIFF_CACHE": str(tmp_path / "worker")}
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        workers = [
            subprocess.Popen(command, env=elsewhere, cwd=tmp_path, stderr=subprocess.DEVNULL)
            for _ in range(2)
        ]
        try:
            client.wait_for_workers(2, timeout=60)
            killer = Killer(workers[0])
            result = sd.compare(
                three_towns(),
                model=["morphology", "sp"],
                scheduler=cluster.scheduler_address,
                progress=killer,
            )
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert result.rates.equals(expected) and killer.steps_after > 5
    assert not (tmp_path / "worker").exists()
