"""Make one junction of a cluster, and bring the two sides of a dual carriageway together."""

from functools import reduce

import numpy as np

from streetdiff.arrays import (
    Array,
    group_argmin,
    group_mean,
    norm,
    offsets_of,
    owner_of,
    pair_key,
    ratio,
    take_rows,
)
from streetdiff.geometry.nearby import near_segments, project
from streetdiff.geometry.paths import Paths, Ruler, insert_points

SHORT_STREET_M = 30.0
CLUSTER_DIAMETER_M = 70.0
_SIDE_BY_SIDE_M = 25.0
_PARALLEL_DEG = 20.0
_LOOK_AHEAD_M = 30.0
_ROUNDS = 8  # each round can double a cluster
_COMPASS = np.exp(1j * np.pi * np.arange(16) / 8).view(float).reshape(-1, 2)


def merge_junctions(paths: Paths) -> Paths:
    """Contract short streets, and ties across carriageways. The caller drops the doubles."""
    if not len(paths):
        return paths
    ruler = Ruler(paths)
    short = paths.ends[ruler.length_m < SHORT_STREET_M]
    junction, segment, along, foot = _feet_on_parallel_streets(paths, ruler)
    feet = len(paths.points) + np.arange(len(foot))
    points = np.concatenate([paths.points, foot])
    paths = insert_points(Paths(points, paths.point_index, paths.offsets), segment, along, feet)
    ties = np.column_stack([junction, feet])
    links = np.concatenate([short, ties, _short_stretches(paths, feet)])
    members, local = np.unique(links, return_inverse=True)
    cluster = _clusters(points[members], local)
    centres = [group_mean(cluster, axis, len(members))[cluster] for axis in points[members].T]
    points[members] = np.column_stack(centres)
    leader = np.arange(len(points))
    leader[members] = members[cluster]
    return Paths(points, leader[paths.point_index], paths.offsets)


def _feet_on_parallel_streets(paths: Paths, ruler: Ruler) -> tuple[Array, Array, Array, Array]:
    """Where a street runs close beside one that leaves a junction, its point opposite.

    Gives the junction, the segment opposite, the share of the way along it, and the position.
    """
    points, ends = paths.points, paths.ends
    ahead = [ruler.points_at(along) for along in (_LOOK_AHEAD_M, ruler.length_m - _LOOK_AHEAD_M)]
    heading = np.hstack(ahead).reshape(-1, 2) - points.take(ends.ravel(), axis=0)
    degree = np.bincount(ends.ravel())

    segments, street = paths.segments()
    corners = points.take(segments, axis=0)
    branching = np.flatnonzero(degree > 1)
    near, segment = near_segments(points.take(branching, axis=0), corners, _SIDE_BY_SIDE_M)
    near = branching[near]
    apart = np.logical_and(*(near != ends.take(street[segment], axis=0).T))
    near, segment = near[apart], segment[apart]
    along, gap = project(points.take(near, axis=0), corners.take(segment, axis=0))
    nearest = group_argmin(near * len(paths) + street[segment], gap.round(3))
    nearest = nearest[gap[nearest] < _SIDE_BY_SIDE_M]
    near, segment, along = near[nearest], segment[nearest], along[nearest]

    start, end = points.take(segments.take(segment, axis=0).T, axis=0)
    step = end - start
    foot = start + along[:, None] * step
    street_ends = points.take(ends.take(street[segment], axis=0).T, axis=0)
    is_beside = np.logical_and(*(norm(foot - street_ends) > 0.01))
    arm_rows, offsets = take_rows(offsets_of(degree), near)
    arm_heading = heading.take(np.argsort(ends.ravel())[arm_rows], axis=0)
    candidate = owner_of(offsets)
    cosine = ratio(
        np.abs(np.add(*(arm_heading * step.take(candidate, axis=0)).T)),
        norm(arm_heading) * norm(step)[candidate],
        0,
    )
    parallel = np.bincount(candidate, cosine > np.cos(np.radians(_PARALLEL_DEG)), len(near)) > 0
    keep = is_beside & parallel
    return near[keep], segment[keep], along[keep], foot[keep]


def _short_stretches(paths: Paths, feet: Array) -> Array:
    """Pairs of successive feet or ends that lie close together along a street."""
    is_stop = np.zeros(len(paths.points), bool)
    is_stop[feet] = is_stop[paths.ends] = True
    stop = np.flatnonzero(is_stop[paths.point_index])
    street = owner_of(paths.offsets)[stop]
    close = (np.diff(street) == 0) & (np.diff(Ruler(paths).travelled_m[stop]) < SHORT_STREET_M)
    return np.column_stack(
        [paths.point_index[stop[:-1][close]], paths.point_index[stop[1:][close]]]
    )


def _clusters(points: Array, links: Array) -> Array:
    """Join linked points, the tightest first, while a cluster's diameter stays bounded.

    Gives one member of each point's cluster.
    """
    cluster = np.arange(len(points))
    reach = points @ _COMPASS.T  # how far each cluster extends in each direction
    for _ in range(_ROUNDS):
        links = links[np.not_equal(*links.T)]
        links = links.take(np.unique(pair_key(links), return_index=True)[1], axis=0)
        joint = np.maximum(*reach.take(links.T, axis=0))
        diameter = reduce(np.maximum, (joint[:, :8] + joint[:, 8:]).T).round(2)
        fits = np.flatnonzero(diameter <= CLUSTER_DIAMETER_M)
        links = links.take(fits, axis=0)
        choices = group_argmin(links.ravel(), diameter[fits].repeat(2)) // 2
        mutual = np.flatnonzero(np.bincount(choices, minlength=len(links)) == 2)
        kept, absorbed = links.take(mutual, axis=0).T
        reach[kept] = joint.take(fits[mutual], axis=0)
        renamed = np.arange(len(points))
        renamed[absorbed] = kept
        cluster, links = renamed[cluster], renamed[links]
    return cluster
