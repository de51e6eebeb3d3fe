"""Which ways make each kind of network. The rules are those of OSMnx 2.1."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.notes import Note
from streetdiff.sources.tags.cell_text import LIST_SEPARATOR, by_word
from streetdiff.sources.tags.table import Tags, tags_of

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
_ONE_WAY = dict.fromkeys(("yes", "true", "1", "F"), 1) | dict.fromkeys(("-1", "reverse", "T"), -1)

Tag = Callable[[str], pd.Series]  # one tag of every way, as text, empty where it is absent


def wanted(tag: Tag, network: str, separator: str | None = None) -> Array:
    """The ways of the network. A tag that lists values by `separator` passes if one does."""
    keep: Array = (tag("highway") != "").to_numpy(bool)
    for key, pattern in EXCLUSIONS[network].items():
        codes, values = pd.factorize(tag(key))
        listed = (value.split(separator) if separator else [value] for value in values)
        excluded = [all(re.search(pattern, part) for part in parts) for parts in listed]
        keep = keep & ~np.array(excluded, bool)[codes]
    return keep


def direction(tag: Tag, network: str) -> Array:
    """1 for one-way, -1 for one-way against the line, 0 for both ways."""
    stated = by_word(tag("oneway"), lambda words: words.map(_ONE_WAY)).fillna(0).to_numpy(np.int8)
    roundabout = (tag("junction") == "roundabout").to_numpy(bool)
    return np.where(roundabout & (stated == 0), 1, stated) * (network != "walk")


def wanted_lines(tags: Tags, network: str, where: str | None = None) -> Array:
    """The lines of the network. The user's `where` replaces classes that were only translated."""
    if where and tags.is_translated:
        return np.ones(len(tags.table), bool)
    return wanted(tags, network, LIST_SEPARATOR)


def wanted_rows(table: pd.DataFrame, network: str) -> Array:
    """The rows of a table of lines, in any layout, that belong to the network."""
    return wanted_lines(tags_of(table, network), network)


def left_out_note(
    tags: Tags, left_out: Array, network: str, noun: str, remedy: str = ""
) -> tuple[Note, ...]:
    """Say how many lines the filter dropped and, if it translated a column, by which words."""
    if not len(left_out):
        return ()
    statement = "{count:,} {noun} are not {network} streets and were left out"
    values = {"count": len(left_out), "noun": noun, "network": network}
    if tags.is_translated:
        statement += ", as column {column!r} calls them {classes}"
        values |= {"column": tags.class_column, "classes": tags.translated_words(left_out)}
    return (Note("lines_left_out", statement + ".", remedy, **values),)
