"""The members of an atlas file: arrays as bytes that pack well, read back within bounds."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from streetdiff import limits
from streetdiff.arrays import Array
from streetdiff.errors import InputError, StreetdiffError
from streetdiff.sources.tables import check_file

FORMAT_VERSION = 2
FORMAT_NAME = "streetdiff atlas"
MANIFEST, ENTRIES, VECTORS, PROBE = "manifest.json", "entries.json", "vectors", "probe"
_TYPES = ("<f2", "<f4", "<f8", "<u1", "<u2", "<u4", "<u8")

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_NONSENSE = (ValueError, LookupError, TypeError, AttributeError, OverflowError)
_FIRST_NAME_AT = 30  # in a ZIP file

# A column's standard deviation is cut into so many steps for an entry of so many tiles. A small
# entry needs finer ones: each of its windows counts for more in a rate.
_STEPS, _AT_TILES = 44, 300
_LEAST_STEP = 1e-6


def to_bytes(arrays: Mapping[str, Array]) -> bytes:
    """A line of JSON that lists the arrays, and then the numbers of each, byte plane by plane."""
    listed, planes = [], []
    for name, array in arrays.items():
        if array.dtype.kind in "OU":
            listed.append({"name": name, "texts": array.tolist()})
            continue
        if array.dtype.kind != "f":
            array = _zigzag(array.astype(np.int64))
        kind = f"<{array.dtype.kind}{array.itemsize}"
        listed.append({"name": name, "type": kind, "shape": array.shape})
        octets = array.astype(kind).ravel(order="F").view(np.uint8)
        planes.append(octets.reshape(-1, array.itemsize).T.tobytes())
    return b"".join([json.dumps(listed).encode(), b"\n", *planes])


def from_bytes(content: bytes) -> dict[str, Array]:
    """The arrays of `to_bytes`, with integers as int64. They take at most 8 times its size."""
    at = content.index(b"\n") + 1
    arrays = {}
    for item in json.loads(content[:at]):
        if "texts" in item:
            arrays[item["name"]] = np.array(item["texts"], object)
            continue
        if item["type"] not in _TYPES:
            raise ValueError(f"unknown type {item['type']!r}")
        kind = np.dtype(item["type"])
        size = kind.itemsize * int(np.prod(item["shape"]))
        planes = np.frombuffer(content, np.uint8, size, at).reshape(kind.itemsize, -1)
        array = planes.T.copy().view(kind).reshape(item["shape"], order="F")
        arrays[item["name"]] = np.ascontiguousarray(array if kind.kind == "f" else _signed(array))
        at += size
    return arrays


def _zigzag(numbers: Array) -> Array:
    """0, -1, 1, -2 become 0, 1, 2, 3, in the narrowest type, so that high bytes are mostly 0."""
    folded = ((numbers << 1) ^ (numbers >> 63)).view(np.uint64)
    return folded.astype(np.min_scalar_type(folded.max(initial=0)))


def _signed(folded: Array) -> Array:
    numbers: Array = (folded >> 1).astype(np.int64) ^ -(folded & 1).astype(np.int64)
    return numbers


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

    @property
    def identity(self) -> int:
        """From the checksums of its members."""
        return hash(tuple(member.CRC for member in self._zip.infolist()))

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


def window_arrays(windows: Array) -> dict[str, Array]:
    """From (tiles, grids, columns), with NaN for a window that is not used."""
    is_used = ~np.isnan(windows[:, :, 0])
    used = windows[is_used]
    least = used.min(axis=0)  # comes back exactly, so that no 0 turns negative
    steps = _STEPS * max(_AT_TILES / len(windows), 1) ** 1.5
    step = np.maximum(used.std(axis=0) / steps, _LEAST_STEP).astype(np.float32)
    values = np.rint((used - least) / step).astype(np.int64)
    middle = np.rint(values.mean(axis=0)).astype(np.int64)  # small numbers pack best
    arrays = {"is_used": is_used, "least": least, "step": step, "middle": middle}
    return arrays | {"values": values - middle}


def windows_from(arrays: Mapping[str, Array]) -> Array:
    """The windows that `window_arrays` took apart, each to within half a step."""
    is_used, values = arrays["is_used"].astype(bool), arrays["values"].astype(np.float32)
    windows = np.full((*is_used.shape, values.shape[1]), np.nan, np.float32)
    values += arrays["middle"].astype(np.float32)
    windows[is_used] = arrays["least"] + arrays["step"] * values
    return windows
