"""The cities most like one city, and each of its tiles' closest tiles elsewhere."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import chain, repeat
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.atlases.reader import open_atlas
from streetdiff.cities.city import City
from streetdiff.cities.districts import Districts, divide, read_districts, sectors_note
from streetdiff.descriptions.closest import squares
from streetdiff.errors import InputError, check_options
from streetdiff.geometry.earth import great_circle_m
from streetdiff.inference.likeness import on_common_ground
from streetdiff.inference.sides import SAME_PLACE_M
from streetdiff.keywords import StudyOptions
from streetdiff.models.catalogue import ModelChoice
from streetdiff.notes import log
from streetdiff.patterns.mixes import SHAPES
from streetdiff.patterns.rules import CURVILINEAR
from streetdiff.progress import SILENT, Progress
from streetdiff.results.result import Result
from streetdiff.results.schema import CITIES, PATTERN_SHARES, RATES, TILES, Schema
from streetdiff.settings import Reading
from streetdiff.sources.places.gazetteer import places_in
from streetdiff.sources.places.spelling import fold
from streetdiff.sources.places.towns import Place
from streetdiff.sources.request import Request
from streetdiff.studies.common.among_atlas import has_context
from streetdiff.studies.common.draft import Draft
from streetdiff.studies.common.entries import CitiesLike, CityLike, DistrictsLike, Entry, as_items
from streetdiff.studies.common.match_views import country_of, options_for_drawing, with_drawings
from streetdiff.studies.common.rating import train_and_rate
from streetdiff.studies.common.study import LEAST_TILES, Study
from streetdiff.studies.similar import (
    CLOSEST_TILES,
    DISTRICT_TILES,
    NEIGHBOURHOODS,
    RANKING,
    TRAITS,
    matches,
)
from streetdiff.studies.similar.atlas_search import defaults_of, search_atlas
from streetdiff.studies.similar.ranking import ranking_of, yardstick_note
from streetdiff.studies.similar.traits import traits_table
from streetdiff.tiles.grid import OUTLINE

SECTORS = "sectors"
DRAWN_MATCHES = 3
Found = dict[Schema, pd.DataFrame]  # the closest tiles and any closest neighbourhoods
_LARGE_CITY = 100_000


def similar(
    city: CityLike,
    among: CitiesLike = (),
    *,
    country: str | None = None,
    min_population: int | None = None,
    own_ground: bool | None = None,
    streets: bool | None = None,
    districts: DistrictsLike | None = None,
    district_column: str | None = None,
    model: ModelChoice = None,
    progress: Progress = SILENT,
    **options: Unpack[StudyOptions],
) -> Result:
    """Rank cities by their distance from one, and find each of its tiles' closest tiles.

    With no candidates, every entry of the atlas is ranked, and the first ten get rates.

    Args:
        city: In any form that `load` takes.
        among: The candidates, in any form that `compare` takes. Default: the atlas.
        country: Such as "PT". Alone, it narrows the atlas. With `among`, `min_population` or
            `osm`, it adds the country's cities from the gazetteer to the candidates.
        min_population: Of those cities. Default: 100,000.
        own_ground: Also rank the atlas's entries that lie on the city's own ground.
        streets: Get the streets of the atlas's first matches, to draw them. They are downloaded,
            or cut from `osm`. No figure changes.
        districts: Polygons, or "sectors". For each, neighbourhoods elsewhere are ranked too.
        district_column: The column with the districts' names.
        model: A model's name, your own `Model`, or a list of them. Default: "morphology".
        progress: Is told of each long step. By default nothing is shown.
        **options: The command line's options as keywords, such as `tile_size=500` or `seed=1`.

    Returns:
        A `Result` with the tables "ranking", "closest_tiles" and, with districts, "neighbourhoods".
        "traits" places each city and each best neighbourhood among the atlas's cities.

    Raises:
        InputError: A city or an option cannot be used.
        IncompleteStudyError: Some cities or fits failed. Its `result` holds the rest.

    Examples:
        >>> result = sd.similar("sample:auckland", ["sample:bucaramanga"])
        >>> result.tables["ranking"][["rank", "city"]]
           rank         city
        0     1  Bucaramanga
    """
    check_options(
        country=(country, str),
        min_population=(min_population, int),
        own_ground=(own_ground, bool),
        district_column=(district_column, str),
    )
    is_sectors = isinstance(districts, str) and districts == SECTORS
    polygons = (
        None if districts is None or is_sectors else read_districts(districts, district_column)
    )
    if district_column is not None and polygons is None:
        raise InputError.of(
            "column_without_districts",
            "{--district-column} needs {--districts:FILE}.",
            "Give that, or drop it.",
        )
    if min_population is not None and country is None:
        raise InputError.of(
            "population_without_country",
            "{--min-population} applies to {--country}.",
            "Give that, or drop it.",
        )
    candidates = as_items(among)
    active = options_for_drawing(streets)
    has_extract = options.get("osm") and not streets
    is_from_gazetteer = bool(candidates or has_extract or min_population is not None)
    if country is not None and is_from_gazetteer:
        candidates += _cities_of(country, _LARGE_CITY if min_population is None else min_population)
        if not candidates:
            raise InputError.of(
                "no_city_so_large",
                "No city of {country} is that large.",
                "Lower {--min-population}.",
                country=country,
            )
    if not candidates:
        atlas = open_atlas(Reading(atlas=options.get("atlas")).atlas)
        study = Study(
            [city],
            model,
            options,
            progress,
            defaults=defaults_of(atlas),
            atlas=atlas,
            uses_atlas=True,
            active=active,
        )
        if study.attribute:
            raise InputError.of(
                "attribute_in_atlas",
                "The atlas is searched by shape alone.",
                "Drop {--attribute}, or name the candidates, such as atlas:milan.",
            )
        draft, found = _in_the_atlas(
            study, country, bool(own_ground), districts is not None, polygons
        )
        city_of: Callable[[int], City] = cache(study.atlas.city)
    elif own_ground:
        raise InputError.of(
            "own_ground_without_atlas",
            "{--own-ground} applies to a search of the atlas.",
            "Drop it, or the candidates.",
        )
    else:
        if all(options.get(name) is None for name in ("osm", "date", "boundary")):
            city = _saved_namesake(city, candidates) or city
        arrange = partial(_candidates_apart, boundary=options.get("boundary"))
        study = Study(
            [city, *candidates], model, options, progress, arrange, uses_atlas=True, active=active
        )
        draft, found = _among_candidates(study, districts is not None, polygons)
        city_of = study.cities[1:].__getitem__
    draft.tables |= matches.as_saved(found)
    if has_context(study):
        draft.tables[TRAITS] = _traits(draft, found, city_of, polygons)
    if streets:
        _draw_first_matches(draft)
    if not candidates or not all(city.has_streets for city in study.cities):
        draft.tables |= matches.views(study, found, city_of, polygons, has_drawings=bool(streets))
    return draft.result("similar", subject=study.cities[0].label)


def _traits(
    draft: Draft, found: Found, city_of: Callable[[int], City], polygons: Districts | None
) -> pd.DataFrame:
    """Of every city of the study, and of each district and its best match."""
    tiles, subject = draft.tables[TILES], draft.study.cities[0].label
    places: list[tuple[str | None, str, pd.DataFrame]] = [
        (None, label, own) for label, own in tiles.groupby("city", sort=False)
    ]
    if NEIGHBOURHOODS in found:
        members = tiles[tiles["city"] == subject].merge(draft.tables[DISTRICT_TILES], on="tile")
        for match in found[NEIGHBOURHOODS].query("rank == 1").itertuples():
            outline = np.array([getattr(match, side) for side in OUTLINE])
            polygon = (polygons or {}).get(match.neighbourhood)
            around = matches.tiles_of_match(city_of(match.entry), outline, polygon)
            places.append((match.district, subject, members[members["district"] == match.district]))
            places.append((match.district, match.city, around[around["is_match"]]))
    table = traits_table(draft.study, places)
    mixes = draft.tables[PATTERN_SHARES]
    is_straight = table["city"].isin(mixes["city"][mixes["basis"] != SHAPES])
    table.loc[is_straight & (table["trait"] == CURVILINEAR), ["value", "percentile"]] = np.nan
    return table


def _draw_first_matches(draft: Draft) -> None:
    study, ranking = draft.study, draft.tables[RANKING]
    ranked = ranking["city"][~on_common_ground(ranking)]
    by_label = {city.label: city for city in study.cities}
    first = [study.cities[0].label, *ranked[ranked.isin(list(by_label))].head(DRAWN_MATCHES)]
    drawn = with_drawings(study, [by_label[label] for label in first])
    study.cities = list((by_label | dict(zip(first, drawn, strict=True))).values())


def _in_the_atlas(
    study: Study,
    country: str | None,
    own_ground: bool,
    has_districts: bool,
    polygons: Districts | None,
) -> tuple[Draft, Found]:
    searched = search_atlas(study, country, own_ground)
    draft, subject, names = searched.draft, study.cities[0], searched.entries[["city", "country"]]
    _note_yardstick(draft, f"entry among the first {len(study.cities) - 1}")
    with study.timing("match"):
        [points] = study.tile_points([subject])
        found = {CLOSEST_TILES: matches.closest_tiles(subject, points, searched.tiles(), names)}
        if has_districts:
            means = _district_means(draft, points, polygons)
            places = (squares(tiles, subject.tiling.tile_size) for tiles in searched.tiles())
            found[NEIGHBOURHOODS] = matches.closest_neighbourhoods(means, places, names)
    return draft, found


def _among_candidates(
    study: Study, has_districts: bool, polygons: Districts | None
) -> tuple[Draft, Found]:
    study.prepare(2, LEAST_TILES)
    if study.entries[0].label in study.failures:
        study.fail()
    subject, *others = study.cities
    draft = train_and_rate(study, [(0, number) for number in range(1, len(study.cities))])
    countries = {other.label: country_of(other) for other in others}
    draft.tables[RANKING] = ranking_of(draft.tables[RATES], countries)
    _note_yardstick(draft, "candidate")

    points, *elsewhere = study.tile_points(study.cities)
    tiles = matches.tiles_of(others, elsewhere)
    names = pd.DataFrame(list(countries.items()), columns=["city", "country"], dtype="str")
    found = {CLOSEST_TILES: matches.closest_tiles(subject, points, tiles, names)}
    if has_districts:
        means = _district_means(draft, points, polygons)
        places = chain.from_iterable(
            map(matches.neighbourhoods_of, others, tiles, repeat(polygons))
        )
        found[NEIGHBOURHOODS] = matches.closest_neighbourhoods(means, places, names)
    return draft, found


def _note_yardstick(draft: Draft, what: str) -> None:
    if draft.study.models:
        has_halves = pd.notna(draft.tables[CITIES]["yardstick"].iloc[0])
        if note := yardstick_note(draft.tables[RATES], has_halves, what):
            draft.study.add_note(note)


def _district_means(draft: Draft, points: Array, polygons: Districts | None) -> dict[str, Array]:
    """Also keeps each district's tiles, so that the report can show where it lies."""
    study, subject = draft.study, draft.study.cities[0]
    parts = divide(subject, polygons)
    members = [
        (name, tile) for name, rows in parts.items() for tile in subject.table["tile"].iloc[rows]
    ]
    draft.tables[DISTRICT_TILES] = pd.DataFrame(members, columns=["district", "tile"], dtype="str")
    if polygons is None:
        study.add_note(sectors_note(subject))
    if empty := [name for name, rows in parts.items() if not len(rows)]:
        study.note(
            "empty_districts",
            "No tile of {subject} lies in: {districts}.",
            subject=subject.label,
            districts=", ".join(empty),
        )
    return {name: points[rows].mean(axis=0) for name, rows in parts.items() if len(rows)}


