"""What a save must not cost: the user's edits, and tables that could not be made again.

streetdiff reads back only `run.json` and the Parquet files, so you may edit the others. No save
overwrites an edit. An edited CSV or GeoPackage stays in place as long as its table is the same, as
under `report`. Otherwise it is kept under a name such as `cities-edited.csv`, and so is an edited
figure or page. Where `run.json` has no hashes, a figure or page counts as edited if it is newer.

A study that takes its cities from a result may replace that result only if it has all the same
cities and kinds of table. `compare --cities DIR -o DIR` is refused where `DIR` holds a map of
change or indicator tests, and `describe` where it holds rates too. Give `-o` another folder.
"""

import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import count
from pathlib import Path

import pandas as pd

from streetdiff.cache import file_digest
from streetdiff.errors import InputError, StreetdiffError
from streetdiff.notes import Note, warn
from streetdiff.results.exports import exports_of
from streetdiff.results.folder import RUN, saved_run
from streetdiff.results.schema import RATES, Schema
from streetdiff.sources.formats.gdal import Dataset

_EXPORTS = (".csv", ".gpkg")
_COPYING_S = 2  # the files of a copied folder differ by about this much in age


def check_nothing_lost(
    folder: Path, tables: Collection[str], schemas: Mapping[str, Schema], lost: Iterable[str] = ()
) -> None:
    """Refuse to put a study with these tables in the place of the result that it draws on.

    `lost` names whatever else of that result the new study lacks.
    """
    dropped = set(saved_run(folder).get("tables", ())) - set(tables)
    # Nearly every result has rates, so they say least about what is at stake.
    ordered = sorted(dropped & schemas.keys(), key=lambda name: (name == RATES.name, name))
    if losses := [*filter(None, (schemas[name].answer for name in ordered)), *lost]:
        raise InputError(
            f"This study takes its cities from {folder}, and saving it there would delete that "
            f"result's {', '.join(losses)}. Save it in another folder."
        )


def keep_edits(
    folder: Path, draft: Path, schemas: Mapping[str, Schema], export_earlier: Callable[[Path], None]
) -> None:
    """Change a draft so that it overwrites no edit.

    An edited export stays in place while its table is the same. Any other edited file gets a
    new name, since under the old one it would pass for a part of the new result.
    """
    for name in _edited_files(folder, export_earlier):
        path = folder / name
        if (draft / name).exists() and _has_same_table(name, folder, draft, schemas):
            (draft / name).unlink()
            warn(Note("edit_left", "{path} was edited, and is left as it is.", path=path))
            continue
        spare = unused_name(path, "edited")
        copy = draft / spare.relative_to(folder)
        copy.parent.mkdir(exist_ok=True)
        shutil.copy2(path, copy)
        warn(
            Note(
                "edit_kept", "{path} was edited, and is kept as {name}.", path=path, name=spare.name
            )
        )


def unused_name(path: Path, word: str) -> Path:
    """A path beside this one that no file has, such as cities-WORD.csv or cities-WORD-2.csv."""
    stems = (f"{path.stem}-{word}" + (f"-{n}" if n > 1 else "") for n in count(1))
    return next(other for other in map(path.with_stem, stems) if not other.exists())


def _edited_files(folder: Path, export_earlier: Callable[[Path], None]) -> list[str]:
    run = saved_run(folder)
    names = [name for name in run.get("files", ()) if (folder / name).is_file()]
    if "sha256" in run or not names:
        return [name for name in names if file_digest(folder / name) != run["sha256"].get(name)]
    # Without hashes, exports are made again to compare, and the rest is judged by its age.
    saved_at = (folder / RUN).stat().st_mtime + _COPYING_S
    with tempfile.TemporaryDirectory() as fresh:
        try:
            export_earlier(Path(fresh))
        except StreetdiffError:  # its exports may be all that is left of a damaged result
            return [name for name in names if name.endswith(_EXPORTS)]
        return [
            name
            for name in names
            if (
                not _is_same_export(folder / name, Path(fresh) / name)
                if name.endswith(_EXPORTS)
                else (folder / name).stat().st_mtime > saved_at
            )
        ]


def _is_same_export(saved: Path, fresh: Path) -> bool:
    try:
        if saved.suffix == ".csv":
            return saved.read_bytes() == fresh.read_bytes()
        # A GeoPackage holds the time of writing, so its bytes always differ.
        old, new = Dataset(saved, "GPKG"), Dataset(fresh, "GPKG")
        return len(old.layers()) == 1 and bool(old.read().to_wkb().equals(new.read().to_wkb()))
    except (OSError, RuntimeError, AttributeError):
        return False


def _has_same_table(name: str, folder: Path, draft: Path, schemas: Mapping[str, Schema]) -> bool:
    tables = exports_of(schemas, schemas).get(
        name, ["rates" if name == "matrix.csv" else Path(name).stem]
    )
    files = [f"tables/{table}.parquet" for table in tables]
    try:
        return name.endswith(_EXPORTS) and all(
            pd.read_parquet(folder / file).equals(pd.read_parquet(draft / file))
            for file in files
            if file == files[0] or (folder / file).exists() or (draft / file).exists()
        )
    except (OSError, ValueError):
        return False
