"""The ground of an entry: its tiles, the streets that their windows see, and the data's edge."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import geopandas as gpd
import numpy as np
from scipy.spatial import KDTree

from streetdiff.arrays import Array, distinct, find, offsets_of, owner_of, renumbered
from streetdiff.descriptions.windows import window_radius_m
from streetdiff.geometry.earth import offset_m, on_sphere_m
from streetdiff.geometry.paths import Paths
from streetdiff.geometry.straighten import marked_bends
from streetdiff.network.container import Network
from streetdiff.network.packed import network_from
from streetdiff.settings import Tiling
from streetdiff.sources.attributes import Attributes
from streetdiff.tiles.cut import LEAST_AMONG_LARGE_BLOCKS, Cut, cut
from streetdiff.tiles.grid import Grid, centres_of, sides_m

_JUNCTION_STEPS, _BEND_STEPS, _EDGE_STEPS = 10**6, 10**5, 10**4  # per degree
_SHAPE_TOLERANCE_M = 2


@dataclass(frozen=True)
class EntryStreets:
    """All that an entry is described from."""

    network: Network  # cleaned
    tile: Array  # (junctions,) each one's tile, or -1 in the margin
    outlines: Array  # (tiles, 4)
    edge: Array  # (points, 2) where the data stops

    @cached_property
    def cut(self) -> Cut:
        return cut(self.network, self.tile, self.outlines, least_streets=LEAST_AMONG_LARGE_BLOCKS)

    def take(self, is_kept: Array) -> "EntryStreets":
        """Only the tiles that are marked. The streets of the others join the margin."""
        tile = renumbered(self.tile, is_kept)
        return EntryStreets(self.network, tile, self.outlines[is_kept], self.edge)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        """The ground that `ground_arrays` took apart."""
        junctions = np.cumsum(arrays["junctions"], axis=0)
        u = np.cumsum(arrays["u"])
        v = u + arrays["v"]
        offsets = offsets_of(arrays["bend_counts"])
        street = owner_of(offsets)
        walked = np.cumsum(np.vstack([[0, 0], arrays["bends"]]), axis=0)
        bends = _coarse(junctions)[u[street]] + walked[1:] - walked[offsets[street]]
        points = np.vstack([junctions / _JUNCTION_STEPS, bends / _BEND_STEPS])
        degree = np.bincount(np.append(u, v), minlength=len(junctions))
        network = network_from(
            {**arrays, "lon": points[:, 0], "lat": points[:, 1], "u": u, "v": v}
            | {"bends": arrays["bend_counts"], "street_count": degree + arrays["unseen_streets"]}
        )
        edge = np.cumsum(arrays["edge"], axis=0) / _EDGE_STEPS
        return cls(network, np.cumsum(arrays["tile"]), arrays["outlines"], edge)


def ground_arrays(
    network: Network, outlines: Array, edge: Array, tiling: Tiling
) -> dict[str, Array]:
    """The ground of these tiles as small integers, most of them steps from the one before."""
    reach_m = window_radius_m(tiling.tile_size)
    is_seen = _is_near(network.junctions, outlines, reach_m)
    streets = np.flatnonzero(is_seen[network.ends].any(axis=1))
    used = distinct(network.ends[streets])
    along_curve = gpd.GeoSeries.from_xy(*network.junctions[used].T).hilbert_distance().to_numpy()
    used = used[np.argsort(along_curve, kind="stable")]
    number = np.zeros(len(network.junctions), np.int64)
    number[used] = np.arange(len(used))
    ends = number[network.ends[streets]]
    order = np.lexsort(np.sort(ends).T[::-1])
    streets, is_reversed = streets[order], np.greater(*ends[order].T)
    u, v = np.sort(ends[order]).T

    junctions = np.rint(network.junctions[used] * _JUNCTION_STEPS).astype(np.int64)
    paths = _simplified(network.paths.take(streets), is_reversed)
    steps = np.rint(paths.points * _BEND_STEPS).astype(np.int64)
    steps[paths.offsets[:-1]] = _coarse(junctions)[u]
    is_bend = np.ones(len(steps), bool)
    is_bend[paths.offsets[:-1]] = is_bend[paths.offsets[1:] - 1] = False

    grid = Grid(tiling.tile_size, tiling.degrees, tiling.grid_offset)
    tile = find(grid.cell_of(network.junctions[used]), grid.cell_of(centres_of(outlines)))
    carried = network.attributes.take(streets)
    unnamed = {name: column for name, column in carried.columns.items() if name != "name"}
    edge = edge[_is_near(edge, outlines, reach_m)]
    return {
        "junctions": _steps(junctions),
        "unseen_streets": network.street_count[used] - np.bincount(np.append(u, v)),
        "tile": _steps(tile),
        "u": _steps(u),
        "v": v - u,
        "bend_counts": np.diff(paths.offsets) - 2,
        "bends": _steps(steps)[is_bend],
        "outlines": outlines,
        "edge": _steps(np.rint(edge * _EDGE_STEPS).astype(np.int64)),
        **Attributes(unnamed, carried.texts).to_arrays(),
    }


def _steps(values: Array) -> Array:
    return np.diff(values, axis=0, prepend=0)


def _coarse(junctions: Array) -> Array:
    return junctions // (_JUNCTION_STEPS // _BEND_STEPS)


def _is_near(points: Array, outlines: Array, reach_m: float) -> Array:
    """Whether each point lies within reach of the tile whose centre is nearest."""
    centres = centres_of(outlines)
    tile = KDTree(on_sphere_m(centres)).query(on_sphere_m(points))[1]
    beyond_m = np.abs(offset_m(points, centres[tile])) - sides_m(outlines)[tile] / 2
    is_near: Array = np.hypot(*beyond_m.clip(0).T) <= reach_m
    return is_near


def _simplified(paths: Paths, is_reversed: Array) -> Paths:
    """Without the bends that a drawing would not show."""
    origin = paths.points[0]
    step = np.arange(len(paths.point_index))
    street = owner_of(paths.offsets)
    backwards = paths.offsets[street] + paths.offsets[street + 1] - 1 - step
    point_index = paths.point_index[np.where(is_reversed[street], backwards, step)]
    flat = Paths(offset_m(paths.points, origin), point_index, paths.offsets)
    kept = flat.with_steps(marked_bends(flat, _SHAPE_TOLERANCE_M))
    points = paths.points[kept.point_index]
    return Paths(points, np.arange(len(points)), kept.offsets)
