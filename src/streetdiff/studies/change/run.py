"""What changed in each tile of one city, between dates or files."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Unpack

import numpy as np

from streetdiff.cities.town import town_of
from streetdiff.errors import InputError, wrong_type
from streetdiff.keywords import StudyOptions
from streetdiff.models.catalogue import ModelChoice
from streetdiff.notes import Option
from streetdiff.progress import SILENT, Progress
from streetdiff.results.result import Result
from streetdiff.settings import checked_day
from streetdiff.sources.request import Request, says_nothing
from streetdiff.studies.change.steps import change_tables
from streetdiff.studies.common.draft import Draft, all_pairs
from streetdiff.studies.common.entries import CityLike, Entry
from streetdiff.studies.common.rating import train_and_rate
from streetdiff.studies.common.study import LEAST_TILES, Study


def change(
    before: CityLike,
    after: CityLike | None = None,
    *later: CityLike,
    dates: Sequence[str] | None = None,
    model: ModelChoice = None,
    progress: Progress = SILENT,
    **options: Unpack[StudyOptions],
) -> Result:
    """What changed in each tile of one city, from each source or date to the next.

    Args:
        before: The earlier streets, in any form that `load` takes, or a place to download.
        after: The later streets. Give either this or `dates`.
        *later: Still later streets, in order.
        dates: Two days or more to download the place on, such as ("2018-01-31", "2024-01-31").
        model: A model's name, your own `Model`, or a list of them. Default: "morphology".
        progress: Is told of each long step. By default nothing is shown.
        **options: The command line's options as keywords, such as `tile_size=500` or `seed=1`.

    Returns:
        A `Result` whose table "change" has a row per tile: descriptor distance, and metres added
        and removed. Countryside counts too. Where one file covers less ground, the other's further
        streets count only in `left_out_m`, and a tile with no others has `compared` false. With
        three dates or more it has those rows for each `step`. "changed_streets" has the added and
        removed streets, "new_patterns" the patterns of the added ones, and "steps" the totals.

    Raises:
        InputError: A city or an option cannot be used.
        IncompleteStudyError: Some cities or fits failed. Its `result` holds the rest.

    Examples:
        >>> result = sd.change("Porto", dates=("2018-01-31", "2024-01-31"))  # doctest: +SKIP
        >>> result.tables["change"].nlargest(3, "added_m")  # doctest: +SKIP
    """
    if (after is None) == (dates is None) or (later and after is None):
        raise InputError.of(
            "no_dates",
            "Give two sources or more, in order of time, or one place with {--dates:FIRST SECOND}.",
        )
    if dates is not None and (isinstance(dates, str) or np.ndim(dates) != 1 or len(dates) < 2):
        raise wrong_type(Option("dates"), "two days or more", dates)
    days = None if dates is None else [checked_day(str(day)) for day in dates]
    if days and sorted(set(days)) != days:
        raise InputError.of(
            "dates_unsorted",
            "{--dates} must run from the earliest to the latest, not {days}.",
            "Sort them.",
            days=", ".join(days),
        )
    cities = [before] * len(days or ()) if after is None else [before, after, *later]
    arrange = partial(_at_each_time, count=len(cities), dates=days)
    study = Study(
        cities,
        model,
        options,
        progress,
        arrange=arrange,
        uses_atlas=True,
        needs_streets="A map of change",
    )
    study.entries = list(map(_with_all_tiles, _on_entry_ground(study.entries, days)))
    study.prepare(len(cities))
    study.check_comparable(has_rates=False)  # only the common ground can have any
    town = town_of(study.cities[-1])
    tables = change_tables(study)
    has_rate = min(len(city.tiles) for city in study.cities) >= LEAST_TILES
    if study.attribute and not has_rate:
        raise InputError.of(
            "attribute_without_rate",
            "{--attribute} counts only in the rate and the distance, which need {least_tiles} "
            "tiles at each date.",
            "Leave it out.",
            least_tiles=LEAST_TILES,
        )
    if study.attribute:
        study.note(
            "change_of_shape_alone",
            "The map of change is of the streets' shape alone, without the attributes.",
        )
    if has_rate:
        figure, same = ("rate", 0.5) if study.models else ("distance", 0)
        study.note(
            "rate_misses_local_change",
            "The {figure} cannot see a local change: {same} does not mean unchanged.",
            "Read the map of change.",
            figure=figure,
            same=same,
        )
    draft = train_and_rate(study, all_pairs(study.cities)) if has_rate else Draft(study)
    draft.tables |= tables
    return draft.result("change", subject=town.name if town else "")


def _on_entry_ground(entries: list[Entry], dates: list[str] | None) -> list[Entry]:
    """Where an atlas's entry is one of the times, the others take its ground too.

    An entry stands for the day on which it was mapped, so that is the day to download.
    """
    requests = [entry if isinstance(entry, Request) else entry.request for entry in entries]
    first = next((one for one in entries if isinstance(one, Request) and one.entry), None)
    if first is None:
        return entries
    found: list[Entry] = []
    for number, (entry, request) in enumerate(zip(entries, requests, strict=True)):
        if request is None:
            found.append(entry)
            continue
        reading = request.reading
        if reading.boundary is None or (dates and request.entry):
            reading = replace(reading, boundary=first.reading.boundary)
        if request.entry and dates:
            if reading.osm:
                raise InputError.of(
                    "dates_of_extract", "An extract has one date.", "Drop {--dates} or {--osm}."
                )
            reading = replace(reading, date=dates[number])
        elif request.entry and not (reading.osm or reading.date):
            with suppress(InputError):  # a day that no server has, or none at all
                reading = replace(reading, date=request.entry.date)
        ground = first.entry if reading.boundary is first.reading.boundary else request.entry
        found.append(replace(request, label=entry.label, reading=reading, entry=ground))
    return found


def _with_all_tiles(entry: Entry) -> Entry:
    """New streets are often on what was countryside. A loaded city is cut again, if it can be."""
    request = entry if isinstance(entry, Request) else entry.request
    if request is None or request.reading.all_tiles:
        return entry
    return replace(request, label=entry.label, reading=replace(request.reading, all_tiles=True))


def _at_each_time(entries: list[Entry], count: int, dates: list[str] | None) -> list[Entry]:
    """The same ground at each time, under a label of its own."""
    if len(entries) != count:
        raise InputError("change takes one city for each time. Name single cities.")
    is_one_label = len({entry.label for entry in entries}) < count
    times = ["before", "after"] if count == 2 else [str(number + 1) for number in range(count)]
    found = []
    for entry, time in zip(entries, dates or times, strict=True):
        label = f"{entry.label} {time}" if is_one_label else entry.label
        is_place = entry.source is None if isinstance(entry, Request) else not entry.has_streets
        if dates and not is_place:
            raise InputError.of(
                "dates_of_files",
                "{--dates} needs a place to download. For files, give one for each date.",
            )
        if isinstance(entry, Request):
            reading = entry.reading
            if reading.area == "urban" or (entry.place is None and (reading.size or reading.area)):
                raise InputError.of(
                    "area_differs",
                    "That area would differ between the dates.",
                    "Use {--boundary:FILE}.",
                )
            area = reading.area or ("square" if entry.place else None)
            reading = replace(reading, area=area, date=time if dates else reading.date)
            # All are of one town, so none is called after it. A file's name may still be respelt.
            is_respelt = entry.stand_in_label and not says_nothing(entry.label)
            entry = replace(entry, reading=reading, stand_in_label=label if is_respelt else None)
        found.append(entry if label == entry.label else replace(entry, label=label))
    return found
