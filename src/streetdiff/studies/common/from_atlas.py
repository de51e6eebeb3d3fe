"""Choose an atlas's entries, and put their cities in the place of the requests that name them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from streetdiff.atlases.lookup import entry_of_place
from streetdiff.atlases.reader import Atlas, open_atlas
from streetdiff.cities.city import City
from streetdiff.errors import InputError, checked
from streetdiff.keywords import FilePath
from streetdiff.progress import log
from streetdiff.settings import Reading
from streetdiff.sources.atlas_names import PREFIX, AtlasName
from streetdiff.sources.city_table import GAWC30, read_city_table
from streetdiff.sources.places.countries import country_code
from streetdiff.sources.places.gazetteer import Place
from streetdiff.sources.places.spelling import fold
from streetdiff.sources.request import Request, checked_label

_LEAST_GREAT_KM2 = 100  # with less, an entry is a fragment of a city of the paper's

Names = str | Sequence[str] | None


def with_atlas_cities(entries: list[City | Request]) -> list[City | Request]:
    """The entries, with a `City` for each atlas:NAME. An atlas is opened only if one needs it."""
    named = [e for e in entries if isinstance(e, Request) and isinstance(e.source, AtlasName)]
    atlases = {path: open_atlas(path) for path in {entry.reading.atlas for entry in named}}
    return [
        _city(atlases[entry.reading.atlas], entry)
        if isinstance(entry, Request) and isinstance(entry.source, AtlasName)
        else entry
        for entry in entries
    ]


def is_from_atlas(city: City) -> bool:
    """Whether a city was taken from an atlas in this run, and not from a saved result."""
    return city.facts.source.startswith(PREFIX) and city.facts.from_study is None


def _city(atlas: Atlas, request: Request) -> City:
    city = atlas.city(atlas.find(request.source.name), all_tiles=request.reading.all_tiles)
    city = city.with_facts(attributes={**city.facts.attributes, **request.attributes})
    return replace(city, label=checked_label(request.source.label or city.label))


def entries_in_regions(country: Names, continent: Names, atlas: FilePath | None) -> list[str]:
    """As atlas:NAME, the entries in any of these countries or continents."""
    asked = [
        (column, checked(f"--{column}", name, str))
        for column, names in (("country", country), ("continent", continent))
        if names is not None
        for name in (names if isinstance(names, list | tuple) else [names])
    ]
    if not asked:
        return []
    entries = open_atlas(Reading(atlas=atlas).atlas).entries
    is_chosen = np.zeros(len(entries), bool)
    for column, name in asked:
        wanted = (country_code(name) or "?") if column == "country" else name
        is_there = (entries[column].map(fold) == fold(wanted)) & (entries[column] != "")
        if not is_there.any():
            choices = ", ".join(sorted(set(entries[column]) - {""}))
            raise InputError(f"The atlas has no entry in the {column} {name!r}. It has: {choices}.")
        is_chosen |= is_there.to_numpy()
    return [PREFIX + key for key in entries["key"][is_chosen]]


def each_entry_once(entries: list[City | Request]) -> list[City | Request]:
    """Without the second mention of an entry that is named, and lies in a chosen country too."""
    distinct: dict[str | int, City | Request] = {}
    for number, entry in enumerate(entries):
        key = entry.facts.source if isinstance(entry, City) and is_from_atlas(entry) else number
        distinct.setdefault(key, entry)
    return list(distinct.values())


def paper_entries(reading: Reading) -> list[Request]:
    """Those of the paper's cities that the atlas has whole, with the paper's names and regions."""
    atlas = open_atlas(reading.atlas)
    entries = atlas.entries
    entries = entries[entries["tiles"] * (atlas.tiling.tile_size / 1000) ** 2 >= _LEAST_GREAT_KM2]
    found, missing = [], []
    for city in read_city_table(GAWC30, reading):
        if city.place and (key := entry_of_place(entries, city.place)):
            found.append(replace(city, source=AtlasName(key, city.label), place=None))
        else:
            missing.append(city.label)
    if not found:
        raise InputError("The atlas has none of the paper's cities whole. Use --cities gawc30.")
    if missing:
        log.info(f"Of the paper's cities, the atlas lacks {len(missing)}: {', '.join(missing)}.")
    return found


def offer_of_entry(place: Place, atlas: Atlas) -> str:
    """A sentence that offers the atlas's entry in place of a download, or "" if it has none."""
    key = entry_of_place(atlas.entries, place)
    if key is None:
        return ""
    title = atlas.entries["title"][atlas.find(key)]
    return f"The atlas has {title}, which needs no download: give {PREFIX}{key}."
