"""Refuse a file that holds only a part of its data, which GDAL would read with no error."""

import json
import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from streetdiff.errors import InputError
from streetdiff.sources.formats.content import GEOJSON_SEQUENCE, head_of, xml_root
from streetdiff.sources.formats.gdal import Dataset

_WHOLE_LAYER = "Download the whole layer, or open the service in a GIS and export it."
_REPLY_DRIVERS = ("GeoJSON", "JSONFG", "ESRIJSON", "GML")
_MARGIN_BYTES = 1 << 16  # a reply's counts and links stand before or after its features
# As a member in JSON, or as an attribute in XML.
_MATCHED = re.compile(rb'\b(?:numberMatched|totalFeatures)"?\s*[:=]\s*["\']?(\d+)')
_RETURNED = re.compile(rb'\bnumberReturned"?\s*[:=]\s*["\']?(\d+)')
_NEXT_PAGE = re.compile(rb'"rel"\s*:\s*"next"|FeatureCollection\s[^>]*\bnext\s*=')
_CUT_SHORT = re.compile(rb'"(exceededTransferLimit)"\s*:\s*true|<(?:\w+:)?(truncatedResponse)')


def check_not_truncated(dataset: Dataset, name: Path) -> None:
    """Refuse a Shapefile, GML or a sequence of GeoJSON that stops in the middle."""
    if dataset.path.suffix.lower() == ".shp" and dataset.path.is_file():
        stated_bytes = 2 * int.from_bytes(head_of(dataset.path)[24:28], "big")
        is_whole = dataset.path.stat().st_size >= stated_bytes
    elif dataset.driver == "GML":
        with _content(dataset.path) as text:
            end = text[-4096:].replace(b"\0", b"").lower()
        is_whole = f"</{xml_root(dataset.path)}".encode() in end
    elif dataset.driver == GEOJSON_SEQUENCE:
        with _content(dataset.path) as text:
            is_whole = _is_json(text[max(text.rfind(b"\n{"), text.rfind(b"\x1e{")) + 1 :])
    else:
        return
    if not is_whole:
        raise InputError(f"{name} is truncated or has no content. Download or export it again.")


def check_not_one_page(dataset: Dataset, rows: int, name: Path) -> None:
    """Refuse a reply of WFS, OGC API or ArcGIS which says that the server has more.

    `rows` were read from it. Pages that the user has joined may still bear the first one's counts.
    """
    if dataset.driver not in _REPLY_DRIVERS:
        return
    with _content(dataset.path) as text:
        margins = text[:_MARGIN_BYTES] + text[-_MARGIN_BYTES:]
    matched, returned = _MATCHED.search(margins), _RETURNED.search(margins)
    held = max(rows, int(returned[1]) if returned else 0)
    if mark := _CUT_SHORT.search(margins):
        cause = f"it says {(mark[1] or mark[2]).decode()}"
    elif matched and int(matched[1]) > held:
        cause = f"{held:,} of {int(matched[1]):,} features were returned"
    elif not matched and _NEXT_PAGE.search(margins):
        cause = "it links to a next page"
    else:
        return
    raise InputError(f"{name} is only one page of a server's reply: {cause}. {_WHOLE_LAYER}")


@contextmanager
def _content(path: Path) -> Iterator[mmap.mmap]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        yield text


def _is_json(text: bytes) -> bool:
    try:
        json.loads(text.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return False
    return True
