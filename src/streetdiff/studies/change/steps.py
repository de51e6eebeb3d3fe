"""The tables of `change`: each step's tiles and streets, on the ground that both dates cover.

A new street's pattern is that of the new streets alone, in a window round it. Where they are too
few for it to be built up, it is `fringe`: scattered infill is not named after its neighbours.

An entry of the packaged atlas gets its streets, and gives its ground to the other dates. Where one
of those is a saved city or has its own boundary, and with an entry of an atlas that has streets,
all are matched as cleaned, and only in the entry's tiles. Cleaning can move a street next to a
change, which then counts as removed and added.
"""

import os
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from streetdiff.arrays import Array, find, group_sum
from streetdiff.cities.city import City, cleaned_network
from streetdiff.descriptions.description import Description
from streetdiff.errors import InputError
from streetdiff.geometry.earth import metres_per_degree
from streetdiff.network.container import Network
from streetdiff.results.schema import Schema
from streetdiff.studies.change import CHANGE, CHANGED_STREETS, NEW_PATTERNS, STEPS
from streetdiff.studies.change.coverage import overhang
from streetdiff.studies.change.matching import (
    Stretches,
    as_wkb,
    constant_offset_m,
    matched_lengths,
    moved,
    patterns_of_new,
    street_table,
)
from streetdiff.studies.common.study import Study
from streetdiff.tiles.grid import OUTLINE, Grid, cell_names

_LEAST_CLASS_SHARE = 0.1  # of what was added or removed, for a missing class to be named
_MOST_CLASSES_NAMED = 4
_LEAST_NOTED_KM = 0.1
_LEAST_COMMON_M = 1e-3  # with less, all of a tile's streets are beyond the edge
_VERBS = ("removed", "added")  # of what only the earlier date has, and only the later
_WINDOW_REACH = 0.32  # of a side: how far a tile's windows see beyond it


def change_tables(study: Study) -> dict[Schema, pd.DataFrame]:
    """Leaves the study's cities with the tiles whose windows every step compared whole."""
    networks = _networks(study)
    steps = [
        _step(study, cities, drawings)
        for cities, drawings in zip(pairwise(study.cities), pairwise(networks), strict=True)
    ]
    tiles, streets = (
        pd.concat(dict(enumerate(tables, 1)), names=["step"])
        .reset_index("step")
        .reset_index(drop=True)
        for tables in zip(*steps, strict=True)
    )
    totals = _totals(tiles[tiles["compared"]], [city.label for city in study.cities])
    if len(left_out := tiles["tile"][~tiles.pop("is_whole")]):
        study.cities = [
            city.take(np.flatnonzero(~city.table["tile"].isin(left_out))) for city in study.cities
        ]
    return {
        CHANGE: tiles if len(steps) > 1 else tiles.drop(columns="step"),
        CHANGED_STREETS: streets,
        STEPS: totals,
        NEW_PATTERNS: _new_patterns(streets[streets["change"] == "added"]),
    }


def _is_entry(city: City, cities: Sequence[City]) -> bool:
    """Whether it is an atlas's entry among other ground, so that only its own tiles count."""
    is_fetched = city.request is not None and city.request.entry is not None
    is_apart = not all(_have_one_area(city, other) for other in cities)
    return city.network is None or (is_fetched and is_apart)


def _networks(study: Study) -> list[Network]:
    """As mapped or, where one date is an atlas's entry, as cleaned."""
    for city in study.cities:
        if not city.has_windows:
            raise InputError(
                f"{city.label} has only its tiles, and change needs its whole network. "
                "Give its source."
            )
    entries = [city.label for city in study.cities if _is_entry(city, study.cities)]
    if not entries:
        return [city.network for city in study.cities if city.network]
    study.note(
        "entry_tiles_only",
        "An atlas has only the built-up tiles of {names}. So only those tiles were compared, "
        "on cleaned streets. Cleaning can move a street next to a change, which then counts as "
        "removed and added.",
        names=" and ".join(entries),
    )
    return list(map(cleaned_network, study.cities))


