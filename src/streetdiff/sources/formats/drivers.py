"""The GDAL drivers that streetdiff allows, and the one that a file is recognised as needing."""

import re
from pathlib import Path

from streetdiff.sources.formats.content import head_of, json_head, xml_root

KML, MAPINFO, SHAPEFILE = "LIBKML", "MapInfo File", "ESRI Shapefile"
GEOJSON_SEQUENCE = "GeoJSONSeq"
# None of these is made to fetch data from elsewhere, as VRT, WFS and many others are.
DRIVERS = (
    *("GPKG", "SQLite", SHAPEFILE, "OpenFileGDB", "FlatGeobuf", MAPINFO, "DXF", "DGN", "CSV"),
    *("GeoJSON", GEOJSON_SEQUENCE, "ESRIJSON", "TopoJSON", "JSONFG", "GML", KML, "GPX"),
)
_BY_SUFFIX = {
    ".shp": SHAPEFILE,
    ".dbf": SHAPEFILE,
    ".tab": MAPINFO,
    ".mif": MAPINFO,
    ".dxf": "DXF",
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
