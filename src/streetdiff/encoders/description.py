"""A fixed, named description of each tile that rotation, mirroring and position do not change."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from streetdiff.arrays import Array, group_sum
from streetdiff.encoders.features import Encoder
from streetdiff.tiles.container import Tiles
from streetdiff.tiles.shape import Shape

_SMOOTHING = 3.0  # made-up observations in each histogram, which steady sparse tiles
# Shares of streets and junctions bear a little of the corners. Totals and blocks do not.
_WIDER_DISC = 1.15
_LENGTHS_M = (20, 30, 42, 56, 72, 92, 118, 150, 200, 280, 400)
_DEPARTURES_DEG = (0, 1, 2.5, 5, 10, 20, 45)
_RATIOS = (1, 1.03, 1.1, 1.3, 1.7, 2.5, 4, 7)


@dataclass(frozen=True)
class _Histogram:
    name: str
    tile: Array
    values: Array
    bins: tuple[float, ...]  # centres; a value is shared between its two nearest

    def roots(self, size: int) -> Array:
        """Square roots of smoothed shares, whose distances are Hellinger's."""
        count = len(self.bins)
        place = np.interp(self.values, self.bins, np.arange(count))
        lower = np.minimum(place.astype(np.int64), count - 2)
        cell, upper_share = self.tile * count + lower, place - lower
        counts = group_sum(cell, 1 - upper_share, size * count)
        counts += group_sum(cell + 1, upper_share, size * count)
        smoothed = counts.reshape(size, count) + _SMOOTHING / count
        roots: Array = np.sqrt(smoothed / smoothed.sum(axis=1, keepdims=True))
        return roots


def description(tiles: Tiles, *, disc: bool = True) -> dict[str, Array]:
    """One column per name. Only the disc inside a square tile has no direction of its own."""
    inner, wider = (Shape(tiles, reach if disc else np.inf) for reach in (1, _WIDER_DISC))
    columns = dict(_totals(inner))
    columns |= {f"order_{order}": np.abs(wider.harmonic(order)) for order in (2, 4, 6, 8, 12, 16)}
    for histogram in (*_streets(wider), *_junctions(wider), *_blocks(inner)):
        names = (f"{histogram.name}_{centre:g}" for centre in histogram.bins)
        columns.update(zip(names, histogram.roots(len(tiles)).T, strict=True))
    return columns


def describe_tiles(tiles: Tiles, *, disc: bool = True) -> Array:
    return np.column_stack(list(description(tiles, disc=disc).values())).astype(np.float32)


def _totals(shape: Shape) -> Iterator[tuple[str, Array]]:
    yield "junctions", np.sqrt(group_sum(shape.tile, shape.inside, shape.size))
    yield "streets", np.log1p(group_sum(shape.street_tile, None, shape.size))
    yield "length", np.sqrt(group_sum(shape.street_tile, shape.length_m, shape.size))
    yield "blocks", np.sqrt(group_sum(shape.faces.tile, None, shape.size))
    yield "enclosed", np.sqrt(group_sum(shape.faces.tile, shape.faces.area_m2, shape.size))


def _streets(shape: Shape) -> Iterator[_Histogram]:
    tile, length_m = shape.street_tile, shape.length_m
    low, high = np.sort(shape.street_count[shape.ends].clip(1, 4)).T
    yield _Histogram("degree_pair", tile, 10 * low + high, (12, 13, 14, 22, 23, 24, 33, 34, 44))
    yield _Histogram("length", tile, length_m, _LENGTHS_M)
    for name, chosen in (("dead_end", low == 1), ("tee", high == 3), ("cross", low == 4)):
        yield _Histogram(f"{name}_length", tile[chosen], length_m[chosen], _LENGTHS_M[::2])
    main_axis = np.angle(shape.harmonic(4)) / 4
    off_axis = _off_square(np.degrees(shape.bearing - main_axis[tile]))
    yield _Histogram("off_axis", tile, off_axis, _DEPARTURES_DEG)


def _junctions(shape: Shape) -> Iterator[_Histogram]:
    inside = shape.inside
    yield _Histogram("degree", shape.tile[inside], shape.street_count[inside], (1, 2, 3, 4, 5, 6))
    for degree, smallest, largest in (
        (3, (20, 45, 65, 78, 86, 90, 105), (130, 155, 172, 180, 188, 210, 260)),
        (4, (20, 45, 65, 78, 86, 90), (90, 94, 102, 115, 140, 180)),
    ):
        arms = shape.arms_of(degree)
        tile, angles = shape.arm_tile[arms[:, 0]], shape.angle_deg[arms]
        yield _Histogram(f"least_angle_{degree}", tile, angles.min(axis=1), smallest)
        yield _Histogram(f"widest_angle_{degree}", tile, angles.max(axis=1), largest)

    arm = np.flatnonzero(shape.degree[shape.arm_junction] > 1)
    tile, angle = shape.arm_tile[arm], shape.angle_deg[arm]
    yield _Histogram("off_square", tile, _off_square(angle), _DEPARTURES_DEG)
    turning = np.abs(angle - 180) > 30
    yield _Histogram(
        "corner_ratio", tile[turning], _ratio(shape, arm, shape.next_arm[arm])[turning], _RATIOS
    )

    # Streets that carry on through a junction, past no side street or past one.
    arm = np.flatnonzero(shape.degree[shape.arm_junction] > 3)
    one = np.concatenate([np.arange(len(shape.next_arm)), arm])
    other = np.concatenate([shape.next_arm, shape.next_arm[shape.next_arm[arm]]])
    bend = np.abs(np.degrees(shape.arm_heading[other] - shape.arm_heading[one]) % 360 - 180)
    through = bend < 30
    tile = shape.arm_tile[one[through]]
    yield _Histogram("bend", tile, bend[through], (0, 0.4, 1, 2.5, 5, 10, 25))
    yield _Histogram("through_ratio", tile, _ratio(shape, one, other)[through], _RATIOS)


def _blocks(shape: Shape) -> Iterator[_Histogram]:
    faces = shape.faces
    side_m = np.sqrt(faces.area_m2)
    yield _Histogram("block_side", faces.tile, side_m, (25, 42, 58, 74, 92, 115, 145, 190, 280))
    yield _Histogram(
        "compactness", faces.tile, faces.compactness, (0.2, 0.4, 0.55, 0.65, 0.72, 0.78)
    )
    yield _Histogram("elongation", faces.tile, faces.elongation, (0, 0.15, 0.3, 0.45, 0.6, 0.8))
    yield _Histogram("corners", faces.tile, faces.corners, (3, 4, 5, 7, 10))
    yield _Histogram("rim_junctions", faces.tile, faces.junctions, (3, 4, 5, 6, 8, 12))


def _off_square(angle_deg: Array) -> Array:
    departure: Array = np.abs((angle_deg + 45) % 90 - 45)
    return departure


def _ratio(shape: Shape, one: Array, other: Array) -> Array:
    """The longer of two arms over the shorter."""
    quotient = shape.length_m[shape.arm_street[one]] / shape.length_m[shape.arm_street[other]]
    return np.maximum(quotient, 1 / quotient)


DESCRIPTION = Encoder("description", describe_tiles)
