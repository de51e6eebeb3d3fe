"""Where a place lies, for the maps that set one beside its match."""

import numpy as np
import pandas as pd

from streetdiff.geometry.earth import metres_per_degree
from streetdiff.report.wording import capitalised
from streetdiff.sources.places.countries import country_name

CITY_ZOOM = 12
MISMATCH = {
    "mismatch": (
        "How unlike two pieces of street layout are. 0 would be the same, and lower is closer. "
        "No test puts one match before the next."
    )
}


def coordinates(lon: float, lat: float) -> str:
    return f"{abs(lat):.3f}° {'S' if lat < 0 else 'N'}, {abs(lon):.3f}° {'W' if lon < 0 else 'E'}"


def in_city(place: str, city: str, country: object = None) -> str:
    """Such as "Ans (Liège), Belgium". `country` is a code, or missing."""
    text = capitalised(place if place.endswith(city) else f"{place} ({city})")
    return f"{text}, {country_name(country)}" if isinstance(country, str) and country else text


def map_link(lon: float, lat: float, zoom: int = 15) -> str:
    """The address of a place on OpenStreetMap's own map."""
    marker = f"mlat={lat:.4f}&mlon={lon:.4f}"
    return f"https://www.openstreetmap.org/?{marker}#map={zoom}/{lat:.4f}/{lon:.4f}"


def with_links(places: pd.DataFrame, zoom: int = 15) -> pd.DataFrame:
    """With a `link` for each `lon` and `lat`, and countries' names in place of their codes."""
    if "country" in places:
        places = places.assign(country=places["country"].map(country_name, na_action="ignore"))
    if "lon" not in places:
        return places
    return places.assign(
        link=[map_link(lon, lat, zoom) for lon, lat in places[["lon", "lat"]].to_numpy()]
    )


def square_round(lon: float, lat: float, side_m: float) -> list[float]:
    """West, south, east and north."""
    centre, reach = np.array([lon, lat]), side_m / 2 / metres_per_degree(lat)
    return [*(centre - reach).tolist(), *(centre + reach).tolist()]
