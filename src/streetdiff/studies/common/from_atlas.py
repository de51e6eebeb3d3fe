"""Take a study's cities from an atlas, and ask for their streets where it has none.

After `atlas:` goes an entry's key, its name in any case and with or without accents, or
`NAME, COUNTRY`. A table of cities takes `atlas:NAME` as a name or as a source.

An entry's ground is fixed: `--area`, `--size` and `--network` are refused. So are `--tile-size` and
`--clean`, unless its streets are fetched. Cities beside it are cut as it is. When the download of a
named city fails and the atlas has that city, the error offers the entry.

For each tile, an atlas of figures has its outline, the descriptions of its four windows, its
pattern, properties, classic indicators and place. That is all that these need, with no network:

- `compare` with `morphology` or `--distance-only`, `contrast`, `describe`, `similar`, `resemble`,
  `sd.descriptors` and percentiles. Their results rerun and draw without the atlas.
- The search of `fit` for a plan's matches.

Maps then show tiles in the colours of their patterns. A match has its figures, its country and a
link to the place on OpenStreetMap. `--grids` under 4 takes some of the four stored windows, and
`resemble` maps an entry from all four. In Python, `City.has_streets` is false and its `tiles` can
only be counted.

Another model, a random split, the paper's protocol, `--attribute`, `--grids` over 4, `within`,
`change` and `fit --in` need an entry's streets. They get them as for a named place, on the entry's
tiles: from `--osm FILE`, or else by download. A note says so. Those streets may be of another date
than the entry, and so give other figures. `sd.load("atlas:milan", streets=True)` does the same.

- `change` downloads the map of the day on which the entry was mapped, unless `--dates` gives
  others. It cuts the other dates to the entry's ground.
- A search with another model ranks by the stored figures, and fetches the first ten.
- `--streets` fetches only to draw, and changes no figure. `similar` draws its first three matches
  whole, and the matches of four tiles and eight districts. `resemble` and `fit` draw the tiles that
  they show. What an extract lacks keeps its tiles. If a download fails, the rest is saved and the
  exit code is 2.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from streetdiff.atlases.lookup import entry_of_place
from streetdiff.atlases.reader import Atlas, open_atlas
from streetdiff.cities.city import City, ground_of
from streetdiff.cities.described import STORED_GRIDS
from streetdiff.errors import InputError, ServiceError, StreetdiffError, checked, some_of
from streetdiff.keywords import FilePath
from streetdiff.models.interface import Model, traits_of
from streetdiff.notes import Note, Option, joined, log
from streetdiff.settings import Reading, Settings
from streetdiff.sources.atlas_names import PREFIX, AtlasName, EntryGround
from streetdiff.sources.city_table import GAWC30, read_city_table
from streetdiff.sources.places.countries import country_code
from streetdiff.sources.places.spelling import fold
from streetdiff.sources.places.towns import Place
from streetdiff.sources.request import Request, checked_label

_LEAST_GREAT_KM2 = 100  # with less, an entry is a fragment of a city of the paper's

Names = str | Sequence[str] | None

_MOST_NAMED = 4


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
        (column, checked(Option(column), name, str))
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
        raise InputError.of(
            "no_paper_cities",
            "The atlas has none of the paper's cities whole.",
            "Use {--cities:gawc30}.",
        )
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


def need_for_streets(
    settings: Settings, models: Sequence[Model], entries: Sequence[City | Request]
) -> str | None:
    """What in a study cannot be done from stored figures, as the subject of a sentence."""
    evaluation = settings.evaluation
    if on_tiles := [model.name for model in models if not traits_of(model).on_windows]:
        return "A random split" if evaluation.split == "random" else f"The model {on_tiles[0]}"
    if describing := [model.name for model in models if traits_of(model).description]:
        return f"The model {describing[0]}"
    if settings.reading.attribute:
        return f"The attribute {settings.reading.attribute[0]}"
    if (models or evaluation.distance_only) and evaluation.grids > STORED_GRIDS:
        return f"A grid at more than {STORED_GRIDS} positions"
    cities = [entry for entry in entries if isinstance(entry, City) and not entry.facts.precut]
    if not all(city.has_windows for city in cities):
        return "A comparison with a city that has only its tiles"
    return None


def streets_request(city: City, reading: Reading, need: str) -> Request:
    """For the streets on the city's tiles, as for a named place: from an extract, or a download."""
    facts = city.facts
    ground = ground_of(city.outlines)
    reading = replace(reading, boundary=ground, area=None, size=None, network=facts.network)
    entry = EntryGround(facts.source, facts.date, facts.reading, need)
    return Request(city.label, None, None, reading, facts.attributes, entry)


def how_fetched(reading: Reading) -> str:
    """To follow "the streets are"."""
    extracts = ", ".join(path.name for path in reading.osm)
    return f"cut from {extracts}" if extracts else "downloaded from OpenStreetMap"


def streets_note(requests: Sequence[Request]) -> Note | None:
    """Says whose streets are fetched, from where, and why. None if no entry's are."""
    needs = {one.label: one.entry.need for one in requests if one.entry and one.source is None}
    if not needs:
        return None
    return Note(
        "streets_fetched",
        "{need} needs streets, and the atlas holds none. Those of {cities} are {how}, on the same "
        "ground. They may differ from those that the atlas's figures were made from.",
        need=next(iter(needs.values())),
        cities=some_of(list(needs), _MOST_NAMED),
        how=how_fetched(requests[0].reading),
    )


def on_entry_ground(city: City, entry: EntryGround) -> City:
    """A fetched city with the entry's account of its ground, in place of a boundary."""
    reading = {**city.facts.reading, **entry.reading}
    reading |= {"all_tiles": city.facts.reading["all_tiles"], "boundary": None}
    return city.with_facts(area=f"the ground of {entry.source}", reading=reading)


def with_remedies(error: StreetdiffError, entry: EntryGround) -> StreetdiffError:
    """Why an entry's streets were wanted, and both ways to get them."""
    is_download = isinstance(error, ServiceError)
    cause = Note(
        "streets_needed",
        "{need} needs its streets, and the atlas holds none.",
        "Download them with a connection, or give an extract with {--osm:FILE}." * is_download,
        need=entry.need,
    )
    return (ServiceError if is_download else type(error))(
        joined([cause, error.note], code=cause.code)
    )
