"""Palettes that colour-blind readers can tell apart, and scales of a few steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from streetdiff.arrays import Array

BLUE, ORANGE, GREEN, PURPLE, GREY = "#1f78b4", "#d55e00", "#009e73", "#a356a8", "#8a8f98"
GOLD, PINK = "#b8860b", "#e7298a"
SERIES = (BLUE, ORANGE, GREEN, PURPLE, GOLD, "#56b4e9", GREY)
# No palette holds white, which on a map is ground without a tile.
WARM = ("#fdeaa8", "#fdbe5c", "#f5803e", "#d7402b", "#9c1c45")
COOL = ("#e4f2b8", "#9ed8b8", "#4db3c2", "#2a7ab5", "#28418f")
DIVERGING = ("#e0701a", "#f7b877", "#e6dfb8", "#93c4e0", "#3b8bc4")
NO_VALUE = "#a9a9ad"
_MOST_LABELS = 7
_SLACK = 1e-9  # so that 0.3 is three steps of 0.1

# Okabe and Ito's, which colour-blind readers can tell apart. Grids are blue, and dead ends warm.
PATTERN_COLOURS = {
    "gridiron": "#0072b2",
    "staggered grid": "#56b4e9",
    "patchwork": "#009e73",
    "web": "#f0e442",
    "curvilinear": "#cc79a7",
    "comb": "#e69f00",
    "branching": "#d55e00",
    "fringe": "#dddddd",
}


@dataclass(frozen=True)
class Key:
    """An entry of a legend."""

    label: str
    colour: str
    meaning: str = ""


@dataclass(frozen=True)
class Scale:
    """Colours in steps. A value beyond the outer edges takes the nearest step.

    Attributes:
        edges: Rising, one more than the steps. Of over seven, every second is named.
        ends: What the low end and the high end mean, in a few words each.
        form: Of the edges, and of a value.
        palette: Is stretched over the steps.
        is_open: Values may lie beyond the outer edges, so the legend does not name those.
    """

    edges: Sequence[float]
    ends: tuple[str, str]
    form: str = "{:.2f}"
    palette: Sequence[str] = WARM
    is_open: bool = False

    @classmethod
    def over(
        cls,
        values: ArrayLike,
        ends: tuple[str, str],
        form: str = "{:.2f}",
        palette: Sequence[str] = WARM,
    ) -> Self:
        """With round edges that span these values."""
        return cls(round_ticks(values), ends, form, palette)

    @property
    def colours(self) -> list[str]:
        stops = np.array([channels_of(colour) for colour in self.palette])
        along = np.linspace(0, len(stops) - 1, len(self.edges) - 1)
        mixed = np.column_stack([np.interp(along, range(len(stops)), part) for part in stops.T])
        return [f"#{bytes(row).hex()}" for row in mixed.round().astype(np.uint8)]

    @property
    def edge_labels(self) -> list[str]:
        labels = [self.form.format(edge) for edge in self.edges]
        if len(labels) > _MOST_LABELS:
            labels[1::2] = [""] * (len(labels) // 2)
        return ["", *labels[1:-1], ""] if self.is_open else labels

    @property
    def step_labels(self) -> list[str]:
        edges = [self.form.format(edge) for edge in self.edges]
        labels = [f"{low} to {high}" for low, high in pairwise(edges)]
        return [f"Under {edges[1]}", *labels[1:-1], f"From {edges[-2]}"] if self.is_open else labels

    def steps_of(self, values: ArrayLike) -> Array:
        """Each value's step from 0, or -1 where it is missing. An edge counts upwards."""
        numbers = np.asarray(values, float)
        return np.where(np.isnan(numbers), -1, np.digitize(numbers, self.edges[1:-1]))


def round_ticks(values: ArrayLike, steps: int = 6) -> list[float]:
    """Round numbers, evenly spaced, from at most the lowest value to at least the highest.

    Matplotlib has a locator for this, but takes as long to import as most pages take to write.
    """
    numbers = np.asarray(values, float)
    numbers = numbers[np.isfinite(numbers)]
    low, high = (numbers.min(), numbers.max()) if numbers.size else (0.0, 1.0)
    high = high if high > low else low + (abs(low) or 1)
    least = (high - low) / steps
    sizes = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
    step = sizes[sizes >= least * (1 - _SLACK)][0]
    counts = np.arange(np.floor(low / step + _SLACK), np.ceil(high / step - _SLACK) + 1)
    return [float(f"{tick:.12g}") + 0.0 for tick in counts * step]


def channels_of(colour: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return red, green, blue


def ink_on(colour: str) -> str:
    """Black or white, whichever has more contrast. That is never under WCAG's 4.5 to 1."""
    shares = np.array(channels_of(colour)) / 255
    linear = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
    return "#000" if linear @ [0.2126, 0.7152, 0.0722] > 0.179 else "#fff"
