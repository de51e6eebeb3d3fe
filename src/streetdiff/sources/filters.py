"""Which ways make each kind of network. The rules are those of OSMnx 2.1."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from streetdiff.arrays import Array

_UNBUILT = "abandoned|construction|no|planned|platform|proposed|raceway|razed|rest_area|services"
_PUBLIC = {"area": "yes", "access": "private"}

# A way with a `highway` tag is left out when any of these unanchored patterns matches its tag.
EXCLUSIONS = {
    "drive": {
        **_PUBLIC,
        "highway": f"{_UNBUILT}|bridleway|bus_guideway|corridor|cycleway|elevator|escalator"
        "|footway|path|pedestrian|service|steps|track",
        "motor_vehicle": "no",
        "motorcar": "no",
        "service": "alley|driveway|emergency_access|parking|private",
    },
    "walk": {
        **_PUBLIC,
        "highway": f"{_UNBUILT}|bus_guideway|cycleway|motor",
        "foot": "no",
        "service": "private",
        **{f"sidewalk{side}": "separate" for side in ("", ":both", ":left", ":right")},
    },
    "bike": {
        **_PUBLIC,
        "highway": f"{_UNBUILT}|bus_guideway|corridor|elevator|escalator|footway|motor|steps",
        "bicycle": "no",
        "service": "private",
    },
    "all": {"area": "yes", "highway": _UNBUILT},
}
_TYPICAL_CLASSES = (
    "residential|tertiary|secondary|primary|trunk|motorway|unclassified|living_street"
    "|footway|cycleway|pedestrian|service|path|steps|track"
)
_OTHER_FEATURES = ("waterway", "railway", "barrier", "building", "power", "natural", "other_tags")
_ONE_WAY = dict.fromkeys(("yes", "true", "1", "F"), 1) | dict.fromkeys(("-1", "reverse", "T"), -1)
_COLUMN_ONE_WAY = (
    dict.fromkeys(("yes", "y", "true", "1", "1.0", "ft", "f"), 1)
    | dict.fromkeys(("-1", "-1.0", "reverse", "tf", "t"), -1)
    | dict.fromkeys(("no", "n", "false", "0", "0.0", "b", "reversible", "alternating", ""), 0)
)

Tag = Callable[[str], pd.Series]  # one tag of every way, as text, empty where it is absent


def wanted(tag: Tag, network: str) -> Array:
    keep: Array = (tag("highway") != "").to_numpy(bool)
    for key, pattern in EXCLUSIONS[network].items():
        codes, values = pd.factorize(tag(key))
        keep = keep & ~np.array(values.str.contains(pattern), bool)[codes]
    return keep


def direction(tag: Tag, network: str) -> Array:
    """1 for one-way, -1 for one-way against the line, 0 for both ways."""
    stated = tag("oneway").map(_ONE_WAY).fillna(0).to_numpy(np.int8)
    roundabout = (tag("junction") == "roundabout").to_numpy(bool)
    return np.where(roundabout & (stated == 0), 1, stated) * (network != "walk")


def _text(column: pd.Series) -> pd.Series:
    text = column.astype(object).map(str, na_action="ignore").fillna("").astype(str).str.strip()
    return text.mask(text.isin(["nan", "None"]), "").reset_index(drop=True)


def has_osm_classes(column: pd.Series) -> bool:
    """Whether the column holds OpenStreetMap's classes, not a municipality's own."""
    text = _text(column)
    return bool(text[text != ""].str.contains(rf"\b(?:{_TYPICAL_CLASSES})").mean() > 0.5)


def wanted_rows(table: pd.DataFrame, network: str) -> Array:
    """The filter for a table of tags. A cell that lists several values passes if one does."""
    keep = np.ones(len(table), bool)
    for key, pattern in EXCLUSIONS[network].items():
        if key in table:
            values = _text(table[key]).str.findall(r"\w+").explode().fillna("").astype(str)
            keep &= (~values.str.contains(pattern)).groupby(level=0).any().to_numpy(bool)
    # Beside rivers and rails a line without a class is no street; among streets alone it is.
    if any(key in table for key in _OTHER_FEATURES):
        keep &= (_text(table["highway"]) != "").to_numpy(bool)
    return keep


def column_direction(table: pd.DataFrame, network: str) -> Array | None:
    """Directions from a `oneway` column, or None when there is none that can be understood."""
    if "oneway" not in table:
        return None
    text = _text(table["oneway"]).str.lower()
    if not text.isin(["b", ""]).any():  # without B for both, T and F are true and false
        text = text.replace({"t": "true", "f": "false"})
    stated = text.map(_COLUMN_ONE_WAY)
    if stated.isna().mean() > 0.01:
        return None
    one_way: Array = stated.fillna(0).to_numpy(np.int8)
    if "junction" in table:
        one_way = np.where((_text(table["junction"]) == "roundabout") & (one_way == 0), 1, one_way)
    return np.zeros_like(one_way) if network == "walk" else one_way
