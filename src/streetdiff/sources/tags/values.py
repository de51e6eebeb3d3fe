"""From a source's cells of text to the attributes of its streets."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.errors import InputError
from streetdiff.notes import Note
from streetdiff.sources.attributes import Attributes, precedence
from streetdiff.sources.raw import OPENSTREETMAP
from streetdiff.sources.tags.cell_text import LIST_SEPARATOR
from streetdiff.sources.tags.table import Columns, Tags, listing, with_plain_names

STANDARD = ("highway", "name")  # always text, and kept without being asked for
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)( ?mph)?")
_KM_PER_MILE = 1.609344
_LEAST_NUMBER_SHARE = 0.9
_WORD_FOR_MISSING = re.compile(
    r"#?n[/.]?a\.?|n/?d|null|nan|unk(nown)?|undefined|unspecified|missing|no data|nodata|tbd|\W+"
    r"|not (known|available|applicable|recorded|specified)|inconnue?|non renseignée?|unbekannt"
    r"|desconocid[oa]|desconhecid[oa]|sin dato|onbekend|<null>",
    re.IGNORECASE,
)
_ALL_NINES = [float("9" * digits) for digits in range(2, 10)]
_NEVER_ZERO = re.compile(r"(max_?)?speed\w*|lanes|width", re.IGNORECASE)
_BEYOND_ANY_MEASURE = 1e30  # a raster's "no data" is the end of its type's range


def number_in(text: str) -> float:
    """The number that a cell is, or NaN. A speed in mph is given in km/h."""
    match = _NUMBER.fullmatch(text)
    number = float(match[1]) * (_KM_PER_MILE if match[2] else 1) if match else math.nan
    return number if math.isfinite(number) else math.nan


def absent_attribute(name: str, columns: Iterable[str], noun: str = "column") -> InputError:
    """The refusal of a source that lacks an attribute that was asked for."""
    return InputError(
        f"Its streets have no {noun} {name!r} to take as an attribute. "
        f"Choose among its {noun}s: {listing(columns)}."
    )


def table_attributes(
    table: pd.DataFrame, tags: Tags, rows: Array, names: Sequence[str], *, has_lists: bool = False
) -> tuple[Attributes, tuple[Note, ...]]:
    """The class, the name and the columns `names` of these rows, and notes on reading them.

    Raises:
        InputError: One of `names` is neither a column nor a key in a map of tags.
    """
    cells = {key: tags(key) for key in STANDARD}
    if tags.kind != OPENSTREETMAP:  # there, "road" only stands in for an unknown class
        cells["highway"] = cells["highway"].replace("road", "")
    asked = [name for name in names if name not in cells or (cells[name] == "").all()]
    if asked:
        columns = Columns(with_plain_names(table))
        for name in asked:
            cells[name] = columns(name)
            if not columns.has(name) and (cells[name] == "").all():
                raise absent_attribute(name, columns.names())
    chosen = {name: column.iloc[rows] for name, column in cells.items()}
    return attributes_of(chosen, names, has_lists=has_lists)


def attributes_of(
    cells: Mapping[str, pd.Series], asked: Collection[str], *, has_lists: bool = False
) -> tuple[Attributes, tuple[Note, ...]]:
    """The attributes in these columns of text, and notes on cells that could not be read.

    - A class or name that no street has is left out, unless it was `asked` for.
    - Any other column holds numbers if nine in ten of its filled cells do. Its placeholders, such
      as -9999 and "unknown", count as missing.
    - With `has_lists`, a cell `a|b` is an edge merged from ways of unknown lengths. It gets the
      mean of their numbers, or the first of their texts by `precedence`.
    """
    values: dict[str, Array] = {}
    placeholders, notes = {}, []
    for name, column in cells.items():
        codes, distinct = pd.factorize(column)
        is_listed = has_lists or name == "highway"
        parts = [text.split(LIST_SEPARATOR) if is_listed else [text] for text in distinct.tolist()]
        if name not in STANDARD:
            if found := _placeholders(name, {part for cell in parts for part in cell}):
                parts = [[part for part in cell if part not in found] or [""] for cell in parts]
                placeholders[name] = found
                notes.append(
                    Note(
                        "placeholders",
                        "In {column!r}, {placeholders} counts as missing.",
                        column=name,
                        placeholders=", ".join(map(repr, found)),
                    )
                )
            numbers = np.array([_mean(cell) for cell in parts], float)[codes]
            is_filled = np.array([any(cell) for cell in parts], bool)[codes]
            is_unread = is_filled & np.isnan(numbers)
            if (~np.isnan(numbers)).sum() >= _LEAST_NUMBER_SHARE * is_filled.sum():
                values[name] = numbers
                if is_unread.any():
                    notes.append(
                        Note(
                            "not_numbers",
                            "{count:,} values of {column!r}, such as {example!r}, are not "
                            "numbers and count as missing.",
                            count=is_unread.sum(),
                            column=name,
                            example=column[is_unread].iloc[0],
                        )
                    )
                continue
        chosen = [cell[0] if len(cell) == 1 else min(cell, key=precedence) for cell in parts]
        if any(chosen) or name in asked:
            values[name] = np.array(chosen, object)[codes]
    return replace(Attributes.of(values), placeholders=placeholders), tuple(notes)


def _placeholders(name: str, texts: Collection[str]) -> list[str]:
    """Those of a column's different cells that stand for a missing value.

    A number such as 999 does if it lies far from the others, or is the only kind below zero.
    """
    found = [text for text in texts if _WORD_FOR_MISSING.fullmatch(text)]
    numbers = pd.Series({text: number_in(text) for text in texts}, dtype=float).dropna()
    is_nines = numbers.abs().isin(_ALL_NINES)
    is_placeholder = numbers.abs() >= _BEYOND_ANY_MEASURE
    others = numbers[~is_nines & ~is_placeholder]
    is_far = numbers.abs() > 2 * others.abs().to_numpy().max(initial=0)
    is_placeholder |= is_nines & (is_far | ((numbers < 0) & (others >= 0).all()))
    if _NEVER_ZERO.fullmatch(name):
        is_placeholder |= numbers <= 0
    return sorted([*found, *numbers.index[is_placeholder]])


def _mean(cell: Iterable[str]) -> float:
    known = [number for number in map(number_in, cell) if not math.isnan(number)]
    return fmean(known) if known else math.nan
