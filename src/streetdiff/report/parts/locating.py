"""Where a place lies, for the maps that set one beside its match."""

import numpy as np

from streetdiff.geometry.earth import metres_per_degree
from streetdiff.report.wording import capitalised

MISMATCH = {
    "mismatch": (
        "How unlike two pieces of street layout are. 0 would be the same, and lower is closer. "
        "No test puts one match before the next."
    )
}


def coordinates(lon: float, lat: float) -> str:
    return f"{abs(lat):.3f}° {'S' if lat < 0 else 'N'}, {abs(lon):.3f}° {'W' if lon < 0 else 'E'}"


def in_city(place: str, city: str) -> str:
    return capitalised(place if place.endswith(city) else f"{place} ({city})")


def square_round(lon: float, lat: float, side_m: float) -> list[float]:
    """West, south, east and north."""
    centre, reach = np.array([lon, lat]), side_m / 2 / metres_per_degree(lat)
    return [*(centre - reach).tolist(), *(centre + reach).tolist()]
