"""From a source's cells of text to the attributes of its streets."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from statistics import fmean

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.errors import InputError
from streetdiff.sources.attributes import Attributes, precedence
from streetdiff.sources.tags.cells import LIST_SEPARATOR

STANDARD = ("highway", "name")  # always text, and kept without being asked for
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)( ?mph)?")
_KM_PER_MILE = 1.609344
_LEAST_NUMBER_SHARE = 0.9
_MOST_LISTED = 40


def number_in(text: str) -> float:
    """The number that a cell is, or NaN. A speed in mph is given in km/h."""
    match = _NUMBER.fullmatch(text)
    number = float(match[1]) * (_KM_PER_MILE if match[2] else 1) if match else math.nan
    return number if math.isfinite(number) else math.nan


def listing(columns: Iterable[str]) -> str:
    """The first of some columns or tags, for an error message."""
    names = list(columns)
    return (", ".join(names[:_MOST_LISTED]) or "none") + " and more" * (len(names) > _MOST_LISTED)


def absent_attribute(name: str, columns: Iterable[str], noun: str = "column") -> InputError:
    """The refusal of a source that lacks an attribute that was asked for."""
    return InputError(
        f"Its streets have no {noun} {name!r} to take as an attribute. "
        f"Choose among its {noun}s: {listing(columns)}."
    )


def attributes_of(
    cells: Mapping[str, pd.Series], asked: Collection[str], *, has_lists: bool = False
) -> tuple[Attributes, tuple[str, ...]]:
    """The attributes in these columns of text, and notes on cells that could not be read.

    A class or name that no street has is left out, unless it was `asked` for.
    A column is numbers if nine in ten of its filled cells are. With `has_lists`, a cell `a|b` is
    an edge merged from ways of unknown lengths: it gets their mean, or their first by precedence.
    """
    values: dict[str, Array] = {}
    notes = []
    for name, column in cells.items():
        codes, distinct = pd.factorize(column)
        texts = distinct.tolist()
        is_listed = has_lists or name == "highway"
        parts = [text.split(LIST_SEPARATOR) for text in texts] if is_listed else None
        if name not in STANDARD:
            numbers = np.array([_mean(cell) for cell in parts or zip(texts)], float)[codes]
            is_filled = (column != "").to_numpy(bool)
            is_unread = is_filled & np.isnan(numbers)
            if (~np.isnan(numbers)).sum() >= _LEAST_NUMBER_SHARE * is_filled.sum():
                values[name] = numbers
                if is_unread.any():
                    notes.append(
                        f"{is_unread.sum():,} values of {name!r}, such as "
                        f"{column[is_unread].iloc[0]!r}, are not numbers and count as missing."
                    )
                continue
        chosen = texts if parts is None else [min(cell, key=precedence) for cell in parts]
        if any(chosen) or name in asked:
            values[name] = np.array(chosen, object)[codes]
    return Attributes.of(values), tuple(notes)


def _mean(cell: Iterable[str]) -> float:
    known = [number for number in map(number_in, cell) if not math.isnan(number)]
    return fmean(known) if known else math.nan
