"""Put an atlas's cities in the place of the requests that name them."""

from dataclasses import replace

from streetdiff.atlases.reader import Atlas, open_atlas
from streetdiff.cities.city import City
from streetdiff.settings import Reading
from streetdiff.sources.atlas_names import PREFIX, AtlasName
from streetdiff.sources.request import Request, checked_label


def with_atlas_cities(entries: list[City | Request], reading: Reading) -> list[City | Request]:
    """The entries, with a `City` for each atlas:NAME. The atlas is opened only if one needs it."""
    if not any(map(_names_an_entry, entries)):
        return entries
    atlas = open_atlas(reading.atlas)
    return [
        _city(atlas, entry) if isinstance(entry, Request) and _names_an_entry(entry) else entry
        for entry in entries
    ]


def is_from_atlas(city: City) -> bool:
    """Whether a city was taken from an atlas in this run, and not from a saved result."""
    return city.facts.source.startswith(PREFIX) and city.facts.from_study is None


def _names_an_entry(entry: City | Request) -> bool:
    return isinstance(entry, Request) and isinstance(entry.source, AtlasName)


def _city(atlas: Atlas, request: Request) -> City:
    city = atlas.city(atlas.find(request.source.name), all_tiles=request.reading.all_tiles)
    city = city.with_facts(attributes={**city.facts.attributes, **request.attributes})
    return replace(city, label=checked_label(request.source.label or city.label))
