"""The `Result` of a study."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib import import_module
from itertools import starmap
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, NoReturn

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from streetdiff.cities.city import City, city_of_figures, with_outlines
from streetdiff.descriptions.properties import ACCESS
from streetdiff.errors import (
    InputError,
    StreetdiffError,
    check_choice,
    check_options,
    checked,
    wrong_type,
)
from streetdiff.geometry.paths import Paths
from streetdiff.inference.explain import explain_values
from streetdiff.inference.likeness import main_model_of, on_common_ground, rate_matrix
from streetdiff.keywords import FilePath
from streetdiff.network.packed import PackedNetworks
from streetdiff.notes import about, joined
from streetdiff.patterns.mixes import Mix, difference_in_words
from streetdiff.progress import SILENT, Progress
from streetdiff.results import storage
from streetdiff.results.columnar import windows_in
from streetdiff.results.contrast import MEASURES, Contrast, contrast_of, rates_by
from streetdiff.results.groupings import clusters_of, members_of
from streetdiff.results.migration import earlier_methods, present_city, sketch_of
from streetdiff.results.record import Record
from streetdiff.results.schema import PATTERN_SHARES, RATES, AbsentPartError, Schema
from streetdiff.sources.attributes import Attributes
from streetdiff.sources.places.spelling import squeeze
from streetdiff.tiles.grid import LEAST_TILES, OUTLINE, sides_m

# Columns of the tiles that each study makes afresh.
_OF_THE_STUDY = (
    *("block", "pattern", "grain", "place", "mean_score", "recognised", "unusualness"),
    *ACCESS,
)


def _questions() -> ModuleType:
    """They say how a result is exported and drawn. They import this module, so it cannot them."""
    return import_module("streetdiff.studies.questions")


class _Tables(dict[str, pd.DataFrame]):
    def __missing__(self, name: str) -> NoReturn:
        maker = _questions().maker_of(name)
        remedy = f"Give a result of {maker}." if maker else f"It has: {', '.join(self)}."
        raise AbsentPartError(f"This result has no table {name!r}. {remedy}")


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The tables of a study. `compare` and the other functions make one, `open_result` reads one.

    It shows its findings and tables in a notebook, and is a list of cities for another study.

    Examples:
        >>> result = sd.compare(["sample:auckland", "sample:bucaramanga"])
        >>> result.labels
        ['Auckland', 'Bucaramanga']
    """

    _contents: storage.Contents

    def __repr__(self) -> str:
        tables = ", ".join(self.tables)
        return f"<Result of {self.record.command}: {len(self.labels)} cities; tables {tables}>"

    def _repr_html_(self) -> str:
        html: str = _questions().notebook_view(self)
        return html

    @property
    def record(self) -> Record:
        """What `run` holds, as an object with typed fields."""
        return self._contents.record

    @property
    def run(self) -> dict[str, Any]:
        """Settings, sources, notes and timings, as in run.json."""
        run: dict[str, Any] = json.loads(json.dumps(self.record.to_json()))
        return run

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, by the name of its file in the result folder. Each is a copy."""
        # Pandas copies the cells only if they are written to.
        return _Tables({name: t.copy(deep=False) for name, t in self._contents.tables.items()})

    def _table(self, name: str) -> pd.DataFrame:
        self._check_has(name, self._contents.tables)
        return self._contents.tables[name].copy(deep=False)

    @property
    def labels(self) -> list[str]:
        """The cities' labels, in the order of the study."""
        return list(self.record.sources)

    @property
    def models(self) -> list[str]:
        """The models' names, in the order of the study."""
        return list(self.record.models)

    @property
    def cities(self) -> pd.DataFrame:
        """A row per city: its tiles, its indicators and, with rates, its mean rate."""
        return self._table("cities")

    @property
    def tiles(self) -> gpd.GeoDataFrame:
        """A row per tile: its outline, place, pattern, properties and any mean score."""
        return with_outlines(self._table("tiles"))

    @property
    def rates(self) -> pd.DataFrame:
        """A row per pair and model: the rate, from `low` to `high` at 95%, and the distance."""
        return self._table("rates")

    @property
    def likeness_matrix(self) -> pd.DataFrame:
        """As `matrix`, without the rates of pairs on common ground."""
        rates = rates_by(self, self.main_model)
        return rate_matrix(rates[~on_common_ground(rates)], self.labels)

    def _check_has(self, name: str, held: Iterable[str]) -> None:
        if name not in held:
            if "rates" not in self.tables and RATES in _questions().tables_of(self.record.command):
                raise AbsentPartError(
                    f"This result has no {name}: they need two places of {LEAST_TILES} tiles each. "
                    "Take more ground, or smaller tiles."
                )
            if self.record.options.get("distance_only"):
                raise AbsentPartError.of(
                    "only_distances",
                    "A result of {--distance-only} has no {name}.",
                    "Drop that option.",
                    name=name,
                )
            raise AbsentPartError(f"A result of {self.record.command} has no {name}. Use compare.")

    @cached_property
    def main_model(self) -> str:
        """The first model that has rates. The matrix, the mean rates and the tests are its."""
        return main_model_of(self.rates)

    @property
    def matrix(self) -> pd.DataFrame:
        """The main model's rates, with a row and a column per city."""
        self._check_has("rates", self.tables if self.models else ())
        return self.matrix_of(self.main_model)

    def matrix_of(self, model: str) -> pd.DataFrame:
        """One model's rates, with a row and a column per city.

        Args:
            model: One of `models`.

        Returns:
            A square table with 0.5 on its diagonal, and NaN for a pair that has no rate.

        Examples:
            >>> result.matrix_of("morphology").shape
            (2, 2)
        """
        rates = self.rates
        check_choice("model", model, self.models)
        return rate_matrix(rates[rates["model"] == model], self.labels)

    @property
    def distances(self) -> pd.DataFrame:
        """The distances, with a row and a column per city."""
        rates = rates_by(self, self.main_model)
        if rates["distance"].isna().all():
            raise AbsentPartError("This result has no distances. Run it again from its folder.")
        return rate_matrix(rates, self.labels, "distance")

    def contrast(
        self,
        first: tuple[str, str] | str,
        second: tuple[str, str] | str,
        *,
        group: str | None = None,
        measure: Literal["rate", "distance"] | None = None,
        model: str | None = None,
        cluster_by: str | None = None,
    ) -> Contrast:
        """Does one pair differ more than another? Or is one group more alike inside than another?

        Comparing two intervals by eye misses much, since pairs that share a city share its errors.

        Args:
            first: Two of `labels` or, with `group`, the name of a group.
            second: Another pair, or another group.
            group: A column of the study's table of cities, or of its indicators.
            measure: Default: the rate or, for a result without rates, the distance.
            model: Whose rates. Default: `main_model`.
            cluster_by: For groups, as in `relate`. Default: as in the result's tests.

        Returns:
            A `Contrast`: the `difference`, first less second, and its 95% interval from `low` to
            `high`. For groups the interval is over countries, and each group needs three.

        Examples:
            >>> three = sd.compare(["sample:auckland", "sample:bucaramanga", "sample:douala"])
            >>> contrast = three.contrast(("Auckland", "Douala"), ("Auckland", "Bucaramanga"))
            >>> contrast.low < contrast.difference < contrast.high
            True
        """
        chosen = measure or ("rate" if self.models else "distance")
        check_choice("measure", chosen, MEASURES)
        if model is not None and chosen == "distance":
            raise InputError.of(
                "model_of_distance",
                "{--model} chooses whose rates to take, and a distance has none.",
                "Drop it.",
            )
        if model is not None:
            check_choice("model", model, self.models)
        sets = dict(self._cities_of(one, group) for one in (first, second))
        if len({frozenset(cities) for cities in sets.values()}) < 2:
            raise InputError("Both are the same. Give two different pairs, or two groups.")
        if group is None and cluster_by is not None:
            raise InputError.of("clusters_of_pairs", "{--cluster-by} is for {--group}.", "Drop it.")
        check_options(cluster_by=(cluster_by, str))
        clusters = None if group is None else clusters_of(self, cluster_by)
        return contrast_of(self, sets, chosen, model or self.main_model, clusters)

    def _cities_of(self, named: object, column: str | None) -> tuple[str, list[str]]:
        """What a pair or a group is called, and its cities."""
        if column is not None:
            group = str(named)
            return f"the cities of {group}", members_of(self, column, group)
        if not isinstance(named, tuple | list) or len(set(named)) != 2:
            raise InputError.of(
                "not_a_pair",
                "A pair is two different labels, not {given}.",
                "For groups, give {--group}.",
                given=f"{named!r:.80}",
            )
        labels = list(map(self._label, named))
        return " and ".join(labels), labels

    def _label(self, name: Any, what: str = "city") -> str:
        """The label that a name stands for, whatever its case, accents and hyphens."""
        if isinstance(name, str) and name not in self.record.sources:
            alike = [label for label in self.labels if squeeze(label) == squeeze(name)]
            name = alike[0] if len(alike) == 1 and squeeze(name) else name
        check_choice(what, name, self.record.sources)
        return str(name)

    def _numbers(self, city: str | None) -> list[int]:
        if city is None:
            return list(range(len(self.labels)))
        return [self.labels.index(self._label(city))]

    def scores(
        self, city: str | None = None, opponent: str | None = None, model: str | None = None
    ) -> pd.DataFrame:
        """Held-out scores, read on demand. Above 0 is a right verdict.

        `score` is the mean over a tile's windows, and `hit` the share of them that were right.

        Args:
            city: Only this city's tiles.
            opponent: Only the scores against this city.
            model: Only this model's scores.

        Returns:
            A row per tile, opponent and model.

        Examples:
            >>> surest = result.scores("Auckland", "Bucaramanga").nlargest(3, "score")
        """
        self._check_has("scores", self._contents.large)
        wanted = pc.scalar(True)
        if opponent is not None:
            wanted &= pc.field("opponent") == self._label(opponent, "opponent")
        if model is not None:
            check_choice("model", model, self.models)
            wanted &= pc.field("model") == model
        stored = self._contents.large["scores"]
        parts = [stored.read([number]).filter(wanted) for number in self._numbers(city)]
        return pa.concat_tables(parts).to_pandas()

    def streets(self, city: str | None = None) -> gpd.GeoDataFrame:
        """The tiles' streets, as straight lines between junctions.

        Args:
            city: Only this city's streets.

        Returns:
            A row per street, in longitude and latitude. An entry of the packaged atlas has none.

        Examples:
            >>> result.streets("Auckland").crs.to_epsg()
            4326
        """
        table = self._contents.large["streets"].read(self._numbers(city)).to_pandas()
        return gpd.GeoDataFrame(
            table, geometry=shapely.from_wkb(table.pop("geometry").to_numpy()), crs=4326
        )

    def rows_of(self, table: str, city: str) -> pd.DataFrame:
        """One city's part of a table.

        Args:
            table: The name of a table with the column `city`, such as "tiles".
            city: One of `labels`, or any other name in that column.

        Returns:
            The rows, numbered from 0 and without that column.

        Examples:
            >>> tiles = result.rows_of("tiles", "Auckland")
        """
        tables = self._contents.tables
        check_choice("table", table, [name for name in tables if "city" in tables[name]])
        by_city = self._contents.rows_by_city(table)
        # A ranking, or a table of matches, also names cities that are not in the study.
        rows = tables[table].take(by_city.get(city if city in by_city else self._label(city), []))
        return rows.drop(columns="city").reset_index(drop=True)

    def city(self, label: str) -> City:
        """A city as it was cut, ready for another study.

        Args:
            label: One of `labels`.

        Returns:
            A `City` that needs no source file.

        Examples:
            >>> sd.describe(result.city("Auckland")).labels
            ['Auckland']
        """
        label = self._label(label)
        streets, (number,) = self._contents.large["streets"], self._numbers(label)
        facts = replace(self.record.sources[label], from_study=self.record.study_id)
        table = self.rows_of("tiles", label).drop(columns=list(_OF_THE_STUDY), errors="ignore")
        left_out = self.rows_of("left_out", label).to_numpy(float)
        if facts.described_as:
            surveyed, windows = windows_in(self._contents.large["windows"].read([number]))
            surveyed["place"] = self.rows_of("tiles", label)["place"].to_numpy(str)
            city = city_of_figures(label, table, left_out, facts, surveyed, windows)
            return replace(city, networks=networks_of(self, label))
        outlines = table[OUTLINE].to_numpy(float)
        radius_m = (
            np.full(len(table), np.inf) if facts.precut else sides_m(outlines).min(axis=1) / 2
        )
        tiles, points = streets.tiles_of(number, table["tile"].tolist(), outlines, radius_m)
        city = City(label, tiles, points, table, left_out, facts, networks_of(self, label))
        return present_city(city)

    def explain(self, city_a: str, city_b: str) -> pd.DataFrame:
        """The plain properties that tell two cities' held-out tiles apart.

        Args:
            city_a: One of `labels`.
            city_b: Another, which has a rate with it.

        Returns:
            A row per property, strongest first: its `evidence`, each city's median tile, the
            percentile of that among the atlas's cities, and a `text` that says it.

        Examples:
            >>> strongest = result.explain("Auckland", "Bucaramanga").head(3)
        """
        city_a, city_b = self._label(city_a), self._label(city_b)
        values, folds = [], []
        for city, opponent in ((city_a, city_b), (city_b, city_a)):
            scores = self.scores(city, opponent)
            if scores.empty:
                raise InputError(f"The result has no rate for {city_a} and {city_b}. Compare them.")
            values.append(self.rows_of("tiles", city)[list(self.record.properties)].to_numpy(float))
            folds.append(scores["fold"].to_numpy()[: len(values[-1])])
        among = self.tables.get("atlas_values")
        return explain_values(values, folds, (city_a, city_b), among, self.record.properties)

    def explain_patterns(self, city_a: str, city_b: str) -> str:
        """The street pattern that each of two cities has more of, where a test supports that.

        Args:
            city_a: One of `labels`.
            city_b: Another.

        Returns:
            A sentence or two without the last full stop, or "" if no difference was found.

        Examples:
            >>> result.explain_patterns("Auckland", "Bucaramanga").startswith("Auckland is")
            True
        """
        if not PATTERN_SHARES.is_in(self):
            raise InputError("This result has no patterns. Run it again from its folder.")
        mixes = []
        for label in map(self._label, (city_a, city_b)):
            if len(tiles := self.rows_of("tiles", label)):
                mixes.append(Mix.of(label, self.rows_of("patterns", label)["basis"][0], tiles))
        return difference_in_words(*mixes) if len(mixes) == 2 else ""

    def with_pair(self, city_a: str, city_b: str) -> "Result":
        """Choose a pair for the report.

        Args:
            city_a: One of `labels`.
            city_b: Another, which has a rate with it.

        Returns:
            A copy whose report opens on this pair and has a figure of it.

        Examples:
            >>> chosen = result.with_pair("Auckland", "Bucaramanga")
        """
        pair = sorted(map(self._label, (city_a, city_b)), key=self.labels.index)
        if self.scores(*pair).empty:
            raise InputError(
                f"The result has no rate for {city_a} and {city_b}. Choose another pair."
            )
        pairs = [*(other for other in self.record.pairs if other != pair), pair]
        return with_record(self, pairs=pairs)

    def save(self, folder: FilePath, *, report: bool = True, progress: Progress = SILENT) -> Path:
        """Write the result folder. It replaces an earlier result, but no other or edited file.

        Args:
            folder: Is made if it is absent.
            report: Also draw report.html and the figures.
            progress: Is told of each long step. By default nothing is shown.

        Returns:
            The folder.

        Raises:
            InputError: The folder cannot be written, or saving there would lose work.

        Examples:
            >>> result.save("two-cities", report=False).name
            'two-cities'
        """
        path, questions = _checked_folder(folder), _questions()
        draw = (
            partial(questions.draw_report, self, progress)
            if checked("report", report, bool)
            else None
        )
        storage.write(self._contents, path, questions.SCHEMAS, draw)
        return path

    def save_brief(self, path: FilePath) -> Path:
        """Write the answer, its picture and all findings as a page that prints on one or two of A4.

        Args:
            path: An HTML file. It replaces an earlier brief, but no other or edited file.

        Returns:
            The file.

        Raises:
            InputError: The file cannot be written, or writing it would lose work.

        Examples:
            >>> result.save_brief("brief.html").name
            'brief.html'
        """
        if not isinstance(path, str | os.PathLike) or Path(path).suffix not in (".html", ".htm"):
            raise InputError(f"path must name a file that ends in .html, not {path!r:.80}.")
        _questions().draw_brief(self, file := Path(path).expanduser())
        return file


