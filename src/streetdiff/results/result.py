"""The `Result` of a study, and its folder. docs/result-format.md describes the files."""

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from streetdiff.cache import file_digest
from streetdiff.cities.city import OUTLINE, City, with_outlines
from streetdiff.errors import InputError, StreetdiffError, check_choice
from streetdiff.results import folder as folders
from streetdiff.results.columnar import CityParquet, tiles_from
from streetdiff.results.exports import write_csv, write_geopackage
from streetdiff.results.keeping import check_nothing_lost, keep_edits, study_id
from streetdiff.tiles.grid import sides_m

FORMAT_VERSION = 1
TILE_SCORES = ("mean_score", "recognised", "unusualness")
_MAPPED = ("tiles", "change", "unusual")  # tables with outlines, which go out as GeoPackages
_NOT_EXPORTED = ("left_out", "sketches", "indicator_columns")


def export_names(tables: Iterable[str]) -> dict[str, str]:
    """For each table that has one, the file that spreadsheets or GIS programs open."""
    exported = (name for name in tables if name not in _NOT_EXPORTED)
    return {name: f"{name}.gpkg" if name in _MAPPED else f"{name}.csv" for name in exported}


@dataclass(eq=False)
class Result:
    run: dict[str, Any]  # settings, sources, notes and timings, as in run.json
    tables: dict[str, pd.DataFrame]
    large: dict[str, CityParquet]  # "streets" and, after training, "scores"

    def __repr__(self) -> str:
        tables = ", ".join(self.tables)
        return f"<Result of {self.run['command']}: {len(self.labels)} cities; tables {tables}>"

    @property
    def labels(self) -> list[str]:
        return list(self.run["sources"])

    @property
    def models(self) -> list[str]:
        return list(self.run["models"])

    @property
    def cities(self) -> pd.DataFrame:
        return self.tables["cities"]

    @property
    def tiles(self) -> gpd.GeoDataFrame:
        return with_outlines(self.tables["tiles"])

    @property
    def rates(self) -> pd.DataFrame:
        if "rates" not in self.tables:
            raise InputError(f"A result of {self.run['command']} has no rates. Use compare.")
        return self.tables["rates"]

    @property
    def main_model(self) -> str:
        """The first model that has rates. The matrix, the mean rates and the tests are its."""
        rated = set(self.rates.dropna(subset="rate")["model"])
        return next((model for model in self.models if model in rated), self.models[0])

    @property
    def matrix(self) -> pd.DataFrame:
        """The main model's rates."""
        return self.matrix_of(self.main_model)

    def matrix_of(self, model: str) -> pd.DataFrame:
        """A square table with 0.5 on its diagonal, and NaN for a pair that has no rate."""
        rates = self.rates[self.rates["model"] == model]
        check_choice("model", model, self.models)
        labels = pd.Index(self.labels, name="city")
        a, b = labels.get_indexer(rates["city_a"]), labels.get_indexer(rates["city_b"])
        square = np.where(np.eye(len(labels)), 0.5, np.nan)
        square[a, b] = square[b, a] = rates["rate"]
        return pd.DataFrame(square, labels, labels.rename(None))

    def _numbers(self, city: str | None) -> list[int]:
        if city is None:
            return list(range(len(self.labels)))
        check_choice("city", city, self.labels)
        return [self.labels.index(city)]

    def scores(
        self, city: str | None = None, opponent: str | None = None, model: str | None = None
    ) -> pd.DataFrame:
        """Held-out scores, a row per tile, opponent and model. Above 0 is a right verdict."""
        if "scores" not in self.large:
            raise InputError(f"A result of {self.run['command']} has no scores. Use compare.")
        wanted = pc.scalar(True)
        for column, value, choices in (
            ("opponent", opponent, self.labels),
            ("model", model, self.models),
        ):
            if value is not None:
                check_choice(column, value, choices)
                wanted &= pc.field(column) == value
        parts = [
            self.large["scores"].read([number]).filter(wanted) for number in self._numbers(city)
        ]
        return pa.concat_tables(parts).to_pandas()

    def streets(self, city: str | None = None) -> gpd.GeoDataFrame:
        """The tiles' streets, as straight lines between junctions."""
        table = self.large["streets"].read(self._numbers(city)).to_pandas()
        return gpd.GeoDataFrame(
            table, geometry=shapely.from_wkb(table.pop("geometry").to_numpy()), crs=4326
        )

    def rows_of(self, table: str, city: str) -> pd.DataFrame:
        rows = self.tables[table]
        return rows[rows["city"] == city].drop(columns="city").reset_index(drop=True)

    def city(self, label: str) -> City:
        """A city as it was cut, ready for another study."""
        streets = self.large["streets"].read(self._numbers(label))
        facts = self.run["sources"][label] | {"from_study": study_id(self.run)}
        table = self.rows_of("tiles", label).drop(columns=list(TILE_SCORES), errors="ignore")
        outlines = table[OUTLINE].to_numpy(float)
        radius_m = (
            np.full(len(table), np.inf) if facts["precut"] else sides_m(outlines).min(axis=1) / 2
        )
        tiles, points = tiles_from(streets, table["tile"].tolist(), outlines, radius_m)
        return City(
            label, tiles, points, table, self.rows_of("left_out", label).to_numpy(float), facts
        )

    def with_tables(self, **tables: pd.DataFrame) -> Self:
        return replace(self, run=dict(self.run), tables=self.tables | tables)

    def write(self, folder: Path, draw: Callable[[Path], None] | None = None) -> None:
        """Save the data, and whatever `draw` adds to the folder that it is given."""

        def write_files(draft: Path) -> dict[str, Any]:
            self._check_spares_its_source(folder)
            (draft / "tables").mkdir()
            for name, table in self.tables.items():
                table.to_parquet(draft / "tables" / f"{name}.parquet", index=False)
            self._export(draft)
            for name, parquet in self.large.items():
                parquet.write(draft / f"{name}.parquet")
            if draw:
                draw(draft)
            hashes = {name: file_digest(draft / name) for name in folders.files_in(draft)}
            keep_edits(folder, draft, lambda fresh: _read(folder)._export(fresh))
            listing = {"tables": list(self.tables), "files": list(hashes), "sha256": hashes}
            return {"format_version": FORMAT_VERSION, **self.run, **listing}

        folders.replace_content(folder, write_files)
        for name, parquet in self.large.items():
            self.large[name] = parquet.saved_as(folder / f"{name}.parquet")

    def _export(self, folder: Path) -> None:
        for name, file in export_names(self.tables).items():
            if name in _MAPPED:
                write_geopackage(with_outlines(self.tables[name]), folder / file)
            else:
                write_csv(self.tables[name], folder / file)
        if "rates" in self.tables:
            write_csv(self.matrix.reset_index(allow_duplicates=True), folder / "matrix.csv")

    def _check_spares_its_source(self, folder: Path) -> None:
        earlier = folders.saved_run(folder)
        if study_id(earlier) in {facts.get("from_study") for facts in self.run["sources"].values()}:
            lost = [label for label in earlier["sources"] if label not in self.labels]
            check_nothing_lost(folder, self.tables, [f"tiles of {label}" for label in lost[:3]])


