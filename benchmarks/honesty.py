"""How sharp is the rate, and what moves it that should not? On real cities."""

import os
import subprocess
import sys
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import (
    CITY_TABLES,
    PRECUT,
    SAMPLE_CITIES,
    SAMPLES,
    TILES30,
    WHOLE_CITIES,
    cold_cache,
    held_out_cities,
    run_chosen,
    samples,
)
from numpy._core._multiarray_umath import __cpu_dispatch__

import streetdiff as sd
from streetdiff.descriptions.description import Description
from streetdiff.geometry.earth import Plane
from streetdiff.models.morphology import Morphology

_RATES_SCRIPT = """
import sys, streetdiff as sd
rates = sd.compare(sys.argv[2:], model=["morphology", "wl", "sp", "rw"], jobs=1).rates
rates.to_csv(sys.argv[1])
"""


def rate_between(one, other, **options):
    return sd.compare({"a": one, "b": other}, jobs=1, **options).rates["rate"][0]


def summary(rates):
    half_width = ((rates["high"] - rates["low"]) / 2).median()
    return f"{len(rates)} pairs, mean {rates['rate'].mean():.3f}, half-width {half_width:.3f}"


def sharpness():
    for grids in (4, 1):
        result = sd.compare(samples(), grids=grids, jobs=1)
        pairs_of_pairs = list(combinations(combinations(result.labels, 2), 2))
        ordered = sum(result.contrast(*two).is_clear for two in pairs_of_pairs)
        print(
            f"samples, {grids} grids: {summary(result.rates)}, "
            f"{ordered} of {len(pairs_of_pairs)} ordered"
        )
    print(f"tiles30: {summary(sd.compare(TILES30, jobs=1, **PRECUT).rates)}")
    cities = [city for city in held_out_cities().values() if len(city.tiles) >= 40]
    print(f"{len(cities)} held-out cities: {summary(sd.compare(cities, jobs=1).rates)}")


def grid():
    """By a quarter of a tile: a half would put four grids back on the same places."""
    cities = [sd.load(source, grid_offset=0.25) for source in SAMPLE_CITIES]
    for grids in (4, 1):
        here, there = (sd.compare(c, grids=grids, jobs=1).rates for c in (samples(), cities))
        change = (here["rate"] - there["rate"]).abs()
        print(f"{grids} grids: mean change {change.mean():.4f}, most {change.max():.4f}")


def processors():
    """The second run also has OpenBLAS take the kernels of an older processor."""
    narrow = {
        "NPY_DISABLE_CPU_FEATURES": " ".join(__cpu_dispatch__),
        "OPENBLAS_CORETYPE": "Nehalem",
    }
    found = []
    for variables in ({}, narrow):
        with cold_cache() as folder:
            command = [sys.executable, "-c", _RATES_SCRIPT, folder / "rates.csv", *SAMPLE_CITIES]
            subprocess.run(command, env=os.environ | variables, check=True)
            found.append(pd.read_csv(folder / "rates.csv").set_index("model")["rate"])
    print(f"largest change with {narrow}:")
    print((found[0] - found[1]).abs().groupby("model").max().round(4).to_dict())


def centrelines():
    """Needs NEATNET_SDIST, the path of neatnet-0.1.6.tar.gz.

    Each figure has a scale that was learned without the samples in it.
    """
    from learn_scale import halves, learn, style_changes, training_cities
    from make_samples import drive_streets

    archive = Path(os.environ["NEATNET_SDIST"])
    training = training_cities(halves(*CITY_TABLES)[0])
    changes = {label: style_changes(archive, label) for label in SAMPLES}

    def rate_without(labels, one, other):
        kept = [change for label in SAMPLES if label not in labels for change in changes[label]]
        scale = learn(*training, kept)
        with cold_cache(), patch.object(Description, "scale", scale):
            return rate_between(one, other)

    lines = [sd.load(drive_streets(archive, label, "simplified").geometry) for label in SAMPLES]
    rates = [rate_without([a.label], a, b) for a, b in zip(samples(), lines, strict=True)]
    print(f"against centrelines {np.mean(rates):.3f} {np.round(rates, 2)} {list(SAMPLES)}")
    rates = [rate_between(a, b) for a, b in zip(samples(), lines, strict=True)]
    print(f"the same with the packaged scale {np.mean(rates):.3f} {np.round(rates, 2)}")
    rates = [rate_without([a.label, b.label], a, b) for a, b in combinations(samples(), 2)]
    print(f"against each other {np.mean(rates):.3f}")


