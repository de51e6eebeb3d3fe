"""Every command that works on a result does so with the garbage collector on, and on all cores."""

import gc
import os

import pytest
from made_up import three_towns

import streetdiff as sd
from streetdiff import workers
from streetdiff.cli import process
from streetdiff.results import storage


@pytest.mark.parametrize(
    ("arguments", "jobs"),
    [("report saved", [None]), ("contrast saved --pair Fine Twin --pair Fine Coarse", [1])],
)
def test_report_and_contrast_are_ready_to_work(cli, monkeypatch, arguments, jobs):
    sd.compare(three_towns()).save("saved", report=False)
    asked, collecting, read = [], [], storage.read
    ready_workers = workers.ready_workers
    monkeypatch.setattr(workers, "ready_workers", lambda n: asked.append(n) or ready_workers(1))
    monkeypatch.setattr(
        storage, "read", lambda path: collecting.append(gc.isenabled()) or read(path)
    )
    monkeypatch.setattr("streetdiff.report.writing.write_report", lambda *_, **__: None)
    monkeypatch.setattr(process, "_is_own", False)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    process.take_over()
    try:
        assert cli(*arguments.split()).code == 0
    finally:
        gc.enable()
    assert (asked, collecting) == (jobs, [True])
