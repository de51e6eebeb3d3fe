"""`Streets`: a part of a city on a flat map, with or without a plan."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import shapely
from scipy.spatial import KDTree

from streetdiff.arrays import Array, components, group_sum, owner_of
from streetdiff.geometry.earth import Plane
from streetdiff.geometry.nearby import stretches
from streetdiff.geometry.paths import Paths, Ruler
from streetdiff.network.container import Network
from streetdiff.network.lineage import Chains

# The kinds of street. Nobody walks along a motorway, and no street meets either by chance.
ORDINARY, LIMITED, MOTORWAY = range(3)
TRUNKS = ("trunk", "trunk_link")
_BESIDE_M, _STRETCH_M, _PARALLEL_DEG = 25, 20, 20  # of the two sides of a dual carriageway


@dataclass(frozen=True, eq=False)
class Streets:
    """A path for each street between two junctions, in metres. They share points only there."""

    paths: Paths
    kind: Array  # (streets,)
    is_new: Array  # (streets,) whether a plan adds it
    exits: Array  # (exits, 2) the ends from which the city's streets go on

    @classmethod
    def of(cls, network: Network, plane: Plane, is_motorway: Array) -> Self:
        """A trunk road is of limited access where no ordinary street meets it at either end."""
        paths = replace(network.paths, points=plane.to_metres(network.paths.points).round(3))
        classes = network.attributes.get("highway", np.zeros(len(paths), object))
        is_trunk = np.isin(classes, TRUNKS)
        is_met = np.zeros(len(paths.points), bool)
        is_met[network.ends[~is_trunk & ~is_motorway]] = True
        is_limited = is_trunk & ~is_met[network.ends].any(axis=1)
        kind = np.select([is_motorway, is_limited], [MOTORWAY, LIMITED], ORDINARY)
        return cls(paths, kind, np.zeros(len(paths), bool), np.zeros((0, 2)))

    @classmethod
    def chained(cls, paths: Paths, kind: Array, is_new: Array, exits: Array) -> Self:
        """From any lines. Those that continue one another become one, if they are of one sort."""
        paths = sharing_points(paths)
        sort = (kind * 2 + is_new)[owner_of(paths.offsets)]
        sort_at = np.zeros(len(paths.points), np.int64)
        sort_at[paths.point_index] = sort
        may_join = ~is_among(paths.points, exits)
        may_join[paths.point_index[sort_at[paths.point_index] != sort]] = False
        chains = Chains.of(paths).rechained(may_join)
        kind, is_new = np.rint(chains.shares @ kind).astype(np.int64), chains.shares @ is_new > 0.75
        return cls(chains.paths, kind, is_new, exits)

    def __len__(self) -> int:
        return len(self.paths)

    @cached_property
    def ends(self) -> Array:
        return self.paths.ends

    @cached_property
    def length_m(self) -> Array:
        return np.asarray(Ruler(self.paths).length_m)

    @cached_property
    def lines(self) -> Array:
        """Shapely's."""
        return self.paths.lines()

    @cached_property
    def is_exit(self) -> Array:
        """(points,)"""
        return is_among(self.paths.points, self.exits)

    @cached_property
    def degree(self) -> Array:
        """(points,) how many streets end at each."""
        return np.bincount(self.ends.ravel(), minlength=len(self.paths.points))

    @cached_property
    def _boxes(self) -> Array:
        xy, starts = self.paths.points[self.paths.point_index], self.paths.offsets[:-1]
        return np.vstack([end.reduceat(xy, starts).T for end in (np.minimum, np.maximum)])

    def is_near(self, shape: shapely.Geometry, margin_m: float) -> Array:
        """Marks the streets whose box comes within so much of the shape's."""
        west, south, east, north = shape.bounds + margin_m * np.array([-1, -1, 1, 1])
        left, bottom, right, top = self._boxes
        is_near: Array = (left < east) & (right > west) & (bottom < north) & (top > south)
        return is_near

    def touches(self, shape: shapely.Geometry) -> Array:
        """Marks the streets that lie in a shape, at least in part."""
        is_touching = self.is_near(shape, 1)
        shapely.prepare(shape)
        is_touching[is_touching] = shapely.intersects(shape, self.paths.take(is_touching).lines())
        return is_touching

    def take(self, rows: Array) -> "Streets":
        """Only these streets, as if the others were not there."""
        paths = self.paths.take(rows)
        used, index = np.unique(paths.point_index, return_inverse=True)
        paths = Paths(paths.points[used], index, paths.offsets)
        return Streets(paths, self.kind[rows], self.is_new[rows], self.exits)

    def around(self, shape: shapely.Geometry, margin_m: float) -> "Streets":
        """Those that are `is_near`, with exits where the others go on."""
        rows = np.flatnonzero(self.is_near(shape, margin_m))
        ends, counts = np.unique(self.ends[rows], return_counts=True)
        exits = self.paths.points[ends[counts < self.degree[ends]]]
        return replace(self.take(rows), exits=np.vstack([self.exits, exits]))

    @cached_property
    def on_foot(self) -> "Streets":
        """Without the motorways."""
        is_walked = self.kind != MOTORWAY
        return self if is_walked.all() else self.take(is_walked)

    def leads_somewhere(
        self, is_used: Array | slice = slice(None), least_m: float = np.inf
    ) -> Array:
        """(points,) the junctions from which the marked streets lead on into the city.

        They do if they reach an exit or a road of limited access, are the longest connected part,
        or have `least_m` in all.
        """
        ends = self.ends[is_used]
        part = components(len(self.paths.points), ends)
        total_m = group_sum(part[ends[:, 0]], self.length_m[is_used], len(part))
        is_leading = (total_m >= min(total_m.max(initial=0), least_m)) & (total_m > 0)
        is_leading[part[self.is_exit]] = is_leading[part[ends[self.kind[is_used] != ORDINARY]]] = (
            True
        )
        leads: Array = is_leading[part]
        return leads

    def shares(self, is_needed: Array) -> Array:
        """(streets,) what each metre counts for: a half on either side of a dual carriageway."""
        segments, street = self.paths.segments()
        segments, street = segments[is_needed[street]], street[is_needed[street]]
        corners = self.paths.points[segments]
        middles, segment, length_m = stretches(corners, _STRETCH_M)
        step = (corners[:, 1] - corners[:, 0]) @ [1, 1j]
        heading, street = (step / np.maximum(np.abs(step), 1e-9))[segment], street[segment]
        tree = KDTree(middles, balanced_tree=False, compact_nodes=False)
        pairs = tree.query_pairs(np.hypot(_BESIDE_M, _STRETCH_M / 2), output_type="ndarray")
        one, other = pairs[np.not_equal(*street[pairs.T])].T
        offset = (middles[other] - middles[one]) @ [1, 1j] / heading[one]  # along, and across
        is_parallel = np.abs((heading[other] / heading[one]).real) > np.cos(
            np.radians(_PARALLEL_DEG)
        )
        is_beside = (
            is_parallel & (np.abs(offset.real) <= _STRETCH_M / 2) & (np.abs(offset.imag) > 3)
        )
        is_doubled = np.zeros(len(middles), bool)
        is_doubled[one[is_beside]] = is_doubled[other[is_beside]] = True
        doubled_m = group_sum(street, is_doubled * length_m, len(self))
        share: Array = 1 - doubled_m / np.maximum(self.length_m, 1e-9) / 2
        return share


def is_among(points: Array, others: Array) -> Array:
    """Marks the points, (..., 2), that are exactly one of the others."""
    return np.isin(points @ [1, 1j], others @ [1, 1j])


def sharing_points(paths: Paths) -> Paths:
    """The same lines, sharing their equal points, to the millimetre."""
    at = paths.points.round(3)[paths.point_index] @ [1, 1j]
    points, index = np.unique(at, return_inverse=True)
    return Paths(np.column_stack([points.real, points.imag]), index, paths.offsets)


def parts_of(shapes: Array) -> Array:
    """The single lines among some shapes."""
    parts = shapely.get_parts(shapes)
    lines: Array = parts[shapely.length(parts) > 0]
    return lines
