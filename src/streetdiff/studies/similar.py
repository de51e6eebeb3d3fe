"""The cities most like one city, and each of its tiles' closest tiles elsewhere."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from streetdiff.analysis.descriptors import tile_points
from streetdiff.arrays import Array
from streetdiff.cities.city import City
from streetdiff.cities.districts import Districts, divide, read_districts
from streetdiff.cities.sectors import sectors_note
from streetdiff.errors import InputError, checked, naming_keywords
from streetdiff.evaluation.ground import SAME_PLACE_M
from streetdiff.geometry.earth import great_circle_m, middle
from streetdiff.keywords import StudyOptions
from streetdiff.models.catalogue import ModelChoice
from streetdiff.progress import SILENT, Progress, log
from streetdiff.results.result import Result
from streetdiff.sources.places.gazetteer import Place, fold, places_in
from streetdiff.sources.request import Request
from streetdiff.studies.assembly.ranking import country_of, ranking_of, yardstick_note
from streetdiff.studies.assembly.rates import train_and_rate
from streetdiff.studies.setup.entries import Entry, as_items
from streetdiff.studies.setup.inputs import CitiesLike, CityLike, DistrictsLike
from streetdiff.studies.setup.study import LEAST_TILES, Study
from streetdiff.tiles.blocks import blocks_at

SECTORS = "sectors"
_LARGE_CITY = 100_000
_CLOSEST_TILES, _CLOSEST_NEIGHBOURHOODS = 3, 10
_NEIGHBOURHOOD_KM, _NEIGHBOURHOOD_TILES = 3, 4


@naming_keywords
def similar(
    city: CityLike,
    among: CitiesLike = (),
    *,
    country: str | None = None,
    min_population: int | None = None,
    districts: DistrictsLike | None = None,
    district_column: str | None = None,
    model: ModelChoice = None,
    progress: Progress = SILENT,
    **options: Unpack[StudyOptions],
) -> Result:
    """Rank candidates by their distance from one city, and find each tile's closest tiles.

    Args:
        city: In any form that `load` takes.
        among: The candidates, in any form that `compare` takes.
        country: Add this country's cities to the candidates, such as "PT".
        min_population: Of those cities. Default: 100,000.
        districts: Polygons, or "sectors". For each, neighbourhoods elsewhere are ranked too.
        district_column: The column with the districts' names.
        model: A model's name, your own `Model`, or a list of them. Default: "morphology".
        progress: Is told of each long step. By default nothing is shown.
        **options: The command line's options as keywords, such as `tile_size=500` or `seed=1`.

    Returns:
        A `Result` with the tables "ranking", "closest_tiles" and, with districts, "neighbourhoods".

    Raises:
        InputError: A city or an option cannot be used.
        IncompleteStudyError: Some cities or fits failed. Its `result` holds the rest.

    Example:
        >>> result = sd.similar("sample:auckland", ["sample:bucaramanga"])
        >>> result.tables["ranking"][["rank", "city"]]
           rank         city
        0     1  Bucaramanga
    """
    for flag, value, kind in (
        ("--country", country, str),
        ("--min-population", min_population, int),
        ("--district-column", district_column, str),
    ):
        if value is not None:
            checked(flag, value, kind)
    is_sectors = isinstance(districts, str) and districts == SECTORS
    polygons = (
        None if districts is None or is_sectors else read_districts(districts, district_column)
    )
    if district_column is not None and polygons is None:
        raise InputError("--district-column needs --districts FILE. Give that, or drop it.")
    if min_population is not None and country is None:
        raise InputError("--min-population applies to --country. Give that, or drop it.")
    candidates = as_items(among)
    if country is not None:
        candidates += _cities_of(country, _LARGE_CITY if min_population is None else min_population)
    if all(options.get(name) is None for name in ("osm", "date", "boundary")):
        city = _saved_namesake(city, candidates) or city
    arrange = partial(_candidates_apart, boundary=options.get("boundary"))
    study = Study([city, *candidates], model, options, progress, arrange=arrange)
    study.prepare(2, LEAST_TILES)
    if study.entries[0].label in study.failures:
        study.fail()
    subject, *others = study.cities
    draft = train_and_rate(study, [(0, number) for number in range(1, len(study.cities))])

    rates, by_city = draft.tables["rates"], draft.tables["cities"]
    draft.tables["ranking"] = ranking_of(
        rates, {other.label: country_of(other) for other in others}
    )
    if study.models and (note := yardstick_note(rates, pd.notna(by_city["yardstick"].iloc[0]))):
        study.note(note)
    of_subject, *elsewhere = tile_points(study.cities, study.settings.evaluation.grids)
    draft.tables["closest_tiles"] = _closest_tiles(subject, of_subject, others, elsewhere)
    if districts is not None:
        parts = divide(subject, polygons)
        if polygons is None:
            study.note(sectors_note(subject))
        if empty := [name for name, rows in parts.items() if not len(rows)]:
            study.note(f"No tile of {subject.label} lies in: {', '.join(empty)}.")
        means = {name: of_subject[rows].mean(axis=0) for name, rows in parts.items() if len(rows)}
        draft.tables["neighbourhoods"] = _closest_neighbourhoods(means, others, elsewhere, polygons)
    return draft.result("similar", subject=subject.label)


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


def _closest_tiles(
    subject: City, of_subject: Array, others: Sequence[City], elsewhere: list[Array]
) -> pd.DataFrame:
    from sklearn.neighbors import NearestNeighbors

    neighbours = NearestNeighbors(n_neighbors=_CLOSEST_TILES).fit(np.concatenate(elsewhere))
    distance, found = neighbours.kneighbors(of_subject)
    labels = np.repeat([city.label for city in others], [len(city.tiles) for city in others])
    names = np.concatenate([city.table["tile"] for city in others])
    return pd.DataFrame(
        {
            "tile": subject.table["tile"].to_numpy().repeat(_CLOSEST_TILES),
            "rank": np.tile(np.arange(1, _CLOSEST_TILES + 1), len(of_subject)),
            "city": labels[found.ravel()],
            "closest_tile": names[found.ravel()],
            "distance": distance.ravel().astype(float),
        }
    )


def _closest_neighbourhoods(
    means: dict[str, Array],
    others: Sequence[City],
    elsewhere: list[Array],
    polygons: Districts | None,
) -> pd.DataFrame:
    places, centroids = [], []
    for city, descriptions in zip(others, elsewhere, strict=True):
        for name, rows in _neighbourhoods(city, polygons).items():
            lon, lat = middle(city.centres[rows]).round(4)
            places.append((city.label, name, lat, lon, len(rows)))
            centroids.append(descriptions[rows].mean(axis=0))
    if not means or not places:
        raise InputError("No district holds tiles to compare. Check that they cover the city.")
    rows_out = [
        (district, rank, *places[at], distances[at])
        for district, distances in zip(means, cdist(list(means.values()), centroids), strict=True)
        for rank, at in enumerate(np.argsort(distances)[:_CLOSEST_NEIGHBOURHOODS], 1)
    ]
    columns = [
        "district",
        "rank",
        "city",
        "neighbourhood",
        "lat",
        "lon",
        "tiles",
        "distance_not_a_rate",
    ]
    return pd.DataFrame(rows_out, columns=columns)


def _neighbourhoods(city: City, polygons: Districts | None) -> dict[str, Array]:
    """The file's districts where it covers this city too, or else squares of 3 by 3 tiles."""
    named = {name: rows for name, rows in divide(city, polygons or {}).items() if len(rows)}
    if named:
        return named
    block = blocks_at(city.centres, _NEIGHBOURHOOD_KM * city.tiling.tile_size / 1000)
    squares = [np.flatnonzero(block == number) for number in np.unique(block)]
    return {
        "round {1:.3f},{0:.3f}".format(*middle(city.centres[rows])): rows
        for rows in squares
        if len(rows) >= _NEIGHBOURHOOD_TILES
    }
