"""From what a person types to one place, or to a choice of places.

Names are looked up offline, in GeoNames' towns of over 1,000 people (CC BY 4.0). Accents and letter
case do not matter, and a town's names in other languages work. The match is printed with its
country and population.

Follow the name with a state or province, a country, or both. Commas are optional.

- A country's code, or its name in English or another language: `Porto, PT`, `Dubai, UAE`,
  `München, Deutschland`, `Paris France`.
- A state or province, by name or abbreviation: `Portland OR`, `Vancouver, BC`, `Perth, WA`,
  `Nürnberg, Bayern`.
- Both: `Toronto, Ontario, Canada`.

You are asked to choose in three cases. Each choice is quoted as a text that you can type back.

- A namesake has a third of the population of the largest, as with `Valencia`. A match by a foreign
  or former name counts for a tenth of its population. Towns under 15,000 people yield to larger
  ones.
- What you added has two meanings that both fit. `Windsor, CA` is in Canada and in California.
- What you added does not fit, or cannot be checked. Only a country's first level of regions is
  known, so counties and postcodes are not.
"""

import difflib
import re
from collections.abc import Iterator

from streetdiff.errors import InputError
from streetdiff.geometry.earth import great_circle_m
from streetdiff.sources.places import towns
from streetdiff.sources.places.regions import MOST_WORDS, Territory, read_qualifiers, region_name
from streetdiff.sources.places.spelling import fold, variants
from streetdiff.sources.places.towns import CITY, SAME_PLACE_M, TOWN, Place

_CLEAR_LEAD = 3  # a match wins when it is this many times as populous as the next
_OTHER_FORM_WEIGHT = 1 / 3  # "St." typed for "Saint", or the reverse
_OTHER_NAME_WEIGHT = 0.1  # a foreign or former name
_WELL_KNOWN = 500_000  # from this population on, a city's foreign names are in common use
_CODE_LETTERS = 3  # GeoNames lists airport codes among a town's names
_MOST_CHOICES = 8
_COMMA = re.compile("[,，、،]")

Qualifiers = list[set[Territory]]


def find_place(text: str) -> Place:
    """The place meant by a town's name, followed by any of its state, province and country.

    Commas are optional: "Portland OR" and "Toronto, Ontario, Canada" both work.

    Raises:
        InputError: if no place fits, several do, or a qualifier cannot be checked. The message
            quotes, for each choice, a text that gives it.
    """
    matches = _matches(text)
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"{text!r} could be {_listed(matches)}. Give one of these, or lat,lon.")
    guesses = _guesses(text)
    hint = f"Did you mean {_listed(guesses)}?" if guesses else "Check the spelling."
    unknown = [
        part.strip() for part in _COMMA.split(text)[1:] if read_qualifiers(fold(part)) is None
    ]
    if unknown:
        hint = f"{unknown[0]!r} is not a known country, state or province. {hint}"
    raise InputError(f"No file or place is called {text!r}. {hint} You can also give lat,lon.")


def choices_for(text: str) -> list[Place]:
    """The places to offer for a text that is still being typed, the likeliest first."""
    name = fold(_COMMA.split(text)[0])
    if not name:
        return []
    matches = _matches(text)
    namesakes = [] if matches and _COMMA.search(text) else _fitting(name, [], TOWN)
    usual = [place for place in namesakes if _is_usual_name(place, name)]
    others = sorted([*usual, *towns.starting_with(name)], key=lambda place: -place.population)
    is_clear = matches and (_is_usual_name(matches[0], name) or _COMMA.search(text))
    ordered = [*matches, *others] if is_clear or len(name) > _CODE_LETTERS else [*others, *matches]
    return list(dict.fromkeys(ordered)) or _guesses(text)