def _step(
    study: Study, cities: tuple[City, City], networks: tuple[Network, Network]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tiles and the changed streets from one date to the next."""
    before, after = cities
    grid = Grid(before.tiling.tile_size, before.tiling.degrees, before.tiling.grid_offset)
    offset_m = constant_offset_m(*networks)
    if offset_m.any():
        networks = moved(networks[0], offset_m), networks[1]
        _note_offset(study, cities, offset_m)
    lengths = matched_lengths(*networks, grid)
    cells, had, has = lengths["cell"], lengths["before_m"], lengths["after_m"]
    if not (had * has).any():
        raise InputError(
            f"{before.label} and {after.label} share no ground. To compare cities, use compare."
        )
    names, is_stored = pd.Index(cell_names(cells)), np.ones(len(cells), bool)
    for entry in (city for city in cities if _is_entry(city, study.cities)):
        is_stored &= names.isin(entry.table["tile"])
    lacking = [Stretches.of(lengths, verb) for verb in _VERBS]
    lacking = [stretches.take(is_stored[find(stretches.cell, cells)]) for stretches in lacking]
    # An area is cut from each source where that lies, so an offset leaves their rims unequal.
    is_same_ground = _have_one_area(before, after) and not offset_m.any()
    changed, beyond = [], []
    for time, stretches in enumerate(lacking):
        is_beyond = np.zeros(len(stretches.cell), bool)
        if not is_same_ground and not _is_entry(cities[1 - time], study.cities):
            is_beyond = _beyond(study, cities, networks, time, stretches)
        changed.append(stretches.take(~is_beyond))
        beyond.append(stretches.take(is_beyond))
    removed, added, had_beyond, has_beyond = (
        group_sum(find(stretches.cell, cells), stretches.length_m, len(cells))
        for stretches in (*changed, *beyond)
    )
    left_out = had_beyond + has_beyond
    compared = is_stored & ((left_out == 0) | (had + has - left_out > _LEAST_COMMON_M))
    if not compared.any():
        raise InputError.of(
            "different_ground",
            "{before} and {after} cover different ground.",
            "Give the area that both cover with {--boundary:FILE}.",
            before=before.label,
            after=after.label,
        )
    # Cleaning lets a change next door stir a description, so the same streets count as 0 outright.
    distance = np.where(
        added + removed > 0, _descriptor_distances(study.description, cities, names), 0
    )
    middles = np.vstack(list(map(Stretches.middles, beyond, networks)))
    table = pd.DataFrame(grid.outlines(cells), columns=OUTLINE)
    table.insert(0, "tile", names)
    table = table.assign(
        present=np.select([had == 0, has == 0], ["after", "before"], "both"),
        compared=compared,
        distance=np.where(compared & (left_out == 0), distance, np.nan),
        added_m=np.ceil(added),
        removed_m=np.ceil(removed),
        before_m=_whole_metres(had - had_beyond * compared),
        after_m=_whole_metres(has - has_beyond * compared),
        left_out_m=np.ceil(left_out),
        is_whole=compared & ~np.isin(cells, _cells_that_see(middles, grid)),
    )
    streets = _changed_streets(after, networks, changed)
    _note_missing_classes(study, before, networks[0], streets[streets["change"] == "added"])
    _note_missing_classes(study, after, networks[1], streets[streets["change"] == "removed"])
    return table, streets


def _descriptor_distances(
    description: Description, cities: tuple[City, City], tiles: pd.Index
) -> Array:
    """Between the two dates, for the tiles of these names. NaN where a date lacks one.

    Each is described by its own streets, so that a change next door moves none.
    """

    def points_of(city: City) -> Array:
        area_km2 = (city.tiling.tile_size / 1000) ** 2
        described = description.of_tiles(city.tiles, disc=False, area_km2=area_km2)
        points = pd.DataFrame(description.match_points(described), city.table["tile"])
        return np.asarray(points.reindex(tiles), float)

    old, new = map(points_of, cities)
    distances: Array = np.linalg.norm(new - old, axis=1)
    return distances


def _note_missing_classes(
    study: Study, city: City, network: Network, lacking: pd.DataFrame
) -> None:
    """Say where much of what a source lacks is of classes that it has none of.

    It may have been filtered. But a town's first motorway looks the same, so they still count.
    """
    classes = set(network.attributes.get("highway", [])) - {""}
    missing = lacking[lacking["highway"].notna() & ~lacking["highway"].isin(classes)]
    missing_m, all_m = missing["length_m"].sum(), lacking["length_m"].sum()
    if not classes or missing_m <= max(_LEAST_CLASS_SHARE * all_m, _LEAST_NOTED_KM * 1000):
        return
    names = missing.groupby("highway")["length_m"].sum().nlargest(_MOST_CLASSES_NAMED).index
    others = " and some other classes" if missing["highway"].nunique() > len(names) else ""
    study.note(
        "classes_missing",
        "{city} has no street classed as {classes}{others}. Such streets are {missing_km:,.1f} "
        "km of those {change}.",
        "If its source left them out, that is no real change.",
        city=city.label,
        classes=" or ".join(names).replace("_", " "),
        others=others,
        missing_km=missing_m / 1000,
        change=lacking["change"].iloc[0],
    )


def _changed_streets(
    after: City, networks: tuple[Network, Network], changed: list[Stretches]
) -> pd.DataFrame:
    (removed, lost), (added, new) = map(street_table, networks, changed)
    patterns = patterns_of_new(new, cleaned_network(after), after.tiling.tile_size)
    parts = [
        added.assign(change="added", pattern=patterns, geometry=as_wkb(new)),
        removed.assign(change="removed", pattern=None, geometry=as_wkb(lost)),
    ]
    streets = pd.concat(parts, ignore_index=True).astype({"change": "str", "pattern": "str"})
    return streets[["change", "tile", "highway", "name", "length_m", "pattern", "geometry"]]


def _totals(tiles: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    by_step = tiles.assign(changed=tiles["added_m"] + tiles["removed_m"] > 0).groupby("step")
    sums = by_step[["added_m", "removed_m", "before_m", "after_m"]].sum()
    table = pd.DataFrame({"before": labels[:-1], "after": labels[1:]}, sums.index)
    counts = {"tiles": by_step.size(), "tiles_changed": by_step["changed"].sum()}
    return table.assign(**counts).join(sums).reset_index()


def _new_patterns(added: pd.DataFrame) -> pd.DataFrame:
    table = added.groupby(["step", "pattern"])["length_m"].sum().reset_index(name="added_m")
    table["share"] = table["added_m"] / table.groupby("step")["added_m"].transform("sum")
    return table.sort_values(["step", "share"], ascending=[True, False], ignore_index=True)


def _have_one_area(before: City, after: City) -> bool:
    """Whether a place or a boundary gave both the same ground, so that none need be inferred."""
    if before.request is None or after.request is None:
        return False
    first, second = before.request.reading.boundary, after.request.reading.boundary
    if first is not None:
        return first is second or (isinstance(first, str | os.PathLike) and first == second)
    have_places = before.request.place is not None and after.request.place is not None
    return have_places and before.facts.area == after.facts.area


def _beyond(
    study: Study,
    cities: tuple[City, City],
    networks: tuple[Network, Network],
    time: int,
    lacking: Stretches,
) -> Array:
    """Which of the stretches that only one date has lie on ground that the other does not cover."""
    city, other, verb = cities[time], cities[1 - time], _VERBS[time]
    found = overhang(networks[time], lacking, networks[1 - time])
    km = lacking.length_m[found.is_beyond].sum() / 1000
    if found.is_cut:
        study.note(
            "less_ground",
            "{km:,.1f} km of the streets of {city} seem to lie beyond the edge of {other}, and "
            "were not compared.",
            "If they really were {verb}, give the whole area with {--boundary:FILE}.",
            other=other.label,
            city=city.label,
            km=km,
            verb=verb,
        )
    elif km >= _LEAST_NOTED_KM:
        study.note(
            "beyond_the_edge",
            "{km:,.1f} km of the streets of {city} lie beyond the edge of {other}. That does "
            "not look like a cut, so they count as {verb}.",
            km=km,
            city=city.label,
            other=other.label,
            verb=verb,
        )
    return found.is_beyond & found.is_cut


def _note_offset(study: Study, cities: tuple[City, City], offset_m: Array) -> None:
    east_m, north_m = offset_m
    study.note(
        "drawn_with_offset",
        "{after} is drawn with an offset of {offset_m:,.0f} m from {before}: {across_m:,.0f} m "
        "{east_or_west} and {along_m:,.0f} m {north_or_south}. That was taken out before the "
        "streets were matched.",
        after=cities[1].label,
        offset_m=np.hypot(east_m, north_m),
        before=cities[0].label,
        across_m=abs(east_m),
        east_or_west="west" if east_m < 0 else "east",
        along_m=abs(north_m),
        north_or_south="south" if north_m < 0 else "north",
    )


def _cells_that_see(points: Array, grid: Grid) -> Array:
    """The cells whose windows may hold any of some points."""
    reach = _WINDOW_REACH * grid.size_m / metres_per_degree(points[:, 1])
    corners = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
    return np.concatenate([grid.cell_of(points + reach * corner) for corner in corners])


def _whole_metres(length_m: Array) -> Array:
    """Rounded up, but not for what a subtraction leaves over."""
    metres: Array = np.ceil(length_m.round(6)) + 0.0
    return metres