def networks_of(result: Result, label: str) -> PackedNetworks | None:
    """A city's networks, without the work of reading its tiles."""
    file = result.record.sources[label].network_file
    return result._contents.networks_in(file) if file else None


def with_record(result: Result, **changes: Any) -> Result:
    """A copy of a result with some fields of its record replaced."""
    return Result(replace(result._contents, record=replace(result.record, **changes)))


def with_tables(
    result: Result, tables: Mapping[Schema, pd.DataFrame], without: Iterable[Schema] = ()
) -> Result:
    """A copy of a result without some tables, and with others added or replaced."""
    dropped = {schema.name for schema in without}
    kept = {name: table for name, table in result.tables.items() if name not in dropped}
    added = {schema.name: schema.checked(rows) for schema, rows in tables.items()}
    return Result(replace(result._contents, tables=kept | added))


def streets_to_draw(result: Result, label: str) -> tuple[Paths, Attributes]:
    """A city's streets in degrees, as fully as the result holds them. An entry may have none."""
    if networks := networks_of(result, label):
        return networks.drawing()
    ends = sketch_of(result._contents.tables, label)
    if not len(ends) and (city := result.city(label)).has_streets:
        ends = city.points[city.tiles.edges]
    points = ends.reshape(-1, 2)
    return Paths(points, np.arange(len(points)), np.arange(0, len(points) + 1, 2)), Attributes()


