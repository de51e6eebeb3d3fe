"""Reach and detour, as any page shows them."""

import pandas as pd

from streetdiff.descriptions.properties import ACCESS, Property
from streetdiff.report.colours import COOL, Scale
from streetdiff.report.maps import ByValue
from streetdiff.report.tables import Column
from streetdiff.report.wording import capitalised

ACCESS_METHOD = (
    "Reach and detour are means over junctions, on the cleaned streets without motorways. A "
    "junction's reach is the length of street within a walk of 800 m. Its detour is the median of "
    "the shortest route over the straight line, to the junctions 200 to 400 m away, and at most 5. "
    "Junctions within 800 m of the data's edge have neither."
)
_SCALES = {
    "reach_km": Scale([0, 5, 10, 15, 20, 25], ("Little street", "Much"), "{:.0f} km", COOL, True),
    "detour": Scale([1, 1.3, 1.4, 1.6, 2, 5], ("Direct", "Roundabout"), "{:.2f}", is_open=True),
}


def access_shades(tiles: pd.DataFrame) -> list[ByValue]:
    """Two ways to colour tiles."""
    missing = "Near the data's edge, or without streets"
    return [
        ByValue(capitalised(ACCESS[name].title), tiles[name], scale, missing)
        for name, scale in _SCALES.items()
    ]


def has_reach(table: pd.DataFrame) -> bool:
    """Whether any row has a reach."""
    return bool(table["reach_km"].notna().any())


def measure_columns(measures: dict[str, Property]) -> list[Column]:
    """A table's column for each."""
    return [Column(name, capitalised(shown.title), shown.show) for name, shown in measures.items()]
