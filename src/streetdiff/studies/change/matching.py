"""Match two drawings of a city's streets, and find what only one of them has.

Streets are sampled every 5 m. A point is added or removed where the other date has none within 8 m
that runs the same way. Runs of such points are the changed streets, cut at the tiles' sides. Their
lengths add up to each tile's metres, which are then rounded up. A street that was redrawn further
off counts as removed and added.

A constant offset of 2 to 250 m between two sources is taken out first, and a note names it.
Junctions vote for the step to each junction near them at the other date. The shortest step with at
least 0.6 of the most votes is taken, if a quarter of the junctions agree on it. Lost streets are
then given where the later source would draw them. A source that is stretched or turned is not
corrected.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, fields, replace
from typing import Self

import numpy as np
import pandas as pd
import shapely
from scipy import ndimage
from scipy.spatial import KDTree

from streetdiff import cache
from streetdiff.arrays import Array, digest, group_sum, norm, offsets_of, owner_of, starts_of_runs
from streetdiff.descriptions.survey import Survey
from streetdiff.geometry.earth import (
    bearing_deg,
    great_circle_m,
    metres_per_degree,
    middle,
    offset_m,
    on_sphere_m,
    unwrap,
)
from streetdiff.geometry.paths import Paths
from streetdiff.network.container import Network
from streetdiff.patterns.rules import FRINGE, pattern_of
from streetdiff.tiles.grid import Grid, cell_names, centres_of

_STEP_M = 5
_LONGEST_STEPS = 20  # of a stretch, so that its middle says where it lies
REDRAWN_M = 8  # a street that moved less than this is the same street
_CROSSWISE_M = 12  # how far apart two streets count where they cross at a right angle
_BAND_KM = 1_500  # of street, matched at a time
_BAND_MARGIN_DEG = 2 * REDRAWN_M / 111_000
_TOTALS = ("before_m", "removed_m", "after_m", "added_m")
_VERBS = ("removed", "added")

_LEAST_M, MOST_OFFSET_M = 2, 250
_VOTERS = 2000  # junctions of each drawing
_BIN_M, _AGREEING_M = 2, 6
_RIVAL = 0.6  # of the highest peak: in a regular grid, a shift by one city block fits as well
_LEAST_VOTES, _LEAST_SHARE = 20, 0.25

_ON_NEW_STREET_M = 20  # cleaning moves a junction about this far
_WINDOWS_ACROSS_TILE = 4


@dataclass(frozen=True)
class Stretches:
    """Parts of a network's straight segments, each in one cell, in order along the streets."""

    segment: Array
    start: Array  # as a share of the segment
    end: Array
    cell: Array
    length_m: Array

    @classmethod
    def of(cls, lengths: Mapping[str, Array], verb: str) -> Self:
        """Of `matched_lengths`: "added" to the later network, or "removed" from the earlier."""
        return cls(*(lengths[f"{verb}.{column.name}"] for column in fields(cls)))

    def take(self, is_kept: Array) -> "Stretches":
        return Stretches(*(column[is_kept] for column in vars(self).values()))

    def ends(self, network: Network) -> tuple[Array, Array]:
        """The first and the last point of each, in degrees."""
        start, end = network.paths.points[network.paths.segments()[0][self.segment].T]
        step = unwrap(end, start[:, 0]) - start
        return start + self.start[:, None] * step, start + self.end[:, None] * step

    def middles(self, network: Network) -> Array:
        """Of each, in degrees."""
        middles: Array = np.mean(self.ends(network), axis=0)
        return middles


def matched_lengths(before: Network, after: Network, grid: Grid) -> dict[str, Array]:
    """Each "cell" with streets, and its before_m, after_m, removed_m and added_m. Cached.

    `Stretches.of` takes the removed and added streets from it.
    """
    drawings = [digest(*vars(network.paths).values()) for network in (before, after)]
    key = cache.key_for("matching", drawings, astuple(grid))
    return cache.fetch_or_compute(
        "features", key, lambda: _match([_Segments(before), _Segments(after)], grid)
    )


