"""What OpenStreetMap XML says that osmium passes over."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from streetdiff import limits
from streetdiff.errors import InputError
from streetdiff.sources.formats.content import head_of, unpacked

_BLOCK_BYTES = 1 << 22
_LONGEST_TAG_BYTES = 1 << 20
_FREE_BYTES = 1 << 25  # so much may be packed at any rate
_DELETED = re.compile(rb"""<(node|way)\s(?=[^<]*?\baction\s*=\s*["']delete["'])([^<]*)""")
_ID = re.compile(rb"""\bid\s*=\s*["'](-?\d{1,18})["']""")
_FAILURE = re.compile(rb"<(?:remark>\s*(?=runtime error)|error>)([^<]{0,300})")
_LOCATED_STEP = re.compile(rb"<nd\s[^<]*?lat\s*=")
_DATE = re.compile(rb"""<meta\s+osm_base=["'](\d{4}-\d\d-\d\d)""")


@dataclass
class XmlSurvey:
    """An editor's deletions, by "nodes" and "ways", and what Overpass adds to a reply."""

    deleted_ids: dict[str, list[int]] = field(default_factory=lambda: {"nodes": [], "ways": []})
    has_locations_on_ways: bool = False
    date: str | None = None


def survey_xml(path: Path) -> XmlSurvey:
    """Read a file through once. The reply to a failed query is refused."""
    stamp = _DATE.search(head_of(path))
    survey = XmlSurvey(date=stamp[1].decode() if stamp else None)
    for text in _whole_tags(path):
        if failure := _FAILURE.search(text):
            cause = failure[1].decode(errors="replace").strip()
            raise InputError(f"{path} is the reply to a failed query ({cause}). Download it again.")
        for kind, attributes in _DELETED.findall(text) if b"delete" in text else ():
            survey.deleted_ids[f"{kind.decode()}s"] += map(int, _ID.findall(attributes)[:1])
        if not survey.has_locations_on_ways:
            survey.has_locations_on_ways = _LOCATED_STEP.search(text) is not None
    return survey


def _whole_tags(path: Path) -> Iterator[bytes]:
    """The file in blocks that are cut before a "<", which no value can hold."""
    # Map data packs about 15 to 1. A file that packs far tighter only wastes time and memory.
    room_bytes = max(limits.OSM_PACKING * path.stat().st_size, _FREE_BYTES)
    rest = b""
    with unpacked(path) as file, suppress(OSError, EOFError, zlib.error):  # osmium names damage
        while block := file.read(_BLOCK_BYTES):
            if file.tell() > room_bytes:
                raise InputError(
                    f"{path} unpacks to over {limits.OSM_PACKING} times its size, which is the "
                    "limit, and no map does. Download it again."
                )
            text, bracket, tail = (rest + block).rpartition(b"<")
            yield text
            rest = bracket + tail[:_LONGEST_TAG_BYTES]
    yield rest
