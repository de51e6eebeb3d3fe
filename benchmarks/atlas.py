"""Open and search a made-up atlas of 10,000 entries, and see how building grows.

python benchmarks/atlas.py
"""

import os
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

import streetdiff as sd
from streetdiff.atlases.entry import entry_arrays
from streetdiff.atlases.naming import entry_row
from streetdiff.atlases.reader import open_atlas
from streetdiff.atlases.writer import write_atlas

ENTRIES = 10_000


def search(path):
    """Processor seconds to open an atlas, find a name, and rank every entry against it."""
    start = time.process_time()
    atlas = open_atlas(path)
    row = atlas.find("milan")
    np.argsort(atlas.likeness_within - 2 * atlas.vectors @ atlas.vectors[row])
    return f"{len(atlas):,} entries: {time.process_time() - start:.2f} s"


def made_up_atlas(path):
    """One town's arrays under many names, without the streets, which a search never reads."""
    city = sd.load("sample:bucaramanga", area="urban", size=7)
    arrays = entry_arrays(city) | {"streets": np.zeros(0, np.uint8)}
    row, random = entry_row("Milan", {}, "made up", arrays), np.random.default_rng(0)

    def arrays_of(_):
        noise = random.normal(0, 0.01, len(arrays["vector"])).astype(np.float16)
        return arrays | {"vector": arrays["vector"] + noise}

    rows = [row, *(row | {"name": f"Town {number}"} for number in range(1, ENTRIES))]
    write_atlas(path, rows, arrays_of, city.tiling, city.facts.reading)


def build(folder, count):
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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        made_up_atlas(folder / "large.atlas")
        print(search(None), search(folder / "large.atlas"), sep="\n")
        build(folder, 1)  # loads the list of towns
        seconds, memory = build(folder, 24) / build(folder, 6)
        print(f"Four times the cities: {seconds:.1f} times the time, {memory:.1f} times the memory")
