"""Distances between tiles' descriptions. They are not rates."""

from collections.abc import Sequence

import numpy as np

from streetdiff.arrays import Array
from streetdiff.cities.city import City
from streetdiff.encoders.description import describe_tiles

_LEAST_SPREAD = 0.02


def scaled_descriptions(cities: Sequence[City], *, disc: bool = True) -> list[Array]:
    """Scaled so that a distance is the root mean square of differences in standard deviations."""
    descriptions = [describe_tiles(city.tiles, disc=disc) for city in cities]
    pooled = np.concatenate(descriptions)
    variance = pooled.var(axis=0) if len(pooled) else 1
    scale = np.sqrt(pooled.shape[1] * (variance + _LEAST_SPREAD**2))
    return [description / scale for description in descriptions]
