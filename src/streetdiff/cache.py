"""A disk cache of named arrays, safe to share between runs and to delete at any time.

It holds downloads, centrelines, prepared cities, features and finished fits, under keys made from
their content, their settings and the code. So a killed run resumes where it stopped, and with
`morphology` or a kernel, a new city costs only its own pairs. A damaged entry is recomputed. Runs
may share a cache. It grows until you clear it.
"""

import errno
import hashlib
import io
import json
import os
import uuid
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from platformdirs import user_cache_path

from streetdiff.arrays import Array
from streetdiff.errors import InputError

Arrays: TypeAlias = dict[str, Array]

KINDS = ("downloads", "centerlines", "cities", "features", "fits")
_LEARNED = ("scale", "encoder", "encoder_scale")


def cache_folder() -> Path:
    return Path(os.environ.get("STREETDIFF_CACHE") or user_cache_path("streetdiff")).expanduser()


def is_writable(folder: Path) -> bool:
    """Found by trying, since permissions say nothing of mounts and shares. Makes what is absent."""
    probe = folder / f".streetdiff-{uuid.uuid4().hex}"
    try:
        probe.mkdir(parents=True)
        probe.rmdir()
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT)  # a full disk has its own message
    return True


def check_writable() -> None:
    """Refuse, before any work, a cache that could not keep it."""
    root = cache_folder()
    parts = (
        path for kind in KINDS for pattern in (kind, f"{kind}/??") for path in root.glob(pattern)
    )
    if not (is_writable(root) and all(os.access(path, os.W_OK) for path in parts)):
        raise InputError(
            f"Cannot write in the cache, {root}. "
            "Set STREETDIFF_CACHE to a folder that you can write in."
        )


@cache
def source_version(package: Path = Path(__file__).parent) -> str:
    """Changes with any of the code that computes a cached value, but not with its line endings."""
    return key_of(
        [file_digest(path) for name in _LEARNED for path in package.glob(f"data/{name}.npz")],
        sorted(
            path.read_text("utf-8")
            for path in package.rglob("*.py")
            if path.relative_to(package).parts[0] not in ("app", "cli", "report")
        ),
    )


@cache
def code_version() -> str:
    """Also changes with the libraries that this code leans on."""
    libraries = ("numpy", "scipy", "scikit-learn", "shapely", "pyproj", "pyogrio", "osmium")
    return key_of(source_version(), [version(name) for name in libraries])


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()


def key_for(*parts: object) -> str:
    """The key of what this code computes from these parts."""
    return key_of(code_version(), *parts)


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
        with zipfile.ZipFile(_entry(kind, key)) as archive:
            arrays = {  # reading a member whole checks its checksum
                name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)))
                for name in archive.namelist()
            }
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


def fetch_or_compute(kind: str, key: str, compute: Callable[[], Arrays]) -> Arrays:
    """The entry under a key, which is computed and stored if it is absent."""
    [(_, arrays)] = fetch_or_compute_all(kind, [key], lambda _: [(0, compute())])
    return arrays


def fetch_or_compute_all(
    kind: str,
    keys: Sequence[str | None],
    compute: Callable[[list[int]], Iterable[tuple[int, Arrays]]],
) -> Iterator[tuple[int, Arrays]]:
    """Each key's number and entry, the stored ones first.

    Args:
        kind: One of `KINDS`.
        keys: None for an entry that must never be kept.
        compute: Is given the numbers of the absent entries, if there are any, and gives each
            with its arrays, in any order. Each is stored as it comes.
    """
    missing = []
    for number, key in enumerate(keys):
        if key and (stored := fetch(kind, key)) is not None:
            yield number, stored
        else:
            missing.append(number)
    for number, arrays in compute(missing) if missing else ():
        if key := keys[number]:
            store(kind, key, arrays)
        yield number, arrays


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
