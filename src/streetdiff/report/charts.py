"""Charts. They are laid out as HTML, so their text keeps its size on any screen."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from streetdiff.arrays import Array
from streetdiff.report.colours import BLUE, Key, Scale, round_ticks
from streetdiff.report.wording import number, spanning


@dataclass(frozen=True)
class Axis:
    """It runs from its first tick to its last. Up to six ticks fit a phone."""

    title: str
    ticks: Sequence[float]
    form: str = "{:g}"
    names: Sequence[str] | None = None  # in place of the ticks' numbers

    @classmethod
    def over(cls, title: str, values: ArrayLike, form: str = "{:g}") -> Self:
        """With round ticks that span these values. Add those that it must hold, such as 0."""
        return cls(title, round_ticks(values, 5), form)

    @property
    def labels(self) -> list[tuple[float, str]]:
        """How far along each tick lies, and its text."""
        names = self.names or [self.form.format(tick) for tick in self.ticks]
        return list(zip(self.along(self.ticks).tolist(), names, strict=True))

    def along(self, values: ArrayLike) -> Array:
        """In percent of its length."""
        low, high = self.ticks[0], self.ticks[-1]
        shares = (np.asarray(values, float) - low) / (high - low) if high > low else 0.5
        return np.round(np.clip(shares * np.ones(np.shape(values)), 0, 1) * 100, 2)


@dataclass(frozen=True)
class Range:
    """A row of `Ranges`: a dot at `value`, on a line from `low` to `high`. Any may be NaN."""

    label: str
    value: float
    text: str  # the figure, as it is read
    low: float = np.nan
    high: float = np.nan
    colour: str = BLUE
    pair: tuple[str, str] | None = None  # the label then opens this pair in the explorer

    @classmethod
    def of(cls, label: str, figures: Sequence[float], form: str, **look: Any) -> Self:
        """From a value and the two ends of its interval, which may be NaN."""
        value, low, high = figures
        text = number(value, form) if np.isnan(low) else spanning(figures, form, "")
        return cls(label, value, text, low, high, **look)


@dataclass(frozen=True)
class Ranges:
    """Figures with their intervals, a row each."""

    title: str
    rows: Sequence[Range]
    axis: Axis
    caption: str = ""
    mark: float | None = None  # a dashed line through all rows, which the caption explains
    keys: Sequence[Key] = ()


@dataclass(frozen=True, eq=False)
class Shares:
    """A bar for each row of `shares`, which has a column for each key's label and sums to 1."""

    title: str
    shares: pd.DataFrame
    keys: Sequence[Key]
    caption: str = ""


@dataclass(frozen=True, eq=False)
class Matrix:
    """A table of coloured numbers, with its index and columns as their headings."""

    title: str
    values: pd.DataFrame
    scale: Scale
    caption: str = ""
    opens_pairs: bool = False  # both headings are cities, and a cell opens their pair
    small: Collection[str] = ()  # places with few tiles, whose rows get a mark

    @property
    def steps(self) -> Array:
        """Of the scale, by the numbers as they are shown, so that equal ones have one colour."""
        decimals = len(re.sub(r"^[^.]*|\D", "", self.scale.form.format(0.0)))
        decimals += 2 * self.scale.form.endswith("%}")
        return self.scale.steps_of(self.values.astype(float).map(lambda one: round(one, decimals)))


@dataclass(frozen=True, eq=False)
class Series:
    label: str  # empty for none in the legend
    x: ArrayLike
    y: ArrayLike
    colour: str = BLUE
    has_line: bool = False
    has_dots: bool = True
    is_dashed: bool = False


@dataclass(frozen=True)
class Plot:
    """Dots or lines on two axes."""

    title: str
    series: Sequence[Series]
    x: Axis
    y: Axis
    caption: str = ""

    def paths_of(self, series: Series) -> tuple[str, str]:
        """Its line and its dots, as SVG paths in a square of 100. A gap breaks the line."""
        points = np.column_stack([self.x.along(series.x), 100 - self.y.along(series.y)])
        is_known = np.isfinite(points).all(axis=1)
        follows = np.r_[False, is_known[:-1]][is_known]
        known = points[is_known].round(1)
        steps = zip(follows.tolist(), known.tolist(), strict=True)
        line = (f"{'L' if joins else 'M'}{x:g} {y:g}" for joins, (x, y) in steps)
        dots = (f"M{x:g} {y:g}h0" for x, y in np.unique(known, axis=0).tolist())
        return "".join(line) if series.has_line else "", "".join(dots) if series.has_dots else ""
