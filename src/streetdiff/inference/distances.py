"""The distance between two cities: the squared maximum mean discrepancy of their windows.

It is the mean likeness of two windows within the first city, plus that within the second, less
twice that across. What windows of one block share is taken out, so it is near 0 on average for
cities that do not differ, whatever their sizes. Its error is the jackknife's, over blocks.

With 1,390 random Fourier features, each tile is a vector and each city the mean of its tiles. The
distance is the squared length of the difference of two means, less the part that chance gives,
which is estimated between blocks.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from streetdiff.arrays import Array, block_sums, ratio
from streetdiff.descriptions.description import SHAPE, Description
from streetdiff.inference.estimates import Estimates, Terms, pairs_by_city, satterthwaite
from streetdiff.inference.sides import Meeting, Pair, Side


@dataclass(frozen=True)
class Profile:
    """All that the distance needs of a city."""

    sums: Array  # (blocks, features) of its tiles' vectors
    counts: Array  # (blocks,) of tiles

    @classmethod
    def of(cls, windows: Array, block: Array, description: Description = SHAPE) -> Self:
        """From windows as `windows_of` gives them, and each tile's block."""
        return cls(
            block_sums(block, description.embed(windows)), np.unique(block, return_counts=True)[1]
        )

    @property
    def mean(self) -> Array:
        """The city as one vector. The product of two is their likeness across."""
        mean: Array = self.sums.sum(axis=0) / np.float32(self.counts.sum())
        return mean

    @property
    def likeness_within(self) -> float:
        """The mean likeness of two of its windows."""
        return float(_likeness(self, self)[0])


def _likeness(one: Profile, other: Profile) -> Array:
    """The product of two profiles' means, less the covariance of their blocks, (1 + blocks,).

    They are over the same blocks. First with all of those, and then without each in turn. For
    blocks of one size it is the mean over tiles of different blocks. That plain mean would be
    biased where, as in most cities, the full blocks are more typical than those at the edge.
    """

    def total(by_block: Array) -> Array:
        return np.asarray(by_block.sum(axis=0) - np.insert(by_block, 0, 0, axis=0))

    sums, other_sums = one.sums.astype(float), other.sums.astype(float)
    counts, other_counts = one.counts[:, None], other.counts[:, None]
    mean, other_mean = total(sums), total(other_sums)
    tiles, other_tiles = total(one.counts), total(other.counts)
    mean /= np.maximum(tiles, 1)[:, None]
    other_mean /= np.maximum(other_tiles, 1)[:, None]
    product, same_block = np.vecdot(mean, other_mean), total(one.counts * other.counts)
    covariation = (
        total(np.vecdot(sums, other_sums))
        - np.vecdot(total(sums * other_counts), other_mean)
        - np.vecdot(total(other_sums * counts), mean)
        + same_block * product
    )
    return np.asarray(product - ratio(covariation, tiles * other_tiles - same_block))


def _jackknife(without_each: Array) -> Array:
    """Each block's term, from the figure without that block. Blocks run along the first axis."""
    blocks = len(without_each)
    terms: Array = (without_each.mean(axis=0) - without_each) * np.sqrt((blocks - 1) / blocks)
    return terms


def distance_estimates(
    sides: Sequence[Side], pairs: Sequence[Pair], met: Mapping[Pair, Meeting]
) -> Estimates:
    """The distance of each pair. `met` has the pairs whose sides touch."""
    profiles = [Profile.of(side.windows, side.block, side.description) for side in sides]
    means, ends = np.array([profile.mean for profile in profiles]), np.array(pairs)
    value, terms = np.zeros(len(pairs)), []
    variances, degrees_by_part = np.zeros((2, 2, len(pairs)))
    for city, (rows, opponents) in enumerate(pairs_by_city(ends, len(sides))):
        profile = profiles[city]
        within, tiles = _likeness(profile, profile), profile.counts.sum()
        by_block = (profile.sums @ means[opponents].T).astype(float)
        across = by_block.sum(axis=0)
        value[rows] += within[0] - across / tiles
        across_without = ratio(across - by_block, (tiles - profile.counts)[:, None])
        terms.append(Terms(rows, _jackknife(within[1:, None] - 2 * across_without)))
        side = (ends[rows, 1] == city).astype(int)
        variances[side, rows] = (terms[-1].by_block ** 2).sum(axis=0)
        degrees_by_part[side, rows] = len(profile.counts) - 1
    error, degrees_of_freedom = (
        np.sqrt(variances.sum(axis=0)),
        satterthwaite(variances, degrees_by_part),
    )
    for row, pair in enumerate(pairs if met else ()):
        if pair in met:
            value[row], error[row] = _across_meeting([sides[at] for at in pair], met[pair])
    # Sides that touch share blocks, which can make their error less than the sum of their terms.
    shrink = np.minimum(np.nan_to_num(ratio(error, np.sqrt(variances.sum(axis=0)), 1)), 1)
    terms = [
        Terms(rows, np.nan_to_num(by_block * shrink[rows]).astype(np.float32))
        for rows, by_block in terms
    ]
    return Estimates(value, error, degrees_of_freedom, ends, terms)


def distances_to_vectors(profile: Profile, means: Array, within: Array) -> tuple[Array, Array]:
    """A city's distance from cities that are known only by their `mean` and `likeness_within`.

    Also its own blocks' terms in the errors of those, (blocks, cities).
    """
    own, tiles = _likeness(profile, profile), profile.counts.sum()
    by_block = (profile.sums @ means.T).astype(float)
    across = by_block.sum(axis=0)
    across_without = ratio(across - by_block, (tiles - profile.counts)[:, None])
    return own[0] + within - 2 * across / tiles, _jackknife(own[1:, None] - 2 * across_without)


def _across_meeting(sides: Sequence[Side], meeting: Meeting) -> tuple[float, float]:
    """The distance and its error, where a block may hold tiles of both sides."""
    if meeting.failure:
        return np.nan, np.nan
    names = np.unique(np.concatenate(meeting.blocks))
    profiles = []
    for side, rows, block in zip(sides, meeting.kept, meeting.blocks, strict=True):
        is_in = names[:, None] == block
        profiles.append(
            Profile(is_in @ side.description.embed(side.windows[rows]), is_in.sum(axis=1))
        )
    one, other = profiles
    distance = _likeness(one, one) + _likeness(other, other) - 2 * _likeness(one, other)
    return distance[0], float(np.linalg.norm(_jackknife(distance[1:])))
