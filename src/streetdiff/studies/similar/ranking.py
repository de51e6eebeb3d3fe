"""The candidates of `similar` in order of distance, and what the tests say of each.

Every candidate whose range of ranks starts at 1 may be the closest. One is *near* when the whole
interval of its rate is at most 0.05 above the city's yardstick, which a small town's wide interval
seldom is. A note says when every interval lies beyond that mark.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri

from streetdiff.arrays import Array
from streetdiff.atlases.distances import nearest_distances, pair_distances
from streetdiff.atlases.reader import Atlas
from streetdiff.cities.city import City
from streetdiff.inference.distances import Profile, distances_to_vectors
from streetdiff.inference.estimates import (
    LEAST_ENTRIES,
    LEVEL,
    MOST_PAIRED,
    Estimates,
    Measurements,
    percentiles_of,
    rank_ranges,
    satterthwaite,
)
from streetdiff.inference.likeness import main_model_of, on_common_ground
from streetdiff.notes import Note

NEAR = 0.05  # how far a rate may lie above the yardstick, and count as the same
_FIGURES = ["rate", "low", "high", "tiles", "tied_with_first", "near_yardstick", "common_ground"]
_DISTANCE = ["distance", "distance_low", "distance_high", "rank_low", "rank_high"]


def ranking_of(
    rates: pd.DataFrame, countries: Mapping[str, str | None], widening: float = 1
) -> pd.DataFrame:
    """Candidates without a rank, as on the city's own ground, come last.

    Intervals are so many times wider, by `widening`, when they are held against the yardstick.
    """
    rates = _main(rates).rename(columns={"city_b": "city", "tiles_b": "tiles"})
    rates = rates.assign(is_unranked=rates["rank_low"].isna())
    rates = rates.sort_values(["is_unranked", "distance"], kind="stable", ignore_index=True)
    # An interval that reaches 1 was cut off there, and so bounds nothing.
    high = rates["high"] + (widening - 1) * (rates["high"] - rates["rate"])
    is_near = (high <= rates["yardstick_a"] + NEAR) & (high < 1)
    table = rates.assign(
        rank=range(1, len(rates) + 1),
        country=rates["city"].map(countries).astype("str"),
        tied_with_first=rates["rank_low"].eq(1).fillna(False).astype(bool),
        near_yardstick=is_near & ~rates["is_unranked"],
    )
    return table[["rank", "city", *_FIGURES, *_DISTANCE, "country", "shares_streets"]]


def yardstick_note(rates: pd.DataFrame, has_halves: bool, what: str = "candidate") -> Note | None:
    """Why no candidate is near, where that is known. A wide interval alone shows neither."""
    rates = _main(rates)
    subject, model, yardstick = rates.iloc[0][["city_a", "model", "yardstick_a"]]
    if np.isnan(yardstick):
        cause = (
            f"{model} is too slow for a yardstick"
            if has_halves
            else f"{subject} has too few tiles for a yardstick"
        )
        return Note("no_yardstick", "{cause}, so no candidate can be called near.", cause=cause)
    lows = rates["low"][~on_common_ground(rates)]
    if len(lows) and (lows > yardstick + NEAR).all():
        return Note(
            "none_near",
            "No {what} is near the yardstick of {city} ({yardstick:.2f}): every interval lies more "
            "than {near} above it.",
            what=what,
            city=subject,
            yardstick=yardstick,
            near=NEAR,
        )
    return None


def _main(rates: pd.DataFrame) -> pd.DataFrame:
    rates = rates[rates["model"] == main_model_of(rates)]
    return rates if "yardstick_a" in rates else rates.assign(yardstick_a=np.nan)


@dataclass(frozen=True)
class Search:
    """The candidates, nearest first."""

    entries: pd.DataFrame  # under their rows in the atlas, with their label as `city`
    distance: Array  # (entries,)
    terms: Array  # (blocks, entries) the city's part in their errors

    @classmethod
    def of(cls, city: City, windows: Array, atlas: Atlas, entries: pd.DataFrame) -> Self:
        profile = Profile.of(windows, city.block, atlas.description)
        distance, terms = distances_to_vectors(profile, atlas.vectors, atlas.likeness_within)
        entries = entries.iloc[np.argsort(distance[entries.index], kind="stable")]
        return cls(entries, distance[entries.index], terms[:, entries.index])


def ranks_among_all(search: Search, measured: Estimates) -> tuple[Array, Array]:
    """The ranks that each candidate may have, with every one counted as a comparison.

    Only the first were `measured` from their streets. What the others' own blocks add to their
    errors is taken to be the most that any of the first adds, for as many tiles.
    """
    first, tiles = len(measured.value), search.entries["tiles"].to_numpy()
    of_city = (search.terms**2).sum(axis=0)
    own = np.array([(terms.by_block**2).sum() for terms in measured.terms[1:]])
    entry_degrees = np.array([len(terms.by_block) - 1 for terms in measured.terms[1:]])
    own = np.append(own, (own * tiles[:first]).max() / tiles[first:])
    # A pooled variance rests on all the blocks that went into it.
    entry_degrees = np.append(entry_degrees, np.full(len(tiles) - first, entry_degrees.sum()))
    degrees_by_part = np.array([np.full(len(tiles), len(search.terms) - 1), entry_degrees])
    degrees_of_freedom = satterthwaite(np.array([of_city, own]), degrees_by_part)
    figures = Measurements(search.distance, np.sqrt(of_city + own), degrees_of_freedom)
    if len(tiles) > MOST_PAIRED:
        return rank_ranges(figures)
    return rank_ranges(figures, search.terms.T @ search.terms + sparse.diags_array(own))


def with_ranks(rates: pd.DataFrame, search: Search, ranks: tuple[Array, Array]) -> pd.DataFrame:
    """The rates of the first candidates, with ranks that hold among all and not only among them."""
    low, high = (
        rates["city_b"].map(dict(zip(search.entries["city"], rank, strict=True))) for rank in ranks
    )
    has_order = rates.groupby("model")["differs"].transform("any")
    high = high.where(has_order, len(search.entries))
    return rates.assign(
        rank_low=np.minimum(rates["rank_low"], low), rank_high=np.maximum(rates["rank_high"], high)
    )


def full_ranking(
    rates: pd.DataFrame, search: Search, may_be_first: Array, atlas: Atlas
) -> pd.DataFrame:
    """A row for every candidate, in order of distance."""
    entries = search.entries.set_index("city")
    picked = rates["city_b"].nunique()
    # Intervals that were picked for being low must be wider (Benjamini and Yekutieli 2005).
    widening = ndtri(LEVEL * picked / len(entries)) / ndtri(LEVEL)
    first = ranking_of(rates, entries["country"].to_dict(), widening)
    rest = entries[["tiles", "country"]].assign(
        distance=search.distance,
        tied_with_first=may_be_first,
        near_yardstick=False,
        shares_streets=False,
    )
    table = pd.concat([first, rest.iloc[picked:].reset_index()], ignore_index=True)
    table = table.sort_values("distance", kind="stable", ignore_index=True)
    distance = table["distance"].to_numpy(float)
    return table.assign(
        rank=table.index + 1,
        **{name: table["city"].map(entries[name]) for name in ("key", "lat", "lon")},
        distance_percentile=percentiles_of(distance, pair_distances(atlas), least=LEAST_ENTRIES),
        nearest_percentile=percentiles_of(distance, nearest_distances(atlas), least=LEAST_ENTRIES),
    )
