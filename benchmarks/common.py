"""What the benchmarks share: real cities, a cold cache, and timing."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from scipy.stats import spearmanr

import streetdiff as sd
from streetdiff.network.packed import PackedNetworks
from streetdiff.sources.samples import SAMPLES

sys.path.insert(0, str(Path(__file__).parents[1] / "scripts"))

SHARED = Path(os.environ.get("STREETDIFF_SHARED", Path(__file__).parents[2] / "shared"))
SAMPLE_CITIES = [f"sample:{label}" for label in SAMPLES]
WHOLE_CITIES = SAMPLE_CITIES + sorted((SHARED / "data/cities").glob("*.parquet"))
TILES30 = sorted((SHARED / "data/tiles30").glob("*.parquet"))
PRECUT = {"tile_column": "tile", "clean": "none"}
ATLAS_TABLE = SHARED / "data/atlas/SOURCES.csv"


@cache
def samples():
    return [sd.load(source) for source in SAMPLE_CITIES]


@cache
def held_out_cities():
    """The atlas's cities that set no constant and have tiles enough for a rate, by their paths."""
    from learn_scale import built_up, halves

    cities = {path: built_up(path) for path in halves(ATLAS_TABLE)[1]["path"]}
    return {path: city for path, city in cities.items() if len(city.tiles) >= 15}


def run_chosen(*benchmarks):
    """Run the functions named on the command line, or all of them."""
    by_name = {benchmark.__name__: benchmark for benchmark in benchmarks}
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(by_name))
    for name in parser.parse_args().names or by_name:
        print(f"\n{name}", flush=True)
        by_name[name]()
        sys.stdout.flush()


def timed(function, *arguments, **options):
    start = time.perf_counter()
    outcome = function(*arguments, **options)
    return time.perf_counter() - start, outcome


def measured(*command):
    """Seconds, and the peak MB of a process and all its children together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        except psutil.Error:
            continue
        time.sleep(0.05 if time.perf_counter() - start < 60 else 0.25)
    assert process.returncode == 0, command
    return time.perf_counter() - start, peak / 1e6


@contextmanager
def cold_cache():
    """A scratch folder, with an empty cache inside it."""
    before = os.environ.get("STREETDIFF_CACHE", "")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["STREETDIFF_CACHE"] = f"{folder}/cache"
        yield Path(folder)
        os.environ["STREETDIFF_CACHE"] = before


def agreement_with_paper(matrix):
    """Spearman's correlation with the published rates, and the number of shared pairs."""
    published = pd.read_csv(SHARED / "reference/published-rates.csv", index_col="city")
    slugs = published.index.str.lower().str.replace(" ", "-")
    published = published.set_axis(slugs).set_axis(slugs, axis=1)
    both = published.index.intersection(matrix.index)
    upper = np.triu_indices(len(both), 1)
    ours, theirs = (table.loc[both, both].to_numpy()[upper] for table in (matrix, published))
    return spearmanr(ours, theirs).statistic, len(ours)


def windows(count, tiles=345):
    """Cities of the paper's size for timing: real tiles round random centres, moved apart."""
    cities = [city for city in map(sd.load, WHOLE_CITIES) if len(city.tiles) >= tiles]
    networks = [(city.network, city.networks.cleaned()) for city in cities]
    rng = np.random.default_rng(0)
    for number in range(count):
        city, of_city = (items[number % len(cities)] for items in (cities, networks))
        distance = np.linalg.norm(city.centres - rng.choice(city.centres), axis=1)
        window = city.take(np.sort(np.argsort(distance)[:tiles]))
        east = round(340 * number / max(count, 310) - 170 - city.facts.lon, 4)
        table = window.table.assign(west=window.table.west + east, east=window.table.east + east)
        yield replace(
            window.with_facts(lon=city.facts.lon + east),
            label=f"{city.label} {number}",
            table=table,
            points=window.points + np.array([east, 0]),
            left_out=np.zeros((0, 4)),
            networks=PackedNetworks.of(*(_moved(network, east) for network in of_city)),
        )


def _moved(network, east):
    points = (network.paths.points + np.array([east, 0])).round(7)
    return replace(network, paths=replace(network.paths, points=points))
