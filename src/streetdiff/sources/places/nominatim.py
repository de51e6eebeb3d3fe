"""Find a city's administrative boundary with Nominatim.

`--area admin` takes the first boundary of a city, town, village or municipality that contains the
place's centre, without parts over 100 km away. A state or county is not taken in its place. Where
there is no such boundary, as for Brasília, pass `--boundary FILE` or use `--area urban`.
"""

import os
from typing import Any

import shapely
from shapely.geometry import shape

from streetdiff.errors import InputError, ServiceError
from streetdiff.notes import Note, inform
from streetdiff.sources.places.spelling import fold
from streetdiff.sources.places.towns import Place
from streetdiff.sources.service import Service

_ADMINISTRATIVE = ("boundary", "administrative")
_CITY_KINDS = {"city", "town", "village", "municipality"}
_DISTRICT_KINDS = {"borough", "city_district", "suburb", "quarter", "neighbourhood", "hamlet"}
_FIRST_CITY_RANK = 13  # Nominatim ranks countries 4, states 5 to 9 and counties 10 to 12


def _check(reply: Any) -> None:
    if not isinstance(reply, list) or not all(isinstance(hit, dict) for hit in reply):
        raise ServiceError("the reply is not a list of places")


def _could_be(hit: dict[str, Any], place: Place) -> bool:
    """Whether a hit is a settlement's boundary, and not a state's, a county's or a park's."""
    category = hit.get("class", hit.get("category"))
    if category != "place" and (category, hit.get("type", "administrative")) != _ADMINISTRATIVE:
        return False
    kind = hit.get("addresstype", hit.get("type") if category == "place" else None)
    if kind in _DISTRICT_KINDS:  # only where the district itself was asked for
        return fold(hit.get("name", place.name)) == fold(place.name)
    if kind in (None, "administrative"):  # older servers give a rank alone, or nothing
        return int(hit.get("place_rank", _FIRST_CITY_RANK)) >= _FIRST_CITY_RANK
    return kind in _CITY_KINDS  # a city that is also a state, such as Berlin, has a state's rank


def admin_boundary(place: Place) -> shapely.Geometry:
    """The first boundary of a city of that name which contains the city's centre."""
    url = os.environ.get("STREETDIFF_NOMINATIM_URL", "https://nominatim.openstreetmap.org/search")
    remedy = Note("", "Try later, set STREETDIFF_NOMINATIM_URL, or pass {--boundary:FILE}.")
    fields = {"q": place.name, "format": "json", "polygon_geojson": "1", "limit": "20"}
    if place.country:
        fields["countrycodes"] = place.country.lower()
    hits = Service("Nominatim", url, "GET", 60, 1, remedy, _check).ask(fields)
    for hit in sorted(hits, key=lambda hit: hit.get("addresstype") in _DISTRICT_KINDS):
        outline = hit.get("geojson", {})
        if _could_be(hit, place) and outline.get("type") in ("Polygon", "MultiPolygon"):
            polygon = shapely.make_valid(shape(outline), method="structure")
            if shapely.contains_xy(polygon, place.lon, place.lat):
                statement = "Boundary of {city}, from Nominatim: {boundary}"
                found = hit.get("display_name")
                inform(Note("boundary_found", statement, city=place.name, boundary=found))
                return polygon
    raise InputError.of(
        "no_admin_boundary",
        "Nominatim has no boundary called {city!r} that contains the city's centre and is a "
        "city's, not a state's or a county's.",
        "Pass {--boundary:FILE}, or use {--area:urban}.",
        city=place.name,
    )
