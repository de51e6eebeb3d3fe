"""Tiles as places that a reader can find: by name, in a table, and on a map."""

import numpy as np
import pandas as pd

from streetdiff.cities.city import ground_of
from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.geometry.earth import metres_per_degree, unwrap
from streetdiff.report.maps import Areas, Map, Mark
from streetdiff.report.pattern_blocks import pattern_shades
from streetdiff.report.tables import Column
from streetdiff.report.wording import capitalised, listed
from streetdiff.sources.places.countries import country_name
from streetdiff.tiles.grid import OUTLINE, centres_of, sides_m

MOST_PLACES = 5
POSITION = [Column("lat", "Latitude", "{:.3f}"), Column("lon", "Longitude", "{:.3f}")]

CITY_ZOOM = 12
MISMATCH = {
    "mismatch": (
        "How unlike two pieces of street layout are. 0 would be the same. Large pieces match more "
        "closely than small ones, so compare only those of one size. Their order is not tested."
    )
}

_FIGURES = {
    "junction_count": "{} junctions",
    "dead_ends": "{} dead ends",
    "block_size_ha": "blocks of {}",
}


def with_outlines(places: pd.DataFrame, tiles: pd.DataFrame) -> pd.DataFrame:
    return places.merge(tiles[["tile", *OUTLINE]], on="tile")


def on_map(places: pd.DataFrame, texts: list[str]) -> list[Mark]:
    """A map's list, from a table with `place` and outlines."""
    outlines = places[OUTLINE].to_numpy(float).tolist()
    return [Mark(*entry) for entry in zip(places["place"], outlines, texts, strict=True)]


def located(place: str, city: str = "") -> str:
    """To follow "lies": "at Balmoral", "3 km north of Ans" or, by `city`, "at the centre"."""
    way, _, town = place.partition(" of ") if " km " in place else ("", "", place)
    town = "the centre" if town == city else town
    return f"{way} of {town}" if way else f"at {town}"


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
    points = places[["lon", "lat"]].to_numpy(float)
    return places.assign(
        country=places["country"].map(country_name, na_action="ignore"),
        link=["" if np.isnan(lon) else map_link(lon, lat, zoom) for lon, lat in points],
    )


def square_round(lon: float, lat: float, side_m: float) -> list[float]:
    """West, south, east and north."""
    centre, reach = np.array([lon, lat]), side_m / 2 / metres_per_degree(lat)
    return [*(centre - reach).tolist(), *(centre + reach).tolist()]


def _main_figures(tiles: pd.DataFrame) -> list[str]:
    """Of the median tile, such as "12% dead ends"."""
    medians = tiles[list(_FIGURES)].median().dropna()
    return [_FIGURES[name].format(PROPERTIES[name].show(value)) for name, value in medians.items()]


def in_words(tiles: pd.DataFrame) -> str:
    """The pattern and the main figures of one tile, or of the middling one of several."""
    counts = tiles["pattern"].value_counts()
    if len(tiles) == 1:
        return f"{capitalised(counts.index[0])}, with {listed(_main_figures(tiles))}."
    return (
        f"{capitalised(counts.index[0])} on {counts.iloc[0]} of its {len(tiles)} tiles. "
        f"The median tile has {listed(_main_figures(tiles))}."
    )


def tiles_map(title: str, tiles: pd.DataFrame, where: str, outline: str = "Its match") -> Map:
    """From the rows of "match_tiles" for one match, with a ring of tiles round it in view."""
    match = tiles[tiles["is_match"]]
    outlines = match[OUTLINE].to_numpy(float)
    box = np.array([[*outlines[:, :2].min(axis=0), *outlines[:, 2:].max(axis=0)]])
    lon, lat = unwrap(centres_of(box), 0)[0]
    side_m = sides_m(box).max() + 2 * sides_m(outlines).max()
    return Map(
        title,
        shades=pattern_shades(tiles),
        tiles=tiles,
        streets=pd.DataFrame({"geometry": []}),
        areas=[Areas(outline, np.array([ground_of(outlines)]))],
        view=square_round(lon, lat, side_m),
        caption=f"{where} {in_words(match)}",
        link=map_link(lon, lat),
    )
