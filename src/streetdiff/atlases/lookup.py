"""Find an atlas's entries by name. Each takes its table, with `key`, `name`, `title`, `country`."""

from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.atlases.entry import bare_name
from streetdiff.errors import InputError
from streetdiff.geometry.earth import great_circle_m
from streetdiff.sources.places.countries import country_code, country_name
from streetdiff.sources.places.spelling import fold, squeeze
from streetdiff.sources.places.towns import Place, usual_names

_SAME_CITY_M = 30_000


def keys_of(names: Sequence[str], countries: Sequence[str]) -> list[str]:
    """A different word for each entry that needs no quotes, such as "sao-paulo"."""
    slugs = [fold(name).replace(" ", "-") or "city" for name in names]
    counts = Counter(slugs)
    keys: dict[str, None] = {}
    for slug, country in zip(slugs, countries, strict=True):
        key = stem = f"{slug}-{country.lower()}" if counts[slug] > 1 else slug
        number = 1
        while key in keys:
            number += 1
            key = f"{stem}-{number}"
        keys[key] = None
    return list(keys)


def find_entry(table: pd.DataFrame, text: str) -> int:
    """The row of a key, a title, a name, or a name with its country after a comma."""
    name, _, qualifier = text.rpartition(",")
    rows = _called(table, text)
    if not len(rows) and name:
        rows = _called(table, name)
        rows = rows[table["country"].to_numpy()[rows] == country_code(qualifier)]
    if len(rows) == 1:
        return int(rows[0])
    if len(rows):
        raise InputError(f"The atlas has several {text!r}. Choose from: {_listed(table, rows)}.")
    raise InputError(f"The atlas has no {text!r}. {suggestions(table, name or text)}")


def entry_of_place(table: pd.DataFrame, place: Place) -> str | None:
    """The key of the entry that has the place's name, and lies there by its `lon` and `lat`."""
    gaps_m = great_circle_m(table[["lon", "lat"]].to_numpy(float), place.point)
    near = table[gaps_m < _SAME_CITY_M]
    rows = _called(near, place.name) if len(near) else np.zeros(0, int)
    return str(near["key"].iloc[rows[0]]) if len(rows) else None


def _called(table: pd.DataFrame, text: str) -> Array:
    wanted = squeeze(text)
    for column in ("key", "name", "title"):
        if len(rows := np.flatnonzero(table[column].map(squeeze) == wanted)):
            return rows
    short = table["name"].map(lambda name: usual_names(name) | {bare_name(name)})
    return np.flatnonzero([fold(text) in names for names in short])


def suggestions(table: pd.DataFrame, text: str) -> str:
    """What to try in place of a name that the atlas lacks."""
    names = table["name"].map(bare_name)
    close = get_close_matches(fold(text), set(names), n=3, cutoff=0.7)
    rows = np.flatnonzero(names.isin(close) | (_holds(table["name"], text) & (len(text) > 2)))
    guess = f"Did you mean {_listed(table, rows[:5])}? " if len(rows) else ""
    return f"{guess}The command atlas lists the entries."


def _listed(table: pd.DataFrame, rows: Array) -> str:
    chosen = table.iloc[rows]
    return " or ".join(f"atlas:{row.key} ({row.country})" for row in chosen.itertuples())


def matching(table: pd.DataFrame, text: str) -> Array:
    """Marks the entries whose name holds the text, or whose country or continent it names."""
    code = country_code(text)
    if not fold(text):
        return np.zeros(len(table), bool)
    if code and len(text.strip()) == 2:
        return np.asarray(table["country"] == code)
    countries = table["country"].map(country_name)
    places = (table["country"] == code) | _holds(table["continent"], text, whole=True)
    return np.asarray(places | _holds(table["name"], text) | _holds(countries, text, whole=True))


def _holds(column: pd.Series, text: str, *, whole: bool = False) -> pd.Series:
    """With `whole`, only as whole words."""
    pad = " " if whole else ""
    wanted = f"{pad}{fold(text)}{pad}"
    return column.map(lambda cell: wanted in f" {fold(cell)} ").astype(bool)
