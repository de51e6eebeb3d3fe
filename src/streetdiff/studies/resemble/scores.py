"""How much windows look like the closest places of some target cities, on a fixed scale.

Fringe is left out on both sides. A window's `gap` is its mean distance from the closest one in 300
of the targets' windows, and from at least three, on the scale for distances. It is a share, since
among the windows of a whole continent anything finds a few that are close.

A middling window has a small gap from any city, and an odd one from none. So the gap is set against
that from a fixed sample of the world: 20 windows from each city that set the scale, without those
within 30 km. That gap counts as at most 0.9, so two layouts that the world lacks must still be
close to each other. `leaning` is the world's gap less the targets'.

The score is the percentage of real places whose ratio of the two gaps is worse, when each is set
against the rest of its own city. It is read from a normal curve, fitted on the cities that set the
scale. A tile has the mean of its windows' scores.

`best_parts.csv` lists the highest tiles that do not touch. Those that look alike and are well
filled come first.

A tile's score does not depend on the rest of its city. The scale was set for the default tile size,
cleaning and network. Attributes only add to the targets' gap, so they lower every score a little.
`own_score` in `targets.csv` is the mean score of a sample of a target's tiles, each against the
targets without its own block. The city and each target need four built-up tiles, and the targets 15
in all.

The city has 16 positions of the grid unless `--grids` says otherwise, and the targets have 4.
Scores are whole numbers. `score_low` and `score_high` are a tile's ends over the positions.
`correlation` is Pearson's, between the maps from two halves of them. It says that the map does not
hang on where the windows fall, and nothing of other targets.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import ndtr

from streetdiff.arrays import Array, group_mean, offsets_of
from streetdiff.descriptions.closest import distances_between, mean_of_least
from streetdiff.descriptions.description import SHAPE, mean_of_windows
from streetdiff.geometry.earth import great_circle_m

ALIKE = 25  # from this score on, the match is as good as a quarter of places find at home
WORLD_SAMPLE_FILE = SHAPE.scale_file.with_name("world_sample.npz")
# A share, since among the windows of a whole continent anything finds a few that are close.
_CLOSEST_SHARE, _LEAST_CLOSEST = 1 / 300, 3
# Few real windows lie further from the world. Two that do must still be close to each other.
_MOST_WORLD_GAP = 0.9
_OWN_CITY_M = 30_000  # the world's windows from so near would be the window's own streets
_MOST_DISTANCES = 4_000_000  # held at a time
_OWN_TILES, _LEAST_OWN_TILES = 1000, 16  # that are scored: of all the targets, and of each
_LEAST_COMPARED_TILES = 10


@dataclass(frozen=True)
class WorldSample:
    """Windows of the cities that set the scale. scripts/learn_scale.py makes it."""

    descriptions: Array  # (windows, columns)
    places: Array  # (windows, 2) the middle of each one's city
    usual: Array  # the mean and the standard deviation of `closeness` to the rest of one's city


@dataclass(frozen=True)
class BuiltUpTiles:
    """A city's built-up tiles."""

    windows: Array  # (tiles, grids, columns), with NaN for a window that is not used
    block: Array  # (tiles,) of at least two different blocks
    place: Array  # the longitude and latitude of its middle

    def points(self, rows: Array | slice = slice(None)) -> tuple[Array, Array]:
        """The used windows of some tiles as points, and which those are, (rows, grids)."""
        is_used = ~np.isnan(self.windows[rows, :, 0])
        return SHAPE.distance_points(self.windows[rows][is_used]), is_used


@dataclass(frozen=True)
class Resemblance:
    """Arrays of (tiles, grids) for the city's windows, with NaN for one that is not used."""

    scores: Array  # from 0 to 100
    gaps: Array  # from the targets' closest windows
    leaning: Array  # the gap from the world's, less that
    # (tiles,) for each target, against the targets without its block. NaN if it was not sampled
    own_scores: Sequence[Array]


@cache
def world_sample() -> WorldSample:
    """The packaged sample."""
    with np.load(WORLD_SAMPLE_FILE) as stored:
        return WorldSample(**stored)


