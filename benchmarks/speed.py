"""Whole commands, side by side with release 0.1.0. Run it on an otherwise idle machine."""

import json
import math
from functools import partial

import numpy as np
from common import STREETDIFF, cold_cache, measured, released, run_chosen, write_cities


def both():
    return {"0.1.0": partial(measured, env=released()), "now": measured}


def demo():
    """The median of five runs, taken in turns."""
    found = {name: [] for name in both()}
    for _ in range(5):
        for name, run in both().items():
            with cold_cache() as folder:
                command = (*STREETDIFF, "demo", "--quiet", "-o", folder / "out")
                found[name].append([*run(*command), run(*command, "--no-report")[0]])
    medians = {name: np.median(runs, axis=0) for name, runs in found.items()}
    for name, (cold_s, peak_mb, again_s) in medians.items():
        print(f"{name}: {cold_s:.1f} s, {peak_mb:.0f} MB; again with --no-report {again_s:.2f} s")
    print(f"{medians['now'][0] / medians['0.1.0'][0]:.2f} of the time")


def saved(run, files, folder):
    """Cut the files into a result that holds their cities. Gives the seconds and the peak MB."""
    return run(*STREETDIFF, "describe", *files, "--quiet", "--no-report", "-o", folder)


def compare(run, cities, *options):
    """Seconds, peak MB and the seconds of each step, for saved cities and a cold cache."""
    with cold_cache() as folder:
        out = folder / "out"
        found = run(*STREETDIFF, "compare", "--cities", cities, "--quiet", "-o", out, *options)
        return *found, json.loads((out / "run.json").read_text())["timings"]


def pair():
    """The cost of a pair among 30 cities on one core, with its share of describing them."""
    with cold_cache() as folder:
        files, runs, costs = write_cities(folder, 30), both(), []
        for name, run in runs.items():
            saved(run, files, folder / name)
        for name, options in (("0.1.0", ()), ("now", ()), ("now", ("--grids", 1))):
            timings = compare(runs[name], folder / name, "--jobs", 1, "--no-report", *options)[2]
            costs.append((timings["train"] + timings.get("describe", 0)) / 435)
            print(name, *options, f"{1000 * costs[-1]:.1f} ms, {costs[-1] / costs[0]:.2f} times")


def many(name, files, *options):
    """Seconds of cutting, of training, and of all the rest of comparing, with the report."""
    with cold_cache() as folder:
        cutting_s, cutting_mb = saved(both()[name], files, folder / "cities")
        seconds, peak_mb, timings = compare(both()[name], folder / "cities", *options)
    print(
        f"{name}, {len(files)} cities: cutting {cutting_s:.0f} s and {cutting_mb:.0f} MB; "
        f"comparing {seconds:.0f} s and {peak_mb:.0f} MB, {timings}",
        flush=True,
    )
    return np.array([cutting_s, timings["train"], seconds - timings["train"]])


def cities300():
    """0.1.0 gets every third city. Its training is scaled by pairs, and the rest by cities."""
    with cold_cache() as folder:
        files = write_cities(folder, 300)
        now = many("now", files, "--grids", 1)
        before = many("0.1.0", files[::3]) * [3, math.comb(300, 2) / math.comb(100, 2), 3]
    print(
        f"0.1.0, scaled: {before[1:].sum():.0f} s; {now[1:].sum() / before[1:].sum():.2f} of the "
        f"time, and {now.sum() / before.sum():.2f} with the cutting"
    )


def distances():
    """A thousand towns, first from their files and then from the cache."""
    with cold_cache() as folder:
        files = write_cities(folder, 1000, tiles=64)
        command = (*STREETDIFF, "compare", *files, "--distance-only", "--quiet", "-o", folder / "o")
        for name, options in (("cold", ["--no-report"]), ("cached", ["--no-report"]), ("page", [])):
            print("{}: {:.0f} s, {:.0f} MB".format(name, *measured(*command, *options)), flush=True)


if __name__ == "__main__":
    run_chosen(demo, pair, cities300, distances)
