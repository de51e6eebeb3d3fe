"""Make the packaged atlas, src/streetdiff/data/world.atlas, with `streetdiff atlas build`.

    python scripts/make_atlas.py SOURCES.csv [OUTPUT]
    python scripts/make_atlas.py --figures     # world.figures, after a change to the description

The table lists files of OpenStreetMap's streets, with the columns name, country, lat, lon, source,
mapped, repository, commit and repository_file. atlas_weeding.csv drops some, and says which
part of its city an entry is where the rule is wrong. It is model-labelled, from contact sheets.
"""

import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import pandas as pd

from streetdiff.atlases.description import make_probe
from streetdiff.atlases.members import PROBE, to_bytes
from streetdiff.atlases.reader import WORLD, WORLD_FIGURES, open_atlas
from streetdiff.sources.raw import OPENSTREETMAP

WEEDING = Path(__file__).with_name("atlas_weeding.csv")


def weeded_table(path):
    """The table of cities that the atlas is built from."""
    table, weeding = (pd.read_csv(one, dtype=str, na_filter=False) for one in (path, WEEDING))
    if unknown := set(weeding["name"]) - set(table["name"]):
        sys.exit(f"{WEEDING.name} names cities that {path} lacks: {', '.join(sorted(unknown))}.")
    table = table.merge(weeding, on="name", how="left").fillna("").query("dropped_because == ''")
    origin = "https://github.com/{repository}/blob/{commit}/{repository_file}"
    return table[["name", "country", "lat", "lon", "mapped", "part"]].assign(
        source=[path.parent.resolve() / name for name in table["source"]],
        origin=[origin.format(**row) for row in table.to_dict("records")],
        mapped_by=OPENSTREETMAP,
    )


def write_figures():
    """For the atlas as it is: its entries as this code describes them, with the probe."""
    probe = {PROBE + name: array for name, array in make_probe().items()}
    WORLD_FIGURES.write_bytes(zlib.compress(to_bytes(open_atlas().described_afresh() | probe), 9))


def main(table, output=WORLD):
    with tempfile.TemporaryDirectory() as folder:
        cities = Path(folder) / "cities.csv"
        weeded_table(Path(table)).to_csv(cities, index=False)
        command = ["streetdiff", "atlas", "build", "--cities", cities, "-o", output]
        return subprocess.run([sys.executable, "-m", *command]).returncode


if __name__ == "__main__":
    sys.exit(write_figures() if sys.argv[1:] == ["--figures"] else main(*sys.argv[1:]))
