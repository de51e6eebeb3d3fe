"""The districts' file: their borders, and the columns that the user asks about.

Rows that share a name are one district. If they differ in your figure, as census tracts that carry
their neighbourhood's name do, each row is a district. With `--district-column` they are joined all
the same: their weights are added, and their figures averaged by those.
"""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from streetdiff import limits
from streetdiff.cities.districts import Districts, by_name, district_names, naming_column
from streetdiff.errors import InputError, some_of
from streetdiff.notes import Note
from streetdiff.results.groupings import column_for
from streetdiff.sources.boundary import polygons_and_blanks
from streetdiff.sources.tables import column_called
from streetdiff.studies.relate.columns import Asked, check_weights, numbers_for

_MOST_LISTED = 12
_NUMBERED = Note(
    "districts_numbered",
    "Rows of the districts that share a name have different figures, so each is a district, "
    "numbered in the file's order.",
    "To name them otherwise, or to join them, give {--district-column:NAME}.",
)
_JOINED = Note(
    "districts_joined",
    "Rows that share a name are one district. Their weights are added, and their figures are "
    "averaged by those.",
)


@dataclass(frozen=True, eq=False)
class DistrictFile:
    """
    Attributes:
        borders: By name.
        columns: A row per district, with only those that an option names: a result is passed on.
        notes: On rows that were left out, joined or numbered.
    """

    borders: Districts
    columns: pd.DataFrame
    notes: list[Note]


def read_district_file(
    source: Any, name_column: str | None, asked: Asked, *, has_indicators: bool
) -> DistrictFile:
    """Rows that share a name are one district, with their weights added and figures averaged.

    But where the user chose no names, and rows of one name differ in the figure, each row is a
    district: census tracts carry the name of their neighbourhood.

    Raises:
        InputError: There are too many districts, or a column is absent or cannot serve.
    """
    frame, blanks = polygons_and_blanks(source)
    table = pd.DataFrame(frame.drop(columns=frame.geometry.name)).reset_index(drop=True)
    names, notes = pd.Series(district_names(table, name_column)), []
    if len(blanks):
        column = name_column or naming_column(table)
        listed = some_of(district_names(blanks, column), _MOST_LISTED) if column else len(blanks)
        statement = "Rows of the districts that have no shape, and are left out: {rows}."
        notes.append(Note("districts_without_shape", statement, rows=listed))

    def headings(option: str) -> list[str]:
        wanted = getattr(asked, option)
        if has_indicators:  # which may hold them
            wanted = [name for name in wanted if column_called(table.columns, [name])]
        return [column_for(option, table, name) for name in wanted]

    weight, groups = headings("weight"), table[headings("group")]
    numbers = pd.DataFrame(
        {
            name: numbers_for(option, table[name])
            for option in ("by", "weight")
            for name in headings(option)
        },
        table.index,
    )
    for name in weight:
        check_weights(name, numbers[name].set_axis(names))
    differs = (pd.concat([numbers, groups], axis=1).groupby(names).nunique() > 1).any(axis=None)
    if differs and name_column is None and not has_indicators:
        place = (names.groupby(names).cumcount() + 1).astype(str)
        names = names.mask(names.duplicated(keep=False), names + " (" + place + ")")
        notes.append(_NUMBERED)
    elif differs:
        notes.append(_JOINED)
    if (count := names.nunique()) > limits.DISTRICTS:
        raise InputError(
            f"There are {count:,} districts, and the limit is {limits.DISTRICTS:,}. "
            "Keep only this city's, or take larger ones."
        )
    agreed = groups.groupby(names).first().where(groups.groupby(names).nunique() == 1)
    columns = _joined(numbers, names, weight).combine_first(agreed)
    return DistrictFile(by_name(frame.geometry, names), columns, notes)


def _joined(numbers: pd.DataFrame, names: pd.Series, weight: list[str]) -> pd.DataFrame:
    """Rows of one name that agree throughout are parts that repeat their district's figures."""
    is_repeated = (numbers.groupby(names).transform("nunique") <= 1).all(axis=1)
    is_kept = ~(is_repeated & names.duplicated())
    numbers, names = numbers[is_kept], names[is_kept]
    counts = numbers[weight[0]].fillna(0) if weight else pd.Series(1.0, numbers.index)
    shares = numbers.notna().mul(counts, axis=0)
    means = (numbers * shares).groupby(names).sum() / shares.groupby(names).sum()
    alone = numbers.set_axis(names)[~names.duplicated(keep=False).to_numpy()]  # to the last digit
    totals = numbers[weight].groupby(names).sum(min_count=1)
    return alone.combine_first(means.assign(**totals))
