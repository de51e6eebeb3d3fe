"""A `Survey` lays windows over one network, and describes and measures them."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy.spatial import KDTree

from streetdiff.arrays import Array, group_sum, ratio
from streetdiff.descriptions.courses import Courses, ServedGround, served_in_tiles
from streetdiff.descriptions.cover import Cover, membership
from streetdiff.descriptions.description import Description
from streetdiff.descriptions.properties import ON_GRID_DEG, plain_properties
from streetdiff.descriptions.shape import Shape
from streetdiff.descriptions.windows import (
    clearance,
    enough_junctions,
    pushed_off_edge,
    window_centres,
    window_radius_m,
)
from streetdiff.geometry.earth import mercator, on_sphere_m
from streetdiff.network.container import Network
from streetdiff.network.lineage import distinct_links
from streetdiff.tiles.container import Tiles

OF_GROUND = ("served", "junctions_per_km2", "city_blocks_per_km2")  # the rest are of shape
_LONGEST_M = 300
_MIDDLE = 0.7  # of a tile's width, and so half of its area
_MEASURED_GRIDS = 4  # whatever the study's: a tile's ground and pattern depend on its streets alone
_NO_EDGE = np.zeros((0, 2))

Measures: TypeAlias = dict[str, Array]  # by name, with a value per window or tile


@dataclass(frozen=True)
class LaidWindows:
    """The windows of some tiles, kept off the data's edge."""

    cover: Cover  # tile by tile
    centres: Array  # (tiles, grids, 2) in degrees
    is_seen: Array  # (tiles, grids) those that are clear of the edge or, without any, the least cut
    is_clear: Array  # (tiles,) whether any is clear

    @property
    def is_used(self) -> Array:
        """(tiles, grids) those that are seen and not nearly empty."""
        junctions = np.diff(self.cover.junctions.indptr).reshape(self.is_seen.shape)
        return enough_junctions(junctions, self.is_seen)


class Survey:
    """A cleaned network, over which windows are laid. Points are in degrees.

    Attributes:
        network: The streets.
        edge: (points, 2) along the line where their data stops.
        shape: Their geometry, drawn straight. Streets that join the same two junctions count once.
        link: For each street of the network, its street in `shape`, or -1 for a loop.
    """

    def __init__(self, network: Network, edge: Array = _NO_EDGE) -> None:
        self.network, self.edge = network, edge
        is_open = np.not_equal(*network.ends.T)
        links, link = distinct_links(network.ends[is_open])
        self.link = np.full(len(is_open), -1)
        self.link[is_open] = link
        xy, scale_m = mercator(network.junctions)
        self.shape = Shape(xy, links, network.street_count, scale_m)

    @cached_property
    def served(self) -> ServedGround:
        """The ground near its streets."""
        return ServedGround(self.network)

    @cached_property
    def _courses(self) -> Courses:
        return Courses(self.network)

    @cached_property
    def _junctions(self) -> KDTree:
        return KDTree(on_sphere_m(self.network.junctions), balanced_tree=False)

    def cover(self, window: Array, junction: Array, windows: int, area_km2: float) -> Cover:
        """So many windows of any shape, from each window paired with each of its junctions."""
        size = windows, len(self.network.junctions)
        return Cover(self.shape, membership(window, junction, size), area_km2)

    def discs(self, centres: Array, tile_size_m: float) -> Cover:
        """Windows with the area of such a tile, round some points."""
        near = KDTree(on_sphere_m(centres)).sparse_distance_matrix(
            self._junctions, window_radius_m(tile_size_m), output_type="ndarray"
        )
        return self.cover(near["i"], near["j"], len(centres), (tile_size_m / 1000) ** 2)

    def lay(self, outlines: Array, tile_size_m: float, grids: int) -> LaidWindows:
        """Each tile's windows. One that the edge cuts moves inwards, but not out of its tile.

        So a tile has a clear window if its centre lies within the data, much as it belongs to a
        boundary if its centre does. Only dropping cut windows would favour the middle of the data.
        """
        centres, radius_m = window_centres(outlines, grids), window_radius_m(tile_size_m)
        clear = clearance(centres, self.edge, tile_size_m)
        rows = np.flatnonzero(clear.min(axis=1) < 1)
        if len(rows):
            pushed = pushed_off_edge(centres[rows], outlines[rows], self.edge, tile_size_m)
            held, then_held = (
                self._junctions.query_ball_point(on_sphere_m(at), radius_m, return_length=True)
                for at in (centres[rows], pushed)
            )
            # The edge is a line, and has no sides. But a window beyond it is far emptier.
            is_cut = clear[rows] < 1
            is_inside = then_held >= np.where(is_cut, held, 0).max(axis=1, keepdims=True) / 2
            centres[rows] = np.where(is_inside[..., None], pushed, centres[rows])
            if_inside, if_beyond = (
                clearance(pushed, self.edge, tile_size_m),
                np.where(is_cut, 0, -1),
            )
            clear[rows] = np.where(is_inside, if_inside, if_beyond)
        best, cover = clear.max(axis=1), self.discs(centres.reshape(-1, 2), tile_size_m)
        return LaidWindows(cover, centres, clear >= best.clip(max=1)[:, None], best >= 1)

    def describe_tiles(
        self, outlines: Array, tile_size_m: float, grids: int, description: Description
    ) -> Array:
        """The tiles' windows, (tiles, grids, columns), with NaN for one that is not used."""
        laid = self.lay(outlines, tile_size_m, grids)
        described = description.of_windows(laid.cover)
        windows = described.reshape(len(outlines), grids, described.shape[1])
        windows[~laid.is_used] = np.nan
        return windows

    def measure_tiles(self, outlines: Array, tile_size_m: float) -> Measures:
        """As `measure`, for each tile: the mean of four windows.

        A window that the edge cuts does not count, unless it is its tile's least cut: then
        `is_clear` is 0. A nearly empty window counts only for how built up it is.
        """
        laid = self.lay(outlines, tile_size_m, _MEASURED_GRIDS)
        windows = self.measure(laid.centres.reshape(-1, 2), tile_size_m, laid.cover)
        is_used, measures = laid.is_used, {}
        for name, flat in windows.items():
            values = flat.reshape(-1, _MEASURED_GRIDS)
            is_counted = laid.is_seen if name in OF_GROUND else is_used & ~np.isnan(values)
            measures[name] = ratio(
                np.where(is_counted, values, 0).sum(axis=1), is_counted.sum(axis=1)
            )
        return measures | {"is_clear": laid.is_clear.astype(float)}

    def measure(self, centres: Array, tile_size_m: float, cover: Cover | None = None) -> Measures:
        """The plain properties of the discs round some points, and what patterns are named by.

        `cover` is their `discs`, where the caller has those already.
        """
        cover = cover or self.discs(centres, tile_size_m)
        return _of_straight_streets(cover, cover.area_km2) | {
            "served": self.served.share_of(centres, window_radius_m(tile_size_m)),
            "curved": self._courses.curved(cover),
            "square_corners": self._courses.square(cover),
        }


