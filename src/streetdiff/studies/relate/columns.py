"""The options of the tests, and the user's columns that they name, checked."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from streetdiff.errors import InputError, checked, some_of
from streetdiff.notes import Note, Option, warn
from streetdiff.results.groupings import column_for, group_names, saved_option
from streetdiff.results.result import Result
from streetdiff.results.schema import INDICATOR_COLUMNS, TEST_OPTIONS, Schema
from streetdiff.sources.city_table import ALIASES
from streetdiff.studies.relate import UNMATCHED
from streetdiff.studies.relate.indicator_table import as_numbers, matched, read_indicators

GEOGRAPHY = "geography"
_NOT_INDICATORS = {*ALIASES.values()}
_SINGLE = ("weight", "cluster_by")


@dataclass(frozen=True)
class Asked:
    """The options of `relate` that name columns, each with its values."""

    group: tuple[str, ...] = ()
    control: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    weight: tuple[str, ...] = ()
    cluster_by: tuple[str, ...] = ()

    @classmethod
    def of(cls, **options: object) -> Self:
        """From the user's values: None, a name or, for most, several."""

        def names(option: str, value: object) -> tuple[str, ...]:
            if isinstance(value, str) or not isinstance(value, Iterable) or option in _SINGLE:
                value = [] if value is None else [value]
            return tuple(dict.fromkeys(checked(Option(option), name, str) for name in value))

        return cls(**{option: names(option, value) for option, value in options.items()})

    def __bool__(self) -> bool:
        return any(asdict(self).values())

    def after(self, result: Result) -> Self:
        """With what the result's tests had, for each option that is not given."""
        given = asdict(self).items()
        return type(self)(**{name: own or tuple(saved_option(result, name)) for name, own in given})

    def refuse(self, *options: str, where: str) -> None:
        """Raise an error if any of these was given."""
        for option in options:
            if getattr(self, option):
                raise InputError.of(
                    "option_of_other_tests",
                    "{option} is for {where}.",
                    "Drop it.",
                    option=Option(option),
                    where=where,
                )


@dataclass(frozen=True, eq=False)
class Columns:
    """Each table has a row per place, in the study's order.

    Attributes:
        asked: The options, with each column under its own heading.
        places: All that the user's tables say.
        values: The figures to test.
        groups: The groupings to test, as text.
        with_rows: The places that the user's table has. The others are named as unmatched.
        tables: What a result keeps of the user's table.
    """

    asked: Asked
    places: pd.DataFrame
    values: pd.DataFrame
    groups: pd.DataFrame
    with_rows: pd.Index
    tables: Mapping[Schema, pd.DataFrame]

    @classmethod
    def of(cls, asked: Asked, listed: pd.DataFrame, indicators: Any, kept: pd.DataFrame) -> Self:
        """
        Args:
            asked: As the user gave them.
            listed: A row per place, with any columns of the study's table of cities.
            indicators: The user's table, or None.
            kept: Columns that were read before, by place. They follow the table's own.

        Raises:
            InputError: A column that an option names is absent, or cannot serve for it.
        """
        labels, given, tables = list(listed.index), kept.reindex(listed.index), {}
        with_rows = kept.index if len(kept.columns) else listed.index
        if indicators is not None:
            table, tables[UNMATCHED] = matched(read_indicators(indicators, labels), labels, listed)
            given = table.join(given.drop(columns=table.columns, errors="ignore"))
            with_rows = listed.index.difference(
                tables[UNMATCHED].query("only_in == 'the study'")["name"]
            )
        if len(given.columns):
            others = given.drop(columns="name", errors="ignore")
            tables[INDICATOR_COLUMNS] = others.reset_index(names="name")
        places = given.combine_first(listed).reindex(labels)
        asked = _with_headings(asked, places)
        tables[TEST_OPTIONS] = pd.DataFrame(
            [(option, name) for option, names in asdict(asked).items() for name in names],
            columns=["option", "value"],
            dtype="str",
        )
        groups = places[list(asked.group)].apply(lambda cells: group_names(cells).reindex(labels))
        for name, cells in groups.items():
            check_varies("group", name, cells)
        for name in asked.weight:
            check_weights(name, numbers_for("weight", places[name]))
        values = pd.DataFrame({name: numbers_for("by", places[name]) for name in asked.by}, labels)
        for name, cells in values.items():
            check_varies("by", name, cells)
        if not asked.by:
            values = _indicators_among(given, asked, is_new=indicators is not None)
        return cls(asked, places, values, groups, with_rows, tables)

    @property
    def weights(self) -> pd.Series:
        """1 for each place, without `weight`."""
        ones = pd.Series(1.0, self.places.index)
        return next((numbers_for("weight", self.places[name]) for name in self.asked.weight), ones)

    def check_filled(self, labels: pd.Index) -> None:
        """Refuse a column that is mostly empty for these places, if it is named or the fullest."""
        labels = self.with_rows.intersection(labels)
        for option, name, cells in self._named():
            if 2 * (filled := cells[labels].count()) < len(labels):
                raise InputError.of(
                    "mostly_empty",
                    "{name!r}, for {option}, is mostly empty: {filled:,} of {count:,} places have "
                    "a value.",
                    "Fill it, or leave out the rows that have none.",
                    name=name,
                    option=Option(option),
                    filled=int(filled),
                    count=len(labels),
                )

    def _named(self) -> Iterator[tuple[str, str, pd.Series]]:
        for option in ("by", "weight", "group", "control"):
            for name in getattr(self.asked, option):
                if name in self.places:
                    yield option, name, group_names(self.places[name]).reindex(self.places.index)
        if not (self.asked.by or self.asked.group):
            fullest = self.values.count().idxmax()
            yield "indicators", fullest, self.values[fullest]


