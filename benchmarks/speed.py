"""Whole commands, side by side with release 0.1.0. Run it on an otherwise idle machine."""

import json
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


def compare(run, files, *options):
    """Seconds, peak MB and the seconds of each step, from a cold cache."""
    with cold_cache() as folder:
        out = folder / "out"
        seconds, peak_mb = run(*STREETDIFF, "compare", *files, "--quiet", "-o", out, *options)
        return seconds, peak_mb, json.loads((out / "run.json").read_text())["timings"]


def pair():
    """The cost of one more pair on one core, with its share of describing and of yardsticks."""
    with cold_cache() as folder:
        files, before, now = write_cities(folder, 30), *both().values()
        costs = {}
        for name, run, options in (
            ("0.1.0", before, ()),
            ("now", now, ()),
            ("--grids 1", now, ("--grids", 1)),
        ):
            timings = compare(run, files, "--jobs", 1, "--no-report", *options)[2]
            costs[name] = (timings["train"] + timings.get("describe", 0)) / 435
            print(f"{name}: {1000 * costs[name]:.1f} ms, {costs[name] / costs['0.1.0']:.2f} times")


def many(count):
    with cold_cache() as folder:
        files, before, now = write_cities(folder, count), *both().values()
        times = []
        for name, run, options in (("--grids 1", now, ("--grids", 1)), ("0.1.0", before, ())):
            seconds, peak_mb, timings = compare(run, files, *options)
            print(f"{name}: {seconds:.0f} s, {peak_mb:.0f} MB, {timings}", flush=True)
            times.append(seconds)
    print(f"{times[0] / times[1]:.2f} of the time")


def cities30():
    many(30)


def cities300():
    many(300)


def distances():
    """A thousand towns, first from their files and then from the cache."""
    with cold_cache() as folder:
        files = write_cities(folder, 1000, tiles=64)
        command = (*STREETDIFF, "compare", *files, "--distance-only", "--quiet", "-o", folder / "o")
        for name, options in (("cold", ["--no-report"]), ("cached", ["--no-report"]), ("page", [])):
            print("{}: {:.0f} s, {:.0f} MB".format(name, *measured(*command, *options)), flush=True)


if __name__ == "__main__":
    run_chosen(demo, pair, cities30, cities300, distances)
