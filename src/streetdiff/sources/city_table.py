"""Cities from the user's table, or from the paper's list.

- `name` (or `city`): required. The label and, without a centre or a file, the place to look up.
- `lat`, `lon`: the centre, as `-8.61`, `8.61°W` or `8°36′36″W`.
- `file` (or `source`): a file of streets, relative to the table, `sample:NAME` or `atlas:NAME`.
- `state` (or `province`), `country`: narrow the look-up, and are added to a label that occurs
  twice.
- `region`: counts as the state if it names one, as Maine does, and Europe and North do not.
- `boundary`, `date`, `crs`, `layer`, `where`, `direction_column`: that option, for this city.
- Any other: available to `--group`, as the state, country and region are.

Related headings work too, such as `Latitude (deg)`, `country_code` and `iso3`. The centre may also
be `X` and `Y` in degrees, `coordinates` with the latitude first, or a WKT point. `X` and `Y` in
metres are refused. A `source` column in which no row names a file holds citations, and is kept as
any other. So is one beside a `file` column. The list that `sd.atlas` gives is a table of cities
too.

For `--group`, an empty cell, a dash and `n/a` are missing. `none` is a group.
"""

import glob
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from streetdiff import limits
from streetdiff.errors import InputError
from streetdiff.geometry.earth import great_circle_m
from streetdiff.notes import about, joined, warn
from streetdiff.settings import Reading
from streetdiff.sources import files
from streetdiff.sources.atlas_names import AtlasName, atlas_name
from streetdiff.sources.places import gazetteer
from streetdiff.sources.places.towns import Place
from streetdiff.sources.request import (
    Request,
    checked_label,
    locate_file,
    locate_place,
    names_a_file,
    place_at,
)
from streetdiff.sources.tables import column_called, is_blank, read_table, table_from_frame
from streetdiff.sources.tables.place_columns import (
    coordinates,
    described,
    is_grid,
    state_and_country,
    told_apart,
)
from streetdiff.sources.tables.rows import check_spelling

GAWC30 = Path(__file__).parents[1] / "data" / "gawc30.csv"
ATLAS_FILE = "atlas"  # the key in a table's `attrs` for the file of a user's atlas
NAME_COLUMNS = ("name", "city", "city_name")
_OPTIONS = ("boundary", "date", "crs", "layer", "where", "direction_column")
ALIASES = (
    {column: column for column in ("name", "lat", "lon", "source", "country", *_OPTIONS)}
    | {"latitude": "lat", "longitude": "lon", "lng": "lon", "long": "lon"}
    | {"file": "file", "path": "file"}
)
_OF_AN_ATLAS = {"key", "title", "country", "continent"}  # the columns of `streetdiff.atlas()`
_PLAIN_PATH = re.compile(r"(?:[~.]{0,2}|\w:)[/\\].+|[a-z_-]+(?:[/\\][a-z\d_.-]+)+[/\\]?")
_FAR_KM = 30
_NOWHERE_KM = 300


def check_city_count(count: int, most: int | None = None) -> None:
    """Refuse a study with more cities than the limit, or than `most`."""
    most = most or limits.CITIES
    if count > most:
        raise InputError(f"There are {count:,} cities, and the limit is {most:,}. Split the study.")


def read_city_table(path: Path, reading: Reading, most: int | None = None) -> list[Request]:
    """The cities of a CSV or xlsx table. Its paths are relative to the table."""
    table = read_table(path, NAME_COLUMNS, ALIASES)
    check_city_count(len(table), most)
    check_spelling(table, path)
    return _requests(table, path, path.parent, reading)


def read_city_frame(
    frame: pd.DataFrame, reading: Reading, most: int | None = None
) -> list[Request]:
    """The cities of a pandas table with the columns of a `--cities` file, or names as its index."""
    check_city_count(len(frame), most)
    reading = replace(reading, atlas=frame.attrs.get(ATLAS_FILE) or reading.atlas)
    if not column_called(frame.columns, NAME_COLUMNS):
        if not pd.api.types.is_string_dtype(frame.index):
            raise InputError("The table has no column called name or city. Add one.")
        frame = frame.rename_axis("name").reset_index()
    return _requests(table_from_frame(frame, ALIASES, "The table"), "The table", Path(), reading)


def _requests(table: pd.DataFrame, where: object, folder: Path, reading: Reading) -> list[Request]:
    table = table.rename(columns={column_called(table.columns, NAME_COLUMNS): "name"})
    if set(table) >= _OF_AN_ATLAS:
        table = table[["country", "continent"]].assign(name="atlas:" + table["key"])
    elif "file" not in table and any(
        _may_name_streets(cell, folder) for cell in table.get("source", ())
    ):
        table = table.rename(columns={"source": "file"})
    if table.empty:
        raise InputError(f"{where} lists no cities. Add a row for each.")
    points, point_columns = coordinates(table, where)
    rows = table.drop(columns=point_columns).to_dict("records")
    names = told_apart(table["name"].tolist(), rows)
    requests, problems = [], []
    for (line, lat, lon), name, row in zip(points.itertuples(), names, rows, strict=True):
        try:
            centre = _centre(row["name"], lat, lon, point_columns)
            requests.append(_request(name, row, centre, folder, reading))
        except InputError as error:
            problems.append(about(f"{where}, line {line}", error.note))
        if len(problems) == 10:
            break
    if problems:
        raise InputError(joined(problems, "\n", code="bad_city_rows"))
    return requests


