"""Lay out a GIS file for GDAL in a scratch folder, with its companions and nothing else.

There an archive is a plain folder, names hold nothing that GDAL takes for syntax, and whatever
GDAL writes beside a file is thrown away.
"""

import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from streetdiff import limits
from streetdiff.errors import InputError
from streetdiff.sources.formats.content import head_of, packing_of, unpacked

_COMPANIONS = {
    ".shp": (".shx", ".dbf", ".prj", ".cpg"),
    ".gpkg": (".gpkg-wal",),
    ".sqlite": (".sqlite-wal",),
    ".tab": (".dat", ".map", ".id", ".ind", ".dbf"),
    ".mif": (".mid",),
    **dict.fromkeys((".csv", ".tsv", ".txt"), (".prj",)),
}
COMPANION_SUFFIXES = frozenset(suffix for group in _COMPANIONS.values() for suffix in group)
_SCHEMAS = (".xsd", ".gfs")  # they can name further files, and GML is read without them
_ARCHIVE_FILES = 10_000


def files_read_with(path: Path) -> list[Path]:
    """The file and its companions, such as a Shapefile's table, or the files of a geodatabase."""
    if path.is_dir():
        return sorted(part for part in path.iterdir() if part.is_file())
    for main in (path, path.resolve()):
        companions = []
        for suffix in _COMPANIONS.get(path.suffix.lower(), ()):
            spellings = (main.with_suffix(suffix), main.with_suffix(suffix.upper()))
            companions += [part for part in spellings if part.is_file()][:1]
        if companions:
            return [path, *companions]
    return [path]


def is_archive(path: Path) -> bool:
    """Whether a file is a zip, such as KMZ, or a tar."""
    head = head_of(path)
    return head.startswith(b"PK\x03\x04") or head[257:262] == b"ustar"


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A stand-in for `path` while the block runs. For an archive it is a folder of its files."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        stand_in = Path(scratch, _plain(path.name))
        if is_archive(path):
            stand_in = Path(scratch)
            _unpack_archive(path, stand_in)
        elif path.is_dir():
            stand_in.mkdir()
            for part in files_read_with(path):
                _link(part, stand_in / part.name)
        elif packing_of(path):
            stand_in = stand_in.with_suffix("")
            with unpacked(path) as stream:
                _copy(stream, stand_in, limits.UNPACKED_BYTES, path)  # type: ignore[arg-type]
        else:
            _link(path, stand_in)
            for part in files_read_with(path)[1:]:
                _link(part, stand_in.with_suffix(part.suffix))
        yield stand_in


def _plain(name: str) -> str:
    return re.sub(r"[!;:?]", "_", name)


def _link(original: Path, stand_in: Path) -> None:
    try:
        stand_in.symlink_to(original.resolve())
    except OSError:  # on Windows, links are a privilege
        shutil.copyfile(original, stand_in)


def _members(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    if head_of(path).startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(path) as archive:
            for entry in archive.infolist():
                if not entry.is_dir():
                    with archive.open(entry) as stream:
                        yield entry.filename, stream
    else:
        with tarfile.open(path) as tape:
            for member in tape:
                if member.isfile() and (content := tape.extractfile(member)):
                    yield member.name, content


def _unpack_archive(path: Path, folder: Path) -> None:
    room_bytes = limits.UNPACKED_BYTES
    for count, (name, stream) in enumerate(_members(path)):
        if count == _ARCHIVE_FILES:
            raise InputError(
                f"{path} holds over {_ARCHIVE_FILES:,} files, which is the limit. "
                "Unpack it, and give the file with the shapes."
            )
        parts = PurePosixPath(_plain(name).replace("\\", "/").lstrip("/")).parts
        target = folder.joinpath(*parts)
        is_hidden = any(part.startswith((".", "__MACOSX")) for part in parts)  # ".." too
        if is_hidden or target.suffix.lower() in _SCHEMAS:
            room_bytes -= _copy(stream, folder / ".skipped", room_bytes, path)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            room_bytes -= _copy(stream, target, room_bytes, path)
    (folder / ".skipped").unlink(missing_ok=True)


def _copy(stream: IO[bytes], target: Path, room_bytes: int, source: Path) -> int:
    with target.open("wb") as file:
        while block := stream.read(1 << 20):
            if file.tell() + len(block) > room_bytes:
                raise InputError(
                    f"{source} unpacks to more than the limit of "
                    f"{limits.UNPACKED_BYTES / 1e6:,.0f} MB. Export only the part that you need."
                )
            file.write(block)
        return file.tell()
