"""The seven real cities that ship in the package. scripts/make_samples.py writes them."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from streetdiff.arrays import Array, offsets_of, starts_of_runs
from streetdiff.errors import InputError
from streetdiff.geometry.paths import Paths
from streetdiff.settings import Reading
from streetdiff.sources.osm.way_tags import OplTags
from streetdiff.sources.osm.ways import with_tags
from streetdiff.sources.places.spelling import fold
from streetdiff.sources.raw import OPENSTREETMAP, RawStreets
from streetdiff.sources.where import is_about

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


def sample_points(path: Path) -> Array:
    """(points, 2) those of all a sample's lines, in degrees."""
    with np.load(path) as stored:
        points: Array = np.cumsum(stored["steps"].T, axis=0, dtype=np.int64) / 1e7
    return points


def sample_lines(path: Path) -> Paths:
    """A sample's lines, which run from junction to junction whatever their classes."""
    points = sample_points(path)
    with np.load(path) as stored:
        return Paths(points, np.arange(len(points)), offsets_of(stored["counts"])).welded()


def read_sample(path: Path, reading: Reading) -> RawStreets:
    """A sample's streets, with a path for each stretch of one class."""
    if reading.where is not None and not is_about(reading.where, ["highway"]):
        raise InputError.of(
            "bad_where",
            "Cannot apply {--where} {where!r}.",
            "A sample has only the tag highway, so write SQL such as \"highway <> 'residential'\".",
            where=reading.where,
        )
    lines = sample_lines(path)
    with np.load(path) as stored:
        classes, segment_class = stored["classes"].tolist(), stored["segment_class"]
    segments, line = lines.segments()
    first = np.flatnonzero(starts_of_runs(line) | starts_of_runs(segment_class))
    steps = np.insert(segments[:, 1], first, segments[first, 0])
    paths = Paths(lines.points, steps, np.append(first + np.arange(len(first)), len(steps)))
    tags = pa.array([f"Thighway={name}" for name in classes]).take(segment_class[first])
    return with_tags(RawStreets(paths, None, OPENSTREETMAP), OplTags(tags), reading)
