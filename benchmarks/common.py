"""What the benchmarks share: real cities, a cold cache, and timing."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import psutil
import shapely

import streetdiff as sd
from streetdiff.sources.samples import SAMPLES

sys.path.insert(0, str(Path(__file__).parents[1] / "scripts"))

STREETDIFF = (sys.executable, "-m", "streetdiff")
RELEASE = "eefd5e7"  # the commit of 0.2.0
SHARED = Path(os.environ.get("STREETDIFF_SHARED", Path(__file__).parents[2] / "shared"))
SAMPLE_CITIES = [f"sample:{label}" for label in SAMPLES]
WHOLE_CITIES = SAMPLE_CITIES + sorted((SHARED / "data/cities").glob("*.parquet"))
TILES30 = sorted((SHARED / "data/tiles30").glob("*.parquet"))
PAPER20 = SHARED / "data/paper20.csv"
PRECUT = {"tile_column": "tile", "clean": "none"}
ATLAS_TABLE = SHARED / "data/atlas/SOURCES.csv"
CITY_TABLES = ATLAS_TABLE, SHARED / "data/great-cities/SOURCES.csv"


@cache
def samples():
    return [sd.load(source) for source in SAMPLE_CITIES]


@cache
def held_out_cities():
    """The held-out cities that have tiles enough for a rate, by their paths. Each comes once."""
    from learn_scale import built_up, halves

    table = halves(*CITY_TABLES)[1].drop_duplicates("city", keep="last")
    cities = {path: built_up(path) for path in table["path"]}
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


@cache
def _released_source(commit):
    folder, root = tempfile.TemporaryDirectory(), Path(__file__).parents[1]
    archive = subprocess.check_output(["git", "archive", commit, "src"], cwd=root)
    subprocess.run(["tar", "-x", "-C", folder.name], input=archive, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder.name], check=True)
    return folder


def released(commit=RELEASE):
    """The variables with which a command runs a release, on the same libraries."""
    return {"PYTHONPATH": f"{_released_source(commit).name}/src"}


def measured(*command, env=None):
    """Seconds, and the peak MB of a process and all its children together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, env=os.environ | (env or {})
    )
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        except psutil.Error:
            continue
        time.sleep(0.05 if time.perf_counter() - start < 60 else 0.25)
    assert process.returncode == 0, command[:8]
    return time.perf_counter() - start, peak / 1e6


@contextmanager
def cold_cache():
    """A scratch folder, with an empty cache inside it."""
    before = os.environ.get("STREETDIFF_CACHE", "")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["STREETDIFF_CACHE"] = f"{folder}/cache"
        yield Path(folder)
        os.environ["STREETDIFF_CACHE"] = before


def with_streets(entries):
    """These entries of the packaged atlas as cities from their sources, under their names."""
    from make_atlas import table_of_cities

    table = table_of_cities(SHARED / "data").set_index("name").loc[entries["name"]]
    result = sd.describe(table[["lat", "lon", "source"]].astype(str), area="urban")
    return {name: result.city(name) for name in result.labels}


def write_cities(folder, count, tiles=345):
    """Files of cities of the paper's size: real streets round random centres, moved apart."""
    cities = [city for city in map(sd.load, WHOLE_CITIES) if len(city.tiles) >= tiles]
    streets = [city.network.to_geopandas()[["geometry"]] for city in cities]
    rng, paths = np.random.default_rng(0), []
    for number in range(count):
        city, lines = (items[number % len(cities)] for items in (cities, streets))
        distance = np.linalg.norm(city.centres - rng.choice(city.centres), axis=1)
        ground = shapely.union_all(shapely.box(*city.outlines[np.argsort(distance)[:tiles]].T))
        is_inside = shapely.contains_xy(ground, *city.network.junctions.T)
        piece = lines[is_inside[city.network.ends].any(axis=1)]
        # Far from Greenwich, a city moved out to sea cannot be taken for one with swapped axes.
        lon = 2 * 104 * number / count
        east = round((75 + lon if lon < 104 else lon - 283) - city.facts.lon, 4)
        paths.append(folder / f"{number}.parquet")
        piece.set_geometry(piece.translate(east)).to_parquet(paths[-1])
    return paths
