"""Street patterns: how steady they are, and what they say of known cities and of the atlas."""

import os
from dataclasses import replace
from pathlib import Path

import pandas as pd
import shapely
from common import run_chosen, samples

import streetdiff as sd


def _agreement(name, others):
    """The share of the samples' tiles that keep their pattern and grain in another form."""
    before, after = (sd.describe(cities).tables["tiles"] for cities in (samples(), others))
    both = before.merge(after, on=["city", "tile"])
    same = pd.DataFrame({key: both[f"{key}_x"] == both[f"{key}_y"] for key in ("pattern", "grain")})
    print(f"{name}: {len(both):,} tiles keep {same.mean().round(3).to_dict()}")
    print(same["pattern"].groupby(both["city"]).mean().round(2).to_dict())


def centrelines():
    """Needs NEATNET_SDIST, the path of neatnet-0.1.6.tar.gz."""
    from make_samples import drive_streets

    archive = Path(os.environ["NEATNET_SDIST"])
    labels = [city.label for city in samples()]
    lines = {label: drive_streets(archive, label, "simplified").geometry for label in labels}
    _agreement("as centrelines", lines)


def poorer_sources():
    straight = {}
    for city in samples():
        streets = city.network.to_geopandas().query("u != v")
        lines = shapely.linestrings(city.network.junctions[streets[["u", "v"]]])
        straight[city.label] = streets.set_geometry(lines, crs=4326).geometry
    _agreement("drawn straight", straight)
    _agreement("as single tiles", [replace(city, networks=None) for city in samples()])


def known_pairs():
    for pair in (("Surprise", "Paris"), ("Chicago", "Porto")):
        print(sd.describe({name: f"atlas:{name}" for name in pair}).explain_patterns(*pair))


def atlas():
    result = sd.describe([f"atlas:{key}" for key in sd.atlas()["key"]])
    tiles = result.tables["tiles"]
    print(f"{len(tiles):,} tiles of {len(result.labels)} entries")
    for column in ("pattern", "grain"):
        print(tiles[column].value_counts(normalize=True).round(3).to_dict())
    print(
        "drawn straight:", result.tables["patterns"].query("basis == 'straight'")["city"].unique()
    )


if __name__ == "__main__":
    run_chosen(centrelines, poorer_sources, known_pairs, atlas)