def read_result(folder: str | os.PathLike[str]) -> Result:
    """Open a saved result. Its streets and scores stay on disk until they are asked for."""
    path = Path(folder).expanduser()
    with folders.settled(path):
        return _read(path)


def _read(folder: Path) -> Result:
    path = folder.resolve()
    if not (path / folders.RUN).is_file():
        raise InputError(f"{folder} is not a result: it has no run.json. Give the folder of -o.")
    try:
        run = json.loads((path / folders.RUN).read_bytes())
        if run.pop("format_version") > FORMAT_VERSION:
            raise InputError(f"{folder} was saved by a newer streetdiff. Upgrade to open it.")
        files, names = run.pop("files"), run.pop("tables")
        run.pop("sha256", None)
        if missing := {"command", "models", "settings", "sources", "notes"} - run.keys():
            raise KeyError(*missing)
        if not all(name.isidentifier() for name in names):
            raise ValueError("a table has an odd name")
        tables = {name: pd.read_parquet(path / "tables" / f"{name}.parquet") for name in names}
        large = [name for name in ("streets", "scores") if f"{name}.parquet" in files]
        return Result(run, tables, {name: CityParquet(path / f"{name}.parquet") for name in large})
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError, pa.ArrowException) as error:
        raise InputError(
            f"The result in {folder} is damaged or incomplete ({type(error).__name__}: {error}). "
            "Copy the whole folder again, or rerun the study."
        ) from None


class IncompleteStudyError(StreetdiffError):
    """Some cities or fits failed. `result` holds all the rest."""

    def __init__(self, result: Result) -> None:
        failures = result.run["failures"]
        super().__init__("\n".join(f"{label}: {cause}" for label, cause in failures.items()))
        self.result = result
