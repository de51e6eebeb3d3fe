"""Do intervals and findings keep their promise? On real cities that set none of their constants."""

import logging
from itertools import permutations

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from common import SAMPLE_CITIES, held_out_cities, run_chosen, samples

import streetdiff as sd

LEAST_TILES = 15
MODELS = "morphology", "pretrained"


def cities_of(least, most=np.inf):
    """The samples and the held-out cities with so many tiles, each with its source."""
    sources = dict(zip(SAMPLE_CITIES, samples(), strict=True)) | held_out_cities()
    return [(source, city) for source, city in sources.items() if least <= len(city.tiles) <= most]


def deal(city, shares, rng):
    """The rows of parts that each get a share of the city's blocks, and tiles enough for a rate."""
    for _ in range(10_000):
        names = rng.permutation(np.unique(city.block))
        cuts = np.rint(np.cumsum(shares)[:-1] / sum(shares) * len(names)).astype(int)
        parts = [np.flatnonzero(np.isin(city.block, part)) for part in np.split(names, cuts)]
        if min(map(len, parts)) >= LEAST_TILES:
            return parts
    raise ValueError(f"{city.label} has too few tiles for {shares}")


def ground(city, rows):
    tiles = city.take(rows).to_geopandas().geometry.to_numpy()
    return shapely.union_all(shapely.buffer(tiles, 1e-7, join_style="mitre"))


def in_turn(cities, trials):
    return (cities[trial % len(cities)] for trial in range(trials))


def print_coverage(name, pairs, **options):
    found = pd.concat(sd.compare({"a": a, "b": b}, jobs=1, **options).rates for a, b in pairs)
    for model, rows in found.groupby("model"):
        covered = ((rows["low"] <= 0.5) & (rows["high"] >= 0.5)).mean()
        has_zero = ((rows["distance_low"] <= 0) & (rows["distance_high"] >= 0)).mean()
        print(
            f"{name}, {model}: {len(rows)} trials, mean {rows['rate'].mean():.3f}, "
            f"holds 0.5 in {covered:.1%}, differs in {rows['differs'].mean():.1%}; "
            f"distance {rows['distance'].mean():.4f}, holds 0 in {has_zero:.1%}; "
            f"{rows['shares_streets'].sum()} said to share streets",
            flush=True,
        )


def dealt():
    rng = np.random.default_rng(0)
    for name, cities, shares, trials, options in (
        ("80 tiles or more", cities_of(80), (1, 1), 200, {}),
        ("cities of 34 to 70 tiles", cities_of(34, 70), (1, 1), 300, {}),
        ("sides of 1 to 5", cities_of(120), (1, 5), 100, {}),
        ("one grid", cities_of(34), (1, 1), 200, {"grids": 1}),
        ("wl, 2 rounds", cities_of(34), (1, 1), 100, {"model": "wl", "rounds": 2}),
    ):
        pairs = (map(city.take, deal(city, shares, rng)) for _, city in in_turn(cities, trials))
        print_coverage(name, pairs, **{"model": MODELS} | options)


def cut_by_users():
    """Halves that are read afresh, and so have their own edges and their own size of block."""
    rng = np.random.default_rng(1)

    def by_boundary(source, city, polygon):
        return sd.load(source, boundary=polygon)

    def as_file(source, city, polygon):
        streets = city.network.to_geopandas().geometry
        return sd.load(streets[streets.intersects(polygon)])

    for read, trials in ((by_boundary, 40), (as_file, 300)):
        pairs = (
            [read(source, city, ground(city, rows)) for rows in deal(city, (1, 1), rng)]
            for source, city in in_turn(cities_of(50, 120), trials)
        )
        print_coverage(
            read.__name__, (p for p in pairs if min(len(c.tiles) for c in p) >= 15), model=MODELS
        )


def contrasts(studies=200):
    """Three real cities are each dealt in two, which gives two studies with one truth."""
    rng, rows = np.random.default_rng(2), []
    sizes = {"large": cities_of(80), "small": cities_of(34, 79)}
    for _ in range(studies // 2):
        for size, cities in sizes.items():
            chosen = [cities[at][1] for at in rng.permutation(len(cities))[:3]]
            halves = {
                f"{letter}{number}": city.take(part)
                for letter, city in zip("abc", chosen, strict=True)
                for number, part in enumerate(deal(city, (1, 1), rng))
            }
            result = sd.compare(halves, jobs=1)
            for measure in ("rate", "distance"):
                rows += [(size, measure, *test) for test in _tests(result, measure)]
    table = pd.DataFrame(rows, columns=["size", "measure", "test", "level", "rejected"])
    table["level"] = pd.cut(table["level"].where(table["measure"] == "rate"), [0, 0.8, 0.9, 1])
    for by in ([], ["size"], ["level"]):
        groups = table.groupby(["measure", "test", *by], observed=True)
        print(groups["rejected"].agg(["mean", "size"]).round(3))


def _tests(result, measure):
    """Between two pairs of halves, and between two contrasts whose pairs share a half."""
    for a, b, c in ("abc", "bca", "cab"):
        apart = result.contrast((f"{a}0", f"{b}0"), (f"{a}1", f"{b}1"), measure=measure)
        yield "apart", (apart.first + apart.second) / 2, apart.is_clear
        one, other = (
            result.contrast((a + half, b + half), (a + half, c + half), measure=measure)
            for half in "01"
        )
        reach = np.hypot(one.high - one.difference, other.high - other.difference)
        yield "sharing a city", np.nan, abs(one.difference - other.difference) > reach


def districts():
    rng, findings = np.random.default_rng(3), 0
    for _, city in in_turn(cities_of(110), 100):
        parts = deal(city, [1] * 5, rng)
        polygons = [ground(city, rows) for rows in parts]
        named = gpd.GeoDataFrame({"name": list("ABCDE")}, geometry=polygons, crs=4326)
        result = sd.within(city, districts=named, jobs=1)
        rates, cities = result.rates, result.cities
        findings += bool(
            rates["differs"].any()
            or (rates["rank_high"] - rates["rank_low"] < len(rates) - 1).any()
            or (cities["distinctive_rank_high"] - cities["distinctive_rank_low"] < 4).any()
            or cities["street_group"].notna().any()
        )
    print(f"{findings} of 100 studies of five random districts have a finding")


def thinned():
    """Each sample, thinned to 25 tiles ten times, against each of the others."""
    rng, full = np.random.default_rng(4), sd.compare(samples(), jobs=1)
    thin = []
    for city in samples() * 10:
        part = city.take(np.sort(rng.permutation(len(city.tiles))[:25]))
        others = [other for other in samples() if other is not city]
        thin.append(sd.similar(part, others, jobs=1).rates)
    for measure, square in (("rate", full.matrix), ("distance", full.distances)):
        whole = np.mean([square.loc[pair] for pair in permutations(full.labels, 2)])
        found = pd.concat(thin)[measure].mean()
        print(f"{measure}: {whole:.4f} in full, {found:.4f} thinned ({found / whole - 1:+.1%})")


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # of small cities, in most trials
    run_chosen(dealt, cut_by_users, contrasts, districts, thinned)
