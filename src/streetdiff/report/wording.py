"""Names and number formats that the page, the figures and the terminal share."""

import math
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any, Self
from urllib.parse import urlencode

from streetdiff.tiles.grid import FEW_TILES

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
ON_SMALL_PLACES = f"† has under {FEW_TILES} tiles, so its rates are less sure, and read low."
_LONGEST_LABEL = 28


def number(value: Any, form: str = "{:.2f}") -> str:
    return MISSING if value is None or math.isnan(value) else form.format(value)


class WithRivals(str):
    """A finding in which some words lead to the table of the others that may lead."""

    link: str

    def __new__(cls, text: str, link: str = "") -> Self:
        finding = super().__new__(cls, text)
        finding.link = link
        return finding


def short(label: str, most: int = _LONGEST_LABEL) -> str:
    return label if len(label) <= most else f"{label[: most // 2]}…{label[-(most // 2 - 1) :]}"


def short_apart(labels: Iterable[str], most: int = _LONGEST_LABEL) -> list[str]:
    """As `short`, but labels that it would make equal stay whole."""
    pairs = [(label, short(label, most)) for label in labels]
    counts = Counter(shortened for _, shortened in set(pairs))
    return [shortened if counts[shortened] == 1 else label for label, shortened in pairs]


def form_of(measure: str) -> str:
    return RATE if measure == "rate" else DISTANCE


def spanning(figures: Sequence[float], form: str = RATE, label: str = "95% interval ") -> str:
    """A figure, and the two ends of its interval."""
    value, low, high = (number(figure, form) for figure in figures)
    return MISSING if value == MISSING else f"{value} ({label}{low} to {high})"


def with_interval(row: Any) -> str:
    return spanning([row.rate, row.low, row.high])


def distance_of(pair: Any) -> str:
    figures = [pair.distance, pair.distance_low, pair.distance_high]
    return f"a distance of {spanning(figures, DISTANCE)}"


def figure_of(pair: Any) -> str:
    """A pair's rate or, where it has none, its distance."""
    return distance_of(pair) if math.isnan(pair.rate) else f"a rate of {with_interval(pair)}"


def listed(names: list[str], most: int = 8, joint: str = "and") -> str:
    """With semicolons where a name has a comma of its own, as a part of a city does."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} others"]
    if len(names) > 2 and any(", " in name for name in names):
        return f"{'; '.join(names[:-1])}; {joint} {names[-1]}"
    return f" {joint} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def streets_of(labels: list[str]) -> str:
    return f"The streets of {listed(labels) if len(labels) <= 3 else f'{len(labels)} cities'}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def marked(label: str, small: Collection[str]) -> str:
    return f"{label}\N{NO-BREAK SPACE}†" if label in small else label


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def sorting_key(value: object) -> str:
    """So that Århus and aachen stand among the As."""
    return unicodedata.normalize("NFKD", str(value)).casefold()


def pair_address(city_a: str, city_b: str) -> str:
    """The link that opens a pair on the page."""
    return "#" + urlencode({"a": city_a, "b": city_b})
