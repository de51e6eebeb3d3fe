"""One city's districts against the city, and against each other."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array, components
from streetdiff.cities.access import district_measures, has_access, in_tiles, tile_means
from streetdiff.cities.city import City
from streetdiff.cities.districts import (
    SECTORS,
    Districts,
    as_cities,
    divide,
    members,
    sector_borders,
    sectors_note,
)
from streetdiff.descriptions.properties import ACCESS
from streetdiff.errors import InputError, check_options, some_of
from streetdiff.keywords import FilePath, StudyOptions
from streetdiff.models.catalogue import ModelChoice
from streetdiff.notes import Note
from streetdiff.progress import SILENT, Progress
from streetdiff.results.result import Result
from streetdiff.results.schema import DISTRICTS, TILES, Schema
from streetdiff.sources.city_table import check_city_count
from streetdiff.studies.common.draft import Draft, access_of, all_pairs
from streetdiff.studies.common.entries import CityLike, DistrictsLike
from streetdiff.studies.common.rating import train_and_rate
from streetdiff.studies.common.study import LEAST_TILES, Study
from streetdiff.studies.relate.columns import Asked, Columns
from streetdiff.studies.relate.run import with_equity
from streetdiff.studies.within import (
    DISTRICT_PATTERNS,
    DISTRICT_PROPERTIES,
    UNUSUAL_TILES,
)
from streetdiff.studies.within.district_file import read_district_file
from streetdiff.studies.within.profiles import district_profiles
from streetdiff.studies.within.unusual import unusual_tables
from streetdiff.tiles.cut import LEAST_STREETS
from streetdiff.tiles.grid import Grid, centres_of

_SMALLER_TILES = (0.75, 0.6, 0.5)  # as shares of the side in use
_LEAST_ADVISED_M = 250
_MOST_LISTED = 12


def within(
    city: CityLike,
    *,
    districts: DistrictsLike | None = None,
    district_column: str | None = None,
    by: str | Sequence[str] = (),
    weight: str | None = None,
    group: str | Sequence[str] = (),
    indicators: FilePath | pd.DataFrame | None = None,
    model: ModelChoice = None,
    progress: Progress = SILENT,
    **options: Unpack[StudyOptions],
) -> Result:
    """Each district's profile against its city, the rates between districts, and unusual places.

    Args:
        city: In any form that `load` takes.
        districts: Polygons, as a path or a GeoDataFrame. Default: a centre and four sectors.
        district_column: The column with the districts' names.
        by: Columns such as income, to test against each district's streets.
        weight: The column of the districts' populations, by which fifths are counted.
        group: Columns of groups of districts, to test likewise.
        indicators: A table with a row per district, for columns that `districts` lacks. Without
            `by`, each of its columns of numbers is tested.
        model: A model's name, your own `Model`, or a list of them. Default: "morphology".
        progress: Is told of each long step. By default nothing is shown.
        **options: The command line's options as keywords, such as `tile_size=500` or `seed=1`.

    Returns:
        A `Result`. Its tables "districts", "district_patterns" and "district_properties" profile
        every district. "unusual" says how far each tile lies from the city's median tile, and
        "unusual_places" lists the furthest. Its cities are the districts that have tiles enough
        for rates. Where under two have, it holds the whole city, and no rates. With `by` or
        `indicators`, "equity" has each relation, and "equity_districts" who is worst off.

    Raises:
        InputError: A city, an option or a column cannot be used.
        IncompleteStudyError: Some cities or fits failed. Its `result` holds the rest.

    Examples:
        >>> result = sd.within("sample:auckland")
        >>> least_usual = result.tables["unusual"].nlargest(3, "unusualness")
    """
    check_options(district_column=(district_column, str))
    if districts is None and district_column is not None:
        raise InputError.of(
            "column_without_districts",
            "{--district-column} names a column of the districts' file.",
            "Give that file with {--districts:FILE}, or leave the option out.",
        )
    asked = Asked.of(by=by, weight=weight, group=group)
    polygons, columns, notes = _districts_and_columns(districts, district_column, asked, indicators)
    study = Study(
        [city], model, options, progress, uses_atlas=True, needs_streets="Profiling districts"
    )
    if len(study.entries) > 1:
        raise InputError(f"within takes one city, and got {len(study.entries)}. Name one.")
    for note in notes:
        study.add_note(note)
    study.prepare(1)
    whole = study.cities[0]
    if not len(whole.tiles) and whole.facts.tiles_outside_built_up:
        raise InputError.of(
            "no_built_up_tile",
            "{city} has no built-up tile.",
            "Use {--all-tiles}, or give more ground.",
            city=whole.label,
        )
    if not len(whole.tiles):
        raise InputError(f"{whole.label} has too few streets for one tile. Give more ground.")
    borders = sector_borders(whole) if polygons is None else polygons
    parts, profiles = divide(whole, polygons), district_profiles(whole, borders)
    if not profiles.support["windows"].any():
        raise InputError.of(
            "districts_off_city",
            "No district lies on the streets of {city}.",
            "Check that {--districts} is for this city, and its coordinate system.",
            city=whole.label,
        )
    rated = [name for name, rows in parts.items() if len(rows) >= LEAST_TILES]
    rated = rated if len(rated) > 1 else []
    check_city_count(len(rated))
    if rated or columns is None:  # tests of equity need no rates
        _note_districts(study, polygons, parts, rated)

    district = np.full(len(whole.tiles), None, object)
    for name, rows in reversed(parts.items()):  # where districts overlap, the first names a tile
        district[rows] = name
    tables = unusual_tables(whole, study.tile_points([whole])[0], district)
    own = _add_access(study, tables, borders)
    if columns is not None and not has_access(whole):
        raise InputError(
            f"{whole.label} has only separate tiles, and these tests need its whole network. "
            "Give its streets."
        )
    if rated:
        study.cities = as_cities(whole, polygons, rated)
        draft = train_and_rate(study, all_pairs(study.cities))
        rows = np.concatenate([parts[name] for name in rated])
    else:
        draft, rows = Draft(study), np.arange(len(whole.tiles))
    for name in ("unusualness", *(ACCESS if has_access(whole) else ())):
        draft.tables[TILES][name] = tables[UNUSUAL_TILES][name].to_numpy()[rows]
    draft.tables |= tables | {
        DISTRICTS: profiles.support.assign(
            tiles=[len(rows) for rows in parts.values()],
            has_rates=[name in rated for name in parts],
            **own,
            geometry=shapely.to_wkb(list(borders.values())),
        ),
        DISTRICT_PATTERNS: profiles.patterns,
        DISTRICT_PROPERTIES: profiles.properties,
    }
    result = draft.result("within", subject=whole.label)
    return result if columns is None else with_equity(result, columns)


def _districts_and_columns(
    source: DistrictsLike | None, name_column: str | None, asked: Asked, indicators: object
) -> tuple[Districts | None, Columns | None, list[Note]]:
    """The user's files, read and checked before any work. None for what was not given."""
    if indicators is None and asked and (source is None or not (asked.by or asked.group)):
        raise InputError.of(
            "nothing_to_test",
            "There is no figure of the districts to test.",
            "Give {--districts:FILE} and {--by:COLUMN}, or a table as {--indicators:FILE}.",
        )
    polygons, kept, notes = None, pd.DataFrame(), []
    if source is not None:
        file = read_district_file(source, name_column, asked, has_indicators=indicators is not None)
        polygons, kept, notes = file.borders, file.columns, file.notes
    if indicators is None and not asked:
        return polygons, None, notes
    listed = pd.DataFrame(index=list(polygons or SECTORS))
    return polygons, Columns.of(asked, listed, indicators, kept), notes


