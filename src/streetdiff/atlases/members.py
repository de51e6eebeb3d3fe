"""The members of an atlas file: named arrays as bytes that a ZIP packs well. No pickle."""

import json
from collections.abc import Mapping

import numpy as np

from streetdiff.arrays import Array

FORMAT_VERSION = 2
FORMAT_NAME = "streetdiff atlas"
MANIFEST, ENTRIES, VECTORS, PROBE = "manifest.json", "entries.json", "vectors", "probe"
_TYPES = ("<f2", "<f4", "<f8", "<u1", "<u2", "<u4", "<u8")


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
