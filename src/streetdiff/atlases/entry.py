"""Turn a city into an entry of an atlas."""

from dataclasses import replace

import numpy as np
import pandas as pd

from streetdiff.arrays import Array, group_argmin
from streetdiff.atlases.members import to_bytes
from streetdiff.atlases.probe import describe_entry, summary_of
from streetdiff.atlases.streets import Ground, ground_arrays
from streetdiff.atlases.windows import window_arrays, windows_from
from streetdiff.cache import pack_json
from streetdiff.cities.city import OUTLINE, City, on_less_ground
from streetdiff.cities.described import STORED_GRIDS, describe_ground, has_windows
from streetdiff.cities.district_polygons import NetworkByTile
from streetdiff.cities.ground import is_used_by_default
from streetdiff.cities.measure import measure_area
from streetdiff.cities.patterns import tile_measures, tile_places
from streetdiff.descriptions.edge import clearance, data_edge
from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.descriptions.windows import Fabric
from streetdiff.errors import InputError
from streetdiff.geometry.earth import offset_m
from streetdiff.network.container import Network
from streetdiff.network.packed import PackedNetworks
from streetdiff.tiles.blocks import LEAST_TILES
from streetdiff.tiles.grid import Grid, centres_of, sides_m

_DENSE_STREETS_PER_KM2 = 40


def without_countryside(city: City) -> City:
    """A city that has its whole network, on the ground that the default rule gives it.

    It may be left with no tiles. Its indicators stay those of the whole.
    """
    if not city.has_streets:  # an entry has none
        return city
    assert city.networks is not None
    has_edge = not city.facts.predates_ground_rule
    if not len(city.tiles) or (has_edge and not city.facts.keeps_countryside):
        return city
    cleaned = city.networks.cleaned()
    edge = city.networks.edge() if has_edge else data_edge(cleaned)
    is_used = is_used_by_default(cleaned, city.outlines, city.tiling.tile_size, edge)
    return replace(
        on_less_ground(city, is_used).with_facts(keeps_countryside=False),
        networks=PackedNetworks.of(city.network, cleaned, edge),
    )


def entry_arrays(whole: City, *, figures_only: bool = False) -> dict[str, Array]:
    """What an atlas stores of a city under any name: its `facts`, its summary, and its members.

    Those are `streets` or, with `figures_only`, `tile_figures` and `windows`.

    Raises:
        InputError: The city has no whole network as mapped, or too few tiles.
    """
    if not has_windows(whole):
        raise InputError(
            "It has only its tiles, and an atlas needs whole networks. Give its source."
        )
    if whole.network is None or not whole.has_streets:
        raise InputError("It is already an entry of an atlas. Give its source.")
    city = without_countryside(whole)
    assert city.network is not None and city.networks is not None
    if len(city.tiles) < LEAST_TILES:
        raise InputError(
            f"Too few tiles: {len(city.tiles)} are built up and clear of the data's edge, and an "
            f"entry needs {LEAST_TILES}. Give more ground, or a smaller --tile-size."
        )
    network = city.network
    cleaned, edge, tiling = city.networks.cleaned(), city.networks.edge(), city.tiling
    grid = Grid(tiling.tile_size, tiling.degrees, tiling.grid_offset)
    city = city.take(np.argsort(grid.cell_of(city.centres)))  # `City.take` allows any order
    cells = grid.cell_of(city.centres)
    cut_off = city.left_out[clearance(centres_of(city.left_out), edge, tiling.tile_size) < 1]
    classic = city.table.drop(columns=["tile", *OUTLINE, *PROPERTIES])
    by_tile = {"cells": cells, "left_out": cut_off} | _narrowed("table.", classic)
    stored = (_figures if figures_only else _streets)(city, cleaned, edge, by_tile)
    mapped = NetworkByTile(network, city.outlines).network_of(np.arange(len(cells)))
    facts = vars(measure_area(mapped)) | {
        "kind": city.facts.kind,
        "date": city.facts.date,
        "square": city.facts.area if city.facts.area_kind == "urban" else "",
        "area_km2": float(sides_m(city.outlines).prod(axis=1).sum() / 1e6),
        "open_rim": _open_rim(city, cleaned, grid, edge),
    }
    return stored | {"facts": pack_json(facts), "cells": cells, "outlines": city.outlines}


def _streets(
    city: City, cleaned: Network, edge: Array, by_tile: dict[str, Array]
) -> dict[str, Array]:
    arrays = ground_arrays(cleaned, city.outlines, edge, city.tiling)
    described = describe_entry(Ground.from_arrays(arrays), city.tiling.tile_size)
    return described | {"streets": _member(arrays | by_tile)}


def _figures(
    city: City, cleaned: Network, edge: Array, by_tile: dict[str, Array]
) -> dict[str, Array]:
    outlines, size_m = city.outlines, city.tiling.tile_size
    windows = window_arrays(describe_ground(Fabric(cleaned), outlines, size_m, STORED_GRIDS, edge))
    properties = city.table[list(PROPERTIES)]
    measures = tile_measures([city], jobs=1)[0].drop(columns=["pattern", "grain"])
    by_tile = by_tile | _narrowed("table.", properties) | _narrowed("surveyed.", measures)
    by_tile |= {"outlines": outlines, "surveyed.place": tile_places(city)}
    summary = summary_of(windows_from(windows), outlines, properties, size_m)
    return summary | {"tile_figures": _member(by_tile), "windows": _member(windows)}


def _member(arrays: dict[str, Array]) -> Array:
    return np.frombuffer(to_bytes(arrays), np.uint8)


def _narrowed(prefix: str, table: pd.DataFrame) -> dict[str, Array]:
    return {
        prefix + name: column.to_numpy(np.float32 if column.dtype.kind == "f" else None)
        for name, column in table.items()
    }


def _open_rim(city: City, cleaned: Network, grid: Grid, edge: Array) -> float:
    """The share of the outermost sides beyond which the city goes on, or the data stops."""
    sides = city.outlines[:, 2:] - city.outlines[:, :2]
    position = offset_m(city.centres, city.centres[0])
    outside = []
    for step in np.array([(1, 0), (0, 1), (-1, 0), (0, -1)]):
        lane = np.unique((position @ step[::-1] / grid.size_m).round(), return_inverse=True)[1]
        last = group_argmin(lane, -position @ step)
        outside.append(city.centres[last] + step * sides[last])
    beyond = np.vstack(outside)
    cells, streets = np.unique(
        grid.cell_of(cleaned.junctions)[cleaned.ends[:, 0]], return_counts=True
    )
    is_dense = streets >= _DENSE_STREETS_PER_KM2 * (grid.size_m / 1000) ** 2
    goes_on = np.isin(grid.cell_of(beyond), cells[is_dense])
    return float(np.mean(goes_on | (clearance(beyond, edge, grid.size_m) < 2)))
