"""Clean a network, so that a rate measures the streets and not the way they were mapped."""

from dataclasses import replace

import numpy as np
import shapely
from scipy.spatial import KDTree

from streetdiff.arrays import Array, components, pair_key
from streetdiff.errors import InputError
from streetdiff.geometry.earth import Plane
from streetdiff.geometry.nearby import CrowdedLinesError
from streetdiff.geometry.paths import Paths
from streetdiff.geometry.ruler import Ruler
from streetdiff.network.chains import contract, rechain
from streetdiff.network.container import Network
from streetdiff.network.merge import merge_junctions

_OVERLAP_M = 1.0
_SLIGHT_BEND_M = 3.0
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
    if cleaning != "basic" and len(paths):
        paths = _straightened(paths)
        for _ in range(_MERGE_PASSES):
            try:
                paths = _tidy(merge_junctions(paths), _CARRIAGEWAY_GAP_M)
            except CrowdedLinesError as error:
                raise InputError(f"{error} To take them as drawn, use --clean basic.") from None
    paths = _without_fragments(paths).compact()
    return Network.of_streets(replace(paths, points=plane.to_degrees(paths.points).round(7)))


def _straightened(paths: Paths) -> Paths:
    """Without the slight bends, which are most of the points and matter nothing to merging."""
    drawn = Paths.of_lines(shapely.simplify(paths.lines(), _SLIGHT_BEND_M, preserve_topology=False))
    junctions, ends = np.unique(paths.ends, return_inverse=True)
    point = drawn.point_index + len(junctions)
    point[drawn.offsets[:-1]], point[drawn.offsets[1:] - 1] = ends.T
    return Paths(np.concatenate([paths.points[junctions], drawn.points]), point, drawn.offsets)


def _tidy(paths: Paths, gap_m: float) -> Paths:
    """Drop loops and doubles, and contract the junctions of degree 2 that this leaves."""
    paths = rechain(paths)
    while len(paths):
        keep = np.not_equal(*paths.ends.T)
        keep[_doubles(paths, gap_m)] = False
        if keep.all():
            break
        paths = contract(paths.take(keep))
    return paths


def _doubles(paths: Paths, gap_m: float) -> Array:
    """The longer of each two streets that join the same junctions and run close together."""
    _, pair, counts = np.unique(pair_key(paths.ends), return_inverse=True, return_counts=True)
    parallel = np.flatnonzero(counts[pair] > 1)
    if not len(parallel):
        return parallel
    ruler = Ruler(paths.take(parallel))
    # A third axis keeps the streets between other junctions out of the search.
    middles = np.column_stack([ruler.points_at(ruler.length_m / 2), pair[parallel] * 2 * gap_m])
    doubles = KDTree(middles).query_pairs(gap_m, output_type="ndarray")
    longer: Array = parallel[np.where(np.greater(*ruler.length_m.round(2)[doubles.T]), *doubles.T)]
    return longer


def _without_fragments(paths: Paths) -> Paths:
    part = components(len(paths.points), paths.ends)[paths.ends[:, 0]]
    return paths.take(np.bincount(part)[part] >= _FRAGMENT_STREETS)
