"""Find where a network's data stops although its city goes on.

A download ends at a box or a border, and streets that cross it are left as loose ends. A coast has
few such ends, and a fringe thins out before it stops.

| The rim is an edge | With 3 or more streets at | And loose ends |
|---|---|---|
| On the convex hull of the junctions | 10 junctions within 600 m | 3 within 2 km |
| In a bay at least 1.8 km wide | 20 junctions within 600 m | 6 within 600 m |

A window whose centre lies within 0.8 of its radius from the edge is cut. It moves inwards until it
is clear, and is not used if it would have to leave its tile. So a tile stays if its centre lies
within the data.

This is inferred from the streets alone. A shore or a town's rim with many dead ends counts as an
edge, which costs a few tiles. A border that follows a street, or that bends inwards and leaves few
loose ends, may be missed. Its windows then read sparser than they are.
"""

from collections.abc import Iterator

import numpy as np
import shapely
from scipy import ndimage
from scipy.spatial import KDTree

from streetdiff.arrays import Array
from streetdiff.descriptions.windows import EDGE_STEP_M
from streetdiff.geometry.earth import Plane
from streetdiff.network.container import Network

_CELL_M = EDGE_STEP_M
_VOID_M = 900  # the radius of the smallest empty disc that counts as missing ground
_SHEET_M = 50_000  # drawn at a time, so that a stray street far away costs no memory
_STRETCH_M = 600  # each point of the rim is judged on what lies this near
_NEAR_HULL_M = 250
# Along the hull, ends are counted further round: a cut that drops whole streets leaves few.
_ALONG_HULL_M = 2000
# The least loose ends and true junctions near a point of the rim that make it an edge.
_ON_HULL = (3, 10)
_IN_A_BAY = (6, 20)


def data_edge(network: Network) -> Array:
    """Points along the edge in degrees, (points, 2), about 100 m apart."""
    degree = np.bincount(network.ends.ravel(), minlength=len(network.junctions))
    is_through = degree[network.ends].min(axis=1) > 1
    if (degree >= 3).sum() < 3 or not is_through.any():
        return np.zeros((0, 2))
    plane = Plane(network.junctions)
    junctions = plane.to_metres(network.junctions)
    along, segment = network.points_every(_CELL_M)
    through = plane.to_metres(along[is_through[network.paths.segments()[1][segment]]])
    rim, loose = map(np.vstack, zip(*_rims(through, junctions[degree == 1]), strict=True))

    true_junctions = junctions[degree >= 3]
    inner = shapely.linestrings(true_junctions).convex_hull.buffer(-_NEAR_HULL_M)
    on_hull = ~shapely.contains_xy(inner, *rim.T)
    counts = [
        KDTree(points, balanced_tree=False).query_ball_point(rim, reach_m, return_length=True)
        for points, reach_m in (
            (loose, np.where(on_hull, _ALONG_HULL_M, _STRETCH_M)),
            (true_junctions, _STRETCH_M),
        )
    ]
    least = np.where(on_hull[:, None], _ON_HULL, _IN_A_BAY)
    return plane.to_degrees(rim[(np.transpose(counts) >= least).all(axis=1)])


def _rims(through: Array, ends: Array) -> Iterator[tuple[Array, Array]]:
    """Sheet by sheet: the rim of the empty ground, and those of the dead `ends` that lie by it.

    `through` has points along the streets that lead on at both ends. All are in metres.
    """
    margin_m = 2 * _VOID_M + 3 * _CELL_M

    def sheet_of(points: Array) -> Array:
        number: Array = np.rint(points / _SHEET_M) @ [1, 1j]
        return number

    for sheet in np.unique(sheet_of(through)):
        centre = _SHEET_M * np.array([sheet.real, sheet.imag])
        drawn = through[(np.abs(through - centre) < _SHEET_M / 2 + margin_m).all(axis=1)]
        own_ends = ends[sheet_of(ends) == sheet]
        cells, end_cells = ((points // _CELL_M).astype(np.int64) for points in (drawn, own_ends))
        origin = np.vstack([cells, end_cells]).min(axis=0) - margin_m // _CELL_M
        extent = np.vstack([cells, end_cells]).max(axis=0) + margin_m // _CELL_M
        is_empty = np.ones(extent - origin, bool)
        is_empty[*(cells - origin).T] = False
        is_far = ndimage.distance_transform_edt(is_empty, _CELL_M) > _VOID_M
        is_void = is_empty & (ndimage.distance_transform_edt(~is_far, _CELL_M) <= _VOID_M)
        by_void = ndimage.binary_dilation(is_void)
        rim = (origin + np.argwhere(by_void & ~is_void) + 0.5) * _CELL_M
        yield rim[sheet_of(rim) == sheet], own_ends[by_void[*(end_cells - origin).T]]
