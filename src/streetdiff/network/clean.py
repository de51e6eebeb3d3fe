"""Clean a network, so that a rate measures the streets and not the way they were mapped."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from streetdiff.arrays import components, pair_key
from streetdiff.earth import Plane
from streetdiff.network.chains import rechain
from streetdiff.network.container import Network
from streetdiff.network.drawn import drawn_lengths, points_along
from streetdiff.network.merge import merge_junctions
from streetdiff.sources.raw import Paths

_OVERLAP_M = 1.0
_CARRIAGEWAY_GAP_M = 40.0
_FRAGMENT_STREETS = 5
_MERGE_PASSES = 2


def clean(network: Network, cleaning: str) -> Network:
    """The result depends on positions alone: not on ids, order, directions or file format."""
    if cleaning == "none" or not len(network.paths):
        return network
    welded = network.paths.welded()
    plane = Plane(welded.points)
    paths = _tidy(replace(welded, points=plane.to_metres(welded.points)), _OVERLAP_M)
    if cleaning == "centerlines" and len(paths):
        from streetdiff.network.centerlines import centerlines

        paths = _tidy(centerlines(paths, plane), _OVERLAP_M)
    if cleaning != "basic":
        for _ in range(_MERGE_PASSES):
            paths = _tidy(merge_junctions(paths), _CARRIAGEWAY_GAP_M)
    paths = _without_fragments(paths).compact()
    return Network.of_streets(replace(paths, points=plane.to_degrees(paths.points).round(7)))


def _tidy(paths: Paths, gap_m: float) -> Paths:
    """Drop loops and doubles, and contract the junctions of degree 2 that this leaves."""
    while len(paths := rechain(paths)):
        ends, length_m = paths.ends, drawn_lengths(paths)
        middles = points_along(paths, np.arange(len(paths)), length_m / 2)
        near = KDTree(middles).query_pairs(gap_m, output_type="ndarray")
        doubles = near[np.equal(*pair_key(ends)[near.T])]
        longer = np.where(np.greater(*length_m.round(2)[doubles.T]), *doubles.T)
        keep = ends[:, 0] != ends[:, 1]
        keep[longer] = False
        if keep.all():
            break
        paths = paths.take(keep)
    return paths


def _without_fragments(paths: Paths) -> Paths:
    part = components(len(paths.points), paths.ends)[paths.ends[:, 0]]
    return paths.take(np.bincount(part)[part] >= _FRAGMENT_STREETS)
