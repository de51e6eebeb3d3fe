"""Does a search of the atlas find the right city, and what does it cost?

    python benchmarks/atlas.py [halves] [second] [cost] [large] [context] [building]

Times are processor seconds. Set OPENBLAS_NUM_THREADS=1, or idle threads count too.
"""

import logging
import os
import resource
import time
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
from common import ATLAS_TABLE, cold_cache, run_chosen
from learn_scale import built_up
from learn_scale import halves as by_use

import streetdiff as sd
from streetdiff.atlases.entry import entry_arrays
from streetdiff.atlases.naming import entry_row
from streetdiff.atlases.writer import write_atlas

LEAST_TILES = 40
ENTRIES = 10_000


def processor_s(function, *arguments, **options):
    start = time.process_time()
    outcome = function(*arguments, **options)
    return time.process_time() - start, outcome


def halves():
    """Each east half searches an atlas of the west halves. They have the packaged atlas's tiles."""
    entries = sd.atlas().query("tiles >= @LEAST_TILES")
    easts, wests = {}, {}
    for entry in entries.itertuples():
        city = built_up(ATLAS_TABLE.parent / entry.source)
        rows = np.flatnonzero(city.table["tile"].isin(sd.load(f"atlas:{entry.key}").table["tile"]))
        if len(rows) >= LEAST_TILES:
            west, east = np.array_split(rows[np.argsort(city.centres[rows, 0])], 2)
            easts[entry.source], wests[entry.source] = city.take(east), city.take(west)
    ranks = {}
    with cold_cache() as folder:
        path = folder / "west.atlas"
        sd.build_atlas(wests, path, jobs=1)
        name_of = sd.atlas(atlas=path).set_index("key")["name"]
        for source, east in easts.items():
            result = sd.similar({"East": east}, atlas=path, distance_only=True, jobs=1)
            ranks[source] = name_of[result.tables["ranking"]["key"]].tolist().index(source) + 1
    ranks = pd.Series(ranks)
    unseen = ranks[~ranks.index.isin(by_use(ATLAS_TABLE)[0]["source"])]
    for what, found in (("cities", ranks), ("that set no constant", unseen)):
        print(
            f"{len(found)} {what}: first {np.mean(found == 1):.0%},"
            f" in the first five {np.mean(found <= 5):.0%}"
        )


def second():
    """Other downloads of six cities, years apart."""
    folder = ATLAS_TABLE.parent / "second"
    for row in pd.read_csv(folder / "SOURCES.csv").itertuples():
        result = sd.similar(folder / row.source, own_ground=True, distance_only=True)
        print(f"{row.name}: {'; '.join(result.tables['ranking']['city'][:2])}")


def cost():
    """From a prepared city. Run it alone, twice: the first run's peak includes preparing."""
    city = sd.load("sample:liege")
    seconds, _ = processor_s(sd.similar, city, jobs=1)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"The search and ten rates: {seconds:.1f} s, {peak_mb:.0f} MB")


def large():
    """One town's arrays under many names, each with its own vector."""
    town = sd.load("sample:bucaramanga", area="urban", size=7)
    arrays, random = entry_arrays(town), np.random.default_rng(0)
    row = entry_row("Town", {}, "made up", arrays)

    def arrays_of(_):
        noise = random.normal(0, 0.001, len(arrays["vector"])).astype(np.float16)
        return arrays | {"vector": arrays["vector"] + noise}

    with cold_cache() as folder:
        rows = [row | {"name": f"Town {n}", "title": f"Town {n}"} for n in range(ENTRIES)]
        write_atlas(folder / "large.atlas", rows, arrays_of, town.tiling, town.facts.reading)
        city = sd.load("sample:liege")
        seconds, result = processor_s(sd.similar, city, atlas=folder / "large.atlas", jobs=1)
    print(f"{ENTRIES:,} entries of {len(town.tiles)} tiles: {seconds:.1f} s in all.")
    print(f"By the clock: {result.run['timings']}")


def context():
    """`describe` of a loaded city is nearly all context: the atlas is opened, and values placed."""
    city = replace(sd.load("sample:auckland"), request=None)
    print([round(processor_s(sd.describe, city)[0], 3) for _ in range(3)])


def build_cost(folder, count):
    """From a cold cache. Each city has its own centre, so none is another's copy."""
    os.environ["STREETDIFF_CACHE"] = str(folder / f"cache-{count}")
    lat, lon = 7.11, -73.12
    rows = (f"Town {n},sample:bucaramanga,{lat + n / 1e4},{lon}" for n in range(count))
    (folder / "towns.csv").write_text("\n".join(["name,source,lat,lon", *rows]))
    tracemalloc.start()
    start = time.process_time()
    sd.build_atlas(folder / "towns.csv", folder / "towns.atlas", size=7, jobs=1)
    seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([seconds, peak])


def building():
    with cold_cache() as folder:
        build_cost(folder, 1)  # loads the list of towns
        seconds, memory = build_cost(folder, 24) / build_cost(folder, 6)
    print(f"Four times the cities: {seconds:.1f} times the time, {memory:.1f} times the memory")


if __name__ == "__main__":
    logging.getLogger("streetdiff").setLevel(logging.ERROR)
    run_chosen(halves, second, cost, large, context, building)
