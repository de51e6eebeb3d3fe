"""Make the packaged atlas, src/streetdiff/data/world.atlas, with `streetdiff atlas build`.

    python scripts/make_atlas.py DATA [OUTPUT]

DATA has three folders of OpenStreetMap's streets. In atlas/ and great-cities/, SOURCES.csv lists
the files, with the columns name, country, lat, lon, source, mapped, repository, commit and
repository_file. A great city takes the place of a fragment of it in atlas/. So does a file of
cities/, which keeps that fragment's row.

atlas_weeding.csv drops some of the rest, and says which part of its city an entry is where the
rule is wrong. It is model-labelled, from contact sheets.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from streetdiff.atlases.reader import WORLD
from streetdiff.sources.city_table import GAWC30
from streetdiff.sources.raw import OPENSTREETMAP

WEEDING = Path(__file__).with_name("atlas_weeding.csv")
ORIGIN = "https://github.com/{repository}/blob/{commit}/{repository_file}"


def read(path):
    return pd.read_csv(path, dtype=str, na_filter=False)


def listed_in(folder):
    """A row per city, under the name of its file."""
    table = read(folder / "SOURCES.csv").set_index("source", drop=False)
    return table.assign(source=[folder / name for name in table.index], part="")


def table_of_cities(data):
    """The table of cities that the atlas is built from."""
    towns, great = listed_in(data / "atlas"), listed_in(data / "great-cities").assign(part="no")
    paper = read(GAWC30).set_index("name")
    for path in (data / "cities").glob("*.parquet"):
        row = path.name.replace("new-york", "new-york-city")
        towns.loc[row, ["source", "part"]] = path, "no"
        if (name := path.stem.replace("-", " ").title()) in paper.index:
            towns.loc[row, ["lat", "lon"]] = paper.loc[name, ["lat", "lon"]]
    towns, weeding = towns.drop(great.index, errors="ignore"), read(WEEDING).set_index("name")
    if unknown := set(weeding.index) - set(towns["name"]):
        sys.exit(f"{WEEDING.name} names cities that are not used: {', '.join(sorted(unknown))}.")
    weeding = weeding.reindex(towns["name"], fill_value="").set_axis(towns.index)
    towns["part"] = towns["part"].where(weeding["part"] == "", weeding["part"])
    table = pd.concat([towns[weeding["dropped_because"] == ""], great]).sort_index()
    return table[["name", "country", "lat", "lon", "source", "mapped", "part"]].assign(
        origin=[ORIGIN.format(**row) for row in table.to_dict("records")], mapped_by=OPENSTREETMAP
    )


def main(data, output=WORLD):
    with tempfile.TemporaryDirectory() as folder:
        cities = Path(folder) / "cities.csv"
        table_of_cities(Path(data).resolve()).to_csv(cities, index=False)
        command = ["atlas", "build", "--figures-only", "--cities", cities, "-o", output]
        return subprocess.run([sys.executable, "-m", "streetdiff", *command]).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
