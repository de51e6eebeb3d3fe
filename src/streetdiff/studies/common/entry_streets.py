"""When a study needs the streets of an atlas's entry that has none, and how it asks for them."""

from collections.abc import Sequence
from dataclasses import replace

from streetdiff.cities.city import City, ground_of
from streetdiff.cities.described import STORED_GRIDS, has_windows
from streetdiff.errors import ServiceError, StreetdiffError, some_of
from streetdiff.models.interface import Model
from streetdiff.models.traits import traits_of
from streetdiff.settings import Reading, Settings
from streetdiff.sources.atlas_names import EntryGround
from streetdiff.sources.request import Request

_MOST_NAMED = 4


def need_for_streets(
    settings: Settings, models: Sequence[Model], entries: Sequence[City | Request]
) -> str | None:
    """What in a study cannot be done from stored figures, as the subject of a sentence."""
    evaluation = settings.evaluation
    if on_tiles := [model.name for model in models if not traits_of(model).on_windows]:
        return "A random split" if evaluation.split == "random" else f"The model {on_tiles[0]}"
    if settings.reading.attribute:
        return f"The attribute {settings.reading.attribute[0]}"
    if (models or evaluation.distance_only) and evaluation.grids > STORED_GRIDS:
        return f"A grid at more than {STORED_GRIDS} positions"
    cities = [entry for entry in entries if isinstance(entry, City) and not entry.facts.precut]
    if not all(map(has_windows, cities)):
        return "A comparison with a city saved by streetdiff 0.1"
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


def streets_note(requests: Sequence[Request]) -> str | None:
    """Says whose streets are fetched, from where, and why. None if no entry's are."""
    needs = {one.label: one.entry.need for one in requests if one.entry and one.source is None}
    if not needs:
        return None
    return (
        f"{next(iter(needs.values()))} needs streets, and the atlas holds none. Those of "
        f"{some_of(list(needs), _MOST_NAMED)} are {how_fetched(requests[0].reading)}, on the "
        "same ground. They may differ from those that the atlas's figures were made from."
    )


def on_entry_ground(city: City, entry: EntryGround) -> City:
    """A fetched city with the entry's account of its ground, in place of a boundary."""
    reading = {**city.facts.reading, **entry.reading}
    reading |= {"all_tiles": city.facts.reading["all_tiles"], "boundary": None}
    return city.with_facts(area=f"the ground of {entry.source}", reading=reading)


def with_remedies(error: StreetdiffError, entry: EntryGround) -> StreetdiffError:
    """Why an entry's streets were wanted, and both ways to get them."""
    cause = f"{entry.need} needs its streets, and the atlas holds none."
    if isinstance(error, ServiceError):
        remedies = "Download them with a connection, or give an extract with --osm FILE."
        return ServiceError(f"{cause} {remedies} {error}")
    return type(error)(f"{cause} {error}")
