"""Name the classes that were kept as streets without being understood.

No list of class words is complete, so the user is told what each unknown one added.
"""

import re

import numpy as np
import pandas as pd

from streetdiff.arrays import Array, pair_key
from streetdiff.errors import some_of
from streetdiff.geometry.earth import great_circle_m
from streetdiff.geometry.paths import Paths
from streetdiff.notes import Note
from streetdiff.sources.tags import classes, filters
from streetdiff.sources.tags.table import OTHER_SOURCE, Tags

_MOST_NAMED = 12


def unknown_classes_note(
    paths: Paths,
    words: pd.Series,
    is_doubtful: Array,
    column: str,
    where: str | None,
    left_out: pd.Series | None = None,
) -> tuple[Note, ...]:
    """The doubtful words with their km, and the `--where` that would drop them.

    Args:
        paths: The streets that were kept, in degrees.
        words: (paths,) what the source's class column calls each.
        is_doubtful: (paths,) whether that is no known word for a street of the network.
        column: The name of that column.
        where: The user's condition. A word that it names was kept on purpose.
        left_out: The words of the lines that a `--where` would bring back.
    """
    doubtful = [word for word in words[is_doubtful].unique() if not _is_named(word, where or "")]
    if not doubtful:
        return ()
    rows = np.flatnonzero(words.isin(doubtful))
    km = _kilometres(paths.take(rows), words.iloc[rows]).sort_values(ascending=False, kind="stable")
    if km.empty:
        return ()
    named = [f"{word!r} ({_rounded(length_km)} km)" for word, length_km in km.items()]
    is_all = len(rows) == len(words)
    dropped = [*(km.index[-1:] if is_all else km.index), *(() if left_out is None else left_out)]
    condition = _without(column, list(dict.fromkeys(dropped)), words.unique().tolist())
    condition = f"({where}) AND ({condition})" if where else condition
    note = Note(
        "unknown_classes",
        "Column {column!r} has classes that are not known as streets, and their lines were kept: "
        "{classes}.",
        'To drop {which}, use {--where:"{condition}"}.',
        column=column,
        classes=some_of(named, _MOST_NAMED, ", "),
        which="the last" if is_all else "them",
        condition=condition,
    )
    return (note,)


def table_classes_note(
    tags: Tags, paths: Paths, rows: Array, network: str, where: str | None
) -> tuple[Note, ...]:
    """The `unknown_classes_note` for a table of lines.

    `rows` gives the row in `tags` of each of the kept `paths`.
    """
    if tags.class_column is None:
        return ()
    words = tags("source_class")
    if tags.kind == OTHER_SOURCE:
        is_doubtful = classes.is_unknown_word(words)
    else:
        is_doubtful = classes.is_unknown_class(tags("highway"))
    left_out = None
    if tags.is_translated:  # any `where` takes the place of the translation
        is_other_line = ~filters.wanted_lines(tags, network)
        is_doubtful = is_doubtful | is_other_line
        left_out = None if where else words[is_other_line].drop_duplicates()
    kept = words.iloc[rows]
    return unknown_classes_note(paths, kept, is_doubtful[rows], tags.class_column, where, left_out)


def _is_named(word: str, where: str) -> bool:
    as_typed = re.escape(word.replace("'", "''"))
    return re.search(rf"(?<!\w){as_typed}(?!\w)", where, re.IGNORECASE) is not None


def _kilometres(paths: Paths, words: pd.Series) -> pd.Series:
    """By word. A street that a graph lists in both directions counts once."""
    segments, path = paths.segments()
    once = np.unique(pair_key(segments), return_index=True)[1]
    length_m = great_circle_m(*paths.points[segments[once].T])
    return pd.Series(length_m / 1000).groupby(words.to_numpy(object)[path[once]]).sum()


def _rounded(length_km: float) -> str:
    return f"{length_km:,.1f}" if length_km >= 0.05 else "under 0.1"


def _without(column: str, dropped: list[str], present: list[str]) -> str:
    """SQL for the rows that have none of the `dropped` words, in its shorter form."""
    name = column if column.isidentifier() else f"[{column}]"
    others = [word for word in present if word and word not in dropped]
    test, listed = ("IN", others) if 0 < len(others) < len(dropped) else ("NOT IN", dropped)
    condition = f"{name} {test} ({', '.join(map(_literal, listed))})"
    return f"{name} IS NULL OR {condition}" if "" in present else condition


def _literal(word: str) -> str:
    """Text in SQL, with no letter that a shell would act on inside double quotes."""
    quoted = "'{}'".format(word.replace("'", "''"))
    return re.sub(r'["$`\\!]', lambda letter: f"'||char({ord(letter[0])})||'", quoted)
