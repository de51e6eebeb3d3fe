"""Rank all candidates by distance, and say no more of the first than their picking allows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri

from streetdiff.arrays import Array
from streetdiff.atlases.percentiles import nearest_distances, pair_distances, percentiles_of
from streetdiff.atlases.reader import Atlas
from streetdiff.cities.city import City
from streetdiff.cities.described import windows_of
from streetdiff.inference.distances import Profile, distances_to_vectors
from streetdiff.inference.estimates import Estimates, Figures, joint_freedom
from streetdiff.inference.ranks import LEVEL, MOST_PAIRED, rank_ranges
from streetdiff.studies.similar.ranking import ranking_of


@dataclass(frozen=True)
class Search:
    """The candidates, nearest first."""

    entries: pd.DataFrame  # under their rows in the atlas, with their label as `city`
    distance: Array  # (entries,)
    terms: Array  # (blocks, entries) the city's part in their errors

    @classmethod
    def of(cls, city: City, atlas: Atlas, entries: pd.DataFrame, grids: int) -> Self:
        profile = Profile.of(windows_of([city], grids)[0], city.block)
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
    own_freedom = np.array([len(terms.by_block) - 1 for terms in measured.terms[1:]])
    own = np.append(own, (own * tiles[:first]).max() / tiles[first:])
    # A pooled variance rests on all the blocks that went into it.
    own_freedom = np.append(own_freedom, np.full(len(tiles) - first, own_freedom.sum()))
    freedoms = np.array([np.full(len(tiles), len(search.terms) - 1), own_freedom])
    freedom = joint_freedom(np.array([of_city, own]), freedoms)
    figures = Figures(search.distance, np.sqrt(of_city + own), freedom)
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
        distance_percentile=percentiles_of(distance, pair_distances(atlas)),
        nearest_percentile=percentiles_of(distance, nearest_distances(atlas)),
    )
