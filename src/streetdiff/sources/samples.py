"""The seven real cities that ship in the package. scripts/make_samples.py writes them."""

from pathlib import Path

import numpy as np

from streetdiff.arrays import offsets_of
from streetdiff.errors import InputError
from streetdiff.geometry.paths import Paths
from streetdiff.sources.places.gazetteer import fold
from streetdiff.sources.raw import OPENSTREETMAP, RawStreets

SAMPLES = ("Aleppo", "Auckland", "Bucaramanga", "Douala", "Liège", "Salt Lake City", "Wuhan")
SUFFIX = ".npz"


def slug(label: str) -> str:
    return fold(label).replace(" ", "-")


def sample_label(name: str) -> str:
    for label in SAMPLES:
        if fold(name).replace(" ", "") == fold(label).replace(" ", ""):
            return label
    raise InputError(f"Unknown sample {name!r}. Choose from: {', '.join(map(slug, SAMPLES))}.")


def sample_path(label: str) -> Path:
    return Path(__file__).parents[1] / "data" / f"{slug(label)}{SUFFIX}"


def read_sample(path: Path) -> RawStreets:
    with np.load(path) as stored:
        points = np.cumsum(stored["steps"].T, axis=0, dtype=np.int64) / 1e7
        paths = Paths(points, np.arange(len(points)), offsets_of(stored["counts"]))
    return RawStreets(paths.welded(), None, OPENSTREETMAP)
