"""Windows: discs with the area of a tile, where they lie, and how they keep off the data's edge.

A window is a disc with a tile's area (radius 564 m) on the whole cleaned network. It holds the
junctions inside, all their streets, and the city blocks that those enclose. A disc has no
direction, so it does not line up with a street grid as a square does.

Each tile has one window for each of `--grids` positions of the grid: by default four, half a tile
apart. A window with under 10 junctions is not used, unless it is its tile's fullest. One that the
data's edge cuts moves inwards, or is not used. Each position has a fit of its own, and a tile's
score and hit are the means over its windows. Neighbouring windows overlap a little, also across the
edge of a block or a district.

If a city of the study came as cut tiles, or from a result of format 1, every city is described by
its tiles' own streets, as one grid. `paper` does the same for its rates.
"""

import numpy as np
from scipy.spatial import KDTree

from streetdiff.arrays import Array, norm, ratio
from streetdiff.geometry.earth import metres_per_degree, offset_m, on_sphere_m
from streetdiff.tiles.grid import centres_of

_LEAST_JUNCTIONS = 10  # of a window, as a tile needs ten streets

EDGE_STEP_M = 100  # between the points of an edge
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


def clearance(centres: Array, edge: Array, tile_size_m: float) -> Array:
    """How far windows lie from the data's edge. Under 1, it cuts them."""
    gap_m: Array = KDTree(on_sphere_m(edge)).query(on_sphere_m(centres))[0]
    return gap_m / (_CLEAR * window_radius_m(tile_size_m))


def pushed_off_edge(centres: Array, outlines: Array, edge: Array, tile_size_m: float) -> Array:
    """Windows moved away from the edge until they are clear, or reach a side of their tile."""
    tree = KDTree(on_sphere_m(edge))
    clear_m = np.array(_CLEAR * window_radius_m(tile_size_m) + EDGE_STEP_M / 10)
    for _ in range(_PUSHES):
        away_m = -offset_m(edge[tree.query(on_sphere_m(centres))[1]], centres)
        step_m = away_m * (ratio(clear_m, norm(away_m), 1) - 1).clip(0)[..., None]
        centres = centres + step_m / metres_per_degree(centres[..., 1])
        centres = centres.clip(outlines[:, None, :2], outlines[:, None, 2:])
    return centres
