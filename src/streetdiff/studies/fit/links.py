"""The short new streets or paths that would lower a plan's detour most.

A link is a straight street or path of 20 to 200 m between two streets. It lies on the site or
within 30 m of it, and crosses no other. Each of the three is chosen for what it takes off the
detour beside those before it. Its figures are for the plan with that link alone. Links know nothing
of land, water or buildings. They are sought on sites of up to 500 ha.
"""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.ndimage import distance_transform_edt
from scipy.spatial import KDTree

from streetdiff.arrays import Array, norm, offsets_of, owner_of
from streetdiff.geometry.nearby import stretches
from streetdiff.geometry.paths import Paths
from streetdiff.studies.fit.joining import Joined
from streetdiff.studies.fit.routes import Routes
from streetdiff.studies.fit.streets import ORDINARY

LINKS = 3
SHORTEST_M, LONGEST_M = 20, 200
BEYOND_EDGE_M = 30  # so that a link can reach the street that bounds the site
LARGEST_SITE_HA = 500
LEAST_GAIN = 0.001  # of the detour
_ANCHOR_STEP_M, _SLIDES_M = 30, np.array([-16, -8, 0, 8, 16])
_CELL_M, _SAMPLES = 4, 24  # of the map on which links are first tested for room
_TRIPS_TRIED, _LEAST_TRIED, _SLID = 1_000_000, 100, 5


@dataclass(frozen=True)
class Link:
    """A straight line between two streets, and the plan's figures with it alone added."""

    line: shapely.LineString
    detour: float
    reach_km: float


def obstacles_of(joined: Joined, outline: shapely.Geometry) -> Array:
    """All streets, and the scraps of replaced ones, which a link that came near would join."""
    after = joined.after
    near = after.paths.take(after.is_near(outline, 2 * BEYOND_EDGE_M))
    return np.concatenate([near.lines(), joined.scraps])


def best_links(
    routes: Routes, obstacles: Array, outline: shapely.Geometry, reach_m: float
) -> list[Link]:
    """Up to three, the best first. Each was chosen for what it adds to those chosen before.

    Ends are tried at every junction and dead end, and every 30 m between. A quick score picks the
    links that are tried on all trips, and the ends of the best are then slid along their streets.

    Args:
        routes: The trips on the streets with the plan.
        obstacles: The lines on and beside the site that no link may cross or pass closely.
        outline: Of the site.
        reach_m: Within which an end would join another street, if the link were drawn.
    """
    walked, search = routes.walked, LinkSearch(routes, obstacles, outline, reach_m)
    marks = search.shortlist()
    route_m, current_m = search.routes_m(marks), walked.route_m.astype(np.float32)
    chosen: list[Array] = []
    while len(chosen) < LINKS and len(marks):
        best = np.argsort(-search.gains(route_m, current_m, bool(chosen)))[:_SLID]
        slid = search.slid(marks[best], chosen)
        slid_m = search.routes_m(slid)
        gains = search.gains(slid_m, current_m, bool(chosen))
        if not len(slid) or gains.max() <= 0:
            break
        chosen.append(slid[gains.argmax()])
        current_m = np.minimum(current_m, slid_m[gains.argmax()])
        is_left = search.is_apart(marks, chosen)
        marks, route_m = marks[is_left], route_m[is_left]
    links = [
        Link(shapely.LineString(routes.points_at(ends)), after.detour, after.reach_km)
        for ends, after in zip(chosen, map(routes.with_link, chosen), strict=True)
    ]
    helpful = [link for link in links if link.detour <= walked.detour - LEAST_GAIN]
    return sorted(helpful, key=lambda link: link.detour)