def _cities_of(country: str, min_population: int) -> list[dict[str, Place]]:
    places = places_in(country, min_population)
    namesakes = Counter(place.name for place in places)
    labels = [
        place.name + (f" ({place.lat:.1f},{place.lon:.1f})" if namesakes[place.name] > 1 else "")
        for place in places
    ]
    return [{label: place} for label, place in zip(labels, places, strict=True)]


def _saved_namesake(city: CityLike, candidates: list[Any]) -> City | None:
    """The city of that name in a saved result among the candidates."""
    if not isinstance(city, str):
        return None
    results = [item for item in candidates if isinstance(item, Result)]
    for is_meant in (city.__eq__, lambda label: fold(label) == fold(city)):
        for result in results:
            if label := next(filter(is_meant, result.labels), None):
                return result.city(label)
    return None


def _candidates_apart(entries: list[Entry], boundary: Any) -> list[Entry]:
    """The candidates without the city's boundary, and without the city, which lists often hold."""
    others = [
        replace(entry, reading=replace(entry.reading, boundary=None))
        if isinstance(entry, Request) and entry.reading.boundary is boundary
        else entry
        for entry in entries[1:]
        if not _is_same(entry, entries[0])
    ]
    if len(others) < len(entries) - 1:
        log.info(f"{entries[0].label} is also among the candidates, and is left out of them.")
    return [entries[0], *others]


def _is_same(one: Entry, other: Entry) -> bool:
    has_label = one.label == other.label
    if isinstance(one, City) or isinstance(other, City):
        return has_label
    if one.source is None and other.source is None and one.place and other.place:
        apart_m = great_circle_m(one.place.point, other.place.point)
        return (
            bool(apart_m < (30_000 if has_label else SAME_PLACE_M))
            and one.reading.date == other.reading.date
        )
    return has_label and isinstance(one.source, Path) and str(one.source) == str(other.source)
