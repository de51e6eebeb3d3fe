"""Find the segments near a point, and those that cross, at a cost in step with their number.

Positions are in metres, and segments are (n, 2, 2).
"""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from streetdiff import limits
from streetdiff.arrays import Array, distinct, norm, offsets_of, owner_of, ratio
from streetdiff.errors import InputError

_STRETCH_M = (3.0, 12.0, 45.0)  # a short stretch needs only a short search
_PAIRS_AT_ONCE = 200_000
_SLACK = 1e-9


class CrowdedLinesError(InputError):
    """The lines lie too close together to be searched."""


def near_segments(points: Array, segments: Array, reach_m: float) -> tuple[Array, Array]:
    """Each pair of a point and a segment within reach of it, in order."""
    middles, segment, size = _sized_stretches(segments)
    keys = [np.zeros(0, np.int64)]
    for number, stretch_m in enumerate(_STRETCH_M):
        rows = np.flatnonzero(size == number)
        for point, stretch in _close_pairs(points, middles[rows], reach_m + stretch_m / 2):
            near = segment[rows[stretch]]
            gap_m = project(points.take(point, axis=0), segments.take(near, axis=0))[1]
            keys.append((point << 32 | near)[gap_m <= reach_m])
    pairs = distinct(np.concatenate(keys))
    return pairs >> 32, pairs & 0xFFFFFFFF


def crossing_segments(points: Array, links: Array, least_deg: float) -> tuple[Array, Array]:
    """Pairs of links, (n, 2), that cross and share no point, and how far along each they do.

    Links that meet at less than `least_deg` do not count.
    """
    segments = points[links]
    middles, segment, size = _sized_stretches(segments)
    keys = [np.zeros(0, np.int64)]
    for number, stretch_m in enumerate(_STRETCH_M):
        shorter, longer = np.flatnonzero(size <= number), np.flatnonzero(size == number)
        for short, long in _close_pairs(middles[shorter], middles[longer], stretch_m):
            short, long = shorter[short], longer[long]
            is_new = (size[short] < number) | (short < long)
            first, second = segment[short[is_new]], segment[long[is_new]]
            (a, b), (c, d) = links[first].T, links[second].T
            apart = (a != c) & (a != d) & (b != c) & (b != d)
            first, second = first[apart], second[apart]
            along = _meeting(segments[first], segments[second], least_deg)
            crosses = (np.abs(along - 0.5) <= 0.5 + _SLACK).all(axis=1)
            keys.append((np.minimum(first, second) << 32 | np.maximum(first, second))[crosses])
    key = distinct(np.concatenate(keys))
    pairs = np.column_stack([key >> 32, key & 0xFFFFFFFF])
    return pairs, _meeting(segments[pairs[:, 0]], segments[pairs[:, 1]], least_deg).clip(0, 1)


def project(points: Array, segments: Array) -> tuple[Array, Array]:
    """How far along each segment its point's foot lies, and the distance to it."""
    # Axis by axis, since NumPy is slow on rows of two.
    (x, y), ((x0, y0), (x1, y1)) = points.T, segments.transpose(1, 2, 0)
    step_x, step_y, reach_x, reach_y = x1 - x0, y1 - y0, x - x0, y - y0
    along = ratio(reach_x * step_x + reach_y * step_y, step_x**2 + step_y**2, 0).clip(0, 1)
    return along, np.sqrt((reach_x - along * step_x) ** 2 + (reach_y - along * step_y) ** 2)


def point_along(segments: Array, along: Array) -> Array:
    """The position at a share of the way along each segment."""
    start, end = segments.transpose(1, 2, 0)
    return np.column_stack([start[axis] + along * (end[axis] - start[axis]) for axis in (0, 1)])


def _meeting(first: Array, second: Array, least_deg: float) -> Array:
    """The share of the way along both, (n, 2), at which their lines meet. NaN if near parallel."""

    def cross(left: Array, right: Array) -> Array:
        area: Array = left[:, 0] * right[:, 1] - left[:, 1] * right[:, 0]
        return area

    first_step, second_step = first[:, 1] - first[:, 0], second[:, 1] - second[:, 0]
    between, turn = second[:, 0] - first[:, 0], cross(first_step, second_step)
    least_turn = np.sin(np.radians(least_deg)) * norm(first_step) * norm(second_step)
    turn[np.abs(turn) < least_turn] = 0
    return np.column_stack([ratio(cross(between, s), turn) for s in (second_step, first_step)])


def stretches(segments: Array, longest_m: float) -> tuple[Array, Array, Array]:
    """Each segment cut into equal stretches: the middle, the segment and the length of each."""
    length_m = norm(segments[:, 1] - segments[:, 0])
    counts = (length_m // longest_m).astype(np.int64) + 1
    offsets = offsets_of(counts)
    segment = owner_of(offsets)
    along = (np.arange(len(segment)) - offsets[segment] + 0.5) / counts[segment]
    return point_along(segments.take(segment, axis=0), along), segment, (length_m / counts)[segment]


def _sized_stretches(segments: Array) -> tuple[Array, Array, Array]:
    """As `stretches`, with the first of `_STRETCH_M` that each fits in place of its length."""
    middles, segment, length_m = stretches(segments, _STRETCH_M[-1])
    return middles, segment, np.searchsorted(_STRETCH_M[:-1], length_m)


def _close_pairs(points: Array, others: Array, radius_m: float) -> Iterator[tuple[Array, Array]]:
    """The pairs within a radius, a batch at a time. Past the limit, refuses before it starts."""
    if not len(points) or not len(others):
        return
    tree = _tree(others)
    sample = points[:: max(len(points) // 500, 1)]
    crowding = tree.query_ball_point(sample, radius_m, return_length=True).mean()
    if crowding > limits.NEAR_STRETCHES and crowding * len(points) > _PAIRS_AT_ONCE:
        raise CrowdedLinesError.of(
            "crowded_lines",
            "The lines lie too close together for streets: about {stretches:,.0f} stretches "
            "within {radius_m:.0f} m of each point, and the limit is {most}.",
            "Check that {--crs} gives the right unit, and keep only the streets, with {--where}.",
            stretches=crowding,
            radius_m=radius_m,
            most=limits.NEAR_STRETCHES,
        )
    batch = int(_PAIRS_AT_ONCE / max(crowding, 1)) + 1
    for start in range(0, len(points), batch):
        pairs = _tree(points[start : start + batch]).sparse_distance_matrix(
            tree, radius_m, output_type="ndarray"
        )
        yield pairs["i"] + start, pairs["j"]


def _tree(points: Array) -> KDTree:
    return KDTree(points, 32, compact_nodes=False, balanced_tree=False)
