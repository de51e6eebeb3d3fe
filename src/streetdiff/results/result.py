"""The `Result` of a study."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from streetdiff.analysis.explain import explain_values
from streetdiff.analysis.likeness import main_model_of, on_common_ground, rate_matrix
from streetdiff.cities.city import OUTLINE, City, with_outlines
from streetdiff.errors import InputError, StreetdiffError, check_choice
from streetdiff.progress import SILENT, Progress
from streetdiff.results import storage
from streetdiff.results.columnar import tiles_from
from streetdiff.results.record import Record
from streetdiff.tiles.grid import sides_m
from streetdiff.tiles.properties import PROPERTIES

_OF_THE_STUDY = ("block", "mean_score", "recognised", "unusualness")  # columns of the tiles


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    contents: storage.Contents

    def __repr__(self) -> str:
        tables = ", ".join(self.tables)
        return f"<Result of {self.record.command}: {len(self.labels)} cities; tables {tables}>"

    def _repr_html_(self) -> str:
        from streetdiff.report.page import notebook_html

        return notebook_html(self)

    @property
    def record(self) -> Record:
        return self.contents.record

    @property
    def run(self) -> dict[str, Any]:
        """Settings, sources, notes and timings, as in run.json."""
        return self.record.to_json()

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return dict(self.contents.tables)

    @property
    def labels(self) -> list[str]:
        return list(self.record.sources)

    @property
    def models(self) -> list[str]:
        return list(self.record.models)

    @property
    def cities(self) -> pd.DataFrame:
        return self.tables["cities"]

    @property
    def tiles(self) -> gpd.GeoDataFrame:
        return with_outlines(self.tables["tiles"])

    @property
    def rates(self) -> pd.DataFrame:
        self._check_has("rates", self.tables)
        return self.tables["rates"]

    @property
    def likeness_matrix(self) -> pd.DataFrame:
        """As `matrix`, without the rates of pairs on common ground."""
        rates = self.rates[~on_common_ground(self.rates)]
        return rate_matrix(rates[rates["model"] == self.main_model], self.labels)

    def _check_has(self, name: str, held: Iterable[str]) -> None:
        if name not in held:
            raise InputError(f"A result of {self.record.command} has no {name}. Use compare.")

    @cached_property
    def main_model(self) -> str:
        """The first model that has rates. The matrix, the mean rates and the tests are its."""
        return main_model_of(self.rates)

    @property
    def matrix(self) -> pd.DataFrame:
        """The main model's rates."""
        return self.matrix_of(self.main_model)

    def matrix_of(self, model: str) -> pd.DataFrame:
        """A square table with 0.5 on its diagonal, and NaN for a pair that has no rate."""
        rates = self.rates
        check_choice("model", model, self.models)
        return rate_matrix(rates[rates["model"] == model], self.labels)

    def _numbers(self, city: str | None) -> list[int]:
        if city is None:
            return list(range(len(self.labels)))
        check_choice("city", city, self.labels)
        return [self.labels.index(city)]

    def scores(
        self, city: str | None = None, opponent: str | None = None, model: str | None = None
    ) -> pd.DataFrame:
        """Held-out scores, a row per tile, opponent and model. Above 0 is a right verdict."""
        self._check_has("scores", self.contents.large)
        wanted = pc.scalar(True)
        for column, value, choices in (
            ("opponent", opponent, self.labels),
            ("model", model, self.models),
        ):
            if value is not None:
                check_choice(column, value, choices)
                wanted &= pc.field(column) == value
        stored = self.contents.large["scores"]
        parts = [stored.read([number]).filter(wanted) for number in self._numbers(city)]
        return pa.concat_tables(parts).to_pandas()

    def streets(self, city: str | None = None) -> gpd.GeoDataFrame:
        """The tiles' streets, as straight lines between junctions."""
        table = self.contents.large["streets"].read(self._numbers(city)).to_pandas()
        return gpd.GeoDataFrame(
            table, geometry=shapely.from_wkb(table.pop("geometry").to_numpy()), crs=4326
        )

    def rows_of(self, table: str, city: str) -> pd.DataFrame:
        rows = self.tables[table]
        return rows[rows["city"] == city].drop(columns="city").reset_index(drop=True)

    def city(self, label: str) -> City:
        """A city as it was cut, ready for another study."""
        streets = self.contents.large["streets"].read(self._numbers(label))
        facts = replace(self.record.sources[label], from_study=self.record.study_id)
        table = self.rows_of("tiles", label).drop(columns=list(_OF_THE_STUDY), errors="ignore")
        outlines = table[OUTLINE].to_numpy(float)
        radius_m = (
            np.full(len(table), np.inf) if facts.precut else sides_m(outlines).min(axis=1) / 2
        )
        tiles, points = tiles_from(streets, table["tile"].tolist(), outlines, radius_m)
        left_out = self.rows_of("left_out", label).to_numpy(float)
        networks = self.contents.networks_in(facts.network_file) if facts.network_file else None
        return City(label, tiles, points, table, left_out, facts, networks)

    def explain(self, city_a: str, city_b: str) -> pd.DataFrame:
        """The plain properties that tell two cities' held-out tiles apart, strongest first."""
        values, folds = [], []
        for city, opponent in ((city_a, city_b), (city_b, city_a)):
            scores = self.scores(city, opponent)
            if scores.empty:
                raise InputError(f"The result has no rate for {city_a} and {city_b}. Compare them.")
            values.append(self.rows_of("tiles", city)[list(PROPERTIES)].to_numpy(float))
            folds.append(scores["fold"].to_numpy()[: len(values[-1])])
        return explain_values(values, folds)

    def with_pair(self, city_a: str, city_b: str) -> Self:
        """The same result, whose report opens on this pair and has a figure of it."""
        for label in (city_a, city_b):
            check_choice("city", label, self.labels)
        pair = sorted((city_a, city_b), key=self.labels.index)
        if self.scores(*pair).empty:
            raise InputError(
                f"The result has no rate for {city_a} and {city_b}. Choose another pair."
            )
        return self.with_record(pairs=[*(p for p in self.record.pairs if p != pair), pair])

    def with_record(self, **changes: Any) -> Self:
        """A copy with some fields of its record replaced."""
        return type(self)(replace(self.contents, record=replace(self.record, **changes)))

    def with_tables(self, without: Iterable[str] = (), **tables: pd.DataFrame) -> Self:
        """A copy without some tables, and with others added or replaced."""
        dropped = set(without)
        kept = {name: table for name, table in self.tables.items() if name not in dropped}
        return type(self)(replace(self.contents, tables=kept | tables))

    def save(
        self, folder: str | os.PathLike[str], *, report: bool = True, progress: Progress = SILENT
    ) -> Path:
        """Write the result folder. It replaces an earlier result, but no other or edited file."""
        path, draw = Path(folder).expanduser(), None
        if report:
            from streetdiff.report.page import write_report  # Matplotlib is slow to import

            draw = partial(write_report, self, progress=progress)
        storage.write(self.contents, path, draw)
        return path


def open_result(folder: str | os.PathLike[str]) -> Result:
    """Open a saved result. Its streets and scores stay on disk until they are asked for."""
    return Result(storage.read(Path(folder).expanduser()))


class IncompleteStudyError(StreetdiffError):
    """Some cities or fits failed. `result` holds all the rest."""

    def __init__(self, result: Result) -> None:
        failures = result.record.failures
        super().__init__("\n".join(f"{label}: {cause}" for label, cause in failures.items()))
        self.result = result
