"""Read the members of an atlas file, within bounds and with their checksums."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from streetdiff import limits
from streetdiff.arrays import Array
from streetdiff.atlases.members import FORMAT_NAME, FORMAT_VERSION, MANIFEST, from_bytes
from streetdiff.errors import InputError, StreetdiffError
from streetdiff.sources.tables import check_file

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_NONSENSE = (ValueError, LookupError, TypeError, AttributeError, OverflowError)
_FIRST_NAME_AT = 30  # in a ZIP file


def looks_like_atlas(path: Path) -> bool:
    """By its first bytes, which a truncated atlas still has."""
    with path.open("rb") as file:
        head = file.read(200)
    is_zip = head.startswith(b"PK") and head[_FIRST_NAME_AT:].startswith(MANIFEST.encode())
    return is_zip and f'"format": "{FORMAT_NAME}"'.encode() in head


class Archive:
    """An open atlas file. It stays readable when another takes its name."""

    def __init__(self, path: Path) -> None:
        check_file(path)
        if not looks_like_atlas(path):
            raise InputError(f"{path} is not an atlas. The command atlas build makes one.")
        self.path = path
        with self.reading():
            self._zip = zipfile.ZipFile(path)
            self.manifest: dict[str, Any] = self.json(MANIFEST)
            if (version := self.manifest["format_version"]) > FORMAT_VERSION:
                raise InputError(
                    f"{path} is an atlas of format {version}, and this streetdiff reads up to "
                    f"format {FORMAT_VERSION}. Upgrade streetdiff."
                )

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Whatever goes wrong inside is put down to the file."""
        try:
            yield
        except StreetdiffError:
            raise
        except (*_DAMAGE, *_NONSENSE) as error:
            raise InputError(
                f"The atlas {self.path} is damaged or incomplete ({error}). "
                "Copy it again, or build it again."
            ) from None

    def json(self, name: str) -> Any:
        with self.reading():
            return json.loads(self._content(name))

    def arrays(self, name: str) -> dict[str, Array]:
        with self.reading():
            return from_bytes(self._content(name))

    def _content(self, name: str) -> bytes:
        member = self._zip.getinfo(name)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{name} is packed in an unknown way")
        if member.file_size > limits.ATLAS_MEMBER_BYTES:
            raise ValueError(f"{name} unpacks to over {limits.ATLAS_MEMBER_BYTES:,} bytes")
        with self._zip.open(member) as file:
            return file.read(member.file_size + 1)  # a plain read() would unpack all, then cut it
