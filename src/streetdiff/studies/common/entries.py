"""List a study's cities, in whichever form they were given, and check them before any work."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import geopandas as gpd
import pandas as pd

from streetdiff.cities.city import City
from streetdiff.cities.prepare import Outcome
from streetdiff.cities.town import spelt_as_its_town, town_of
from streetdiff.errors import InputError
from streetdiff.geometry.earth import great_circle_m
from streetdiff.inference.sides import SAME_PLACE_M
from streetdiff.keywords import FilePath
from streetdiff.notes import Note, about, log
from streetdiff.results.result import Result, open_result
from streetdiff.settings import Reading
from streetdiff.sources import files
from streetdiff.sources.atlas_names import PAPER_ENTRIES, atlas_name
from streetdiff.sources.city_table import GAWC30, check_city_count, read_city_frame, read_city_table
from streetdiff.sources.request import Request, checked_label, parse_city, says_nothing
from streetdiff.studies.common.from_atlas import paper_entries, with_atlas_cities
from streetdiff.studies.common.idle_options import reading_options

Entry: TypeAlias = City | Request


class Graph(Protocol):
    """A NetworkX graph, as OSMnx makes them."""

    def is_multigraph(self) -> bool: ...


CityLike: TypeAlias = (
    FilePath  # also a place name, "lat,lon", "sample:NAME" or "atlas:NAME"
    | tuple[float, float]  # latitude and longitude
    | City
    | Graph
    | gpd.GeoDataFrame
    | gpd.GeoSeries
    | tuple[gpd.GeoDataFrame, gpd.GeoDataFrame]  # OSMnx's nodes and edges
)
CitiesLike: TypeAlias = (
    CityLike  # also "gawc30", "atlas:gawc30", or the path of a table or of a result folder
    | Mapping[str, CityLike]  # by label
    | Iterable[CityLike | Mapping[str, CityLike] | Result]
    | pd.DataFrame
    | Result
)
DistrictsLike: TypeAlias = FilePath | gpd.GeoDataFrame


@dataclass(frozen=True)
class Listed:
    """A table of cities, "gawc30", "atlas:gawc30" or a result folder, among other cities."""

    where: str | os.PathLike[str]

    @property
    def is_of_atlas(self) -> bool:
        return str(self.where).strip().lower() == PAPER_ENTRIES

    @property
    def path(self) -> Path:
        return GAWC30 if str(self.where).lower() == "gawc30" else Path(self.where).expanduser()


def as_items(cities: Any) -> list[Any]:
    """A list of cities from a list, a mapping of labels, a table, a result, or a single city.

    Result folders are opened here, once.
    """
    if isinstance(cities, Mapping):
        return [{label: city} for label, city in cities.items()]
    if isinstance(cities, str | os.PathLike):
        listed = Listed(cities)
        cities = [listed if listed.is_of_atlas or _lists_cities(listed.path) else cities]
    elif not isinstance(cities, Iterable) or _is_one_object(cities):
        cities = [cities]
    return [
        open_result(item.path) if isinstance(item, Listed) and item.path.is_dir() else item
        for item in cities
    ]


def _lists_cities(path: Path) -> bool:
    if path.suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx"):
        return path.name != "link.csv" and not (path.is_file() and files.holds_streets(path))
    return os.path.isfile(path / "run.json")  # noqa: PTH113 (never raises)


def _is_one_object(cities: Any) -> bool:
    """A table, a graph, or OSMnx's pair of nodes and edges: all can be iterated."""
    if files.is_node_edge_pair(cities):
        nodes = cities[0]
        return not isinstance(nodes, gpd.GeoDataFrame) or bool((nodes.geom_type == "Point").all())
    return isinstance(cities, pd.DataFrame | pd.Series) or hasattr(cities, "is_multigraph")


def _is_table_of_cities(item: Any) -> bool:
    if isinstance(item, gpd.GeoDataFrame):
        return False
    return isinstance(item, pd.DataFrame) and "geometry" not in item


def list_entries(cities: list[Any], reading: Reading, most: int | None = None) -> list[Entry]:
    check_city_count(len(cities), most)
    entries: list[Entry] = []
    for item in cities:
        if isinstance(item, Result):
            entries += map(item.city, item.labels)
        elif isinstance(item, Listed) and item.is_of_atlas:
            entries += paper_entries(reading)
        elif isinstance(item, Listed):
            entries += read_city_table(item.path, reading, most)
        elif _is_table_of_cities(item):
            entries += read_city_frame(item, reading, most)
        else:
            for label, city in item.items() if isinstance(item, Mapping) else [(None, item)]:
                entries.append(_entry(city, label, reading, len(entries) + 1))
    check_city_count(len(entries), most)
    return with_atlas_cities(entries)