class LinkSearch:
    """A link is two marks on the tape of the routes."""

    def __init__(
        self,
        routes: Routes,
        obstacles: Array,
        outline: shapely.Geometry,
        reach_m: float,
    ) -> None:
        self._routes, self._trips = routes, routes.trips
        self._room_m = reach_m + 1
        self._ground = outline.buffer(BEYOND_EDGE_M)
        shapely.prepare(self._ground)
        self._obstacles, self._tree = Paths.of_lines(obstacles), shapely.STRtree(obstacles)
        ends, counts = np.unique(
            self._obstacles.points[self._obstacles.ends] @ [1, 1j], return_counts=True
        )
        self._tips = shapely.STRtree(shapely.points(ends.real, ends.imag)[counts == 1])
        self._straight_m = self._trips.straight_m.astype(np.float32)

    def shortlist(self) -> Array:
        """(links, 2) those that have room, and are likeliest to help."""
        anchors = self._anchors()
        points = self._routes.points_at(anchors)
        pairs = KDTree(points).query_pairs(LONGEST_M + 0.5, output_type="ndarray")
        pairs = pairs[self._seems_clear(points[pairs])]
        length_m = norm(np.subtract(*points[pairs.T])).astype(np.float32)[:, None]
        # A link helps only trips between points that it brings nearer to its far end.
        to_anchor_m = self._routes.to_marks_m(anchors).clip(max=4 * self._straight_m.max())
        nearness = 1 / (LONGEST_M + to_anchor_m) ** 2
        first, last = to_anchor_m[pairs[:, 0]], to_anchor_m[pairs[:, 1]]
        one_way = np.vecdot((last - first - length_m).clip(0), nearness[pairs[:, 0]])
        other_way = np.vecdot((first - last - length_m).clip(0), nearness[pairs[:, 1]])
        most = max(_TRIPS_TRIED // len(self._straight_m), _LEAST_TRIED)
        marks = anchors[pairs[np.argsort(-one_way * other_way, kind="stable")[: 2 * most]]]
        clear: Array = marks[self.has_room(marks)][:most]
        return clear

    def _anchors(self) -> Array:
        streets = self._routes.streets
        rows = np.flatnonzero((streets.kind == ORDINARY) & streets.is_near(self._ground, 0))
        start, end = self._routes.end_marks[rows].T
        has_middle = end - start > 2 * self._room_m
        counts = ((end - start) // _ANCHOR_STEP_M).astype(np.int64).clip(1 + has_middle) + 1
        street = owner_of(offsets_of(counts))
        along = (np.arange(len(street)) - offsets_of(counts)[street]) / (counts[street] - 1)
        marks = start[street] + along * (end - start)[street]
        points = self._routes.points_at(marks)
        marks = marks[np.unique(points.round(2) @ [1, 1j], return_index=True)[1]]
        on_site: Array = marks[shapely.contains_xy(self._ground, *self._routes.points_at(marks).T)]
        return on_site

    def _seems_clear(self, corners: Array) -> Array:
        """A quick test for `has_room`, on a map of the distance to the nearest street."""
        low, high = np.reshape(self._ground.bounds, (2, 2))
        is_free = np.ones(((high - low) // _CELL_M).astype(np.int64) + 2, bool)
        segments = self._obstacles.points[self._obstacles.segments()[0]]
        cells = np.rint((stretches(segments, _CELL_M)[0] - low) / _CELL_M).astype(np.int64)
        is_free[tuple(cells[((cells >= 0) & (cells < is_free.shape)).all(axis=1)].T)] = False
        clearance_m = _CELL_M * distance_transform_edt(is_free).ravel()
        (x, y), (step_x, step_y) = (corners[:, 0] - low).T, (corners[:, 1] - corners[:, 0]).T
        length_m = np.hypot(step_x, step_y)
        rows = np.flatnonzero(length_m >= SHORTEST_M)
        for along in (0.5 + np.arange(_SAMPLES) * 0.618) % 1:  # most links fail at the first few
            across, up = (
                ((start[rows] + along * step[rows]) / _CELL_M + 0.5).astype(np.int64)
                for start, step in ((x, step_x), (y, step_y))
            )
            needed_m = np.minimum(min(along, 1 - along) * length_m[rows] / 2, self._room_m)
            rows = rows[clearance_m[across * is_free.shape[1] + up] >= needed_m - _CELL_M]
        return rows

    def has_room(self, marks: Array) -> Array:
        """Whether each link lies on the site, crosses no street, and keeps clear of all.

        It leaves a street at 30° or more, and passes nothing so closely that it would join it.
        """
        corners = self._routes.points_at(marks)
        step = corners[:, 1] - corners[:, 0]
        length_m = norm(step)
        has_room: Array = (length_m >= SHORTEST_M) & (length_m <= LONGEST_M + 0.5)
        lines = shapely.linestrings(corners)
        has_room &= shapely.covers(self._ground, lines)
        link, tip = self._tips.query(lines, "dwithin", self._room_m - 0.5)
        is_its_end = shapely.dwithin(
            shapely.boundary(lines[link]), self._tips.geometries[tip], 0.01
        )
        has_room[link[~is_its_end]] = False
        for trim_m in (2 * self._room_m, self._room_m, 0.5):
            rows = np.flatnonzero(has_room & (length_m > 2 * trim_m))
            inward = (trim_m / length_m[rows, None] * step[rows])[:, None] * [[1], [-1]]
            middles = shapely.linestrings(corners[rows] + inward)
            has_room[rows[self._tree.query(middles, "dwithin", 0.49 * trim_m)[0]]] = False
        return has_room

    def slid(self, marks: Array, chosen: list[Array]) -> Array:
        """These links and those with their ends a little along, as far as they have room."""
        bounds = self._routes.end_marks[self._routes.street_at(marks)][:, :, None]
        first, last = bounds[..., 0], bounds[..., 1]
        ends = marks[..., None] + _SLIDES_M
        # An end that is drawn within reach of a junction moves to it.
        ends = np.where(ends < first + self._room_m, first, ends)
        ends = np.where(ends > last - self._room_m, last, ends)
        pairs = np.stack(np.broadcast_arrays(ends[:, 0, :, None], ends[:, 1, None]), axis=-1)
        pairs = np.unique(pairs.reshape(-1, 2), axis=0)
        clear: Array = pairs[self.has_room(pairs) & self.is_apart(pairs, chosen)]
        return clear

    def is_apart(self, marks: Array, chosen: list[Array]) -> Array:
        """Whether each link keeps clear of the chosen ones."""
        lines = shapely.linestrings(self._routes.points_at(marks))
        is_apart = np.ones(len(marks), bool)
        for ends in chosen:
            other = shapely.LineString(self._routes.points_at(ends))
            is_apart &= ~shapely.dwithin(lines, other, 2 * self._room_m)
        return is_apart

    def routes_m(self, marks: Array) -> Array:
        """(links, trips) with each link added. A point that it passes nearer has its door there."""
        trips, corners = self._trips, self._routes.points_at(marks) @ [1, 1j]
        length_m = np.abs(corners[:, 1] - corners[:, 0])[:, None]
        heading = (corners[:, [1]] - corners[:, [0]]) / length_m
        offset = (trips.points @ [1, 1j] - corners[:, [0]]) / heading
        along_m = offset.real.clip(0, length_m)
        gap_m = np.abs(offset - along_m)
        is_on = gap_m < self._routes.leg_m - 1e-6
        first, last = (
            np.where(is_on, gap_m + to_end_m, self._routes.to_marks_m(marks[:, end])).astype(
                np.float32
            )
            for end, to_end_m in enumerate((along_m, length_m - along_m))
        )
        first, last = first.T.copy(), last.T.copy()  # a row for each point, which is quick to take
        through_m = np.minimum(
            first[trips.start] + last[trips.goal], last[trips.start] + first[trips.goal]
        )
        through_m += length_m.T.astype(np.float32)
        route_m = np.minimum(through_m, self._routes.walked.route_m.astype(np.float32)[:, None])

        trip, link = np.nonzero(is_on.T[trips.start] | is_on.T[trips.goal])
        start, goal = trips.start[trip], trips.goal[trip]
        by_an_end_m = np.minimum(
            first[start, link] + first[goal, link], last[start, link] + last[goal, link]
        )
        along_it_m = (
            gap_m[link, start]
            + gap_m[link, goal]
            + np.abs(along_m[link, start] - along_m[link, goal])
        )
        route_m[trip, link] = np.where(
            is_on[link, start] & is_on[link, goal], along_it_m, by_an_end_m
        )
        return np.asarray(route_m.T)

    def gains(self, route_m: Array, current_m: Array, only_gains: bool) -> Array:
        """How much more direct each link makes the trips.

        Beside other links, its losses are not known, so `only_gains` count.
        """
        route_m = np.minimum(route_m, current_m) if only_gains else route_m
        gains: Array = (1 / route_m - 1 / current_m) @ self._straight_m
        return gains