def method_of(result: Result, subject: str, present: str) -> str:
    """How a figure was made: the `present` account, unless another method made this result's."""
    return earlier_methods(result.record, result._contents.tables).get(subject, present)


def _checked_folder(folder: object) -> Path:
    if not isinstance(folder, str | os.PathLike):
        raise wrong_type("folder", "a path", folder)
    return Path(folder).expanduser()


def open_result(folder: FilePath) -> Result:
    """Open a saved result. Its streets and scores stay on disk until they are asked for.

    Args:
        folder: As a command or `Result.save` wrote it, in this or an earlier version.

    Returns:
        The `Result`, with every table as it was saved.

    Raises:
        InputError: The folder holds no result, or a damaged one.

    Examples:
        >>> folder = sd.describe("sample:auckland").save("auckland", report=False)
        >>> sd.open_result(folder).labels
        ['Auckland']
    """
    return Result(storage.read(_checked_folder(folder)))


class IncompleteStudyError(StreetdiffError):
    """Some cities or fits failed. The message gives the cause of each.

    Attributes:
        result: The `Result` of all the rest.

    Examples:
        >>> try:
        ...     sd.describe(["sample:auckland", {"Empty": gpd.GeoDataFrame(geometry=[], crs=4326)}])
        ... except sd.IncompleteStudyError as error:
        ...     print(error.result.labels)
        ['Auckland']
    """

    def __init__(self, result: Result) -> None:
        failures = result.record.failures
        super().__init__(joined(starmap(about, failures.items()), "\n", "incomplete"))
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        """So that it can leave a worker of the caller's."""
        return type(self), (self.result,)