def _entry(city: Any, label: object, reading: Reading, number: int) -> Entry:
    if isinstance(city, City | Request):
        return city if label is None else replace(city, label=checked_label(label))
    if named := atlas_name(city):
        named = named if label is None else replace(named, label=checked_label(label))
        return Request(city, named, None, reading)
    if label is None and not isinstance(city, str | os.PathLike | tuple):
        label = (
            getattr(city, "name", None) if not isinstance(city, pd.DataFrame | pd.Series) else None
        )
        label = label or f"City {number}"
    return parse_city(city, reading, None if label is None else checked_label(label))


def check_entries(entries: list[Entry], reading: Reading) -> None:
    if twice := [label for label, n in Counter(entry.label for entry in entries).items() if n > 1]:
        raise InputError.of(
            "label_twice",
            "Two cities have the label {label!r}.",
            "Give each its own, as in LABEL=FILE.",
            label=twice[0],
        )
    requests = [entry for entry in entries if isinstance(entry, Request)]
    for request in requests:
        _check_request(request, reading)
    _check_shared_boundary([r for r in requests if r.reading.boundary is reading.boundary])


def _check_request(request: Request, common: Reading) -> None:
    """Refuse what one city cannot obey. An option that no city acts on is refused elsewhere."""
    reading, taken = request.reading, reading_options(request)
    is_sample = isinstance(request.source, Path) and files.format_of(request.source) == "sample"

    def refusal(code: str, statement: str, remedy: str = "") -> InputError:
        return InputError(about(request.label, Note(code, statement, remedy)))

    for name in ("direction_column", "crs", "layer", "where"):
        if getattr(reading, name) not in (None, getattr(common, name)) and name not in taken:
            statement = f"its {name} would have no effect on this source."
            raise refusal("idle_cell", statement, "Leave it out.")
    if request.source is None and reading.osm and reading.date:
        raise refusal("dates_of_extract", "an extract has one date.", "Drop the date or {--osm}.")
    if is_sample and reading.network != "drive":
        raise refusal("sample_network", "samples hold only the drive network.", "Drop {--network}.")
    if reading.tile_column and "tile_column" not in taken:
        raise refusal("not_precut", "{--tile-column} needs a file of lines for every city.")
    if common.date and reading.date == common.date and "date" not in taken:
        remedy = "Give dates city by city, in a table with {--cities}."
        raise refusal("dates_of_files", "{--date} applies to downloads, not to files.", remedy)


def _check_shared_boundary(requests: list[Request]) -> None:
    """One boundary for different places would give them all the same ground."""
    bounded = [r for r in requests if r.place is not None and r.reading.boundary is not None]
    points = [request.place.point for request in bounded if request.place]
    for request, point in zip(bounded[1:], points[1:], strict=True):
        if great_circle_m(point, points[0]) >= SAME_PLACE_M:
            raise InputError.of(
                "shared_boundary",
                "One {--boundary} cannot be that of both {city} and {other}.",
                "Drop it, or give each city its own, in the column boundary of a table with "
                "{--cities}.",
                city=bounded[0].label,
                other=request.label,
            )


def with_town_labels(
    entries: Sequence[Entry], outcomes: Sequence[Outcome]
) -> tuple[list[Entry], list[Outcome]]:
    """The entries and the outcomes of their requests, renamed unless a label would then repeat."""
    unnamed = {e.label for e in entries if isinstance(e, Request) and e.label == e.stand_in_label}
    names = {
        city.label: name
        for city in outcomes
        if isinstance(city, City) and city.label in unnamed and (name := _proper_name(city))
    }
    uses = Counter([*names.values(), *(entry.label for entry in entries)])
    names = {label: name for label, name in names.items() if uses[name] == 1}
    for label, name in names.items():
        if says_nothing(label):
            log.info(
                f"{label} is called {name}, after the town there. LABEL=FILE gives another label."
            )
    return (
        [replace(e, label=names[e.label]) if e.label in names else e for e in entries],
        [
            replace(one, label=names[one.label])
            if isinstance(one, City) and one.label in names
            else one
            for one in outcomes
        ],
    )


def _proper_name(city: City) -> str | None:
    if not says_nothing(city.label):
        return spelt_as_its_town(city)
    town = town_of(city)
    return town.name if town else None
