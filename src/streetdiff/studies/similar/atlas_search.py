"""Put a study's city beside the entries of the atlas that are most like it.

`similar CITY` with no candidates ranks every entry by distance, and gives the first ten their rates
and intervals. `--country` narrows the search, and a note says how few entries your country has.

- The city has its built-up tiles, as for an entry, even under `--area square`. Only `--all-tiles`
  keeps its countryside.
- Entries that share over 5% of the smaller side's tiles with the city are left out and named.
  `--own-ground` keeps them.
- Ranges of ranks come from paired tests against every other, with Bonferroni's correction for all
  entries, and not paired above 2,000. Beyond the first ten, an entry's own error is taken to be the
  largest of theirs, for as many tiles.
- To be near the yardstick, an interval is first widened for picking ten of all (Benjamini and
  Yekutieli 2005).
- Nothing is close if over 90% of the entries have a nearer match than the city's nearest, and none
  is near its yardstick.
- Any tile of an entry that is searched can be a match.
- A city with another tile size, cleaning or network than the atlas is refused. So are tiles that
  came cut, and results of format 1. A source is cut as the atlas is.

A match is named after the nearest of GeoNames' places of 1,000 people or more.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from streetdiff.arrays import Array
from streetdiff.atlases.entry import without_countryside
from streetdiff.atlases.reader import Atlas
from streetdiff.cities.city import City
from streetdiff.descriptions.closest import Places
from streetdiff.errors import InputError
from streetdiff.geometry.earth import great_circle_m, on_sphere_m
from streetdiff.inference.sides import MOST_COMMON_GROUND
from streetdiff.notes import Note
from streetdiff.results.schema import RATES
from streetdiff.sources.atlas_names import PREFIX
from streetdiff.sources.places.countries import continent_of, country_code, country_name
from streetdiff.sources.places.nearest import nearest_places
from streetdiff.studies.common.among_atlas import city_unlike, setting_unlike
from streetdiff.studies.common.draft import Draft
from streetdiff.studies.common.rating import train_and_rate
from streetdiff.studies.common.study import LEAST_TILES, Study, too_few_tiles
from streetdiff.studies.similar import RANKING, ranking
from streetdiff.tiles.grid import OUTLINE, centres_of, lies_on

_OTHERWISE = "Or name the candidates, with {--among}."

_OWN_TOWN_KM = 30
_WITHOUT_COUNTRY = (
    "Drop {--country}. To download the country's own cities instead, add {--min-population:100000}."
)

RATED = 10


def defaults_of(atlas: Atlas) -> dict[str, Any]:
    """The options that have a new city read and cut as the entries were."""
    tiling = atlas.tiling
    return {
        "tile_size": tiling.tile_size,
        "clean": tiling.clean,
        "network": atlas.reading["network"],
    }


def check_subject(study: Study) -> None:
    """Refuse, before any download, a city that is or would be unlike the entries."""
    entry = study.entries[0]
    if isinstance(entry, City):
        cause = city_unlike(study.atlas, entry)
        remedy = "Give its source, with its streets uncut, in place of the loaded or saved city."
    elif entry.reading.tile_column:
        cause, remedy = "its tiles come cut", "Drop {--tile-column}, if the streets are whole."
    else:
        cause = setting_unlike(study.atlas, study.settings.tiling, entry.reading.network)
        remedy = "Drop {--protocol}." if study.settings.tiling.degrees else "Drop that option."
    if cause:
        raise InputError.of(
            "unlike_atlas",
            "{city} cannot be set against the atlas: {cause}.",
            f"{remedy} {_OTHERWISE}",
            city=entry.label,
            cause=cause,
        )


def built_up_subject(study: Study) -> City:
    """The study's city without its countryside, as entries are, unless all tiles were asked for."""
    whole = study.cities[0]
    city = whole if whole.facts.reading.get("all_tiles") else without_countryside(whole)
    kept = len(city.tiles)
    if kept < LEAST_TILES:
        raise InputError.of(
            "too_few_tiles",
            "{city} has too few tiles: {count} are built up and clear of its data's edge, and a "
            "search of the atlas needs {least}.",
            f"Give more ground. {_OTHERWISE}",
            city=whole.label,
            count=kept,
            least=LEAST_TILES,
        )
    if kept < len(whole.tiles):
        study.note(
            "built_up_only",
            "As with the atlas's entries, only the tiles of {city} that are built up and clear "
            "of its data's edge are used: {kept:,} of {count:,}.",
            city=whole.label,
            kept=kept,
            count=len(whole.tiles),
        )
    return replace(city, request=whole.request)  # it knows the centre and the country


def entries_in(atlas: Atlas, country: str | None) -> pd.DataFrame:
    """The entries of a country, or all, under their rows in the atlas."""
    if country is None:
        return atlas.entries
    if (code := country_code(country)) is None:
        raise InputError(f"Unknown country {country!r}. Give its two-letter code, such as PT.")
    entries = atlas.entries[atlas.entries["country"] == code]
    if entries.empty:
        raise InputError.of(
            "no_entry_in_country",
            "The atlas has no entry in {country}.",
            _WITHOUT_COUNTRY,
            country=country_name(code),
        )
    return entries


def labels_of(entries: pd.DataFrame, subject: str) -> pd.Series:
    """The titles, with the key where another city has the same."""
    titles = entries["title"]
    is_shared = titles.duplicated(keep=False) | (titles == subject)
    return titles.mask(is_shared, titles + f" ({PREFIX}" + entries["key"] + ")")


