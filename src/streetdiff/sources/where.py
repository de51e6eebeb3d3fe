"""`--where`: the one filter for every source, in SQLite's SQL.

- Text is compared in any case, so `class = 'local'` takes `Local` too. Add `COLLATE BINARY` for the
  exact spelling.
- An empty cell or an absent tag is NULL, so `maxspeed <> '50'` leaves out ways without a speed. Add
  `OR maxspeed IS NULL` to keep them.
- Numbers compare by value, also where they are stored as text, with `30 mph` as 48.3. Other text,
  such as `signals`, is less than any number. Dates are text such as `'2018-01-31'` or
  `'2018-01-31 08:00:00'`.
- Text goes in single quotes, and a name such as `"maxspeed:forward"` in double quotes.
- A name that the source lacks is refused. In OpenStreetMap's own files and in maps of tags, common
  ones such as `tunnel` or `lanes` may be absent. The samples have only `highway`.
- The condition is applied after a download, and is never sent to a server.
- In a study that also has a GIS file, a condition that names anything but common tags filters that
  file alone, with a warning. A table of cities can give each city its own.
"""

import math
import re
import sqlite3
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import closing
from functools import cache
from itertools import count

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.errors import InputError
from streetdiff.sources.osm.way_tags import WayTags
from streetdiff.sources.tags.cell_text import flat_text
from streetdiff.sources.tags.table import KEYS, Columns, listing, with_plain_names
from streetdiff.sources.tags.values import number_in

# A condition may name these even where no way has them. Any other absent key is a likely typo.
_COMMON_KEYS = frozenset({*KEYS, "maxspeed", "lanes", "surface", "lit", "ref", "toll", "cycleway"})
_TOKEN = re.compile(r"""'[^']*'|--[^\n]*|"((?:[^"]|"")+)"|`([^`]+)`|\[([^]]+)]|(\w+)""")
_DAY = r"^(\d{4}-\d\d-\d\d)"
_SQL_TYPES = {"b": "INTEGER", "i": "INTEGER", "u": "INTEGER", "f": "REAL"}


def ways_matching(tags: WayTags, where: str) -> Array:
    """Whether each of OpenStreetMap's ways meets the condition. Refuses one that none meets."""
    keys = tags.keys()
    is_match = _matches(
        where,
        _COMMON_KEYS.union(keys),
        tags,
        noun="street",
        example="highway IN ('primary', 'secondary')",
        choices=f"The tags: {listing(keys)}.",
    )
    return np.broadcast_to(is_match, len(tags("highway")))


def chosen_rows(table: pd.DataFrame, where: str | None) -> Array:
    """Whether each row meets the condition, on its columns, its named index or its map of tags.

    Without a condition all do. One that no row meets is refused.
    """
    if where is None:
        return np.ones(len(table), bool)
    plain = _plain(table)
    columns = Columns(plain)

    def cells(name: str) -> pd.Series:
        return _comparable(plain[name]) if name in plain else columns(name)

    names = columns.names()
    is_match = _matches(
        where,
        {*plain, *names, *(_COMMON_KEYS if columns.maps else ())},
        cells,
        noun="row",
        example="class IN ('local', 'main')",
        choices=f"The columns: {listing(names)}.",
    )
    return np.broadcast_to(is_match, len(table))


def filter_rows(table: pd.DataFrame, where: str | None) -> pd.DataFrame:
    """The `chosen_rows` of a table."""
    return table if where is None else table[chosen_rows(table, where)]


def is_about(where: str, keys: Collection[str] = _COMMON_KEYS) -> bool:
    """Whether a condition names only these keys: by default, OpenStreetMap's common ones."""
    try:
        _evaluate(where, _named(where, keys, lambda _: pd.Series(dtype=str)))
    except (sqlite3.Error, ValueError):
        return False
    return True


def names_in(where: str) -> set[str]:
    """In lower case, every word of a condition that could name a column."""
    return {word.lower() for word, _ in _words(where)}


def _words(where: str) -> Iterable[tuple[str, bool]]:
    """Each word outside text and remarks, and whether it stands in double quotes."""
    for quoted, *others in _TOKEN.findall(where):
        if word := quoted.replace('""', '"') or "".join(others):
            yield word, bool(quoted)


