"""Replace a result folder's content all at once, and touch no file of the user's.

A result is written as a draft, and takes over by one rename. Its files then move into place, and if
that is cut short, the next opening or saving finishes it. Saving replaces only the files that the
earlier `run.json` lists, and refuses to overwrite any other.

If a file cannot be replaced, as on Windows while a program has it open, the earlier result stays
whole. Runs that save in one folder take turns, and the last one's result stays, whole. Runs without
`-o` each get a new folder. The hidden lock and draft lie in the folder, or beside it while it is
new, and are removed afterwards. A result in a read-only place opens as any other.
"""

import filecmp
import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from streetdiff.cache import is_writable
from streetdiff.errors import InputError
from streetdiff.locks import locked

RUN, CREDITS = "run.json", "CREDITS.txt"
_READY, _DRAFT, _LOCK = ".streetdiff-ready", ".streetdiff-draft", ".streetdiff-lock"
# In a draft that is ready: copies of the files that it replaces, and the mark of a failed save.
_EARLIER, _UNDONE = ".earlier", ".undone"
_SUBFOLDERS = ("tables", "figures")
_USUAL_FILES = (
    *(RUN, CREDITS, "rates.csv", "matrix.csv", "cities.csv", "report.html"),
    *("tiles.gpkg", "streets.parquet", "scores.parquet"),
)


def saved_run(folder: Path) -> dict[str, Any]:
    """The run.json of the result in a folder, or {} where there is none that can be read."""
    try:
        run: dict[str, Any] = json.loads((folder / RUN).read_bytes())
        files = [name for name in run["files"] if _stays_inside(folder, name)]
        return run | {"files": files} if run["format_version"] else {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _listed_files(folder: Path) -> set[str]:
    run = saved_run(folder)
    return {RUN, *run["files"]} if run else set()


def _stays_inside(folder: Path, name: str) -> bool:
    return (folder / name).parent.resolve().is_relative_to(folder.resolve())


def holds_result(folder: Path) -> bool:
    """Whether a result is saved there, or about to be."""
    return bool(saved_run(folder)) or (folder / _READY).is_dir()


def check_writable(folder: Path, more_names: Iterable[str] = ()) -> None:
    """Refuse, before any work, a folder that cannot take a result's usual files and these."""
    with settled(folder):
        _check_room(folder, [*_USUAL_FILES, *more_names])


def _check_room(folder: Path, names: Iterable[str]) -> None:
    for wanted in (folder, *(folder / name for name in _SUBFOLDERS)):
        chain = (wanted, *wanted.absolute().parents)
        nearest = next(path for path in chain if path.exists() or path.is_symlink())
        if not nearest.is_dir():
            raise InputError(f"{nearest} is a file. Move it, or choose another folder.")
        if not is_writable(nearest):
            raise InputError(f"Cannot write in {nearest}. Choose a folder that you can write in.")
    listed = _listed_files(folder)
    for name in names:
        if (folder / name).is_dir() or (name not in listed and (folder / name).exists()):
            raise InputError(
                f"{folder / name} was not written by streetdiff, and would be lost. "
                "Move it, or choose another folder."
            )


@contextmanager
def settled(folder: Path) -> Iterator[None]:
    """Keep other runs from saving meanwhile. A read-only folder is taken as it is."""
    can_change = holds_result(folder) and is_writable(folder)
    with locked(folder / _LOCK) if can_change else nullcontext():
        _finish_save(folder)
        yield


@contextmanager
def _drafted(draft: Path, write: Callable[[Path], dict[str, Any]]) -> Iterator[Path]:
    shutil.rmtree(draft, ignore_errors=True)  # left by a run that was killed
    draft.mkdir()
    try:
        text = json.dumps(write(draft), indent=1, ensure_ascii=False, allow_nan=False)
        (draft / RUN).write_text(text, "utf-8")
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def replace_content(folder: Path, write: Callable[[Path], dict[str, Any]]) -> None:
    """Write a draft, and make it the result by one rename. Until then the old result is whole.

    `write` fills the draft and returns the content of run.json. No other run saves meanwhile.
    """
    folder = folder.resolve()
    _check_room(folder, ())
    # A new folder appears whole. An existing one may be a mount point or someone's shell,
    # and its parent may be closed to us, so its lock and draft lie inside it.
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with locked(_beside(folder, _LOCK)):
            if not folder.exists():
                with _drafted(_beside(folder, _DRAFT), write) as draft:
                    draft.rename(folder)
                return
    with locked(folder / _LOCK):
        _finish_save(folder)
        with _drafted(folder / _DRAFT, write) as draft:
            _check_room(folder, files_in(draft))
            for name in _listed_files(folder):
                if (folder / name).is_file() and ".." not in name:
                    _copy(folder / name, draft / _EARLIER / name)
            draft.rename(folder / _READY)
        _finish_save(folder)


def _beside(folder: Path, name: str) -> Path:
    return folder.with_name(f".{folder.name}{name}")


def discard_first_save(folder: Path) -> None:
    """Remove the draft and the lock that a run leaves if it is killed while it makes a folder."""
    shutil.rmtree(_beside(folder, _DRAFT), ignore_errors=True)
    _beside(folder, _LOCK).unlink(missing_ok=True)


def _copy(file: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(file, target)


def _finish_save(folder: Path) -> None:
    """Move a finished draft into place. Cut short, this can always be run again.

    Where a file cannot be replaced, as on Windows while a program has it open, the earlier result
    is put back.
    """
    ready = folder / _READY
    if (ready / RUN).exists() and not (ready / _UNDONE).exists():
        name = RUN
        try:
            for name in sorted(_listed_files(folder) - _listed_files(ready)):
                (folder / name).unlink(missing_ok=True)
            drafted = (name for name in files_in(ready) if not name.startswith(_EARLIER))
            for name in sorted(drafted, key=lambda name: name == RUN):
                (folder / name).parent.mkdir(exist_ok=True)
                (ready / name).replace(folder / name)
        except OSError as error:
            (ready / _UNDONE).touch()
            _finish_save(folder)
            raise InputError(
                f"Cannot replace {folder / name} ({error.strerror}), so the folder is as it was. "
                "Close the file in any program that has it open, or choose another folder."
            ) from None
    elif (ready / RUN).exists():
        _undo_save(folder)
        (ready / RUN).unlink()
    shutil.rmtree(ready, ignore_errors=True)


def _undo_save(folder: Path) -> None:
    ready = folder / _READY
    placed = {name for name in _listed_files(ready) if not (ready / name).exists()}
    for name in placed - _listed_files(folder):
        (folder / name).unlink(missing_ok=True)
    for name in _listed_files(folder):
        file, copy = folder / name, ready / _EARLIER / name
        is_kept = copy.is_file() and _stays_inside(folder, f"{_READY}/{_EARLIER}/{name}")
        if is_kept and not (file.is_file() and filecmp.cmp(file, copy, shallow=False)):
            copy.replace(file)


def files_in(folder: Path) -> list[str]:
    """Every file at any depth, named as run.json lists it."""
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())
