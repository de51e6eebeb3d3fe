"""What changed in each tile of one city, between two dates or two files."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from streetdiff.arrays import Array, find, group_sum
from streetdiff.earth import bearing_deg, great_circle_m, on_sphere_m
from streetdiff.errors import InputError
from streetdiff.models.catalogue import ModelChoice
from streetdiff.progress import SILENT, Progress
from streetdiff.sources.request import Request
from streetdiff.study.city import OUTLINE, City
from streetdiff.study.compare import complete, described, rated
from streetdiff.study.descriptors import scaled_descriptions
from streetdiff.study.entries import Entry
from streetdiff.study.result import Result
from streetdiff.study.study import LEAST_TILES, Study
from streetdiff.tiles.grid import Grid, cell_names

_STEP_M = 5
_REDRAWN_M = 8  # a street that moved less than this is the same street
_CROSSWISE_M = 12  # how far apart two streets count where they cross at a right angle


def change(
    before: Any,
    after: Any = None,
    *,
    dates: tuple[str, str] | None = None,
    model: ModelChoice = None,
    progress: Progress = SILENT,
    **options: Any,
) -> Result:
    """The table "change" has a row per tile: descriptor distance, and metres added and removed."""
    if (after is None) == (dates is None):
        raise InputError(
            "Give two sources, before and after, or one place with --dates FIRST SECOND."
        )
    cities = [before, before if after is None else after]
    study = Study(
        cities, model, options, progress, sift=lambda entries: _both_times(entries, dates)
    )
    study.prepare(2, keep_network=True)
    study.check_comparable()
    table = _changes(*study.cities)
    has_rate = min(len(city.tiles) for city in study.cities) >= LEAST_TILES
    study.note(
        "The classifier cannot see a local change: a rate of 0.5 does not mean unchanged. "
        "Read the map of change. Streets that were only added to the map count as added too."
    )
    result = rated(study, "change", [(0, 1)]) if has_rate else described(study, "change")
    return complete(result.with_tables(change=table))


def _both_times(entries: list[Entry], dates: tuple[str, str] | None) -> list[Entry]:
    """The same ground at both times, under two labels."""
    if len(entries) != 2:
        raise InputError("change takes one city before and one after. Name single cities.")
    is_one_label = entries[0].label == entries[1].label
    found = []
    for entry, time in zip(entries, dates or ("before", "after"), strict=True):
        if dates and not (isinstance(entry, Request) and entry.source is None):
            raise InputError(
                "--dates needs a place to download. For files, give one for each date."
            )
        if isinstance(entry, Request):
            reading = entry.reading
            if reading.area == "urban" or (entry.place is None and (reading.size or reading.area)):
                raise InputError("That area would differ between the dates. Use --boundary FILE.")
            area = reading.area or ("square" if entry.place else None)
            entry = replace(
                entry, reading=replace(reading, area=area, date=time if dates else reading.date)
            )
        found.append(replace(entry, label=f"{entry.label} {time}") if is_one_label else entry)
    return found


def _samples(city: City) -> tuple[Array, Array, Array]:
    """Points along the streets: in degrees, as position and heading, and the metres of each."""
    if city.network is None or city.facts["precut"]:
        raise InputError(f"{city.label} is already cut, and change needs its source. Give that.")
    points, segment = city.network.points_every(_STEP_M)
    start, end = city.network.paths.points[city.network.paths.segments()[0].T]
    twice_heading = 2 * np.radians(bearing_deg(start, end))[segment]
    heading = np.column_stack([np.cos(twice_heading), np.sin(twice_heading)]) * _CROSSWISE_M / 2
    metres = great_circle_m(start, end)[segment] / np.bincount(segment)[segment]
    return points, np.hstack([on_sphere_m(points), heading]), metres


def _changes(before: City, after: City) -> pd.DataFrame:
    grid = Grid(before.tiling.tile_size, before.tiling.degrees, before.tiling.grid_offset)
    points, places, metres = zip(_samples(before), _samples(after), strict=True)
    cell = [grid.cell_of(own) for own in points]
    cells = np.union1d(*cell)
    row = [find(own, cells) for own in cell]
    had, has = (group_sum(*own, len(cells)) for own in zip(row, metres, strict=True))
    if not (had * has).any():
        raise InputError(
            f"{before.label} and {after.label} share no ground. To compare cities, use compare."
        )
    unmatched = [
        np.isinf(KDTree(other, balanced_tree=False).query(own, distance_upper_bound=_REDRAWN_M)[0])
        for own, other in (places, places[::-1])
    ]
    removed, added = (group_sum(row[t], metres[t] * unmatched[t], len(cells)) for t in (0, 1))

    names = pd.Index(cell_names(cells))
    old, new = (
        pd.DataFrame(own, city.table["tile"]).reindex(names).to_numpy(float)
        for own, city in zip(
            scaled_descriptions([before, after], disc=False), (before, after), strict=True
        )
    )
    table = pd.DataFrame(grid.outlines(cells), columns=OUTLINE)
    table.insert(0, "tile", names)
    # Cleaning lets a change next door stir a description, so the same streets count as 0 outright.
    return table.assign(
        present=np.select([had == 0, has == 0], ["after", "before"], "both"),
        distance=np.where(added + removed > 0, np.linalg.norm(new - old, axis=1), 0),
        added_m=np.ceil(added),
        removed_m=np.ceil(removed),
        before_m=np.ceil(had),
        after_m=np.ceil(has),
    )
