"""Turn a city into an entry of an atlas: its arrays, and its row of names and facts.

An entry has the tiles that any city has, under `--area urban` or inside a boundary. It needs 15.

An entry is called a part if any of these holds:

- Beyond over 40% of its outermost sides, the city goes on or the data stops.
- No tile lies within 4 km of the centre of the town of that name.
- That town has over 15,000 people for each km² of the entry.

A whole town whose file is cut close round it can be taken for a part. The column `part` corrects
that.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from streetdiff.arrays import Array, group_argmin
from streetdiff.atlases.archive import to_bytes, window_arrays, windows_from
from streetdiff.atlases.probe import ATLAS_DESCRIPTION, describe_entry, summary_of
from streetdiff.atlases.streets import EntryStreets, ground_arrays
from streetdiff.cache import pack_json, unpack_json
from streetdiff.cities.build import measure_area
from streetdiff.cities.city import City, on_less_ground
from streetdiff.cities.described import (
    STORED_GRIDS,
    tile_measures,
    tile_places,
)
from streetdiff.cities.districts import NetworkByTile
from streetdiff.cities.edge import data_edge
from streetdiff.cities.ground import is_used_by_default
from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.descriptions.survey import Survey
from streetdiff.descriptions.windows import clearance
from streetdiff.errors import InputError
from streetdiff.geometry.earth import great_circle_m, offset_m
from streetdiff.network.container import Network
from streetdiff.network.packed import PackedNetworks
from streetdiff.sources.places import gazetteer, towns
from streetdiff.sources.places.countries import continent_of
from streetdiff.sources.places.spelling import fold
from streetdiff.sources.places.towns import Place
from streetdiff.sources.request import checked_label
from streetdiff.sources.tables import is_blank
from streetdiff.sources.tables.place_columns import state_and_country
from streetdiff.tiles.grid import LEAST_TILES, OUTLINE, Grid, centres_of, sides_m
from streetdiff.workers import Workers

_DENSE_STREETS_PER_KM2 = 40

_OWN_TOWN_M = 50_000
_AT_THE_CENTRE_M = 1_500
_OFF_THE_TOWN_M = 4_000
_MOST_OPEN_RIM = 0.4
_MOST_PEOPLE_PER_KM2 = 15_000  # with more, most of them live on other ground
_WHOLE, _PART = ("no", "false", "whole"), ("yes", "true")


def without_countryside(city: City) -> City:
    """A city that has its whole network, on the ground that the default rule gives it.

    It may be left with no tiles. Its indicators stay those of the whole.
    """
    if not city.has_streets:  # an entry has none
        return city
    assert city.networks is not None
    has_edge = city.facts.has_ground_rule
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
    if not whole.has_windows:
        raise InputError(
            "It has only its tiles, and an atlas needs whole networks. Give its source."
        )
    if whole.network is None or not whole.has_streets:
        raise InputError("It is already an entry of an atlas. Give its source.")
    city = without_countryside(whole)
    assert city.network is not None and city.networks is not None
    if len(city.tiles) < LEAST_TILES:
        raise InputError.of(
            "too_few_tiles",
            "Too few tiles: {count} are built up and clear of the data's edge, and an entry needs "
            "{least_tiles}.",
            "Give more ground, or a smaller {--tile-size}.",
            count=len(city.tiles),
            least_tiles=LEAST_TILES,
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
    described = describe_entry(EntryStreets.from_arrays(arrays), city.tiling.tile_size)
    return described | {"streets": _member(arrays | by_tile)}


def _figures(
    city: City, cleaned: Network, edge: Array, by_tile: dict[str, Array]
) -> dict[str, Array]:
    outlines, size_m = city.outlines, city.tiling.tile_size
    described = Survey(cleaned, edge).describe_tiles(
        outlines, size_m, STORED_GRIDS, ATLAS_DESCRIPTION
    )
    windows = window_arrays(described)
    properties = city.table[list(PROPERTIES)]
    measures = tile_measures([city], Workers(1))[0].drop(columns=["pattern", "grain"])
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


def stated_country(cells: Mapping[str, str]) -> str:
    """The ISO code of the country in a table's row, or "" if it has none."""
    text = state_and_country(cells)[1]
    if text and not (code := gazetteer.country_code(text)):
        raise InputError(f"Unknown country {text!r}. Give its two-letter code, such as PT.")
    return (text and code) or ""


def entry_row(
    name: str, cells: Mapping[str, str], source: str, arrays: Mapping[str, Array]
) -> dict[str, Any]:
    """The row without its key, from the city's row in a table and from `entry_arrays`."""
    facts, outlines = unpack_json(arrays["facts"]), arrays["outlines"]
    given = {fold(column): cell for column, cell in cells.items() if not is_blank(cell)}
    point = np.array([facts["lon"], facts["lat"]])
    town = _town_called(name, point)
    country = stated_country(cells) or (town or gazetteer.nearest_city(point)[0]).country
    part = _part(given.get("part", ""), town, centres_of(outlines), facts)
    size = f"{facts['area_km2']:,.0f} km²"
    whole = f"{facts['square']} ({size})" if facts["square"] else f"the built-up area of {size}"
    return {
        "name": name,
        "title": checked_label(f"{name}, {size} of {part}") if part else name,
        "country": country,
        "continent": continent_of(country),
        "lat": facts["lat"],
        "lon": facts["lon"],
        "date": facts["date"] or given.get("mapped"),
        "kind": given.get("mapped by", facts["kind"]),
        "source": source,
        "origin": given.get("origin", ""),
        "area": f"{size} of {part}" if part else whole,
        "is_part": bool(part),
        "tiles": len(outlines),
        **dict(zip(("west", "south"), outlines[:, :2].min(axis=0).tolist(), strict=True)),
        **dict(zip(("east", "north"), outlines[:, 2:].max(axis=0).tolist(), strict=True)),
        "indicators": facts["indicators"],
        "bearings": facts["bearings"],
    }


def _town_called(name: str, point: Array) -> Place | None:
    namesakes = towns.named(bare_name(name), towns.CITY)
    near = [town for town in namesakes if great_circle_m(town.point, point) <= _OWN_TOWN_M]
    return max(near, key=lambda town: town.population, default=None)


def bare_name(name: str) -> str:
    """A folded name without what tells it from its namesakes, such as "(Maine)" or ", CL"."""
    return fold(name.partition(",")[0].partition(" (")[0])


def _part(stated: str, town: Place | None, centres: Array, facts: Mapping[str, Any]) -> str:
    """Which part of its city the entry is, in words. Empty for the whole."""
    if stated.lower() in _WHOLE:
        return ""
    if stated and stated.lower() not in _PART:
        return stated
    is_part = bool(stated) or facts["open_rim"] > _MOST_OPEN_RIM
    if town is None:
        return "its area" if is_part else ""
    gap_m = great_circle_m(centres, town.point).min()
    is_crowded = town.population > _MOST_PEOPLE_PER_KM2 * facts["area_km2"]
    if not (is_part or is_crowded or gap_m > _OFF_THE_TOWN_M):
        return ""
    return "the centre" if gap_m <= _AT_THE_CENTRE_M else "outer districts"
