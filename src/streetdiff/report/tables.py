"""Tables, which sort by their values and save with all their digits."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from streetdiff.report.wording import MISSING, ON_SMALL_PLACES, marked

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
        small: Places with few tiles, whose names get a mark.
        is_shown: False for one that only the saved file has.
    """

    name: str
    heading: str
    form: str | Callable[[Any], str] | None = None
    interval: tuple[str, str] | None = None
    shown: str | None = None
    link: str | None = None
    small: Collection[str] = ()
    is_shown: bool = True

    def text_of(self, value: Any) -> str:
        if pd.isna(value) or value == "":
            return MISSING
        if self.form is not None:
            return self.form(value) if callable(self.form) else self.form.format(value)
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, int | float):
            return f"{value:,}" if isinstance(value, int) else f"{value:z,.2f}"
        return marked(str(value), self.small)

    def cells(self, rows: pd.DataFrame) -> list[tuple[str, str]]:
        """The text of each cell, and that of its interval, which may be empty."""
        if self.shown:
            return [(text, "") for text in rows[self.shown].astype(object).fillna(MISSING)]
        texts, intervals = map(self.text_of, rows[self.name].tolist()), [""] * len(rows)
        if self.interval:
            intervals = [
                f"{self.text_of(low)} to {self.text_of(high)}" if low < high else ""
                for low, high in rows[list(self.interval)].astype(float).to_numpy().tolist()
            ]
        return list(zip(texts, intervals, strict=True))


@dataclass(frozen=True, eq=False)
class Table:
    """A column that is empty throughout is left out.

    Of very many rows, some are shown, and all are saved.
    """

    title: str
    rows: pd.DataFrame
    columns: Sequence[Column]
    caption: str = ""
    pair: tuple[str, str] | None = None  # two columns of cities: a row then opens their pair

    @property
    def filled_columns(self) -> list[Column]:
        def is_filled(name: str) -> bool:
            return not (self.rows[name].isna() | self.rows[name].eq("")).all()

        return [column for column in self.columns if is_filled(column.shown or column.name)]

    @property
    def shown_columns(self) -> list[Column]:
        return [column for column in self.filled_columns if column.is_shown]

    def footnote(self, rows: pd.DataFrame) -> str:
        """On the mark of a small place, if any of these rows has it."""
        is_marked = (rows[one.name].isin(one.small).any() for one in self.columns if one.small)
        return ON_SMALL_PLACES * any(is_marked)

    def shown_rows(self, most: int = MOST_SHOWN) -> pd.DataFrame:
        """All rows or, of too many, the first. A table of pairs keeps its last too."""
        last = most // 2 if self.pair and len(self.rows) > most else 0
        return pd.concat([self.rows.head(most - last), self.rows.tail(last)])

    def extent(self, most: int = MOST_SHOWN) -> str:
        """Which rows `shown_rows` gives, such as "the first 15 of 77". Empty for all."""
        which = f"{most - most // 2} and the last {most // 2}" if self.pair else most
        return f"the first {which} of {len(self.rows):,}" if len(self.rows) > most else ""

    def only(self, *names: str) -> "Table":
        """With only the columns of these names."""
        return replace(self, columns=[column for column in self.columns if column.name in names])

    def without(self, *names: str) -> "Table":
        """Without the columns of these names."""
        return replace(self, columns=[one for one in self.columns if one.name not in names])

    def title_of(self, most: int) -> str:
        """Also says if `as_text` leaves rows out."""
        return ": ".join(filter(None, [self.title, self.extent(most)]))

    def as_text(self, most: int) -> pd.DataFrame:
        """The cells of so many rows as the page shows them, under their headings."""
        rows, columns = self.shown_rows(most), self.shown_columns
        cells = [
            [f"{text} ({interval})" if interval else text for text, interval in column.cells(rows)]
            for column in columns
        ]
        return pd.DataFrame(cells, [column.heading for column in columns]).T

    @property
    def saved_rows(self) -> pd.DataFrame:
        names, headings = [], []
        for column in self.filled_columns:
            names.append(column.name)
            headings.append(column.heading)
            if column.interval and self.rows[column.interval[0]].notna().any():
                names += column.interval
                headings += [f"{column.heading}, {end} end" for end in ("low", "high")]
        return self.rows[names].set_axis(headings, axis=1)
