"""Find where a network's data stops although its city goes on.

A download ends at a box or a border, and each street that crosses it is left as a loose end. A
coast has few such ends, and a fringe thins out before it stops.
"""

import numpy as np
import shapely
from scipy import ndimage
from scipy.spatial import KDTree

from streetdiff.arrays import Array
from streetdiff.geometry.earth import Plane
from streetdiff.network.container import Network

_CELL_M = 100
_VOID_M = 900  # the radius of the smallest empty disc that counts as missing ground
_STRETCH_M = 600  # each point of the rim is judged on what lies this near
_NEAR_HULL_M = 250
_CARRIES_ON_M = 1000  # along the hull, an edge continues on less evidence
# The least loose ends and true junctions near a point of the rim that make it an edge.
_ON_HULL = (3, 10)
_IN_A_BAY = (6, 45)
_CARRYING_ON = (1, 10)


def data_edge(network: Network) -> Array:
    """Points along the edge in degrees, (points, 2), about 100 m apart."""
    is_true = network.street_count >= 3
    is_through = network.street_count[network.ends].min(axis=1) > 1
    if is_true.sum() < 3 or not is_through.any():
        return np.zeros((0, 2))
    plane = Plane(network.junctions)
    junctions = plane.to_metres(network.junctions)
    along, segment = network.points_every(_CELL_M)
    through = plane.to_metres(along[is_through[network.paths.segments()[1][segment]]])
    origin = np.minimum(junctions.min(axis=0), through.min(axis=0)) - 2 * _VOID_M

    def cells_of(points: Array) -> tuple[Array, ...]:
        return tuple(((points - origin) // _CELL_M).astype(np.int64).T)

    extent = np.maximum(junctions.max(axis=0), through.max(axis=0)) + 2 * _VOID_M
    is_empty = np.ones(cells_of(extent), bool)
    is_empty[cells_of(through)] = False
    is_far = ndimage.distance_transform_edt(is_empty, _CELL_M) > _VOID_M
    is_void = is_empty & (ndimage.distance_transform_edt(~is_far, _CELL_M) <= _VOID_M)
    by_void = ndimage.binary_dilation(is_void)
    rim = origin + (np.argwhere(by_void & ~is_void) + 0.5) * _CELL_M

    loose = junctions[(network.street_count == 1) & by_void[cells_of(junctions)]]
    counts = np.column_stack(
        [
            KDTree(points).query_ball_point(rim, _STRETCH_M, return_length=True)
            for points in (loose, junctions[is_true])
        ]
    )
    inner = shapely.multipoints(junctions[is_true]).convex_hull.buffer(-_NEAR_HULL_M)
    on_hull = ~shapely.contains_xy(inner, *rim.T)
    is_edge = (counts >= np.where(on_hull[:, None], _ON_HULL, _IN_A_BAY)).all(axis=1)
    is_beside = on_hull & (KDTree(rim[is_edge & on_hull]).query(rim)[0] <= _CARRIES_ON_M)
    return plane.to_degrees(rim[is_edge | (is_beside & (counts >= _CARRYING_ON).all(axis=1))])
