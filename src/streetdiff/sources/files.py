"""Choose the reader for a file or an object. A new format is one more entry in `_FORMATS`.

A file is recognised by its content, so an OpenStreetMap download named `map` needs no renaming.

- OpenStreetMap PBF, and XML (also `.gz`, `.bz2`): any order, negative ids, and locations on ways. A
  way is split at an absent node, never joined across it. What an editor has deleted is left out.
- Overpass JSON or XML: ways with their nodes, or `out geom`.
- GraphML: from OSMnx 0.x to 2.x, projected or not. Nodes need `x` and `y`. Curves are in `geometry`
  or, as cityseer writes them, `geom`.
- GeoPackage, SpatiaLite, Shapefile, `.gdb`, FlatGeobuf, MapInfo, GeoJSON and its sequences, Esri
  JSON, TopoJSON, JSON-FG, GML, KML, KMZ, GPX, DXF, DGN: lines, also multi-part or with heights.
- Those files in a zip, tar or gzip: folders and other files, such as a README, may lie beside them.
- Parquet: GeoParquet, Parquet's own geometry type, or WKB in a column `geometry`. One file, or a
  partitioned folder.
- CSV with WKT: one column of lines. The coordinate system comes from a `.prj` of the same name, or
  `--crs`.
- CSV of segments: straight lines as `x1,y1,x2,y2`, as depthmapX exports them, or `start_x` to
  `end_y`. The coordinate system comes as for WKT.
- Overture segments: road classes and access rules are applied.
- GMNS: the folder with `node.csv` and `link.csv`. The coordinate system comes from `config.csv`.
  Centroid connectors are left out.
- Node and edge lists: a folder with two CSV files named like `nodes.csv` (`id`, `x`, `y`) and
  `edges.csv` (`u`, `v`).
- From Python: OSMnx or NetworkX graphs, GeoDataFrames, and `(nodes, edges)`.

These are refused:

- An Overpass reply with a `runtime error`. It holds only a part. Download it again.
- One page of a reply, from WFS or OGC API with fewer features than `numberMatched`, or from ArcGIS
  with `exceededTransferLimit`. Download the whole layer.
- OpenStreetMap history or changes. Give an extract, or cut one day from a history with
  `osmium time-filter`.
- Any other GIS format, or a file that points to other files or to a server, such as VRT, a WFS
  description or a seamless MapInfo table. Export the shapes as a GeoPackage.
- OpenStreetMap, GraphML, GMNS or another archive inside an archive. Unpack it.
"""

import json
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from streetdiff import limits
from streetdiff.cache import file_digest, key_of
from streetdiff.errors import InputError
from streetdiff.settings import Reading
from streetdiff.sources import samples
from streetdiff.sources.formats import content, gmns, graph, layers, parquet, staging, text_tables
from streetdiff.sources.formats.layer_choice import LINES
from streetdiff.sources.formats.lines import read_lines
from streetdiff.sources.osm.extracts import is_osm_file, read_osm_file
from streetdiff.sources.osm.overpass_json import read_overpass_json
from streetdiff.sources.raw import RawStreets
from streetdiff.sources.tables import check_file
from streetdiff.sources.tags.table import NAME_COLUMNS
from streetdiff.sources.where import filter_rows

_OSM_OPTIONS = frozenset({"where"})
_NETWORK_OPTIONS = frozenset({"crs", "where"})
_TABLE_OPTIONS = frozenset({"crs", "where", "tile_column", "direction_column"})
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods")
_TELLING_KEY = re.compile(rb'"(elements|features|geometry|objects)"\s*:')


@dataclass(frozen=True)
class _Format:
    name: str
    recognises: Callable[[Path], bool]
    read: Callable[[Path, Reading], RawStreets]
    files: Callable[[Path], Sequence[Path]] = lambda path: [path]  # all that `read` opens
    options: frozenset[str] = frozenset()
    is_streamed: bool = False  # and so exempt from the limit on size
    # Only for labels, and to tell a missing file from a place: content decides what is read.
    suffixes: str = ""  # without dots, and parted by spaces


def _is_sample(path: Path) -> bool:
    return path.suffix == samples.SUFFIX and path in map(samples.sample_path, samples.SAMPLES)


