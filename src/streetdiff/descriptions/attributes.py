"""How a study uses an attribute, the values that it takes, and their plain properties.

The columns come ready scaled. Shares are of the streets that have a value, and are not smoothed,
since smoothing would show how many do. A window without any value has zeros.

- `highway` adds the share of length at or above each level, as the arcsine of its root. For
  primary, secondary and tertiary roads, each with those above, it adds the roots of the shares of
  junctions at which such a road stops, carries on, or forks. Those weigh 0.7.
- Numbers add the roots of the shares of length at 0, and by sign and power of two, with 0.02 added
  to quieten rare values. Their typical magnitude weighs 0.7. It is in steps of a factor of 4: the
  circular mean of the logarithms, on a ring of 24 powers of two.
- Other text adds the root of each category's share of length, along a direction in 64 dimensions
  that is hashed from its text.

Two windows of the world are about 1 apart by shape. The weights were chosen on four cities that are
not samples. No scale is learned from a study's cities, so none can leak a label, and an outlier
moves only its own windows, by a bounded amount.

| Level | Classes, each with its links |
|---|---|
| 1 to 4 | `motorway` and `trunk`; `primary`; `secondary`; `tertiary` |
| 5 | `unclassified`, `residential`, `living_street` |
| 6 | `service`, tracks, busways and paths |

Any other class, and `road`, counts as missing. Countries class their roads differently, so part of
a difference in `highway` may be convention.

A column is numbers if nine in ten of its filled cells are.

- Numbers are compared by ratio, so give every city the same unit. That cannot be checked.
- Where zero means nothing, as for a year or a height above the sea, count from a nearer zero. A
  note says so when most values lie within a quarter of each other.
- A sign is kept as given. If it depends on the direction in which a line was drawn, give the
  magnitude.
- Write codes as text, such as `zone 3`.

`Result.explain`, the report and the table of tiles gain these columns:

- `highway`: the shares of length `main_roads` (levels 1 and 2), `collector_roads` (3 and 4) and
  `local_streets` (5). `mixed_junctions` is the share of junctions where a local street meets a
  larger road.
- Numbers: `median_NAME`, over the tile's streets.
- Other text: `share_NAME_CATEGORY` of length, for the study's four commonest categories.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse

from streetdiff.arrays import Array, group_sum, ratio
from streetdiff.descriptions.cover import Cover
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

# Two windows of the world are about 1 apart by their shape alone.
_LEVEL_WEIGHT = 1.0
_MEETING_WEIGHT = 0.7
_SHARE_WEIGHT = 1.0
_MAGNITUDE_WEIGHT = 0.7
_RARE_SHARE = 0.02  # a plain root would make much of a single outlier
_OCTAVES = 24  # bins run round a ring, so values 17 million times apart share one
_CATEGORY_COLUMNS = 64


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


def attribute_columns(cover: Cover, attributes: Attributes, uses: Sequence[AttributeUse]) -> Array:
    """Those of each use in turn, (windows, columns). `attributes` are of the cover's streets."""
    parts = []
    for use in uses:
        values = use.values(attributes)
        if use.kind == "hierarchy":
            parts.append(hierarchy_columns(cover, values))
        elif use.kind == "number":
            parts.append(number_columns(cover, values))
        else:
            code, categories = pd.factorize(values)
            parts.append(category_columns(cover, np.where(values == "", -1, code), categories))
    return np.hstack(parts).astype(np.float32)


def hierarchy_columns(cover: Cover, level: Array) -> Array:
    """How much length lies at or above each level, and how those roads meet at junctions."""
    shape, is_known = cover.shape, level != UNKNOWN
    at_or_above = level[:, None] <= np.arange(LOCAL + 1)
    lengths = _shares(cover.streets, at_or_above, shape.length_m * is_known)

    def arms(is_counted: Array) -> Array:
        return group_sum(shape.arm_junction, is_counted[shape.arm_street], len(shape.degree))

    # With one such arm a road stops at a junction, with two it carries on, and with more it forks.
    kinds = [
        np.minimum(arms(level <= least), 3)[:, None] == (1, 2, 3)
        for least in (PRIMARY, SECONDARY, TERTIARY)
    ]
    meetings = _shares(cover.junctions, np.hstack(kinds), arms(~is_known) == 0)
    angles = np.arcsin(np.sqrt(lengths.clip(0, 1)))  # as steady near 1 as near 0
    return np.hstack([_LEVEL_WEIGHT * angles, _MEETING_WEIGHT * np.sqrt(meetings)])


def number_columns(cover: Cover, numbers: Array) -> Array:
    """The shares of length by sign and by power of two, and the typical magnitude."""
    length_m = cover.shape.length_m * np.isfinite(numbers)
    sign = np.sign(np.nan_to_num(numbers, posinf=0, neginf=0))
    octave = np.log2(np.abs(np.where(sign, numbers, 1)))
    bins = _on_ring(octave, _OCTAVES)
    signed = np.column_stack([bins * (sign > 0)[:, None], bins * (sign < 0)[:, None], sign == 0])
    shares = _shares(cover.streets, signed, length_m)
    # Round the ring, where a wild value pulls no harder than one that is 64 times the rest.
    turn = np.exp(2j * np.pi * octave / _OCTAVES) * length_m * (sign != 0)
    mean_octave = np.angle(cover.streets @ turn) * _OCTAVES / (2 * np.pi)
    share_not_zero = shares[:, :-1].sum(axis=1, keepdims=True)
    magnitude = _on_ring(mean_octave / 2, _OCTAVES // 2) * share_not_zero
    roots = np.sqrt(shares + _RARE_SHARE) - np.sqrt(_RARE_SHARE)
    return np.hstack([_SHARE_WEIGHT * roots, _MAGNITUDE_WEIGHT * magnitude])


def category_columns(cover: Cover, code: Array, categories: Array) -> Array:
    """The roots of the categories' shares of length, each along a direction of its own.

    `code` is each street's position in `categories`, or -1. A direction comes from the category's
    text, so a city's columns do not depend on which categories other cities have.
    """
    street = np.flatnonzero(code >= 0)
    by_street = sparse.csr_array(
        (cover.shape.length_m[street], (street, code[street])), (len(code), len(categories))
    )
    length_m = cover.streets @ by_street
    digests = b"".join(
        hashlib.shake_128(text.encode()).digest(_CATEGORY_COLUMNS // 8) for text in categories
    )
    bits = np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(-1, _CATEGORY_COLUMNS)
    directions = (2.0 * bits - 1) / np.sqrt(_CATEGORY_COLUMNS)
    roots = ratio(length_m.sqrt() @ directions, np.sqrt(length_m.sum(axis=1))[:, None])
    columns: Array = _SHARE_WEIGHT * np.nan_to_num(roots)
    return columns


def _shares(members: sparse.csr_array, values: Array, weights: Array) -> Array:
    """The weighted mean of (members, columns) in each window, and 0 where nothing weighs."""
    weights = weights.astype(float)[:, None]
    return np.nan_to_num(ratio(members @ (values * weights), members @ weights))


def _on_ring(position: Array, size: int) -> Array:
    """(positions, size). Each is shared between the two nearest whole numbers, modulo `size`."""
    lower, rows = np.floor(position).astype(np.int64), np.arange(len(position))
    bins = np.zeros((len(position), size))
    bins[rows, lower % size] = 1 - (position - lower)
    bins[rows, (lower + 1) % size] = position - lower
    return bins
