"""How saved and loaded cities combine with a study's options and with new cities.

A result folder reruns with its saved tiles, models and settings. You can change the models and the
evaluation, but not the cutting. A city that you add beside it is read with the saved `--area`,
`--size`, `--network`, `--largest-component`, `--date`, `--where` and `--tile-column`.

Loaded cities set the tiling of those beside them. Asking for another tiling, `area`, `size`,
`network` or `largest_component` reads them again. A saved city has no source, so that is refused.

A loaded city is read again if it lacks a column. A saved city has `highway` and the attributes of
its study, and an entry of an atlas with streets has `highway`, where their sources had it. For any
other entry, the streets are fetched.

`run.json` has the names under `settings.attribute`, and each source's `attribute_uses` has their
kinds and the levels that were left out. A rerun from the folder keeps them. `attribute=[]` or
`--attribute ""` drops them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from streetdiff.cities.city import City
from streetdiff.errors import InputError
from streetdiff.models import MODULE_OF
from streetdiff.notes import Option, joined
from streetdiff.results.result import Result
from streetdiff.settings import Evaluation, Learning, Reading
from streetdiff.sources import files
from streetdiff.sources.request import Request
from streetdiff.sources.where import is_about
from streetdiff.studies.common.idle_options import reading_options

TILING = ("clean", "tile_size", "degrees", "grid_offset")
_FOR_EVERY_CITY = ("area", "size", "all_tiles", "network", "largest_component")
_INHERITED = (*_FOR_EVERY_CITY, "date", "where", "tile_column")  # the rest describe one file
_READING = [option.name for option in fields(Reading)]


def saved_options(result: Result) -> dict[str, Any]:
    """The options of a saved study that are defaults for its rerun."""
    names = [item.name for group in (Evaluation, Learning) for item in fields(group)]
    names += ["protocol", "attribute"]
    return {name: result.record.options.get(name) for name in names if name != "device"}


def saved_models(result: Result) -> list[str]:
    """The saved study's models, without the user's own."""
    return [name for name in result.record.models if name in MODULE_OF]


def read_like_saved(
    request: Request, saved: Mapping[str, Any], given: Mapping[str, Any]
) -> Request:
    """A new city under the saved study's settings, where it has none of its own."""
    has_ground = request.reading.boundary is not None or {"area", "size"} & given.keys()
    if saved["boundary"] and not (has_ground or saved["area"] or saved["size"]):
        raise InputError.of(
            "boundary_not_saved",
            "The saved cities were cut to a boundary, which the result does not hold.",
            "Say which ground to take for {city}, with {--boundary:FILE}, {--area} or {--size}.",
            city=request.label,
        )
    unset = Reading()
    inherited = {
        name: saved[name]
        for name in reading_options(request) & set(_INHERITED) - given.keys()
        if saved[name] is not None and getattr(request.reading, name) == getattr(unset, name)
    }
    is_openstreetmap = request.source is None or files.options_taken(request.source) == {"where"}
    if "where" in inherited and is_openstreetmap and not is_about(inherited["where"]):
        del inherited["where"]  # it names a column of the saved cities' files
    if request.place is None and inherited.get("area") == "admin":
        del inherited["area"]  # only a place has one
    return replace(request, reading=replace(request.reading, **inherited))


def as_asked(city: City, tiling: Mapping[str, Any], given: Mapping[str, Any]) -> City | Request:
    """A loaded city or, where the options ask for other ground or tiles, its request again."""
    was_read = {"all_tiles", *city.facts.reading}
    reading = {
        name: given[name]
        for name in _FOR_EVERY_CITY
        if name in given and name in was_read and not _was_read_so(city, name, given[name])
    }
    recut = [name for name, value in tiling.items() if getattr(city.tiling, name) != value]
    if not reading and not recut:
        return city
    if city.request is None:
        raise InputError.of(
            "already_cut",
            "{city} is already cut, so {options} cannot change it.",
            "Drop that, or give the city's source instead.",
            city=city.label,
            options=joined(map(Option, (*recut, *reading)), " and "),
        )
    return replace(city.request, label=city.label, reading=replace(city.request.reading, **reading))


def _was_read_so(city: City, name: str, value: object) -> bool:
    if name in ("area", "size") and city.facts.reading.get("boundary"):
        return True
    if name == "area" and value == city.facts.area_kind:
        return True
    if name == "all_tiles":
        return bool(value == city.facts.reading.get(name, city.facts.keeps_countryside))
    return bool(value == city.facts.reading[name])


def reading_of_all(cities: Sequence[City]) -> dict[str, Any]:
    """Each option of `Reading` with the one value that the cities were read under, or None."""
    record = {}
    for name in _READING:
        values = [city.facts.reading.get(name) for city in cities]
        stated = [value for value in values if value is not None]
        record[name] = stated[0] if stated and stated.count(stated[0]) == len(stated) else None
    return record
