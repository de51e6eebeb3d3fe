"""Replace a result folder's content all at once, and touch no file of the user's."""

import json
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from filelock import FileLock

from streetdiff import cache
from streetdiff.errors import InputError

RUN = "run.json"
_READY, _DRAFT = ".streetdiff-ready", ".streetdiff-draft"
_USUAL_FILES = (
    *(RUN, "rates.csv", "matrix.csv", "cities.csv", "report.html"),
    *("tiles.gpkg", "streets.parquet", "scores.parquet"),
)


def _own_files(folder: Path) -> set[str]:
    """What an earlier result there says that it wrote."""
    try:
        run = json.loads((folder / RUN).read_bytes())
        listed = run["files"] if run["format_version"] else []
        return {RUN, *(name for name in listed if _stays_inside(folder, name))}
    except (OSError, ValueError, KeyError, TypeError):
        return set()


def _stays_inside(folder: Path, name: str) -> bool:
    return (folder / name).parent.resolve().is_relative_to(folder.resolve())


def holds_result(folder: Path) -> bool:
    return bool(_own_files(folder)) or (folder / _READY).is_dir()


def check_writable(folder: Path, names: Iterable[str] = _USUAL_FILES) -> None:
    finish_interrupted_save(folder)
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file. Give -o a folder.")
    own = _own_files(folder)
    if foreign := [name for name in names if name not in own and (folder / name).exists()]:
        raise InputError(
            f"{folder / foreign[0]} was not written by streetdiff, and would be lost. "
            "Move it, or give -o another folder."
        )


def _lock(folder: Path) -> FileLock:
    cache.cache_folder().mkdir(parents=True, exist_ok=True)
    return FileLock(
        cache.cache_folder() / f"{cache.key_of(str(folder.resolve()))[:2]}.lock", is_singleton=True
    )


def replace_content(folder: Path, write: Callable[[Path], None], run: dict[str, Any]) -> None:
    """Write a draft, and make it the result by one rename. Until then the old result is whole."""
    folder = folder.resolve()
    with _lock(folder):
        check_writable(folder, ())
        is_new = not folder.exists()
        # A new folder appears whole. An existing one may be a mount point or someone's shell.
        draft = folder.with_name(f".{folder.name}{_DRAFT}") if is_new else folder / _DRAFT
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        try:
            write(draft)
            names = _files_in(draft)
            check_writable(folder, [RUN, *names])
            text = json.dumps(run | {"files": names}, indent=1, ensure_ascii=False, allow_nan=False)
            (draft / RUN).write_text(text, "utf-8")
            draft.rename(folder if is_new else folder / _READY)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        finish_interrupted_save(folder)


def finish_interrupted_save(folder: Path) -> None:
    """Move a finished draft into place. Cut short, this can always be run again."""
    ready = folder / _READY
    if not ready.is_dir():
        return
    with _lock(folder):
        if (ready / RUN).exists():
            for name in _own_files(folder) - _own_files(ready):
                (folder / name).unlink(missing_ok=True)
            for name in sorted(_files_in(ready), key=lambda name: name == RUN):
                (folder / name).parent.mkdir(exist_ok=True)
                (ready / name).replace(folder / name)
        shutil.rmtree(ready, ignore_errors=True)


def _files_in(folder: Path) -> list[str]:
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())