def copies():
    for model, cities in (
        ("morphology", samples()),
        ("wl", samples()),
        ("edgecnn", samples()[2:3]),
    ):
        found = [rate_between(city, city, model=model) for city in cities]
        print(f"{model}: {min(found):.3f} to {max(found):.3f} on {len(found)} cities")


def elsewhere(city, lon, lat, degrees):
    """The same streets round another point, turned, and cut afresh."""
    home, away = Plane(city.centres), Plane(np.array([[lon, lat]]))
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    paths = city.network.paths
    turned = home.to_metres(paths.points) @ np.array([[cos, sin], [-sin, cos]])
    paths = replace(paths, points=away.to_degrees(turned))
    return sd.load(replace(city.network, paths=paths).to_geopandas())


def moved():
    """A copy that lies elsewhere has no rate: each window's twin trains for the other side."""
    for name, place_of in (
        ("at 55° N", lambda lon, lat: (lon - 40, 55, 0)),
        ("at the equator", lambda lon, lat: (lon - 40, 0, 0)),
        ("turned 30° where it lies", lambda lon, lat: (lon, lat, 30)),
    ):
        rows = pd.concat(
            sd.compare({"a": city, "b": copy}, jobs=1).rates
            for city in samples()
            for copy in [elsewhere(city, *place_of(city.facts.lon, city.facts.lat))]
        )
        print(
            f"{name}: {rows['shares_streets'].sum()} of {len(rows)} are said to share streets; "
            f"other rates {rows['rate'].dropna().round(2).tolist()}; "
            f"distance at most {rows['distance'].max():.4f}, {rows['differs'].sum()} differ"
        )


def invariance():
    a, b, c = (SAMPLE_CITIES[at] for at in (1, 2, 5))
    found = []
    for chosen, jobs in (([a, b], 1), ([b, a], 2), ([c, b, a], 2)):
        with cold_cache():
            result = sd.compare(chosen, model=["morphology", "wl"], jobs=jobs)
        found.append([result.matrix_of(m).loc[SAMPLES[1], SAMPLES[2]] for m in result.models])
    print(f"largest change with order, company or jobs: {np.ptp(found, axis=0).max():g}")


def patchwork(cities, lat):
    """Several cities side by side, as the lines of one."""
    parts = []
    for number, city in enumerate(cities):
        away = Plane(np.array([[0.6 * (number % 3), lat + 0.6 * (number // 3)]]))
        paths = city.network.paths
        points = away.to_degrees(Plane(city.centres).to_metres(paths.points))
        parts.append(replace(city.network, paths=replace(paths, points=points)).to_geopandas())
    return sd.load(pd.concat(parts, ignore_index=True).geometry)


def fixed_rank():
    """A rank of half the windows, as where a study first takes one, and of a sixth."""
    cities = [*samples(), *map(sd.load, WHOLE_CITIES[len(SAMPLES) :])]
    pair = patchwork(cities[::2], 10), patchwork(cities[1::2], 20)
    windows = sum(len(city.tiles) for city in pair)
    print(f"{windows} tiles, exact: {rate_between(*pair, model=Morphology(most_exact=10**6)):.4f}")
    for rank in (windows // 2, windows // 6):
        print(f"rank {rank}: {rate_between(*pair, model=Morphology(most_exact=0, rank=rank)):.4f}")


if __name__ == "__main__":
    run_chosen(sharpness, grid, processors, centrelines, copies, moved, invariance, fixed_rank)
