"""Effects between cities: the share of the variation that goes with each of the user's columns.

- `share`: PERMANOVA's R² (Anderson 2001) on the roots of the distances: what the column explains
  beyond the controls, over all the variation. A number is taken by its ranks, so its unit and any
  logarithm change nothing.
- `chance_share`: what chance gives on average. It is large for few cities or many groups.
- `p`: from turning the signs of whole countries' residuals, up to 9,999 times (a wild cluster
  bootstrap; Cameron and others 2008). `p_corrected` is Holm's, over all the columns.
- `low`, `high`: at 95%, for the share among all such cities: a jackknife over countries, less
  `chance_share`, and widened to hold `share`. It leaves out 0 only where `is_clear`, which is where
  `p_corrected` is at most 0.05.
- Traits: each plain property of the cities' median tiles, tested likewise. Its sizes are the
  medians of the outer thirds or groups, without controls.

A control of numbers enters both as it is and by its ranks, and one of text as groups. `geography`
is the continent, a linear trend with position, and the distance from the equator. The tests take
countries as independent, so add it where your figure follows the regions of the world.

A city's country is that of its row, or else that of a town within 30 km. Cities without one form
clusters of at most 500 km across, as all do under `--cluster-by nearby`. Of two places on common
ground, the smaller is left out. A column cannot be tested:

- with so few clusters that nothing could be found: under six for one column, seven for up to three,
  eight for up to six, and so on;
- with under four cities beyond those that its groups and the controls use up;
- if it rests on under three clusters, as a label of one or two countries does;
- if under two of its groups span several clusters, as with `--group country`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.errors import InputError
from streetdiff.geometry.earth import on_sphere_m
from streetdiff.inference.effects import (
    LEAST_BEARING,
    LEVEL,
    Design,
    clusters_spanned,
    gram_of,
    least_clusters,
    with_verdicts,
)
from streetdiff.inference.likeness import lengths_of, on_common_ground
from streetdiff.notes import Note, warn
from streetdiff.results.groupings import CITY, Clusters, clusters_in_words, group_names, points_of
from streetdiff.results.record import Record
from streetdiff.sources.places.countries import continent_of
from streetdiff.sources.places.nearest import nearest_places
from streetdiff.studies.relate.columns import GEOGRAPHY, Columns, check_varies
from streetdiff.studies.relate.indicator_table import as_numbers

INDICATOR, GROUP = "indicator", "group"
_LEAST_CITIES = 2


@dataclass(frozen=True, eq=False)
class Effect:
    """One column, on the cities that have it and all the controls.

    Attributes:
        cells: Its values, by label.
        cluster: The number of each city's.
        obstacle: Why it cannot be tested, or empty.
    """

    name: str
    kind: str
    cells: pd.Series
    cluster: Array
    design: Design
    obstacle: str


class Effects:
    """The tests of a study's columns, for any distances between its cities."""

    def __init__(self, record: Record, columns: Columns) -> None:
        columns.check_filled(columns.places.index)
        self.columns, self._seed = columns, record.seed
        self.clusters = Clusters.of(record, columns.places, *columns.asked.cluster_by)
        self._controls = [_control(record, columns, name) for name in columns.asked.control]
        self._least_clusters = least_clusters(columns.values.shape[1] + columns.groups.shape[1])

    def among(self, labels: pd.Index) -> Iterator[Effect]:
        """Each indicator, and then each grouping."""
        for control in self._controls:
            labels = labels.intersection(control.dropna().index)
        for kind, table in ((INDICATOR, self.columns.values), (GROUP, self.columns.groups)):
            for name, cells in table.items():
                # Sorted, so that the order of the cities changes no p-value.
                yield self._effect(str(name), kind, cells[labels].dropna().sort_index())

    def _effect(self, name: str, kind: str, cells: pd.Series) -> Effect:
        cluster, count = self.clusters.numbers(cells.index), len(cells)
        terms = [np.zeros((count, 0)), *(_terms(one.loc[cells.index]) for one in self._controls)]
        tested = cells.rank() if kind == INDICATOR else pd.get_dummies(cells)
        columns = pd.DataFrame(tested).to_numpy(float)
        design = Design(columns, np.hstack(terms), cluster, self._seed)
        obstacle = self._obstacle(design, kind, cells, cluster)
        return Effect(name, kind, cells, cluster, design, obstacle)

    def _obstacle(self, design: Design, kind: str, cells: pd.Series, cluster: Array) -> str:
        units = clusters_in_words(self.clusters.by)
        if cells.nunique() < 2:
            return "it does not vary"
        if design.clusters < self._least_clusters:
            return f"a test needs {self._least_clusters} {units}, and it has {design.clusters}"
        if not design.has_spare_cities:
            return "there are too few cities for so many groups and controls"
        if not design.varies:
            return "the controls account for all of it"
        if kind == GROUP and (clusters_spanned(cells, cluster) > 1).sum() < 2:
            return f"a test needs two groups that each span several {units}"
        if design.bearing_clusters < LEAST_BEARING:
            return f"it rests on fewer than {LEAST_BEARING} {units}"
        return ""

    def advise(self, table: pd.DataFrame) -> None:
        """Say how to test all the same, where clusters were too few."""
        if self.clusters.by != CITY and table["clusters"].max() < min(
            self._least_clusters, table["places"].max()
        ):
            warn(
                Note(
                    "few_clusters",
                    "The tests go by {units}, since their cities are alike.",
                    "To ask about these alone, use {--cluster-by:nearby}, or name a column of "
                    "regions there.",
                    units=clusters_in_words(self.clusters.by),
                )
            )


