"""Find a city's administrative boundary with Nominatim."""

import os
from typing import Any

import shapely
from shapely.geometry import shape

from streetdiff.errors import InputError, ServiceError
from streetdiff.progress import log
from streetdiff.sources.gazetteer import Place
from streetdiff.sources.service import Service


def _check(reply: Any) -> None:
    if not isinstance(reply, list) or not all(isinstance(hit, dict) for hit in reply):
        raise ServiceError("the reply is not a list of places")


def admin_boundary(place: Place) -> shapely.Geometry:
    """The first boundary of that name which contains the city's centre."""
    url = os.environ.get("STREETDIFF_NOMINATIM_URL", "https://nominatim.openstreetmap.org/search")
    remedy = "Try later, set STREETDIFF_NOMINATIM_URL, or pass --boundary FILE."
    fields = {"q": place.name, "format": "json", "polygon_geojson": "1", "limit": "20"}
    if place.country:
        fields["countrycodes"] = place.country.lower()
    for hit in Service("Nominatim", url, "GET", 60, 1, remedy, _check).ask(fields):
        outline = hit.get("geojson", {})
        is_boundary = hit.get("class", hit.get("category")) in ("boundary", "place")
        if is_boundary and outline.get("type") in ("Polygon", "MultiPolygon"):
            polygon = shapely.make_valid(shape(outline), method="structure")
            if shapely.contains_xy(polygon, place.lon, place.lat):
                log.info(f"Boundary of {place.name}, from Nominatim: {hit.get('display_name')}")
                return polygon
    raise InputError(
        f"Nominatim has no boundary called {place.name!r} that contains the city's centre. "
        "Pass --boundary FILE, or use --area urban."
    )
