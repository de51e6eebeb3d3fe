"""From raw streets to a `City`: choose the ground, clean, cut and measure."""

from dataclasses import astuple, dataclass

import numpy as np
import pandas as pd

from streetdiff import limits
from streetdiff.arrays import Array, find, renumbered
from streetdiff.cities.city import City
from streetdiff.cities.edge import data_edge
from streetdiff.cities.facts import AreaMeasures, Facts
from streetdiff.cities.ground import AT_THE_EDGE, USED, GroundRule, left_out_note
from streetdiff.descriptions.properties import tile_properties
from streetdiff.descriptions.survey import Measures, Survey
from streetdiff.errors import InputError
from streetdiff.geometry.earth import Box, metres_per_degree, middle, offset_m, unwrap
from streetdiff.geometry.paths import Paths
from streetdiff.network.clean import clean
from streetdiff.network.container import Network
from streetdiff.network.indicators import fractal_dimension, indicators
from streetdiff.network.packed import PackedNetworks
from streetdiff.network.simplify import simplify
from streetdiff.notes import Note
from streetdiff.patterns.rules import has_large_blocks
from streetdiff.settings import Reading, Tiling
from streetdiff.sources.area import Area, area_round
from streetdiff.sources.attributes import Attributes
from streetdiff.sources.raw import RawStreets
from streetdiff.tiles.cut import LEAST_AMONG_LARGE_BLOCKS, LEAST_STREETS, Cut, cut
from streetdiff.tiles.grid import OUTLINE, Grid, cell_names, centres_of, sides_m

WHOLE_SOURCE = "the whole source"  # the area of a file that has no boundary

_OSMNX_MARGIN_M = 500
_TOO_FEW_STREETS = f"with under {LEAST_STREETS} streets"

_CITY_BOXES_M = np.array([100, 200, 400, 800])
_TILE_BOXES = np.array([1, 2, 4, 8]) / 16  # as shares of a tile's side
_CITY_SAMPLE_M, _TILE_SAMPLE_M = 25, 20


@dataclass(frozen=True)
class _Candidates:
    """The would-be tiles, and the one that each junction lies in (or -1)."""

    names: Array
    outlines: Array
    mapped: Network
    mapped_tile: Array
    cleaned: Network
    cleaned_tile: Array


def build_city(raw: RawStreets, area: Area | None, reading: Reading, tiling: Tiling) -> City:
    """The city in an area of some streets, or in all of them, on the ground that the rule gives.

    Raises:
        InputError: There are no streets, or too many tiles.
    """
    if len(raw.paths) and area is None and (reading.area or reading.size):
        area = area_round(middle(raw.paths.points), reading.area or "square", reading, tiling)
    if area is not None:
        raw = raw.crop(area.reading_box(tiling).holds(raw.paths.points))
    is_precut = raw.tile is not None
    _check_streets(len(raw.paths), area, reading)
    found = _as_given(raw, tiling) if is_precut else _on_grid(raw, area, tiling)
    in_area = np.ones(len(found.names), bool)
    if area is not None:
        in_area = area.holds(centres_of(found.outlines))
    is_urban = area is not None and area.kind == "urban"
    rule = GroundRule.of(reading, tiling, area.box.centre if area and is_urban else None)
    if is_precut:  # without the streets round it, nothing says what ground a tile is
        edge, made = np.zeros((0, 2)), _cut(found, in_area, is_precut)
        reasons = np.where(made.kept, USED, _TOO_FEW_STREETS)
        measures: Measures = {}
    else:
        edge = data_edge(found.cleaned)
        reasons, measures = _judged_tiles(found, in_area, rule, tiling, edge)
        made = _cut(found, reasons == USED, is_precut)
    used = reasons == USED
    _check_tile_count(int(used.sum()))

    tile = renumbered(found.mapped_tile, used)
    is_in_city = renumbered(found.mapped_tile, used | (reasons == AT_THE_EDGE)) >= 0
    network = _network_of_area(raw, found.mapped, area, is_in_city)
    network = network.largest_component() if reading.largest_component else network
    _check_streets(len(network.paths), area, reading)
    table = pd.DataFrame(found.outlines[used], columns=OUTLINE)
    table.insert(0, "tile", found.names[used])
    table = table.join(_tile_indicators(found.mapped, tile, found.outlines[used]))
    notes = [*raw.notes, *left_out_note(reasons[in_area])]
    if tiling.clean != "none":
        notes.append(_cleaning_account(found, used, tiling))
    facts = Facts(
        **vars(measure_area(network)),
        kind=raw.kind,
        date=raw.date,
        area=WHOLE_SOURCE if area is None else area.description,
        area_kind="whole" if area is None else area.kind,
        keeps_countryside=rule.keeps_countryside or is_precut,
        tiles_outside_built_up=int((~used & (reasons != _TOO_FEW_STREETS)).sum()),
        network=reading.network,
        tiling=tiling,
        precut=is_precut,
        notes=notes,
        placeholders=raw.attributes.placeholders,
    )
    table = table.assign(**tile_properties(made.tiles))
    networks = PackedNetworks.of(network, found.cleaned, edge)
    left_out = found.outlines[in_area & ~used]
    return City("", made.tiles, made.points, table, left_out, facts, networks, surveyed=measures)


