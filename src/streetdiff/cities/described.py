"""Each city's described windows and street patterns, from the cache or from its network."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from streetdiff import cache
from streetdiff.arrays import Array, digest
from streetdiff.cities.city import City, cleaned_network
from streetdiff.cities.ground import Measures, measure_ground
from streetdiff.descriptions.attribute_columns import (
    category_columns,
    hierarchy_columns,
    number_columns,
)
from streetdiff.descriptions.attributes import AttributeUse
from streetdiff.descriptions.cover import Cover
from streetdiff.descriptions.numbers import describe_tiles, describe_windows
from streetdiff.descriptions.windows import Fabric, enough_junctions, lay_windows
from streetdiff.network.packed import PackedNetworks
from streetdiff.patterns.rules import Survey, grain_of, measure_tiles, pattern_of
from streetdiff.sources.attributes import Attributes
from streetdiff.sources.places.nearest import place_names
from streetdiff.workers import EVERY_CORE, Workers

STORED_GRIDS = 4  # of a city without streets
_FAR_APART_FIRST = [0, 3, 1, 2]
_TILES_PER_SECOND = 3_000


def has_windows(city: City) -> bool:
    """False for tiles that came cut, and for a city from a result of format 1."""
    return not city.has_streets or (city.networks is not None and not city.facts.precut)


def windows_of(
    cities: Sequence[City], grids: int, workers: Workers = EVERY_CORE, *, on_windows: bool = True
) -> list[Array]:
    """Each city's descriptions, (tiles, grids, columns), with NaN for a window that is not used.

    Cities must be described alike. So if one has no windows, or `on_windows` is false, all give
    their tiles, as one grid. The columns of a study's attributes follow those of the shape.
    """
    on_windows = on_windows and all(map(has_windows, cities))
    shapes = _window_shapes(cities, grids, workers) if on_windows else map(_tile_shapes, cities)
    return [
        with_values(city, described, on_windows=on_windows)
        for city, described in zip(cities, shapes, strict=True)
    ]


def _tile_shapes(city: City) -> Array:
    return describe_tiles(city.tiles, area_km2=(city.tiling.tile_size / 1000) ** 2)[:, None]


def _window_shapes(cities: Sequence[City], grids: int, workers: Workers) -> list[Array]:
    measured = iter(_from_streets([city for city in cities if city.has_streets], grids, workers))
    return [
        next(measured) if city.windows is None else _first_grids(city.windows, grids)
        for city in cities
    ]


def _first_grids(windows: Array, grids: int) -> Array:
    """So many of the stored positions of the grid. A tile that would have no window keeps one."""
    if grids >= windows.shape[1]:
        return windows
    chosen = windows[:, _FAR_APART_FIRST[:grids]]
    is_used = ~np.isnan(windows[:, :, 0])
    empty = np.flatnonzero(~is_used[:, _FAR_APART_FIRST[:grids]].any(axis=1))
    chosen[empty, 0] = windows[empty, is_used[empty].argmax(axis=1)]
    return chosen


def _from_streets(cities: Sequence[City], grids: int, workers: Workers) -> list[Array]:
    keys = [_key(city, grids) for city in cities]
    found = {key: stored["windows"] for key in keys if (stored := cache.fetch("features", key))}
    missing: dict[tuple[PackedNetworks, float], dict[str, Array]] = {}
    for key, city in zip(keys, cities, strict=True):
        if key not in found and city.networks:  # the districts of a city share its network
            missing.setdefault((city.networks, city.tiling.tile_size), {})[key] = city.outlines
    tiles = sum(len(outlines) for parts in missing.values() for outlines in parts.values())
    tasks = ((parts, (*of_city, list(parts.values()), grids)) for of_city, parts in missing.items())
    for parts, described in workers.run(
        "Describing streets", _describe, tasks, len(missing), seconds=tiles / _TILES_PER_SECOND
    ):
        for key, windows in zip(parts, described, strict=True):
            cache.store("features", key, {"windows": windows})
            found[key] = windows
    return [found[key] for key in keys]


def _key(city: City, grids: int) -> str:
    network = city.networks and city.networks.file_name
    ground = digest(city.outlines), city.tiling.tile_size
    return cache.key_of(cache.code_version(), "windows", network, ground, grids)


def _describe(
    networks: PackedNetworks, tile_size_m: float, parts: list[Array], grids: int
) -> list[Array]:
    fabric = Fabric(networks.cleaned())
    windows = describe_ground(fabric, np.concatenate(parts), tile_size_m, grids, networks.edge())
    return np.split(windows, np.cumsum([len(outlines) for outlines in parts])[:-1])


def describe_ground(
    fabric: Fabric, outlines: Array, tile_size_m: float, grids: int, edge: Array
) -> Array:
    """The windows of the tiles with these outlines, as `windows_of` gives them.

    A window that the data's `edge` cuts is not used, unless it is its tile's least cut.
    """
    laid = lay_windows(fabric, outlines, grids, edge, tile_size_m)
    cover = fabric.cover(laid.centres.reshape(-1, 2), tile_size_m)
    descriptions = describe_windows(cover)
    windows = descriptions.reshape(len(outlines), grids, descriptions.shape[1])
    junctions = np.diff(cover.junctions.indptr).reshape(-1, grids)
    windows[~enough_junctions(junctions, laid.is_seen)] = np.nan
    return windows


def with_values(city: City, windows: Array, *, on_windows: bool) -> Array:
    """Its descriptions, (tiles, grids, columns), and after them the columns of its attributes."""
    if not city.facts.attribute_uses or city.networks is None:
        return windows
    if on_windows:
        network = cleaned_network(city.networks)
        fabric = Fabric(network)
        size_m, edge = city.tiling.tile_size, city.networks.edge()
        centres = lay_windows(fabric, city.outlines, windows.shape[1], edge, size_m).centres
        cover = fabric.cover(centres.reshape(-1, 2), size_m)
        streets = np.arange(len(fabric.link))
        links = len(fabric.shape.ends)
        attributes = network.attributes.blend(streets, fabric.link, network.length_m, links)
    else:
        cover, attributes = Cover.of_tiles(city.tiles, disc=True), city.street_attributes()
    columns = _columns(cover, attributes, city.facts.attribute_uses)
    columns = columns.reshape(*windows.shape[:2], columns.shape[1])
    columns[np.isnan(windows[:, :, 0])] = np.nan
    return np.concatenate([windows, columns], axis=2)


def _columns(cover: Cover, attributes: Attributes, uses: Sequence[AttributeUse]) -> Array:
    parts = []
    for use in uses:
        values = use.values(attributes)
        if use.kind == "hierarchy":
            parts.append(hierarchy_columns(cover, values))
        elif use.kind == "number":
            parts.append(number_columns(cover, values))
        else:
            code, categories = pd.factorize(values)
            parts.append(category_columns(cover, np.where(values == "", -1, code), categories))
    return np.hstack(parts).astype(np.float32)


def with_survey(city: City) -> City:
    """The city with its tiles' measures and places, so that the cache keeps them with it."""
    measures = city.surveyed or measure_tiles(city.tiles)
    return replace(city, surveyed=measures | {"place": place_names(city.centres).astype(str)})