def _with_headings(asked: Asked, places: pd.DataFrame) -> Asked:
    def heading(option: str, name: str) -> str:
        is_built_in = option == "control" and name.casefold() == GEOGRAPHY
        return GEOGRAPHY if is_built_in else column_for(option, places, name)

    named = {
        option: tuple(dict.fromkeys(heading(option, name) for name in getattr(asked, option)))
        for option in ("group", "control", "by", "weight")
    }
    return replace(asked, **named)


def numbers_for(option: str, cells: pd.Series) -> pd.Series:
    """As `as_numbers`, for an option that needs them."""
    if (numbers := as_numbers(cells)) is not None:
        return numbers
    if not len(words := group_names(cells)):
        return pd.Series(np.nan, cells.index)
    raise InputError.of(
        "text_column",
        "{name!r}, for {option}, holds text or codes, such as {example!r}.",
        "Name a column of numbers." + " Text can serve as {--group}." * (option == "by"),
        name=cells.name,
        option=Option(option),
        example=words.iloc[0][:40],
    )


def check_varies(option: str, name: str, cells: pd.Series) -> None:
    """Refuse a column that is the same for all, or empty."""
    if cells.nunique() < 2 and (cells.count() != 1 or len(cells) == 1):
        raise InputError.of(
            "constant_column",
            "{name!r}, for {option}, is {what}, so nothing can go with it.",
            "Name another column.",
            name=name,
            option=Option(option),
            what="constant" if cells.count() else "empty",
        )


def check_weights(name: str, weights: pd.Series) -> None:
    """Refuse any below 0, and a column without one above."""
    if len(negative := weights.index[weights < 0]):
        raise InputError.of(
            "negative_weight",
            "{name!r}, for {--weight}, is below 0 for {places}.",
            "A weight is a count, such as of people. Correct it, or leave the cell empty.",
            name=name,
            places=some_of(list(negative), 3),
        )
    if not weights.sum():
        raise InputError.of(
            "no_weight",
            "{name!r}, for {--weight}, is empty or 0 throughout.",
            "Name another column.",
            name=name,
        )


def _indicators_among(given: pd.DataFrame, asked: Asked, *, is_new: bool) -> pd.DataFrame:
    """Every column of numbers that has no other use."""
    used = [name for names in asdict(asked).values() for name in names]
    others = given.drop(columns=[*used, *_NOT_INDICATORS], errors="ignore")
    values = others.select_dtypes("number").replace([np.inf, -np.inf], np.nan)
    unused = ", ".join(name for name in others if name not in values)
    if not asked.group and not (values.nunique() > 1).any():
        raise InputError.of(
            "no_numbers",
            "There is nothing to test: the indicators have no column of numbers that vary.{why}",
            "Give one in {--indicators}, or use {--group}.",
            why=f" Constant or empty: {', '.join(values)}." * bool(len(values.columns))
            + f" Text: {unused}." * bool(unused),
        )
    if unused and is_new:
        remedy = "They can serve as {--group}."
        warn(Note("not_numbers", "Not numbers, so not tested: {names}.", remedy, names=unused))
    return values
