"""The one meaning of "built up". All other ground is countryside, and its pattern is fringe."""

from collections.abc import Mapping

from streetdiff.arrays import Array

_LEAST_JUNCTIONS_PER_KM2 = 20
_LARGE_BLOCKS_PER_KM2 = (5, 20)  # of 20 ha down to 5 ha
_LEAST_SERVED = 0.7  # a grid of 400 m has 0.75


def is_built_up(measures: Mapping[str, Array]) -> Array:
    """Which windows or tiles have 20 junctions to the km², or `has_large_blocks`."""
    is_dense: Array = measures["junctions_per_km2"] >= _LEAST_JUNCTIONS_PER_KM2
    return is_dense | has_large_blocks(measures)


def has_large_blocks(measures: Mapping[str, Array]) -> Array:
    """Where streets close round city blocks of 5 to 20 ha, and 70% of the ground is near one.

    Country lanes can have as many junctions, but they enclose little or leave wide fields.
    """
    least, most = _LARGE_BLOCKS_PER_KM2
    blocks = measures["city_blocks_per_km2"]
    is_large: Array = (least <= blocks) & (blocks <= most) & (measures["served"] >= _LEAST_SERVED)
    return is_large
