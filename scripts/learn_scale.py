"""Learn the fixed scale of descriptions, and the sample of the world that `resemble` uses.

    python scripts/learn_scale.py TOWNS.csv GREAT_CITIES.csv neatnet-0.1.6.tar.gz

The tables list real cities, with the columns `source` and `country`. The paper's cities and half
of the others are not used, so that they can judge the constants. The archive is that of
make_samples.py.
"""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from make_samples import drive_streets
from scipy.linalg import eigh

import streetdiff as sd
from streetdiff.cities.described import windows_of
from streetdiff.descriptions.description import SHAPE, FixedScale
from streetdiff.geometry.earth import metres_per_degree, middle
from streetdiff.sources.city_table import GAWC30
from streetdiff.sources.samples import SAMPLES, slug
from streetdiff.studies.resemble.scores import WORLD_SAMPLE_FILE, BuiltUpTiles, Pool, WorldSample

GRIDS = 4
LEAST_SPREAD = 0.02
STYLE_DIRECTIONS, DRAWING_DIRECTIONS = 4, 3
ERROR_M = 2
SAMPLED_WINDOWS, LEAST_SCORED_TILES = 20, 40
LEAST_TILES, LEAST_SHAKEN_TILES = 8, 25
POWER = 0.25  # of a column's or a direction's variance between cities over that within
SHRINKAGE = 0.1
PAPER = {*map(slug, pd.read_csv(GAWC30)["name"]), "frankfurt-am-main", "new-york-city"}
JUDGES_OF_GROUND = {"minsk", "nanjing", "wellington"}


def halves(*table_paths):
    """The tables' rows that set the constants, and those that did not. Neither has a sample.

    Each table's cities are dealt in turn. One that an earlier table has too stays on its side.
    """
    sides, tables = {}, []
    for path in table_paths:
        table = pd.read_csv(path, keep_default_na=False).sort_values("source")
        table["city"] = table["source"].str.removesuffix(".parquet")
        table["path"] = [Path(path).parent / source for source in table["source"]]
        tables.append(table[~table["city"].isin(map(slug, SAMPLES))])
        new = [city for city in tables[-1]["city"] if city not in sides]
        sides |= {city: number % 2 == 0 for number, city in enumerate(new)}
        sides |= dict.fromkeys(PAPER | JUDGES_OF_GROUND, False)
    table = pd.concat(tables, ignore_index=True)
    return table[table["city"].map(sides)], table[~table["city"].map(sides)]


def built_up(path):
    return sd.load(path, area="urban", size=40)


def shaken(streets, error_m, seed=0):
    """With a normal error on every vertex, along each axis. Lines that share one still do."""

    def move(points):
        vertices, vertex = np.unique(points.round(7) @ [1, 1j], return_inverse=True)
        errors_m = np.random.default_rng(seed).normal(0, error_m, (len(vertices), 2))
        return points + errors_m[vertex] / metres_per_degree(points[:, 1])

    return streets.set_geometry(shapely.transform(streets.geometry.to_numpy(), move), crs=4326)


def paired_windows(city, other, description=SHAPE):
    """The windows that both use, in the one and in the other, (2, windows, columns)."""
    _, *rows = np.intersect1d(city.table["tile"], other.table["tile"], return_indices=True)
    before, after = windows_of([city, other], GRIDS, description=description)
    pair = np.stack([before[rows[0]], after[rows[1]]])
    return pair[:, ~np.isnan(pair[..., 0]).any(axis=0)].astype(float)


def style_changes(archive, label, description=SHAPE):
    """How a sample's windows change as centrelines, and with every street drawn straight."""
    mapped = sd.load(f"sample:{label}")
    streets = mapped.network.to_geopandas().query("u != v")
    straight = shapely.linestrings(mapped.network.junctions[streets[["u", "v"]]])
    drawings = drive_streets(archive, label, "simplified"), streets.set_geometry(straight, crs=4326)
    pairs = [paired_windows(mapped, sd.load(lines.geometry), description) for lines in drawings]
    return [after - before for before, after in pairs]


def used(windows):
    return windows[~np.isnan(windows[:, :, 0])].astype(float)


