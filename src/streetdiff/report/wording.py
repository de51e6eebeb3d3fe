"""Names and number formats that the page, the figures and the terminal share."""

import math
import unicodedata
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

import pandas as pd

INDICATORS = {
    "k_avg": ("Edges in and out per junction", "{:.2f}"),
    "edge_length_avg": ("Mean directed edge length", "{:,.0f} m"),
    "streets_per_node_avg": ("Streets per junction", "{:.2f}"),
    "street_length_avg": ("Mean street length", "{:,.0f} m"),
    "circuity_avg": ("Circuity", "{:.3f}"),
    "share_2_or_fewer": ("Junctions of 1 or 2 streets", "{:.0%}"),
    "share_3_way": ("Junctions of 3 streets", "{:.0%}"),
    "share_4_way": ("Junctions of 4 streets", "{:.0%}"),
    "share_5_or_more": ("Junctions of 5 or more", "{:.1%}"),
    "orientation_entropy": ("Orientation entropy", "{:.2f}"),
    "orientation_order": ("Orientation order", "{:.2f}"),
    "fractal_dimension": ("Fractal dimension", "{:.2f}"),
    "street_km": ("Length of streets", "{:,.0f} km"),
}
MISSING = "–"
RATE, DISTANCE = "{:.2f}", "{:z.3f}"


def number(value: Any, form: str = "{:.2f}") -> str:
    return MISSING if value is None or math.isnan(value) else form.format(value)


def rank_ranges_of(table: pd.DataFrame) -> pd.Series:
    """From `rank_low` and `rank_high`, as "3" or "2 to 5". Missing where a row has no rank."""
    low, high = (table[end].astype("Int64").astype("string") for end in ("rank_low", "rank_high"))
    return low.where(low == high, low + " to " + high)


def form_of(measure: str) -> str:
    return RATE if measure == "rate" else DISTANCE


def spanning(figures: Sequence[float], form: str = RATE, label: str = "95% interval ") -> str:
    """A figure, and the two ends of its interval."""
    value, low, high = (number(figure, form) for figure in figures)
    return MISSING if value == MISSING else f"{value} ({label}{low} to {high})"


def with_interval(row: Any) -> str:
    return spanning([row.rate, row.low, row.high])


def figure_of(pair: Any) -> str:
    """A pair's rate or, where it has none, its distance."""
    if math.isnan(pair.rate):
        figures = [pair.distance, pair.distance_low, pair.distance_high]
        return f"a distance of {spanning(figures, DISTANCE)}"
    return f"a rate of {with_interval(pair)}"


def listed(names: list[str], most: int = 8, joint: str = "and") -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} others"]
    return f" {joint} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def streets_of(labels: list[str]) -> str:
    return f"The streets of {listed(labels) if len(labels) <= 3 else f'{len(labels)} cities'}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def sorting_key(value: object) -> str:
    """So that Århus and aachen stand among the As."""
    return unicodedata.normalize("NFKD", str(value)).casefold()


def pair_address(city_a: str, city_b: str) -> str:
    """The link that opens a pair on the page."""
    return "#" + urlencode({"a": city_a, "b": city_b})