def tile_places(city: City) -> Array:
    """Where each tile lies, as "3 km north-east of Ans"."""
    return city.surveyed["place"] if "place" in city.surveyed else place_names(city.centres)


def tile_measures(cities: Sequence[City], workers: Workers = EVERY_CORE) -> list[pd.DataFrame]:
    """For each city, a row per tile: the mean measures of its windows, `pattern` and `grain`.

    The measures are those of `Survey.measure`. A city without windows is measured on its tiles'
    own streets. `curved` is NaN throughout a city whose streets are all drawn straight.
    """
    # Cities from an atlas or a saved result come without a survey.
    keys = [
        _measures_key(city) if not city.surveyed and has_windows(city) and len(city.tiles) else ""
        for city in cities
    ]
    found = {key: stored for key in keys if key and (stored := cache.fetch("features", key))}
    missing: dict[tuple[PackedNetworks, float], dict[str, Array]] = {}
    for key, city in zip(keys, cities, strict=True):
        if key and key not in found and city.networks:  # districts share their city's network
            missing.setdefault((city.networks, city.tiling.tile_size), {})[key] = city.outlines
    tiles = sum(len(outlines) for parts in missing.values() for outlines in parts.values())
    tasks = ((parts, (*of_city, list(parts.values()))) for of_city, parts in missing.items())
    for parts, measured in workers.run(
        "Describing streets", _measure_parts, tasks, len(missing), seconds=tiles / _TILES_PER_SECOND
    ):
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


def _measures_key(city: City) -> str:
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
