"""How a study uses an attribute, the values that it takes, and their plain properties."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from streetdiff.arrays import Array, group_sum, ratio
from streetdiff.descriptions.properties import PROPERTIES, Property
from streetdiff.descriptions.shape import Shape
from streetdiff.sources.attributes import Attributes
from streetdiff.tiles.container import Tiles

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

_OF_HIERARCHY = {
    "main_roads": Property("main roads", " of length"),
    "collector_roads": Property("secondary and tertiary roads", " of length"),
    "local_streets": Property("local streets", " of length"),
    "mixed_junctions": Property("junctions of local streets with larger roads", " of junctions"),
}


def levels_of(classes: Array) -> Array:
    """The position in `LEVELS` of each value of `highway`. A link has that of its road."""
    roads = (text.strip().lower().removesuffix("_link") for text in classes)
    return np.array([_LEVEL_OF.get(road, UNKNOWN) for road in roads], np.int64)


class _Number(Property):
    """Of the user's own, whose unit and size are not known."""

    def show(self, value: float, more_decimals: int = 0) -> str:
        is_large = abs(value) >= 100
        return f"{value:,.{more_decimals}f}" if is_large else f"{value:.{3 + more_decimals}g}"


@dataclass(frozen=True)
class AttributeUse:
    """How one attribute describes every city of a study."""

    name: str
    kind: Literal["hierarchy", "number", "category"]
    left_out: Sequence[str] = ()  # of `LEVELS`: the cities' gaps differ there
    categories: Sequence[str] = ()  # the commonest, which get a plain property each

    def to_json(self) -> dict[str, Any]:
        """As run.json has it."""
        return vars(self) | {"left_out": list(self.left_out), "categories": list(self.categories)}

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> Self:
        """The use that `to_json` gave."""
        left_out, categories = tuple(record["left_out"]), tuple(record["categories"])
        return cls(record["name"], record["kind"], left_out, categories)

    @property
    def properties(self) -> dict[str, Property]:
        """Its columns in the table of tiles."""
        if self.kind == "hierarchy":
            return _OF_HIERARCHY
        if self.kind == "number":
            return {f"median_{self.name}": _Number(f"median {self.name}", "", "", 1)}
        return {
            f"share_{self.name}_{text}": Property(f"{self.name} {text}", " of length")
            for text in self.categories
        }

    def values(self, attributes: Attributes) -> Array:
        """Each street's level, number or category, with UNKNOWN, NaN or "" where it has none."""
        if self.kind == "hierarchy":
            return street_levels(attributes)
        left_out = [LEVELS.index(level) for level in self.left_out]
        is_taken = ~np.isin(street_levels(attributes), left_out) if left_out else True
        column = attributes.columns[self.name]
        if self.kind == "number":
            return np.where(is_taken, column, np.nan)
        texts = np.array([_plain(text) for text in attributes.texts[self.name]], object)
        return np.where(is_taken, texts[column], "")

    def is_known(self, values: Array) -> Array:
        """Which of its `values` are not missing."""
        if self.kind == "number":
            return np.asarray(np.isfinite(values))
        return np.asarray(values != (UNKNOWN if self.kind == "hierarchy" else ""))


def properties_with(uses: Iterable[AttributeUse]) -> dict[str, Property]:
    """`PROPERTIES`, and then those of these attributes."""
    return PROPERTIES | {name: of for use in uses for name, of in use.properties.items()}


def street_levels(attributes: Attributes) -> Array:
    """Each street's level in the hierarchy. The attributes must have `highway`."""
    levels: Array = levels_of(attributes.texts[HIGHWAY])
    return levels[attributes.columns[HIGHWAY]]


def _plain(text: str) -> str:
    """Case, and the marks between words, make no other category."""
    text = unicodedata.normalize("NFKC", text).casefold().strip()
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", " ", text)


def value_properties(tiles: Tiles, use: AttributeUse, values: Array) -> dict[str, Array]:
    """`use.properties` for each tile, from its streets' values. NaN where none has a value."""
    shape, is_known = Shape.of_tiles(tiles), use.is_known(values)
    tile, length_m = tiles.junction_tile[shape.ends[:, 0]], shape.length_m * is_known

    def share(is_counted: Array) -> Array:
        counted_m = group_sum(tile, length_m * is_counted, len(tiles))
        return ratio(counted_m, group_sum(tile, length_m, len(tiles)))

    if use.kind == "number":
        medians = pd.Series(values).groupby(tile).median()
        columns = [medians.reindex(range(len(tiles))).to_numpy()]
    elif use.kind == "category":
        columns = [share(values == text) for text in use.categories]
    else:
        is_main, is_larger = values <= PRIMARY, values < LOCAL
        larger, local, known = (
            group_sum(shape.arm_junction, chosen[shape.arm_street], len(shape.degree)) > 0
            for chosen in (is_larger, values == LOCAL, is_known)
        )
        mixed, junctions = (
            group_sum(tiles.junction_tile, chosen, len(tiles)) for chosen in (larger & local, known)
        )
        lengths = map(share, (is_main, is_larger & ~is_main, values == LOCAL))
        columns = [*lengths, ratio(mixed, junctions)]
    return dict(zip(use.properties, columns, strict=True))