class _Segments:
    """A network's straight segments, which give their sample points a band at a time."""

    def __init__(self, network: Network) -> None:
        self._points, self._links = network.paths.points, network.paths.segments()[0]
        self.south, self.north = np.sort(self._points[:, 1][self._links]).T
        self.length_m = great_circle_m(*self._points[self._links.T])
        self._counts = np.ceil(self.length_m / _STEP_M).astype(np.int64)  # of sample points
        self._offsets = offsets_of(self._counts)

    def stretches(self, sample: Array, cell: Array) -> Stretches:
        """Join successive sample points, given by their numbers, into stretches."""
        order = np.argsort(sample)
        sample, cell = sample[order], cell[order]
        segment = np.searchsorted(self._offsets, sample, "right") - 1
        is_first = starts_of_runs(sample - np.arange(len(sample))) | starts_of_runs(segment)
        is_first |= starts_of_runs(cell) | ((sample - self._offsets[segment]) % _LONGEST_STEPS == 0)
        first = np.flatnonzero(is_first)
        segment, taken = segment[first], np.diff(first, append=len(sample))
        before, counts = sample[first] - self._offsets[segment], self._counts[segment]
        length_m = self.length_m[segment] * taken / counts
        return Stretches(segment, before / counts, (before + taken) / counts, cell[first], length_m)

    def samples(self, south: float, north: float) -> tuple[Array, Array, Array, Array]:
        """Points on the streets: in degrees, as position and heading, their metres and numbers."""
        rows = np.flatnonzero((self.north >= south) & (self.south <= north))
        start, end = self._points[self._links[rows].T]
        counts = self._counts[rows]
        offsets = offsets_of(counts)
        segment = owner_of(offsets)
        on_segment = np.arange(len(segment)) - offsets[segment]
        along = (on_segment + 0.5) / counts[segment]
        points = start[segment] + along[:, None] * (unwrap(end, start[:, 0]) - start)[segment]
        in_band = (points[:, 1] >= south) & (points[:, 1] <= north)
        points, segment = points[in_band], segment[in_band]
        twice_heading = 2 * np.radians(bearing_deg(start, end))
        heading = np.column_stack([np.cos(twice_heading), np.sin(twice_heading)]) * _CROSSWISE_M / 2
        places = np.hstack([on_sphere_m(points), heading[segment]])
        numbers = self._offsets[rows[segment]] + on_segment[in_band]
        return points, places, self.length_m[rows[segment]] / counts[segment], numbers


def _bands(drawings: Sequence[_Segments]) -> Iterator[tuple[float, float]]:
    """Bands of latitude with about equal lengths of street, so that memory stays bounded."""
    lat = np.concatenate([drawing.south for drawing in drawings])
    order = np.argsort(lat)
    km = np.cumsum(np.concatenate([drawing.length_m for drawing in drawings])[order]) / 1000
    edges = np.unique(lat[order[np.searchsorted(km, np.arange(_BAND_KM, km[-1], _BAND_KM))]])
    return zip([-90.0, *edges], [*edges, 90.0], strict=True)


def _match(drawings: Sequence[_Segments], grid: Grid) -> dict[str, Array]:
    cells, totals = [], []
    unmatched: tuple[list[Array], ...] = ([], [])  # at each time: sample points, and their cells
    for south, north in _bands(drawings):
        samples = [d.samples(south - _BAND_MARGIN_DEG, north + _BAND_MARGIN_DEG) for d in drawings]
        for time, (points, places, metres, numbers) in enumerate(samples):
            in_band = (points[:, 1] >= south) & (points[:, 1] < north)
            others = KDTree(samples[1 - time][1], compact_nodes=False, balanced_tree=False)
            gap_m, _ = others.query(places[in_band], distance_upper_bound=REDRAWN_M)
            band_cells, row = np.unique(grid.cell_of(points[in_band]), return_inverse=True)
            band_totals = np.zeros((len(_TOTALS), len(band_cells)))
            band_totals[2 * time] = group_sum(row, metres[in_band], len(band_cells))
            band_totals[2 * time + 1] = group_sum(
                row, metres[in_band] * np.isinf(gap_m), len(band_cells)
            )
            unmatched[time].append(
                np.array([numbers[in_band], band_cells[row]])[:, np.isinf(gap_m)]
            )
            cells.append(band_cells)
            totals.append(band_totals)
    cell, row = np.unique(np.concatenate(cells), return_inverse=True)
    stretches = {
        f"{verb}.{name}": column
        for verb, drawing, found in zip(_VERBS, drawings, unmatched, strict=True)
        for name, column in vars(drawing.stretches(*np.hstack(found))).items()
    }
    return {"cell": cell, **stretches} | {
        name: group_sum(row, metres, len(cell))
        for name, metres in zip(_TOTALS, np.hstack(totals), strict=True)
    }


