"""The columns of a table that say where a row lies: coordinates, a state and a country."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache

import pandas as pd

from streetdiff.errors import InputError
from streetdiff.sources.places.countries import country_code, country_name
from streetdiff.sources.places.regions import read_qualifiers
from streetdiff.sources.places.spelling import fold
from streetdiff.sources.tables import degrees, is_blank

AXES = {
    "lat": {"lat", "latitude", "latitud", "latitudine", "breite", "breitengrad", "intptlat"},
    "lon": {"lon", "lng", "long", "longitude", "longitud", "longitudine", "langengrad"}
    | {"lange", "intptlong"},
}
HEMISPHERES = {"lat": "NS", "lon": "EW"}
_GRID_AXES = {"lat": {"y", "ycoord", "northing"}, "lon": {"x", "xcoord", "easting"}}
_AXIS_FILLERS = {
    *("deg", "degree", "degrees", "decimal", "dec", "dd", "dms", "wgs", "84", "epsg", "4326"),
    *("centre", "center", "centroid", "city", "geo", "gps", "coord", "coordinate", "point"),
    *("n", "e", "north", "east", "in", "of", "m", "utm"),
}
_PAIRS = {"lat lon", "lat long", "lat lng", "latlon", "latlng", "latlong", "latitude longitude"}
_PAIRS |= {"coordinates", "coords", "geo point 2 d"}
_WKT_POINT = r"(?i)^point ?\((?P<lon>\S+) (?P<lat>\S+)\)$"
_PAIR = r"^\(?(?P<lat>[^,;]+?)(?: ?[,;] ?|(?<=[NS]) )(?P<lon>[^,;]+?)\)?$"
_STATES = {"state", "province", "prov", "st", "usps", "prefecture", "canton", "oblast", "admin"}
_STATES |= {"adm", "subdivision", "bundesland", "estado", "provincia", "uf", "territory"}
_STATES |= {"statename", "statecode", "stateabbr", "stusps"}
_COUNTRIES = {"country", "countrycode", "countryname", "iso", "cc", "nation", "cntry", "cntr"}
_COUNTRIES |= {"pais", "pays", "paese", "land"}
_AREA_FILLERS = {"name", "code", "id", "abbr", "abbrev", "abbreviation", "alpha", "a", "or", "us"}
_AREA_FILLERS |= {"1", "2", "3", "3166", "en", "region"}
_GROUP_NAME = re.compile(
    r"((north|south|east|west|mid|central)(ern)? ?)+|[nsew]{1,2}|[a-z]|na|sa|eu|as|af|oc"
    r"|cent(re|er|ro)|coast|capital|pacific|atlantic|islands?|highlands?|interior"
)


@cache
def _words(column: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(column))
    return re.findall(r"[^\W\d]+|\d+", fold(spaced))


def _meaning(columns: Iterable[str], words: set[str], fillers: set[str]) -> list[str]:
    """The columns whose heading has only these words, once the fillers are set aside."""
    return [name for name in columns if (rest := set(_words(name)) - fillers) and rest <= words]


def axis_columns(columns: Iterable[str], axis: str) -> list[str]:
    """The columns that hold the `axis` "lat" or "lon", however they are headed."""
    return _meaning(columns, AXES[axis], _AXIS_FILLERS)


def coordinates(table: pd.DataFrame, source: object) -> tuple[pd.DataFrame, list[str]]:
    """Each row's `lat` and `lon` in degrees (NaN if not given), and the columns they came from."""
    cells, used = _coordinate_cells(table, source)
    points = {axis: degrees(cells[axis], source, HEMISPHERES[axis]) for axis in AXES}
    return pd.DataFrame(points), used


def is_grid(columns: list[str]) -> bool:
    """Whether coordinates came from X and Y, which need not be degrees."""
    return bool(_meaning(columns, _GRID_AXES["lon"], _AXIS_FILLERS))