def learn(grounds, countries, shaken_pairs, changes):
    """The scale, from `training_cities` and each array of changes in mapping style."""
    cities, counts = [used(ground.windows) for ground in grounds], Counter(countries)
    weights = np.array([counts[country] ** -0.5 for country in countries])
    weights /= weights.sum()  # a country weighs as the root of its number of cities
    means = np.array([city.mean(axis=0) for city in cities])
    within = sum(
        weight * np.cov(city.T, ddof=0) for weight, city in zip(weights, cities, strict=True)
    )
    between = np.cov(means.T, aweights=weights, ddof=0)
    standard = np.diag((np.diag(within + between) + LEAST_SPREAD**2) ** -0.5)
    columns = len(standard)

    telling = (np.diag(between) / np.diag(within)) ** POWER
    for_rates = quietened(standard * telling, changes)

    values, directions = eigh(
        standard @ between @ standard, standard @ within @ standard + SHRINKAGE * np.eye(columns)
    )
    for_distances = standard @ directions * values.clip(0) ** POWER

    drawing_shifts = [(after - before).mean(axis=0) for before, after in shaken_pairs]

    def finished(matrix):
        matrix = without_shifts(matrix, drawing_shifts, DRAWING_DIRECTIONS)
        matrix = without_shifts(matrix, [one.mean(axis=0) for one in changes], STYLE_DIRECTIONS)
        return matrix / np.sqrt(2 * np.trace(matrix.T @ (within + between) @ matrix))

    arrays = weights @ means, finished(for_rates), finished(for_distances)
    return FixedScale(*(array.astype(np.float32) for array in arrays))


def quietened(matrix, changes, strength=1):
    """Shrink the directions in which single windows change most. Each array weighs the same."""
    moment = np.mean(
        [(change @ matrix).T @ (change @ matrix) / len(change) for change in changes], axis=0
    )
    values, directions = np.linalg.eigh(moment)
    return matrix @ directions * (1 + strength * values / values.mean()) ** -0.5


def without_shifts(matrix, shifts, count):
    """Project out the main directions in which whole cities move."""
    directions = np.linalg.svd(np.array(shifts) @ matrix, full_matrices=False)[2][:count]
    return matrix - matrix @ directions.T @ directions


def training_cities(table, description=SHAPE):
    """Of the cities in some rows of `halves`: their tiles, countries, and windows when shaken."""
    grounds, countries, pairs = [], [], []
    for row in table.itertuples():
        city = built_up(row.path)
        if len(city.tiles) >= LEAST_TILES:
            [windows] = windows_of([city], GRIDS, description=description)
            grounds.append(BuiltUpTiles(windows, city.block, middle(city.centres)))
            countries.append(row.country)
        if len(city.tiles) >= LEAST_SHAKEN_TILES:
            redrawn = sd.load(shaken(gpd.read_parquet(row.path), ERROR_M))
            pairs.append(paired_windows(city, redrawn, description))
    return grounds, countries, pairs


def sample_of_the_world(grounds):
    """Some windows of each city, and how close places are to the rest of their own city."""
    rng = np.random.default_rng(0)
    windows = [rng.permutation(used(ground.windows))[:SAMPLED_WINDOWS] for ground in grounds]
    places = np.repeat([ground.place for ground in grounds], list(map(len, windows)), axis=0)
    world = WorldSample(np.vstack(windows).astype(np.float16), places.round(1), np.zeros(2))
    own = [
        Pool([ground]).own_closeness(0, np.arange(len(ground.block)), world)[1]
        for ground in grounds
        if len(ground.block) >= LEAST_SCORED_TILES
    ]
    mean = np.mean([of_city.mean() for of_city in own])  # each city weighs the same
    variance = np.mean([np.mean((of_city - mean) ** 2) for of_city in own])
    return replace(world, usual=np.array([mean, np.sqrt(variance)]))


if __name__ == "__main__":
    *tables, archive = map(Path, sys.argv[1:])
    changes = [change for label in SAMPLES for change in style_changes(archive, label)]
    training = training_cities(halves(*tables)[0])
    np.savez_compressed(SHAPE.scale_file, **vars(learn(*training, changes)))
    np.savez_compressed(WORLD_SAMPLE_FILE, **vars(sample_of_the_world(training[0])))
