"""What changed in each tile of one city, between two dates or two files."""

import os
from dataclasses import replace
from typing import Unpack

import numpy as np
import pandas as pd

from streetdiff.analysis.coverage import overhang
from streetdiff.analysis.descriptors import whole_tile_points
from streetdiff.analysis.matching import matched_lengths
from streetdiff.arrays import Array
from streetdiff.cities.city import OUTLINE, City
from streetdiff.errors import InputError, naming_keywords
from streetdiff.keywords import StudyOptions
from streetdiff.models.catalogue import ModelChoice
from streetdiff.network.container import Network
from streetdiff.progress import SILENT, Progress
from streetdiff.results.result import Result
from streetdiff.sources.request import Request
from streetdiff.studies.assembly.cities import Draft
from streetdiff.studies.assembly.rates import train_and_rate
from streetdiff.studies.setup.entries import Entry
from streetdiff.studies.setup.inputs import CityLike
from streetdiff.studies.setup.study import LEAST_TILES, Study
from streetdiff.tiles.grid import Grid, cell_names

# Past these shares of its streets, what one file has beyond the other's edge is more ground.
_MOST_SHRINKAGE, _MOST_GROWTH = 0.02, 0.25


@naming_keywords
def change(
    before: CityLike,
    after: CityLike | None = None,
    *,
    dates: tuple[str, str] | None = None,
    model: ModelChoice = None,
    progress: Progress = SILENT,
    **options: Unpack[StudyOptions],
) -> Result:
    """What changed in each tile of one city, between two sources or two dates.

    Args:
        before: The earlier streets, in any form that `load` takes, or a place to download twice.
        after: The later streets. Give either this or `dates`.
        dates: The two days on which to download the place, such as ("2018-01-31", "2024-01-31").
        model: A model's name, your own `Model`, or a list of them. Default: "morphology".
        progress: Is told of each long step. By default nothing is shown.
        **options: The command line's options as keywords, such as `tile_size=500` or `seed=1`.

    Returns:
        A `Result` whose table "change" has a row per tile: descriptor distance, and metres added
        and removed. Where one file covers less ground, the other's further tiles have `compared`
        false and no metres added or removed. The rate leaves them out.

    Raises:
        InputError: A city or an option cannot be used.
        IncompleteStudyError: Some cities or fits failed. Its `result` holds the rest.

    Example:
        >>> result = sd.change("Porto", dates=("2018-01-31", "2024-01-31"))  # doctest: +SKIP
        >>> result.tables["change"].nlargest(3, "added_m")  # doctest: +SKIP
    """
    if (after is None) == (dates is None):
        raise InputError(
            "Give two sources, before and after, or one place with --dates FIRST SECOND."
        )
    if dates is not None and (isinstance(dates, str) or np.shape(dates) != (2,)):
        raise InputError(f"--dates must be two days, not {dates!r:.80}.")
    cities = [before, before if after is None else after]
    study = Study(
        cities,
        model,
        options,
        progress,
        arrange=lambda entries: _both_times(entries, dates),
        uses_atlas=True,
    )
    study.prepare(2)
    study.check_comparable()
    table = _changes(study)
    has_rate = min(len(city.tiles) for city in study.cities) >= LEAST_TILES
    study.note(
        "The classifier cannot see a local change: a rate of 0.5 does not mean unchanged. "
        "Read the map of change. Streets that were only added to the map count as added too."
        if study.models
        else "The distance cannot see a local change: 0 does not mean unchanged. "
        "Read the map of change. Streets that were only added to the map count as added too."
    )
    draft = train_and_rate(study, [(0, 1)]) if has_rate else Draft(study)
    draft.tables["change"] = table
    return draft.result("change")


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


def _network_of(city: City) -> Network:
    if city.network is None or city.facts.precut:
        raise InputError(
            f"{city.label} has only its tiles, and change needs its whole network. Give its source."
        )
    return city.network


def _changes(study: Study) -> pd.DataFrame:
    """The table of change. Leaves the study's cities with the tiles of their common ground."""
    before, after = study.cities
    grid = Grid(before.tiling.tile_size, before.tiling.degrees, before.tiling.grid_offset)
    lengths = matched_lengths(_network_of(before), _network_of(after), grid)
    cells, had, has = lengths["cell"], lengths["before_m"], lengths["after_m"]
    if not (had * has).any():
        raise InputError(
            f"{before.label} and {after.label} share no ground. To compare cities, use compare."
        )
    compared = np.ones(len(cells), bool)
    if not _have_one_area(before, after):
        compared = _common_ground(study, grid, lengths)
    if not compared.any():
        raise InputError(
            f"{before.label} and {after.label} cover different ground, with no whole tile in "
            "common. Give the area that both cover with --boundary FILE."
        )
    names = pd.Index(cell_names(cells))
    if not compared.all():
        study.cities = [
            city.take(np.flatnonzero(~city.table["tile"].isin(names[~compared])))
            for city in study.cities
        ]
    old, new = (
        pd.DataFrame(whole_tile_points(city), city.table["tile"]).reindex(names).to_numpy(float)
        for city in study.cities
    )
    added, removed = lengths["added_m"] * compared, lengths["removed_m"] * compared
    # Cleaning lets a change next door stir a description, so the same streets count as 0 outright.
    distance = np.where(added + removed > 0, np.linalg.norm(new - old, axis=1), 0)
    table = pd.DataFrame(grid.outlines(cells), columns=OUTLINE)
    table.insert(0, "tile", names)
    return table.assign(
        present=np.select([had == 0, has == 0], ["after", "before"], "both"),
        compared=compared,
        distance=np.where(compared, distance, np.nan),
        added_m=np.ceil(added),
        removed_m=np.ceil(removed),
        before_m=np.ceil(had),
        after_m=np.ceil(has),
    )


def _have_one_area(before: City, after: City) -> bool:
    """Whether a place or a boundary gave both the same ground, so that none need be inferred."""
    if before.request is None or after.request is None:
        return False
    first, second = before.request.reading.boundary, after.request.reading.boundary
    if first is not None:
        return first is second or (isinstance(first, str | os.PathLike) and first == second)
    have_places = before.request.place is not None and after.request.place is not None
    return have_places and before.facts.area == after.facts.area


def _common_ground(study: Study, grid: Grid, lengths: dict[str, Array]) -> Array:
    """Which cells both files cover. Notes what lies beyond the edge of either."""
    before, after = study.cities
    compared = np.ones(len(lengths["cell"]), bool)
    for city, other, most_share, column, verb in (
        (before, after, _MOST_SHRINKAGE, "before_m", "removed"),
        (after, before, _MOST_GROWTH, "after_m", "added"),
    ):
        network = _network_of(city)
        beyond = overhang(network, _network_of(other), grid)
        if beyond.is_severed or beyond.share > most_share:
            left_out = np.isin(lengths["cell"], beyond.cells)
            compared &= ~left_out
            study.note(
                f"{other.label} seems to cover less ground than {city.label}. Tiles on or beyond "
                f"its edge were not compared: {left_out.sum():,}, with "
                f"{lengths[column][left_out].sum() / 1000:,.1f} km of the streets of {city.label}. "
                f"If streets there really were {verb}, give the whole area with --boundary FILE."
            )
        elif (beyond_km := beyond.share * network.length_m.sum() / 1000) >= 0.1:
            study.note(
                f"About {beyond_km:,.1f} km of the streets of {city.label} lie beyond the edge of "
                f"{other.label}. That edge shows no sign of a cut, so they count as {verb}."
            )
    return compared
