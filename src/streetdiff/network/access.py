"""What a walk from each junction reaches, and how direct its routes are.

- `reach_km` is the length of street within a walk of 800 m. A street that the walk ends on counts
  as far as it gets. A grid of 100 m has 25.6 km.
- `detour` is the median of the shortest route over the straight line, to the junctions 200 to 400 m
  away in a straight line. It is at most 5.

Routes follow the cleaned streets in either direction, so a dual carriageway counts once. Motorways
and their ramps are left out, where the source has classes. By default the streets are those for
driving: add `--network walk` for footpaths.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from streetdiff.arrays import Array, group_mean, offsets_of, starts_of_runs, take_rows
from streetdiff.geometry.earth import offset_m, on_sphere_m
from streetdiff.network.container import Network

WALK_M = 800
LEAST_TRIP_M, ROUND_IT_M = 200, 400  # the junctions round one lie between these, in a straight line
MOST_DETOUR = 5
_CELL_M = 700  # the junctions of such a square share one search
MOTORWAYS = ("motorway", "motorway_link")
_BESIDE_M, _MOST_OF_IT = 25, 0.8


@dataclass(frozen=True)
class Access:
    """A value for each of some junctions.

    Attributes:
        reach_km: The length of street within a walk of 800 m. A street that the walk ends on
            counts as far as it gets.
        detour: The `median_detours` to the junctions that lie 200 to 400 m away in a straight
            line, and at most 5. NaN where none does.
    """

    reach_km: Array
    detour: Array


def median_detours(route_m: Array, straight_m: Array, most_m: float = np.inf) -> Array:
    """For each row of trips, the median of route over straight line.

    Only trips from 200 m to `most_m` in a straight line count: on a shorter one, a few metres of
    error in the map would show. Of two middle values it is the higher, so that a trip without a
    route, which is infinite, can be counted. NaN for a row with no trip.
    """
    is_trip = (straight_m >= LEAST_TRIP_M) & (straight_m <= most_m)
    detours = np.full((len(route_m), route_m.shape[1] + 1), np.nan)
    np.divide(route_m, straight_m, out=detours[:, :-1], where=is_trip)
    detours.sort(axis=1)
    medians: Array = detours[np.arange(len(detours)), is_trip.sum(axis=1) // 2]
    return medians


def motorways(network: Network, mapped: Network | None = None) -> Array:
    """(streets,) those of that class and their ramps, where the source has classes.

    Cleaning makes one street of a motorway and a road under or beside it. With the network as
    `mapped`, one that such a road follows for most of its length is no motorway.
    """
    if "highway" not in network.attributes.texts:
        return np.zeros(len(network.ends), bool)
    is_motorway = np.array(np.isin(network.attributes["highway"], MOTORWAYS))
    if mapped is None or not is_motorway.any():
        return is_motorway
    points, street = _points_along(network, is_motorway)
    roads = KDTree(_points_along(mapped, ~motorways(mapped))[0], balanced_tree=False)
    is_followed = roads.query(points, distance_upper_bound=_BESIDE_M)[0] < _BESIDE_M
    followed = group_mean(street, is_followed, int(is_motorway.sum()), 0)
    is_motorway[is_motorway] = followed < _MOST_OF_IT
    return is_motorway


def _points_along(network: Network, is_chosen: Array) -> tuple[Array, Array]:
    chosen = Network.of_streets(network.paths.take(is_chosen))
    points, segment = chosen.points_every(_BESIDE_M)
    return on_sphere_m(points), chosen.paths.segments()[1][segment]


def street_graph(ends: Array, length_m: Array, size: int) -> csr_array:
    """For SciPy's searches. Each street is two arms, and streets side by side stay apart."""
    starts = ends.ravel()
    order = np.argsort(starts, kind="stable")
    offsets = offsets_of(np.bincount(starts, minlength=size))
    arms = length_m.repeat(2)[order], ends[:, ::-1].ravel()[order], offsets
    return csr_array(arms, (size, size))