def _judged_tiles(
    found: _Candidates, in_area: Array, rule: GroundRule, tiling: Tiling, edge: Array
) -> tuple[Array, Measures]:
    """Why each candidate is left out, or `USED`, and the measures of those that are used."""
    reasons = np.full(len(in_area), _TOO_FEW_STREETS, object)
    made = _cut(found, in_area, is_precut=False)
    rows, streets = np.flatnonzero(made.kept), np.diff(made.tiles.street_offsets)
    if not len(rows):
        return reasons, {}
    measures = Survey(found.cleaned, edge).measure_tiles(found.outlines[rows], tiling.tile_size)

    def measures_of(is_chosen: Array) -> Measures:
        return {name: values[is_chosen] for name, values in measures.items()}

    is_tile = (streets >= LEAST_STREETS) | has_large_blocks(measures)
    reasons[rows[is_tile]] = rule.reasons(found.outlines[rows[is_tile]], measures_of(is_tile))
    return reasons, measures_of(reasons[rows] == USED)


def _check_streets(count: int, area: Area | None, reading: Reading) -> None:
    if not count and area is None:
        raise InputError.of(
            "no_streets",
            "It has no {network} streets.",
            "Check the file and {--network}.",
            network=reading.network,
        )
    if not count and area is not None:
        raise InputError(
            f"There are no {reading.network} streets in its area ({area.description}). "
            "Check that the source covers it."
        )


def _check_tile_count(count: int) -> None:
    if count > limits.TILES_PER_CITY:
        raise InputError.of(
            "too_many_tiles",
            "It has {count:,} tiles, and the limit is {most:,}.",
            "Use a larger {--tile-size}, or a smaller area with {--size} or {--boundary}.",
            count=count,
            most=limits.TILES_PER_CITY,
        )


def _on_grid(raw: RawStreets, area: Area | None, tiling: Tiling) -> _Candidates:
    grid, mapped = Grid(tiling.tile_size, tiling.degrees, tiling.grid_offset), simplify(raw)

    mapped_cell = grid.cell_of(mapped.junctions)
    cells, counts = np.unique(mapped_cell, return_counts=True)
    if area is None:  # before the slow steps: so many junctions nearly always make a tile
        _check_tile_count(int((counts >= 3 * LEAST_STREETS).sum()))
    cleaned = clean(mapped, tiling.clean)
    cleaned_tile = find(grid.cell_of(cleaned.junctions), cells)
    names, outlines = cell_names(cells), grid.outlines(cells)
    return _Candidates(names, outlines, mapped, find(mapped_cell, cells), cleaned, cleaned_tile)


def _as_given(raw: RawStreets, tiling: Tiling) -> _Candidates:
    """Tiles that come already cut may overlap, so each is a network of its own."""
    assert raw.tile is not None
    names, tile, counts = np.unique(raw.tile, return_inverse=True, return_counts=True)
    _check_tile_count(len(names))
    mapped, outlines = [], []
    for rows in np.split(np.argsort(tile, kind="stable"), np.cumsum(counts)[:-1]):
        paths = raw.paths.take(rows)
        used, point = np.unique(paths.point_index, return_inverse=True)
        paths = Paths(paths.points[used], point, paths.offsets)
        mapped.append(simplify(raw.with_paths(paths, rows)))
        outlines.append(astuple(Box.of(paths.points)))
    order = np.lexsort(np.array(outlines).T)  # by place, since names are the user's choice
    mapped = [mapped[row] for row in order]
    cleaned = [clean(network, tiling.clean) for network in mapped]
    return _Candidates(names[order], np.array(outlines)[order], *_joined(mapped), *_joined(cleaned))