def _request(
    label: str, row: dict[str, str], place: Place | None, folder: Path, reading: Reading
) -> Request:
    if not label:
        raise InputError("The name is empty. Give the city one.")
    filled = {key: row[key] for key in ("file", *_OPTIONS) if not is_blank(row.get(key, ""))}
    options: dict[str, Any] = {key: filled[key] for key in _OPTIONS if key in filled}
    if "boundary" in options:
        options["boundary"] = folder / Path(options["boundary"].replace("\\", "/")).expanduser()
    text = filled.get("file", row["name"]).replace("\\", "/")
    source: Path | AtlasName | None = None
    if entry := atlas_name(text):
        if options:
            raise InputError(f"Its {next(iter(options))} cannot change {text}. Empty that cell.")
        source = replace(entry, label=label) if "file" in filled else entry
    elif "file" in filled:
        source = _street_file(text, folder)
    elif place is None and names_a_file(text, folder):
        source, label = locate_file(text, folder)
    elif place is None:
        place = _looked_up(row)
    attributes = {key: cell for key, cell in row.items() if key not in ("name", "file", *_OPTIONS)}
    return Request(checked_label(label), source, place, replace(reading, **options), attributes)


def _may_name_streets(cell: str, folder: Path) -> bool:
    """Whether a cell of the column `source` is meant as a file, even a missing one.

    Other cells cite where the user's figures come from, perhaps by an address or a DOI.
    """
    if is_blank(cell):
        return False
    # So data/porto is a path, and INE/Eurostat is one only if there is such a folder.
    is_path = files.stem(cell) != cell or bool(_PLAIN_PATH.fullmatch(cell))
    is_named = cell.lower().startswith(("atlas:", "sample:"))
    with suppress(OSError, ValueError):  # a citation can be too long for a path
        path = folder / cell.replace("\\", "/")
        beside = [path, *path.parent.glob(f"{glob.escape(path.name)}.*")]
        is_in_subfolder = path.parent != folder and path.parent.is_dir()
        is_path = is_path or is_in_subfolder or any(map(files.holds_streets, beside))
    return is_path or is_named


def _street_file(text: str, folder: Path) -> Path:
    advice = "If the column says where your figures come from, rename it to citation."
    try:
        if names_a_file(text, folder):
            return locate_file(text, folder)[0]
    except InputError as error:
        raise InputError(error.note.followed_by(advice)) from None
    raise InputError(f"There is no file {folder / text}. The source is a file of streets. {advice}")


def _looked_up(row: dict[str, str]) -> Place:
    text = described(row["name"], row)
    try:
        return locate_place(text)
    except InputError as error:
        if state_and_country(row) == ("", ""):
            raise
        advice = (
            "If a column for the state, region or country holds groups of your own, "
            "rename it to group."
        )
        raise InputError(error.note.followed_by(advice)) from None


def _centre(name: str, lat: float, lon: float, columns: list[str]) -> Place | None:
    if np.isnan(lat) != np.isnan(lon):
        raise InputError("Only one of lat and lon is given. Fill in both, or neither.")
    if np.isnan(lat):
        return None
    if is_grid(columns):
        is_on_earth = abs(lat) <= 90 and abs(lon) <= 180
        if not is_on_earth or gazetteer.nearest_city(np.array([lon, lat]))[1] > _NOWHERE_KM:
            raise InputError(
                f"{columns[1]} {lon:.10g} and {columns[0]} {lat:.10g} are not the longitude and "
                "latitude of a town. Give columns lon and lat in degrees, or remove these two "
                "to look the cities up by name."
            )
    return _checked_centre(place_at(lat, lon, name))


def _checked_centre(place: Place) -> Place:
    """Refuse a point that is far from the named city, but near it with its axes swapped."""
    if abs(place.lon) <= 90:
        namesakes = gazetteer.points_named(place.name)
        stated_km, swapped_km = (
            great_circle_m(namesakes, point).min(initial=np.inf) / 1000
            for point in (place.point, place.point[::-1])
        )
        if swapped_km < _FAR_KM < stated_km:
            raise InputError(about(f"This is not {place.name}", gazetteer.whereabouts(place.point)))
    if gazetteer.nearest_city(place.point)[1] > _FAR_KM:
        warn(about(place.name, gazetteer.whereabouts(place.point)))
    return place
