"""A fixed, named description of each window that rotation, mirroring and position do not change.

Sources place a junction a few metres apart, and a plan places it exactly. That turns a short street
further than a long one, so an angle between streets of lengths a and b has a slack of 7 m · √(1/a²
+ 1/b²) radians, and at most 15°: 5.7° for two streets of 100 m. Only its departure from square or
straight beyond the slack counts. The same holds for a bearing against the main axis, and for the
logarithm of a ratio of lengths. What is left of the drawing is projected out by the scale.

The 139 columns are:

- `junctions`, `length`, `blocks`, `enclosed`: the root of the junctions, metres of street, city
  blocks and m² inside those, per km².
- `streets`: the logarithm of 1 plus the streets per km².
- `order_2` to `order_8`: how well the bearings line up at that harmonic, from 0 to 1.
- All others, such as `length_150` or `degree_4`: the root of the smoothed share of a histogram's
  bin. The number is the bin's centre, in metres or degrees where it has a unit.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from streetdiff.arrays import Array, group_sum
from streetdiff.descriptions.cover import Cover, off_square
from streetdiff.descriptions.shape import Shape

DRAWN_WITHIN_M = 7.0  # a street's end may lie so far to the side of where its other end points
_MOST_SLACK_DEG = 15.0

_SMOOTHING = 3.0  # made-up observations in each histogram, which steady sparse windows
_LENGTHS_M = (20, 30, 42, 56, 72, 92, 118, 150, 200, 280, 400)
_DEPARTURES_DEG = (0, 5, 10, 20, 45)
_RATIOS = (1, 1.1, 1.3, 1.7, 2.5, 4, 7)
_THROUGH_SLACK = 1.2  # a junction that is moved aside turns both of its streets the same way


def slack_deg(*lengths_m: Array) -> Array:
    """How far drawing alone may turn one street of such a length, or two against each other."""
    radians = DRAWN_WITHIN_M * np.sqrt(sum(length_m**-2.0 for length_m in lengths_m))
    slack: Array = np.minimum(np.degrees(radians), _MOST_SLACK_DEG)
    return slack


def beyond(departure: Array, slack: Array) -> Array:
    """The part of each departure that its slack does not explain."""
    rest: Array = np.maximum(departure - slack, 0)
    return rest


def squared_up(angle_deg: Array, slack: Array) -> Array:
    """Angles moved towards the nearest multiple of 90 degrees, by at most their slack."""
    departure = angle_deg - 90 * np.rint(angle_deg / 90)
    squared: Array = angle_deg - departure.clip(-slack, slack)
    return squared


def length_ratio(one_m: Array, other_m: Array) -> Array:
    """The longer of two streets over the shorter, and 1 where drawing could explain the rest."""
    slack = np.radians(slack_deg(one_m, other_m))
    longer: Array = np.exp(beyond(np.abs(np.log(one_m / other_m)), slack))
    return longer


@dataclass(frozen=True)
class _Histogram:
    name: str
    owner: Array  # the junction, street or face of each value
    values: Array
    bins: tuple[float, ...]  # centres; a value is shared between its two nearest

    def counts(self, owners: int) -> Array:
        """(owners, bins)"""
        count = len(self.bins)
        place = np.interp(self.values, self.bins, np.arange(count))
        lower = np.minimum(place.astype(np.int64), count - 2)
        cell, upper_share = self.owner * count + lower, place - lower
        counts = group_sum(cell, 1 - upper_share, owners * count)
        counts += group_sum(cell + 1, upper_share, owners * count)
        return counts.reshape(owners, count)

    def columns(self, counts: Array) -> Iterator[tuple[str, Array]]:
        """Square roots of smoothed shares, whose distances are Hellinger's."""
        smoothed = counts + _SMOOTHING / len(self.bins)
        roots = np.sqrt(smoothed / smoothed.sum(axis=1, keepdims=True))
        return zip((f"{self.name}_{centre:g}" for centre in self.bins), roots.T, strict=True)


def shape_numbers(cover: Cover) -> dict[str, Array]:
    """One column per name, with a row per window."""
    shape = cover.shape
    columns = dict(_totals(cover))
    columns |= {f"order_{order}": np.abs(cover.harmonic(order)) for order in (2, 4, 6, 8)}
    window, street = cover.street_pairs
    turn_deg = beyond(cover.off_axis_deg, slack_deg(shape.length_m)[street])
    off_axis = _Histogram("off_axis", window, turn_deg, _DEPARTURES_DEG)
    columns.update(off_axis.columns(off_axis.counts(cover.size)))
    for members, histograms in (
        (cover.streets, _streets(shape)),
        (cover.junctions, _junctions(shape)),
        (cover.faces, _blocks(shape)),
    ):
        for histogram in histograms:
            columns.update(histogram.columns(members @ histogram.counts(members.shape[1])))
    return columns


