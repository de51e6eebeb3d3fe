"""The report: its size, how soon it shows, how it pans and zooms, and what writing it costs."""

import os
import resource
import shutil
import subprocess
import sys

import numpy as np
from common import (
    SAMPLE_CITIES,
    SHARED,
    cold_cache,
    measured,
    released,
    run_chosen,
    write_cities,
)
from playwright.sync_api import sync_playwright

import streetdiff as sd

_WRITE = """
import sys, time, streetdiff as sd
result = sd.compare(sys.argv[2:], jobs=1)
start = time.process_time()
result.save(sys.argv[1] + "/without", report=False)
middle = time.process_time()
result.save(sys.argv[1] + "/with")
print(time.process_time() - 2 * middle + start)
"""
# A key is pressed, the map is painted, and reading a pixel makes the browser finish the painting.
_STEP = """async (map, [key, shiftKey]) => {
    map.dispatchEvent(new KeyboardEvent("keydown", { key, shiftKey }));
    map.querySelector("canvas").getContext("2d").getImageData(0, 0, 1, 1);
}"""
_MOVES = [("ArrowLeft", True), ("ArrowRight", True)]
_STEPS = [*_MOVES, *([("+", False), *_MOVES] * 6), *([("-", False)] * 6)]


def reading(path):
    """Prints the page's size, and the CPU time of the browser's main thread at each task."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy_s():
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

        page.goto(path.as_uri())
        page.wait_for_selector("body[data-state=ready]")
        ready_s, steps_ms = busy_s(), []
        painted_ms = page.evaluate(
            "performance.getEntriesByName('first-contentful-paint')[0].startTime"
        )
        shown = page.locator(".map").first
        shown.scroll_into_view_if_needed()
        for step in _STEPS:
            start = busy_s()
            shown.evaluate(_STEP, step)
            steps_ms.append(1000 * (busy_s() - start))
    print(
        f"{path.stat().st_size / 1e6:.1f} MB; the answer shows after {painted_ms / 1000:.1f} s; "
        f"the maps take {ready_s:.1f} s of CPU; a step takes {np.median(steps_ms):.0f} ms, and "
        f"{max(steps_ms):.0f} ms at most"
    )


def demo():
    """The CPU time that the report adds to a save, on one core, beside release 0.1.0."""
    with cold_cache() as folder:
        seconds = {"0.1.0": [], "now": []}
        for turn in range(2):
            for name, env in (("0.1.0", released()), ("now", {})):
                command = [sys.executable, "-c", _WRITE, folder / f"{name}-{turn}", *SAMPLE_CITIES]
                env = os.environ | env | {"OMP_NUM_THREADS": "1"}
                seconds[name].append(float(subprocess.check_output(command, env=env)))
        before, now = map(min, seconds.values())
        print(f"writing: {now:.1f} s against {before:.1f} s, or {now / before:.2f}")
        reading(folder / "now-0/with/report.html")


def large():
    """New York's 700 tiles, in the first map."""
    with cold_cache() as folder:
        result = sd.compare([SHARED / "data/cities/new-york.parquet", "sample:liege"], jobs=1)
        print(result.cities["tiles"][0], "tiles")
        reading(result.save(folder / "out") / "report.html")


def _redrawn(result, folder):
    result.save(folder / "out", report=False)
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    _, peak_mb = measured(sys.executable, "-m", "streetdiff", "report", folder / "out", "--quiet")
    seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
    print(f"`report` on {len(result.rates):,} pairs: {seconds:.0f} s of CPU, {peak_mb:.0f} MB")
    reading(folder / "out/report.html")


def thirty():
    with cold_cache() as folder:
        _redrawn(sd.compare(write_cities(folder, 30), grids=1), folder)


def three_hundred():
    with cold_cache() as folder:
        _redrawn(sd.compare(write_cities(folder, 300, tiles=25), grids=1, all_tiles=True), folder)


if __name__ == "__main__":
    run_chosen(demo, large, thirty, three_hundred)
