"""An entry's row: what it is called, where it lies, and whether it is only a part of its city."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from streetdiff.arrays import Array
from streetdiff.cache import unpack_json
from streetdiff.errors import InputError
from streetdiff.geometry.earth import great_circle_m
from streetdiff.sources.places import gazetteer, towns
from streetdiff.sources.places.countries import continent_of
from streetdiff.sources.places.gazetteer import Place, fold
from streetdiff.sources.request import checked_label
from streetdiff.sources.tables import is_blank
from streetdiff.sources.tables.place_columns import state_and_country
from streetdiff.tiles.grid import centres_of

_OWN_TOWN_M = 50_000
_AT_THE_CENTRE_M = 1_500
_OFF_THE_TOWN_M = 4_000
_MOST_OPEN_RIM = 0.4
_MOST_PEOPLE_PER_KM2 = 15_000  # with more, most of them live on other ground
_WHOLE, _PART = ("no", "false", "whole"), ("yes", "true")


def stated_country(cells: Mapping[str, str]) -> str:
    """The ISO code of the country in a table's row, or "" if it has none."""
    text = state_and_country(cells)[1]
    if text and not (code := gazetteer.country_code(text)):
        raise InputError(f"Unknown country {text!r}. Give its two-letter code, such as PT.")
    return (text and code) or ""


def entry_row(
    name: str, cells: Mapping[str, str], source: str, arrays: Mapping[str, Array]
) -> dict[str, Any]:
    """The row without its key, from the city's row in a table and from `entry_arrays`."""
    facts, outlines = unpack_json(arrays["facts"]), arrays["outlines"]
    given = {fold(column): cell for column, cell in cells.items() if not is_blank(cell)}
    point = np.array([facts["lon"], facts["lat"]])
    town = _town_called(name, point)
    country = stated_country(cells) or (town or gazetteer.nearest_city(point)[0]).country
    part = _part(given.get("part", ""), town, centres_of(outlines), facts)
    size = f"{facts['area_km2']:,.0f} km²"
    whole = f"{facts['square']} ({size})" if facts["square"] else f"the built-up area of {size}"
    return {
        "name": name,
        "title": checked_label(f"{name}, {size} of {part}") if part else name,
        "country": country,
        "continent": continent_of(country),
        "lat": facts["lat"],
        "lon": facts["lon"],
        "date": facts["date"] or given.get("mapped"),
        "kind": given.get("mapped by", facts["kind"]),
        "source": source,
        "origin": given.get("origin", ""),
        "area": f"{size} of {part}" if part else whole,
        "is_part": bool(part),
        "tiles": len(outlines),
        **dict(zip(("west", "south"), outlines[:, :2].min(axis=0).tolist(), strict=True)),
        **dict(zip(("east", "north"), outlines[:, 2:].max(axis=0).tolist(), strict=True)),
        "indicators": facts["indicators"],
        "bearings": facts["bearings"],
    }


def _town_called(name: str, point: Array) -> Place | None:
    namesakes = towns.named(bare_name(name), towns.CITY)
    near = [town for town in namesakes if great_circle_m(town.point, point) <= _OWN_TOWN_M]
    return max(near, key=lambda town: town.population, default=None)


def bare_name(name: str) -> str:
    """A folded name without what tells it from its namesakes, such as "(Maine)" or ", CL"."""
    return fold(name.partition(",")[0].partition(" (")[0])


def _part(stated: str, town: Place | None, centres: Array, facts: Mapping[str, Any]) -> str:
    """Which part of its city the entry is, in words. Empty for the whole."""
    if stated.lower() in _WHOLE:
        return ""
    if stated and stated.lower() not in _PART:
        return stated
    is_part = bool(stated) or facts["open_rim"] > _MOST_OPEN_RIM
    if town is None:
        return "its area" if is_part else ""
    gap_m = great_circle_m(centres, town.point).min()
    is_crowded = town.population > _MOST_PEOPLE_PER_KM2 * facts["area_km2"]
    if not (is_part or is_crowded or gap_m > _OFF_THE_TOWN_M):
        return ""
    return "the centre" if gap_m <= _AT_THE_CENTRE_M else "outer districts"