class Walks:
    """Shortest routes along a network's streets, either way, whatever their traffic.

    Args:
        network: The streets.
        is_barred: (streets,) those that nobody walks along.
    """

    def __init__(self, network: Network, is_barred: Array | None = None) -> None:
        is_open = slice(None) if is_barred is None else ~is_barred
        self._junctions = network.junctions
        self._points = on_sphere_m(network.junctions)
        ends, length_m = network.ends[is_open], network.length_m[is_open]
        graph = street_graph(ends, length_m, len(self._points))
        self._arm_offsets, self._arm_end, self._arm_m = graph.indptr, graph.indices, graph.data
        self.is_on_foot: Array = np.diff(self._arm_offsets) > 0
        self._walked = np.flatnonzero(self.is_on_foot)
        self._tree = KDTree(self._points[self._walked], balanced_tree=False)
        self._local = np.full(len(self._points), -1, np.int32)  # -1 between searches

    def access(self, origins: Array) -> Access:
        """Of these junctions. NaN for one that has only barred streets.

        Each search sees only the streets within its limit, so the time grows as the city does.
        """
        reach_km, detour = np.full((2, len(origins)), np.nan)
        for rows in self._by_cell(origins, np.flatnonzero(self.is_on_foot[origins])):
            route_m, near, (start, end, length_m) = self._search(origins[rows], WALK_M)
            once = start <= end  # a loop has both its arms among these
            ends, share = np.column_stack([start, end])[once], np.where(start == end, 0.5, 1)[once]
            reach_km[rows] = reached_m(route_m, ends, length_m[once], share) / 1000
            detour[rows] = self._detours(origins[rows], route_m, near)
        # A higher median may rest on routes that the walk did not finish.
        for rows in self._by_cell(origins, np.flatnonzero(detour > WALK_M / ROUND_IT_M)):
            route_m, near, _ = self._search(origins[rows], MOST_DETOUR * ROUND_IT_M)
            detour[rows] = self._detours(origins[rows], route_m, near)
        return Access(reach_km, detour.clip(max=MOST_DETOUR))

    def _by_cell(self, origins: Array, rows: Array) -> Iterator[Array]:
        if len(rows):
            points = self._junctions[origins[rows]]
            cell = offset_m(points, points[0]) // _CELL_M @ [2**26, 1]
            order = np.argsort(cell, kind="stable")
            yield from np.split(rows[order], np.flatnonzero(starts_of_runs(cell[order]))[1:])

    def _search(self, origins: Array, limit_m: float) -> tuple[Array, Array, tuple[Array, ...]]:
        """Routes up to a limit, the junctions that are their columns, and the arms of those.

        An arm has two columns and a length. One last column stands for every other junction.
        """
        points = self._points[origins]
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        radius_m = limit_m + np.linalg.norm(points - centre, axis=1).max() + 1
        near = self._walked[self._tree.query_ball_point(centre, radius_m)]
        arms, offsets = take_rows(self._arm_offsets, near)
        self._local[near] = np.arange(len(near))
        starts, ends = self._local[origins], self._local[self._arm_end[arms]]
        self._local[near] = -1
        ends[ends < 0] = len(near)
        length_m, size = self._arm_m[arms], len(near) + 1
        graph = csr_array((length_m, ends, np.append(offsets, len(arms))), (size, size))
        route_m = dijkstra(graph, indices=starts, limit=limit_m)
        return route_m, near, (np.arange(len(near)).repeat(np.diff(offsets)), ends, length_m)

    def _detours(self, origins: Array, route_m: Array, near: Array) -> Array:
        straight_m = cdist(self._points[origins], self._points[near])
        columns = np.flatnonzero(straight_m.min(axis=0) <= ROUND_IT_M)
        return median_detours(route_m[:, columns], straight_m[:, columns], ROUND_IT_M)


def reached_m(route_m: Array, ends: Array, length_m: Array, share: Array) -> Array:
    """The length of street within a walk, for each row of routes to the junctions.

    Each street is walked from both of its `ends`, with what is left of the walk there, and counts
    by its `share`.
    """
    left_m = np.ascontiguousarray((WALK_M - route_m.T).clip(0), np.float32)
    streets = np.flatnonzero((left_m.max(axis=1) > 0)[ends].any(axis=1))
    start, end = ends[streets].T
    walked_m = np.minimum(left_m[start] + left_m[end], length_m[streets, None], dtype=np.float32)
    total_m: Array = share[streets] @ walked_m
    return total_m
