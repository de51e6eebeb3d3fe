"""The described windows of cities, from the cache or from their networks."""

from collections.abc import Sequence

import numpy as np

from streetdiff import cache
from streetdiff.arrays import Array, digest
from streetdiff.cities.city import City
from streetdiff.cities.values import with_values
from streetdiff.descriptions.edge import lay_windows
from streetdiff.descriptions.numbers import describe_tiles, describe_windows
from streetdiff.descriptions.windows import Fabric, enough_junctions
from streetdiff.network.packed import PackedNetworks
from streetdiff.workers import run_tasks, worker_count

STORED_GRIDS = 4  # of a city without streets
_FAR_APART_FIRST = [0, 3, 1, 2]
_TILES_PER_SECOND = 3_000


def has_windows(city: City) -> bool:
    """False for tiles that came cut, and for a city from a result of format 1."""
    return not city.has_streets or (city.networks is not None and not city.facts.precut)


def windows_of(
    cities: Sequence[City], grids: int, jobs: int | None = None, *, on_windows: bool = True
) -> list[Array]:
    """Each city's descriptions, (tiles, grids, columns), with NaN for a window that is not used.

    Cities must be described alike. So if one has no windows, or `on_windows` is false, all give
    their tiles, as one grid. The columns of a study's attributes follow those of the shape.
    """
    on_windows = on_windows and all(map(has_windows, cities))
    shapes = _window_shapes(cities, grids, jobs) if on_windows else map(_tile_shapes, cities)
    return [
        with_values(city, described, on_windows=on_windows)
        for city, described in zip(cities, shapes, strict=True)
    ]


def _tile_shapes(city: City) -> Array:
    return describe_tiles(city.tiles, area_km2=(city.tiling.tile_size / 1000) ** 2)[:, None]


def _window_shapes(cities: Sequence[City], grids: int, jobs: int | None) -> list[Array]:
    measured = iter(_from_streets([city for city in cities if city.has_streets], grids, jobs))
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


def _from_streets(cities: Sequence[City], grids: int, jobs: int | None) -> list[Array]:
    keys = [_key(city, grids) for city in cities]
    found = {key: stored["windows"] for key in keys if (stored := cache.fetch("features", key))}
    missing: dict[tuple[PackedNetworks, float], dict[str, Array]] = {}
    for key, city in zip(keys, cities, strict=True):
        if key not in found and city.networks:  # the districts of a city share its network
            missing.setdefault((city.networks, city.tiling.tile_size), {})[key] = city.outlines
    tiles = sum(len(outlines) for parts in missing.values() for outlines in parts.values())
    workers = worker_count(jobs, len(missing), seconds=tiles / _TILES_PER_SECOND)
    tasks = ((parts, (*of_city, list(parts.values()), grids)) for of_city, parts in missing.items())
    for parts, described in run_tasks(_describe, tasks, workers):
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
