"""Write a result's folder, and read it. docs/reference/formats.md has the files."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from streetdiff.arrays import Array
from streetdiff.cache import file_digest
from streetdiff.errors import InputError
from streetdiff.inference.likeness import main_model_of, rate_matrix
from streetdiff.network.packed import PackedNetworks
from streetdiff.results import folder as folders
from streetdiff.results.columnar import CityParquet, Unsaved
from streetdiff.results.exports import credits_of, exports_of, write_csv, write_geopackage
from streetdiff.results.keeping import check_nothing_lost, keep_edits
from streetdiff.results.migration import present_run, present_tables
from streetdiff.results.record import Record
from streetdiff.results.schema import Schema

FORMAT_VERSION = 3
_LARGE = ("streets", "scores", "windows")
_MATRICES = {"rate": "matrix.csv", "distance": "distances.csv"}
_DAMAGE = (OSError, ValueError, KeyError, TypeError, AttributeError, pa.ArrowException)


@dataclass(frozen=True, eq=False)
class Contents:
    """All that a result holds."""

    record: Record
    tables: Mapping[str, pd.DataFrame]
    large: dict[str, CityParquet | Unsaved]  # those of `_LARGE` that it has
    networks: Mapping[str, PackedNetworks | Path]  # by the name of their file

    @cached_property
    def present_tables(self) -> dict[str, pd.DataFrame]:
        """Its tables as the present format has them. `tables` stay as they were saved."""
        return present_tables(self.record, self.tables)

    @cached_property
    def read(self) -> dict[Schema, pd.DataFrame]:
        """What `Schema.of` has given so far."""
        return {}

    @cached_property
    def rows_by_city(self) -> Callable[[str], dict[str, Array]]:
        """Gives the rows of each city in the table of that name."""
        tables = self.present_tables
        return cache(lambda name: tables[name].groupby("city").indices if name in tables else {})

    def __reduce__(self) -> tuple[Any, ...]:
        return Contents, (self.record, self.tables, self.large, self.networks)

    def networks_in(self, file_name: str) -> PackedNetworks:
        """A city's networks, read from disk if that is where they are."""
        stored = self.networks.get(file_name)
        if isinstance(stored, Path):
            stored = PackedNetworks(stored.read_bytes()) if stored.is_file() else None
        if stored is None or stored.file_name != file_name:
            raise InputError(
                f"The result's file networks/{file_name} is missing or damaged. "
                "Copy the whole folder again, or rerun the study."
            )
        return stored


def write(
    contents: Contents,
    folder: Path,
    schemas: Mapping[str, Schema],
    draw: Callable[[Path], None] | None,
) -> None:
    """Save the data, and whatever `draw` adds to the folder that it is given.

    `schemas` has every table that any result may have, by name.
    """

    def write_files(draft: Path) -> dict[str, Any]:
        _check_spares_its_source(contents, folder, schemas)
        _write_data(contents, draft)
        _export(contents, draft, schemas)
        if draw:
            draw(draft)
        hashes = {name: file_digest(draft / name) for name in folders.files_in(draft)}
        keep_edits(folder, draft, schemas, lambda fresh: _export(_read(folder), fresh, schemas))
        listing = {"tables": list(contents.tables), "files": list(hashes), "sha256": hashes}
        return {"format_version": FORMAT_VERSION, **contents.record.to_json(), **listing}

    folders.replace_content(folder, write_files)
    for name, parquet in contents.large.items():
        contents.large[name] = parquet.saved_as(folder / f"{name}.parquet")


def _write_data(contents: Contents, folder: Path) -> None:
    (folder / "tables").mkdir()
    for name, table in contents.tables.items():
        table.to_parquet(folder / "tables" / f"{name}.parquet", index=False)
    for name, parquet in contents.large.items():
        parquet.write(folder / f"{name}.parquet")
    for name in contents.networks:
        (folder / "networks").mkdir(exist_ok=True)
        (folder / "networks" / name).write_bytes(contents.networks_in(name).content)


def _export(contents: Contents, folder: Path, schemas: Mapping[str, Schema]) -> None:
    tables = contents.tables
    credits = credits_of(contents.record)
    (folder / folders.CREDITS).write_text("".join(f"{line}\n" for line in credits), "utf-8")
    for file, names in exports_of(tables, schemas).items():
        if file.endswith(".gpkg"):
            write_geopackage(
                {name: tables[name] for name in names}, folder / file, " ".join(credits)
            )
        else:
            write_csv(tables[names[0]], folder / file)
    if (rates := contents.tables.get("rates")) is not None:
        rates = rates[rates["model"] == main_model_of(rates)]
        for measure, file in _MATRICES.items():
            if measure in rates and rates[measure].notna().any():
                matrix = rate_matrix(rates, list(contents.record.sources), measure)
                write_csv(matrix.reset_index(allow_duplicates=True), folder / file)


def _check_spares_its_source(
    contents: Contents, folder: Path, schemas: Mapping[str, Schema]
) -> None:
    sources = contents.record.sources
    try:
        earlier = Record.from_json(present_run(folders.saved_run(folder)))
    except _DAMAGE:  # no result is there, or none that a study could have drawn on
        return
    if earlier.study_id in {facts.from_study for facts in sources.values()}:
        lost = [label for label in earlier.sources if label not in sources]
        check_nothing_lost(
            folder, contents.tables, schemas, [f"tiles of {label}" for label in lost[:3]]
        )


def read(folder: Path) -> Contents:
    """A saved result of any format. Its streets and scores stay on disk until they are needed."""
    with folders.settled(folder):
        return _read(folder)


def _read(folder: Path) -> Contents:
    path = folder.resolve()
    if not (path / folders.RUN).is_file():
        raise InputError(f"{folder} is not a result: it has no run.json. Give the folder of -o.")
    try:
        run = json.loads((path / folders.RUN).read_bytes())
        if run["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder} was saved by a newer streetdiff. Upgrade to open it.")
        record = Record.from_json(present_run(run))
        networks = {facts.network_file for facts in record.sources.values() if facts.network_file}
        if not all(name.isidentifier() for name in run["tables"]):
            raise ValueError("a table has an odd name")
        if not all(name.removesuffix(".parquet").isalnum() for name in networks):
            raise ValueError("a network has an odd name")
        large = [name for name in _LARGE if f"{name}.parquet" in run["files"]]
        return Contents(
            record,
            {name: pd.read_parquet(path / "tables" / f"{name}.parquet") for name in run["tables"]},
            {name: CityParquet(path / f"{name}.parquet") for name in large},
            {name: path / "networks" / name for name in sorted(networks)},
        )
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"The result in {folder} is damaged or incomplete ({type(error).__name__}: {error}). "
            "Copy the whole folder again, or rerun the study."
        ) from None
