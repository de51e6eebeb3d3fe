"""Following a study, and stopping it."""

import threading
import time

import psutil
import pytest
from made_up import grid_city

import streetdiff as sd
from streetdiff.workers import Workers


class Followed(sd.Progress):
    def __init__(self, stop_at=None):
        self.shown, self.stop_at = [], stop_at

    def show(self, step, done, total):
        self.shown.append((step, done, total))
        if (step, done) == self.stop_at:
            self.cancel()


def cities_in(folder):
    for number in (1, 2):
        grid_city(10 * number, km=5, spacing=150 + 20 * number).to_parquet(
            folder / f"{number}.parquet"
        )
    return sorted(folder.glob("*.parquet"))


def test_each_step_counts_from_none_of_its_parts_to_all(cold_cache, tmp_path):
    progress = Followed()
    sd.compare(cities_in(tmp_path), progress=progress)
    steps = {step: total for step, _, total in progress.shown}
    assert list(steps) == ["Preparing cities", "Describing streets", "Training"]
    assert progress.shown == [
        (step, done, total) for step, total in steps.items() for done in range(total + 1)
    ]


def test_a_cancelled_study_goes_no_further_and_keeps_its_finished_work(cold_cache, tmp_path):
    cities, stopped, again = cities_in(tmp_path), Followed(("Preparing cities", 1)), Followed()
    with pytest.raises(sd.Cancelled):
        sd.compare(cities, progress=stopped)
    assert stopped.shown[-1] == ("Preparing cities", 1, 2)
    sd.compare(cities, progress=again)
    assert again.shown[0] == ("Preparing cities", 0, 1)


def test_another_thread_can_cancel_and_busy_workers_end():
    progress, before = sd.Progress(), set(psutil.Process().children())
    threading.Timer(0.5, progress.cancel).start()
    with pytest.raises(sd.Cancelled):
        list(Workers(2, progress).run("Sleeping", time.sleep, [(0, (3600,))] * 2, 2))
    left = set(psutil.Process().children()) - before
    assert not [one for one in left if "resource_tracker" not in " ".join(one.cmdline())]
