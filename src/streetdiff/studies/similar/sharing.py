"""What a place and its matches share against the rest of the atlas, in words and as a table.

`similar` places its cities among the atlas's entries, in each plain property of the median tile and
in each pattern's share of the tiles. So it does with each district and its closest neighbourhood.
`traits.csv` has them all.

A city and its named matches share:

| What | If |
|---|---|
| A property, such as "small blocks" | All lie in the atlas's lowest third, or all in its highest |
| A pattern | All lie in its highest third, and have the pattern on a fifth of their tiles |

The named matches are the first three that may be the closest, and at most half of the candidates.
Of properties that say much the same, such as block size and street length, the plainest is named.
This describes, and is no test: the matches were picked for being alike. A city that cannot be set
against the atlas gets none of it.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.patterns.rules import PATTERNS
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import MISSING, capitalised
from streetdiff.results.result import Result
from streetdiff.studies.similar import TRAITS

_LEAST_LEAD = 100 / 6  # percentiles from the middle: all must lie in the same outer third
_LEAST_PATTERN_SHARE = 0.2
_MOST_TRAITS = 4
# For a low value and a high one. Properties of one family say much the same, so one is named.
_WORDS = {
    "dead_ends": ("ends", "few dead ends", "many dead ends"),
    "t_junctions": ("junctions", "few T-junctions", "many T-junctions"),
    "crossroads": ("junctions", "few crossroads", "many crossroads"),
    "block_size_ha": ("scale", "small blocks", "large blocks"),
    "street_length_m": ("scale", "short streets", "long streets"),
    "junction_count": ("scale", "few junctions", "many junctions"),
    "right_angles": ("angles", "streets that meet at all angles", "square corners"),
    "grid_alignment": ("angles", "streets that follow no one grid", "streets on one grid"),
    "long_blocks": ("blocks", "few long blocks", "many long blocks"),
    "length_variety": ("lengths", "streets of even length", "streets of varied length"),
}
_MINOR = ("blocks", "lengths")  # families that a reader can hardly see on a map
# Where the words above do not say what the figure counts.
_UNITS = {
    "right_angles": " of corners are square",
    "grid_alignment": " of their length is on one grid",
    "length_variety": " variation in length",
}


@dataclass(frozen=True)
class Trait:
    """Something in which some places all lie to one side of the atlas."""

    name: str  # of a property or a pattern
    values: pd.Series  # by city
    atlas_median: float
    lead: float  # in percentiles from the middle, of the place that lies nearest to that

    @property
    def words(self) -> str:
        """To follow "have"."""
        if self.name in PATTERNS:
            return f"much of the {self.name} pattern"
        return _WORDS[self.name][1 if self.lead < 0 else 2]

    @property
    def in_figures(self) -> str:
        """Such as "small blocks (0.6 ha to 0.9 ha, against 1.5 ha)"."""
        figures = (self.values.min(), self.values.max(), self.atlas_median)
        low, high, usual = (_text_of(self.name, figure) for figure in figures)
        span = low if low == high else f"{low} to {high}"
        unit = " of tiles" if self.name in PATTERNS else PROPERTIES[self.name].unit
        return f"{self.words} ({span}{_UNITS.get(self.name, unit)}, against {usual})"


def traits_among(result: Result, cities: list[str]) -> pd.DataFrame:
    """The saved rows of some whole cities."""
    rows = TRAITS.of(result)
    return rows[rows["district"].isna() & rows["city"].isin(cities)]


def shared_by(rows: pd.DataFrame) -> list[Trait]:
    """The plainest few: properties, then any pattern, and then the minor properties."""
    traits = []
    for name, own in rows.groupby("trait", sort=False):
        leads = own["percentile"].to_numpy(float) - 50
        is_shared = (leads >= _LEAST_LEAD).all() or (leads <= -_LEAST_LEAD).all()
        if name in PATTERNS:
            is_shared = (leads >= _LEAST_LEAD).all() and own["value"].min() >= _LEAST_PATTERN_SHARE
        if is_shared:
            lead = leads[np.abs(leads).argmin()]
            traits.append(
                Trait(name, own.set_index("city")["value"], own["atlas_median"].iloc[0], lead)
            )
    by_family: dict[str, Trait] = {}
    for trait in sorted(traits, key=lambda trait: (-abs(trait.lead), trait.lead < 0)):
        by_family.setdefault("pattern" if trait.name in PATTERNS else _WORDS[trait.name][0], trait)
    families = sorted(by_family, key=lambda family: (family in _MINOR, family == "pattern"))
    return [by_family[family] for family in families[:_MOST_TRAITS]]


def in_words(traits: list[Trait]) -> str:
    """The plainest two, to follow "Both have". Empty for none."""
    words = [trait.words for trait in traits[:2]]
    # "streets that follow no one grid and many T-junctions" would be misread.
    return " and ".join(sorted(words, key=lambda text: text.startswith("streets")))


def of_district(result: Result, district: str) -> list[Trait]:
    """What it shares with its best match."""
    rows = TRAITS.of(result)
    return shared_by(rows[rows["district"] == district])


def traits_table(result: Result, cities: list[str]) -> Table:
    """Every property of some cities, and their patterns, beside the atlas's. Shared ones lead."""
    rows = traits_among(result, cities)
    shared = {trait.name: capitalised(trait.words) for trait in shared_by(rows)}
    by_trait = {name: own.set_index("city") for name, own in rows.groupby("trait", sort=False)}
    names = list(dict.fromkeys([*shared, *by_trait]))
    figures = [
        [*by_trait[name]["value"][cities], by_trait[name]["atlas_median"].iloc[0]] for name in names
    ]
    table = pd.DataFrame(figures, index=names).rename(columns=str)
    table["trait"] = list(map(_title_of, names))
    table["shared"] = [shared.get(name, "") for name in names]
    columns = [Column("trait", "Figure"), Column("shared", "What sets them all apart")]
    for number, heading in enumerate([*cities, "The atlas's middling city"]):
        table[f"shown {number}"] = list(map(_text_of, names, table[str(number)]))
        columns.append(Column(str(number), heading, shown=f"shown {number}"))
    caption = (
        "A figure is that of the median tile, or a pattern's share of the tiles. It sets "
        "them apart where all lie in the atlas's highest third, or all in its lowest. Only the "
        "plainest are named, and none is tested."
    )
    return Table("Each beside the rest of the atlas", table, columns, caption)


def _title_of(name: str) -> str:
    if name in PATTERNS:
        return f"{capitalised(name)} pattern"
    unit = PROPERTIES[name].unit.strip()
    return capitalised(PROPERTIES[name].title) + (f" (% {unit})" if unit.startswith("of") else "")


def _text_of(name: str, value: float) -> str:
    if np.isnan(value):
        return MISSING
    return f"{value:.0%}" if name in PATTERNS else PROPERTIES[name].show(value)
