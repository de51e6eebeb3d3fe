"""The cities that can be chosen without a file: samples, the atlas's entries and the gazetteer."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

import numpy as np
import pandas as pd

from streetdiff import api
from streetdiff.app.problems import Json
from streetdiff.atlases.lookup import matching
from streetdiff.errors import InputError
from streetdiff.report.colours import PATTERN_COLOURS
from streetdiff.sources import samples
from streetdiff.sources.places import towns
from streetdiff.sources.places.countries import country_name
from streetdiff.sources.places.regions import region_name
from streetdiff.sources.places.search import choices_for
from streetdiff.sources.places.spelling import fold
from streetdiff.sources.request import locate_place
from streetdiff.studies.fit.limits import CHECKS

_MOST_ENTRIES, _MOST_PLACES = 30, 8


@cache
def _entries() -> pd.DataFrame:
    return api.atlas()


@cache
def _samples() -> list[Json]:
    cards = []
    for label in samples.SAMPLES:
        lon, lat = np.median(samples.sample_points(samples.sample_path(label)), axis=0).tolist()
        card = {"kind": "sample", "key": samples.slug(label), "label": label}
        cards.append(card | {"lat": lat, "lon": lon, "about": "with its streets"})
    return cards


def _entry_cards(entries: pd.DataFrame) -> Iterator[Json]:
    for entry in entries.itertuples():
        card = {"kind": "atlas", "key": entry.key, "label": entry.title}
        about = f"{country_name(entry.country)}, {entry.tiles:,} tiles"
        yield card | {"lat": entry.lat, "lon": entry.lon, "about": about}


def _place_card(place: towns.Place) -> Json:
    label = place.name or f"Place at {place.lat:g},{place.lon:g}"
    about = [region_name(place.country, place.region), country_name(place.country)]
    about.append(f"{place.population:,} people" * bool(place.population))
    card = {"kind": "place", "label": label, "lat": place.lat, "lon": place.lon}
    return card | {"about": ", ".join(filter(None, about))}


@cache
def world() -> Json:
    """What the first screen's map shows, and the names that the page shares with the library."""
    cities = towns.listed(towns.CITY)
    cities = cities[~cities["is_section"]].sort_values("population", ascending=False)
    return {
        "cities": [*_entry_cards(_entries()), *_samples()],
        "towns": {name: cities[name].tolist() for name in ("name", "country", "lat", "lon")},
        "patterns": PATTERN_COLOURS,
        "checks": {
            name: {"title": check.title, "unit": check.unit, "is_most": check.is_most}
            for name, check in CHECKS.items()
        },
    }


def find_cities(text: str) -> list[Json]:
    """A card for each city that a text may mean. Those that need no download come first."""
    name = fold(text.partition(",")[0])
    cards = [card for card in _samples() if name in fold(card["label"])]
    if not fold(text):
        return cards
    entries = _entries()
    found = entries[matching(entries, text.partition(",")[0])]
    names = found["name"].map(fold)
    order = np.lexsort([-found["tiles"], ~names.str.startswith(name), names != name])
    cards += _entry_cards(found.iloc[order[:_MOST_ENTRIES]])
    places = choices_for(text)[:_MOST_PLACES]
    if not any(map(str.isalpha, text)):
        with suppress(InputError):
            places = [locate_place(text)]
    return [*cards, *map(_place_card, places)]
