"""The road hierarchy: OpenStreetMap's classes as a few ordered levels."""

import numpy as np

from streetdiff.arrays import Array

HIGHWAY = "highway"
_CLASSES_OF = {
    "motorways and trunk roads": "motorway trunk",
    "primary roads": "primary",
    "secondary roads": "secondary",
    "tertiary roads": "tertiary",
    "local streets": "unclassified residential living_street",
    "service roads and paths": (
        "service track busway bus_guideway pedestrian footway path steps corridor cycleway "
        "bridleway"
    ),
}
LEVELS = (*_CLASSES_OF, "streets of no known class")
TRUNK, PRIMARY, SECONDARY, TERTIARY, LOCAL, SERVICE, UNKNOWN = range(len(LEVELS))
_LEVEL_OF = {
    road: level for level, roads in enumerate(_CLASSES_OF.values()) for road in roads.split()
}


def levels_of(classes: Array) -> Array:
    """The position in `LEVELS` of each value of `highway`. A link has that of its road."""
    roads = (text.strip().lower().removesuffix("_link") for text in classes)
    return np.array([_LEVEL_OF.get(road, UNKNOWN) for road in roads], np.int64)
