"""Find the segments near a point, and those that cross, at a cost in step with their number.

Positions are in metres, and segments are (n, 2, 2).
"""

from collections.abc import Iterator

import numpy as np

from streetdiff import limits
from streetdiff.arrays import Array, distinct, flat_ranges, norm, offsets_of, owner_of, ratio
from streetdiff.errors import InputError

_STRETCH_M = (3.0, 12.0, 45.0)  # a short stretch needs only a short search
_PAIRS_AT_ONCE = 200_000
_SAMPLED_BOXES = 2000
_CELLS_PER_POINT = 4
_CELL_REACHES = 8
_SLACK = 1e-9
_ROUNDING_M = 1e-6


class CrowdedLinesError(InputError):
    """The lines lie too close together to be searched."""


def near_segments(points: Array, segments: Array, reach_m: float) -> tuple[Array, Array]:
    """Each pair of a point and a segment within reach of it, in order."""
    middles, half_sides, segment, size = _sized_stretches(segments)
    keys = [np.zeros(0, np.int64)]
    for number, stretch_m in enumerate(_STRETCH_M):
        rows = np.flatnonzero(size == number)
        boxes = middles.take(rows, axis=0), half_sides.take(rows, axis=0) + reach_m
        for point, box in _points_in_boxes(points, *boxes, max(stretch_m / 2, reach_m * 2 / 3)):
            near = segment[rows[box]]
            gap_m = project(points.take(point, axis=0), segments.take(near, axis=0))[1]
            keys.append((point << 32 | near)[gap_m <= reach_m])
    pairs = distinct(np.concatenate(keys))
    return pairs >> 32, pairs & 0xFFFFFFFF


def near_points(points: Array, others: Array, reach_m: float) -> tuple[Array, Array]:
    """Each pair of a point and one of the others within reach of it."""
    pairs = [np.zeros((2, 0), np.int64)]
    for point, other in _points_in_boxes(
        points, others, np.array(reach_m), _CELL_REACHES * reach_m
    ):
        gap_m = norm(points.take(point, axis=0) - others.take(other, axis=0))
        pairs.append(np.compress(gap_m <= reach_m, [point, other], axis=1))
    point, other = np.hstack(pairs)
    return point, other


def crossing_segments(points: Array, links: Array, least_deg: float) -> tuple[Array, Array]:
    """Pairs of links, (n, 2), that cross and share no point, and how far along each they do.

    Links that meet at less than `least_deg` do not count.
    """
    segments = points.take(links, axis=0)
    middles, half_sides, segment, size = _sized_stretches(segments)
    keys = [np.zeros(0, np.int64)]
    for number, stretch_m in enumerate(_STRETCH_M):
        shorter, longer = np.flatnonzero(size <= number), np.flatnonzero(size == number)
        boxes = middles[longer], half_sides[longer] + stretch_m / 2
        for short, long in _points_in_boxes(middles[shorter], *boxes, stretch_m / 2):
            short, long = shorter[short], longer[long]
            is_new = (size[short] < number) | (short < long)
            first, second = segment[short[is_new]], segment[long[is_new]]
            (a, b), (c, d) = links.take(first, axis=0).T, links.take(second, axis=0).T
            apart = (a != c) & (a != d) & (b != c) & (b != d)
            first, second = first[apart], second[apart]
            along = _meeting(segments.take(first, axis=0), segments.take(second, axis=0), least_deg)
            crosses = np.logical_and(*(np.abs(along - 0.5) <= 0.5 + _SLACK).T)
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
    length_m = np.sqrt(sum((end - start) ** 2 for start, end in segments.T))
    counts = (length_m / longest_m).astype(np.int64) + 1
    offsets = offsets_of(counts)
    segment = owner_of(offsets)
    along = (np.arange(len(segment)) - offsets[segment] + 0.5) / counts[segment]
    return point_along(segments.take(segment, axis=0), along), segment, (length_m / counts)[segment]


def _sized_stretches(segments: Array) -> tuple[Array, Array, Array, Array]:
    """Each stretch's middle, the half sides of its box, its segment, and the size that it fits."""
    middles, segment, length_m = stretches(segments, _STRETCH_M[-1])
    counts = np.bincount(segment, minlength=len(segments))
    half_sides = np.column_stack(
        [(np.abs(end - start) / (2 * counts))[segment] for start, end in segments.T]
    )
    size = sum(length_m > most_m for most_m in _STRETCH_M[:-1])
    return middles, half_sides + _ROUNDING_M, segment, np.asarray(size)


def _points_in_boxes(
    points: Array, middles: Array, half_sides: Array, cell_m: float
) -> Iterator[tuple[Array, Array]]:
    """Each point with each box that holds it, and some other pairs, a batch at a time.

    Past the limit of crowding, it refuses before it starts.
    """
    if not len(points) or not len(middles):
        return
    cells, lows, highs = _Cells(points, cell_m), middles - half_sides, middles + half_sides
    sample = slice(None, None, max(len(middles) // _SAMPLED_BOXES, 1))
    per_box = cells.runs(lows[sample], highs[sample])[2].sum() / len(middles[sample])
    crowding = per_box * len(middles) / len(points)
    if crowding > limits.NEAR_STRETCHES and crowding * len(points) > _PAIRS_AT_ONCE:
        raise CrowdedLinesError.of(
            "crowded_lines",
            "The lines lie too close together for streets: about {stretches:,.0f} stretches "
            "within {radius_m:.0f} m of each point, and the limit is {most}.",
            "Check that {--crs} gives the right unit, and keep only the streets, with {--where}.",
            stretches=crowding,
            radius_m=half_sides.max() + cell_m,
            most=limits.NEAR_STRETCHES,
        )
    batch = int(_PAIRS_AT_ONCE / max(per_box, 4)) + 1
    for start in range(0, len(middles), batch):
        box, first, counts = cells.runs(lows[start : start + batch], highs[start : start + batch])
        yield cells.order[flat_ranges(first, counts)], np.repeat(box + start, counts)


class _Cells:
    """Points in order of their square cells, so that those of a row's next cells follow on.

    Rows start at scattered places of one table, whose size is in step with the number of points.
    So a far stray costs no memory, and a cell may also hold a few points from elsewhere.
    """

    def __init__(self, points: Array, cell_m: float) -> None:
        self._cell_m, self._west = cell_m, points[:, 0].min()
        self._starts = 1 << (_CELLS_PER_POINT * len(points)).bit_length()
        column, row = self._cell_of(points)
        self._columns = int(column.max()) + 1
        place = self._start_of(row) + column
        self.order = np.argsort(place)
        self._offsets = offsets_of(np.bincount(place, minlength=self._starts + self._columns))

    def runs(self, lows: Array, highs: Array) -> tuple[Array, Array, Array]:
        """For each row of cells of each box: the box, its first place in `order`, and how many."""
        (west, south), (east, north) = self._cell_of(lows), self._cell_of(highs)
        box = np.repeat(np.arange(len(lows)), north - south + 1)
        start = self._start_of(flat_ranges(south, north - south + 1))
        first, last = (
            self._offsets[start + column.clip(0, self._columns)[box]] for column in (west, east + 1)
        )
        return box, first, last - first

    def _cell_of(self, points: Array) -> tuple[Array, Array]:
        column, row = (points[:, 0] - self._west) / self._cell_m, points[:, 1] / self._cell_m
        return np.floor(column).astype(np.int64), np.floor(row).astype(np.int64)

    def _start_of(self, row: Array) -> Array:
        # The golden ratio spreads any run of rows evenly.
        start: Array = row * (int(0.618034 * self._starts) | 1) & (self._starts - 1)
        return start
