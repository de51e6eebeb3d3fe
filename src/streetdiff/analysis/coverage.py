"""Tell ground that a file leaves out from ground where streets were built or removed."""

import math
from dataclasses import dataclass

import numpy as np
import shapely
from scipy import ndimage
from scipy.spatial import KDTree

from streetdiff.arrays import Array
from streetdiff.geometry.earth import great_circle_m, middle, offset_m, on_sphere_m
from streetdiff.network.container import Network
from streetdiff.tiles.grid import Grid

_PIXEL_M = 100.0
_MOST_PIXELS_ACROSS = 2_000
_BAY_M = 500.0  # a gap in the streets up to twice this wide is still inside them
_EDGE_M = 300.0  # a cut frays: it takes whole streets, or leaves them
_SAME_END_M = 25.0
_STRAY_M = 3_000.0  # an extract keeps whole ways, which reach about so far past its cut
_LARGE_SHARE = 0.02  # under it, what adjoins an overhang is as likely to be growth
_LEAST_SEVERED = 5
_SEVERED_SHARE = 1 / 3  # of the streets that lead out


@dataclass(frozen=True)
class Overhang:
    """The streets of one network that lie beyond the outer edge of another's."""

    share: float  # of its length
    is_severed: bool  # the other's streets stop dead where these carry on, as at a cut
    cells: Array  # the grid cells that a cut there would spoil


def overhang(network: Network, other: Network, grid: Grid) -> Overhang:
    """What `network` has outside `other`. Holes and narrow bays in `other` count as inside it."""
    points, segment = network.points_every(_PIXEL_M)
    other_points, _ = other.points_every(_PIXEL_M)
    raster = _Raster(np.concatenate([network.paths.points, other.paths.points]))
    reach = raster.distance_m(raster.marked(other_points)) <= _BAY_M
    # Shrunk by less than it grew, so that a street redrawn across a pixel's side stays inside.
    inside = raster.distance_m(~ndimage.binary_fill_holes(reach)) > _BAY_M - raster.pixel_m
    is_beyond = ~inside[raster.pixels(points)]
    if not is_beyond.any():
        return Overhang(0.0, False, np.zeros(0, np.int64))
    near_edge = raster.distance_m(raster.marked(points[is_beyond])) <= _EDGE_M

    junction_inside = inside[raster.pixels(network.junctions)]
    leading_out = np.not_equal(*junction_inside[network.ends.T]).sum()
    stops = other.junctions[other.street_count == 1]
    stops = stops[near_edge[raster.pixels(stops)]]
    dead_ends = KDTree(on_sphere_m(network.junctions[network.street_count == 1]))
    gap_m, _ = dead_ends.query(on_sphere_m(stops), distance_upper_bound=_SAME_END_M)
    severed = stops[np.isinf(gap_m)]
    segment_m = great_circle_m(*network.paths.points[network.paths.segments()[0].T])
    point_m = segment_m[segment] / np.bincount(segment)[segment]
    share = float(point_m[is_beyond].sum() / point_m.sum())
    if share > _LARGE_SHARE:
        lacking = points[is_beyond | _between_strays(raster, points, is_beyond, other)]
        near_edge = raster.distance_m(raster.marked(lacking)) <= _EDGE_M
    else:
        outside_hull = _outside_hull(points[is_beyond], other)
        signs = raster.marked(np.concatenate([severed, outside_hull]))
        # A cut at the rim says nothing of a road in a wide bay, where no street stops dead.
        near_edge = ndimage.binary_propagation(signs, mask=near_edge)
    return Overhang(
        share,
        bool(len(severed) >= max(_LEAST_SEVERED, _SEVERED_SHARE * leading_out)),
        np.unique(grid.cell_of(points[near_edge[raster.pixels(points)]])),
    )


def _outside_hull(points: Array, network: Network) -> Array:
    """Those of `points` that lie outside the network's convex hull."""
    origin = middle(network.paths.points)
    hull = shapely.convex_hull(shapely.linestrings(offset_m(network.paths.points, origin)))
    outside: Array = points[~shapely.contains_xy(hull, offset_m(points, origin))]
    return outside


def _between_strays(raster: "_Raster", points: Array, is_beyond: Array, other: Network) -> Array:
    """Which points `other` lacks, in one mass with those beyond its edge.

    Long ways that cross a cut enclose ground that the file does not cover.
    """
    drawn = KDTree(on_sphere_m(other.points_every(_SAME_END_M)[0]))
    is_lacking = np.isinf(drawn.query(on_sphere_m(points), distance_upper_bound=_SAME_END_M)[0])
    mass = ndimage.binary_dilation(
        raster.marked(points[is_beyond]),
        iterations=math.ceil(_STRAY_M / raster.pixel_m),
        mask=ndimage.binary_dilation(raster.marked(points[is_lacking])),
    )
    is_between: Array = is_lacking & mass[raster.pixels(points)]
    return is_between


class _Raster:
    """Square pixels over some points in degrees, with an empty margin."""

    def __init__(self, points: Array) -> None:
        self._origin = middle(points)
        metres = offset_m(points, self._origin)
        self.pixel_m = max(_PIXEL_M, float(np.ptp(metres, axis=0).max()) / _MOST_PIXELS_ACROSS)
        margin_m = _BAY_M + 2 * self.pixel_m
        self._corner = metres.min(axis=0) - margin_m
        sides = (metres.max(axis=0) + margin_m - self._corner) // self.pixel_m + 1
        self._shape = sides.astype(np.int64)

    def pixels(self, points: Array) -> tuple[Array, ...]:
        metres = offset_m(points, self._origin) - self._corner
        return tuple((metres // self.pixel_m).astype(np.int64).T)

    def marked(self, points: Array) -> Array:
        image = np.zeros(self._shape, bool)
        image[self.pixels(points)] = True
        return image

    def distance_m(self, image: Array) -> Array:
        """From each pixel to the nearest one that is set."""
        distance: Array = ndimage.distance_transform_edt(~image, sampling=self.pixel_m)
        return distance
