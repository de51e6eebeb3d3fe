"""The list from which a file's coordinate system is chosen."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import islice

import numpy as np
from pyproj import CRS, Proj
from pyproj.database import CRSInfo, query_crs_info
from pyproj.enums import PJType
from pyproj.exceptions import ProjError

from streetdiff.app.problems import Json
from streetdiff.errors import InputError
from streetdiff.sources.places.search import find_place

_MOST = 40
_NEAR_M = 60_000
_ORDERS = {
    "lon,lat": "Degrees, with the longitude first",
    "lat,lon": "Degrees, with the latitude first",
}


@cache
def _systems() -> list[CRSInfo]:
    """The most local first, since a town's own system is the likeliest."""
    kinds = [PJType.PROJECTED_CRS, PJType.GEOGRAPHIC_2D_CRS]
    systems = [one for authority in ("EPSG", "ESRI") for one in query_crs_info(authority, kinds)]
    return sorted(systems, key=lambda one: (one.auth_name, _extent(one)))


def _extent(system: CRSInfo) -> float:
    west, south, east, north = system.area_of_use.bounds if system.area_of_use else (0, 0, 360, 180)
    return ((east - west) % 360 or 360) * (north - south)


def _code(system: CRSInfo) -> str:
    return f"{system.auth_name}:{system.code}"


def find_systems(
    text: str, near: Sequence[float] | None, point: Sequence[float] | None
) -> list[Json]:
    """Each one's `value` and `title`.

    Args:
        text: Words of a system's name, its code, or a town where it is used.
        near: The longitude and latitude of the town, if it is known.
        point: One of the file's. Only systems that put it near the town are then offered for that.
    """
    words = text.lower().split()
    by_name = [
        one
        for one in _systems()
        if words and all(w in f"{_code(one)} {one.name}".lower() for w in words)
    ]
    by_name.sort(key=lambda one: text.upper() not in (one.code, _code(one)))
    if words:
        near = None
        with suppress(InputError):
            near = find_place(text).point.tolist()
    by_place = (one for one in _systems() if near and _fits(one, near, point))
    titles = {
        _code(one): f"{one.name} ({_code(one)})"
        for one in [*islice(by_place, _MOST), *by_name[:_MOST]]
    }
    titles |= {code: title for code, title in _ORDERS.items() if text.lower() in title.lower()}
    return [{"value": code, "title": title} for code, title in titles.items()]


def _fits(system: CRSInfo, near: Sequence[float], point: Sequence[float] | None) -> bool:
    if system.area_of_use is None or system.type != PJType.PROJECTED_CRS:
        return False
    (west, south, east, north), (lon, lat) = system.area_of_use.bounds, near[:2]
    if not (south <= lat <= north and (lon - west) % 360 <= ((east - west) % 360 or 360)):
        return False
    if point is None:
        return True
    try:
        crs = CRS(_code(system))
        gap = np.hypot(*np.subtract(Proj(crs)(lon, lat), point))
    except ProjError:
        return False
    return bool(gap * crs.axis_info[0].unit_conversion_factor < _NEAR_M)
