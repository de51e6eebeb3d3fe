"""Cities from the user's table, or from the paper's list."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from streetdiff import limits
from streetdiff.earth import great_circle_m
from streetdiff.errors import InputError
from streetdiff.progress import log
from streetdiff.settings import Reading
from streetdiff.sources import gazetteer
from streetdiff.sources.gazetteer import Place
from streetdiff.sources.request import (
    Request,
    checked_label,
    locate_file,
    locate_place,
    names_a_file,
    place_at,
)
from streetdiff.tables import column_called, is_blank, numbers, read_table, table_from_frame

GAWC30 = Path(__file__).parents[1] / "data" / "gawc30.csv"
NAME_COLUMNS = ("name", "city", "city_name")
_OPTIONS = ("boundary", "date", "crs", "layer", "where")
ALIASES = (
    {column: column for column in ("name", "lat", "lon", "source", "country", *_OPTIONS)}
    | {"latitude": "lat", "longitude": "lon", "lng": "lon", "long": "lon"}
    | {"file": "source", "path": "source"}
)
_OWN_COLUMNS = ("lat", "lon", "source", *_OPTIONS)
_FAR_KM = 30


def check_city_count(count: int) -> None:
    if count > limits.CITIES:
        raise InputError(
            f"There are {count:,} cities, and the limit is {limits.CITIES:,}. Split the study."
        )


def read_city_table(path: Path, reading: Reading) -> list[Request]:
    return _requests(read_table(path, NAME_COLUMNS, ALIASES), path, path.parent, reading)


def read_city_frame(frame: pd.DataFrame, reading: Reading) -> list[Request]:
    """The cities of a pandas table with the columns of a `--cities` file, or names as its index."""
    if not column_called(frame.columns, NAME_COLUMNS):
        if not pd.api.types.is_string_dtype(frame.index):
            raise InputError("The table has no column called name or city. Add one.")
        frame = frame.rename_axis("name").reset_index()
    return _requests(table_from_frame(frame, ALIASES, "The table"), "The table", Path(), reading)


def _requests(table: pd.DataFrame, path: object, folder: Path, reading: Reading) -> list[Request]:
    if "name" not in table:
        table = table.rename(columns={column_called(table.columns, NAME_COLUMNS): "name"})
    if table.empty:
        raise InputError(f"{path} lists no cities. Add a row for each.")
    check_city_count(len(table))
    given = table.reindex(columns=["lat", "lon"], fill_value="")
    points = np.column_stack([numbers(given[axis], path, grouped=False) for axis in given])
    requests, problems = [], []
    for (line, row), point in zip(table.to_dict("index").items(), points.tolist(), strict=True):
        try:
            requests.append(_request(row, point[0], point[1], folder, reading))
        except InputError as error:
            problems.append(f"{path}, line {line}: {error}")
        if len(problems) == 10:
            break
    if problems:
        raise InputError("\n".join(problems))
    return requests


def _request(
    row: dict[str, str], lat: float, lon: float, folder: Path, reading: Reading
) -> Request:
    if not row["name"]:
        raise InputError("The name is empty. Give the city one.")
    filled = {key: row[key] for key in _OWN_COLUMNS if not is_blank(row.get(key, ""))}
    options: dict[str, Any] = {key: filled[key] for key in _OPTIONS if key in filled}
    if "boundary" in options:
        options["boundary"] = folder / Path(options["boundary"].replace("\\", "/")).expanduser()
    if np.isnan(lat) != np.isnan(lon):
        raise InputError("Only one of lat and lon is given. Fill in both, or neither.")
    place = None if np.isnan(lat) else _checked_centre(place_at(lat, lon, row["name"]))
    text, source = filled.get("source", row["name"]).replace("\\", "/"), None
    if ("source" in filled or place is None) and names_a_file(text, folder):
        source, default = locate_file(text, folder)
        row = row if "source" in filled else row | {"name": default}
    elif place is None:
        country = row.get("country", "")
        place = locate_place(f"{text}, {country}" if country and "," not in text else text)
    elif "source" in filled:
        raise InputError(f"There is no file {folder / text}. Check the name and the folder.")
    attributes = {key: cell for key, cell in row.items() if key not in ("name", *_OWN_COLUMNS)}
    return Request(
        checked_label(row["name"]), source, place, replace(reading, **options), attributes
    )


def _checked_centre(place: Place) -> Place:
    """A swapped point may land in some other town, so the name is held against it."""
    if abs(place.lon) <= 90:
        namesakes = gazetteer.points_named(place.name)
        stated_km, swapped_km = (
            great_circle_m(namesakes, point).min(initial=np.inf) / 1000
            for point in (place.point, place.point[::-1])
        )
        if swapped_km < _FAR_KM < stated_km:
            raise InputError(f"This is not {place.name}: {gazetteer.whereabouts(place.point)}")
    if gazetteer.nearest_city(place.point)[1] > _FAR_KM:
        log.warning(f"{place.name}: {gazetteer.whereabouts(place.point)}")
    return place
