"""Clusters on loopback that cannot do the work."""

import json
import subprocess
import sys
import time

import distributed
import pytest

import streetdiff as sd
from streetdiff.inference import cluster

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")

SCHEDULER_WITHOUT_STREETDIFF = """
import sys
sys.modules["streetdiff"] = None
from distributed.cli.dask_scheduler import main
main(["--host=127.0.0.1", "--port=0", "--dashboard-address=127.0.0.1:0", "--no-dashboard",
      "--scheduler-file=scheduler.json"])
"""


def test_a_scheduler_without_streetdiff_is_named(tmp_path):
    command = [sys.executable, "-c", SCHEDULER_WITHOUT_STREETDIFF]
    contact = tmp_path / "scheduler.json"
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as scheduler:
        try:
            while not (contact.exists() and contact.stat().st_size):
                assert scheduler.poll() is None
                time.sleep(0.05)
            address = json.loads(contact.read_text())["address"]
            with pytest.raises(sd.InputError, match=r"The scheduler .*Install the same streetdiff"):
                list(cluster.run_on_cluster(address, [[]], None, sd.Progress()))
        finally:
            scheduler.kill()


def test_a_run_ends_when_every_worker_is_gone(monkeypatch):
    monkeypatch.setattr(cluster, "_WITHOUT_WORKERS_S", 0.2)
    monkeypatch.setattr(cluster, "_POLL_S", 0.05)
    monkeypatch.setattr(cluster, "_IN_FLIGHT", 1)
    monkeypatch.setattr(cluster, "threadpool_limits", lambda _: None)  # the worker is in-process
    with distributed.LocalCluster(
        n_workers=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as local:
        finished = cluster.run_on_cluster(local.scheduler_address, [[], []], None, sd.Progress())
        assert next(finished) == (0, [])
        local.sync(local.workers[0].close)
        with pytest.raises(sd.ServiceError, match="Every worker"):
            next(finished)
