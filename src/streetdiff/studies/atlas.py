"""List an atlas's entries, and build an atlas.

The table of cities may have these columns too:

- `country`: by default that of the town of that name, or of the nearest city.
- `part`: `no` for the whole city, `yes` for a part, or the part in words, such as `the old town`.
  By default it is judged from the entry's tiles.
- `origin`: where the streets are from.
- `mapped`: their date, if the source states none.
- `mapped_by`: who mapped them, if not as the source says. `OpenStreetMap` and `Overture` add their
  credit and licence.

Of the atlas that is built:

- It keeps each entry's cleaned streets, with their classes and without their names, so nothing is
  ever fetched. `City.network` is `None`, the classic indicators of an entry's districts are empty,
  and `change` compares only its tiles.
- `--figures-only` keeps no streets. Such an atlas is refused by a release that describes streets in
  another way, and must then be built again from its sources.
- A stopped build resumes from the cache. The file appears only when it is whole, and replaces
  nothing but an atlas.
- A city that fails is named and left out. The rest are saved, and the exit code is 2. An atlas that
  was already there stays, and they go beside it, as `mine-partial.atlas`.
- `--scheduler ADDRESS` cleans and describes the cities on Dask. Your machine still reads the
  sources, and passes through an extract once for every 100 cities.
"""

import os
import pickle
import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from streetdiff import limits
from streetdiff.arrays import Array
from streetdiff.atlases.entry import entry_arrays, entry_row, stated_country
from streetdiff.atlases.lookup import matching, suggestions
from streetdiff.atlases.reader import Atlas, open_atlas
from streetdiff.atlases.writer import check_target, write_atlas
from streetdiff.cities.city import City
from streetdiff.cities.prepare import Preparation, Prepared, Product
from streetdiff.errors import InputError, StreetdiffError, checked, require_extra, wrong_type
from streetdiff.inference.cluster import run_tasks_on_cluster
from streetdiff.keywords import CityOptions, FilePath
from streetdiff.notes import Note, Option, about, joined, warn
from streetdiff.progress import SILENT, Progress
from streetdiff.results.keeping import unused_name
from streetdiff.settings import Reading
from streetdiff.sources.city_table import ATLAS_FILE
from streetdiff.sources.request import Request
from streetdiff.studies.common.entries import CitiesLike, Entry
from streetdiff.studies.common.study import NO_MODEL, Study

_FAILURES_SHOWN = 20


def atlas(text: str | None = None, *, atlas: FilePath | None = None) -> pd.DataFrame:
    """List or search the entries of an atlas. Each is a city, as "atlas:KEY".

    Args:
        text: A part of a name, or a country or a continent. Default: all entries.
        atlas: The file of your own atlas. Default: the packaged one.

    Returns:
        A row per entry, with its `key`, `title`, `country`, origin and indicators.
        `attrs["credit"]` says whose the streets are.

    Raises:
        InputError: No entry matches, or the file is no sound atlas.

    Examples:
        >>> sd.atlas("milan")[["key", "country"]].to_numpy().tolist()
        [['milan', 'IT']]
    """
    opened = open_atlas(Reading(atlas=atlas).atlas)
    entries = opened.entries
    if text is not None:
        is_match = matching(entries, checked("text", text, str))
        if not is_match.any():
            raise InputError(f"No entry matches {text!r}. {suggestions(entries, text)}")
        entries = entries[is_match].reset_index(drop=True)
    entries.attrs["credit"] = opened.credit
    if atlas is not None:
        entries.attrs[ATLAS_FILE] = os.fspath(Path(atlas).expanduser().absolute())
    return entries


