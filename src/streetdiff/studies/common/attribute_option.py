"""Bring `--attribute` into a study: have each city carry it, and say how it is used."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from streetdiff.cities.city import City
from streetdiff.descriptions.attributes import AttributeUse, value_properties
from streetdiff.descriptions.hierarchy import HIGHWAY
from streetdiff.errors import InputError
from streetdiff.models.interface import Model
from streetdiff.models.traits import traits_of
from streetdiff.sources.request import Request
from streetdiff.studies.common.comparable_values import LEAST_KNOWN, Streets, common_use


def check_models(models: Sequence[Model], note: Callable[[str], None]) -> None:
    """Refuse models of which none sees attributes, and say so where some do not."""
    blind = ", ".join(model.name for model in models if not traits_of(model).on_windows)
    if blind and not any(traits_of(model).on_windows for model in models):
        raise InputError(
            f"The rates of {blind} cannot use --attribute here. Use morphology, with the "
            "standard protocol and its blocks. Or leave the option out or, where a saved result "
            "brings it, give it empty."
        )
    if blind:
        note(f"The rates of {blind} are from the streets' shape alone, without the attributes.")


def carrying(entry: City | Request, names: Sequence[str]) -> City | Request:
    """The entry or, for a loaded city that was read without these attributes, its request."""
    entry = _without_uses(entry) if isinstance(entry, City) else entry
    request = entry.request if isinstance(entry, City) else entry
    if request is None or set(names) <= {HIGHWAY, *request.reading.attribute}:
        return entry
    reading = replace(request.reading, attribute=tuple(names))
    return replace(request, label=entry.label, reading=reading)


def lack_in(city: City, names: Sequence[str]) -> InputError | None:
    """Why this city cannot serve one of the attributes, if it cannot."""
    if not names:
        return None
    streets = Streets.of(city)
    for name in names:
        if name not in streets.attributes and city.request is None:
            return InputError(
                f"It was kept without {name!r}, and cannot be read again. Give its source in its "
                "place, or leave this --attribute out."
            )
        if (share := streets.known_share(streets.use_of(name))) < LEAST_KNOWN:
            what = "a road class of OpenStreetMap's" if name == HIGHWAY else f"a value of {name!r}"
            if marks := streets.placeholders_of(name):
                what += f" other than {marks}"
            return InputError(
                f"Only {share:.1%} of its streets' length has {what}, and {LEAST_KNOWN:.0%} is "
                "needed. Give a source that has more, or leave this --attribute out."
            )
    return None


def using(cities: Sequence[City], names: Sequence[str], note: Callable[[str], None]) -> list[City]:
    """The cities as described by these attributes, and by none from an earlier study."""
    cities = [_without_uses(city) for city in cities]
    if not names:
        return cities
    streets = {city.label: Streets.of(city) for city in cities}
    is_one_source = len({city.networks for city in cities}) == 1
    uses = tuple(common_use(name, streets, note, is_one_source=is_one_source) for name in names)
    return [_with_uses(city, streets[city.label], uses) for city in cities]


def _without_uses(city: City) -> City:
    if not city.facts.attribute_uses:
        return city
    columns = [name for use in city.facts.attribute_uses for name in use.properties]
    table = city.table.drop(columns=columns, errors="ignore")
    return replace(city.with_facts(attribute_uses=()), table=table)


def _with_uses(city: City, streets: Streets, uses: Sequence[AttributeUse]) -> City:
    table = city.table
    for use in uses:
        table = table.assign(**value_properties(city.tiles, use, use.values(streets.attributes)))
    return replace(city.with_facts(attribute_uses=uses), table=table)
