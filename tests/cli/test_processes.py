"""Real processes: interrupted, killed, side by side, and under caps on disk, memory and time."""

import gzip
import os
import signal
import subprocess
import sys
import time
import zipfile

import numpy as np
import psutil
import pytest
import shapely
from made_up import grid_city, grid_lines, placed

import streetdiff as sd

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and limits")


@pytest.fixture
def cities(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(4):
        grid_city(10 * number, spacing=200, seed=number).to_parquet(f"{number}.parquet")
    return [f"{number}.parquet" for number in range(4)]


def start(*arguments, limit=""):
    command = [
        "sh",
        "-c",
        f'{limit}\nexec "$@"',
        "sh",
        sys.executable,
        "-m",
        "streetdiff",
        *arguments,
    ]
    return psutil.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell's & ignores it
    )


def test_stopped_runs_leave_no_worker_and_two_resume_side_by_side(cities, tmp_path, monkeypatch):
    expected = sd.compare(cities, model="sp").rates
    monkeypatch.setenv("STREETDIFF_CACHE", str(tmp_path / "cache"))
    arguments = ["compare", *cities, "--model", "sp", "--no-report", "-o"]
    for stop, stage in ((signal.SIGKILL, "cities"), (signal.SIGINT, "fits")):
        run = start(*arguments, "out", "--jobs", "2")
        while not list(tmp_path.glob(f"cache/{stage}/*/*.npz")):
            assert run.poll() is None
            time.sleep(0.005)
        workers = run.children(recursive=True)
        os.killpg(run.pid, stop) if stop == signal.SIGINT else run.kill()
        assert (
            "Traceback" not in run.communicate(timeout=60)[1]
        )  # workers hold the pipe while they live
        assert len(workers) >= 2 and run.returncode in (130, -9)
        assert not (tmp_path / "out").exists()
    for run, folder in [(start(*arguments, folder), folder) for folder in ("out", "other")]:
        run.communicate()
        assert sd.open_result(folder).rates.equals(expected)


def test_a_full_disk_is_named_and_spares_the_earlier_result(cities):
    earlier = sd.compare(cities[:2]).save("out", report=False) / "run.json"
    before = earlier.read_bytes()
    run = start("compare", *cities, "-o", "out", limit="ulimit -f 40")
    assert "The disk is full" in run.communicate()[1] and run.returncode == 1
    assert earlier.read_bytes() == before and sd.open_result("out").labels == ["0", "1"]


def test_input_past_each_limit_is_refused_under_caps(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile("bomb.zip", "w") as archive:
        archive.writestr("a.shp", "x")
        archive.filelist[0].file_size = 3 * 10**9
    (tmp_path / "bomb.osm.gz").write_bytes(gzip.compress(b" " * 10**7) * 1000)
    with (tmp_path / "huge.geojson").open("wb") as sparse:
        sparse.truncate(3 * 10**9)
    placed([[(0, 0), (2e6, 0)]]).to_parquet("wide.parquet")
    placed([shapely.box(0, 0, 3e5, 3e5)]).to_parquet("country.parquet")
    lines = grid_lines(km=17, spacing=160)
    placed(lines, tile=np.arange(len(lines))).to_parquet("many.parquet")
    script = """
import streetdiff as sd
for cities, options in [
    ("bomb.zip", {}), ("bomb.osm.gz", {}), ("huge.geojson", {}), ("wide.parquet", {}),
    (["0,0"] * 1001, {}), ("0,0", {"size": 500}),
    ("0,0", {"size": 150}), ("46.3,11.9", {"boundary": "country.parquet"}),
    ("many.parquet", {"tile_column": "tile"}),
]:
    try:
        sd.describe(cities, **options)
    except sd.InputError as error:
        print("limit" in str(error) or "between" in str(error))
"""
    capped = [
        "sh",
        "-c",
        'ulimit -t 60; ulimit -d 2000000; exec "$@"',
        "sh",
        sys.executable,
        "-c",
        script,
    ]
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    assert subprocess.check_output(capped, text=True, env=one_thread).split() == ["True"] * 9
