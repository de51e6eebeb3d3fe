"""Street patterns: how steady they are, and what they say of known cities and of the atlas."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd
import shapely
from common import run_chosen, samples, with_streets
from matplotlib.figure import Figure

import streetdiff as sd
from streetdiff.patterns.rules import FRINGE, PATTERNS
from streetdiff.studies.common.match_views import streets_inside


def _agreement(name, others):
    """The share of the samples' tiles that keep their pattern and grain in another form."""
    before, after = (sd.describe(cities).tables["tiles"] for cities in (samples(), others))
    both = before.merge(after, on=["city", "tile"])
    same = pd.DataFrame({key: both[f"{key}_x"] == both[f"{key}_y"] for key in ("pattern", "grain")})
    print(f"{name}: {len(both):,} of {len(before):,} tiles exist in both forms")
    print(f"They keep {same.mean().round(3).to_dict()}")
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
        result = sd.describe({name: f"atlas:{name}" for name in pair})
        print(result.cities[["city", "tiles"]])
        print(result.tables["patterns"].query("share > 0.2").round(2))
        print(result.explain_patterns(*pair) or "No difference survives the correction.")


@cache
def _whole_atlas():
    return sd.describe([f"atlas:{key}" for key in sd.atlas()["key"]])


def atlas():
    result = _whole_atlas()
    tiles = result.tables["tiles"]
    print(f"{len(tiles):,} tiles of {len(result.labels)} entries")
    for column in ("pattern", "grain"):
        print(tiles[column].value_counts(normalize=True).round(3).to_dict())
    print(
        "drawn straight:",
        result.tables["patterns"].query("basis == 'straight'")["city"].unique().tolist(),
    )


def examples(count=10):
    """Random tiles of the atlas, a row for each pattern, in pattern-examples.png."""
    result, names = _whole_atlas(), [name for name in PATTERNS if name != FRINGE]
    figure = Figure((2 * count, 2.1 * len(names)), layout="constrained")
    chosen = result.tables["tiles"].groupby("pattern").sample(count, random_state=0)
    entries = sd.atlas().query("title in @chosen.city")
    cities = dict(zip(entries["title"], with_streets(entries).values(), strict=True))
    for name, row in zip(names, figure.subplots(len(names), count), strict=True):
        for axes, tile in zip(row, chosen[chosen["pattern"] == name].itertuples(), strict=True):
            city = cities[tile.city]
            outline = city.outlines[city.table["tile"] == tile.tile]
            for line in streets_inside(city, outline)["line"]:
                axes.plot(*line.xy, color="black", linewidth=0.7)
            axes.set(xlim=outline[0, ::2], ylim=outline[0, 1::2], xticks=[], yticks=[])
            axes.set_title(f"{name}, {tile.grain}\n{tile.city.split(',')[0]}", size=8)
    figure.savefig("pattern-examples.png")


if __name__ == "__main__":
    run_chosen(centrelines, poorer_sources, known_pairs, atlas, examples)