def _folder(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def _is_gmns(path: Path) -> bool:
    return (path / "link.csv").exists() if path.is_dir() else path.name in gmns.TABLES


def _is_edge_list(path: Path) -> bool:
    if path.is_dir():
        return graph.is_edge_list(path)
    return path.suffix.lower() == ".csv" and path in graph.edge_list_files(path.parent)


def _is_graphml(path: Path) -> bool:
    return path.suffix.lower() == ".graphml" or content.xml_root(path) == "graphml"


def _read_graphml(path: Path, reading: Reading) -> RawStreets:
    if not content.packing_of(path):
        return graph.read_graphml(path, reading)
    with staging.staged(path) as unpacked:
        return graph.read_graphml(unpacked, reading)


def _is_overpass_reply(path: Path) -> bool:
    key = _TELLING_KEY.search(content.json_head(path))
    return key is not None and key[1] == b"elements"


def _read_overpass_reply(path: Path, reading: Reading) -> RawStreets:
    try:
        with staging.staged(path) as unpacked:
            reply = dict(json.loads(unpacked.read_bytes()))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is not whole JSON ({error}). Download it again.") from None
    return read_overpass_json(reply, reading)


def _is_for_gdal(path: Path) -> bool:
    """Any file that is not plainly something else, since a GIS format shows only once unpacked."""
    suffix = path.suffix.lower()
    if path.is_dir():
        return suffix == ".gdb"
    if text := content.json_head(path):
        return text.startswith(b"{")
    return suffix not in (*_TABLE_SUFFIXES, *staging.COMPANION_SUFFIXES) and not _is_page(path)


def _is_page(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm") or content.xml_root(path) == "html"


def _read_layer(path: Path, reading: Reading) -> RawStreets:
    frame = layers.read_layers(path, LINES, reading.layers, reading.where)
    garbled = {column.lower() for column in frame.attrs.get(layers.GARBLED, ())}
    for column in (reading.tile_column, *reading.attribute):
        if column and column.lower() in garbled:
            raise InputError(
                f"The column {column!r} is in an unknown encoding. " + layers.ENCODING_REMEDY
            )
    spoilt_names = garbled & {name[:length] for name in NAME_COLUMNS for length in (10, None)}
    frame = frame.drop(columns=[column for column in frame if column.lower() in spoilt_names])
    return read_lines(frame, reading)


# The first format that recognises a path reads it.
_FORMATS = (
    _Format("sample", _is_sample, samples.read_sample, options=_OSM_OPTIONS),
    _Format(
        "osm",
        is_osm_file,
        read_osm_file,
        options=_OSM_OPTIONS,
        is_streamed=True,
        suffixes="osm pbf xml",
    ),
    _Format(
        "gmns",
        _is_gmns,
        lambda path, reading: gmns.read_gmns(_folder(path), reading),
        lambda path: [_folder(path) / name for name in gmns.TABLES],
        _NETWORK_OPTIONS,
    ),
    _Format("graphml", _is_graphml, _read_graphml, options=_NETWORK_OPTIONS, suffixes="graphml"),
    _Format(
        "json", _is_overpass_reply, _read_overpass_reply, options=_OSM_OPTIONS, suffixes="json"
    ),
    _Format(
        "lines",
        parquet.is_parquet,
        _read_layer,
        parquet.parquet_files,
        _TABLE_OPTIONS,
        suffixes="parquet geoparquet",
    ),
    _Format(
        "lines",
        text_tables.is_wkt_table,
        _read_layer,
        staging.files_read_with,
        _TABLE_OPTIONS,
        suffixes="csv tsv",
    ),
    _Format(
        "gmns",
        _is_edge_list,
        lambda path, reading: graph.read_edge_lists(_folder(path), reading),
        lambda path: graph.edge_list_files(_folder(path)),
        _NETWORK_OPTIONS,
    ),
    _Format(
        "lines", text_tables.is_segment_table, _read_layer, staging.files_read_with, _TABLE_OPTIONS
    ),
    _Format(
        "lines",
        _is_for_gdal,
        _read_layer,
        staging.files_read_with,
        _TABLE_OPTIONS | {"layer"},
        suffixes="gpkg shp fgb gdb kml kmz gml tab mif sqlite "
        "geojson geojsonl geojsons geojsonseq jsonl jsons jsonseq topojson",
    ),
)
_PACKING_SUFFIXES = "gz bz2 zip tar tgz"
_SUFFIXES = " ".join([_PACKING_SUFFIXES, *(entry.suffixes for entry in _FORMATS)]).split()
_ENDING = re.compile(rf"(\.({'|'.join(_SUFFIXES)}))+$", re.IGNORECASE)


def stem(name: str) -> str:
    """A file's name without the suffixes of known formats: "porto" for "porto.osm.pbf"."""
    return _ENDING.sub("", name)


def _format(path: Path) -> _Format:
    if not path.is_dir():
        check_file(path)
    for candidate in _FORMATS:
        if candidate.recognises(path):
            if not candidate.is_streamed and not path.is_dir():
                check_file(path, limits.UNPACKED_BYTES)
            return candidate
    raise InputError.of("unknown_format", *_why_unread(path), path=path)


def _why_unread(path: Path) -> tuple[str, str]:
    """The statement and the remedy for a path that no format recognises."""
    if path.is_dir():
        return (
            "{path} is a folder without link.csv, node and edge lists, or Parquet alone.",
            "Name a file in it or, for a saved result, use {--cities}.",
        )
    if _is_page(path):
        return "{path} is a web page, perhaps a server's error.", "Download it again."
    if content.json_head(path):
        return (
            "{path} is a JSON list, such as a geocoder's reply, and holds no streets.",
            "Give an Overpass reply or GeoJSON.",
        )
    if path.suffix.lower() in staging.COMPANION_SUFFIXES:
        return "{path} only goes with another file.", "Give the .shp or other main file."
    return (
        "{path} is not in a format that streetdiff reads streets from: a table must be CSV, with "
        "lines as WKT, as x1,y1,x2,y2 or with a list of nodes beside it.",
        "For a table of cities, use {--cities}.",
    )


def format_of(path: Path) -> str:
    """One of "osm", "sample", "gmns", "graphml", "json" (an Overpass reply) and "lines".

    "gmns" stands for any folder of node and edge tables.

    Raises:
        InputError: The path is missing, empty, too large, or plainly not streets.
    """
    return _format(path).name


def holds_streets(path: Path) -> bool:
    """Whether a path is a source of streets, unlike a table of cities or a saved result."""
    try:
        return path.exists() and any(candidate.recognises(path) for candidate in _FORMATS)
    except OSError:
        return False


def options_taken(source: Any) -> frozenset[str]:
    """Which of the options about files, such as "where", have an effect on a path or an object."""
    if isinstance(source, str | os.PathLike):
        return _format(Path(source)).options
    if isinstance(source, gpd.GeoDataFrame):
        return _TABLE_OPTIONS
    if isinstance(source, gpd.GeoSeries):
        return frozenset({"crs", "tile_column"})  # its index can name the tiles
    is_network = hasattr(source, "is_multigraph") or is_node_edge_pair(source)
    return _NETWORK_OPTIONS if is_network else frozenset()


def parts_of(path: Path) -> list[Path]:
    """Every file that is read for a source, such as those of a Shapefile."""
    return [part for part in _format(path).files(path) if part.is_file()]


def content_digest(path: Path) -> str:
    """A hash of the file and of every file that is read with it."""
    parts = parts_of(path)
    digests = [file_digest(part) for part in parts]
    if path.is_dir():  # the names of partitions are data
        digests += [
            str(part.parent.relative_to(path)) for part in parts if path in part.parents[1:]
        ]
    return digests[0] if len(digests) == 1 else key_of(digests)


def read_file(path: Path, reading: Reading) -> RawStreets:
    """The streets of a file or a folder in any format."""
    return _format(path).read(path, reading)


def is_node_edge_pair(source: Any) -> bool:
    """Whether an object is `(nodes, edges)`, as OSMnx's `graph_to_gdfs` returns."""
    is_pair = isinstance(source, tuple) and len(source) == 2
    return is_pair and all(isinstance(table, pd.DataFrame) for table in source)


def read_object(source: Any, reading: Reading) -> RawStreets:
    """The streets of a GeoDataFrame, a GeoSeries, a graph, or a pair of node and edge tables."""
    if isinstance(source, gpd.GeoSeries):
        source = gpd.GeoDataFrame(geometry=source)
    if isinstance(source, gpd.GeoDataFrame):
        return read_lines(filter_rows(source, reading.where), reading)
    if hasattr(source, "is_multigraph"):
        return graph.read_graph(source, reading)
    if is_node_edge_pair(source):
        return graph.read_frames(source[0], source[1], reading)
    raise InputError.of(
        "unknown_source",
        "Cannot take a {kind}.",
        "Give a city as a name, a path, a NetworkX graph, a GeoDataFrame or (nodes, edges).",
        kind=type(source).__name__,
    )
