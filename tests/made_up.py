"""Small cities whose properties are known, and ways to save streets as users' files."""

import json
from functools import cache
from pathlib import Path

import geopandas as gpd
import numpy as np
import osmium
import pytest
import shapely
from pyproj import Proj

import streetdiff as sd
from streetdiff.sources.samples import sample_lines, sample_path

STORED = Path(__file__).with_name("data")  # examples of each released format
SHARED = Path(__file__).parents[2] / "shared" / "data" / "files"
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="the shared data is not here")


def placed(lines, lon=10.0, lat=45.0, **columns):
    """Lines in metres round a point, as a GeoDataFrame in degrees."""
    projection = Proj(proj="aeqd", lon_0=lon, lat_0=lat, datum="WGS84")
    shapes = [
        line if isinstance(line, shapely.Geometry) else shapely.LineString(line) for line in lines
    ]
    moved = shapely.transform(shapes, lambda xy: np.column_stack(projection(*xy.T, inverse=True)))
    return gpd.GeoDataFrame(columns, geometry=moved, crs=4326)


def grid_lines(km=6, spacing=160, jitter=12, dead_ends=0.0, seed=0):
    """A shaken grid. With `dead_ends`, that share of its north-south streets stop halfway."""
    rng = np.random.default_rng(seed)
    axis = np.arange(-km * 500, km * 500 + 1, spacing, dtype=float)
    points = np.stack(np.meshgrid(axis, axis), axis=-1)
    points += rng.normal(0, jitter, points.shape)
    across = np.stack([points[:, :-1], points[:, 1:]], axis=2).reshape(-1, 2, 2)
    up = np.stack([points[:-1], points[1:]], axis=2).reshape(-1, 2, 2)
    cut = rng.random(len(up)) < dead_ends
    up[cut, 1] = up[cut].mean(axis=1)
    return shapely.linestrings(np.concatenate([across, up]))


def grid_city(lon=10.0, lat=45.0, **shape):
    return placed(grid_lines(**shape), lon, lat)


@cache
def town(label, lon, **shape):
    return sd.load(grid_city(lon, **shape), label=label)


def three_towns():
    """Fine and Twin are draws of one pattern; Coarse has larger blocks."""
    return [town("Fine", 10), town("Twin", 20, seed=1), town("Coarse", 30, spacing=230, seed=2)]


@cache
def sample_elements(label, half_deg=1.0):
    """A real sample's centre as Overpass elements, with one-way streets and paths sprinkled in."""
    paths = sample_lines(sample_path(label))
    near = (np.abs(paths.points - np.median(paths.points, axis=0)) < half_deg).all(axis=1)
    paths, _ = paths.split(near[paths.point_index])
    rng = np.random.default_rng(0)
    extras = [
        {"oneway": "yes"},
        {"oneway": "-1"},
        {"junction": "roundabout"},
        {"highway": "footway"},
    ]
    nodes = [
        {"type": "node", "id": n + 1, "lon": x, "lat": y}
        for n, (x, y) in enumerate(paths.points.tolist())
    ]
    ways = []
    for refs in np.split(paths.point_index + 1, paths.offsets[1:-1]):
        for part in (refs[:3], refs[2:]) if len(refs) > 3 else (refs,):
            tags = {"highway": "residential"} | (
                extras[rng.integers(4)] if rng.random() < 0.15 else {}
            )
            ways.append({"type": "way", "id": len(ways) + 1, "nodes": part.tolist(), "tags": tags})
    return nodes + ways


def write_osm(path, elements):
    if path.suffix == ".json":
        path.write_text(json.dumps({"elements": elements}))
        return path
    with osmium.SimpleWriter(str(path)) as writer:
        for one in elements:
            if one["type"] == "node":
                writer.add_node(
                    osmium.osm.mutable.Node(id=one["id"], location=(one["lon"], one["lat"]))
                )
            else:
                writer.add_way(
                    osmium.osm.mutable.Way(id=one["id"], nodes=one["nodes"], tags=one["tags"])
                )
    return path


def same_tiles(one, other):
    return all(
        np.array_equal(a, b)
        for a, b in zip(vars(one.tiles).values(), vars(other.tiles).values(), strict=True)
    )


def kilometres(**columns):
    """A line of 1 km, drawn from west to east, for each row of the columns."""
    count = len(next(iter(columns.values())))
    return placed([[(0, 100 * n), (1000, 100 * n)] for n in range(count)], **columns)


def km(source, **options):
    return round(sd.load(source, **options).network.length_m.sum() / 1000, 1)


def notes_of(city_or_result):
    """The values of each note, by its code."""
    is_city = isinstance(city_or_result, sd.City)
    notes = (city_or_result.facts if is_city else city_or_result.record).notes
    return {note.code: note.values for note in notes}
