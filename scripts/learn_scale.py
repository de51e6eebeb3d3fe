"""Learn the fixed scale of descriptions, src/streetdiff/data/scale.npz.

    python scripts/learn_scale.py SOURCES.csv neatnet-0.1.6.tar.gz

The table lists real cities, with the columns `source` and `country`. Only every second one is
used, so that the others can judge the constants. The archive is that of make_samples.py.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from make_samples import drive_streets
from scipy.linalg import eigh

import streetdiff as sd
from streetdiff.cities.windows import windows_of
from streetdiff.encoders.scale import SCALE_FILE, Scale
from streetdiff.sources.samples import SAMPLES, slug

GRIDS = 4
LEAST_SPREAD = 0.02
STYLE_DIRECTIONS = 4
POWER = 0.25  # of a column's or a direction's variance between cities over that within
SHRINKAGE = 0.1


def halves(table_path):
    """The table's rows that set the constants, and those that did not. Neither has a sample."""
    table = pd.read_csv(table_path, keep_default_na=False).sort_values("source")
    table = table[~table["source"].str.removesuffix(".parquet").isin(map(slug, SAMPLES))]
    table["path"] = [Path(table_path).parent / source for source in table["source"]]
    return table.iloc[::2], table.iloc[1::2]


def built_up(path):
    return sd.load(path, area="urban", size=40)


def style_changes(archive, label):
    """How a sample's windows change as centrelines, and with every street drawn straight."""
    mapped = sd.load(f"sample:{label}")
    streets = mapped.network.to_geopandas().query("u != v")
    straight = shapely.linestrings(mapped.network.junctions[streets[["u", "v"]]])
    changes = []
    for lines in (
        drive_streets(archive, label, "simplified"),
        streets.set_geometry(straight, crs=4326),
    ):
        other = sd.load(lines.geometry)
        _, *rows = np.intersect1d(mapped.table["tile"], other.table["tile"], return_indices=True)
        before, after = windows_of([mapped, other], GRIDS)
        changes.append(used(after[rows[1]] - before[rows[0]]))
    return changes


def used(windows):
    return windows[~np.isnan(windows[:, :, 0])].astype(float)


def learn(cities, countries, changes):
    """The scale, from each city's descriptions and each array of changes in mapping style."""
    counts = Counter(countries)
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
    for_rates = quieten_style(standard * telling, changes)

    values, directions = eigh(
        standard @ between @ standard, standard @ within @ standard + SHRINKAGE * np.eye(columns)
    )
    for_distances = drop_style(standard @ directions * values.clip(0) ** POWER, changes)

    def at_unit_distance(matrix):
        return matrix / np.sqrt(2 * np.trace(matrix.T @ (within + between) @ matrix))

    arrays = weights @ means, at_unit_distance(for_rates), at_unit_distance(for_distances)
    return Scale(*(array.astype(np.float32) for array in arrays))


def quieten_style(matrix, changes):
    """Shrink the directions in which single windows vary with the mapping, then `drop_style`."""
    moment = np.mean(
        [(change @ matrix).T @ (change @ matrix) / len(change) for change in changes], axis=0
    )
    values, directions = np.linalg.eigh(moment)
    return drop_style(matrix @ directions * (1 + values / values.mean()) ** -0.5, changes)


def drop_style(matrix, changes):
    """Project out the main directions in which whole cities move with the mapping."""
    shifts = np.array([change.mean(axis=0) for change in changes]) @ matrix
    directions = np.linalg.svd(shifts, full_matrices=False)[2][:STYLE_DIRECTIONS]
    return matrix - matrix @ directions.T @ directions


def training_cities(table_path):
    """The descriptions and the countries of the cities that set the constants."""
    table, _ = halves(table_path)
    cities = [built_up(path) for path in table["path"]]
    has_tiles = [len(city.tiles) >= 8 for city in cities]
    chosen = [city for city, is_kept in zip(cities, has_tiles, strict=True) if is_kept]
    return list(map(used, windows_of(chosen, GRIDS))), table["country"][has_tiles].tolist()


if __name__ == "__main__":
    changes = [change for label in SAMPLES for change in style_changes(Path(sys.argv[2]), label)]
    np.savez_compressed(SCALE_FILE, **vars(learn(*training_cities(sys.argv[1]), changes)))
