"""Choose the reader for a file or an object."""

import json
from pathlib import Path
from typing import Any

import geopandas as gpd

from streetdiff import limits
from streetdiff.cache import file_digest, key_of
from streetdiff.errors import InputError
from streetdiff.settings import Reading
from streetdiff.sources import gmns, layers, samples
from streetdiff.sources.lines import read_lines
from streetdiff.sources.osm_file import is_osm_file, read_osm_file
from streetdiff.sources.overpass_json import read_overpass_json
from streetdiff.sources.raw import RawStreets
from streetdiff.tables import check_file

_FORMATS = (
    "OpenStreetMap (.pbf, .osm, .osm.gz, .osm.bz2), Overpass JSON, GraphML, a GMNS folder, "
    "GeoParquet, GeoPackage, Shapefile and GeoJSON"
)
_SIDECARS = (".shx", ".dbf", ".prj", ".cpg", ".gpkg-wal")


def format_of(path: Path) -> str:
    """The reader that a path needs, from its name alone."""
    suffix = path.suffix.lower()
    if path.is_dir():
        if suffix == ".gdb":
            return "lines"
        if (path / "link.csv").exists():
            return "gmns"
        raise InputError(
            f"{path} is a folder without link.csv. Name a file in it or, for a saved result, "
            "use --cities."
        )
    check_file(path)
    if is_osm_file(path):
        return "osm"
    if suffix == samples.SUFFIX and path in map(samples.sample_path, samples.SAMPLES):
        return "sample"
    if path.name in gmns.TABLES:
        return "gmns"
    check_file(path, limits.UNPACKED_BYTES)
    if suffix in (".graphml", ".json"):
        return suffix[1:]
    if suffix in layers.SUFFIXES:
        return "lines"
    if suffix in _SIDECARS:
        raise InputError(f"{path} only goes with another file. Give the .shp or other main file.")
    if suffix in (".html", ".htm"):
        raise InputError(f"{path} is a web page, perhaps a server's error. Download it again.")
    hint = " For a table of cities, use --cities." if suffix in (".csv", ".xlsx") else ""
    raise InputError(f"{path} is not in a format that streetdiff reads: {_FORMATS}.{hint}")


def content_digest(path: Path) -> str:
    """A hash of the file and of every file that is read with it."""
    if format_of(path) == "gmns":
        parts = [_folder(path) / name for name in gmns.TABLES]
    elif path.is_dir():
        parts = sorted(path.iterdir())
    elif path.suffix.lower() in (".shp", ".gpkg"):
        endings = [*_SIDECARS, *map(str.upper, _SIDECARS)]
        parts = [path, *(path.with_suffix(ending) for ending in endings)]
    else:
        parts = [path]
    found = [file_digest(part) for part in parts if part.is_file()]
    return found[0] if len(found) == 1 else key_of(found)


def _folder(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def read_file(path: Path, reading: Reading) -> RawStreets:
    match format_of(path):
        case "osm":
            return read_osm_file(path, reading.network)
        case "sample":
            return samples.read_sample(path)
        case "gmns":
            return gmns.read_gmns(_folder(path), reading)
        case "graphml":
            from streetdiff.sources.graph import read_graphml

            return read_graphml(path, reading)
        case "json" if reply := _overpass_reply(path):
            return read_overpass_json(reply, reading.network)
    return read_lines(layers.read_layer(path, "LineString", reading.layer, reading.where), reading)


def _overpass_reply(path: Path) -> dict[str, Any] | None:
    """The file's content, unless it is GeoJSON or one of its kin."""
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not whole JSON ({error}). Download it again.") from None
    if not isinstance(content, dict):
        raise InputError(
            f"{path} is a JSON list, such as a geocoder's reply, and holds no streets. "
            "Give an Overpass reply or GeoJSON."
        )
    return content if "elements" in content else None


def read_object(source: Any, reading: Reading) -> RawStreets:
    if isinstance(source, gpd.GeoSeries):
        source = gpd.GeoDataFrame(geometry=source)
    if isinstance(source, gpd.GeoDataFrame):
        return read_lines(layers.filter_rows(source, reading.where), reading)
    if hasattr(source, "is_multigraph"):
        from streetdiff.sources.graph import read_graph

        return read_graph(source, reading)
    raise InputError(
        f"Cannot take a {type(source).__name__} as a city. "
        "Give a name, a path, a NetworkX graph or a GeoDataFrame."
    )