def _totals(cover: Cover) -> Iterator[tuple[str, Array]]:
    def per_km2(members: sparse.csr_array, values: Array | None = None) -> Array:
        total: Array = members @ (np.ones(members.shape[1]) if values is None else values)
        return total / cover.area_km2

    yield "junctions", np.sqrt(per_km2(cover.junctions))
    yield "streets", np.log1p(per_km2(cover.streets))
    yield "length", np.sqrt(per_km2(cover.streets, cover.shape.length_m))
    yield "blocks", np.sqrt(per_km2(cover.faces))
    yield "enclosed", np.sqrt(per_km2(cover.faces, cover.shape.faces.area_m2))


def _streets(shape: Shape) -> Iterator[_Histogram]:
    street, length_m = np.arange(len(shape.ends)), shape.length_m
    counts = shape.street_count[shape.ends.T].clip(1, 4)
    low, high = np.minimum(*counts), np.maximum(*counts)
    yield _Histogram("degree_pair", street, 10 * low + high, (12, 13, 14, 22, 23, 24, 33, 34, 44))
    yield _Histogram("length", street, length_m, _LENGTHS_M)
    for name, chosen in (("dead_end", low == 1), ("tee", high == 3), ("cross", low == 4)):
        yield _Histogram(f"{name}_length", street[chosen], length_m[chosen], _LENGTHS_M[::2])


def _junctions(shape: Shape) -> Iterator[_Histogram]:
    yield _Histogram("degree", np.arange(len(shape.degree)), shape.street_count, (1, 2, 3, 4, 5, 6))
    arm_m = shape.length_m[shape.arm_street]
    angle_deg = squared_up(shape.angle_deg, slack_deg(arm_m, arm_m[shape.next_arm]))
    for degree, smallest, largest in (
        (3, (20, 45, 65, 78, 86, 90, 105), (130, 155, 172, 180, 188, 210, 260)),
        (4, (20, 45, 65, 78, 86, 90), (90, 94, 102, 115, 140, 180)),
    ):
        arms = shape.arms_of(degree).T
        junction, angles = shape.arm_junction[arms[0]], angle_deg[arms]
        yield _Histogram(f"least_angle_{degree}", junction, angles.min(axis=0), smallest)
        yield _Histogram(f"widest_angle_{degree}", junction, angles.max(axis=0), largest)

    arm = np.flatnonzero(shape.degree[shape.arm_junction] > 1)
    departure_deg = off_square(angle_deg[arm])
    yield _Histogram("off_square", shape.arm_junction[arm], departure_deg, _DEPARTURES_DEG)
    arm = arm[np.abs(shape.angle_deg[arm] - 180) > 30]
    corner_ratio = length_ratio(arm_m[arm], arm_m[shape.next_arm[arm]])
    yield _Histogram("corner_ratio", shape.arm_junction[arm], corner_ratio, _RATIOS)

    # Streets that carry on through a junction, past no side street or past one.
    arm = np.flatnonzero(shape.degree[shape.arm_junction] > 3)
    one = np.concatenate([np.arange(len(shape.next_arm)), arm])
    other = np.concatenate([shape.next_arm, shape.next_arm[shape.next_arm[arm]]])
    bend = np.abs(np.abs(np.degrees(shape.arm_heading[other] - shape.arm_heading[one])) - 180)
    one, other, bend = one[bend < 30], other[bend < 30], bend[bend < 30]
    junction = shape.arm_junction[one]
    bend = beyond(bend, _THROUGH_SLACK * slack_deg(arm_m[one], arm_m[other]))
    yield _Histogram("bend", junction, bend, (0, 5, 10, 25))
    yield _Histogram("through_ratio", junction, length_ratio(arm_m[one], arm_m[other]), _RATIOS)


def _blocks(shape: Shape) -> Iterator[_Histogram]:
    faces = shape.faces
    face, side_m = np.arange(len(faces.area_m2)), np.sqrt(faces.area_m2)
    yield _Histogram("block_side", face, side_m, (25, 42, 58, 74, 92, 115, 145, 190, 280))
    yield _Histogram("compactness", face, faces.compactness, (0.2, 0.4, 0.55, 0.65, 0.72, 0.78))
    yield _Histogram("elongation", face, faces.elongation, (0, 0.15, 0.3, 0.45, 0.6, 0.8))
    yield _Histogram("corners", face, faces.corners, (3, 4, 5, 7, 10))
    yield _Histogram("rim_junctions", face, faces.junctions, (3, 4, 5, 6, 8, 12))