def on_own_ground(atlas: Atlas, entries: pd.DataFrame, city: City) -> Array:
    """Marks the entries that have too much ground in common with the city to show a likeness."""
    boxes = entries[OUTLINE].to_numpy(float)
    middles = centres_of(boxes)
    reach_m = great_circle_m(middles, boxes[:, :2]) + 2 * city.tiling.tile_size
    is_own: Array = KDTree(on_sphere_m(city.centres)).query(on_sphere_m(middles))[0] < reach_m
    for at in np.flatnonzero(is_own):
        outlines = atlas.city(entries.index[at]).outlines
        smaller = min(len(outlines), len(city.tiles))
        is_own[at] = lies_on(outlines, city.given_outlines).sum() > MOST_COMMON_GROUND * smaller
    return is_own


def home_of(city: City) -> str | None:
    """The country of the place asked for or, since the gazetteer is slow, of the nearest town."""
    if city.request and city.request.place and city.request.place.country:
        return city.request.place.country
    town = nearest_places(np.array([[city.facts.lon, city.facts.lat]])).iloc[0]
    return str(town["country"]) if town["km"] < _OWN_TOWN_KM else None


def what_it_lacks(entries: pd.DataFrame, home: str | None) -> Note:
    """How little of the world the candidates are. `home` is the city's country, if that counts."""
    countries, parts = entries["country"].unique(), entries["is_part"].sum()
    where = country_name(countries[0]) if len(countries) == 1 else f"{len(countries)} countries"
    statement = "The atlas is not every city. It has {count:,} to rank here, in {where}."
    values: dict[str, Any] = {"count": len(entries), "where": where, "parts": parts}
    if home:
        continent = continent_of(home)
        at_home, nearby = (
            f"{count:,}" if count else "none"
            for count in (sum(entries["country"] == home), sum(entries["continent"] == continent))
        )
        statement += " Of these it has {at_home} in {home}, and {nearby} in {continent}."
        values.update(at_home=at_home, home=country_name(home), nearby=nearby, continent=continent)
    if parts:
        statement += " For {parts:,} it has only a part of the city, as the label says."
    return Note("atlas_coverage", statement, **values)


@dataclass(frozen=True)
class Searched:
    draft: Draft  # with the ranking
    entries: pd.DataFrame  # the candidates, under their rows in the atlas
    avoided: City | None  # no match may lie on its ground

    def tiles(self) -> Iterator[Places]:
        """Of all the candidates."""
        batches = self.draft.study.atlas.tile_places(self.entries.index.to_numpy())
        return (
            (batch.off(self.avoided.given_outlines) for batch in batches)
            if self.avoided
            else batches
        )


def search_atlas(study: Study, country: str | None, own_ground: bool) -> Searched:
    """Rank the atlas against the study's only city. The first entries join the study."""
    atlas, entries = study.atlas, entries_in(study.atlas, country)
    check_subject(study)
    study.prepare(1)
    whole = study.cities[0]
    with study.timing("prepare"):
        subject = built_up_subject(study)
    with study.timing("search"):
        entries = entries.assign(city=labels_of(entries, subject.label))
        if not own_ground:
            entries = _without_own_ground(study, entries, whole, country)
        search = ranking.Search.of(subject, study.windows_of([subject])[0], atlas, entries)
    first = search.entries["city"].head(RATED)
    nearest = [replace(atlas.city(row), label=name) for row, name in first.items()]
    if study.needs_streets and not atlas.has_streets:
        nearest = _from_their_streets(study, nearest, study.needs_streets)
    study.cities = [subject, *nearest]
    home = None if country else home_of(whole)
    study.add_note(what_it_lacks(entries, home))

    draft = train_and_rate(study, [(0, number) for number in range(1, len(study.cities))])
    assert draft.distances is not None
    with study.timing("search"):
        ranks = ranking.ranks_among_all(search, draft.distances)
        rates = draft.tables[RATES] = ranking.with_ranks(draft.tables[RATES], search, ranks)
        draft.tables[RANKING] = ranking.full_ranking(rates, search, ranks[0] == 1, atlas)
    return Searched(draft, entries, None if own_ground else whole)


def _from_their_streets(study: Study, cities: list[City], need: str) -> list[City]:
    """All or none, since a ranking with a gap would mislead."""
    requests = study.requests_for_streets(cities, need)
    study.note_fetching(requests)
    fetched = []
    for city, outcome in zip(cities, study.outcomes_of(requests), strict=True):
        if isinstance(outcome, City) and len(outcome.tiles) < LEAST_TILES:
            outcome = too_few_tiles(outcome, LEAST_TILES)
        if isinstance(outcome, City):
            fetched.append(outcome)
        else:
            study.failures[city.label] = outcome
    if study.failures:
        study.fail()
    return fetched


def _without_own_ground(
    study: Study, entries: pd.DataFrame, city: City, country: str | None
) -> pd.DataFrame:
    is_own = on_own_ground(study.atlas, entries, city)
    named = "; ".join(entries["city"][is_own])
    if is_own.all():
        raise InputError.of(
            "only_own_ground",
            "The atlas has only {entries}, on the ground of {city}.",
            _WITHOUT_COUNTRY if country else "Use {--among}.",
            entries=named,
            city=city.label,
        )
    if is_own.any():
        study.note(
            "own_ground_left_out",
            "Left out, for lying on the ground of {city} itself: {named}.",
            city=city.label,
            named=named,
        )
    return entries[~is_own]
