"""Whole studies, from small to very large. Run it on an otherwise idle machine."""

import json

import numpy as np
from common import PAPER20, STREETDIFF, cold_cache, measured, released, run_chosen, write_cities


def demo():
    """The median of five runs."""
    runs = []
    for _ in range(5):
        with cold_cache() as folder:
            command = (*STREETDIFF, "demo", "--quiet", "-o", folder / "out")
            runs.append([*measured(*command), measured(*command, "--no-report")[0]])
    cold_s, peak_mb, again_s = np.median(runs, axis=0)
    print(f"{cold_s:.1f} s, {peak_mb:.0f} MB; again with --no-report {again_s:.2f} s")


def compare(*options, env=None):
    """Seconds, peak MB and the seconds of each step, with a cold cache."""
    with cold_cache() as folder:
        out = folder / "out"
        found = measured(*STREETDIFF, "compare", "--quiet", "-o", out, *options, env=env)
        return *found, json.loads((out / "run.json").read_text())["timings"]


def paper20():
    """From files to the report, in turns with the last release, which also needs Typer."""
    runs, study = {"0.2.0": [], "now": []}, ("--cities", PAPER20, "--area", "square", "--size", 20)
    for _ in range(3):
        for name, env in zip(runs, (released(), None), strict=True):
            seconds, peak_mb, timings = compare(*study, env=env)
            runs[name].append([seconds, timings["prepare"], peak_mb])
    medians = {name: np.median(found, axis=0) for name, found in runs.items()}
    for name, figures in medians.items():
        print("{}: {:.1f} s, of which preparing {:.1f} s; {:.0f} MB".format(name, *figures))
    print("{:.2f} of the time, {:.2f} of preparing".format(*medians["now"] / medians["0.2.0"]))


def cities300():
    with cold_cache() as folder:
        print("{:.0f} s, {:.0f} MB, {}".format(*compare(*write_cities(folder, 300), "--grids", 1)))


def distances():
    """A thousand towns, first from their files and then from the cache."""
    with cold_cache() as folder:
        files = write_cities(folder, 1000, tiles=64)
        command = (*STREETDIFF, "compare", *files, "--distance-only", "--quiet", "-o", folder / "o")
        for name, options in (("cold", ["--no-report"]), ("cached", ["--no-report"]), ("page", [])):
            print("{}: {:.0f} s, {:.0f} MB".format(name, *measured(*command, *options)), flush=True)


if __name__ == "__main__":
    run_chosen(demo, paper20, cities300, distances)
