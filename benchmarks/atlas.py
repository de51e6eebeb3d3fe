"""Does a search of the atlas find the right city, and what does it cost?

    python benchmarks/atlas.py [halves] [stored] [second] [cost] [large] [context] [building]

Times are processor seconds. Set OPENBLAS_NUM_THREADS=1, or idle threads count too.
"""

import logging
import os
import resource
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from common import ATLAS_TABLE, CITY_TABLES, cold_cache, run_chosen, with_streets
from learn_scale import halves as by_use

import streetdiff as sd
from streetdiff.atlases.entry import entry_arrays, entry_row
from streetdiff.atlases.writer import write_atlas

LEAST_TILES = 40
ENTRIES = 10_000


def processor_s(function, *arguments, **options):
    start = time.process_time()
    outcome = function(*arguments, **options)
    return time.process_time() - start, outcome


def east_and_west(city):
    return np.array_split(np.argsort(-city.centres[:, 0]), 2)


def dealt_blocks(city):
    """Halves that differ only by chance."""
    block = np.unique(city.block, return_inverse=True)[1]
    side = np.random.default_rng(0).permutation(block.max() + 1)[block] % 2
    return [np.flatnonzero(side == number) for number in (0, 1)]


def ranks_of_own_half(cities, halve):
    """Each city's first half searches an atlas of all the second halves."""
    firsts, seconds, ranks = {}, {}, {}
    for name, city in cities.items():
        if min(map(len, parts := halve(city))) >= 15:
            firsts[name], seconds[name] = map(city.take, parts)
    with cold_cache() as folder:
        path = folder / "halves.atlas"
        name_of = sd.build_atlas(seconds, path, figures_only=True).set_index("key")["name"]
        for name, half in firsts.items():
            result = sd.similar({"Half": half}, atlas=path, distance_only=True, jobs=1)
            ranks[name] = name_of[result.tables["ranking"]["key"]].tolist().index(name) + 1
    return pd.Series(ranks)


def halves():
    entries = sd.atlas().query("tiles >= @LEAST_TILES")
    stems = entries["source"].map(lambda source: Path(source).stem)
    held_out = entries["name"][~stems.isin(by_use(*CITY_TABLES)[0]["city"])]
    cities = with_streets(entries)
    for halve in (east_and_west, dealt_blocks):
        ranks = ranks_of_own_half(cities, halve)
        for what, found in (("entries", ranks), ("held out", ranks[ranks.index.isin(held_out)])):
            print(
                f"{halve.__name__}, {len(found)} {what}: first {np.mean(found == 1):.1%},"
                f" in the first five {np.mean(found <= 5):.1%}"
            )
        print("Furthest:", found.nlargest(8).to_dict())


def stored():
    """Every sixth entry, from its stored figures and from its streets."""
    entries = sd.atlas().iloc[::6]
    keys = dict(zip(entries["name"], "atlas:" + entries["key"], strict=True))
    of_atlas, of_streets = (sd.compare(cities).rates for cities in (keys, with_streets(entries)))
    gaps = pd.DataFrame(
        {
            "rate": (of_atlas["rate"] - of_streets["rate"]).abs(),
            "distance": (of_atlas["distance"] / of_streets["distance"] - 1).abs(),
        }
    )
    least = np.minimum(of_atlas["tiles_a"], of_atlas["tiles_b"])
    for sizes, pairs in gaps.groupby(pd.cut(least, [0, 39, 99, 400])):
        print(
            f"{len(pairs)} pairs whose smaller city has {sizes} tiles: rates differ by "
            f"{pairs['rate'].mean():.5f} on average and {pairs['rate'].max():.4f} at most, "
            f"{(pairs['rate'] > 0.003).sum()} by over 0.003; distances by "
            f"{pairs['distance'].max():.2%} at most"
        )


def second():
    """Other downloads of six cities, years apart."""
    folder = ATLAS_TABLE.parent / "second"
    for row in pd.read_csv(folder / "SOURCES.csv").itertuples():
        result = sd.similar(folder / row.source, own_ground=True, distance_only=True)
        ranking = result.tables["ranking"].set_index("key")
        own = ranking.loc[Path(row.source).stem.partition("--")[0]]
        tiles = result.cities["tiles"][0]
        print(f"{row.name}, {tiles} tiles: its entry of {own['tiles']} is number {own['rank']}")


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
    run_chosen(halves, stored, second, cost, large, context, building)