def effect_table(effects: Iterable[Effect], distances: pd.DataFrame) -> pd.DataFrame:
    """A row per column, as in effects.csv. Holm's correction is over all of them."""
    table = with_verdicts(pd.DataFrame([_row(effect, distances) for effect in effects]))
    return table.assign(low=table["low"].mask(table["p_corrected"] > LEVEL, 0.0))


def _row(effect: Effect, distances: pd.DataFrame) -> dict[str, Any]:
    design, labels = effect.design, effect.cells.index
    figures = dict.fromkeys(("share", "low", "high", "chance_share", "p"), np.nan)
    if effect.cells.nunique() > 1:
        gram = gram_of(distances.loc[labels, labels].to_numpy())
        figures["share"] = design.share(gram)
        if not effect.obstacle:
            figures["low"], figures["high"], figures["chance_share"] = design.interval(gram)
            figures["p"] = design.p_value(gram)
    counts = {"places": len(labels), "clusters": design.clusters}
    return {"name": effect.name, "kind": effect.kind, **figures, **counts, "note": effect.obstacle}


def _control(record: Record, columns: Columns, name: str) -> pd.DataFrame:
    """Its columns of numbers or of text, by city."""
    if name == GEOGRAPHY:
        points = points_of(record)
        sphere = on_sphere_m(points.to_numpy())
        trend = pd.DataFrame(sphere - sphere.mean(axis=0), points.index)
        countries = nearest_places(points.to_numpy())["country"]
        continents = countries.map(continent_of).to_numpy()
        return trend.assign(from_equator=points["lat"].abs(), continent=continents)
    cells = columns.places[name]
    numbers = as_numbers(cells)
    cells = group_names(cells).reindex(cells.index) if numbers is None else numbers
    check_varies("control", name, cells)
    return cells.to_frame()


def _terms(control: pd.DataFrame) -> Array:
    """A user's figure enters as it is and by its ranks, since either may be what streets follow."""
    numbers = control.select_dtypes("number")
    ranks = [numbers.rank()] * (control.shape[1] == 1)
    dummies = [pd.get_dummies(control[name]) for name in control if name not in numbers]
    return np.hstack([part.to_numpy(float) for part in (numbers, *ranks, *dummies)])


def distances_apart(rates: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    """The distances, at least 0, between places that lie apart, from one model's rates.

    Of two on common ground, the one with fewer tiles is left out.

    Raises:
        InputError: A pair has no figure, or under two places remain.
    """
    shared = rates[on_common_ground(rates)]
    smaller = shared["city_a"].where(shared["tiles_a"] < shared["tiles_b"], shared["city_b"])
    kept = pd.Index(labels).drop(smaller.unique())
    rates = rates[rates["city_a"].isin(kept) & rates["city_b"].isin(kept)]
    known = rates[["rate", "distance"]].notna().any(axis=1).sum()
    if len(kept) < _LEAST_CITIES or known < len(kept) * (len(kept) - 1) // 2:
        raise InputError(
            "These tests need a figure for every pair, of places that are not on common ground. "
            "Use compare or within, on places that lie apart."
        )
    return pd.DataFrame(lengths_of(rates, kept) ** 2, kept, kept)
