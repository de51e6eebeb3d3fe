"""Learn the weights of the pretrained encoder, and the fixed scale of its outputs.

    python scripts/learn_encoder.py TOWNS.csv GREAT_CITIES.csv neatnet-0.1.6.tar.gz [--twin]

The arguments are those of learn_scale.py. It needs torch 2.9, and about 35 minutes of one core.
No city within 40 km of one of the paper's 30 is used, nor a sample, nor a quarter of the others.
`--twin` leaves out another quarter, and writes to build/twin, for benchmarks/pretrained.py.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from encoder_training import AGREEMENTS, TrainingCity, stacked, train
from learn_scale import (
    PAPER,
    built_up,
    halves,
    learn,
    quietened,
    style_changes,
    training_cities,
    used,
)
from scipy.cluster.vq import kmeans2
from scipy.linalg import block_diag

from streetdiff.descriptions.description import SHAPE, Description, FixedScale
from streetdiff.descriptions.encoder import ENCODED, WEIGHTS_FILE, encoded_numbers
from streetdiff.geometry.earth import great_circle_m
from streetdiff.sources.city_table import GAWC30
from streetdiff.sources.samples import SAMPLES

APART_M = 40_000
LEAST_DEVIATION = 1e-3
UNSEEN, UNSEEN_BY_TWIN = 3, 1  # quarters
TWIN_FOLDER = Path(__file__).parents[1] / "build/twin"
SHAPE_WEIGHT, ENCODER_WEIGHT = 0.4, 0.9  # in the squared distance between two windows
WITHIN_QUIETING, DRAWING_QUIETING = 0.2, 1.5
KINDS_OF_WINDOW, SURE_WINDOWS = 60, 400
SQUARED_APART = 1.4  # two windows of the world


def cities_in_quarters(*table_paths):
    """The tables' rows, with the `quarter` of each, and without any near the paper's cities.

    Quarters 0 and 1 set the scales. Where a city has two files, the later is taken.
    """
    parts = []
    for number, half in enumerate(halves(*table_paths)):
        places, papers = (t[["lon", "lat"]].to_numpy(float) for t in (half, pd.read_csv(GAWC30)))
        is_apart = (great_circle_m(places[:, None], papers) > APART_M).all(axis=1)
        half = half[is_apart & ~half["city"].isin(PAPER)].drop_duplicates("city", keep="last")
        parts.append(half.assign(quarter=2 * number + np.arange(len(half)) % 2))
    return pd.concat(parts)


def description_in(folder):
    """As `ENCODED`, with the weights and the scale in a folder."""
    numbers = partial(encoded_numbers, file=folder / WEIGHTS_FILE.name)
    return Description(ENCODED.name, numbers, folder / ENCODED.scale_file.name)


def shifts_by_kind(exact, shaken, matrix):
    """How each kind of window moves when shaken. A city's mean would hide what only grids do."""
    kind = kmeans2((exact + shaken) / 2 @ matrix, KINDS_OF_WINDOW, minit="++", rng=0)[1]
    changes = [shaken[kind == one] - exact[kind == one] for one in np.unique(kind)]
    # The mean of few windows is mostly noise.
    return np.array([of.mean(axis=0) * min(1, len(of) / SURE_WINDOWS) ** 0.5 for of in changes])


def scale_of(folder, table, archive):
    """`morphology`'s scale for its numbers, joined with one learned likewise for the outputs."""
    # The scale is yet to be made, so the weights stand for it in the cache.
    description = replace(description_in(folder), scale_file=folder / WEIGHTS_FILE.name)
    grounds, countries, pairs = training_cities(table, description)
    changes = [change for label in SAMPLES for change in style_changes(archive, label, description)]
    shape, cities = SHAPE.scale, [used(ground.windows) for ground in grounds]
    windows = np.vstack(cities)
    is_live = windows.std(axis=0) > LEAST_DEVIATION  # training leaves some outputs always at 0
    is_output = np.arange(len(is_live)) >= len(shape.mean)
    outputs = np.s_[..., is_live & is_output]
    learned = learn(
        [replace(ground, windows=ground.windows[outputs]) for ground in grounds],
        countries,
        [pair[outputs] for pair in pairs],
        [change[outputs] for change in changes],
    )
    of_live = np.eye(is_output.sum(), dtype=np.float32)[:, is_live[is_output]]
    mean, for_rates = of_live @ learned.mean, of_live @ learned.for_rates @ of_live.T
    joined = block_diag(shape.for_rates * SHAPE_WEIGHT**0.5, for_rates * ENCODER_WEIGHT**0.5)
    # The two parts say much the same of a window, which would count twice.
    joined = quietened(joined, [city - city.mean(axis=0) for city in cities], WITHIN_QUIETING)
    joined = quietened(joined, [shifts_by_kind(*np.hstack(pairs), joined)], DRAWING_QUIETING)
    joined *= np.sqrt(SQUARED_APART / (2 * (windows @ joined).var(axis=0).sum()))
    return FixedScale(
        np.append(shape.mean, mean),
        joined.astype(np.float32),
        block_diag(shape.for_distances, np.zeros_like(for_rates)),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs=2, type=Path)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--twin", action="store_true")
    given = parser.parse_args()
    folder, unseen = (TWIN_FOLDER, UNSEEN_BY_TWIN) if given.twin else (WEIGHTS_FILE.parent, UNSEEN)
    folder.mkdir(parents=True, exist_ok=True)
    table = cities_in_quarters(*given.tables)
    paths = table["path"][table["quarter"] != unseen]
    cities = [TrainingCity.of(built_up(path)) for path in paths]
    weights = stacked([train(cities, agreement) for agreement in AGREEMENTS])
    np.savez_compressed(folder / WEIGHTS_FILE.name, **weights)
    scale = scale_of(folder, table[table["quarter"] < 2], given.archive)
    np.savez_compressed(folder / ENCODED.scale_file.name, **vars(scale))


if __name__ == "__main__":
    main()