def _coordinate_cells(
    table: pd.DataFrame, source: object
) -> tuple[dict[str, pd.Series], list[str]]:
    for axes in (AXES, _GRID_AXES):
        lats, lons = (_meaning(table.columns, axes[axis], _AXIS_FILLERS) for axis in axes)
        if lats and lons:
            if {"lat", "lon"} <= {*lats, *lons}:
                lats, lons = ["lat"], ["lon"]
            if len(lats + lons) > 2:
                raise _unclear(source, lats + lons)
            return {"lat": table[lats[0]], "lon": table[lons[0]]}, lats + lons
    for name, column in table.items():
        filled = column[[not is_blank(cell) for cell in column]]
        is_pair = " ".join(_words(str(name))) in _PAIRS
        for pattern in (_WKT_POINT, _PAIR) if is_pair else (_WKT_POINT,):
            if len(filled) and all(re.match(pattern, cell) for cell in filled):
                parts = column.str.extract(pattern).fillna("")
                return {axis: parts[axis].rename(name) for axis in AXES}, [str(name)]
    telling = (AXES["lat"] | AXES["lon"]) - {"long", "lange", "breite"}
    if unread := [c for c in table if telling & set(_words(c)) or " ".join(_words(c)) in _PAIRS]:
        raise _unclear(source, unread)
    return dict.fromkeys(AXES, pd.Series("", index=table.index)), []


def _unclear(source: object, columns: list[str]) -> InputError:
    return InputError(
        f"{source}: cannot tell the centres from {' and '.join(map(repr, columns))}. Give columns "
        "lat and lon in degrees north and east, or remove these to look the cities up by name."
    )


def described(name: str, row: Mapping[str, object]) -> str:
    """A name with the row's state and country, as in "Portland, Maine, United States"."""
    state, country = state_and_country(row)
    # In full, since CA is California too. But Georgia is clearer as a code.
    if code := country_code(country):
        country = "GEO" if code == "GE" else country_name(code)
    given = {fold(part) for part in name.split(",")[1:]}
    return ", ".join([name, *(p for p in (state, country) if p and fold(p) not in given)])


def state_and_country(row: Mapping[str, object]) -> tuple[str, str]:
    """The cells that give a row's state or province and its country; empty where there is none."""
    # NA is Namibia.
    cells = {
        column: cell
        for column, cell in row.items()
        if isinstance(cell, str) and (cell == "NA" or not is_blank(cell))
    }
    states = [cells[c] for c in _meaning(cells, _STATES, _AREA_FILLERS) if cells[c] != "NA"]
    states = states or [
        cells[c] for c in _meaning(cells, {"region"}, {"name", "code"}) if _is_subdivision(cells[c])
    ]
    countries = [cells[c] for c in _meaning(cells, _COUNTRIES, _AREA_FILLERS)]
    # Numeric codes come last. A state's name says more than its code, and a country's says less.
    return (
        min(states, key=lambda cell: (cell.isdigit(), -len(cell)), default=""),
        min(countries, key=lambda cell: (cell.isdigit(), len(cell)), default=""),
    )


@cache
def _is_subdivision(region: str) -> bool:
    """A region may be Maine, or a group of the user's such as Europe or North."""
    if _GROUP_NAME.fullmatch(fold(region)):
        return False
    qualifiers = read_qualifiers(fold(region)) or []
    return len(qualifiers) == 1 and any(territory.region for territory in qualifiers[0])


def told_apart(names: list[str], rows: list[dict[str, str]]) -> list[str]:
    """The names, with the state or country added to those that occur in more than one."""
    areas = [next(filter(None, state_and_country(row)), "") for row in rows]
    area_count = Counter(name for name, _ in set(zip(names, areas, strict=True)))
    return [
        f"{name}, {area}" if area_count[name] > 1 and name and area else name
        for name, area in zip(names, areas, strict=True)
    ]