def _add_access(
    study: Study, tables: dict[Schema, pd.DataFrame], borders: Districts
) -> pd.DataFrame:
    """Give the tiles theirs, where the city has a network. Returns the districts' own measures."""
    (city,) = study.cities
    if (access := access_of(study).get(city)) is None:
        return pd.DataFrame()
    tables[UNUSUAL_TILES] = tables[UNUSUAL_TILES].join(tile_means(city, in_tiles(city, access)))
    return district_measures(city, access, np.array(list(borders.values()), object))


def _note_districts(
    study: Study, polygons: Districts | None, parts: dict[str, Array], rated: list[str]
) -> None:
    city = study.cities[0]
    if polygons is None:
        study.add_note(sectors_note(city))
    if small := [name for name in parts if name not in rated]:
        size_m = _tile_size_for(city, polygons, max(len(rated) + 1, 2))
        listed = some_of([f"{name} ({len(parts[name])})" for name in small], _MOST_LISTED, ", ")
        study.note(
            "districts_without_rates",
            "These districts have a profile and no rates, with under {least} tiles: {districts}."
            if rated
            else "There are no rates, which need two districts of {least} tiles. "
            "The districts have a profile, and so many tiles: {districts}.",
            "More districts have enough with {--tile-size:{size_m:g}}." if size_m else "",
            least=LEAST_TILES,
            districts=listed,
            size_m=size_m,
        )
    if outside := len(city.tiles) - len(np.unique(np.concatenate(list(parts.values())))):
        study.note(
            "tiles_outside_districts",
            "Tiles of {city} with their centre in no district: {count:,}.",
            city=city.label,
            count=outside,
        )


def _tile_size_for(city: City, districts: Districts | None, count: int) -> float | None:
    """A smaller tile size at which `count` districts have enough tiles, if there is one.

    It counts from the streets of the present tiles, which leaves a few out, so it errs low.
    """
    tiling, links = city.tiling, city.tiles.edges
    if city.request is None or city.facts.precut:  # it cannot be cut again
        return None
    for share in _SMALLER_TILES:
        grid = Grid(round(tiling.tile_size * share), tiling.degrees, tiling.grid_offset)
        if grid.size_m < _LEAST_ADVISED_M:
            break
        cell = grid.cell_of(city.points)
        inner = links[np.equal(*cell[links.T])]
        part = components(len(cell), inner)[inner[:, 0]]
        cells = np.unique(cell[inner[np.bincount(part)[part] >= LEAST_STREETS, 0]])
        if not len(cells):
            break
        inside = members(city, districts, centres_of(grid.outlines(cells))).values()
        if sum(tiles.sum() >= LEAST_TILES for tiles in inside) >= count:
            return grid.size_m
    return None
