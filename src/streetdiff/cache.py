"""A disk cache of named arrays, safe to share between runs and to delete at any time."""

import hashlib
import json
import os
import uuid
import zipfile
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from streetdiff.arrays import Array

KINDS = ("downloads", "centerlines", "cities", "features", "fits")


def cache_folder() -> Path:
    return Path(os.environ.get("STREETDIFF_CACHE") or user_cache_path("streetdiff")).expanduser()


@cache
def source_version() -> str:
    """Changes with any of the code that computes a cached value."""
    files = Path(__file__).parent.rglob("*.py")
    return key_of(sorted(file_digest(p) for p in files if p.parent.name not in ("cli", "report")))


@cache
def code_version() -> str:
    """Also changes with the libraries that this code leans on."""
    libraries = ("numpy", "scipy", "scikit-learn", "shapely", "pyproj", "pyogrio", "osmium")
    return key_of(source_version(), [version(name) for name in libraries])


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def pack_json(value: object) -> Array:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def unpack_json(packed: Array) -> Any:
    return json.loads(packed.tobytes())


def _entry(kind: str, key: str) -> Path:
    return cache_folder() / kind / key[:2] / f"{key}.npz"


def fetch(kind: str, key: str) -> dict[str, Array] | None:
    """The stored arrays, or None when the entry is absent or damaged."""
    try:
        with _entry(kind, key).open("rb") as file:
            if zipfile.ZipFile(file).testzip() is not None:
                return None
            file.seek(0)
            arrays = dict(np.load(file, allow_pickle=False))
        # The seal catches what checksums miss: a lost member, or another key's entry.
        seal = unpack_json(arrays.pop("seal"))
    except Exception:  # a damaged archive can fail in any of a dozen ways
        return None
    return arrays if seal == [key, sorted(arrays)] else None


def store(kind: str, key: str, arrays: Mapping[str, Array]) -> None:
    path = _entry(kind, key)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{uuid.uuid4().hex}.part")
    sealed: dict[str, Any] = {**arrays, "seal": pack_json([key, sorted(arrays)])}
    try:
        with draft.open("wb") as file:
            np.savez(file, allow_pickle=False, **sealed)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def usage() -> dict[str, tuple[int, int]]:
    """The number of entries and of bytes, by kind."""
    sizes = {kind: [path.stat().st_size for path in _files(kind)] for kind in KINDS}
    return {kind: (len(found), sum(found)) for kind, found in sizes.items()}


def clear(kinds: tuple[str, ...] = KINDS) -> None:
    """Delete entries one by one: the cache may have been pointed at a folder with other files."""
    for kind in kinds:
        for path in _files(kind):
            path.unlink(missing_ok=True)


def _files(kind: str) -> list[Path]:
    return list((cache_folder() / kind).glob(f"??/{'[0-9a-f]' * 64}.*"))
