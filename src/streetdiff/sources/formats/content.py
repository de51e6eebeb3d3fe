"""Tell what a file holds from its first bytes, since names are often wrong or missing."""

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
