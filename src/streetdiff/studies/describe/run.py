"""Load a city, and describe cities without a classifier."""

from typing import Unpack

import geopandas as gpd
import pandas as pd
import shapely

from streetdiff.cities.access import has_access, in_tiles, tile_means
from streetdiff.cities.city import City, cleaned_network
from streetdiff.descriptions.description import mean_of_windows
from streetdiff.descriptions.properties import ACCESS
from streetdiff.errors import InputError, checked
from streetdiff.keywords import CityOptions
from streetdiff.notes import Option
from streetdiff.progress import SILENT, Progress
from streetdiff.results.result import Result
from streetdiff.results.schema import CITIES, PATTERN_SHARES, TILES
from streetdiff.studies.common.among_atlas import percentile_table
from streetdiff.studies.common.draft import Draft, access_of
from streetdiff.studies.common.entries import CitiesLike, CityLike
from streetdiff.studies.common.study import NO_MODEL, Study
from streetdiff.studies.describe import PERCENTILES


def load(
    city: CityLike,
    *,
    label: str | None = None,
    streets: bool | None = None,
    **options: Unpack[CityOptions],
) -> City:
    """Read one city, clean its streets and cut them into tiles.

    Args:
        city: A place name, "lat,lon" or a `(lat, lon)` tuple, a path, "sample:NAME", an OSMnx
            graph, or a GeoDataFrame of lines. A place is downloaded, unless `osm` gives an extract.
        label: What results call the city. Default: the name of the place or the file or, for a
            name such as "roads", of the town there.
        streets: For "atlas:NAME", get its streets as for a place, where the atlas has none.
        **options: Which streets to take and how to cut them, such as `tile_size=500`.

    Returns:
        A `City`, which every function takes in place of its source.

    Raises:
        InputError: The city or an option cannot be used.
        ServiceError: A download failed.

    Examples:
        >>> sd.load("sample:auckland", label="Tāmaki Makaurau").label
        'Tāmaki Makaurau'
    """
    is_asked = streets is not None and checked(Option("streets"), streets, bool)
    study = Study(
        [city if label is None else {label: city}],
        NO_MODEL,
        options,
        active={"attribute"},
        needs_streets="Loading with streets" if is_asked else None,
    )
    study.prepare(1)
    return study.cities[0]


def describe(
    cities: CitiesLike, *, progress: Progress = SILENT, **options: Unpack[CityOptions]
) -> Result:
    """Classic indicators for each city and each tile. No classifier is trained.

    Args:
        cities: One or more, in any form that `compare` takes.
        progress: Is told of each long step. By default nothing is shown.
        **options: Which streets to take and how to cut them, such as `tile_size=500`.

    Returns:
        A `Result` with `cities` and `tiles`, and no rates. Its table "percentiles" places
        each value among the atlas's cities. Those with streets have the `reach_km` and `detour`
        of `access`.

    Raises:
        InputError: A city or an option cannot be used.
        IncompleteStudyError: Some cities failed. Its `result` holds the rest.

    Examples:
        >>> sd.describe("sample:auckland").cities["city"].tolist()
        ['Auckland']
    """
    study = Study(cities, NO_MODEL, options, progress, uses_atlas=True, active={"attribute"})
    study.prepare(1)
    draft = Draft(study)
    draft.tables[PERCENTILES] = percentile_table(study, draft.tables[PATTERN_SHARES])
    _add_access(draft)
    return draft.result("describe")


def _add_access(draft: Draft) -> None:
    """The means over the junctions of each tile, and over those of all a city's tiles."""
    if not (found := access_of(draft.study)):
        return
    in_city = {city: in_tiles(city, its) for city, its in found.items()}
    by_tile = pd.concat({city.label: tile_means(city, its) for city, its in in_city.items()})
    by_city = {city.label: its.mean() for city, its in in_city.items()}
    tiles = draft.tables[TILES]
    draft.tables[TILES] = (
        tiles.assign(row=tiles.groupby("city").cumcount())
        .join(by_tile, ["city", "row"])
        .drop(columns="row")
    )
    draft.tables[CITIES] = (
        draft.tables[CITIES]
        .drop(columns=list(ACCESS), errors="ignore")
        .join(pd.DataFrame(by_city).T, "city")
    )


def access(city: CityLike, **options: Unpack[CityOptions]) -> gpd.GeoDataFrame:
    """What a walk from each junction reaches, and how direct its routes are.

    Routes follow the cleaned streets either way, and no motorway. Within 800 m of the data's edge
    a junction has no figures, since streets are missing there.

    Args:
        city: A `City`, or whatever `load` takes.
        **options: Which streets to take and how to clean them, such as `network="walk"`.

    Returns:
        A point per junction. `reach_km` is the length of street within a walk of 800 m. `detour` is
        the median of route over straight line to the junctions 200 to 400 m away, and at most 5.

    Raises:
        InputError: The city or an option cannot be used, or it has only separate tiles.
        ServiceError: A download failed.

    Examples:
        >>> sd.access("sample:auckland").columns.tolist()
        ['detour', 'reach_km', 'geometry']
    """
    study = Study([city], NO_MODEL, options, needs_streets="Measuring access")
    study.prepare(1)
    (loaded,) = study.cities
    if not has_access(loaded):
        raise InputError(f"{loaded.label} has only separate tiles. Give its whole network.")
    points = shapely.points(cleaned_network(loaded).junctions)
    return gpd.GeoDataFrame(access_of(study)[loaded][list(ACCESS)], geometry=points, crs=4326)


def descriptors(city: CityLike, **options: Unpack[CityOptions]) -> pd.DataFrame:
    """The numbers by which the default model and the distance know each tile's streets.

    They are the mean of the tile's four windows, before any scaling. Tiles that came cut have no
    windows, and are described by their own streets.

    Args:
        city: A `City`, or whatever `load` takes.
        **options: Which streets to take and how to cut them, such as `tile_size=500`.

    Returns:
        A row per tile, in the order of `City.table` and with its name as the index, and a column
        per number. None is missing. `descriptions.numbers` explains the names.

    Raises:
        InputError: The city or an option cannot be used.
        ServiceError: A download failed.

    Examples:
        >>> numbers = sd.descriptors("sample:auckland")
        >>> numbers.index.name, numbers.columns[:3].tolist()
        ('tile', ['junctions', 'streets', 'length'])
    """
    study = Study([city], NO_MODEL, options)
    study.prepare(1)
    (loaded,) = study.cities
    (windows,) = study.windows_of([loaded])
    names = study.description.columns
    numbers = mean_of_windows(windows)[:, : len(names)].astype(float)
    return pd.DataFrame(numbers, pd.Index(loaded.table["tile"]), names)
