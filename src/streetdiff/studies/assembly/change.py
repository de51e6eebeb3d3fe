"""The tables of `change`: each step's tiles and streets, on the ground that both dates cover."""

import os
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from streetdiff.analysis.coverage import overhang
from streetdiff.analysis.descriptors import whole_tile_points
from streetdiff.analysis.matching import Stretches, matched_lengths
from streetdiff.analysis.parts.new_streets import as_wkb, patterns_of_new, street_table
from streetdiff.arrays import Array
from streetdiff.cities.city import OUTLINE, City
from streetdiff.errors import InputError
from streetdiff.geometry.earth import on_sphere_m
from streetdiff.network.container import Network
from streetdiff.studies.setup.study import Study
from streetdiff.tiles.grid import Grid, cell_names, centres_of

# Past these shares of its streets, what one file has beyond the other's edge is more ground.
_MOST_SHRINKAGE, _MOST_GROWTH = 0.02, 0.25
_LEAST_CLASS_SHARE = 0.1  # of what was added or removed, for a missing class to be named
_MOST_CLASSES_NAMED = 4
_LEAST_NOTED_KM = 0.1


def change_tables(study: Study) -> dict[str, pd.DataFrame]:
    """Leaves the study's cities with the tiles that every step compared."""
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
    if len(left_out := tiles["tile"][~tiles["compared"]]):
        study.cities = [
            city.take(np.flatnonzero(~city.table["tile"].isin(left_out))) for city in study.cities
        ]
    return {
        "change": tiles if len(steps) > 1 else tiles.drop(columns="step"),
        "changed_streets": streets,
        "steps": totals,
        "new_patterns": _new_patterns(streets[streets["change"] == "added"]),
    }


def _is_entry(city: City) -> bool:
    """An atlas's entry has cleaned streets only."""
    return city.network is None


def _networks(study: Study) -> list[Network]:
    """As mapped or, where one date is an atlas's entry, as cleaned."""
    for city in study.cities:
        if city.networks is None or city.facts.precut:
            raise InputError(
                f"{city.label} has only its tiles, and change needs its whole network. "
                "Give its source."
            )
    entries = [city.label for city in study.cities if _is_entry(city)]
    if not entries:
        return [city.network for city in study.cities if city.network]
    study.note(
        f"An atlas has only the cleaned streets of the built-up tiles of {' and '.join(entries)}. "
        "So only those tiles were compared, on cleaned streets. Cleaning can move a street next to "
        "a change, which then counts as removed and added."
    )
    return [city.networks.cleaned() for city in study.cities if city.networks]


def _step(
    study: Study, cities: tuple[City, City], networks: tuple[Network, Network]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tiles and the changed streets from one date to the next."""
    before, after = cities
    grid = Grid(before.tiling.tile_size, before.tiling.degrees, before.tiling.grid_offset)
    lengths = matched_lengths(*networks, grid)
    cells, had, has = lengths["cell"], lengths["before_m"], lengths["after_m"]
    if not (had * has).any():
        raise InputError(
            f"{before.label} and {after.label} share no ground. To compare cities, use compare."
        )
    names, compared = pd.Index(cell_names(cells)), np.ones(len(cells), bool)
    for entry in filter(_is_entry, cities):
        compared &= names.isin(entry.table["tile"])
    if not _have_one_area(before, after):
        compared &= _common_ground(study, cities, networks, grid, lengths)
    if not compared.any():
        raise InputError(
            f"{before.label} and {after.label} cover different ground, with no whole tile in "
            "common. Give the area that both cover with --boundary FILE."
        )
    old, new = (
        pd.DataFrame(whole_tile_points(city), city.table["tile"]).reindex(names).to_numpy(float)
        for city in cities
    )
    added, removed = lengths["added_m"] * compared, lengths["removed_m"] * compared
    # Cleaning lets a change next door stir a description, so the same streets count as 0 outright.
    distance = np.where(added + removed > 0, np.linalg.norm(new - old, axis=1), 0)
    table = pd.DataFrame(grid.outlines(cells), columns=OUTLINE)
    table.insert(0, "tile", names)
    table = table.assign(
        present=np.select([had == 0, has == 0], ["after", "before"], "both"),
        compared=compared,
        distance=np.where(compared, distance, np.nan),
        added_m=np.ceil(added),
        removed_m=np.ceil(removed),
        before_m=np.ceil(had),
        after_m=np.ceil(has),
    )
    streets = _changed_streets(after, networks, lengths, cells[compared])
    _note_missing_classes(study, before, networks[0], streets[streets["change"] == "added"])
    _note_missing_classes(study, after, networks[1], streets[streets["change"] == "removed"])
    return table, streets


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
        f"{city.label} has no street classed as {' or '.join(names).replace('_', ' ')}{others}. "
        f"Such streets are {missing_m / 1000:,.1f} km of the {all_m / 1000:,.1f} km "
        f"{lacking['change'].iloc[0]}. If its source left them out, that is no real change."
    )


def _changed_streets(
    after: City, networks: tuple[Network, Network], lengths: dict[str, Array], cells: Array
) -> pd.DataFrame:
    assert after.networks is not None
    (removed, lost), (added, new) = (
        street_table(network, Stretches.of(lengths, verb).in_cells(cells))
        for network, verb in zip(networks, ("removed", "added"), strict=True)
    )
    patterns = patterns_of_new(new, after.networks.cleaned(), after.tiling.tile_size)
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


def _common_ground(
    study: Study,
    cities: tuple[City, City],
    networks: tuple[Network, Network],
    grid: Grid,
    lengths: dict[str, Array],
) -> Array:
    """Which cells both files cover. Notes what lies beyond the edge of either."""
    compared = np.ones(len(lengths["cell"]), bool)
    for time, most_share, column, verb in (
        (0, _MOST_SHRINKAGE, "before_m", "removed"),
        (1, _MOST_GROWTH, "after_m", "added"),
    ):
        city, other, network = cities[time], cities[1 - time], networks[time]
        if _is_entry(other):  # its ground is known: its tiles
            continue
        beyond = overhang(network, networks[1 - time], grid)
        if beyond.is_severed or beyond.share > most_share:
            left_out = np.isin(lengths["cell"], beyond.cells)
            # A street that only clips a cell's corner leaves no sampled point in it.
            is_its_alone = lengths["after_m" if time == 0 else "before_m"] == 0
            left_out |= is_its_alone & _touching(grid, lengths["cell"], beyond.cells)
            compared &= ~left_out
            study.note(
                f"{other.label} seems to cover less ground than {city.label}. Tiles on or beyond "
                f"its edge were not compared: {left_out.sum():,}, with "
                f"{lengths[column][left_out].sum() / 1000:,.1f} km of the streets of {city.label}. "
                f"If streets there really were {verb}, give the whole area with --boundary FILE."
            )
        elif (beyond_km := beyond.share * network.length_m.sum() / 1000) >= _LEAST_NOTED_KM:
            study.note(
                f"About {beyond_km:,.1f} km of the streets of {city.label} lie beyond the edge of "
                f"{other.label}. That edge shows no sign of a cut, so they count as {verb}. "
                "They may only be long roads that one download kept whole."
            )
    return compared


def _touching(grid: Grid, cells: Array, others: Array) -> Array:
    """Which of `cells` are among `others`, or next to one."""
    centres, of_others = (on_sphere_m(centres_of(grid.outlines(one))) for one in (cells, others))
    is_near: Array = KDTree(of_others).query(centres)[0] < 1.7 * grid.size_m
    return is_near