def densities(cover: Cover, area_km2: float | Array) -> Measures:
    """The junctions and the city blocks of each window, to the km²."""
    junctions = np.diff(cover.junctions.indptr)
    city_blocks = (cover.junctions @ cover.shape.block_share).clip(0)
    return {
        "junctions_per_km2": junctions / area_km2,
        "city_blocks_per_km2": city_blocks / area_km2,
    }


def measure_bare_tiles(tiles: Tiles) -> Measures:
    """As `Survey.measure`, where there is only each tile's own streets, drawn straight."""
    served, area_km2 = served_in_tiles(tiles)
    unknown = np.full(len(tiles), np.nan)
    measures = _of_straight_streets(Cover.of_tiles(tiles, disc=False), area_km2)
    measures |= _junction_kinds(tiles)
    return measures | {"served": served, "curved": unknown, "square_corners": unknown}


def _junction_kinds(tiles: Tiles) -> Measures:
    """A tile that came cut has lost the streets that left it, so only its middle is counted."""
    tile, reach_m = tiles.junction_tile, np.zeros((len(tiles), 2))
    np.maximum.at(reach_m, tile, np.abs(tiles.xy))
    is_counted = np.isfinite(tiles.radius_m[tile])
    is_counted |= (np.abs(tiles.xy) < _MIDDLE * reach_m[tile]).all(axis=1)
    dead_ends, crossroads, junctions = (
        group_sum(tile, is_counted & kind, len(tiles))
        for kind in (tiles.street_count == 1, tiles.street_count >= 4, True)
    )
    return {
        "dead_ends": ratio(dead_ends, junctions, 0),
        "crossing": ratio(crossroads, junctions - dead_ends, 0),
    }


def _of_straight_streets(cover: Cover, area_km2: float | Array) -> Measures:
    properties = plain_properties(cover)
    window, street = cover.street_pairs
    weight = np.minimum(cover.shape.length_m, _LONGEST_M)
    on_grid = group_sum(window, weight[street] * (cover.off_axis_deg < ON_GRID_DEG), cover.size)
    return (
        properties
        | densities(cover, area_km2)
        | {
            "on_one_grid": ratio(on_grid, cover.streets @ weight, 0),
            "crossing": ratio(properties["crossroads"], 1 - properties["dead_ends"], 0),
        }
    )
