"""Typed tables: a `Schema` for each, and those that any result may have.

A question declares its own in its folder's `__init__.py`. docs/reference/formats.md lists them.
"""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from streetdiff.descriptions.properties import ACCESS, DISTRICT_MEASURES, PROPERTIES
from streetdiff.errors import InputError
from streetdiff.network.indicators import NINE
from streetdiff.tiles.grid import OUTLINE

if TYPE_CHECKING:
    from streetdiff.results.result import Result

# For each type of column: what one that a table lacks is filled with, and its dtype.
_ABSENT = {
    "text": (None, "str"),
    "number": (np.nan, "float64"),
    "whole": (None, "Int64"),
    "flag": (False, "bool"),
    "shape": (None, "object"),
}


class AbsentPartError(InputError, AttributeError, KeyError):
    """This kind of result has no such part. `hasattr` and `except KeyError` take it as theirs."""

    __str__ = InputError.__str__  # KeyError's would put the message in quotes


@dataclass(frozen=True, eq=False)
class Schema:
    """What a table of a result holds. Each type lists its columns, with spaces between them.

    A study saves only the columns that it has values for. `of` gives them all, so that no reader
    need ask what shape a result has.

    Attributes:
        name: Of the table, and of its files.
        text: Its columns of text.
        number: Those of decimal numbers.
        whole: Those of whole numbers.
        flag: Those that are true or false.
        shape: Any of shapes, as WKB in degrees.
        has_users_columns: Whether it may have others, which are named by the user's data.
        answer: What a message calls it, if it is a study's answer, which no save may lose.
        geopackage: The file that it is exported to, as a layer. By default it is a CSV file.
        is_exported: False for one that only the report reads.
        option: The options, with spaces between them, without one of which it is not made.
    """

    name: str
    _: KW_ONLY
    text: str = ""
    number: str = ""
    whole: str = ""
    flag: str = ""
    shape: str = ""
    has_users_columns: bool = False
    answer: str = ""
    geopackage: str = ""
    is_exported: bool = True
    option: str = ""

    @cached_property
    def columns(self) -> dict[str, str]:
        """The type of each."""
        return {name: kind for kind in _ABSENT for name in getattr(self, kind).split()}

    @property
    def export(self) -> str | None:
        """The file that spreadsheets or GIS programs open, if it has one."""
        return (self.geopackage or f"{self.name}.csv") if self.is_exported else None

    def is_in(self, result: "Result") -> bool:
        """Whether a result has this table."""
        return self.name in result._contents.present_tables

    def require(self, result: "Result") -> None:
        """Refuse a result that lacks this table, and say which kind has it."""
        if not self.is_in(result):
            result.tables[self.name]

    def of(self, result: "Result", city: str | None = None) -> pd.DataFrame:
        """A result's rows in the present format, with every column. Empty if it has none.

        With a `city`, only its rows, numbered from 0.
        """
        if self not in (read := result._contents.read):
            read[self] = self._completed(result._contents.present_tables.get(self.name))
        if city is None:
            return read[self].copy(deep=False)
        rows: Any = result._contents.rows_by_city(self.name).get(city, [])
        return read[self].take(rows).reset_index(drop=True)

    def checked(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows, if they have no column that is not declared."""
        if not self.has_users_columns and (unknown := set(rows.columns) - self.columns.keys()):
            raise TypeError(f"The schema of {self.name} does not declare {sorted(unknown)}.")
        return rows

    def _completed(self, rows: pd.DataFrame | None) -> pd.DataFrame:
        rows = pd.DataFrame() if rows is None else rows
        absent = {
            name: pd.Series(_ABSENT[kind][0], rows.index, _ABSENT[kind][1])
            for name, kind in self.columns.items()
            if name not in rows
        }
        return pd.concat([rows, pd.DataFrame(absent)], axis=1) if absent else rows


OUTLINE_COLUMNS, PROPERTY_COLUMNS = " ".join(OUTLINE), " ".join(PROPERTIES)
ACCESS_COLUMNS = " ".join(ACCESS)
_INDICATOR_COLUMNS = (
    f"{' '.join(NINE)} orientation_entropy orientation_order street_km fractal_dimension"
)

CITIES = Schema(
    "cities",
    text="city area",
    number=f"{_INDICATOR_COLUMNS} lat lon yardstick mean_rate mean_rate_low mean_rate_high "
    f"mean_distance mean_distance_low mean_distance_high {ACCESS_COLUMNS}",
    whole="tiles junctions streets tiles_left_out distinctive_rank_low distinctive_rank_high "
    "street_group",
    has_users_columns=True,
)
TILES = Schema(
    "tiles",
    text="city tile pattern grain place",
    number=f"{OUTLINE_COLUMNS} {_INDICATOR_COLUMNS} {PROPERTY_COLUMNS} {ACCESS_COLUMNS} "
    "mean_score recognised",
    whole="junctions streets block",
    has_users_columns=True,
    geopackage="tiles.gpkg",
)
LEFT_OUT = Schema("left_out", text="city", number=OUTLINE_COLUMNS, is_exported=False)
PATTERN_SHARES = Schema("patterns", text="city pattern basis", number="share low high")
GRAIN_SHARES = Schema("grains", text="city grain", number="share low high")
PATTERN_EXAMPLES = Schema(
    "pattern_examples", text="city pattern tile grain place", number="lat lon"
)
OF_EVERY_RESULT = (CITIES, TILES, LEFT_OUT, PATTERN_SHARES, GRAIN_SHARES, PATTERN_EXAMPLES)

RATE_COLUMNS = "rate low high recall_a recall_b balanced_accuracy majority_baseline common_ground"
RATES = Schema(
    "rates",
    text="city_a city_b model training note",
    number=f"{RATE_COLUMNS} yardstick_a yardstick_b distance distance_low distance_high "
    "distance_percentile",
    whole="tiles_a tiles_b rank_low rank_high",
    flag="shares_streets differs",
    answer="rates",
)
CURVES = Schema("curves", text="city_a city_b model", number="rate", whole="epoch")
AGREEMENT = Schema("agreement", text="model_a model_b", number="spearman")
ATLAS_VALUES = Schema("atlas_values", number=PROPERTY_COLUMNS, is_exported=False)
OF_PAIRS = (RATES, CURVES, AGREEMENT, ATLAS_VALUES)

# Of `within`. The tests against the user's data read it too.
DISTRICTS = Schema(
    "districts",
    text="district pattern",
    number=f"own_share {' '.join(DISTRICT_MEASURES)}",
    whole="junctions windows tiles",
    flag="has_rates",
    shape="geometry",
    geopackage="districts.gpkg",
)
# Each place's row in the user's table of indicators, for later tests and contrasts.
INDICATOR_COLUMNS = Schema(
    "indicator_columns", text="name", has_users_columns=True, is_exported=False, option="indicators"
)
# The options of those tests. One that was given several times has several rows.
TEST_OPTIONS = Schema("test_options", text="option value", is_exported=False, option="indicators")


def match_tiles(text: str = "", whole: str = "") -> Schema:
    """The tiles round matches in other cities, with the columns that say whose match each is."""
    return Schema(
        "match_tiles",
        text=f"city tile pattern grain place {text}",
        number=f"{OUTLINE_COLUMNS} {PROPERTY_COLUMNS}",
        whole=whole,
        flag="is_match",
        is_exported=False,
    )
