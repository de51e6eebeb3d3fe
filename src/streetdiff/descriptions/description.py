"""A `Description`: the numbers by which windows are known, and the fixed scales of those.

The scales are fixed so that no figure depends on which other cities are present.
`scripts/learn_scale.py` learns them from 115 towns and 29 large cities. The paper's cities, the
samples and half of the others are held out. A country weighs as the root of its number of cities.

- Each number is standardised.
- What varies between cities is favoured, by (variance between / within)^0.25: each number for
  rates, and each linear discriminant for distances.
- For rates, the directions in which single windows vary with mapping style are shrunk.
- Seven directions are projected out: the main three in which cities move when every vertex gets an
  error of 2 m, and the main four in which they move with mapping style.

Mapping style is learned from the samples: each against its centrelines, and against its streets
drawn straight. Rates do without the discriminants, which flatter the cities that taught them by
about 0.013. Two windows of the world end up about 1 apart.

The descriptor distance is the root mean square difference between two tiles' morphology numbers, on
the fixed scale for rates. A tile has the mean of its windows or, in `change`, the numbers of its
own streets, so that a change next door moves none. It has no interval, and is not a rate. Sparse
tiles have noisy descriptions.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from streetdiff.arrays import Array
from streetdiff.cache import file_digest
from streetdiff.descriptions.cover import Cover
from streetdiff.descriptions.numbers import shape_numbers
from streetdiff.tiles.container import Tiles

_ROTATIONS = 5  # each gives two features for every column
_TO_DEVIATIONS = math.sqrt(2)  # the scale puts two windows of the world about 1 apart


@dataclass(frozen=True)
class FixedScale:
    """Two windows of the world lie about 1 apart, so that exp(-distance²) suits as a kernel."""

    mean: Array  # (columns,)
    for_rates: Array  # (columns, columns) has learned nothing that names a city
    for_distances: Array  # (columns, columns) also favours what tells cities apart


@dataclass(frozen=True, repr=False)
class Description:
    """A way to describe windows. All that depends on its columns asks this object.

    Described windows are arrays of (..., columns). Any further columns are those of attributes,
    which come scaled.

    Attributes:
        name: Tells it from other descriptions.
        numbers: Gives each column by its name, with a row per window.
        scale_file: Holds its `FixedScale`.
    """

    name: str
    numbers: Callable[[Cover], dict[str, Array]]
    scale_file: Path

    def __repr__(self) -> str:
        return self.key

    @property
    def key(self) -> str:
        """Stands for it in cache keys, beside the version of the code."""
        return f"{self.name} {_digest_of(self.scale_file)}"

    @property
    def columns(self) -> list[str]:
        """Their names, which are the same for any streets."""
        corners = np.array([(0, 0), (100, 0), (0, 100)], np.float32)
        sides, offsets = np.array([(0, 1), (1, 2), (0, 2)]), np.array([0, 3])
        triangle = Tiles(corners, np.full(3, 2), sides, offsets, offsets, np.array([np.inf]))
        return list(self.numbers(Cover.of_tiles(triangle, disc=False)))

    @property
    def scale(self) -> FixedScale:
        """Its packaged constants."""
        return _scale_in(self.scale_file)

    def of_windows(self, cover: Cover) -> Array:
        """The numbers as (windows, columns)."""
        return np.column_stack(list(self.numbers(cover).values())).astype(np.float32)

    def of_tiles(self, tiles: Tiles, *, disc: bool = True, area_km2: float = 1.0) -> Array:
        """The numbers of each tile's own streets, for tiles with no network round them."""
        return self.of_windows(Cover.of_tiles(tiles, disc=disc, area_km2=area_km2))

    def rate_points(self, described: Array) -> Array:
        """Described windows as the classifier sees them."""
        return self._scaled(described, self.scale.for_rates)

    def distance_points(self, described: Array) -> Array:
        """Described windows as the distance between cities sees them."""
        return self._scaled(described, self.scale.for_distances)

    def match_points(self, described: Array) -> Array:
        """Described places as they are matched with each other.

        A distance is the root mean square of the differences, in the world's standard deviations.
        """
        return self.rate_points(described) * _TO_DEVIATIONS

    def embed(self, windows: Array) -> Array:
        """Each tile's mean vector, (tiles, features). The product of two is the kernel's value.

        The features are random Fourier ones (Rahimi and Recht 2007).

        Args:
            windows: (tiles, grids, columns), with NaN for a window that is not used.
        """
        frequencies = _frequencies(windows.shape[2])
        is_used = ~np.isnan(windows[:, :, 0])
        share = (is_used / is_used.sum(axis=1, keepdims=True)).astype(np.float32)
        share /= np.float32(np.sqrt(frequencies.shape[1]))
        points = np.nan_to_num(self.distance_points(windows)).reshape(-1, len(frequencies))
        phase = (points @ frequencies).reshape(*is_used.shape, frequencies.shape[1])
        return np.hstack([(share[:, None] @ wave(phase))[:, 0] for wave in (np.cos, np.sin)])

    def _scaled(self, described: Array, matrix: Array) -> Array:
        numbers, attributes = np.split(described, [len(matrix)], axis=-1)
        rows = numbers.reshape(-1, len(matrix)) - self.scale.mean
        points: Array = (rows @ matrix).reshape(numbers.shape)
        return np.concatenate([points, attributes], axis=-1) if attributes.shape[-1] else points


SHAPE = Description("shape", shape_numbers, Path(__file__).parents[1] / "data" / "scale.npz")

_digest_of = cache(file_digest)


@cache
def _scale_in(file: Path) -> FixedScale:
    with np.load(file) as stored:
        return FixedScale(**stored)


@cache
def _frequencies(columns: int) -> Array:
    """Orthogonal within each rotation, which lowers the error (Yu and others 2016)."""
    # NumPy keeps this generator's stream the same in every release.
    random = np.random.RandomState(0)
    rotations = []
    for _ in range(_ROTATIONS):
        rotation, triangle = np.linalg.qr(random.standard_normal((columns, columns)))
        lengths = np.sqrt(2 * random.chisquare(columns, columns))
        rotations.append(rotation * np.sign(triangle.diagonal()) * lengths)
    return np.hstack(rotations).astype(np.float32)


def mean_of_windows(values: Array) -> Array:
    """(tiles, grids, ...) to (tiles, ...), passing over the windows that are NaN."""
    is_known = ~np.isnan(values)
    counts = is_known.sum(axis=1, dtype=values.dtype)
    mean: Array = np.where(is_known, values, 0).sum(axis=1) / np.where(counts, counts, np.nan)
    return mean