def resemblance(city: BuiltUpTiles, targets: Sequence[BuiltUpTiles]) -> Resemblance:
    """Score each window of a city. The rest of the city does not count, so no cut changes it."""
    world, pool = world_sample(), Pool(targets)
    points, is_used = city.points()
    gaps, in_the_world = pool.gaps(points), gaps_in_the_world(points, city.place, world)
    found = np.full((3, *is_used.shape), np.nan)
    found[:, is_used] = _score(closeness(gaps, in_the_world), world), gaps, in_the_world - gaps
    own_scores = []
    for number, target in enumerate(targets):
        tiles = len(target.block)
        count = min(max(_OWN_TILES // len(targets), _LEAST_OWN_TILES), tiles)
        tile, own = pool.own_closeness(number, np.arange(count) * tiles // count, world)
        own_scores.append(group_mean(tile, _score(own, world), tiles))
    return Resemblance(found[0], found[1], found[2], own_scores)


class Pool:
    """The windows of all the targets together."""

    def __init__(self, targets: Sequence[BuiltUpTiles]) -> None:
        self._targets = targets
        points, used = zip(*(target.points() for target in targets), strict=True)
        self._points = np.vstack(points)
        self._offsets = offsets_of(np.array(list(map(len, points))))
        self._tiles = [is_used.nonzero()[0] for is_used in used]

    def gaps(self, points: Array) -> Array:
        """Each point's mean distance from its closest windows."""
        return _gaps(points, self._points)

    def own_closeness(self, number: int, rows: Array, world: WorldSample) -> tuple[Array, Array]:
        """The tile and the `closeness` of each window of some tiles of one target.

        No window is set against its own block, which overlaps it.
        """
        target, (start, stop) = self._targets[number], self._offsets[number : number + 2]
        points, is_used = target.points(rows)
        tile = rows[is_used.nonzero()[0]]
        distances = distances_between(points, self._points)
        is_own_block = target.block[tile, None] == target.block[self._tiles[number]]
        distances[:, start:stop][is_own_block] = np.inf
        in_the_world = gaps_in_the_world(points, target.place, world)
        return tile, closeness(_of_the_closest(distances), in_the_world)


def gaps_in_the_world(points: Array, place: Array, world: WorldSample) -> Array:
    """From the closest windows of other cities than that at `place`, by shape alone."""
    is_abroad = great_circle_m(world.places, place) > _OWN_CITY_M
    others = SHAPE.distance_points(world.descriptions[is_abroad].astype(np.float32))
    gaps: Array = _gaps(points[:, : others.shape[1]], others).clip(max=_MOST_WORLD_GAP)
    return gaps


def closeness(gaps: Array, in_the_world: Array) -> Array:
    """Above 0 where the targets have closer places than the sample of the world has."""
    ratio: Array = np.log(in_the_world / np.maximum(gaps, 1e-6))
    return ratio


def _gaps(points: Array, others: Array) -> Array:
    parts = np.array_split(points, len(points) * len(others) // _MOST_DISTANCES + 1)
    return np.concatenate([_of_the_closest(distances_between(part, others)) for part in parts])


def _of_the_closest(distances: Array) -> Array:
    return mean_of_least(distances, max(round(_CLOSEST_SHARE * distances.shape[1]), _LEAST_CLOSEST))


def _score(close: Array, world: WorldSample) -> Array:
    mean, deviation = world.usual
    score: Array = 100 * ndtr((close - mean) / deviation)
    return score


def agreement(scores: Array, shifts: Array) -> float:
    """The correlation between the maps from two halves of the grid's positions.

    NaN with one position, with few tiles, or where a map is flat.

    Args:
        scores: (tiles, grids).
        shifts: (grids, 2) the positions. They are dealt out as on a chessboard.
    """
    column, row = (np.unique(axis, return_inverse=True)[1] for axis in shifts.T)
    is_lattice = column.max() + 1 < len(shifts)
    is_black = (column + row if is_lattice else column) % 2 == 1
    maps = np.array([mean_of_windows(scores[:, half]) for half in (is_black, ~is_black)])
    maps = maps[:, ~np.isnan(maps).any(axis=0)]
    if maps.shape[1] < _LEAST_COMPARED_TILES or not np.ptp(maps, axis=1).all():
        return np.nan
    return float(np.corrcoef(maps)[0, 1])
