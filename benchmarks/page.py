"""The report: its size, how soon it shows, how it pans and zooms, and what writing it costs."""

import resource
import shutil
import sys

import numpy as np
from common import (
    SAMPLE_CITIES,
    SHARED,
    cold_cache,
    measured,
    run_chosen,
    write_cities,
)
from playwright.sync_api import sync_playwright

import streetdiff as sd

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
    with cold_cache() as folder:
        reading(sd.compare(SAMPLE_CITIES).save(folder / "out") / "report.html")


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