def _joined(networks: list[Network]) -> tuple[Network, Array]:
    directions = [network.directions for network in networks if network.directions is not None]
    paths = Paths.join([network.paths for network in networks])
    whole = Network.of_streets(
        paths,
        np.concatenate(directions) if len(directions) == len(networks) else None,
        Attributes.join([network.attributes for network in networks]),
    )
    return whole, np.repeat(np.arange(len(networks)), [len(n.junctions) for n in networks])


def _cut(found: _Candidates, chosen: Array, is_precut: bool) -> Cut:
    tile = np.where(renumbered(found.cleaned_tile, chosen) >= 0, found.cleaned_tile, -1)
    least = LEAST_STREETS if is_precut else LEAST_AMONG_LARGE_BLOCKS
    return cut(found.cleaned, tile, found.outlines, square=not is_precut, least_streets=least)


def _network_of_area(
    raw: RawStreets, mapped: Network, area: Area | None, in_tile: Array
) -> Network:
    """As OSMnx cuts it: simplified with a margin, and then without the junctions outside."""
    if area is None:
        return mapped
    if raw.tile is not None or (area.kind == "urban" and in_tile.any()):
        return mapped.within(in_tile)
    near = simplify(raw.crop(area.grown(_OSMNX_MARGIN_M).holds(raw.paths.points)))
    return near.within(area.holds(near.junctions))


def _cleaning_account(found: _Candidates, used: Array, tiling: Tiling) -> Note:
    before, after = (
        network.within(renumbered(tile, used) >= 0)
        for network, tile in (
            (found.mapped, found.mapped_tile),
            (found.cleaned, found.cleaned_tile),
        )
    )
    return Note(
        "cleaned",
        "Cleaning ({how}) took {junctions:,} junctions to {junctions_left:,}, and {streets:,} "
        "streets to {streets_left:,}.",
        how=tiling.clean,
        junctions=len(before.junctions),
        junctions_left=len(after.junctions),
        streets=len(before.paths),
        streets_left=len(after.paths),
    )


def measure_area(network: Network) -> AreaMeasures:
    """Indicators, bearing counts and centre."""
    table, bearings = indicators(network, np.zeros(len(network.junctions), np.int64), 1)
    centre = middle(network.junctions)
    metres = offset_m(network.points_every(_CITY_SAMPLE_M)[0], centre)
    metres -= [axis.min(initial=0) for axis in metres.T]
    table["fractal_dimension"] = fractal_dimension(
        metres, np.zeros(len(metres), np.int64), 1, _CITY_BOXES_M
    )
    values = table.astype(object).where(table.notna(), None).to_dict("records")[0]
    lon, lat = centre.round(6).tolist()
    return AreaMeasures(values, bearings[0].tolist(), lat, lon)


def _tile_indicators(network: Network, tile: Array, outlines: Array) -> pd.DataFrame:
    """`tile` numbers each junction's tile, or is -1."""
    table, _ = indicators(network, tile, len(outlines))
    inner = np.equal(*tile[network.ends.T]) & (tile[network.ends[:, 0]] >= 0)
    points, segment = network.points_every(_TILE_SAMPLE_M)
    street = network.paths.segments()[1][segment]
    is_inner = inner[street]
    part = tile[network.ends[:, 0]][street[is_inner]]
    sides, corners = np.maximum(sides_m(outlines), 1), outlines[:, :2]
    per_degree = metres_per_degree(corners[:, 1]) / sides
    corners = corners.take(part, axis=0)
    unit = unwrap(points.compress(is_inner, axis=0), corners[:, 0]) - corners
    unit *= per_degree.take(part, axis=0)
    dimension = fractal_dimension(unit.clip(0, 0.999), part, len(outlines), _TILE_BOXES)
    return table.assign(fractal_dimension=dimension)
