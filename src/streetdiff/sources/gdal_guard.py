"""Keep GDAL to the file that the user named: no other file, no address, no part of a reply."""

import json
import mmap
import re
import sqlite3
import threading
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pyogrio

from streetdiff.errors import InputError
from streetdiff.sources.content import head_of, json_head

# GDAL chooses a driver by such marks, wherever they stand in the start of a file.
_POINTER_MARKS = re.compile(
    rb"<OGRVRTDataSource|<VRTDataset|<OGRWFSDataSource|WFS_Capabilities|gdal_streamed_alg"
    rb"|(?:PDS|ODL)_VERSION_ID|://pds\.nasa\.gov|^PCIDSK  ",
    re.IGNORECASE,
)
_POINTER_SUFFIXES = (".vrt", ".moaw", ".thf")
_MAPINFO_POINTERS = re.compile(rb"IsSeamless|create\s+view|open\s+table", re.IGNORECASE)
_SQLITE_POINTERS = re.compile(r"\bVirtual(?:OGR|Shape|DBF|Text|XL|GeoJSON|Postgres)\b", re.I)
_JSON_MEMBERS = re.compile(rb'"(?:exceededTransferLimit"\s*:\s*true|[cC][rR][sS]"\s*:\s*(?=\{))')
_OFFLINE = {
    "GML_DOWNLOAD_SCHEMA": "NO",
    "GML_DOWNLOAD_WFS_SCHEMA": "NO",
    "GML_SKIP_RESOLVE_ELEMS": "ALL",
    "LIBKML_EXTERNAL_STYLE": "NO",
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    # No such kind of proxy exists, so any other request fails before it connects.
    "GDAL_HTTP_PROXY": "none://offline",
    "GDAL_HTTPS_PROXY": "none://offline",
}
_OPTIONS_IN_USE = threading.RLock()


@contextmanager
def offline_gdal() -> Iterator[None]:
    """Turn GDAL's downloads off for a block. Its options belong to the whole process."""
    with _OPTIONS_IN_USE, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # GDAL remarks on measures and odd field types
        before = {name: pyogrio.get_gdal_config_option(name) for name in _OFFLINE}
        pyogrio.set_gdal_config_options(_OFFLINE)
        try:
            yield
        finally:
            pyogrio.set_gdal_config_options(before)


def points_elsewhere(path: Path) -> bool:
    """Whether a file holds no data, but tells GDAL to read other files or a server."""
    head = head_of(path)
    if head.startswith(b"SQLite format 3"):
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as base:
            tables = base.execute("SELECT sql FROM sqlite_master WHERE rootpage = 0").fetchall()
        return any(_SQLITE_POINTERS.search(str(sql)) for (sql,) in tables)
    if path.suffix.lower() == ".tab" and _MAPINFO_POINTERS.search(path.read_bytes()):
        return True
    text = head.partition(b"\0")[0]
    return path.suffix.lower() in _POINTER_SUFFIXES or _POINTER_MARKS.search(text) is not None


def check_json(path: Path, name: Path) -> None:
    """Refuse one page of an ArcGIS reply, and a coordinate system given as an address."""
    if not json_head(path):
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        members = {
            text[member.end() : member.end() + 1000] if member[0][1] in b"cC" else None
            for member in _JSON_MEMBERS.finditer(text)
        }
    if None in members:
        raise InputError(
            f"{name} is only one page of an ArcGIS reply: it says exceededTransferLimit. "
            "Download the whole layer, or open the service in a GIS and export it."
        )
    if any(_is_link(member) for member in members if member):
        raise InputError(
            f"{name} gives its coordinate system as a link, which streetdiff does not follow. "
            'Delete its "crs" entry and give --crs, or save it as a GeoPackage.'
        )


def _is_link(crs_onwards: bytes) -> bool:
    text = crs_onwards.decode(errors="replace").lower()
    try:
        crs, _ = json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError):
        return '"href"' in text or '"url"' in text
    return str(crs.get("type")).startswith(("link", "url"))
