"""Tiles as places that a reader can find: by name, in a table, and on a map."""

import pandas as pd

from streetdiff.cities.city import OUTLINE
from streetdiff.report.content import Column, Place
from streetdiff.sources.places.nearest import place_names
from streetdiff.tiles.grid import centres_of

MOST_PLACES = 5
POSITION = [Column("lat", "Latitude", "{:.3f}"), Column("lon", "Longitude", "{:.3f}")]


def numbered(tiles: pd.DataFrame) -> pd.DataFrame:
    """Tiles in their order, with `rank`, `place`, `lat` and `lon`."""
    centres = centres_of(tiles[OUTLINE].to_numpy(float))
    return tiles.assign(
        rank=range(1, len(tiles) + 1),
        place=list(place_names(centres)) if len(tiles) else [],
        lat=centres[:, 1],
        lon=centres[:, 0],
    )


def with_outlines(places: pd.DataFrame, tiles: pd.DataFrame) -> pd.DataFrame:
    return places.merge(tiles[["tile", *OUTLINE]], on="tile")


def on_map(places: pd.DataFrame, texts: list[str]) -> list[Place]:
    """A map's list, from a table with `place` and outlines."""
    outlines = places[OUTLINE].to_numpy(float).tolist()
    return [Place(*entry) for entry in zip(places["place"], outlines, texts, strict=True)]


def located(place: str, city: str = "") -> str:
    """To follow "lies": "at Balmoral", "3 km north of Ans" or, by `city`, "at the centre"."""
    way, _, town = place.partition(" of ") if " km " in place else ("", "", place)
    town = "the centre" if town == city else town
    return f"{way} of {town}" if way else f"at {town}"
