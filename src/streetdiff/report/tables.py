"""Tables, which sort by their values and save with all their digits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from streetdiff.report.wording import MISSING

MOST_SHOWN = 500


@dataclass(frozen=True)
class Column:
    """
    Attributes:
        name: In the table's rows. Its values are what is sorted and saved.
        heading: In plain words, with the unit if the cells have none.
        form: Of a number. By default whole numbers have no decimals, and others two.
        interval: The names of its 95% interval's two ends, which are shown and saved with it.
        shown: The name of a column of text to show in place of the values.
        link: The name of a column with the web address that each cell leads to.
    """

    name: str
    heading: str
    form: str | Callable[[Any], str] | None = None
    interval: tuple[str, str] | None = None
    shown: str | None = None
    link: str | None = None

    def text_of(self, value: Any) -> str:
        if pd.isna(value) or value == "":
            return MISSING
        if self.form is not None:
            return self.form(value) if callable(self.form) else self.form.format(value)
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, int | float):
            return f"{value:,}" if isinstance(value, int) else f"{value:z,.2f}"
        return str(value)


@dataclass(frozen=True, eq=False)
class Table:
    """A column that the rows lack, or that is empty throughout, is left out.

    Of very many rows, the first and the last are shown, and all are saved.
    """

    title: str
    rows: pd.DataFrame
    columns: Sequence[Column]
    caption: str = ""
    pair: tuple[str, str] | None = None  # two columns of cities: a row then opens their pair

    @property
    def filled_columns(self) -> list[Column]:
        def is_filled(name: str) -> bool:
            return name in self.rows and not (self.rows[name].isna() | self.rows[name].eq("")).all()

        return [column for column in self.columns if is_filled(column.shown or column.name)]

    @property
    def shown_rows(self) -> pd.DataFrame:
        if len(self.rows) <= MOST_SHOWN:
            return self.rows
        return pd.concat([self.rows.head(MOST_SHOWN // 2), self.rows.tail(MOST_SHOWN // 2)])

    @property
    def saved_rows(self) -> pd.DataFrame:
        names, headings = [], []
        for column in self.filled_columns:
            names.append(column.name)
            headings.append(column.heading)
            if column.interval and column.interval[0] in self.rows:
                names += column.interval
                headings += [f"{column.heading}, {end} end" for end in ("low", "high")]
        return self.rows[names].set_axis(headings, axis=1)
