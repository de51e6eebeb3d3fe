"""The tables that every result has, and the result itself."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from streetdiff.cities.access import junction_access
from streetdiff.cities.city import City, cleaned_network
from streetdiff.cities.described import tile_measures, tile_places
from streetdiff.descriptions.attributes import HIGHWAY
from streetdiff.errors import some_of
from streetdiff.inference.estimates import Estimates
from streetdiff.inference.sides import Pair
from streetdiff.patterns.mixes import (
    BARE_TILES,
    SHAPES,
    STRAIGHT,
    grain_mix,
    pattern_mix,
    typical_tiles,
)
from streetdiff.results.columnar import tables_of_cities
from streetdiff.results.result import IncompleteStudyError, Result
from streetdiff.results.schema import (
    CITIES,
    GRAIN_SHARES,
    LEFT_OUT,
    PATTERN_EXAMPLES,
    PATTERN_SHARES,
    RATES,
    TILES,
    Schema,
)
from streetdiff.results.storage import Contents
from streetdiff.studies.common.among_atlas import pair_context
from streetdiff.studies.common.study import Study
from streetdiff.tiles.grid import OUTLINE


def all_pairs(cities: Sequence[object]) -> list[Pair]:
    return list(combinations(range(len(cities)), 2))


class Draft:
    """A result in the making. A command adds its own tables, and then takes the result."""

    def __init__(self, study: Study) -> None:
        cities = study.cities
        left_out = [pd.DataFrame(city.left_out, columns=OUTLINE) for city in cities]
        self.study = study
        self.tables = {
            CITIES: pd.DataFrame(map(_city_row, cities)),
            TILES: by_city(cities, list(map(_tile_rows, cities))),
            LEFT_OUT: by_city(cities, left_out),
        }
        self.tables |= pattern_tables(study, self.tables[TILES])
        self.large = tables_of_cities(cities)
        self.yardstick_model: str | None = None
        self.distances: Estimates | None = None  # of the pairs in the table of rates

    def result(self, command: str, *, subject: str = "", experiment: str = "") -> Result:
        """The finished result.

        Raises:
            IncompleteStudyError: A city or a fit failed. The error holds the result.
        """
        if RATES in self.tables:
            self.tables |= pair_context(self.study, self.tables[RATES])
        packed = [city.networks for city in self.study.cities if city.networks]
        record = replace(
            self.study.record(command),
            yardstick_model=self.yardstick_model,
            subject=subject,
            experiment=experiment,
        )
        networks = {networks.file_name: networks for networks in packed}
        tables = {schema.name: schema.checked(rows) for schema, rows in self.tables.items()}
        result = Result(Contents(record, tables, self.large, networks))
        if record.failures:
            raise IncompleteStudyError(result)
        return result


def access_of(study: Study) -> dict[City, pd.DataFrame]:
    """The `junction_access` of a study's cities, with a note on any whose motorways are unknown."""
    with study.timing("access"):
        found = junction_access(study.cities, study.workers)
    if plain := [c.label for c in found if HIGHWAY not in cleaned_network(c).attributes.texts]:
        study.note(
            "no_classes",
            "The streets of {cities} have no classes, so any motorways count for reach and detour.",
            cities=some_of(plain, 3),
        )
    return found


def _tile_rows(city: City) -> pd.DataFrame:
    return city.table.assign(block=city.block)


def by_city(cities: Sequence[City], tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    whole = pd.concat(tables, ignore_index=True)
    labels = np.repeat([city.label for city in cities], [len(table) for table in tables])
    whole.insert(0, "city", pd.Series(labels, dtype=str))
    return whole


def _city_row(city: City) -> dict[str, Any]:
    facts = city.facts
    indicators = {
        name: np.nan if value is None else value for name, value in facts.indicators.items()
    }
    row = {"city": city.label, "tiles": len(city.tiles), **indicators}
    row |= {"tiles_left_out": len(city.left_out), "lat": facts.lat, "lon": facts.lon}
    row["area"] = facts.area
    taken = {*row, "mean_rate", "yardstick"}
    return row | {key: cell for key, cell in facts.attributes.items() if key not in taken}


def pattern_tables(study: Study, tiles: pd.DataFrame) -> dict[Schema, pd.DataFrame]:
    """The table of all `tiles` with `pattern`, `grain` and `place`, and the tables of patterns."""
    by_city = tile_measures(study.cities, study.workers)
    bases = {city.label: _basis(city, own) for city, own in zip(study.cities, by_city, strict=True)}
    measures = pd.concat(by_city, ignore_index=True)
    tiles = tiles.assign(
        pattern=measures["pattern"].astype("str"),
        grain=measures["grain"].astype("str"),
        place=pd.array(np.concatenate([tile_places(city) for city in study.cities]), "str"),
    )
    return {
        TILES: tiles,
        PATTERN_SHARES: pattern_mix(tiles, bases),
        GRAIN_SHARES: grain_mix(tiles),
        PATTERN_EXAMPLES: typical_tiles(tiles, measures),
    }


def _basis(city: City, measures: pd.DataFrame) -> str:
    if not city.has_windows:
        return BARE_TILES
    return STRAIGHT if measures["curved"].isna().all() else SHAPES


def stacked(tables: Mapping[str, pd.DataFrame], column: str) -> pd.DataFrame:
    """The tables one under another, with the name of each in a new first column."""
    return pd.concat(tables, names=[column, None]).reset_index(column).reset_index(drop=True)
