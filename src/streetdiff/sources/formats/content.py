"""Tell what a file holds from its first bytes, and which of the allowed GDAL drivers it needs."""

import bz2
import gzip
import re
import zlib
from io import BufferedIOBase
from pathlib import Path

_HEAD_BYTES = 1 << 16
_XML_ROOT = re.compile(
    rb"(?:\xef\xbb\xbf|\xff\xfe)?(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)*+<([\w:.-]+)",
    re.DOTALL | re.IGNORECASE,
)

KML, MAPINFO, SHAPEFILE = "LIBKML", "MapInfo File", "ESRI Shapefile"
DXF = "DXF"  # which ezdxf reads, and not GDAL
GEOJSON_SEQUENCE = "GeoJSONSeq"
# None of these is made to fetch data from elsewhere, as VRT, WFS and many others are.
DRIVERS = (
    *("GPKG", "SQLite", SHAPEFILE, "OpenFileGDB", "FlatGeobuf", MAPINFO, DXF, "DGN", "CSV"),
    *("GeoJSON", GEOJSON_SEQUENCE, "ESRIJSON", "TopoJSON", "JSONFG", "GML", KML, "GPX"),
)
_BY_SUFFIX = {
    ".shp": SHAPEFILE,
    ".dbf": SHAPEFILE,
    ".tab": MAPINFO,
    ".mif": MAPINFO,
    ".dxf": DXF,
    ".dgn": "DGN",
}
_SEQUENCE_SUFFIXES = (".geojsonl", ".geojsons", ".geojsonseq", ".jsonl", ".jsons", ".jsonseq")
_JSON_DIALECTS = {
    "TopoJSON": re.compile(rb'"type"\s*:\s*"Topology"'),
    "ESRIJSON": re.compile(rb'"geometryType"\s*:\s*"esri|"(?:paths|rings)"\s*:\s*\[\s*\[\s*\['),
    "JSONFG": re.compile(rb'"coordRefSys"\s*:'),
    GEOJSON_SEQUENCE: re.compile(rb"\}\s*[\n\x1e]\{"),
}
_APPLICATION_ID = slice(68, 70)  # in an SQLite header
_MAPINFO_LINKS = re.compile(rb"IsSeamless|create\s+view|open\s+table", re.IGNORECASE)


def packing_of(path: Path) -> str:
    """How a file is compressed: "gz", "bz2", or "" if it is not."""
    with path.open("rb") as file:
        magic = file.read(3)
    return {b"\x1f\x8b\x08": "gz", b"BZh": "bz2"}.get(magic, "")


def unpacked(path: Path) -> BufferedIOBase:
    """Open a file for reading, through gzip or bzip2 if it is compressed."""
    packing = packing_of(path)
    if packing == "gz":
        return gzip.open(path)
    return bz2.open(path) if packing else path.open("rb")


def head_of(path: Path) -> bytes:
    """The start of a file once unpacked. Empty for a folder, or a file that cannot be read."""
    try:
        with unpacked(path) as file:
            return file.read(_HEAD_BYTES)
    except (OSError, EOFError, zlib.error):  # the reader names the damage
        return b""


def xml_root(path: Path) -> str:
    """The name of an XML file's outermost element in lower case, or "" for any other file."""
    root = _XML_ROOT.match(head_of(path).replace(b"\0", b""))
    return root[1].decode().lower() if root else ""


def json_head(path: Path) -> bytes:
    """The start of a JSON file from its first bracket, or nothing for any other file."""
    text = head_of(path).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe\x1e \t\r\n")
    return text if text.startswith((b"{", b"[")) else b""


def driver_of(path: Path) -> str | None:
    """The one of `DRIVERS` for a file or a geodatabase's folder, or None if there is none.

    A MapInfo table that is seamless or a view has none: it only lists other tables, anywhere on
    the machine, and its driver has no setting against opening them.
    """
    suffix = path.suffix.lower()
    if path.is_dir():
        held = {part.suffix.lower() for part in path.iterdir()}
        return "OpenFileGDB" if ".gdbtable" in held else SHAPEFILE if ".shp" in held else None
    if suffix in _BY_SUFFIX:
        is_list_of_tables = suffix == ".tab" and _MAPINFO_LINKS.search(path.read_bytes())
        return None if is_list_of_tables else _BY_SUFFIX[suffix]
    head = head_of(path)
    if head.startswith(b"SQLite format 3"):
        return "GPKG" if head[_APPLICATION_ID] == b"GP" or suffix == ".gpkg" else "SQLite"
    if head.startswith(b"fgb"):
        return "FlatGeobuf"
    if text := json_head(path):
        dialect = next((name for name, mark in _JSON_DIALECTS.items() if mark.search(text)), None)
        return dialect or (GEOJSON_SEQUENCE if suffix in _SEQUENCE_SUFFIXES else "GeoJSON")
    if root := xml_root(path).rpartition(":")[2]:
        is_gml = b"opengis.net/gml" in head and not root.endswith("capabilities")
        return {"kml": KML, "gpx": "GPX"}.get(root, "GML" if is_gml else None)
    return None
