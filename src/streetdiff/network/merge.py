"""Make one junction of a cluster, and bring the two sides of a dual carriageway together."""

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
    ends = paths.ends
    ahead = [ruler.points_at(along) for along in (_LOOK_AHEAD_M, ruler.length_m - _LOOK_AHEAD_M)]
    heading = np.stack(ahead, axis=1).reshape(-1, 2) - paths.points[ends.ravel()]
    junctions, arm_junction, degree = np.unique(ends, return_inverse=True, return_counts=True)
    origin = paths.points[junctions]

    segments, street = paths.segments()
    corners = paths.points.take(segments, axis=0)
    branching = np.flatnonzero(degree > 1)
    near, segment = near_segments(origin[branching], corners, _SIDE_BY_SIDE_M)
    near = branching[near]
    first, last = ends[street[segment]].T
    apart = (first != junctions[near]) & (last != junctions[near])
    near, segment = near[apart], segment[apart]
    along, gap = project(origin.take(near, axis=0), corners.take(segment, axis=0))
    nearest = group_argmin(near * len(paths) + street[segment], gap.round(3))
    nearest = nearest[gap[nearest] < _SIDE_BY_SIDE_M]
    near, segment, along = near[nearest], segment[nearest], along[nearest]

    step = corners[segment, 1] - corners[segment, 0]
    foot = corners[segment, 0] + along[:, None] * step
    is_beside = (norm(foot[:, None] - paths.points[ends[street[segment]]]) > 0.01).all(axis=1)
    arms = np.argsort(arm_junction.ravel(), kind="stable")
    arm_rows, offsets = take_rows(offsets_of(degree), near)
    candidate, arm_heading = owner_of(offsets), heading[arms[arm_rows]]
    cosine = ratio(
        np.abs((arm_heading * step[candidate]).sum(axis=1)),
        norm(arm_heading) * norm(step)[candidate],
        0,
    )
    parallel = np.bincount(candidate, cosine > np.cos(np.radians(_PARALLEL_DEG)), len(near)) > 0
    keep = is_beside & parallel
    return junctions[near[keep]], segment[keep], along[keep], foot[keep]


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
        links = cluster[links]
        links = links[np.unique(pair_key(links), return_index=True)[1]]
        joint = np.maximum(reach[links[:, 0]], reach[links[:, 1]])
        diameter = (joint[:, :8] + joint[:, 8:]).max(axis=1).round(2)
        fits = (links[:, 0] != links[:, 1]) & (diameter <= CLUSTER_DIAMETER_M)
        links, joint, diameter = links[fits], joint[fits], diameter[fits]
        choices = group_argmin(links.ravel(), diameter.repeat(2)) // 2
        mutual = np.bincount(choices, minlength=len(links)) == 2
        kept, absorbed = links[mutual].T
        reach[kept] = joint[mutual]
        renamed = np.arange(len(points))
        renamed[absorbed] = kept
        cluster = renamed[cluster]
    return cluster
