"""Write an atlas file, entry by entry. The same entries always give the same bytes."""

import hashlib
import json
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from streetdiff.arrays import Array
from streetdiff.atlases import archive
from streetdiff.atlases.archive import looks_like_atlas
from streetdiff.atlases.lookup import keys_of
from streetdiff.atlases.probe import make_probe
from streetdiff.cache import is_writable, key_of
from streetdiff.errors import InputError
from streetdiff.locks import locked
from streetdiff.settings import Tiling
from streetdiff.sources.licences import street_credits

_TILES_PER_CHUNK = 20_000
_OF_AN_ENTRY = ("streets", "tile_figures", "windows")


def check_target(path: Path) -> None:
    """Refuse, before any work, a path that an atlas cannot or must not be written to."""
    if path.exists() and not (path.is_file() and looks_like_atlas(path)):
        raise InputError(f"{path} exists, and is not an atlas. Choose another name for the atlas.")
    if not is_writable(path.parent):
        raise InputError(f"Cannot write in {path.parent}. Choose another folder for the atlas.")


def write_atlas(
    path: Path,
    rows: Sequence[Mapping[str, Any]],
    arrays_of: Callable[[int], Mapping[str, Array]],
    tiling: Tiling,
    reading: Mapping[str, Any],
) -> None:
    """Put the whole atlas in the place of `path`, or leave that as it is.

    Args:
        path: The file.
        rows: Each entry's `entry_row`.
        arrays_of: Gives the `entry_arrays` of an entry by its number, so that few are held at once.
        tiling: Of all entries.
        reading: The options that all were read under.
    """
    keys = keys_of(*([row[column] for row in rows] for column in ("name", "country")))
    table: dict[str, Any] = {"key": keys}
    table |= {column: [row[column] for row in rows] for column in rows[0]}
    chunks = list(_chunks(table["tiles"]))
    has_streets = "streets" in arrays_of(0)
    manifest = {
        "format": archive.FORMAT_NAME,
        "format_version": archive.FORMAT_VERSION,
        "streetdiff_version": version("streetdiff"),
        "credit": " ".join(street_credits(table["kind"])),
        "tiling": asdict(tiling),
        "reading": dict(reading),
        "entries_by_chunk": [len(chunk) for chunk in chunks],
        "has_streets": has_streets,
    }
    if has_streets:
        streets = (arrays_of(row)["streets"] for row in range(len(rows)))
        manifest["streets_sha256"] = key_of([hashlib.sha256(s.data).hexdigest() for s in streets])
    path = path.resolve()  # through a link, not over it
    # Under one name, so that the next run takes over the draft of a run that was killed.
    draft = path.with_name(f".{path.name}.draft")
    with locked(path.with_name(f".{path.name}.lock")):
        try:
            with zipfile.ZipFile(draft, "w") as file:
                # First and not packed, so that the file's first bytes say what it is.
                file.writestr(_member(archive.MANIFEST), json.dumps(manifest, indent=1))
                for name, content in _contents(table, chunks, arrays_of):
                    file.writestr(_member(name), content, zipfile.ZIP_DEFLATED)
            check_target(path)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def _member(name: str) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name)  # with no date
    member.create_system, member.external_attr = 3, 0o644 << 16
    return member


def _chunks(tiles: Sequence[int]) -> Iterator[range]:
    start, held = 0, 0
    for stop, count in enumerate(tiles, 1):
        held += count
        if held >= _TILES_PER_CHUNK or stop == len(tiles):
            yield range(start, stop)
            start, held = stop, 0


def _contents(
    table: Mapping[str, Any], chunks: list[range], arrays_of: Callable[[int], Mapping[str, Array]]
) -> Iterator[tuple[str, bytes]]:
    yield archive.ENTRIES, json.dumps(table).encode()
    yield archive.PROBE, archive.to_bytes(make_probe())
    vectors, figures = [], []
    for number, chunk in enumerate(chunks):
        by_tile: dict[str, list[Array]] = {"cells": [], "outlines": [], "descriptions": []}
        for row in chunk:
            arrays = arrays_of(row)
            for name in filter(arrays.__contains__, _OF_AN_ENTRY):
                yield f"{name}/{row}", arrays[name].tobytes()
            vectors.append(arrays["vector"])
            figures.append(arrays["figures"])
            for name in by_tile.keys() & arrays.keys():
                by_tile[name].append(arrays[name])
        if descriptions := by_tile.pop("descriptions"):  # without streets, the windows give them
            stacked = {"descriptions": np.concatenate(descriptions)}
            yield f"descriptions/{number}", archive.to_bytes(stacked)
        tiles = {name: np.concatenate(parts) for name, parts in by_tile.items()}
        entry = np.repeat(chunk, table["tiles"][chunk.start : chunk.stop])
        yield f"tiles/{number}", archive.to_bytes(tiles | {"entry": entry})
    described = {"vectors": np.array(vectors), "figures": np.array(figures)}
    yield archive.VECTORS, archive.to_bytes(described | {"names": arrays["figure_names"]})
