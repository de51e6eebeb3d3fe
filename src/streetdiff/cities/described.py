"""Each city's described windows and street patterns, from the cache or from its network."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import pandas as pd

from streetdiff import cache
from streetdiff.arrays import Array, digest, offsets_of
from streetdiff.cities.city import City, survey_of
from streetdiff.descriptions.attributes import attribute_columns
from streetdiff.descriptions.cover import Cover
from streetdiff.descriptions.description import SHAPE, Description
from streetdiff.descriptions.survey import Survey, measure_bare_tiles
from streetdiff.network.packed import PackedNetworks
from streetdiff.patterns.rules import grain_of, pattern_of
from streetdiff.sources.places.nearest import place_names
from streetdiff.workers import EVERY_CORE, Workers

STORED_GRIDS = 4  # of a city without streets
_FAR_APART_FIRST = [0, 3, 1, 2]
_TILES_PER_SECOND = 3_000

# Gives arrays with a row per tile, from a survey, the tiles' outlines and their size.
_Reading: TypeAlias = Callable[[Survey, Array, float], dict[str, Array]]


def windows_of(
    cities: Sequence[City],
    grids: int,
    workers: Workers = EVERY_CORE,
    description: Description = SHAPE,
    *,
    on_windows: bool = True,
) -> list[Array]:
    """Each city's descriptions, (tiles, grids, columns), with NaN for a window that is not used.

    Cities must be described alike. So if one has no windows, or `on_windows` is false, all give
    their tiles, as one grid. The columns of a study's attributes follow the description's.
    """
    on_windows = on_windows and all(city.has_windows for city in cities)
    surveyed = [city for city in cities if on_windows and city.has_streets]
    describe = partial(_described_windows, grids=grids, description=description)
    found = _surveyed(surveyed, describe, ("windows", description.key, grids), workers)

    def windows(city: City) -> Array:
        if not on_windows:
            area_km2 = (city.tiling.tile_size / 1000) ** 2
            return description.of_tiles(city.tiles, area_km2=area_km2)[:, None]
        if city.windows is None:
            return found[city]["windows"]
        return _first_grids(city.windows, grids)

    return [_with_attributes(city, windows(city), on_windows) for city in cities]


def tile_measures(cities: Sequence[City], workers: Workers = EVERY_CORE) -> list[pd.DataFrame]:
    """For each city, a row per tile: its `Survey.measure_tiles`, `pattern` and `grain`.

    A city without windows is measured on its tiles' own streets. `curved` is NaN throughout a city
    whose streets are all drawn straight.
    """
    # Those from an atlas or a saved result come without their measures.
    lacking = [
        city for city in cities if not city.surveyed and city.has_windows and len(city.tiles)
    ]
    found = _surveyed(lacking, Survey.measure_tiles, ("measures",), workers)
    tables = []
    for city in cities:
        kept = {name: values for name, values in city.surveyed.items() if name != "place"}
        measures = found.get(city) or kept or measure_bare_tiles(city.tiles)
        names = {"pattern": pattern_of(measures), "grain": grain_of(measures)}
        tables.append(pd.DataFrame(measures | names))
    return tables


def with_places(city: City) -> City:
    """The city with its tiles' measures and places, so that the cache keeps them with it."""
    measures = city.surveyed or measure_bare_tiles(city.tiles)
    return replace(city, surveyed=measures | {"place": place_names(city.centres).astype(str)})


def tile_places(city: City) -> Array:
    """Where each tile lies, as "3 km north-east of Ans"."""
    return city.surveyed["place"] if "place" in city.surveyed else place_names(city.centres)


def _surveyed(
    cities: Sequence[City], read: _Reading, what: tuple[object, ...], workers: Workers
) -> dict[City, dict[str, Array]]:
    """What `read` gives for each city's tiles. `what` names that in the cache."""

    def compute(missing: list[int]) -> Iterator[tuple[int, dict[str, Array]]]:
        by_network: dict[tuple[PackedNetworks | None, float], list[int]] = {}
        for number in missing:  # the districts of a city share its network
            city = cities[number]
            by_network.setdefault((city.networks, city.tiling.tile_size), []).append(number)
        tasks = (
            (numbers, (read, *shared, [cities[number].outlines for number in numbers]))
            for shared, numbers in by_network.items()
        )
        seconds = sum(len(cities[number].tiles) for number in missing) / _TILES_PER_SECOND
        done = workers.run("Describing streets", _read, tasks, len(by_network), seconds=seconds)
        for numbers, parts in done:
            yield from zip(numbers, parts, strict=True)

    keys = [
        cache.key_for(
            what,
            city.networks and city.networks.file_name,
            digest(city.outlines),
            city.tiling.tile_size,
        )
        for city in cities
    ]
    found = cache.fetch_or_compute_all("features", keys, compute)
    return {cities[number]: arrays for number, arrays in found}


def _read(
    read: _Reading, networks: PackedNetworks, tile_size_m: float, parts: list[Array]
) -> list[dict[str, Array]]:
    whole = read(Survey(networks.cleaned(), networks.edge()), np.concatenate(parts), tile_size_m)
    offsets = offsets_of(np.array(list(map(len, parts))))
    return [
        {name: values[start:stop] for name, values in whole.items()}
        for start, stop in pairwise(offsets)
    ]


def _described_windows(
    survey: Survey, outlines: Array, tile_size_m: float, grids: int, description: Description
) -> dict[str, Array]:
    return {"windows": survey.describe_tiles(outlines, tile_size_m, grids, description)}


def _first_grids(windows: Array, grids: int) -> Array:
    """So many of the stored positions of the grid. A tile that would have no window keeps one."""
    if grids >= windows.shape[1]:
        return windows
    chosen = windows[:, _FAR_APART_FIRST[:grids]]
    is_used = ~np.isnan(windows[:, :, 0])
    empty = np.flatnonzero(~is_used[:, _FAR_APART_FIRST[:grids]].any(axis=1))
    chosen[empty, 0] = windows[empty, is_used[empty].argmax(axis=1)]
    return chosen


def _with_attributes(city: City, windows: Array, on_windows: bool) -> Array:
    """Its descriptions, and after them the columns of the attributes that its study uses."""
    if not city.facts.attribute_uses or city.networks is None:
        return windows
    if on_windows:
        survey = survey_of(city)
        cover = survey.lay(city.outlines, city.tiling.tile_size, windows.shape[1]).cover
        network, streets, links = (
            survey.network,
            np.arange(len(survey.link)),
            len(survey.shape.ends),
        )
        attributes = network.attributes.blend(streets, survey.link, network.length_m, links)
    else:
        cover, attributes = Cover.of_tiles(city.tiles, disc=True), city.street_attributes()
    columns = attribute_columns(cover, attributes, city.facts.attribute_uses)
    columns = columns.reshape(*windows.shape[:2], columns.shape[1])
    columns[np.isnan(windows[:, :, 0])] = np.nan
    return np.concatenate([windows, columns], axis=2)
