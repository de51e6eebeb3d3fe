"""The street pattern, the grain and the place of each tile of some cities."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from streetdiff import cache
from streetdiff.arrays import Array, digest
from streetdiff.cities.city import City
from streetdiff.cities.described import has_windows
from streetdiff.cities.ground import Measures, measure_ground
from streetdiff.network.packed import PackedNetworks
from streetdiff.patterns.rules import Survey, grain_of, measure_tiles, pattern_of
from streetdiff.sources.places.nearest import place_names
from streetdiff.workers import run_tasks, worker_count

_TILES_PER_SECOND = 3_000


def with_survey(city: City) -> City:
    """The city with its tiles' measures and places, so that the cache keeps them with it."""
    measures = city.surveyed or measure_tiles(city.tiles)
    return replace(city, surveyed=measures | {"place": place_names(city.centres).astype(str)})


def tile_places(city: City) -> Array:
    """Where each tile lies, as "3 km north-east of Ans"."""
    return city.surveyed["place"] if "place" in city.surveyed else place_names(city.centres)


def tile_measures(cities: Sequence[City], jobs: int | None = None) -> list[pd.DataFrame]:
    """For each city, a row per tile: the mean measures of its windows, `pattern` and `grain`.

    The measures are those of `Survey.measure`. A city without windows is measured on its tiles'
    own streets. `curved` is NaN throughout a city whose streets are all drawn straight.
    """
    # Cities from an atlas or a saved result come without a survey.
    keys = [
        _key(city) if not city.surveyed and has_windows(city) and len(city.tiles) else ""
        for city in cities
    ]
    found = {key: stored for key in keys if key and (stored := cache.fetch("features", key))}
    missing: dict[tuple[PackedNetworks, float], dict[str, Array]] = {}
    for key, city in zip(keys, cities, strict=True):
        if key and key not in found and city.networks:  # districts share their city's network
            missing.setdefault((city.networks, city.tiling.tile_size), {})[key] = city.outlines
    tiles = sum(len(outlines) for parts in missing.values() for outlines in parts.values())
    workers = worker_count(jobs, len(missing), seconds=tiles / _TILES_PER_SECOND)
    tasks = ((parts, (*of_city, list(parts.values()))) for of_city, parts in missing.items())
    for parts, measured in run_tasks(_measure_parts, tasks, workers):
        for key, measures in zip(parts, measured, strict=True):
            found[key] = {
                "names": np.array(list(measures)),
                "values": np.array([*measures.values()]),
            }
            cache.store("features", key, found[key])
    return [
        _named(
            dict(zip(found[key]["names"].tolist(), found[key]["values"], strict=True))
            if key
            else _own_measures(city)
        )
        for key, city in zip(keys, cities, strict=True)
    ]


def _own_measures(city: City) -> Measures:
    surveyed = {name: values for name, values in city.surveyed.items() if name != "place"}
    return (
        surveyed
        if surveyed and (city.networks or not city.has_streets)
        else measure_tiles(city.tiles)
    )


def _named(measures: Measures) -> pd.DataFrame:
    return pd.DataFrame(measures | {"pattern": pattern_of(measures), "grain": grain_of(measures)})


def _key(city: City) -> str:
    network = city.networks and city.networks.file_name
    ground = digest(city.outlines), city.tiling.tile_size
    return cache.key_of(cache.code_version(), "patterns", network, ground)


def _measure_parts(
    networks: PackedNetworks, tile_size_m: float, parts: list[Array]
) -> list[Measures]:
    survey = Survey(networks.cleaned())
    measures = measure_ground(survey, np.concatenate(parts), tile_size_m, networks.edge())
    ends = np.cumsum([len(outlines) for outlines in parts])
    return [
        {name: values[end - len(outlines) : end] for name, values in measures.items()}
        for outlines, end in zip(parts, ends, strict=True)
    ]