def _splits(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each way to cut a text into a folded name and what follows it, the longest name first."""
    head, *tail = (fold(part) for part in _COMMA.split(text))
    words = head.split()
    for count in range(min(len(words), MOST_WORDS), 0, -1):
        yield " ".join(words[:count]), [part for part in (" ".join(words[count:]), *tail) if part]


def _matches(text: str) -> list[Place]:
    """The best match and its close rivals."""
    for least_population in (CITY, TOWN):
        for name, parts in _splits(text):
            readings = [read_qualifiers(part) for part in parts]
            if None in readings:
                continue
            qualifiers = [qualifier for reading in readings for qualifier in reading or []]
            if places := _fitting(name, qualifiers, least_population):
                if _cuts_a_longer_name(places[0], name, text):
                    continue
                if _may_hide_a_town(places[0], name, qualifiers):
                    places = _fitting(name, qualifiers, TOWN) or places
                return _contenders(places, name, qualifiers)
    return []


def _cuts_a_longer_name(best: Place, name: str, text: str) -> bool:
    """Whether the words taken for a qualifier end a town's name: Los Lagos is not LOS, Lagos."""
    head = fold(_COMMA.split(text)[0])
    is_doubtful = not _is_usual_name(best, name) and (
        len(name) <= _CODE_LETTERS or best.population < _WELL_KNOWN
    )
    return name != head and is_doubtful and bool(towns.named(head, TOWN))


def _holding(place: Place, qualifier: set[Territory]) -> set[Territory]:
    return qualifier & {Territory(place.country), Territory(place.country, place.region)}


def _is_usual_name(place: Place, name: str) -> bool:
    return not towns.usual_names(place.name).isdisjoint(variants(name))


def _weight(place: Place, name: str) -> float:
    if name in towns.usual_names(place.name):
        return place.population
    weight = _OTHER_FORM_WEIGHT if _is_usual_name(place, name) else _OTHER_NAME_WEIGHT
    return place.population * weight


def _fitting(name: str, qualifiers: Qualifiers, least_population: int) -> list[Place]:
    """The towns of that name that lie in every qualifier, the likeliest first."""
    places = [
        place
        for place in towns.named(name, least_population)
        if all(_holding(place, qualifier) for qualifier in qualifiers)
    ]
    return sorted(places, key=lambda place: -_weight(place, name))


def _may_hide_a_town(best: Place, name: str, qualifiers: Qualifiers) -> bool:
    """Whether to search the small towns too: "Salem, IN" is in India, and also in Indiana."""
    if not qualifiers:
        return False
    could_be_us = best.country != "US" and all(
        any(territory.country == "US" for territory in qualifier) for qualifier in qualifiers
    )
    return could_be_us or (not _is_usual_name(best, name) and _weight(best, name) < CITY)


def _contenders(places: list[Place], name: str, qualifiers: Qualifiers) -> list[Place]:
    best, *others = places

    def is_rival(other: Place) -> bool:
        # Population cannot tell whether CA means Canada or California.
        reads_otherwise = bool(qualifiers) and other.country != best.country
        if reads_otherwise and _is_usual_name(other, name):
            return True
        return _weight(other, name) * _CLEAR_LEAD >= _weight(best, name)

    apart = (other for other in others if great_circle_m(other.point, best.point) > SAME_PLACE_M)
    return [best, *filter(is_rival, apart)]


def _guesses(text: str) -> list[Place]:
    """Towns of a similar name, then namesakes, those that fit the most qualifiers first."""
    head = fold(_COMMA.split(text)[0])
    guesses = []
    if not towns.named(head, TOWN):
        close = difflib.get_close_matches(head, towns.city_names(), 6, 0.8)
        similar = {place for name in close for place in towns.named(name, CITY)}
        guesses = sorted(similar, key=lambda place: (-place.population, place.name))[:3]
    for name, parts in _splits(text):
        if places := towns.named(name, TOWN):
            pieces = [*parts, *" ".join(parts).split()[:MOST_WORDS]]
            qualifiers = [each for piece in pieces for each in read_qualifiers(piece) or []]
            ranks = {
                place: (sum(bool(_holding(place, q)) for q in qualifiers), _weight(place, name))
                for place in places
            }
            guesses += sorted(places, key=ranks.__getitem__, reverse=True)
            break
    return list(dict.fromkeys(guesses))


def text_for(place: Place) -> str:
    """A text that gives this place: its name, region and country, or else its coordinates."""
    parts = (place.name, region_name(place.country, place.region), place.country)
    text = ", ".join(part for part in parts if part)
    could_be_a_path_or_label = re.search(r"[/\\=]", text)
    if not could_be_a_path_or_label and _matches(text) == [place]:
        return text
    return f"{place.lat},{place.lon}"


def _listed(places: list[Place]) -> str:
    def described(place: Place) -> str:
        text = text_for(place)
        name = "" if place.name in text else f"{place.name}, {place.country}, "
        return f'"{text}" ({name}population {place.population:,})'

    return " or ".join(map(described, places[:_MOST_CHOICES]))
