"""A match that has no streets to draw: its tiles' patterns, and their figures in words."""

import numpy as np
import pandas as pd

from streetdiff.cities.city import OUTLINE, ground_of
from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.geometry.earth import unwrap
from streetdiff.report.content import Areas, Map
from streetdiff.report.locating import map_link, square_round
from streetdiff.report.pattern_blocks import pattern_shades
from streetdiff.report.wording import capitalised, listed
from streetdiff.tiles.grid import centres_of, sides_m

_FIGURES = {
    "junction_count": "{} junctions",
    "dead_ends": "{} dead ends",
    "block_size_ha": "blocks of {}",
}


def figures_of(tiles: pd.DataFrame) -> list[str]:
    """Of the median tile, such as "12% dead ends"."""
    medians = tiles[list(_FIGURES)].median().dropna()
    return [_FIGURES[name].format(PROPERTIES[name].show(value)) for name, value in medians.items()]


def in_words(tiles: pd.DataFrame) -> str:
    """The pattern and the main figures of one tile, or of the middling one of several."""
    counts = tiles["pattern"].value_counts()
    if len(tiles) == 1:
        return f"{capitalised(counts.index[0])}, with {listed(figures_of(tiles))}."
    return (
        f"{capitalised(counts.index[0])} on {counts.iloc[0]} of its {len(tiles)} tiles. "
        f"The median tile has {listed(figures_of(tiles))}."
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
