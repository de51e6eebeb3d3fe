"""Workers are forked only in a process that is the command's own, and only if it can use them."""

import sys

import pytest
from made_up import three_towns

import streetdiff as sd
from streetdiff import workers
from streetdiff.cli.main import run


@pytest.mark.parametrize(
    ("arguments", "may_fork", "jobs"),
    [
        ("report saved", True, [None]),
        ("report saved", False, []),
        ("compare --cities saved --no-report --jobs 3", True, [3]),
        ("contrast saved --pair Fine Twin --pair Fine Coarse", True, []),
    ],
)
def test_workers_are_forked_early(monkeypatch, tmp_path, arguments, may_fork, jobs):
    monkeypatch.chdir(tmp_path)
    sd.compare(three_towns()).save("saved", report=False)
    asked = []
    monkeypatch.setattr(
        "streetdiff.cli.running.ready_workers",
        lambda count: asked.append(count) or workers.ready_workers(1),
    )
    monkeypatch.setattr("streetdiff.report.writing.write_report", lambda *_, **__: None)
    monkeypatch.setattr("gc.freeze", lambda: None)
    monkeypatch.setattr(sys, "argv", ["streetdiff", *arguments.split()])
    with pytest.raises(SystemExit) as stop:
        run(may_fork)
    assert (stop.value.code, asked) == (0, jobs)
