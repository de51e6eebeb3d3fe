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
from streetdiff.sources.formats.content import head_of, json_head, xml_root

# GDAL chooses a driver by such marks, wherever they stand in the start of a file.
_POINTER_MARKS = re.compile(
    rb"<OGRVRTDataSource|<VRTDataset|<OGRWFSDataSource|WFS_Capabilities|gdal_streamed_alg"
    rb"|(?:PDS|ODL)_VERSION_ID|://pds\.nasa\.gov|^PCIDSK  ",
    re.IGNORECASE,
)
_POINTER_SUFFIXES = (".vrt", ".moaw", ".thf")
_MAPINFO_POINTERS = re.compile(rb"IsSeamless|create\s+view|open\s+table", re.IGNORECASE)
_SQLITE_POINTERS = re.compile(r"\bVirtual(?:OGR|Shape|DBF|Text|XL|GeoJSON|Postgres)\b", re.I)
_CUT_SHORT = re.compile(rb'"exceededTransferLimit"\s*:\s*true')
_CRS_MEMBER = re.compile(rb'"(?i:(?:c|\\u00[46]3)(?:r|\\u00[57]2)(?:s|\\u00[57]3))"\s*:\s*(?=\{)')
_CRS_BYTES = 4000
_RECORD_BREAK = re.compile(rb"\}\s*[\n\x1e]\{")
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


def check_text(path: Path, name: Path) -> None:
    """Refuse JSON or GML that GDAL would read only in part, or would follow to an address."""
    root, start = xml_root(path), json_head(path)
    if not root.endswith(("featurecollection", "featuremembers")) and not start:  # GML's roots
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        if root:
            end = text[-4096:].replace(b"\0", b"").lower()
            is_whole = f"</{root}".encode() in end
        else:
            is_whole = not _RECORD_BREAK.search(start) or _ends_with_a_record(text)
            _check_members(text, name)
    if not is_whole:
        raise InputError(f"{name} is truncated or has no content. Download or export it again.")


def _ends_with_a_record(sequence: mmap.mmap) -> bool:
    last = sequence[max(sequence.rfind(b"\n{"), sequence.rfind(b"\x1e{")) + 1 :]
    try:
        json.loads(last.decode(errors="replace"))
    except (ValueError, RecursionError):
        return False
    return True


def _check_members(text: mmap.mmap, name: Path) -> None:
    if _CUT_SHORT.search(text):
        raise InputError(
            f"{name} is only one page of an ArcGIS reply: it says exceededTransferLimit. "
            "Download the whole layer, or open the service in a GIS and export it."
        )
    starts = [member.end() for member in _CRS_MEMBER.finditer(text)]
    if any(_may_be_link(text[start : start + _CRS_BYTES]) for start in starts):
        raise InputError(
            f"{name} gives its coordinate system as a link, which streetdiff does not follow, or "
            'in a broken form. Delete its "crs" entry and give --crs, or export it again.'
        )


def _may_be_link(crs_onwards: bytes) -> bool:
    decoder = json.JSONDecoder(object_pairs_hook=list)
    try:
        members, _ = decoder.raw_decode(crs_onwards.decode(errors="replace"))
    except (ValueError, RecursionError):
        return True
    kinds = (str(value).lower() for key, value in members if key.lower() == "type")
    return any(kind.startswith(("link", "url")) for kind in kinds)
