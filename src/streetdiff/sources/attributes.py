"""The table of values that follows each street: its class, its name, and the user's columns.

Each street keeps its class, as `highway` in OpenStreetMap's words, and its `name`, where the source
has them. The samples have classes and no names. Neither changes a tile, and only `--attribute` lets
a value change a rate.

- `city.network.attributes["highway"]`: an array with a value per street, and `""` where it is
  unknown.
- `city.network.to_geopandas()`, `to_networkx()`: a column, or an attribute of each edge.
- `result.streets()`, `streets.parquet`: the columns `highway` and `name` of the tiles' streets,
  null where unknown.

Where streets are joined, the new one takes the value of the greatest length, which may be none. A
tie goes to the higher class, or by the alphabet, as does an edge of OSMnx that lists several
values. A street that cleaning drops passes nothing on, and a centreline takes after the nearest
streets.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from streetdiff.arrays import Array, group_argmin, group_sum, ratio, starts_of_runs

MAIN_ROADS = ("motorway", "trunk", "primary", "secondary", "tertiary")
HIERARCHY = (
    *(f"{road}{link}" for road in MAIN_ROADS for link in ("", "_link")),
    *("unclassified", "residential", "living_street", "road", "service"),
)
_RANK = {road: rank for rank, road in enumerate(HIERARCHY)}


def precedence(text: str) -> tuple[bool, int, str]:
    """A sort key that settles ties: higher road classes first, then the alphabet, and "" last."""
    return not text, _RANK.get(text, len(_RANK)), text


@dataclass(frozen=True, eq=False)
class Attributes(Mapping[str, Array]):
    """A mapping from a name to an array with a value per street.

    Numbers are floats, with NaN where missing. Text is an array of `str` objects, with "" where
    missing. Text is stored as codes, so `attributes["highway"]` builds its array on each call.

    Attributes:
        columns: For each name, the numbers, or the position of each street's text in `texts`.
        texts: For each name that holds text, its different values in order of `precedence`.
        placeholders: For each name, what its source wrote for a missing value, such as "-9999".
            Only a table that has just been read has them.

    Examples:
        >>> attributes = Attributes.of({"highway": np.array(["primary", ""])})
        >>> attributes["highway"] == "primary"
        array([ True, False])
    """

    columns: Mapping[str, Array] = field(default_factory=dict)
    texts: Mapping[str, Array] = field(default_factory=dict)
    placeholders: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, values: Mapping[str, Array]) -> Self:
        """The table of these arrays. Those of floats are numbers, and the rest are text."""
        columns, texts = dict(values), {}
        for name, column in values.items():
            if column.dtype.kind != "f":
                codes, distinct = pd.factorize(column)
                texts[name] = np.array(sorted({"", *distinct.tolist()}, key=precedence), object)
                columns[name] = pd.Index(texts[name]).get_indexer(distinct).astype(np.int32)[codes]
        return cls(columns, texts)

    @classmethod
    def join(cls, parts: Sequence["Attributes"]) -> Self:
        """The streets of all the parts, which must have been taken from one table."""
        columns = {name: np.concatenate([p.columns[name] for p in parts]) for name in parts[0]}
        return cls(columns, parts[0].texts)

    def __getitem__(self, name: str) -> Array:
        return self.texts[name][self.columns[name]] if name in self.texts else self.columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)

    def take(self, rows: Array) -> "Attributes":
        """The values of these streets, given by number or by a mask."""
        return replace(self, columns={name: column[rows] for name, column in self.columns.items()})

    def blend(self, source: Array, target: Array, length_m: Array, size: int) -> "Attributes":
        """The values of `size` new streets that are made of pieces of these.

        Text takes the value of the greatest length, be it "". Numbers take the mean of those that
        are known, weighted by length.

        Args:
            source: (pieces,) the street that each piece comes from.
            target: (pieces,) the new street that it is part of, or -1 for none.
            length_m: (pieces,) its length.
            size: How many new streets there are.
        """
        run = starts_of_runs(source) | starts_of_runs(target)
        run_m = np.bincount(np.cumsum(run) - 1, np.maximum(length_m, 1e-3))
        is_used = target[run] >= 0
        source, target, run_m = source[run][is_used], target[run][is_used], run_m[is_used]
        columns = {
            name: _longest(column[source], target, run_m, size, len(self.texts[name]) - 1)
            if name in self.texts
            else _mean(column[source], target, run_m, size)
            for name, column in self.columns.items()
        }
        return Attributes(columns, self.texts)

    def to_arrays(self) -> dict[str, Array]:
        """Flat arrays under plain names, whatever the attributes are called."""
        arrays = {"attributes": np.array(list(self), object)} if self else {}
        for number, (name, column) in enumerate(self.columns.items()):
            if name in self.texts:
                used = np.union1d(column, [len(self.texts[name]) - 1])
                arrays[f"attribute_{number}_texts"] = self.texts[name][used]
                column = np.searchsorted(used, column).astype(np.int32)
            arrays[f"attribute_{number}"] = column
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        """The table that `to_arrays` took apart."""
        keys = {name: f"attribute_{n}" for n, name in enumerate(arrays.get("attributes", ()))}
        return cls(
            {name: arrays[key] for name, key in keys.items()},
            {name: arrays[f"{k}_texts"] for name, k in keys.items() if f"{k}_texts" in arrays},
        )


def _longest(codes: Array, target: Array, length_m: Array, size: int, missing: int) -> Array:
    chosen = np.full(size, missing, np.int32)
    chosen[target] = codes
    is_mixed = np.zeros(size, bool)
    is_mixed[target[chosen[target] != codes]] = True
    rows = is_mixed[target]  # few streets are mixed, so sorting only those is quick
    keys, key = np.unique(target[rows].astype(np.int64) << 32 | codes[rows], return_inverse=True)
    total_m = group_sum(key, length_m[rows], len(keys)).round(4)
    winners = keys[group_argmin(keys >> 32, -total_m)]
    chosen[winners >> 32] = winners & 0xFFFFFFFF
    return chosen


def _mean(values: Array, target: Array, length_m: Array, size: int) -> Array:
    is_known = ~np.isnan(values)
    values, target, length_m = values[is_known], target[is_known], length_m[is_known]
    least = np.full(size, np.inf)  # the mean is taken from it, so that equal values stay exact
    np.minimum.at(least, target, values)
    excess = group_sum(target, (values - least[target]) * length_m, size)
    mean: Array = least + ratio(excess, group_sum(target, length_m, size))
    return mean
