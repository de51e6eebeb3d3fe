"""List a study's cities, in whichever form they were given, and check them before any work."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from streetdiff.errors import InputError
from streetdiff.models.catalogue import MODELS
from streetdiff.settings import Evaluation, Learning, Reading
from streetdiff.sources import files
from streetdiff.sources.city_table import GAWC30, check_city_count, read_city_table
from streetdiff.sources.request import Request, checked_label, parse_city
from streetdiff.study.city import City
from streetdiff.study.result import Result, read_result

Entry: TypeAlias = City | Request


@dataclass(frozen=True)
class Listed:
    """A table of cities, "gawc30" or a result folder, as one item among other cities."""

    where: str | os.PathLike[str]

    @property
    def path(self) -> Path:
        return GAWC30 if str(self.where).lower() == "gawc30" else Path(self.where).expanduser()


def as_items(cities: Any) -> list[Any]:
    """A list of cities from a list, a mapping of labels, a table, a result, or a single city."""
    if isinstance(cities, Mapping):
        return [{label: city} for label, city in cities.items()]
    if isinstance(cities, str | os.PathLike):
        path = Listed(cities).path
        is_table = (
            path.suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx") and path.name != "link.csv"
        )
        return [Listed(cities) if is_table or os.path.isfile(path / "run.json") else cities]  # noqa: PTH113
    is_single = isinstance(cities, pd.DataFrame | pd.Series) or hasattr(cities, "is_multigraph")
    return list(cities) if isinstance(cities, Iterable) and not is_single else [cities]


def saved_study(cities: list[Any]) -> tuple[dict[str, Any], list[str] | None]:
    """The options and models of the first saved result, as defaults for a rerun."""
    for result in filter(None, map(_result_in, cities)):
        names = [
            "protocol",
            *(field.name for group in (Evaluation, Learning) for field in fields(group)),
        ]
        options = {name: result.run["settings"].get(name) for name in names if name != "device"}
        return options, [name for name in result.run["models"] if name in MODELS]
    return {}, None


def _result_in(item: Any) -> Result | None:
    if isinstance(item, Listed) and item.path.is_dir():
        return read_result(item.path)
    return item if isinstance(item, Result) else None


def list_entries(cities: list[Any], reading: Reading) -> list[Entry]:
    check_city_count(len(cities))
    entries: list[Entry] = []
    for item in cities:
        if result := _result_in(item):
            entries += map(result.city, result.labels)
        elif isinstance(item, Listed):
            entries += read_city_table(item.path, reading)
        else:
            for label, city in item.items() if isinstance(item, Mapping) else [(None, item)]:
                entries.append(_entry(city, label, reading, len(entries) + 1))
    check_city_count(len(entries))
    return entries


def _entry(city: Any, label: object, reading: Reading, number: int) -> Entry:
    if isinstance(city, City | Request):
        return city if label is None else replace(city, label=checked_label(label))
    if label is None and not isinstance(city, str | os.PathLike | tuple):
        label = (
            getattr(city, "name", None) if not isinstance(city, pd.DataFrame | pd.Series) else None
        )
        label = label or f"City {number}"
    return parse_city(city, reading, None if label is None else checked_label(label))


def check_entries(entries: list[Entry], reading: Reading) -> None:
    if twice := [label for label, n in Counter(entry.label for entry in entries).items() if n > 1]:
        raise InputError(
            f"Two cities have the label {twice[0]!r}. Give each its own, as in LABEL=FILE."
        )
    requests = [entry for entry in entries if isinstance(entry, Request)]
    formats = [_format(request) for request in requests]
    for request, found in zip(requests, formats, strict=True):
        own = request.reading
        if found == "extract" and own.date:
            raise InputError(f"{request.label}: an extract has one date. Drop the date or --osm.")
        if found == "sample" and own.network != "drive":
            raise InputError(
                f"{request.label}: samples hold only the drive network. Drop --network."
            )
        if found != "lines" and own.tile_column:
            raise InputError(
                f"{request.label}: --tile-column needs a file of lines for every city."
            )
        if found != "download" and reading.date and own.date == reading.date:
            raise InputError(
                f"{request.label}: --date applies to downloads, not to files. "
                "Give dates city by city, in a table with --cities."
            )
    # An option that touches no city is a mistake, and silence would hide it.
    for option, takers, what in (
        ("where", {"lines", "json"}, "GIS files"),
        ("layer", {"lines", "json"}, "GIS files"),
        ("crs", {"lines", "json", "graphml", "gmns"}, "GIS files and graphs"),
        ("osm", {"extract"}, "cities given by name or as lat,lon"),
    ):
        if getattr(reading, option) and not takers & set(formats):
            raise InputError(f"--{option} applies to {what}, and there are none here. Drop it.")


def _format(request: Request) -> str:
    if request.source is None:
        return "extract" if request.reading.osm else "download"
    if isinstance(request.source, Path):
        return files.format_of(request.source)
    return "graphml" if hasattr(request.source, "is_multigraph") else "lines"
