"""Choose ways by a condition on their tags, in SQLite's dialect, which a GeoPackage has too."""

import math
import re
import sqlite3
from collections.abc import Collection, Mapping
from contextlib import closing
from functools import cache
from itertools import count

import numpy as np

from streetdiff.arrays import Array
from streetdiff.errors import InputError
from streetdiff.sources.osm.way_tags import WayTags
from streetdiff.sources.tags.table import KEYS
from streetdiff.sources.tags.values import listing, number_in

# A condition may name these even where no way has them. Any other absent key is a likely typo.
_COMMON_KEYS = frozenset({*KEYS, "maxspeed", "lanes", "surface", "lit", "ref", "toll", "cycleway"})
_TOKEN = re.compile(r"""'[^']*'|"((?:[^"]|"")+)"|(\w+)""")


def matching(tags: WayTags, where: str) -> Array:
    """Whether each way meets the condition. An absent tag is NULL, and numbers compare by value."""
    keys = tags.keys()
    try:
        named = _keys_named(where, _COMMON_KEYS.union(keys)) or ["highway"]
        is_match = _evaluate(where, {key: tags(key).tolist() for key in named})
    except (sqlite3.Error, ValueError) as error:
        raise InputError(
            f"Cannot apply --where {where!r} ({error}). Write SQL on OpenStreetMap's tags, such "
            f"as \"highway IN ('primary', 'secondary')\". The tags: {listing(keys)}."
        ) from None
    if not is_match.any():
        raise InputError(f"No street matches --where {where!r}. The tags: {listing(keys)}.")
    return is_match


def is_about(where: str, keys: Collection[str] = _COMMON_KEYS) -> bool:
    """Whether a condition names only these keys: by default, OpenStreetMap's common ones."""
    try:
        _evaluate(where, {key: [] for key in _keys_named(where, keys) or ["highway"]})
    except (sqlite3.Error, ValueError):
        return False
    return True


def _keys_named(where: str, known: Collection[str]) -> list[str]:
    named = {}
    for quoted, bare in _TOKEN.findall(where):
        word = quoted.replace('""', '"') or bare
        if (key := word if word in known else word.lower()) in known:
            named[key.lower()] = key
        elif quoted:  # SQLite would silently take it as text
            raise ValueError(f"no such column: {word}")
    return list(named.values())


def _evaluate(where: str, columns: Mapping[str, list[str]]) -> Array:
    headings = ", ".join('"{}" TEXT COLLATE by_value'.format(k.replace('"', '""')) for k in columns)
    cells = ", ".join(["NULLIF(?, '')"] * len(columns))
    queries = count()

    def only_reads(action: int, *_: str | None) -> int:
        is_first_query = action == sqlite3.SQLITE_SELECT and next(queries) == 0
        is_allowed = is_first_query or action in (sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION)
        return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY

    with closing(sqlite3.connect(":memory:")) as database:
        key = cache(_sort_key)
        database.create_collation("by_value", lambda a, b: (key(a) > key(b)) - (key(a) < key(b)))
        database.execute(f"CREATE TABLE ways ({headings})")
        rows = list(zip(*columns.values(), strict=True))
        database.executemany(f"INSERT INTO ways VALUES ({cells})", rows)
        database.set_authorizer(only_reads)
        found = database.execute(f"SELECT _rowid_ - 1 FROM ways WHERE ({where}\n)").fetchall()
    return np.isin(np.arange(len(rows)), found)


def _sort_key(text: str) -> tuple[float, str]:
    """Numbers in order of value, after all other text."""
    number = number_in(text)
    return (-math.inf, text) if math.isnan(number) else (number, "")
