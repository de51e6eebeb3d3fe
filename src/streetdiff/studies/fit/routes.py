"""Walks between fixed points of ground, so that every plan of a site is given the same ones.

They go by the nearest streets, in both directions and never along a motorway. So a plan cannot gain
by leaving ground without streets. This detour reads higher than that of junctions, which has no
legs to the street.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import shapely
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from streetdiff.arrays import Array, components, norm
from streetdiff.geometry.nearby import project, stretches
from streetdiff.geometry.paths import Ruler
from streetdiff.network.access import LEAST_TRIP_M, ROUND_IT_M, WALK_M, reached_m, street_graph
from streetdiff.studies.fit.streets import ORDINARY, Streets

SERVED_M = 100  # ground this near a street has doors on it
_GOAL_STEP_M = 120
_STARTS_ACROSS, _WIDEST_STEP_M, _MOST_ACROSS = 9, 128, 20
_TURNS = np.exp([0.554j, 1.017j])  # of the two lattices, so that neither keeps step with a grid
_LEAST_PART_M = 500  # a scrap of street that joins nothing is no way to a door
_STRETCH_M, _NEAREST = 20, 4
_SEARCHES_AT_ONCE = 64


class Doors:
    """Finds where a point of ground on or near a site meets its nearest street.

    Attributes:
        streets: Those that can be walked.
        ground: The site.
    """

    def __init__(self, streets: Streets, ground: shapely.Geometry) -> None:
        self.streets, self.ground = streets, ground
        leads = streets.leads_somewhere(least_m=_LEAST_PART_M)
        has_doors = (streets.kind == ORDINARY) & (leads[streets.ends[:, 0]] | streets.is_new)
        is_near = has_doors & streets.is_near(ground, ROUND_IT_M + SERVED_M)
        segments, street = streets.paths.segments()
        rows = np.flatnonzero((is_near if is_near.any() else has_doors)[street])
        self._corners, self._step = streets.paths.points[segments[rows]], rows + street[rows]
        middles, self._segment, _ = stretches(self._corners, _STRETCH_M)
        self._tree = KDTree(middles, balanced_tree=False, compact_nodes=False)

    def serves(self, points: Array) -> Array:
        """Marks the points that lie within 100 m of a street."""
        return self.feet(points)[2] <= SERVED_M if self._tree.n else np.zeros(len(points), bool)

    def feet(self, points: Array) -> tuple[Array, Array, Array]:
        """For each point: a step of the paths, the share of the way to the next, and the gap."""
        near = self._tree.query(points, _NEAREST)[1].clip(max=self._tree.n - 1)
        segment = self._segment[near.ravel()]
        along, gap_m = project(points.repeat(_NEAREST, axis=0), self._corners[segment])
        best = gap_m.reshape(-1, _NEAREST).argmin(axis=1) + _NEAREST * np.arange(len(points))
        return self._step[segment[best]], along[best], gap_m[best]


@dataclass(frozen=True)
class Trips:
    """From points spread over a site to those 200 to 400 m away, on the site or round it."""

    points: Array  # (points, 2) the starts, and then the goals
    starts: int
    start: Array  # (trips,)
    goal: Array  # (trips,)
    straight_m: Array  # (trips,)

    @classmethod
    def over(cls, today: Doors, across: int | None = None) -> Self:
        """Off the site, a goal must lie near an existing street: nobody walks to a field.

        The lattices are fixed to the map, so that a small change of the outline moves no point.
        `across` is about how many starts lie across the site, if fewer will do than a plan has.
        """
        ground, side_m = today.ground, np.sqrt(today.ground.area)
        step_m = min(max(_WIDEST_STEP_M, side_m / _MOST_ACROSS), side_m / _STARTS_ACROSS)
        step_m = 2 ** (np.round(2 * np.log2(side_m / across if across else step_m)) / 2)
        shapely.prepare(ground)
        starts = _lattice(ground, 0, step_m, _TURNS[0])
        starts = starts[shapely.contains_xy(ground, *starts.T)]
        goals = _lattice(ground, ROUND_IT_M, _GOAL_STEP_M, _TURNS[1])
        goals = goals[shapely.contains_xy(ground, *goals.T) | today.serves(goals)]
        pairs = KDTree(starts).sparse_distance_matrix(
            KDTree(goals), ROUND_IT_M, output_type="ndarray"
        )
        pairs = pairs[pairs["v"] >= LEAST_TRIP_M]
        used, goal = np.unique(pairs["j"], return_inverse=True)
        points = np.concatenate([starts, goals[used]])
        return cls(points, len(starts), pairs["i"].copy(), goal + len(starts), pairs["v"].copy())


def _lattice(ground: shapely.Geometry, margin_m: float, step_m: float, turn: complex) -> Array:
    box = np.array(ground.bounds) + margin_m * np.array([-1, -1, 1, 1])
    corners = (box[[0, 0, 2, 2]] + 1j * box[[1, 3, 1, 3]]) / turn / step_m
    x, y = (np.arange(axis.min() // 1, axis.max() + 1) for axis in (corners.real, corners.imag))
    at = (x[:, None] + 1j * y).ravel() * step_m * turn
    points = np.column_stack([at.real, at.imag])
    inside: Array = points[((points >= box[:2]) & (points <= box[2:])).all(axis=1)]
    return inside


@dataclass(frozen=True)
class Walked:
    """What some trips come to.

    Attributes:
        route_m: (trips,) from door to door, and infinite where there is no route.
        detour: The harmonic mean of route over straight line. It has no ceiling, and yet a trip
            without a route can be counted.
        reach_km: The mean length of street within a walk of 800 m from a start.
    """

    route_m: Array
    detour: float
    reach_km: float


def _street_at(end_marks: Array, marks: Array) -> Array:
    return np.searchsorted(end_marks[:, 0] - 0.5, marks) - 1


class _Graph:
    """Streets cut into pieces at some stops. Streets and stops are given by marks on one tape."""

    def __init__(self, ends: Array, end_marks: Array, stops: Array, nodes: Array) -> None:
        # Where marks are equal, a street's start comes first and its end last.
        marks = np.concatenate([end_marks[:, 0], stops, end_marks[:, 1] + 1e-6])
        order = np.argsort(marks, kind="stable")
        marks, nodes = marks[order], np.concatenate([ends[:, 0], nodes, ends[:, 1]])[order]
        street = _street_at(end_marks, marks)
        pieces: Array = np.flatnonzero(np.diff(street) == 0)[:, None] + np.arange(2)
        self.street, self.ends, self.marks = street[pieces[:, 0]], nodes[pieces], marks[pieces]
        self.length_m = np.diff(self.marks).ravel().clip(1e-9)
        self.size = int(nodes.max()) + 1
        self._arms = street_graph(self.ends, self.length_m, self.size)

    def routes_m(self, sources: Array, limit_m: float = np.inf) -> Array:
        """(sources, nodes), and infinite past the limit."""
        routes_m = np.empty((len(sources), self.size), np.float32)
        for first in range(0, len(sources), _SEARCHES_AT_ONCE):
            rows = slice(first, first + _SEARCHES_AT_ONCE)
            routes_m[rows] = dijkstra(self._arms, indices=sources[rows], limit=limit_m)
        return routes_m

    def routes_as_needed_m(self, sources: Array, source: Array, target: Array) -> Array:
        """As `routes_m`: up to 800 m, and from each `source`, a row, as far as its `target`."""
        routes_m = self.routes_m(sources, WALK_M)
        is_possible = self._part[sources[source]] == self._part[target]
        for limit_m in (2 * WALK_M, np.inf):
            again = np.unique(source[np.isinf(routes_m[source, target]) & is_possible])
            routes_m[again] = self.routes_m(sources[again], limit_m)
        return routes_m

    @cached_property
    def _part(self) -> Array:
        return components(self.size, self.ends)


class Routes:
    """Some trips along some streets. Each starts and ends with a straight leg to the nearest.

    A place on the streets is given by its mark on one tape, which runs along them all in turn.

    Args:
        doors: Of the streets.
        trips: The trips.
        is_cleaned: Whether dual carriageways are single streets already.

    Attributes:
        streets: Those that can be walked.
        trips: The trips.
        end_marks: (streets, 2) of each street's ends.
        leg_m: (points,) from each point of the trips to its street.
        walked: What the trips come to.
    """

    def __init__(self, doors: Doors, trips: Trips, *, is_cleaned: bool = False) -> None:
        self.streets = streets = doors.streets
        self.trips = trips
        paths = streets.paths
        self._xy = paths.points[paths.point_index]
        self._tape_m = Ruler(paths).travelled_m
        self.end_marks = self._tape_m[np.column_stack([paths.offsets[:-1], paths.offsets[1:] - 1])]
        step, along, self.leg_m = doors.feet(trips.points)
        self._feet = self._tape_m[step] + along * np.diff(self._tape_m)[step]
        is_in_reach = streets.is_near(doors.ground, WALK_M)
        self._share = np.ones(len(streets)) if is_cleaned else streets.shares(is_in_reach)

        # The first nodes are the feet of the trips' points.
        junctions = np.unique(streets.ends, return_inverse=True)[1].reshape(-1, 2)
        self._ends, self._foot = junctions + len(self._feet), np.arange(len(self._feet))
        self._graph = _Graph(self._ends, self.end_marks, self._feet, self._foot)
        starts = self._foot[: trips.starts]
        self._from_starts_m = self._graph.routes_as_needed_m(starts, trips.start, trips.goal)
        self.walked = self._walked(self._graph, self._from_starts_m, self.leg_m, self._share)

    def _walked(self, graph: _Graph, from_starts_m: Array, leg_m: Array, share: Array) -> Walked:
        trips = self.trips
        route_m = from_starts_m[trips.start, trips.goal] + leg_m[trips.start] + leg_m[trips.goal]
        directness = float((trips.straight_m / route_m).sum())
        from_doors_m = from_starts_m + leg_m[: trips.starts, None].astype(np.float32)
        reach_m = reached_m(from_doors_m, graph.ends, graph.length_m, share[graph.street])
        detour = len(route_m) / directness if directness else np.inf
        return Walked(route_m, detour, float(reach_m.mean() / 1000))

    def points_at(self, marks: Array) -> Array:
        """The position of each mark."""
        return np.stack([np.interp(marks, self._tape_m, axis) for axis in self._xy.T], axis=-1)

    def street_at(self, marks: Array) -> Array:
        """The street that each mark is on."""
        return _street_at(self.end_marks, marks)

    def with_link(self, marks: Array) -> Walked:
        """What the trips come to with a straight street between two marks.

        A route is either as before, or passes an end of the link, or starts on it.
        """
        points, corners = self.trips.points, self.points_at(marks)
        along, gap_m = project(points, np.broadcast_to(corners, (len(points), 2, 2)))
        is_on, length_m = gap_m < self.leg_m - 1e-6, norm(corners[1] - corners[0])
        own_marks = self._tape_m[-1] + 1 + np.array([0, length_m])
        ends = self._graph.size + np.arange(2)
        graph = _Graph(
            np.vstack([self._ends, ends]),
            np.vstack([self.end_marks, own_marks]),
            np.append(np.where(is_on, own_marks[0] + along * length_m, self._feet), marks),
            np.append(self._foot, ends),
        )
        from_starts_m = np.pad(self._from_starts_m, ((0, 0), (0, 2)), constant_values=np.inf)
        from_starts_m[:, self._foot[is_on]] = np.inf
        for from_end_m in graph.routes_m(ends):
            by_end_m = from_end_m[: self.trips.starts, None] + from_end_m
            np.minimum(from_starts_m, by_end_m, out=from_starts_m)
        starts_on = np.flatnonzero(is_on[: self.trips.starts])
        from_starts_m[starts_on] = graph.routes_m(starts_on)
        leg_m = np.minimum(self.leg_m, gap_m)
        return self._walked(graph, from_starts_m, leg_m, np.append(self._share, 1))

    @cached_property
    def _to_points_m(self) -> Array:
        trips, goals = self.trips, self._foot[self.trips.starts :]
        from_goals_m = self._graph.routes_as_needed_m(goals, trips.goal - trips.starts, trips.start)
        return np.vstack([self._from_starts_m, from_goals_m]).T

    def to_marks_m(self, marks: Array) -> Array:
        """(marks, points) from each point. Infinite where that is too far to shorten a trip."""
        graph = self._graph
        piece = (np.searchsorted(graph.marks[:, 0], marks, "right") - 1).clip(0)
        along_m = np.abs(marks[:, None] - graph.marks[piece]).astype(np.float32)
        first, last = (
            self._to_points_m[graph.ends[piece, end]] + along_m[:, [end]] for end in (0, 1)
        )
        to_marks_m: Array = np.minimum(first, last) + self.leg_m.astype(np.float32)
        return to_marks_m
