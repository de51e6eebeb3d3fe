"""Read the user's table of indicators, and match its names with a study's labels."""

import os
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from streetdiff.errors import InputError
from streetdiff.progress import log
from streetdiff.sources.city_table import ALIASES, NAME_COLUMNS
from streetdiff.sources.gazetteer import fold
from streetdiff.tables import column_called, looks_numeric, numbers, read_table

_KEYS = (*NAME_COLUMNS, "district", "place", "label")


def read_indicators(source: Any) -> pd.DataFrame:
    """Indexed by name, with numbers as floats and all else as text."""
    if isinstance(source, str | os.PathLike):
        table, where = read_table(Path(source).expanduser(), _KEYS, ALIASES), source
    else:
        table = (
            source
            if column_called(source.columns, _KEYS)
            else source.rename_axis("name").reset_index()
        )
        table, where = table.rename(columns=str), "The indicators"
    key = column_called(table.columns, _KEYS)
    is_number = {name: pd.api.types.is_numeric_dtype(cells) for name, cells in table.items()}
    text = table.astype(object).where(table.notna(), "").map(str)
    for name in table.columns.drop(key):
        if is_number[name] or looks_numeric(text[name]):
            text[name] = (
                table[name].astype(float) if is_number[name] else numbers(text[name], where)
            )
    named = text[text[key] != ""].set_index(key)
    if named.index.has_duplicates:
        twice = named.index[named.index.duplicated()][0]
        raise InputError(f"{where} has two rows for {twice!r}. Keep one for each place.")
    return named


def matched(table: pd.DataFrame, labels: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows under the study's labels, and the names on either side that found no partner."""
    partner = _partners(list(table.index), labels)
    if not partner:
        some = "; ".join(labels[:10])
        raise InputError(f"No name in the indicators matches a label. Use the study's: {some}.")
    lonely = {
        "the study": [label for label in labels if label not in partner],
        "the indicators": list(table.index.drop(list(partner.values()))),
    }
    for side, names in lonely.items():
        if names:
            log.warning(f"Only in {side}, so left out of the tests: {'; '.join(names)}.")
    unmatched = [(name, side) for side, names in lonely.items() for name in names]
    rows = table.loc[list(partner.values())].set_axis(list(partner)).reindex(labels)
    return rows, pd.DataFrame(unmatched, columns=["name", "only_in"], dtype=str)


def _partners(names: list[str], labels: list[str]) -> dict[str, str]:
    """Exact matches first. Then looser ones, where they are the only choice on both sides."""
    partner = {label: label for label in labels if label in names}
    spelled: dict[str, list[str]] = {}
    for name in set(names) - partner.keys():
        for form in _forms(name):
            spelled.setdefault(form, []).append(name)
    # "Portland" may be "Portland, US", but "Portland, ME" is not.
    choices = {
        label: spelled.get(fold(label))
        or [n for n in spelled.get(_town(label), []) if "," not in n]
        for label in labels
        if label not in partner
    }
    wanted = Counter(name for own in choices.values() for name in own)
    return partner | {
        label: own[0] for label, own in choices.items() if [wanted[n] for n in own] == [1]
    }


def _town(name: str) -> str:
    return fold(name.split(",")[0])


def _forms(name: str) -> set[str]:
    return {fold(name), _town(name)}
