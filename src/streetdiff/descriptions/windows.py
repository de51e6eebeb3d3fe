"""Windows: discs with the area of a tile, laid over a whole network and off its data's edge.

A download ends at a box or a border, and streets that cross it are left as loose ends. A coast has
few such ends, and a fringe thins out before it stops.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from scipy import ndimage
from scipy.spatial import KDTree

from streetdiff.arrays import Array, norm, ratio
from streetdiff.descriptions.cover import Cover, membership
from streetdiff.descriptions.shape import Shape
from streetdiff.geometry.earth import Plane, mercator, metres_per_degree, offset_m, on_sphere_m
from streetdiff.network.container import Network
from streetdiff.network.lineage import distinct_links
from streetdiff.tiles.grid import centres_of

_LEAST_JUNCTIONS = 10  # of a window, as a tile needs ten streets

_CELL_M = 100
_VOID_M = 900  # the radius of the smallest empty disc that counts as missing ground
_SHEET_M = 50_000  # drawn at a time, so that a stray street far away costs no memory
_STRETCH_M = 600  # each point of the rim is judged on what lies this near
_NEAR_HULL_M = 250
# Along the hull, ends are counted further round: a cut that drops whole streets leaves few.
_ALONG_HULL_M = 2000
# The least loose ends and true junctions near a point of the rim that make it an edge.
_ON_HULL = (3, 10)
_IN_A_BAY = (6, 20)
_CLEAR = 0.8  # of a window's radius: a straight edge that far out cuts 5% of its disc
_PUSHES = 4  # in a corner, a window is pushed from each side in turn


def grid_shifts(grids: int) -> Array:
    """Positions of the grid, (grids, 2), in tiles east and north. They spread evenly round 0."""
    side = int(np.sqrt(grids))
    number = np.arange(grids)
    if side**2 == grids:
        return (np.column_stack([number % side, number // side]) + 0.5) / side - 0.5
    stride = next(step for step in range(side, grids) if np.gcd(step, grids) == 1)
    return (np.column_stack([number, number * stride % grids]) + 0.5) / grids - 0.5


def window_centres(outlines: Array, grids: int) -> Array:
    """(tiles, grids, 2) in degrees. Each tile holds one centre from each position of the grid."""
    sides = outlines[:, 2:] - outlines[:, :2]
    centres: Array = centres_of(outlines)[:, None] + grid_shifts(grids) * sides[:, None]
    return centres


def window_radius_m(tile_size_m: float) -> float:
    """Of the disc with a tile's area: 564 m for 1 km."""
    return float(tile_size_m / np.sqrt(np.pi))


def enough_junctions(junctions: Array, is_eligible: Array) -> Array:
    """Which eligible windows, (tiles, grids), are not nearly empty, or are their tile's fullest."""
    junctions = np.where(is_eligible, junctions, -1)
    is_enough: Array = junctions >= junctions.max(axis=1, keepdims=True).clip(max=_LEAST_JUNCTIONS)
    return is_enough


class Fabric:
    """A cleaned network with its streets drawn straight, over which windows can be laid.

    Attributes:
        shape: Its geometry. Streets that join the same two junctions count once.
        link: For each street of the network, its street in `shape`, or -1 for a loop.
    """

    def __init__(self, network: Network) -> None:
        is_open = np.not_equal(*network.ends.T)
        links, link = distinct_links(network.ends[is_open])
        self.link = np.full(len(is_open), -1)
        self.link[is_open] = link
        xy, scale_m = mercator(network.junctions)
        self.shape = Shape(xy, links, network.street_count, scale_m)
        self._junctions = KDTree(on_sphere_m(network.junctions), balanced_tree=False)

    def junctions_round(self, centres: Array, tile_size_m: float) -> Array:
        """How many junctions the windows round some points hold."""
        places, radius_m = on_sphere_m(centres), window_radius_m(tile_size_m)
        return np.asarray(self._junctions.query_ball_point(places, radius_m, return_length=True))

    def cover(self, centres: Array, tile_size_m: float) -> Cover:
        """Windows with the area of such a tile, round points in degrees."""
        near = KDTree(on_sphere_m(centres)).sparse_distance_matrix(
            self._junctions, window_radius_m(tile_size_m), output_type="ndarray"
        )
        junctions = membership(near["i"], near["j"], (len(centres), self._junctions.n))
        return Cover(self.shape, junctions, (tile_size_m / 1000) ** 2)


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


def clearance(centres: Array, edge: Array, tile_size_m: float) -> Array:
    """How far windows lie from the data's edge. Under 1, it cuts them."""
    gap_m: Array = KDTree(on_sphere_m(edge)).query(on_sphere_m(centres))[0]
    return gap_m / (_CLEAR * window_radius_m(tile_size_m))


@dataclass(frozen=True)
class LaidWindows:
    """The windows of some tiles, kept off the data's edge."""

    centres: Array  # (tiles, grids, 2) in degrees
    is_seen: Array  # (tiles, grids) those that are clear of it or, without any, the least cut
    is_clear: Array  # (tiles,) whether any is clear


def lay_windows(
    fabric: Fabric, outlines: Array, grids: int, edge: Array, tile_size_m: float
) -> LaidWindows:
    """A window that the edge cuts moves inwards, but not out of its tile.

    So a tile has a clear window if its centre lies within the data, much as it belongs to a
    boundary if its centre does. Only dropping cut windows would favour the middle of the data.
    """
    centres = window_centres(outlines, grids)
    clear = clearance(centres, edge, tile_size_m)
    rows = np.flatnonzero(clear.min(axis=1) < 1)
    if len(rows):
        pushed = _pushed(centres[rows], outlines[rows], edge, tile_size_m)
        held, then_held = (
            fabric.junctions_round(at, tile_size_m) for at in (centres[rows], pushed)
        )
        # The edge is a line, and has no sides. But beyond it, a window is far emptier than on it.
        is_cut = clear[rows] < 1
        is_inside = then_held >= np.where(is_cut, held, 0).max(axis=1, keepdims=True) / 2
        centres[rows] = np.where(is_inside[..., None], pushed, centres[rows])
        of_those_beyond = np.where(is_cut, 0, -1)
        clear[rows] = np.where(is_inside, clearance(pushed, edge, tile_size_m), of_those_beyond)
    best = clear.max(axis=1)
    return LaidWindows(centres, clear >= best.clip(max=1)[:, None], best >= 1)


def _pushed(centres: Array, outlines: Array, edge: Array, tile_size_m: float) -> Array:
    """Windows moved away from the edge until they are clear, or reach a side of their tile."""
    tree = KDTree(on_sphere_m(edge))
    clear_m = np.array(_CLEAR * window_radius_m(tile_size_m) + _CELL_M / 10)
    for _ in range(_PUSHES):
        away_m = -offset_m(edge[tree.query(on_sphere_m(centres))[1]], centres)
        step_m = away_m * (ratio(clear_m, norm(away_m), 1) - 1).clip(0)[..., None]
        centres = centres + step_m / metres_per_degree(centres[..., 1])
        centres = centres.clip(outlines[:, None, :2], outlines[:, None, 2:])
    return centres
