"""Bring coordinates to degrees, and refuse a coordinate system that cannot be right.

A file's own system is used. Without one, coordinates are degrees if they can be. A system that
cannot be right is refused: give the true one, as in `--crs EPSG:32610`.

Degrees are refused as swapped if they lie over 15 km from any town, but would lie on one the other
way round.

| The file | Streets | A boundary or districts |
|---|---|---|
| Has latitude as x | `--crs lat,lon` | Swap x and y in a GIS |
| Is right as it is | `--crs lon,lat` | Save it in a projected system |

A swap that lands near another town cannot be told from a true place.
"""

import ast
from typing import Any

import numpy as np
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from streetdiff.arrays import Array
from streetdiff.errors import InputError
from streetdiff.geometry.earth import Box, great_circle_m, middle
from streetdiff.sources.places import gazetteer, towns

SWAPPED_AXES = "swapped_axes"  # the code of the error for latitude as x and longitude as y
_ASK = "Give the right one with {--crs}, such as {--crs:EPSG:32610}."
_AREA_OF_USE_MARGIN_M = 1_500_000
# Two more values of --crs. They mean degrees in this order, and are never checked for a swap.
_LON_LAT, _LAT_LON = "lon,lat", "lat,lon"
_NEAR_CITY_KM = 25
_CITY_REGION_KM = 100  # a swap that lands farther from any city is not looked into
_ON_TOWN_KM, _OFF_TOWN_KM = 10, 15


def _axis_order(stated: Any) -> str | None:
    order = stated.lower().replace(" ", "") if isinstance(stated, str) else None
    return order if order in (_LON_LAT, _LAT_LON) else None


def parse_crs(stated: Any) -> CRS:
    """A coordinate system from a code, WKT, a PROJ string, "lon,lat" or "lat,lon"."""
    if _axis_order(stated):
        return CRS("EPSG:4326")
    try:
        if isinstance(stated, str) and stated.startswith("{'"):  # as OSMnx 0.x wrote it
            stated = ast.literal_eval(stated)
        if isinstance(stated, dict):
            stated = stated.get("init", stated)
        return CRS(stated.removeprefix("+init=") if isinstance(stated, str) else stated)
    except (ProjError, ValueError, SyntaxError, TypeError):
        statement = "Unknown coordinate system {crs!r}."
        raise InputError.of("unknown_crs", statement, _ASK, crs=str(stated)[:80]) from None


def to_degrees(points: Array, stated: Any) -> Array:
    """Without a stated system, coordinates are degrees if they can be."""
    if not np.isfinite(points).all():
        raise InputError("Some coordinates are missing or infinite. Repair or remove them.")
    if not len(points):
        return points
    if _axis_order(stated) == _LAT_LON:
        points = points[:, ::-1]
    crs = parse_crs("EPSG:4326" if stated is None else stated)
    could_be_degrees = bool((np.abs(points) <= (360, 90)).all())
    sample = f"x={points[0, 0]:.2f}, y={points[0, 1]:.2f}"

    def wrong_crs(statement: str) -> InputError:
        return InputError.of("wrong_crs", statement, _ASK, point=sample, crs=crs.name)

    if crs.is_geographic and not could_be_degrees:
        if (np.abs(points) <= (90, 180)).all():
            raise InputError.of(
                SWAPPED_AXES,
                "Latitudes pass 90 ({point}). Are latitude and longitude swapped?",
                "If so, give {--crs:{order}}.",
                point=sample,
                order=_LON_LAT if _axis_order(stated) == _LAT_LON else _LAT_LON,
            )
        claim = "have no coordinate system" if stated is None else "are labelled as degrees"
        raise wrong_crs("The coordinates " + claim + ", but {point} cannot be degrees.")
    if stated is None and Box.of(points).sides_km.max() > 1000:
        raise wrong_crs("The coordinates have no coordinate system.")
    if not crs.is_geographic and could_be_degrees and np.ptp(points, axis=0).max() < 5:
        raise wrong_crs("{point} looks like degrees, but is labelled {crs}.")
    try:
        transformer = Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
        degrees = np.column_stack(transformer.transform(points[:, 0], points[:, 1], errcheck=True))
    except ProjError:
        raise wrong_crs("{point} cannot be in {crs}.") from None
    if crs.area_of_use is not None:
        west, south, east, north = crs.area_of_use.bounds
        home = Box(west, south, east + 360 * (east < west), north).grown(_AREA_OF_USE_MARGIN_M)
        if not home.holds(middle(degrees)[None])[0]:
            raise wrong_crs("{point} lies far outside the area of {crs}.")
    if crs.is_geographic and not _axis_order(stated):
        _check_not_swapped(middle(degrees))
    return degrees


def _check_not_swapped(point: Array) -> None:
    """Refuse a point that lies on no town, if it would with its axes swapped."""
    swapped = point[::-1]
    if abs(point[0]) > 90 or gazetteer.nearest_city(point)[1] < _NEAR_CITY_KM:
        return
    if gazetteer.nearest_city(swapped)[1] > _CITY_REGION_KM:
        return
    table = towns.listed(towns.TOWN)
    town_points = table[["lon", "lat"]].to_numpy()
    stated_km, swapped_km = (great_circle_m(town_points, at) / 1000 for at in (point, swapped))
    if stated_km.min() > _OFF_TOWN_KM and swapped_km.min() < _ON_TOWN_KM:
        town = table.iloc[swapped_km.argmin()]
        raise InputError.of(
            SWAPPED_AXES,
            "{point} lies {distance_km:,.0f} km from any town, but the other way round it is at "
            "{town}, {country}. Are latitude and longitude swapped?",
            "If so, give {--crs:lat,lon}. If not, give {--crs:lon,lat}.",
            point=f"x={point[0]:.2f}, y={point[1]:.2f}",
            distance_km=stated_km.min(),
            town=town["name"],
            country=town["country"],
        )