def _named(
    where: str, known: Collection[str], cells: Callable[[str], pd.Series]
) -> dict[str, pd.Series]:
    """The columns that a condition names, each as the condition first spells it."""
    named: dict[str, tuple[str, str]] = {}
    for word, is_quoted in _words(where):
        if (key := word if word in known else word.lower()) in known:
            named.setdefault(key.lower(), (word, key))
        elif is_quoted:  # SQLite would silently take it as text
            raise ValueError(f"no such column: {word}")
    return {word: cells(key) for word, key in named.values()}


def _plain(table: pd.DataFrame) -> pd.DataFrame:
    columns = pd.DataFrame(table.select_dtypes(exclude="geometry")).reset_index(drop=True)
    levels = {name: table.index.get_level_values(name) for name in table.index.names if name}
    return with_plain_names(pd.concat([columns, pd.DataFrame(levels)], axis=1))


def _matches(
    where: str, known: Collection[str], cells: Callable[[str], pd.Series], **wording: str
) -> Array:
    """As `_evaluate`, with refusals that name the `noun`, an `example` and the `choices`."""
    try:
        is_match = _evaluate(where, _named(where, known, cells))
    except (sqlite3.Error, ValueError) as error:
        raise InputError.of(
            "bad_where",
            "Cannot apply {--where} {where!r} ({cause}).",
            'Write SQL such as "{example}". {choices}',
            where=where,
            cause=error,
            **wording,
        ) from None
    if not is_match.any():
        statement = "No {noun} matches {--where} {where!r}."
        raise InputError.of("where_matches_nothing", statement, "{choices}", where=where, **wording)
    return is_match


def _comparable(column: pd.Series) -> pd.Series:
    """Numbers, as whole ones where all are, or else text: formats differ in the types they keep."""
    column = column.convert_dtypes()
    if column.dtype.kind in _SQL_TYPES:
        return column
    text = column.astype(object).map(flat_text, na_action="ignore").fillna("").astype(str)
    text = text.str.strip().str.replace(rf"{_DAY}T", r"\1 ", regex=True)
    return text.str.replace(rf"{_DAY} 00:00:00(?:\.0+)?$", r"\1", regex=True)


def _evaluate(where: str, columns: Mapping[str, pd.Series]) -> Array:
    """A verdict for each row, or a single one for a condition that names no column."""
    table = pd.DataFrame(dict(columns) or {"no column": [0]})
    kind_of_row = table.groupby(list(table), sort=False, dropna=False).ngroup().to_numpy()
    kinds = table.iloc[np.unique(kind_of_row, return_index=True)[1]]  # equal rows are tested once
    headings = ", ".join(
        '"{}" {}'.format(
            name.replace('"', '""'), _SQL_TYPES.get(kind.kind, "TEXT COLLATE by_value")
        )
        for name, kind in table.dtypes.items()
    )
    cells = kinds.astype(object).where(kinds.notna(), None)
    queries = count()

    def only_reads(action: int, *_: str | None) -> int:
        is_first_query = action == sqlite3.SQLITE_SELECT and next(queries) == 0
        is_allowed = is_first_query or action in (sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION)
        return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY

    with closing(sqlite3.connect(":memory:")) as database:
        key = cache(_sort_key)
        database.create_collation("by_value", lambda a, b: (key(a) > key(b)) - (key(a) < key(b)))
        database.execute(f'CREATE TABLE streets ("#" PRIMARY KEY, {headings}) WITHOUT ROWID')
        database.executemany(
            "INSERT INTO streets VALUES (?{})".format(", NULLIF(?, '')" * len(table.columns)),
            cells.reset_index(drop=True).itertuples(name=None),
        )
        database.set_authorizer(only_reads)
        found = database.execute(f'SELECT "#" FROM streets WHERE ({where}\n)').fetchall()
    return np.isin(kind_of_row, found)


def _sort_key(text: str) -> tuple[float, str]:
    """Numbers in order of value, after all other text."""
    number = number_in(text)
    if math.isnan(number):
        return -math.inf, unicodedata.normalize("NFC", text).casefold()
    return number, ""