def build_atlas(
    cities: CitiesLike,
    output: FilePath,
    *,
    figures_only: bool | None = None,
    scheduler: str | None = None,
    progress: Progress = SILENT,
    **options: Unpack[CityOptions],
) -> pd.DataFrame:
    """Build an atlas of the cities' built-up areas. A run that is stopped resumes from the cache.

    Args:
        cities: In any form that `compare` takes. A table's columns `country`, `part`, `origin`,
            `mapped` and `mapped_by` go into the entries.
        output: The file to write, such as "mine.atlas". Only an atlas is ever replaced.
        figures_only: Keep no streets, as the packaged atlas does. A release that describes streets
            in another way cannot use such an atlas.
        scheduler: Prepare the cities on the Dask cluster at this address.
        progress: Is told of each long step. By default nothing is shown.
        **options: Which streets to take and how to cut them, such as `osm="europe.osm.pbf"`.

    Returns:
        The entries, as `atlas` gives them.

    Raises:
        InputError: An option cannot be used, or some cities failed. The rest are then in the file
            or, if that was already there, beside it in one such as "mine-partial.atlas".

    Examples:
        >>> sd.build_atlas(["sample:auckland"], "mine.atlas")["key"].tolist()
        ['auckland']
    """
    if not isinstance(output, str | os.PathLike):
        raise wrong_type("output", "a path", output)
    path = Path(output).expanduser()
    check_target(path)
    if options.get("area") not in (None, "urban") or options.get("all_tiles"):
        raise InputError.of(
            "atlas_is_built_up",
            "An atlas takes the built-up area of every city.",
            "Drop {option}.",
            option=Option("all_tiles" if options.get("all_tiles") else "area"),
        )
    figures_only = figures_only is not None and checked(Option("figures_only"), figures_only, bool)
    if scheduler is not None:
        checked(Option("scheduler"), scheduler, str)
        require_extra("cluster", "distributed")
    study = Study(
        cities, NO_MODEL, options, progress, defaults={"area": "urban"}, most=limits.ATLAS_ENTRIES
    )
    _check_entries(study)
    rows: dict[int, dict[str, Any]] = {}
    spooled: dict[int, tuple[int, int]] = {}  # where each entry's arrays start, and their size
    # A file without a name, which the system removes even if the run is killed.
    with tempfile.TemporaryFile(dir=path.parent) as spool:
        for number, outcome in _made_entries(study, scheduler, figures_only):
            entry = study.entries[number]
            try:
                if isinstance(outcome, StreetdiffError):
                    raise outcome
                rows[number] = entry_row(
                    entry.label, _cells_of(entry), outcome.source, outcome.arrays
                )
            except StreetdiffError as error:
                study.failures[entry.label] = error.with_traceback(None)
                warn(
                    Note(
                        "entry_left_out",
                        "{city} is left out. {error}",
                        city=entry.label,
                        error=error.note,
                    )
                )
                continue
            spooled[number] = spool.tell(), spool.write(pickle.dumps(outcome.arrays))
        if not rows:
            study.fail()
        numbers = sorted(rows)

        def arrays_of(row: int) -> dict[str, Array]:
            start, size = spooled[numbers[row]]
            spool.seek(start)
            return dict(pickle.loads(spool.read(size)))

        if study.failures and path.exists():  # a part must not replace a whole atlas
            path = unused_name(path, "partial")
        in_order = [rows[number] for number in numbers]
        write_atlas(path, in_order, arrays_of, study.settings.tiling, _common_reading(study))
    if study.failures:
        raise InputError(_account_of(study.failures, len(rows), path))
    return atlas(atlas=path)


def _cells_of(entry: Entry) -> Mapping[str, str]:
    return entry.facts.attributes if isinstance(entry, City) else entry.attributes


def _common_reading(study: Study) -> dict[str, Any]:
    reading, first = study.settings.reading, study.entries[0]
    network = first.facts.network if isinstance(first, City) else first.reading.network
    return {"area": "urban", "size": reading.size, "network": network, "largest_component": False}


def _check_entries(study: Study) -> None:
    if not study.entries:
        raise InputError.of(
            "no_cities", "An atlas needs cities.", "Name some, or give a table with {--cities}."
        )
    if study.settings.reading.largest_component or study.settings.reading.tile_column:
        option = Option(
            "tile_column" if study.settings.reading.tile_column else "largest_component"
        )
        statement = "An atlas takes whole networks, so it cannot obey {option}."
        raise InputError.of("atlas_is_whole", statement, "Drop it.", option=option)
    network = _common_reading(study)["network"]
    for entry in study.entries:
        try:
            stated_country(_cells_of(entry))
        except InputError as error:
            raise InputError(about(entry.label, error.note)) from None
        read = entry.facts if isinstance(entry, City) else entry.reading
        is_cut_alike = not isinstance(entry, City) or entry.tiling == study.settings.tiling
        if read.network != network or not is_cut_alike:
            raise InputError(
                f"{entry.label} was read or cut in another way than {study.entries[0].label}. "
                "Load all alike, or give their sources."
            )


def _made_entries(
    study: Study, scheduler: str | None, figures_only: bool
) -> Iterator[tuple[int, Prepared | StreetdiffError]]:
    """Each city's number with its `entry_arrays`, as it is finished."""
    requests = {n: entry for n, entry in enumerate(study.entries) if isinstance(entry, Request)}
    numbers = list(requests)
    make = partial(entry_arrays, figures_only=figures_only)
    product = Product(make, f"atlas entry {figures_only} {Atlas.description.key}")
    elsewhere = None if scheduler is None else partial(run_tasks_on_cluster, scheduler)
    settings = study.settings
    preparation = Preparation([settings.tiling], study.workers, product, elsewhere)
    for index, outcome in preparation.outcomes(list(requests.values())):
        yield numbers[index], outcome
    for number, city in enumerate(study.entries):
        if isinstance(city, City):
            try:
                yield number, Prepared(make(city), city.facts.source, city.facts.sha256)
            except InputError as error:
                yield number, error


def _account_of(failures: Mapping[str, StreetdiffError], saved: int, path: Path) -> Note:
    lines: list[str] = [about(label, error.note) for label, error in failures.items()]
    if len(lines) > _FAILURES_SHOWN:
        lines[_FAILURES_SHOWN:] = [f"And {len(lines) - _FAILURES_SHOWN:,} more."]
    rest = f"The rest, {saved:,} of {saved + len(failures):,}, are saved in {path}."
    return joined([*lines, rest], "\n", "incomplete")