def constant_offset_m(before: Network, after: Network) -> Array:
    """How far east and north the later drawing lies from the earlier. Zero if nothing shows that.

    Junctions vote for the step to each junction near them in the other drawing. Of the steps that
    many agree on, the shortest is taken.
    """
    one, other = (network.junctions[network.street_count >= 3] for network in (before, after))
    if not len(one) or not len(other):
        return np.zeros(2)
    (forward, voters), (back, more_voters) = _votes(one, other), _votes(other, one)
    steps = np.vstack([forward, -back])
    if len(steps) < _LEAST_VOTES:
        return np.zeros(2)
    centres = np.arange(-MOST_OFFSET_M, MOST_OFFSET_M + 1, _BIN_M)
    sides = np.append(centres, centres[-1] + _BIN_M) - _BIN_M / 2
    votes = ndimage.gaussian_filter(np.histogramdd(steps, [sides, sides])[0], 1.5)
    is_peak = (votes == ndimage.maximum_filter(votes, 9)) & (votes >= _RIVAL * votes.max())
    peaks = centres[np.argwhere(is_peak)]
    agreeing = steps[norm(steps - peaks[norm(peaks).argmin()]) <= _AGREEING_M]
    if len(agreeing) < max(_LEAST_VOTES, _LEAST_SHARE * (voters + more_voters)):
        return np.zeros(2)
    step: Array = np.median(agreeing, axis=0)
    return step if norm(step) >= _LEAST_M else np.zeros(2)


def _votes(junctions: Array, others: Array) -> tuple[Array, int]:
    """The steps in metres from some of the junctions to the others near them, and from how many."""
    tree = KDTree(on_sphere_m(others), balanced_tree=False)
    gap_m = tree.query(on_sphere_m(junctions), distance_upper_bound=MOST_OFFSET_M)[0]
    voters = junctions[np.isfinite(gap_m)]
    voters = voters[np.lexsort(voters.T)][:: len(voters) // _VOTERS + 1]
    near = KDTree(on_sphere_m(voters)).sparse_distance_matrix(
        tree, MOST_OFFSET_M, output_type="ndarray"
    )
    return offset_m(others[near["j"]], voters[near["i"]]), len(voters)


def moved(network: Network, step_m: Array) -> Network:
    """The network so many metres further east and north."""
    step = step_m / metres_per_degree(middle(network.junctions)[1])
    return replace(network, paths=replace(network.paths, points=network.paths.points + step))


def street_table(network: Network, stretches: Stretches) -> tuple[pd.DataFrame, Paths]:
    """A row and a path for each unbroken part of one street that lies in one tile."""
    first, last = stretches.ends(network)
    street = network.paths.segments()[1][stretches.segment]
    is_after_gap = np.ones(len(street), bool)
    is_after_gap[1:] = great_circle_m(last[:-1], first[1:]) > 0.01
    is_first = starts_of_runs(street) | starts_of_runs(stretches.cell) | is_after_gap
    part = np.cumsum(is_first) - 1
    starts = np.flatnonzero(is_first)
    points = np.insert(last, starts, first[starts], axis=0)
    offsets = np.append(starts + np.arange(len(starts)), len(points))
    attributes = network.attributes.take(street[starts])
    texts = {
        name: pd.Series(attributes.get(name, [""] * len(starts)), dtype=str).replace("", None)
        for name in ("highway", "name")
    }
    table = pd.DataFrame(
        {"tile": pd.Series(cell_names(stretches.cell[starts]), dtype=str), **texts}
        | {"length_m": group_sum(part, stretches.length_m, len(starts)).astype(float)}
    )
    return table, Paths(points, np.arange(len(points)), offsets)


def as_wkb(paths: Paths) -> Array:
    """Each path as a line string in WKB."""
    wkb: Array = shapely.to_wkb(paths.lines()) if len(paths) else np.zeros(0, object)
    return wkb


def patterns_of_new(new: Paths, cleaned: Network, tile_size_m: float) -> Array:
    """For each new street, the pattern that it makes with the other new streets round it.

    Old streets do not count, so infill is not named after its neighbours. Where too few are new to
    have a pattern, it is fringe.
    """
    if not len(new):
        return np.zeros(0, object)
    along, _ = Network.of_streets(new).points_every(_ON_NEW_STREET_M / 2)
    gap_m, _ = KDTree(on_sphere_m(along)).query(
        on_sphere_m(cleaned.junctions), distance_upper_bound=_ON_NEW_STREET_M
    )
    built = cleaned.within(np.isfinite(gap_m))
    if not np.not_equal(*built.ends.T).any():
        return np.full(len(new), FRINGE, object)
    grid = Grid(tile_size_m / _WINDOWS_ACROSS_TILE)
    cells, window = np.unique(grid.cell_of(new.points[new.ends].mean(axis=1)), return_inverse=True)
    measures: Mapping[str, Array] = Survey(built).measure(
        centres_of(grid.outlines(cells)), tile_size_m
    )
    # An estate has a pattern though it fills little of a window. Its junctions must be enough.
    patterns: Array = pattern_of({**measures, "served": np.ones(len(cells))})[window]
    return patterns
